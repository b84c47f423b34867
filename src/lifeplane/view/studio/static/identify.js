// The Identify tab: what the pattern or the selection is, and what it leaves behind.

import { traceHexagon } from "./board.js";
import { HEX_ROW } from "./camera.js";
import { element, sentence, setText } from "./dom.js";
import { brief, clamp, grouped, readBox } from "./numbers.js";
import { showFacts } from "./panel.js";
import { thumbnail } from "./thumbnail.js";

const MAP_SIDE = 270;
const INVITATION = "Find out what the pattern or the selection is, or what it becomes.";

export class Identify {
  running = false;
  #studio;
  #verdict = null;
  #version = null;
  #lastFound = null;

  constructor(studio) {
    this.#studio = studio;
  }

  async run() {
    const { find, link, panel } = this.#studio;
    panel.show("identity");
    if (this.running) return;
    this.#setRunning(true);
    try {
      this.#verdict = await link.ask("identify");
      this.#show(this.#verdict);
      this.#reveal();
    } catch (error) {
      find("verdict").hidden = true;
      setText(find("identify-note"), sentence(error.message));
    }
    this.#setRunning(false);
  }

  /** A verdict holds while the pattern only runs. After an edit it would mislead. */
  showStatus({ version }) {
    if (version === this.#version) return;
    this.#version = version;
    this.#reveal();
  }

  #reveal() {
    const { find } = this.#studio;
    const holds = this.#verdict?.version === this.#version;
    find("verdict").hidden = !holds;
    setText(find("identify-note"), holds ? this.#verdict.subject : INVITATION);
  }

  #setRunning(running) {
    this.running = running;
    this.#studio.find("identifying").hidden = !running;
    this.#studio.find("identity").ariaBusy = running;
  }

  #show({ title, summary, facts, period_map, hexagonal, ash, selected, has_settled, will_settle }) {
    const { find } = this.#studio;
    setText(find("verdict-title"), sentence(title));
    setText(find("verdict-summary"), sentence(summary));
    showFacts(find("verdict-facts"), facts);
    showPeriodMap(find("period-map"), period_map, hexagonal);
    // What a selection would leave on its own may never appear on the board.
    const canFind = selected ? has_settled : will_settle;
    const row = ({ name, apgcode, count, picture }) => {
      const words = element("span", {}, element("strong", {}, name ? sentence(name) : apgcode));
      if (name) words.append(element("small", {}, apgcode));
      const parts = [
        thumbnail(picture, 32, hexagonal),
        words,
        element("b", {}, `× ${grouped(count)}`),
      ];
      const finding = { title: "Find it on the board", onclick: () => this.#find(apgcode, name) };
      const entry = element(
        canFind ? "button" : "div",
        { class: "entry", ...(canFind && finding) },
        ...parts,
      );
      return element("li", {}, entry);
    };
    find("ash").replaceChildren(...ash.map(row));
    find("ash-title").hidden = !ash.length;
    this.#lastFound = null;
  }

  /** Each click on the same row goes on to the next such object. */
  async #find(apgcode, name) {
    const { link, progress, stage, toasts, panel } = this.#studio;
    const { settled, selected } = this.#verdict;
    try {
      const asked = link.ask("locate", { apgcode, settled, selected });
      const { boxes, count, generation } = await progress.during(asked);
      const last = this.#lastFound;
      const index = last?.apgcode === apgcode ? (last.index + 1) % boxes.length : 0;
      this.#lastFound = { apgcode, index };
      panel.uncoverBoard();
      stage.point(readBox(boxes[index]), generation);
      const which = `${index + 1} of ${grouped(count)}`;
      toasts.note(`${name ?? apgcode} ${which}, at generation ${brief(generation)}.`);
    } catch (error) {
      toasts.error(error.message);
    }
  }
}

function showPeriodMap(figure, periods, hexagonal) {
  figure.hidden = !periods;
  if (!periods) return;
  const [width, height] = [periods[0].length, periods.length];
  const [across, down] = hexagonal
    ? [width + (height - 1) / 2, (height + 1 / 3) * HEX_ROW]
    : [width, height];
  const size = clamp(Math.floor(MAP_SIDE / Math.max(across, down)), 1, 16);
  const canvas = Object.assign(figure.querySelector("canvas"), {
    width: Math.ceil(across * size),
    height: Math.ceil(down * size),
  });
  const present = [...new Set(periods.flat())].filter(Boolean).sort((a, b) => b - a);
  // As in `lifeplane identify`: a grey stator, and then from red for the longest period to blue.
  const steps = Math.max(present.filter((period) => period > 1).length - 1, 1);
  const hue = (period) => (240 * present.indexOf(period)) / steps;
  const colour = (period) => (period === 1 ? "#8b93a1" : `hsl(${hue(period)} 89% 55%)`);
  const context = canvas.getContext("2d");
  const side = size > 3 ? size - 1 : size;
  // The board's slant, moved so that the bottom row starts at the left and the top corners show.
  const corner = [((height - 0.5) * size) / 2, (HEX_ROW * size) / 6];
  if (hexagonal) context.setTransform(1, 0, -0.5, HEX_ROW, ...corner);
  periods.forEach((row, y) =>
    row.forEach((period, x) => {
      context.fillStyle = period ? colour(period) : "#8b93a118";
      context.beginPath();
      if (hexagonal) traceHexagon(context, x * size, y * size, side);
      else context.rect(x * size, y * size, side, side);
      context.fill();
    }),
  );
  const key = (period) => {
    const swatch = element("span", { class: "swatch" });
    swatch.style.background = colour(period);
    return element("li", {}, swatch, period === 1 ? "stator" : `p${period}`);
  };
  figure.querySelector("ul").replaceChildren(...present.map(key));
}
