// The board on the screen. It tells Python what the camera sees, and paints what comes back.

import { paintBoard } from "./board.js";
import { Camera, View } from "./camera.js";
import { readBox } from "./numbers.js";
import { colourTable, inflate, Picture, viewportFor } from "./picture.js";

const HOME = { x: -12n, y: -12n, width: 24n, height: 24n };

export class Stage {
  camera = new Camera(() => this.repaint());
  picture = new Picture();
  /** The last frame's description of the pattern and the player. */
  status = null;
  palette = null;
  following = false;
  grid = true;
  /** The picture of the cells that have lived, while that is switched on. */
  trail = null;
  hover = null;
  /** The box of an object that the user asked to be shown. */
  found = null;
  /** Where the camera was before it last leapt. */
  lastView = null;
  /** A selection being dragged, which Python has yet to confirm. */
  draftSelection = null;
  /** Strokes to show until a frame holds them: `{ cells, state, id }`. */
  ink = [];

  #studio;
  #canvas;
  #tables;
  #arrived = [];
  #decoding = Promise.resolve();
  #told = "";
  #seen = 0;
  #lastTick = null;
  #scheduled = false;
  #measured = false;
  /** How the camera looked when the run began, if this page saw that. */
  #startView = null;
  #done = 0;
  #awaited = [];
  /** Whether following keeps all of the pattern in view, and not only its middle. */
  #holdsAll = true;

