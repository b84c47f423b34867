// Short messages over the board. A note fades; an error stays until it is dismissed or replaced.

import { sentence } from "./dom.js";

const NOTE_MS = 4000;

export class Toasts {
  #box;
  #text;
  #timer;

  constructor(studio) {
    this.#box = studio.find("toast");
    this.#text = studio.find("toast-text");
    studio.find("toast-close").onclick = () => this.hide();
  }

  note(text) {
    this.#show(text, "note");
    this.#timer = setTimeout(() => this.hide(), NOTE_MS + 30 * text.length);
  }

  error(text) {
    this.#show(text, "error");
  }

  /** What went wrong is old news once something else has gone right. */
  clearError() {
    if (this.#box.dataset.kind === "error") this.hide();
  }

  hide() {
    this.#box.hidden = true;
  }

  #show(text, kind) {
    clearTimeout(this.#timer);
    this.#box.hidden = false;
    this.#box.dataset.kind = kind;
    this.#text.textContent = /^[a-z]+( |$)/.test(text) ? sentence(text) : text;
  }
}
