// The controls and figures around the board, kept in step with each frame.

import { on, setText } from "./dom.js";
import { showGraph } from "./graph.js";
import { brief, grouped } from "./numbers.js";

export class Readouts {
  #studio;
  /** The Generation box counts along until the user types in it. */
  #isTyped = false;

  constructor(studio) {
    this.#studio = studio;
    const { find } = studio;
    this.#watchGeneration(find("generation"));
    new ResizeObserver(() => {
      this.#showGeneration();
      this.#showPopulation();
    }).observe(find("app"));
  }

  showStatus(status) {
    const { find, root } = this.#studio;
    const enable = (action, enabled) => {
      for (const button of root.querySelectorAll(`[data-action=${action}]`)) {
        // Unlike `disabled`, this lets a button keep the focus.
        button.setAttribute("aria-disabled", !enabled);
      }
    };
    const running = status.playing || status.progress !== null;
    find("play").dataset.running = running;
    find("play").setAttribute("aria-label", running ? "Pause" : "Play");
    enable("undo", status.can_undo);
    enable("redo", status.can_redo);
    enable("back", status.generation !== status.start);
    enable("reset", status.generation !== status.start);

    setText(find("name"), status.name || "Untitled");
    setText(find("rule-name"), status.rule);
    this.#showGeneration();
    this.#showPopulation();
    setText(find("population-label"), status.holes ? "Holes" : "Population");
    showGraph(this.#studio, status.graph);
    this.#showTrail(status);

    find("hint").hidden =
      Boolean(status.box || status.selection) || status.generation !== status.start;
  }

  showCamera() {
    const { find, stage, pointer } = this.#studio;
    const { camera, selection } = stage;
    const zoom = camera.goal.zoom - Math.log2(camera.ratio);
    const figure = (power) =>
      power > 20 ? `2^${Math.round(power)}` : String(+(2 ** power).toFixed(power < 3 ? 1 : 0));
    setText(find("scale"), zoom >= 0 ? `${figure(zoom)}:1` : `1:${figure(-zoom)}`);
    const cell = pointer && camera.cellAt(pointer);
    setText(find("position"), cell ? `x ${brief(cell.x, 30)}   y ${brief(cell.y, 30)}` : "");
    find("lost").hidden = !stage.isLost;
    find("last-view").setAttribute("aria-disabled", !stage.lastView);
    find("selection-bar").hidden = !selection;
    if (selection) {
      setText(
        find("selection-size"),
        `${brief(selection.width, 9)} × ${brief(selection.height, 9)}`,
      );
    }
  }

  /** Firefox sends no focus events while its window is in the background, so none is relied on. */
  askGeneration() {
    const field = this.#studio.find("generation");
    field.focus();
    this.#showGeneration();
    field.select();
  }

  /** The trail says so when it is not that of the whole run. */
  #showTrail({ trail, start, generation }) {
    const label = this.#studio.find("trail-span");
    const [first, last] = trail ?? [start, generation];
    label.hidden = first === start && last === generation;
    const text =
      last === generation
        ? `The trail starts at generation ${brief(first)}: it is too far to trace before that.`
        : `The trail has been traced to generation ${brief(last)}…`;
    setText(label, text);
  }

  /** Figures are shortened sooner in a narrow window, so that none is cut off. */
  #digitsThatFit(most) {
    const width = this.#studio.find("app").clientWidth;
    return width >= 1300 ? most : width >= 1100 ? Math.min(most, 18) : width >= 900 ? 12 : 9;
  }

  #showPopulation() {
    const { find, stage } = this.#studio;
    if (!stage.status) return;
    setText(find("population"), brief(stage.status.population, this.#digitsThatFit(18)));
    find("population").title = grouped(stage.status.population);
  }

  #showGeneration() {
    const { find, stage, root } = this.#studio;
    if (!stage.status || this.#isTyped) return;
    const field = find("generation");
    const { generation } = stage.status;
    const focused = root.activeElement === field;
    const text = focused ? grouped(generation) : brief(generation, this.#digitsThatFit(27));
    field.title = grouped(generation);
    if (field.value === text) return;
    field.value = text;
    field.style.width = `${Math.min(Math.max(text.length, 9), 36) + 2}ch`;
    if (focused) field.select();
  }

  #watchGeneration(field) {
    const studio = this.#studio;
    const showTrue = () => {
      this.#isTyped = false;
      this.#showGeneration();
    };
    on(field, "focus", () => this.askGeneration());
    on(field, "blur", showTrue);
    on(field, "input", () => (this.#isTyped = true));
    on(field, "keydown", (event) => {
      if (event.key === "Enter" && this.#isTyped) studio.command("go_to", { text: field.value });
      if (event.key !== "Enter" && event.key !== "Escape") return;
      studio.focusBoard();
      showTrue();
    });
  }
}
