// What a drag on the board does. Each tool returns `{ move(point), end(), abandon() }` for one
// drag; a point is in canvas pixels.

import { paced } from "./link.js";
import { boxBetween, holds } from "./numbers.js";

/** Edits that share a gesture are undone together. */
function newGesture() {
  return Math.random().toString(36).slice(2);
}

export function pan({ stage }, start) {
  let last = start;
  return {
    move(point) {
      stage.pan(last[0] - point[0], last[1] - point[1]);
      last = point;
    },
  };
}

function* cellsOnLine(from, to) {
  const [dx, dy] = [Number(to.x - from.x), Number(to.y - from.y)];
  const steps = Math.max(Math.abs(dx), Math.abs(dy));
  for (let i = 1; i <= steps; i++) {
    const along = (distance) => BigInt(Math.round((distance * i) / steps));
    yield { x: from.x + along(dx), y: from.y + along(dy) };
  }
}

function stroke(studio, start, state) {
  const { stage, link } = studio;
  if (!link.isOpen) return {};
  if (stage.camera.cellSize < stage.camera.ratio) {
    studio.toasts.note("Zoom in to draw: single cells are too small to see.");
    return {};
  }
  const gesture = newGesture();
  let last = stage.camera.cellAt(start);
  let wet = null;
  const add = (cell) => {
    if (!link.isOpen) return;
    if (!wet) stage.ink.push((wet = { cells: [], state }));
    wet.cells.push(cell);
    stage.repaint();
  };
  const send = async () => {
    if (!wet) return;
    const [{ x, y }] = wet.cells;
    const offsets = wet.cells.flatMap((cell) => [Number(cell.x - x), Number(cell.y - y)]);
    const answer = studio.command("draw", { x, y, offsets, state, gesture });
    wet.id = link.lastId;
    wet = null;
    await answer;
  };
  const sendSoon = paced(send);
  add(last);
  return {
    move(point) {
      const cell = stage.camera.cellAt(point);
      // The camera can leap in the middle of a stroke, which must not draw the leap.
      const leap = Math.hypot(Number(cell.x - last.x), Number(cell.y - last.y));
      if (leap < stage.camera.width + stage.camera.height) {
        for (const passed of cellsOnLine(last, cell)) add(passed);
      }
      last = cell;
      sendSoon();
    },
    end: send,
    abandon() {
      stage.ink = stage.ink.filter((other) => other !== wet);
      wet = null;
    },
  };
}

/** As in Golly, a stroke that starts on the pen's own state erases. */
export function draw(studio, start) {
  const { stage, pen } = studio;
  const cell = stage.camera.cellAt(start);
  const inked = stage.ink.findLast(({ cells }) =>
    cells.some((c) => c.x === cell.x && c.y === cell.y),
  );
  const state = inked?.state ?? stage.picture.stateAt(cell);
  return stroke(studio, start, state === pen.state ? 0 : pen.state);
}

export function erase(studio, start) {
  return stroke(studio, start, 0);
}

function moveSelection(studio, start) {
  const { stage, link } = studio;
  // Cells that ran on under the pointer would no longer be those that were gripped.
  if (stage.status.playing) studio.command("pause");
  const box = stage.selection;
  const grip = stage.camera.cellAt(start);
  const gesture = newGesture();
  let sent = box;
  let draft = { box };
  const send = async () => {
    const { x, y } = draft.box;
    const moved = x !== sent.x || y !== sent.y;
    const answer = moved && studio.command("move", { dx: x - sent.x, dy: y - sent.y, gesture });
    sent = draft.box;
    draft.id = link.lastId;
    if (!moved && stage.draftSelection === draft) stage.draftSelection = null;
    await answer;
  };
  const sendSoon = paced(send);
  return {
    move(point) {
      const cell = stage.camera.cellAt(point);
      const corner = { x: box.x + cell.x - grip.x, y: box.y + cell.y - grip.y };
      stage.draftSelection = draft = { box: keptOn(stage.status.board, { ...box, ...corner }) };
      stage.repaint();
      sendSoon();
    },
    end: send,
  };
}

function keptOn(board, box) {
  const keep = (at, size, start, room) => {
    if (!room) return at;
    return at < start ? start : at + size > start + room ? start + room - size : at;
  };
  if (!board) return box;
  const x = keep(box.x, box.width, board.x, board.width);
  return { ...box, x, y: keep(box.y, box.height, board.y, board.height) };
}

/** Drag the selection's cells elsewhere, or else drag out a box. */
function select(studio, start) {
  const { stage, link } = studio;
  const isGripped = stage.selection && holds(stage.selection, stage.camera.cellAt(start));
  return (isGripped && link.isOpen ? moveSelection : selectAnew)(studio, start);
}

/** A plain click selects nothing. */
function selectAnew(studio, start) {
  const { stage, link } = studio;
  if (!link.isOpen) return {};
  const anchor = stage.camera.cellAt(start);
  let draft = null;
  return {
    move(point) {
      if (!draft && Math.hypot(point[0] - start[0], point[1] - start[1]) < 4) return;
      stage.draftSelection = draft = { box: boxBetween(anchor, stage.camera.cellAt(point)) };
      stage.repaint();
    },
    end() {
      studio.command("select", { box: draft && Object.values(draft.box) });
      if (draft) draft.id = link.lastId;
    },
    abandon() {
      stage.draftSelection = null;
    },
  };
}

export const TOOLS = { pan, draw, erase, select, selectAnew };
