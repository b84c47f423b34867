// The Identify tab: what the pattern or the selection is, and what it leaves behind.

import { element, sentence, setText } from "./dom.js";
import { grouped } from "./numbers.js";
import { showFacts } from "./panel.js";
import { thumbnail } from "./thumbnail.js";

export class Identify {
  running = false;
  #studio;

  constructor(studio) {
    this.#studio = studio;
  }

  async run() {
    const { find, link, panel } = this.#studio;
    panel.show("identity");
    if (this.running) return;
    this.#setRunning(true);
    try {
      this.#show(await link.ask("identify"));
    } catch (error) {
      find("verdict").hidden = true;
      setText(find("identify-note"), sentence(error.message));
    }
    this.#setRunning(false);
  }

  /** A verdict on another pattern would mislead. */
  forget() {
    this.#studio.find("verdict").hidden = true;
    setText(
      this.#studio.find("identify-note"),
      "Find out what the pattern or the selection is, or what it becomes.",
    );
  }

  #setRunning(running) {
    this.running = running;
    this.#studio.find("identifying").hidden = !running;
    this.#studio.find("identity").ariaBusy = running;
  }

  #show({ subject, title, summary, facts, ash }) {
    const { find } = this.#studio;
    setText(find("identify-note"), subject);
    setText(find("verdict-title"), sentence(title));
    setText(find("verdict-summary"), sentence(summary));
    showFacts(find("verdict-facts"), facts);
    const row = ({ name, apgcode, count, picture }) => {
      const words = element("span", {}, element("strong", {}, name ? sentence(name) : apgcode));
      if (name) words.append(element("small", {}, apgcode));
      return element(
        "li",
        { class: "entry" },
        thumbnail(picture, 32),
        words,
        element("b", {}, `× ${grouped(count)}`),
      );
    };
    find("ash").replaceChildren(...ash.map(row));
    find("ash-title").hidden = !ash.length;
    find("verdict").hidden = false;
  }
}
