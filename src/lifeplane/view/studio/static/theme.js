// Light or dark: as the system is until the user chooses, or in a notebook, as the notebook is.

import { on } from "./dom.js";

// Each launch listens on another port. A cookie is shared between ports, and local storage is not.
const COOKIE = "lifeplane-theme";
const TEN_YEARS = 10 * 365 * 24 * 3600;

export class Theme {
  #studio;

  constructor(studio) {
    this.#studio = studio;
    const { jpThemeLight, vscodeThemeKind } = document.body.dataset;
    if (!studio.ownsPage) {
      this.#use(jpThemeLight === "false" || vscodeThemeKind === "vscode-dark" ? "dark" : "light");
      return;
    }
    const system = matchMedia("(prefers-color-scheme: dark)");
    const chosen = () => document.cookie.match(`${COOKIE}=(dark|light)`)?.[1];
    const use = () => this.#use(chosen() ?? (system.matches ? "dark" : "light"));
    on(system, "change", use);
    use();
  }

  get accent() {
    return getComputedStyle(this.#studio.find("app")).getPropertyValue("--accent").trim();
  }

  toggle() {
    this.#use(this.name === "dark" ? "light" : "dark");
    if (this.#studio.ownsPage) {
      document.cookie = `${COOKIE}=${this.name}; max-age=${TEN_YEARS}; samesite=lax`;
    }
  }

  #use(name) {
    this.name = this.#studio.find("app").dataset.theme = name;
    this.#studio.stage?.repaint();
  }
}
