// Small pictures of patterns, in black with the shade as opacity. The dark theme inverts them.

import { HEX_ROW } from "./camera.js";
import { element } from "./dom.js";

const LARGEST_CELL = 8;

/** `shades` is base64 of one byte a pixel; the picture is centred in a square of `side`. */
export function thumbnail(picture, side, hexagonal = false) {
  const frame = element("span", { class: "thumbnail", "aria-hidden": "true" });
  frame.style.setProperty("--side", `${side}px`);
  if (!picture?.width) return frame;
  const { width, height } = picture;
  const image = new ImageData(width, height);
  const shades = atob(picture.shades);
  for (let i = 0; i < shades.length; i++) image.data[4 * i + 3] = shades.charCodeAt(i);
  const canvas = element("canvas", { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  const fit = side / Math.max(hexagonal ? width + height / 2 : width, height);
  const scale = fit < 1 ? fit : Math.min(Math.floor(fit), LARGEST_CELL);
  canvas.style.width = `${width * scale}px`;
  canvas.style.imageRendering = fit < 1 ? "auto" : "pixelated";
  if (hexagonal) canvas.style.transform = `matrix(1, 0, -0.5, ${HEX_ROW}, 0, 0)`;
  frame.append(canvas);
  return frame;
}
