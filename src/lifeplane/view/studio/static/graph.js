// The population graph. Python scales the samples to thousandths, since it alone has them exactly.

import { setText } from "./dom.js";
import { brief } from "./numbers.js";

export function showGraph(studio, { points, least, most, first, last }) {
  const line = points.map(([x, y]) => `${x},${1000 - y}`).join(" ");
  studio.find("graph-line").setAttribute("points", line);
  studio.find("graph-area").setAttribute("points", line && `0,1100 ${line} 1000,1100`);
  setText(studio.find("graph-most"), brief(most, 9));
  setText(studio.find("graph-least"), least === most ? "" : brief(least, 9));
  const range = `from ${brief(least)} to ${brief(most)}`;
  const description = `Population ${range} in generations ${brief(first)} to ${brief(last)}`;
  const graph = studio.find("graph");
  graph.setAttribute("aria-label", description);
  graph.title = description;
}
