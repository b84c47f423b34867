// Where the viewer looks. Positions are BigInts with a binary point, so a single cell can be
// picked out however far it lies from the origin; only distances on the screen are floats.

import { clamp, log2 } from "./numbers.js";

const POINT = 16;
const ONE = 1n << BigInt(POINT);
const CLOSEST = 7;
const FARTHEST = -6800;
const EASE_MS = 55;
// In CSS pixels.
const TOOLBAR = 64;
const LARGEST_FITTED_CELL = 20;
export const HEX_ROW = Math.sqrt(3) / 2;

/** A centre, and a zoom at which a cell is 2 ** zoom canvas pixels wide. */
export class View {
  constructor(x, y, zoom) {
    this.x = x;
    this.y = y;
    this.zoom = clamp(zoom, FARTHEST, CLOSEST);
  }

  static centredOn(box, zoom) {
    const middle = (start, size) => start * ONE + (size * ONE) / 2n;
    return new View(middle(box.x, box.width), middle(box.y, box.height), zoom);
  }

  static restored([x, y, zoom]) {
    return new View(BigInt(x), BigInt(y), zoom);
  }

  toJSON() {
    return [String(this.x), String(this.y), this.zoom];
  }

  toPlane(pixels) {
    const whole = Math.floor(-this.zoom);
    const scaled = pixels * 2 ** (-this.zoom - whole + POINT);
    return BigInt(Math.round(scaled)) << BigInt(whole);
  }

  toPixels(distance) {
    const whole = Math.max(0, Math.floor(-this.zoom));
    return Number(distance >> BigInt(whole)) * 2 ** (this.zoom + whole - POINT);
  }

  panned(dx, dy) {
    return new View(this.x + this.toPlane(dx), this.y + this.toPlane(dy), this.zoom);
  }

  /** Zoomed so that the point (dx, dy) pixels from the centre stays where it is. */
  zoomed(zoom, dx, dy) {
    const { x, y } = this.panned(dx, dy);
    return new View(x, y, zoom).panned(-dx, -dy);
  }

  /** Part of the way to `goal`, along the path that keeps one point of the screen still. */
  toward(goal, share) {
    const gap = this.zoom - goal.zoom;
    const left = 1 - share;
    const remaining = Math.abs(gap) < 1e-6 ? left : (2 ** (-gap * left) - 1) / (2 ** -gap - 1);
    const mix = (from, to) => to + (((from - to) * BigInt(Math.round(remaining * 2 ** 40))) >> 40n);
    return new View(mix(this.x, goal.x), mix(this.y, goal.y), goal.zoom + gap * left);
  }

  pixelsFrom(other) {
    return Math.hypot(this.toPixels(other.x - this.x), this.toPixels(other.y - this.y));
  }
}

/**
 * Eases its view toward a goal, and converts between cells and canvas pixels.
 *
 * Hexagonal cells are laid out as squares, and then the canvas is slanted: each row moves half a
 * cell to the left of the one above. `corner`, `edges` and `bounds` are from before the slant.
 */
export class Camera {
  view = new View(0n, 0n, 4);
  goal = this.view;
  width = 1;
  height = 1;
  /** Canvas pixels to a CSS pixel. */
  ratio = 1;
  hexagonal = false;

  constructor(onMove) {
    this.onMove = onMove;
  }

  get cellSize() {
    return 2 ** this.view.zoom;
  }

  /** The canvas transform that makes the slant, about the centre. */
  get slant() {
    const middle = Math.floor(this.height / 2);
    return this.hexagonal
      ? [1, 0, -0.5, HEX_ROW, middle / 2, middle * (1 - HEX_ROW)]
      : [1, 0, 0, 1, 0, 0];
  }

  /** The left, top, right and bottom of all that the canvas shows. */
  get bounds() {
    const [dx, dy] = this.unslanted(0, this.height / 2);
    const more = dy - this.height / 2;
    return [-dx, -more, this.width + dx, this.height + more];
  }

  /** A step across the screen, as a step along the rows and one down the columns. */
  unslanted(dx, dy) {
    return this.hexagonal ? [dx + dy / HEX_ROW / 2, dy / HEX_ROW] : [dx, dy];
  }

