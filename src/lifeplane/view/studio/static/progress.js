// Telling the user that something is taking a while.

import { setText } from "./dom.js";
import { brief } from "./numbers.js";

const PATIENCE_MS = 600;

export class Progress {
  #find;
  #status = null;
  #stallTimer = null;
  /** A step may be silent for seconds: a rule is compiled when it is first used. */
  #stalled = false;
  #slowCommands = 0;
  #workTimer = null;
  /** Python is held up by a command, which may be from before a reload or from another tab. */
  #heldUp = false;

  constructor(studio) {
    this.#find = studio.find;
  }

  /** Whether a slow command, such as reading a large file, is awaited. */
  get waiting() {
    return this.#slowCommands > 0 || this.#heldUp;
  }

  showStatus(status, previous) {
    this.#status = status;
    if (status.working !== previous?.working) this.#watchWork(status.working);
    const running = status.playing || status.busy;
    if (!running || status.generation !== previous?.generation) {
      clearTimeout(this.#stallTimer);
      [this.#stallTimer, this.#stalled] = [null, false];
    }
    const stall = () => {
      this.#stalled = true;
      this.#show();
    };
    // The slowest speed rests for a second between steps.
    if (running) this.#stallTimer ??= setTimeout(stall, PATIENCE_MS + (status.playing ? 1000 : 0));
    this.#show();
  }

  /** Pass a command's answer through, and show that it is awaited if it is slow. */
  async during(answer) {
    let slow = false;
    const timer = setTimeout(() => {
      slow = true;
      this.#slowCommands++;
      this.#show();
    }, PATIENCE_MS);
    try {
      return await answer;
    } finally {
      clearTimeout(timer);
      if (slow) this.#slowCommands--;
      this.#show();
    }
  }

  #watchWork(working) {
    clearTimeout(this.#workTimer);
    this.#heldUp = false;
    if (!working) return;
    this.#workTimer = setTimeout(() => {
      this.#heldUp = true;
      this.#show();
    }, PATIENCE_MS);
  }

  #show() {
    const find = this.#find;
    const { progress = null, target } = this.#status ?? {};
    const stepping = this.#stalled || progress !== null;
    find("progress").hidden = !stepping && !this.waiting;
    if (progress) find("progress-bar").value = progress;
    else find("progress-bar").removeAttribute("value");
    const text = stepping && target ? `Going to generation ${brief(target)}` : "Working";
    setText(find("progress-text"), text);
  }
}
