// Patterns in and out: the clipboard, dropped files and downloads.

import { element, isTyping } from "./dom.js";
import { boxBetween } from "./numbers.js";

/** Send a file or a text to Python, to `open` in place of the pattern or to `paste` into it. */
export async function upload(studio, how, blob) {
  const limit = studio.about.upload_limit;
  const source = blob.name ?? "pasted text";
  if (blob.size > limit) {
    throw new Error(
      `${source} is over the viewer's limit of ${limit >> 20} MiB; load it by its path instead`,
    );
  }
  const place = studio.stage.camera.cellAt(studio.aim);
  const bytes = new Uint8Array(await blob.arrayBuffer());
  await studio.request(how, { source, is_file: blob instanceof File, ...place }, bytes);
}

export function watchTransfers(studio, signal) {
  const report = (error) => studio.toasts.error(error.message);
  const paste = (event) => {
    if (!studio.isActive || isTyping(event) || !studio.about) return;
    event.preventDefault();
    event.stopPropagation();
    upload(studio, "paste", contentOf(event.clipboardData)).catch(report);
  };
  // With no text field in focus, a browser may aim a paste anywhere in the document.
  document.addEventListener("paste", paste, { capture: true, signal });

  const app = studio.find("app");
  const dragging = (active) => (event) => {
    event.preventDefault();
    event.stopPropagation();
    app.classList.toggle("dropping", active);
  };
  app.addEventListener("dragover", dragging(true));
  app.addEventListener("dragleave", dragging(false));
  app.addEventListener("drop", dragging(false));
  app.addEventListener("drop", (event) => {
    studio.dialogs.closeAll();
    upload(studio, "open", contentOf(event.dataTransfer)).catch(report);
  });
}

function contentOf(transfer) {
  return transfer.files[0] ?? new Blob([transfer.getData("text/plain")]);
}

/** Copy the selection, or else the whole pattern, and say whether it reached the clipboard. */
export async function copy(studio, cutting = false) {
  const asked = studio.link.ask("export", { format: "rle", selected: true, cutting });
  const content = asked.then(({ bytes }) => new Blob([bytes], { type: "text/plain" }));
  content.catch(() => {});
  try {
    // Safari allows the write only during the key press, so it is handed a promise of the text.
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": content })]);
    studio.toasts.note(`Copied the ${studio.stage.selection ? "selection" : "pattern"} as RLE.`);
    return true;
  } catch {
    await content.then(
      async (blob) => studio.dialogs.showText(await blob.text()),
      (error) => studio.toasts.error(error.message),
    );
    return false;
  }
}

/** With nothing selected, Python refuses the copy, and the clipboard stays as it is. */
export async function cut(studio) {
  if (await copy(studio, true)) studio.command("clear");
}

export async function exported(studio, format, selected) {
  const { bytes, warning } = await studio.link.ask("export", { format, selected });
  if (warning) studio.toasts.warning(warning);
  return new Blob([bytes]);
}

/** A GIF of what the camera sees, at the nearest scale that keeps cells whole. */
export async function filmed({ link, stage, theme }, frames) {
  const { camera, grid, following } = stage;
  const power = camera.goal.zoom - Math.log2(camera.ratio);
  const [scale, zoom] = [Math.max(1, Math.round(2 ** power)), Math.max(0, Math.round(-power))];
  const [left, top, right, bottom] = camera.bounds;
  const box = boxBetween(camera.squareAt(left, top), camera.squareAt(right, bottom));
  const inFilm = (pixels) => Math.ceil((pixels * scale) / 2 ** (camera.goal.zoom + zoom));
  const { bytes } = await link.ask("film", {
    box: Object.values(box),
    width: inFilm(camera.width),
    height: inFilm(camera.height),
    frames,
    scale,
    zoom,
    grid,
    follow: following,
    trail: Boolean(stage.trail),
    theme: theme.name,
  });
  return new Blob([bytes]);
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
