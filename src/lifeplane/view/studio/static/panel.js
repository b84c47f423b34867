// The side panel and its tabs.

import { element, on, setText } from "./dom.js";
import { grouped } from "./numbers.js";

const WIDE_ENOUGH = 1000;

export class Panel {
  #studio;
  #tabs;

  constructor(studio) {
    this.#studio = studio;
    this.#tabs = [...studio.root.querySelectorAll("[role=tab]")];
    this.#tabs.forEach((tab, index) => {
      on(tab, "click", () => this.show(tab.getAttribute("aria-controls")));
      on(tab, "keydown", (event) => {
        const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
        if (!by) return;
        event.stopPropagation();
        const next = this.#tabs.at((index + by) % this.#tabs.length);
        next.click();
        next.focus();
      });
    });
    this.show("catalogue");
    this.toggle(studio.ownsPage && innerWidth >= WIDE_ENOUGH);
  }

  toggle(open = this.#studio.find("panel").hidden) {
    this.#studio.find("panel").hidden = !open;
    this.#studio.find("panel-button").setAttribute("aria-expanded", open);
  }

  /** On a narrow window the panel lies over the board. */
  get coversBoard() {
    return getComputedStyle(this.#studio.find("panel")).position === "absolute";
  }

  uncoverBoard() {
    if (this.coversBoard) this.toggle(false);
  }

  show(name) {
    for (const tab of this.#tabs) {
      const chosen = tab.getAttribute("aria-controls") === name;
      tab.setAttribute("aria-selected", chosen);
      tab.tabIndex = chosen ? 0 : -1;
      this.#studio.find(tab.getAttribute("aria-controls")).hidden = !chosen;
    }
    this.toggle(true);
  }

  showDetails({ name, author, rule, generation, population, box, engine }) {
    const facts = {
      Name: name,
      Author: author,
      Rule: rule,
      Generation: grouped(generation),
      Population: grouped(population),
      Size: box && `${grouped(box.width)} × ${grouped(box.height)}`,
      Corner: box && `x ${grouped(box.x)}, y ${grouped(box.y)}`,
      Engine: engine,
    };
    showFacts(this.#studio.find("facts"), facts);
  }

  showComments(comments) {
    setText(this.#studio.find("comments"), comments);
  }
}

/** Fill a description list, leaving out what doesn't apply. */
export function showFacts(list, facts) {
  const known = Object.entries(facts).filter(([, value]) => value);
  if (list.textContent === known.flat().join("")) return;
  list.replaceChildren(
    ...known.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]),
  );
}
