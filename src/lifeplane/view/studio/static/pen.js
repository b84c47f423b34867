// The state that the draw tool lays down, and the palette that it is chosen from.

import { element, on } from "./dom.js";
import { clamp } from "./numbers.js";

export class Pen {
  #studio;
  #field;
  #palette = null;
  #states = 2;

  constructor(studio) {
    this.#studio = studio;
    this.#field = studio.find("pen-state");
    on(this.#field, "change", () => this.choose(this.state));
    on(this.#field, "keydown", (event) => {
      if (event.key === "Enter" || event.key === "Escape") studio.focusBoard();
    });
    on(studio.find("board"), "pointerdown", () => this.togglePalette(false));
  }

  get state() {
    return clamp(Math.round(this.#field.value) || 1, 1, this.#states - 1);
  }

  choose(state) {
    const { find } = this.#studio;
    this.#field.value = state;
    find("pen-colour").style.background = this.#palette.states[state];
    [...find("palette").children].forEach((button, index) => {
      button.setAttribute("aria-pressed", index + 1 === state);
    });
  }

  togglePalette(open = this.#studio.find("palette").hidden) {
    const { find } = this.#studio;
    if (!open && find("palette").matches(":focus-within")) this.#studio.focusBoard();
    find("palette").hidden = !open || this.#states === 2;
    find("palette-button").setAttribute("aria-expanded", !find("palette").hidden);
  }

  /** A new palette comes with each change of rule or theme. */
  show(palette, { states, state_names: names }) {
    if (palette === this.#palette) return;
    const { find } = this.#studio;
    const kept = this.#field.value < states ? this.state : 1;
    [this.#palette, this.#states] = [palette, states];
    find("pen").hidden = states === 2;
    this.#field.max = states - 1;
    const choices = Array.from({ length: states - 1 }, (_, index) =>
      this.#choice(index + 1, names),
    );
    find("palette").replaceChildren(...choices);
    this.togglePalette(!find("palette").hidden);
    this.choose(kept);
  }

  #choice(state, names) {
    const swatch = element("span", { class: "swatch" });
    swatch.style.background = this.#palette.states[state];
    const onclick = () => {
      this.choose(state);
      this.togglePalette(false);
      this.#studio.useTool("draw");
      this.#studio.focusBoard();
    };
    const name = names[state] ?? "";
    return element("button", { onclick }, swatch, element("b", {}, `${state} `), name);
  }
}