  constructor(studio) {
    this.#studio = studio;
    this.#canvas = studio.find("board");
    new ResizeObserver(() => this.#resize()).observe(this.#canvas.parentElement);
  }

  get selection() {
    return this.draftSelection?.box ?? this.status?.selection ?? null;
  }

  /** Whether there are cells, but none on the screen. */
  get isLost() {
    const { status, camera } = this;
    if (!status?.box || this.following) return false;
    const [left, top, right, bottom] = camera.edges(status.box);
    const [x0, y0, x1, y1] = camera.bounds;
    return status.in_view === false || right < x0 || left > x1 || bottom < y0 || top > y1;
  }

  /** What a reload keeps. */
  get place() {
    return { view: this.camera.goal, startView: this.#startView, following: this.following };
  }

  resume({ view, startView, following }) {
    this.camera.jump(View.restored(view));
    this.#startView = startView && View.restored(startView);
    this.follow(following);
  }

  /** Wait until the screen shows what the command of this id has done. */
  async shown(id) {
    if (id > this.#done) await new Promise((resolve) => this.#awaited.push({ id, resolve }));
  }

  connected() {
    this.#told = "";
    this.repaint();
  }

  /** Nothing runs any more, and what Python has not confirmed will never happen. */
  disconnected() {
    [this.ink, this.draftSelection, this.#arrived] = [[], null, []];
    const previous = this.status;
    if (!previous) return;
    const idle = { playing: false, busy: false, progress: null, target: null, working: null };
    this.status = { ...previous, ...idle };
    this.#studio.showStatus(this.status, previous);
    this.repaint();
  }

  receive(frame) {
    this.#decoding = this.#decoding.then(async () => {
      if (frame.deflated) frame.bytes = await inflate(frame.bytes);
      if (this.#studio.link.isOpen) this.#arrived.push(frame);
      this.repaint();
    });
  }

  repaint() {
    if (this.#scheduled) return;
    this.#scheduled = true;
    requestAnimationFrame((now) => this.#tick(now));
  }

  /** Show a pattern that has just been opened. One that was pasted in sight stays where it is. */
  start() {
    const { camera, status } = this;
    this.follow(false);
    if (!(status.selection && camera.shows(status.selection))) {
      camera.jump(this.#fitted(this.#subject()));
    }
    this.lastView = this.#startView = null;
  }

  fit(box) {
    if (box) this.follow(false);
    this.#holdsAll = true;
    this.#leap(this.#fitted(box ?? this.#subject()));
  }

  /** Centre a cell, close enough to tell cells apart. */
  goTo(cell) {
    const { goal, ratio } = this.camera;
    const zoom = goal.zoom >= Math.log2(ratio) ? goal.zoom : Math.log2(Math.round(8 * ratio));
    this.follow(false);
    this.#leap(View.centredOn({ ...cell, width: 1n, height: 1n }, zoom));
  }

  goBack() {
    if (!this.lastView) return;
    this.follow(false);
    this.#leap(this.lastView);
  }

  /** Look as the camera did when the run began. */
  reset() {
    const { generation, start, start_box } = this.status;
    if (generation === start) return;
    this.#leap(this.#startView ?? this.#fitted(this.#subject(start_box)));
  }

  follow(following) {
    if (following && !this.following) this.lastView = this.camera.goal;
    this.following = following;
    this.#holdsAll = true;
    this.#studio.find("follow").setAttribute("aria-pressed", following);
    if (following) this.#keepUp();
    this.repaint();
  }

  toggleTrail() {
    this.trail = this.trail ? null : new Picture();
    this.#studio.find("trail").setAttribute("aria-pressed", Boolean(this.trail));
    this.repaint();
  }

  /** Point out an object, for as long as the board stays at that generation. */
  point(box, generation) {
    const around = (by) => ({
      x: box.x - by,
      y: box.y - by,
      width: box.width + 2n * by,
      height: box.height + 2n * by,
    });
    this.found = { ...around(1n), generation };
    this.fit(around(16n));
  }

  zoomTo(zoom, { at, smoothly = true } = {}) {
    const { camera } = this;
    const box = this.status?.box;
    this.#holdsAll = !box || zoom <= camera.zoomToHold(box) + 0.2;
    const view = camera.zoomedAt(camera.goal, zoom, this.following ? undefined : at);
    if (smoothly) camera.glide(view);
    else camera.jump(view);
  }

  pan(dx, dy, { smoothly = false } = {}) {
    const { camera } = this;
    this.follow(false);
    if (smoothly) camera.glide(camera.goal.panned(...camera.unslanted(dx, dy)));
    else camera.jump(camera.view.panned(...camera.unslanted(dx, dy)));
  }

  /** The view as a PNG, without the selection or the pointer's cell. */
  snapshot() {
    const { width, height } = this.camera;
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    this.#paint(canvas, { selection: null, hover: null, found: null });
    return new Promise((resolve) => canvas.toBlob(resolve));
  }

  #fitted(box) {
    return View.centredOn(box, this.camera.zoomToFit(box));
  }

  #leap(view) {
    const { goal } = this.camera;
    if (view.zoom !== goal.zoom || view.pixelsFrom(goal) > 1) this.lastView = goal;
    this.camera.glide(view);
  }

  #subject(box = this.status?.box) {
    const board = this.status?.board;
    if (!board?.width || !board.height) return box ?? HOME;
    return !box || this.camera.zoomToFit(board) >= 1 ? board : box;
  }

  #resize() {
    const { clientWidth, clientHeight } = this.#canvas.parentElement;
    if (!clientWidth || !clientHeight) return;
    const ratio = devicePixelRatio;
    const size = {
      width: Math.round(clientWidth * ratio),
      height: Math.round(clientHeight * ratio),
    };
    Object.assign(this.#canvas, size);
    Object.assign(this.camera, size, { ratio });
    this.#measured = true;
    // Resizing has blanked the canvas, and the next tick is a frame away.
    this.#paint();
    this.repaint();
  }

  #tick(now) {
    this.#scheduled = false;
    if (!this.#measured) return;
    const frames = this.#arrived.splice(0);
    if (frames.length) this.#accept(frames);
    const moving = this.camera.ease(now - (this.#lastTick ?? now - 16));
    this.#lastTick = moving ? now : null;
    this.#paint();
    this.#report();
    this.#studio.readouts.showCamera();
    if (moving) this.repaint();
  }

  #accept(frames) {
    const palette = frames.findLast((frame) => frame.palette)?.palette;
    if (palette) {
      this.palette = palette;
      this.#tables = [colourTable(palette.states), colourTable(palette.shades)];
    }
    const { picture, trail, bytes, status, done, number } = frames.at(-1);
    for (const name of ["box", "start_box", "board", "selection"]) {
      status[name] = readBox(status[name]);
    }
    const previous = this.status;
    this.status = status;
    this.#seen = number;
    const own = bytes.subarray(0, trail?.offset);
    this.picture.update(picture, own, this.#tables[picture.zoom ? 1 : 0], status.playing);
    if (trail && this.trail) {
      const table = colourTable(Array(256).fill(this.palette.trail));
      this.trail.update(trail, bytes.subarray(trail.offset), table, false);
    }
    this.ink = this.ink.filter((stroke) => !(stroke.id <= done));
    if (this.draftSelection?.id <= done) this.draftSelection = null;
    if (status.generation !== previous?.generation || status.version !== previous.version) {
      const isCurrent = this.found?.generation === status.generation;
      if (!isCurrent || status.version !== previous.version) this.found = null;
      if (previous && previous.generation === previous.start) this.#startView = this.camera.goal;
    }
    this.camera.hexagonal = status.hexagonal;
    this.#studio.showStatus(status, previous);
    if (this.following) this.#keepUp();
    this.#done = done;
    for (const { id, resolve } of this.#awaited) if (id <= done) resolve();
    this.#awaited = this.#awaited.filter(({ id }) => id > done);
  }

  /** Centre the pattern, and back away if it has outgrown the screen. */
  #keepUp() {
    const { camera } = this;
    const box = this.status?.box;
    if (!box) return;
    const outgrown = this.#holdsAll && camera.goal.zoom > camera.zoomToHold(box);
    const goal = View.centredOn(box, outgrown ? camera.zoomToFit(box) : camera.goal.zoom);
    const leftBehind = goal.pixelsFrom(camera.view) > Math.min(camera.width, camera.height) / 4;
    if (leftBehind && this.status.playing) camera.jump(goal);
    else camera.glide(goal);
  }

  #paint(canvas = this.#canvas, changes = {}) {
    if (!this.palette) return;
    const { palette, picture, trail, selection, hover, found, ink, grid } = this;
    const scene = { palette, picture, trail, selection, hover, found, ink, grid, ...changes };
    scene.board = this.status.board;
    scene.accent = this.#studio.theme.accent;
    paintBoard(canvas.getContext("2d", { alpha: false }), this.camera, scene);
  }

  // Python sends a frame only when the earlier ones have been seen, so none can pile up.
  #report() {
    const wish = {
      ...viewportFor(this.camera),
      follow: this.following && this.#holdsAll,
      trail: Boolean(this.trail),
      theme: this.#studio.theme.name,
      seen: this.#seen,
    };
    const text = JSON.stringify(wish);
    if (text !== this.#told) this.#studio.link.tell("look", wish);
    this.#told = text;
  }
}
