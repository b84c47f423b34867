// Mouse, trackpad, pen and touch on the board.

import { holds } from "./numbers.js";
import { TOOLS } from "./tools.js";

const WHEEL_PAUSE_MS = 200;
const FINGER_SLOP = 8;

export function watchPointer(studio) {
  const { stage } = studio;
  const canvas = studio.find("board");
  const pressed = new Map();
  let drag = null;
  // The first finger of a pinch must not draw, so a finger acts only once it has travelled.
  let resting = null;

  const pointOf = (event) => {
    const { left, top } = canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top].map((at) => at * stage.camera.ratio);
  };

  const hover = (point) => {
    const cell = point && stage.camera.cellAt(point);
    const drawing = studio.tool === "draw" || studio.tool === "erase";
    stage.hover = drawing && stage.camera.cellSize >= 4 ? cell : null;
    studio.pointer = point;
    const gripping =
      studio.tool === "select" && cell && stage.selection && holds(stage.selection, cell);
    canvas.classList.toggle("gripping", Boolean(gripping));
    stage.repaint();
  };

  canvas.addEventListener("pointerdown", (event) => {
    if (!stage.status) return;
    event.preventDefault();
    canvas.focus({ preventScroll: true });
    canvas.setPointerCapture(event.pointerId);
    const point = pointOf(event);
    pressed.set(event.pointerId, point);
    drag?.abandon?.();
    drag = resting = null;
    if (pressed.size > 1) return;
    const tool = event.button ? "pan" : event.shiftKey ? "selectAnew" : studio.tool;
    const begin = () => TOOLS[tool](studio, point);
    if (event.pointerType === "touch") resting = { point, begin };
    else drag = begin();
  });

  canvas.addEventListener("pointermove", (event) => {
    const point = pointOf(event);
    if (event.pointerType !== "touch") hover(point);
    if (!pressed.has(event.pointerId)) return;
    const before = [...pressed.values()];
    pressed.set(event.pointerId, point);
    if (pressed.size === 2) pinch(stage, before, [...pressed.values()]);
    if (resting && distance(resting.point, point) > FINGER_SLOP * stage.camera.ratio) {
      [drag, resting] = [resting.begin(), null];
    }
    drag?.move?.(point);
  });

  const release = (event) => {
    if (!pressed.delete(event.pointerId)) return;
    if (event.type === "pointerup") (drag ?? resting?.begin())?.end?.();
    else drag?.abandon?.();
    drag = resting = null;
  };
  canvas.addEventListener("pointerup", release);
  canvas.addEventListener("pointercancel", release);
  canvas.addEventListener("pointerleave", () => hover(null));
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  watchWheel(studio, canvas, pointOf);
}

function distance(a, b) {
  return Math.hypot(a[0] - b[0], a[1] - b[1]);
}

function pinch(stage, before, after) {
  const middle = ([a, b]) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];
  const [from, to] = [middle(before), middle(after)];
  // Fingers never stay quite centred, and a pan would end the following.
  if (!stage.following) stage.pan(from[0] - to[0], from[1] - to[1]);
  const spread = (distance(...after) || 1) / (distance(...before) || 1);
  stage.zoomTo(stage.camera.view.zoom + Math.log2(spread), { at: to, smoothly: false });
}

// Browsers don't say which device scrolled. A wheel moves on one axis, in large even notches.
function isNotch(event) {
  if (event.deltaMode !== WheelEvent.DOM_DELTA_PIXEL) return true;
  const { deltaX, deltaY, wheelDeltaY } = event;
  return !deltaX && (Math.abs(deltaY) >= 50 || (deltaY !== 0 && wheelDeltaY % 120 === 0));
}

function watchWheel(studio, canvas, pointOf) {
  const { stage } = studio;
  const { camera } = stage;
  let last = -Infinity;
  let notched = false;
  const onWheel = (event) => {
    // In a notebook the wheel scrolls the page until the board has been clicked.
    if (!studio.isActive) return;
    event.preventDefault();
    if (event.timeStamp - last > WHEEL_PAUSE_MS) notched = isNotch(event);
    last = event.timeStamp;
    const at = pointOf(event);
    if (notched && !(event.ctrlKey && Math.abs(event.deltaY) < 50)) {
      const halves = Math.round(camera.goal.zoom * 2) - Math.sign(event.deltaY);
      stage.zoomTo(halves / 2, { at });
    } else if (event.ctrlKey) {
      // A pinch on a trackpad arrives as a scroll with Ctrl.
      stage.zoomTo(camera.goal.zoom - event.deltaY / 60, { at, smoothly: false });
    } else {
      stage.pan(event.deltaX * camera.ratio, event.deltaY * camera.ratio);
    }
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });
}
