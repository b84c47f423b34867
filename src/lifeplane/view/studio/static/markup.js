// The page's fixed skeleton. Nothing from a pattern is ever put into this text.

import { icon, LOGO } from "./icons.js";

const button = (action, picture = action, extra = "") =>
  `<button class="icon" data-action="${action}" ${extra}>${icon(picture)}</button>`;

const named = (action, text) =>
  `<button data-action="${action}">${icon(action)}<span class="wide">${text}</span></button>`;

const tool = (name) => button(name, name, `data-tool="${name}"`);

const tab = (name, text) =>
  `<button role="tab" id="${name}-tab" aria-controls="${name}">${text}</button>`;

const number = (name, label, value, range) =>
  `<label>${label}<input name="${name}" type="number" value="${value}" ${range} required></label>`;

const PLAIN_TEXT = `spellcheck="false" autocomplete="off" autocapitalize="off"`;

const dialog = (name, title, body, buttons = "") => `
  <dialog id="${name}-dialog" aria-labelledby="${name}-title">
    <form>
      <div class="heading">
        <h2 id="${name}-title">${title}</h2>
        <button type="button" class="icon close" aria-label="Close">${icon("close")}</button>
      </div>
      ${body}
      <p class="problem" role="alert"></p>
      ${buttons && `<div class="buttons">${buttons}</div>`}
    </form>
  </dialog>`;

const HEADER = `
  <header>
    <span class="brand">${LOGO}<span>lifeplane</span></span>
    <h1 id="name"></h1>
    <button data-action="rule" class="outlined" aria-label="Rule and boundary">
      ${icon("rule")}<span id="rule-name"></span>
    </button>
    <button data-action="browse" class="outlined narrow">${icon("browse")}Patterns</button>
    <nav aria-label="Pattern">
      ${named("new", "New")}${named("open", "Open")}${named("save", "Save")}
      ${named("copy", "Copy")}${named("soup", "Soup")}${named("identify", "Identify")}
      <hr>
      ${button("theme")}${button("help")}${button("panel", "panel", `id="panel-button"`)}
    </nav>
  </header>`;

const STAGE = `
  <main>
    <canvas id="board" tabindex="0" role="application" aria-label="The board. Press H for the keys."></canvas>
    <div id="tools" class="floating" role="group" aria-label="Tools">
      ${tool("pan")}${tool("draw")}${tool("erase")}${tool("select")}
      <div id="pen" hidden>
        <button id="palette-button" class="icon" data-action="palette"><span id="pen-colour" class="swatch"></span></button>
        <input id="pen-state" type="number" min="1" value="1" aria-label="State to draw">
      </div>
      <hr>
      ${button("undo")}${button("redo")}
    </div>
    <div id="palette" class="floating" role="group" aria-label="States" hidden></div>
    <div id="selection-bar" class="floating" role="group" aria-label="Selection" hidden>
      <span id="selection-size"></span>
      <hr>
      ${button("rotateLeft")}${button("rotateRight")}${button("flipX")}${button("flipY")}
      <hr>
      ${button("predecessor")}${button("rewind", "back")}${button("advance", "step")}
      <hr>
      ${button("fill", "soup")}${button("crop")}${button("clear")}
    </div>
    <div id="zoom" class="floating" role="group" aria-label="Camera">
      ${button("zoomOut", "minus")}<span id="scale" title="Pixels to cells"></span>${button("zoomIn", "plus")}
      <hr>
      ${button("lastView", "lastView", `id="last-view"`)}${button("origin")}${button("place")}
      <hr>
      ${button("fit")}${button("follow", "follow", `id="follow" aria-pressed="false"`)}
      ${button("trail", "trail", `id="trail" aria-pressed="false"`)}
    </div>
    <p id="position"></p>
    <div id="hint" hidden>
      <p>Draw some cells, paste a pattern, or drop a file here.</p>
      <button data-action="browse" class="outlined">${icon("browse")}Browse the catalogue</button>
    </div>
    <div class="messages">
      <div id="lost" class="floating" hidden>
        The pattern is off screen.<button data-action="fit" class="outlined">Show it</button>
      </div>
      <p id="trail-span" class="floating" hidden></p>
      <div id="progress" class="floating" hidden>
        <span id="progress-text"></span>
        <progress id="progress-bar" aria-labelledby="progress-text"></progress>
        <button data-action="cancel" class="outlined">Cancel</button>
      </div>
      <div role="status">
        <div id="toast" hidden>
          <span id="toast-text"></span>
          <span id="toast-actions"></span>
          <button id="toast-close" class="icon" aria-label="Dismiss">${icon("close")}</button>
        </div>
      </div>
      <p id="offline" role="alert" hidden></p>
    </div>
  </main>`;

