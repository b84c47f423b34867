// The population graph. Python scales the points to thousandths, since it alone has them exactly.

import { setText } from "./dom.js";
import { brief } from "./numbers.js";

export function showGraph({ find }, { lines, least, most, first, last }) {
  const trace = (line) => `M${line.map(([x, y]) => `${x},${1000 - y}`).join(" ")}`;
  const curves = lines.filter((line) => line.length > 1);
  const area = (line) => `${trace(line)}V1100H${line[0][0]}z`;
  // A line of no length shows as a dot.
  const dots = lines.filter((line) => line.length === 1).map((line) => `${trace(line)}h0`);
  find("graph-line").setAttribute("d", curves.map(trace).join(""));
  find("graph-area").setAttribute("d", curves.map(area).join(""));
  find("graph-dots").setAttribute("d", dots.join(""));
  setText(find("graph-most"), brief(most, 9));
  setText(find("graph-least"), least === most ? "" : brief(least, 9));
  const range = `from ${brief(least)} to ${brief(most)}`;
  const span = `${lines.length > 1 ? "some of " : ""}generations ${brief(first)} to ${brief(last)}`;
  const description =
    first === last
      ? `Population ${brief(most)} at generation ${brief(last)}`
      : `Population ${range} in ${span}`;
  find("graph").setAttribute("aria-label", description);
  find("graph").title = description;
}
