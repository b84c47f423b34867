// Painting the canvas: the pictures, the grid, the edge of a bounded board and the selection.

const GRID_FROM = 6;
const HEXAGONS_FROM = 6;
const HEAVY_LINE_EVERY = 10n;
// The corners of a cell that the camera's slant makes a regular hexagon, in sixths of its side.
const HEXAGON = [
  [5, 7],
  [7, 5],
  [5, 1],
  [1, -1],
  [-1, 1],
  [1, 5],
];

export function paintBoard(context, camera, scene) {
  const { palette, picture, trail, board, selection, hover, found, accent } = scene;
  context.resetTransform();
  context.fillStyle = palette.states[0];
  context.fillRect(0, 0, camera.width, camera.height);
  context.setTransform(...camera.slant);
  const hasGrid = scene.grid && camera.cellSize >= GRID_FROM * camera.ratio;
  // Hexagons stick out past a board's straight edge, so they go on top of it.
  if (board && camera.hexagonal) paintOutside(context, camera, board, palette);
  if (trail) paintPicture(context, camera, trail, () => palette.trail);
  if (hasGrid && camera.hexagonal) paintHoneycomb(context, camera, palette);
  paintPicture(context, camera, picture, (state) => palette.states[state]);
  for (const { cells, state } of scene.ink) {
    context.fillStyle = palette.states[state];
    context.beginPath();
    for (const cell of cells) traceCell(context, camera, cell);
    context.fill();
  }
  if (hasGrid && !camera.hexagonal) paintGrid(context, camera, palette);
  if (board && !camera.hexagonal) paintOutside(context, camera, board, palette);
  for (const box of [selection, found].filter(Boolean)) {
    highlight(context, camera, accent, 0.1, () => context.rect(...rectangle(camera, box)));
  }
  if (hover) highlight(context, camera, accent, 0.25, () => traceCell(context, camera, hover));
}

function rectangle(camera, box) {
  const [left, top, right, bottom] = camera.edges(box);
  return [left, top, Math.max(1, right - left), Math.max(1, bottom - top)];
}

function traceCell(context, camera, cell) {
  if (camera.hexagonal) traceHexagon(context, ...camera.corner(cell.x, cell.y), camera.cellSize);
  else context.rect(...rectangle(camera, { ...cell, width: 1n, height: 1n }));
}

export function traceHexagon(context, left, top, size, sides = 6) {
  for (let i = 0; i <= sides; i++) {
    const [x, y] = HEXAGON[i % 6];
    context[i ? "lineTo" : "moveTo"](left + (x * size) / 6, top + (y * size) / 6);
  }
}

function paintPicture(context, camera, picture, colourOf) {
  const { canvas, x, y, width, height, zoom } = picture;
  if (!width || !height) return;
  const size = 2 ** (camera.view.zoom + zoom);
  let [left, top] = camera.corner(x, y);
  if (size > 4096 || !Number.isFinite(left + top)) return;
  if (camera.hexagonal && !zoom && size >= HEXAGONS_FROM) {
    const paths = new Map();
    for (let row = 0; row < height; row++) {
      for (let column = 0; column < width; column++) {
        const state = picture.stateIn(column, row);
        if (!state) continue;
        if (!paths.has(state)) paths.set(state, new Path2D());
        traceHexagon(paths.get(state), left + column * size, top + row * size, size);
      }
    }
    for (const [state, path] of paths) {
      context.fillStyle = colourOf(state);
      context.fill(path);
    }
    return;
  }
  if (Number.isInteger(size)) [left, top] = [Math.round(left), Math.round(top)];
  // Hard edges on squares this small would beat against the screen's pixels.
  context.imageSmoothingEnabled = size < 2 && size !== 1;
  context.drawImage(canvas, 0, 0, width, height, left, top, width * size, height * size);
}

/** Lines fade in as cells grow. */
function gridStrength(camera) {
  return Math.min(1, camera.cellSize / camera.ratio / (3 * GRID_FROM));
}

function paintGrid(context, camera, palette) {
  const size = camera.cellSize;
  const first = camera.squareAt(0, 0);
  const [left, top] = camera.corner(first.x, first.y);
  const lines = (every, colour, opacity) => {
    context.fillStyle = colour;
    context.globalAlpha = gridStrength(camera) * opacity;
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

/** Each hexagon draws three sides, and its neighbours the others. One row's path serves them all. */
function paintHoneycomb(context, camera, palette) {
  const size = camera.cellSize;
  if (size < 2 * GRID_FROM * camera.ratio) return;
  const [left, top, right, bottom] = camera.bounds;
  const first = camera.squareAt(left - size, top - size);
  const [x, y] = camera.corner(first.x, first.y);
  const row = new Path2D();
  for (let at = x; at < right + size; at += size) traceHexagon(row, at, y, size, 3);
  context.save();
  context.strokeStyle = palette.grid;
  context.globalAlpha = gridStrength(camera);
  context.lineWidth = 1;
  for (let at = y; at < bottom + size; at += size) {
    context.stroke(row);
    context.translate(0, size);
  }
  context.restore();
}

function paintOutside(context, camera, board, palette) {
  const [left, top, right, bottom] = camera.edges(board);
  const [x0, y0, x1, y1] = camera.bounds;
  context.fillStyle = palette.outside;
  // A side of 0 is infinite.
  if (board.width) {
    context.fillRect(x0, y0, left - x0, y1 - y0);
    context.fillRect(right, y0, x1 - right, y1 - y0);
  }
  if (board.height) {
    context.fillRect(x0, y0, x1 - x0, top - y0);
    context.fillRect(x0, bottom, x1 - x0, y1 - bottom);
  }
}

function highlight(context, camera, colour, opacity, trace) {
  context.beginPath();
  trace();
  context.fillStyle = context.strokeStyle = colour;
  context.globalAlpha = opacity;
  context.fill();
  context.globalAlpha = 1;
  context.lineWidth = 2 * Math.round(camera.ratio);
  context.stroke();
}
