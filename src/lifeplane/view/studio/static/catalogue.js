// The catalogue: every built-in pattern with its picture, narrowed as the user types.

import { element, on, sentence } from "./dom.js";
import { icon } from "./icons.js";
import { thumbnail } from "./thumbnail.js";

// As in `lp.named`, case, spaces and hyphens don't matter.
const plain = (text) => text.toLowerCase().replace(/[\s_'-]/g, "");
const PERIOD = /\bp(?:eriod)?[\s-]*(\d+)\b/gi;

/** A typed word is part of a name, or the start of a word about the pattern. A period is exact. */
function matches({ name, aliases, kind, period, description }, query) {
  const names = [name, ...aliases].map(plain);
  if (names.includes(plain(query))) return true;
  const periods = [...query.matchAll(PERIOD)].map(([, digits]) => Number(digits));
  const about = `${kind} ${period ? "period" : ""} ${description}`.split(/[\s(]+/);
  const prose = about.flatMap((word) => [word, ...word.split("-")]).map(plain);
  const isKnown = (word) =>
    names.some((each) => each.includes(word)) || prose.some((each) => each.startsWith(word));
  const words = query.replace(PERIOD, " ").split(/\s+/).map(plain);
  return periods.every((wanted) => wanted === period) && words.every(isKnown);
}

export class Catalogue {
  #studio;
  #rows = [];
  #asked = false;
  #visibility = new IntersectionObserver((changes) => {
    if (changes.some((change) => change.isIntersecting)) this.#load();
  });

  constructor(studio) {
    this.#studio = studio;
    const search = studio.find("search");
    on(search, "input", () => this.#filter());
    // Arrow keys change a closed list too, and whoever uses them keeps the focus.
    let clicked = false;
    const kind = studio.find("kind");
    on(kind, "pointerdown", () => (clicked = true));
    on(kind, "keydown", () => (clicked = false));
    on(kind, "change", () => {
      this.#filter();
      if (clicked) studio.focusBoard();
    });
    on(search, "keydown", (event) => {
      if (event.key === "Enter") studio.find("entries").querySelector("button")?.click();
      if (event.key === "Escape" && !search.value) studio.focusBoard();
    });
  }

  /** The entries are fetched when they are first on show. */
  async #load() {
    if (this.#asked) return;
    this.#asked = true;
    try {
      this.#list((await this.#studio.link.ask("catalogue")).entries);
    } catch (error) {
      this.#asked = false;
      this.#studio.toasts.error(error.message);
    }
  }

  connected() {
    this.#visibility.disconnect();
    this.#visibility.observe(this.#studio.find("catalogue"));
  }

  #list(entries) {
    this.#rows = entries.map((entry) => ({ entry, item: this.#item(entry) }));
    const kinds = [...new Set(entries.map((entry) => entry.kind))];
    const options = kinds.map((value) => element("option", { value }, sentence(value)));
    this.#studio
      .find("kind")
      .replaceChildren(element("option", { value: "" }, "All kinds"), ...options);
    this.#filter();
  }

  #item({ name, kind, period, description, picture }) {
    const studio = this.#studio;
    const use = (how) => async () => {
      const { stage, panel } = studio;
      const { camera } = stage;
      // A spaceship would cross a phone's screen in seconds.
      const isChased = how === "open" && kind === "spaceship" && panel.coversBoard;
      panel.uncoverBoard();
      studio.focusBoard();
      const middle = camera.cellAt([camera.width / 2, camera.height / 2]);
      const id = await studio.command(how, { name, ...middle });
      if (id && isChased) stage.shown(id).then(() => stage.follow(true));
    };
    const detail = period > 1 ? `${kind}, period ${period}` : kind;
    const words = element(
      "span",
      {},
      element("strong", {}, sentence(name)),
      element("small", {}, detail),
    );
    const open = {
      class: "entry",
      title: description,
      "aria-label": `Open ${name}`,
      onclick: use("open"),
    };
    const label = `Add ${name} to the board`;
    const add = element("button", {
      class: "icon",
      title: label,
      "aria-label": label,
      onclick: use("paste"),
    });
    add.innerHTML = icon("plus");
    return element("li", {}, element("button", open, thumbnail(picture, 48), words), add);
  }

  #filter() {
    const { find } = this.#studio;
    const query = find("search").value;
    const kind = find("kind").value;
    const rank = ({ entry }) => {
      const names = [entry.name, ...entry.aliases].map(plain);
      if (names.includes(plain(query))) return 0;
      return names.some((name) => name.includes(plain(query))) ? 1 : 2;
    };
    const found = this.#rows.filter(
      ({ entry }) => (!kind || entry.kind === kind) && matches(entry, query),
    );
    find("entries").replaceChildren(
      ...found.sort((a, b) => rank(a) - rank(b)).map((row) => row.item),
    );
    find("no-entries").hidden = found.length > 0;
  }
}
