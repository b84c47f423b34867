// Short messages over the board. Each goes with its subject: when another pattern is opened, or
// another command succeeds. A note also fades.

import { element, on, sentence } from "./dom.js";

const NOTE_MS = 4000;

export class Toasts {
  #studio;
  #box;
  #timer;
  /** The command that a note is about. Repeating it, as with a held key, leaves the note. */
  #command = null;

  constructor(studio) {
    this.#studio = studio;
    this.#box = studio.find("toast");
    on(studio.find("toast-close"), "click", () => this.hide());
  }

  note(text, command = null) {
    this.#show(text, "note");
    this.#command = command;
    this.#timer = setTimeout(() => this.hide(), NOTE_MS + 30 * text.length);
  }

  warning(text) {
    this.#show(text, "warning");
  }

  /** While there is no connection, the message that says so is the only one. */
  error(text) {
    if (this.#studio.link.isOpen) this.#show(text, "error");
  }

  /** `choices` maps each button's label to what it does. */
  offer(text, choices) {
    const button = ([label, accept]) => {
      const onclick = () => {
        this.hide();
        this.#studio.focusBoard();
        accept();
      };
      return element("button", { class: "outlined", onclick }, label);
    };
    this.#show(text, "offer", Object.entries(choices).map(button));
  }

  /** A cancel leaves the message that says what it stopped. */
  succeeded(command) {
    if (command !== this.#command && command !== "cancel") this.hide();
  }

  hide() {
    this.#box.hidden = true;
  }

  #show(text, kind, buttons = []) {
    const { find } = this.#studio;
    clearTimeout(this.#timer);
    this.#command = null;
    this.#box.hidden = false;
    this.#box.dataset.kind = kind;
    find("toast-actions").replaceChildren(...buttons);
    find("toast-text").textContent = /^[a-z]+( |$)/.test(text) ? sentence(text) : text;
  }
}
