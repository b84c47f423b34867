// Everything that a button or a key can do. Buttons name their action in `data-action`; the
// keys, the tooltips and the help page all come from this table. "Mod" is Ctrl, or ⌘ on a Mac.

import { copy, cut } from "./transfer.js";
import { draw } from "./tools.js";

const command = (name, fields) => (studio) => studio.command(name, fields);
const dialog = (name) => (studio) => studio.dialogs.show(name);
const tool = (name) => (studio) => studio.useTool(name);
const turn = (name) => command("transform", { name });

const zoom =
  (by) =>
  ({ stage }) => {
    const round = by > 0 ? Math.floor : Math.ceil;
    stage.zoomTo(round(stage.camera.goal.zoom) + by);
  };

const pan =
  (dx, dy) =>
  ({ stage }) => {
    const stride = Math.min(stage.camera.width, stage.camera.height) / 8;
    stage.pan(dx * stride, dy * stride, { smoothly: true });
  };

const nudge = (dx, dy) => command("move", { dx, dy });

function escape(studio) {
  const { playing, busy } = studio.stage.status;
  const working = studio.identify.running || studio.progress.waiting;
  if (playing || busy || working) studio.command("cancel");
  else if (!studio.find("palette").hidden) studio.pen.togglePalette(false);
  else studio.command("select", { box: null });
}

function reset(studio) {
  studio.stage.reset();
  studio.command("reset");
}

function fitSelection({ stage }) {
  if (stage.selection) stage.fit(stage.selection);
}

function choosePen({ pen, find }) {
  pen.togglePalette();
  find("palette").querySelector("[aria-pressed=true]")?.focus({ preventScroll: true });
}

function browse(studio) {
  studio.panel.show("catalogue");
}

function toggleGrid({ stage }) {
  stage.grid = !stage.grid;
  stage.repaint();
}

function toggleCell(studio) {
  draw(studio, studio.aim).end?.();
}

function selectAll(studio) {
  studio.useTool("select");
  studio.command("select_all");
}

// name: [label, keys, what it does]
const GROUPS = {
  Run: {
    play: ["Play or pause", ["Enter"], command("toggle")],
    step: ["Step one generation", ["Space"], command("step")],
    stride: ["Step one frame at this speed", ["Shift+Space"], command("stride")],
    back: ["Step back", ["B"], command("back")],
    reset: ["Reset to the start", ["R"], reset],
    goTo: ["Go to a generation", ["G"], (studio) => studio.readouts.askGeneration()],
    faster: ["Faster", ["+", "="], command("faster")],
    slower: ["Slower", ["-", "_"], command("slower")],
    escape: ["Stop, or else deselect", ["Escape"], escape],
    cancel: ["Cancel", [], command("cancel")],
    identify: ["Identify the pattern or selection", ["I"], (studio) => studio.identify.run()],
  },
  Look: {
    zoomIn: ["Zoom in", ["]"], zoom(1)],
    zoomOut: ["Zoom out", ["["], zoom(-1)],
    fit: ["Fit the pattern", ["F"], ({ stage }) => stage.fit()],
    fitSelection: ["Fit the selection", ["Shift+F"], fitSelection],
    follow: ["Follow the pattern", ["L"], ({ stage }) => stage.follow(!stage.following)],
    origin: ["Go to the origin", ["O", "Home"], ({ stage }) => stage.goTo({ x: 0n, y: 0n })],
    place: ["Go to x, y", ["P"], dialog("place")],
    lastView: ["Back to the last view", ["V"], ({ stage }) => stage.goBack()],
    left: ["Pan", ["ArrowLeft"], pan(-1, 0)],
    up: ["Pan", ["ArrowUp"], pan(0, -1)],
    down: ["Pan", ["ArrowDown"], pan(0, 1)],
    right: ["Pan", ["ArrowRight"], pan(1, 0)],
    grid: ["Grid lines", ["#"], toggleGrid],
    trail: ["Trail of the cells that have lived", ["Shift+L"], ({ stage }) => stage.toggleTrail()],
    theme: ["Light or dark theme", ["T"], (studio) => studio.theme.toggle()],
    panel: ["Side panel", ["C"], (studio) => studio.panel.toggle()],
    browse: ["Browse the catalogue", [], browse],
    help: ["Help", ["H", "?"], dialog("help")],
  },
  Edit: {
    pan: ["Pan tool", ["M"], tool("pan")],
    draw: ["Draw tool", ["D"], tool("draw")],
    erase: ["Erase tool", ["E"], tool("erase")],
    select: ["Select tool", ["S"], tool("select")],
    palette: ["Choose the state to draw", ["W"], choosePen],
    toggleCell: ["Toggle the cell at the pointer or centre", ["."], toggleCell],
    undo: ["Undo", ["Mod+Z", "Z"], command("undo")],
    redo: ["Redo", ["Mod+Shift+Z", "Mod+Y", "Shift+Z"], command("redo")],
    soup: ["Random soup", ["N"], dialog("soup")],
    rule: ["Rule and boundary", ["U"], dialog("rule")],
    open: ["Open a pattern", ["Mod+O"], dialog("open")],
    save: ["Save a file", ["Mod+S"], dialog("save")],
    new: ["Start with an empty board", [], command("new")],
  },
  Selection: {
    selectAll: ["Select all", ["Mod+A", "A"], selectAll],
    copy: ["Copy as RLE", ["Mod+C"], copy],
    cut: ["Cut", ["Mod+X"], cut],
    // The browser's own paste event carries the text, so this key is only listed.
    paste: ["Paste a pattern", ["Mod+V"], null],
    clear: ["Delete", ["Delete", "Backspace"], command("clear")],
    crop: ["Delete all outside", ["Shift+Delete"], command("crop")],
    rotateRight: ["Rotate clockwise", [">"], turn("rcw")],
    rotateLeft: ["Rotate anticlockwise", ["<"], turn("rccw")],
    flipX: ["Flip left to right", ["X"], turn("flip_x")],
    flipY: ["Flip top to bottom", ["Y"], turn("flip_y")],
    nudgeLeft: ["Move", ["Shift+ArrowLeft"], nudge(-1, 0)],
    nudgeUp: ["Move", ["Shift+ArrowUp"], nudge(0, -1)],
    nudgeDown: ["Move", ["Shift+ArrowDown"], nudge(0, 1)],
    nudgeRight: ["Move", ["Shift+ArrowRight"], nudge(1, 0)],
    advance: ["Step only the selection", ["K"], command("evolve", { generations: 1 })],
    rewind: ["Rewind only the selection", ["J"], command("evolve", { generations: -1 })],
    predecessor: ["Find a predecessor", ["Shift+J"], command("predecessor")],
    fill: ["Fill with random cells", [], command("fill")],
  },
};

export const ACTIONS = Object.fromEntries(
  Object.entries(GROUPS).flatMap(([group, actions]) =>
    Object.entries(actions).map(([name, [label, keys, run]]) => [
      name,
      { group, label, keys, run },
    ]),
  ),
);
