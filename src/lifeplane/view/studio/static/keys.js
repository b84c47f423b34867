// The keyboard, and the tooltips and help page that tell of it.

import { ACTIONS } from "./actions.js";
import { element, isTyping } from "./dom.js";

const MOD = /Mac|iPhone|iPad/.test(navigator.platform) ? "⌘" : "Ctrl";
const SYMBOLS = { ArrowLeft: "←", ArrowUp: "↑", ArrowDown: "↓", ArrowRight: "→", Escape: "Esc" };
const BY_KEY = new Map(Object.values(ACTIONS).flatMap((a) => a.keys.map((key) => [key, a])));

function chordOf(event) {
  const key =
    event.key === " " ? "Space" : event.key.length === 1 ? event.key.toUpperCase() : event.key;
  // Shift and AltGr are how many layouts type a symbol, and then they are no part of the chord.
  const symbol = /^[^A-Z]$/.test(key);
  if (symbol && event.altKey) return key;
  if (event.altKey) return null;
  return `${event.ctrlKey || event.metaKey ? "Mod+" : ""}${event.shiftKey && !symbol ? "Shift+" : ""}${key}`;
}

function spelled(chord) {
  return chord.replace("Mod", MOD).replace(/Arrow\w+|Escape/, (name) => SYMBOLS[name]);
}

/** Whether the focused control, or selected text, has its own use for this key. */
function isTaken(event, chord) {
  const target = event.composedPath()[0];
  if (isTyping(event)) return true;
  if (chord === "Mod+C" && !target.matches?.("canvas") && String(getSelection())) return true;
  if (target.matches?.("button")) return chord === "Enter" || chord === "Space";
  return Boolean(target.matches?.("input") && chord?.startsWith("Arrow"));
}

export function watchKeys(studio, target) {
  target.addEventListener("keydown", (event) => {
    const chord = chordOf(event);
    const action = BY_KEY.get(chord);
    // A notebook would otherwise also run its own command for the key.
    if (!studio.ownsPage && event.key !== "Tab") event.stopPropagation();
    if (!action?.run || isTaken(event, chord)) return;
    event.preventDefault();
    if (!(event.repeat && action === ACTIONS.play)) studio.act(action);
  });
}

export function labelButtons(root) {
  for (const button of root.querySelectorAll("[data-action]")) {
    const { label, keys } = ACTIONS[button.dataset.action];
    button.title = keys.length ? `${label} (${spelled(keys[0])})` : label;
    if (!button.hasAttribute("aria-label")) {
      button.setAttribute("aria-label", button.textContent.trim() || label);
    }
  }
}

export function keyTables() {
  const groups = new Map();
  for (const { group, label, keys } of Object.values(ACTIONS)) {
    if (!keys.length) continue;
    if (!groups.has(group)) groups.set(group, new Map());
    const rows = groups.get(group);
    // Actions that share a label share a row, which spells their modifier once.
    const key = rows.has(label) ? keys[0].replace("Shift+", "") : keys[0];
    rows.set(label, [...(rows.get(label) ?? []), spelled(key)]);
  }
  const row = ([label, keys]) => [
    element("dt", {}, label),
    element("dd", {}, ...keys.map((key) => element("kbd", {}, key))),
  ];
  return [...groups].map(([group, rows]) =>
    element("section", {}, element("h3", {}, group), element("dl", {}, ...[...rows].flatMap(row))),
  );
}