const PANEL = `
  <aside id="panel" aria-label="Side panel">
    <div role="tablist">
      ${tab("catalogue", "Catalogue")}${tab("identity", "Identity")}${tab("details", "Details")}
    </div>
    <section id="catalogue" role="tabpanel" aria-labelledby="catalogue-tab">
      <div class="filters">
        <input id="search" type="search" placeholder="Search" aria-label="Search the catalogue" ${PLAIN_TEXT}>
        <select id="kind" aria-label="Kind of pattern"></select>
      </div>
      <p id="no-entries" class="quiet" hidden>No pattern matches.</p>
      <ul id="entries"></ul>
    </section>
    <section id="identity" role="tabpanel" aria-labelledby="identity-tab">
      <div id="identifying" hidden>
        <progress aria-label="Identifying"></progress>
        <button data-action="cancel" class="outlined">Cancel</button>
      </div>
      <p id="identify-note" class="quiet" role="status"></p>
      <div id="verdict" hidden>
        <h2 id="verdict-title"></h2>
        <p id="verdict-summary"></p>
        <dl id="verdict-facts"></dl>
        <figure id="period-map">
          <h3>Period map</h3>
          <canvas role="img" aria-label="Each cell in the colour of its own period"></canvas>
          <ul></ul>
        </figure>
        <h3 id="ash-title">Ash</h3>
        <ul id="ash"></ul>
      </div>
      <button data-action="identify" class="outlined">${icon("identify")}Identify now</button>
    </section>
    <section id="details" role="tabpanel" aria-labelledby="details-tab">
      <dl id="facts"></dl>
      <p id="comments"></p>
    </section>
  </aside>`;

const FOOTER = `
  <footer>
    <div class="transport" role="group" aria-label="Playback">
      ${button("reset")}${button("back")}
      <button id="play" data-action="play" aria-label="Play">${icon("play")}${icon("pause")}</button>
      ${button("step")}
    </div>
    <div class="speed">
      <div class="caption"><label for="speed">Speed</label><span id="speed-label"></span></div>
      <input id="speed" type="range">
    </div>
    <div class="figure">
      <label class="caption" for="generation">Generation</label>
      <input id="generation" enterkeyhint="go" ${PLAIN_TEXT}>
    </div>
    <div class="figure">
      <span class="caption" id="population-label">Population</span>
      <span id="population"></span>
    </div>
    <div id="graph" role="img">
      <svg viewBox="-15 -80 1030 1160" preserveAspectRatio="none">
        <path id="graph-area"/><path id="graph-line"/><path id="graph-dots"/>
      </svg>
      <span id="graph-most"></span><span id="graph-least"></span>
    </div>
  </footer>`;

const DIALOGS = [
  dialog(
    "open",
    "Open a pattern",
    `<label>RLE, macrocell, plaintext, Life 1.05 or 1.06, MCell, a 0/1 grid, or an apgcode
       <textarea name="text" rows="8" placeholder="bo$2bo$3o!" data-first ${PLAIN_TEXT}></textarea>
     </label>
     <input name="file" type="file" hidden aria-label="Pattern file">
     <div id="kept" hidden>
       <label>Or a board that was kept<select name="kept"></select></label>
       <button value="restore" class="outlined">Restore</button>
     </div>`,
    `<button type="button" class="outlined choose">${icon("open")}Choose a file…</button>
     <button value="paste" class="outlined">Add to the board</button>
     <button value="open" class="primary">Open</button>`,
  ),
  dialog(
    "save",
    "Save a file",
    `<label>Name<input name="name" required data-first ${PLAIN_TEXT}></label>
     <label>Format<select name="format"></select></label>
     ${number("frames", "Frames, at the present speed", 60, `min="1" max="1000"`)}
     <label class="check"><input name="selected" type="checkbox">Only the selection</label>`,
    `<button class="primary">Save</button>`,
  ),
  dialog(
    "soup",
    "Random soup",
    `<div class="fields">
       ${number("width", "Width", 256, `min="1" data-first`)}
       ${number("height", "Height", 256, `min="1"`)}
       ${number("density", "Alive, %", 50, `min="0" max="100"`)}
     </div>
     <label>Seed<input name="seed" placeholder="A new one each time" ${PLAIN_TEXT}></label>`,
    `<button class="primary">Make soup</button>`,
  ),
  dialog(
    "rule",
    "Rule and boundary",
    `<label>Rule<input name="rule" required data-first ${PLAIN_TEXT}></label>
     <div id="rules" role="group" aria-label="Well-known rules"></div>
     <div class="fields">
       <label>Boundary
         <select name="boundary">
           <option value="">Infinite</option>
           <option value="P">Dead edges</option>
           <option value="T">Torus</option>
           <option value="K">Klein bottle</option>
           <option value="C">Cross-surface</option>
           <option value="S">Sphere</option>
         </select>
       </label>
       ${number("width", "Width", 256, `min="0"`)}
       ${number("height", "Height", 256, `min="0"`)}
     </div>`,
    `<button class="primary">Apply</button>
     <button name="keep" class="outlined" hidden>Keep the states</button>
     <button name="convert" class="primary" hidden>Convert</button>`,
  ),
  dialog(
    "place",
    "Go to x, y",
    `<div class="fields pair">
       <label>x<input name="x" required data-first ${PLAIN_TEXT}></label>
       <label>y<input name="y" required ${PLAIN_TEXT}></label>
     </div>`,
    `<button class="primary">Go</button>`,
  ),
  dialog(
    "text",
    "Copy as RLE",
    `<label>The browser keeps this page from the clipboard, so copy from here
       <textarea rows="10" readonly data-first></textarea>
     </label>`,
  ),
  dialog(
    "help",
    "Keys",
    `<div id="keys"></div>
     <p class="quiet">The wheel or a pinch zooms. Two fingers, or the right or middle button, pan with
       any tool. Shift and a drag selects; drag a selection to move it. Type a generation such as
       <kbd>1e9</kbd> or <kbd>2^40</kbd> into its box to go there.</p>`,
  ),
];

export const MARKUP = `<div id="app" tabindex="-1">${HEADER}${STAGE}${FOOTER}${PANEL}${DIALOGS.join("")}</div>`;
