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
  hover = null;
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

  constructor(studio) {
    this.#studio = studio;
    this.#canvas = studio.find("board");
    new ResizeObserver(() => this.#resize()).observe(this.#canvas.parentElement);
  }

  get selection() {
    return this.draftSelection?.box ?? this.status?.selection ?? null;
  }

  connected() {
    this.#told = "";
    this.ink = [];
    this.repaint();
  }

  receive(frame) {
    this.#decoding = this.#decoding.then(async () => {
      if (frame.deflated) frame.bytes = await inflate(frame.bytes);
      this.#arrived.push(frame);
      this.repaint();
    });
  }

  repaint() {
    if (this.#scheduled) return;
    this.#scheduled = true;
    requestAnimationFrame((now) => this.#tick(now));
  }

  fit({ smoothly = true, box = this.#subject() } = {}) {
    const view = View.centredOn(box, this.camera.zoomToFit(box));
    if (smoothly) this.camera.glide(view);
    else this.camera.jump(view);
  }

  follow(following) {
    this.following = following;
    this.#studio.find("follow").setAttribute("aria-pressed", following);
    if (following) this.#keepUp();
    this.repaint();
  }

  zoomTo(zoom, { at, smoothly = true } = {}) {
    const { camera } = this;
    const box = this.status?.box;
    if (this.following && box && zoom > camera.zoomToFit(box) + 0.2) this.follow(false);
    const view = camera.zoomedAt(camera.goal, zoom, this.following ? undefined : at);
    if (smoothly) camera.glide(view);
    else camera.jump(view);
  }

  pan(dx, dy, { smoothly = false } = {}) {
    this.follow(false);
    if (smoothly) this.camera.glide(this.camera.goal.panned(dx, dy));
    else this.camera.jump(this.camera.view.panned(dx, dy));
  }

  #subject() {
    const { box, board } = this.status ?? {};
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
    const { picture, bytes, status, done, number } = frames.at(-1);
    for (const name of ["box", "board", "selection"]) status[name] = readBox(status[name]);
    const previous = this.status;
    this.status = status;
    this.#seen = number;
    this.picture.update(picture, bytes, this.#tables[picture.zoom ? 1 : 0], status.playing);
    this.ink = this.ink.filter((stroke) => !(stroke.id <= done));
    if (this.draftSelection?.id <= done) this.draftSelection = null;
    this.#studio.showStatus(status, previous);
    if (this.following) this.#keepUp();
  }

  /** Centre the pattern, and back away if it has outgrown the screen. */
  #keepUp() {
    const { camera } = this;
    const box = this.status?.box;
    if (!box) return;
    const goal = View.centredOn(box, Math.min(camera.goal.zoom, camera.zoomToFit(box)));
    const leftBehind = goal.pixelsFrom(camera.view) > Math.min(camera.width, camera.height) / 4;
    if (leftBehind && this.status.playing) camera.jump(goal);
    else camera.glide(goal);
  }

  #paint() {
    if (!this.palette) return;
    const { palette, picture, selection, hover, ink, grid } = this;
    const scene = { palette, picture, selection, hover, ink, grid, board: this.status.board };
    scene.accent = this.#studio.theme.accent;
    paintBoard(this.#canvas.getContext("2d", { alpha: false }), this.camera, scene);
  }

  // Python sends a frame only when the earlier ones have been seen, so none can pile up.
  #report() {
    const wish = {
      ...viewportFor(this.camera),
      follow: this.following,
      theme: this.#studio.theme.name,
      seen: this.#seen,
    };
    const text = JSON.stringify(wish);
    if (text !== this.#told) this.#studio.link.tell("look", wish);
    this.#told = text;
  }
}
