// Painting the canvas: the picture, the grid, the edge of a bounded board and the selection.

const GRID_FROM = 6;
const HEAVY_LINE_EVERY = 10n;

export function paintBoard(context, camera, scene) {
  const { palette, picture, board, selection, hover, accent } = scene;
  context.fillStyle = palette.states[0];
  context.fillRect(0, 0, camera.width, camera.height);
  paintPicture(context, camera, picture);
  for (const { cells, state } of scene.ink) {
    context.fillStyle = palette.states[state];
    for (const cell of cells) context.fillRect(...rectangle(camera, cellBox(cell)));
  }
  if (camera.cellSize >= GRID_FROM * camera.ratio && scene.grid)
    paintGrid(context, camera, palette);
  if (board) paintOutside(context, camera, board, palette);
  if (selection) paintHighlight(context, camera, selection, accent, 0.1);
  if (hover) paintHighlight(context, camera, cellBox(hover), accent, 0.25);
}

function cellBox(cell) {
  return { ...cell, width: 1n, height: 1n };
}

function rectangle(camera, box) {
  const [left, top, right, bottom] = camera.edges(box);
  return [left, top, Math.max(1, right - left), Math.max(1, bottom - top)];
}

function paintPicture(context, camera, { canvas, x, y, width, height, zoom }) {
  if (!width || !height) return;
  const size = 2 ** (camera.view.zoom + zoom);
  let [left, top] = camera.corner(x, y);
  if (size > 4096 || !Number.isFinite(left + top)) return;
  if (Number.isInteger(size)) [left, top] = [Math.round(left), Math.round(top)];
  // Hard edges on squares this small would beat against the screen's pixels.
  context.imageSmoothingEnabled = size < 2 && size !== 1;
  context.drawImage(canvas, 0, 0, width, height, left, top, width * size, height * size);
}

function paintGrid(context, camera, palette) {
  const size = camera.cellSize;
  const first = camera.cellAt([0, 0]);
  const [left, top] = camera.corner(first.x, first.y);
  const strength = Math.min(1, size / camera.ratio / (3 * GRID_FROM));
  const lines = (every, colour, opacity) => {
    context.fillStyle = colour;
    context.globalAlpha = strength * opacity;
    for (let at = left, x = first.x; at < camera.width; at += size, x++) {
      if (x % every === 0n) context.fillRect(Math.round(at), 0, 1, camera.height);
    }
    for (let at = top, y = first.y; at < camera.height; at += size, y++) {
      if (y % every === 0n) context.fillRect(0, Math.round(at), camera.width, 1);
    }
  };
  lines(1n, palette.grid, 0.65);
  lines(HEAVY_LINE_EVERY, palette.shades.at(-1), 0.08);
  context.globalAlpha = 1;
}

function paintOutside(context, camera, board, palette) {
  const [left, top, right, bottom] = camera.edges(board);
  const { width, height } = camera;
  context.fillStyle = palette.outside;
  // A side of 0 is infinite.
  if (board.width) {
    context.fillRect(0, 0, left, height);
    context.fillRect(right, 0, width - right, height);
  }
  if (board.height) {
    context.fillRect(0, 0, width, top);
    context.fillRect(0, bottom, width, height - bottom);
  }
}

function paintHighlight(context, camera, box, colour, opacity) {
  const [left, top, width, height] = rectangle(camera, box);
  const line = Math.round(1.5 * camera.ratio);
  context.fillStyle = context.strokeStyle = colour;
  context.globalAlpha = opacity;
  context.fillRect(left, top, width, height);
  context.globalAlpha = 1;
  context.lineWidth = line;
  context.strokeRect(left - line / 2, top - line / 2, width + line, height + line);
}
