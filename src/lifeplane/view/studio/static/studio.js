// The viewer, in a page or a notebook. Python holds the pattern, the selection and the history;
// the browser holds only the camera and the tool.

import { ACTIONS } from "./actions.js";
import { Catalogue } from "./catalogue.js";
import { Dialogs } from "./dialogs.js";
import { remembered, setText } from "./dom.js";
import { Identify } from "./identify.js";
import { labelButtons, watchKeys } from "./keys.js";
import { Link } from "./link.js";
import { MARKUP } from "./markup.js";
import { Panel } from "./panel.js";
import { Pen } from "./pen.js";
import { watchPointer } from "./pointer.js";
import { Progress } from "./progress.js";
import { Readouts } from "./readouts.js";
import { SpeedSlider } from "./speed.js";
import { Stage } from "./stage.js";
import { Theme } from "./theme.js";
import { Toasts } from "./toasts.js";
import { watchTransfers } from "./transfer.js";

export const STYLESHEETS = ["controls.css", "dialogs.css", "stage.css", "panel.css", "layout.css"];

const SILENCE_MS = 3000;

export class Studio {
  /** What Python offers: its formats, rules, speeds and limits. */
  about = null;
  tool = "pan";
  /** Where the mouse is on the canvas, if it is there. */
  pointer = null;
  #closing = new AbortController();
  #place = remembered("sessionStorage", "place");

  constructor(host, { connect, styles, ownsPage }) {
    this.ownsPage = ownsPage;
    this.root = host.attachShadow({ mode: "open" });
    this.root.innerHTML = MARKUP;
    this.root.adoptedStyleSheets = styles.map((text) => {
      const sheet = new CSSStyleSheet();
      sheet.replaceSync(text);
      return sheet;
    });
    this.find("app").classList.toggle("embedded", !ownsPage);

    this.theme = new Theme(this);
    this.toasts = new Toasts(this);
    this.stage = new Stage(this);
    this.readouts = new Readouts(this);
    this.pen = new Pen(this);
    this.progress = new Progress(this);
    this.speed = new SpeedSlider(this);
    this.panel = new Panel(this);
    this.catalogue = new Catalogue(this);
    this.identify = new Identify(this);
    this.dialogs = new Dialogs(this);
    this.#watchButtons();
    watchPointer(this);
    watchKeys(this, ownsPage ? document : host);
    watchTransfers(this, this.#closing.signal);
    if (ownsPage) {
      addEventListener("pagehide", () => this.#keepPlace());
      this.focusBoard();
    }

    this.link = new Link(connect, {
      onOpen: () => this.#greet(),
      onFrame: (frame) => this.stage.receive(frame),
      onNews: ({ error, note }) => {
        if (error) this.toasts.error(error);
        else if (note) this.toasts.note(note);
      },
      onClose: () => {
        this.#setOffline("Not connected. Is “lifeplane view” still running?");
        this.toasts.hide();
        this.stage.disconnected();
      },
    });
  }

  find = (id) => this.root.getElementById(id);

  /** Where a paste or a keyed cell lands: under the mouse, or else in the middle. */
  get aim() {
    return this.pointer ?? [this.stage.camera.width / 2, this.stage.camera.height / 2];
  }

  /** In a notebook, keys, the wheel and the clipboard are ours only after a click. */
  get isActive() {
    return this.ownsPage || this.root.activeElement !== null;
  }

  act(action) {
    if (this.about && this.stage.status) action.run(this);
  }

  /** Give a command, and show its failure. The promise holds its id, if it worked. */
  command(name, fields, bytes) {
    return this.request(name, fields, bytes).catch((error) => this.toasts.error(error.message));
  }

  /** Give a command. If its cells need converting, offer that; any other failure is the caller's. */
  async request(name, fields, bytes) {
    try {
      return await this.perform(name, fields, bytes);
    } catch (error) {
      if (!error.reply?.convertible) throw error;
      const again = (choice) => () => this.command(name, { ...fields, [choice]: true }, bytes);
      const keep = error.reply.keepable && { "Keep the states": again("keep") };
      this.toasts.offer(error.message, { ...keep, Convert: again("convert") });
    }
  }

  /** Give a command, and act on its answer. Every failure is the caller's. */
  async perform(name, fields, bytes) {
    const { id, note, pasted } = await this.progress.during(this.link.ask(name, fields, bytes));
    this.toasts.succeeded(name);
    if (pasted) this.useTool("select");
    // A note may be about a new pattern, whose arrival clears the old one's messages.
    if (note) this.stage.shown(id).then(() => this.toasts.note(note, name));
    return id;
  }

  useTool(name) {
    this.tool = this.find("board").dataset.using = name;
    for (const button of this.root.querySelectorAll("[data-tool]")) {
      button.setAttribute("aria-pressed", button.dataset.tool === name);
    }
    this.stage.hover = null;
    this.stage.repaint();
  }

  focusBoard() {
    this.find("board").focus({ preventScroll: true });
  }

  showStatus(status, previous) {
    this.readouts.showStatus(status);
    this.progress.showStatus(status, previous);
    this.pen.show(this.stage.palette, status);
    this.identify.showStatus(status);
    this.speed.show(status.speed);
    this.panel.showDetails(status);
    if (status.document !== previous?.document) this.#showDocument(status, !previous);
    else if (status.board && status.rule !== previous.rule) this.stage.fit();
    if (status.error && status.error !== previous?.error) this.toasts.error(status.error);
  }

  close() {
    this.#closing.abort();
    this.link.close();
  }

  #showDocument(status, first) {
    const kept = first && this.ownsPage && this.#place.get();
    if (kept?.document === status.document) {
      this.stage.resume(kept);
      this.useTool(kept.tool);
    } else {
      this.stage.start();
      this.useTool(status.selection ? "select" : status.box ? "pan" : "draw");
    }
    if (!first) this.toasts.hide();
    if (this.ownsPage) document.title = status.name ? `${status.name} – lifeplane` : "lifeplane";
    this.link.ask("comments").then(
      ({ text }) => this.panel.showComments(text),
      () => {},
    );
  }

  #keepPlace() {
    const { status, place } = this.stage;
    if (status) this.#place.set({ document: status.document, tool: this.tool, ...place });
  }

  async #greet() {
    this.#setOffline("");
    this.stage.connected();
    const waiting = "Waiting for Python. Is the kernel busy, or has it been restarted?";
    const timer = this.ownsPage ? null : setTimeout(() => this.#setOffline(waiting), SILENCE_MS);
    try {
      this.about = await this.link.ask("about");
      clearTimeout(timer);
      this.#setOffline("");
      this.speed.setRange(...this.about.speeds);
      this.catalogue.connected();
      const { boards, fresh } = await this.link.ask("kept");
      if (boards.length && fresh) {
        const Restore = () => this.command("restore", { key: boards[0].key });
        this.toasts.offer("The board from last time was kept.", { Restore });
      }
    } catch (error) {
      this.toasts.error(error.message);
    }
  }

  #setOffline(text) {
    this.find("app").classList.toggle("offline", Boolean(text));
    this.find("offline").hidden = !text;
    setText(this.find("offline"), text);
  }

  #watchButtons() {
    labelButtons(this.root);
    this.root.addEventListener("click", (event) => {
      const button = event.target.closest("button");
      if (!button || button.closest("dialog")) return;
      // After a click, Enter and Space should play and step, not press the button again.
      if (event.detail) this.focusBoard();
      const action = ACTIONS[button.dataset.action];
      if (action && button.ariaDisabled !== "true") this.act(action);
    });
  }
}
