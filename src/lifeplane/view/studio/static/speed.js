// The speed slider. Its stops thin out toward the top, where the keys still reach every level.

import { on, setText } from "./dom.js";

export class SpeedSlider {
  #slider;
  #label;
  #stops = [];
  #speed = null;
  #unanswered = 0;

  constructor(studio) {
    this.#slider = studio.find("speed");
    this.#label = studio.find("speed-label");
    on(this.#slider, "pointerup", () => studio.focusBoard());
    on(this.#slider, "input", async () => {
      this.#unanswered++;
      await studio.command("speed", { level: this.#stops[this.#slider.value] });
      this.#unanswered--;
    });
  }

  setRange(slowest, fastest) {
    this.#stops = [];
    for (let level = slowest; level <= fastest; level += level < 12 ? 1 : level < 32 ? 4 : 16) {
      this.#stops.push(level);
    }
    this.#slider.max = this.#stops.length - 1;
    if (this.#speed) this.show(this.#speed);
  }

  show(speed) {
    this.#speed = speed;
    // A frame from before the last slide would pull the thumb back.
    if (!this.#unanswered) this.#slider.value = this.#stops.findLastIndex((s) => s <= speed.level);
    this.#slider.ariaValueText = speed.label;
    setText(this.#label, speed.label);
  }
}
