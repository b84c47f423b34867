// Light or dark: light until the user chooses, or in a notebook, as the notebook is.

import { remembered } from "./dom.js";

export class Theme {
  #choice = remembered("localStorage", "theme");
  #studio;

  constructor(studio) {
    this.#studio = studio;
    const { jpThemeLight, vscodeThemeKind } = document.body.dataset;
    const darkNotebook = jpThemeLight === "false" || vscodeThemeKind === "vscode-dark";
    const dark = studio.ownsPage ? this.#choice.get() === "dark" : darkNotebook;
    this.#use(dark ? "dark" : "light");
  }

  get accent() {
    return getComputedStyle(this.#studio.find("app")).getPropertyValue("--accent");
  }

  toggle() {
    this.#use(this.name === "dark" ? "light" : "dark");
    this.#choice.set(this.name);
    this.#studio.stage.repaint();
  }

  #use(name) {
    this.name = this.#studio.find("app").dataset.theme = name;
  }
}