  jump(view) {
    this.view = this.goal = view;
    this.onMove();
  }

  glide(goal) {
    const wider = goal.zoom < this.view.zoom ? goal : this.view;
    const distance = wider.pixelsFrom(wider === goal ? this.view : goal);
    const tooFar = Math.abs(goal.zoom - this.view.zoom) > 24 || distance > 4 * this.width;
    if (tooFar || matchMedia("(prefers-reduced-motion: reduce)").matches) this.view = goal;
    this.goal = goal;
    this.onMove();
  }

  /** Move on by `ms`, and say whether there is further to go. */
  ease(ms) {
    const { view, goal } = this;
    const arrived = Math.abs(view.zoom - goal.zoom) < 0.002 && view.pixelsFrom(goal) < 0.5;
    this.view = arrived ? goal : view.toward(goal, 1 - Math.exp(-ms / EASE_MS));
    return !arrived;
  }

  zoomedAt(view, zoom, [px, py] = [this.width / 2, this.height / 2]) {
    return view.zoomed(zoom, ...this.unslanted(px - this.width / 2, py - this.height / 2));
  }

  /** The closest zoom that shows the whole box. */
  zoomToHold(box) {
    const clear = (pixels) => Math.max(pixels - 2 * TOOLBAR * this.ratio, 0.6 * pixels);
    const room = (pixels, cells) => Math.log2(clear(pixels)) - log2(cells);
    const across = this.hexagonal ? box.width + box.height / 2n : box.width;
    return Math.min(room(this.width, across), room(this.height, box.height));
  }

  /** As `zoomToHold`, but a magnified cell is a modest, whole number of pixels. */
  zoomToFit(box) {
    const zoom = this.zoomToHold(box);
    if (zoom < 0) return zoom;
    return Math.log2(Math.floor(Math.min(2 ** zoom, LARGEST_FITTED_CELL * this.ratio)));
  }

  /** Whether all of a box is on the canvas, with cells large enough to make out. */
  shows(box) {
    const [left, top, right, bottom] = this.edges(box);
    const isInside = left >= 0 && top >= 0 && right <= this.width && bottom <= this.height;
    return isInside && this.view.zoom >= this.zoomToFit(box) - 2;
  }

  /** The cell at a point from before the slant. */
  squareAt(px, py) {
    const { x, y } = this.view.panned(px - this.width / 2, py - this.height / 2);
    return { x: x >> BigInt(POINT), y: y >> BigInt(POINT) };
  }

  /** The cell under a point of the canvas. */
  cellAt([px, py]) {
    const step = this.unslanted(px - this.width / 2, py - this.height / 2);
    const { x, y } = this.view.panned(...step);
    const [dx, dy] = this.hexagonal ? nearestHexagon(x, y) : [0, 0];
    return { x: (x >> BigInt(POINT)) + BigInt(dx), y: (y >> BigInt(POINT)) + BigInt(dy) };
  }

  /** The canvas position of a cell's top-left corner. It may be infinite. */
  corner(x, y) {
    const { view } = this;
    return [
      view.toPixels(x * ONE - view.x) + Math.floor(this.width / 2),
      view.toPixels(y * ONE - view.y) + Math.floor(this.height / 2),
    ];
  }

  /** A box's left, top, right and bottom in whole pixels, cut off just outside the canvas. */
  edges(box) {
    const corners = [this.corner(box.x, box.y), this.corner(box.x + box.width, box.y + box.height)];
    const [left, top, right, bottom] = this.bounds.map(Math.round);
    return corners.flatMap(([px, py]) => [
      clamp(Math.round(px), left - 8, right + 8),
      clamp(Math.round(py), top - 8, bottom + 8),
    ]);
  }
}

/** The step from the square that holds a point to the hexagon that does. */
function nearestHexagon(x, y) {
  const [u, v] = [x, y].map((at) => Number(at & (ONE - 1n)) / Number(ONE) - 0.5);
  const distance = ([dx, dy]) => (u - dx) ** 2 - (u - dx) * (v - dy) + (v - dy) ** 2;
  const steps = [
    [0, 0],
    [1, 0],
    [-1, 0],
    [0, 1],
    [0, -1],
  ];
  return steps.reduce((best, step) => (distance(step) < distance(best) ? step : best));
}
