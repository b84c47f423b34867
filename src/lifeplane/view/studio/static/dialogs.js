// The dialogs. One that fails stays open and shows the cause, so nothing typed is lost.
// Closing one that is still at work cancels the work.

import { element, sentence } from "./dom.js";
import { keyTables } from "./keys.js";
import { download, upload } from "./transfer.js";

// Each has `prepare(studio, fields)` before it shows and `submit(studio, fields, button)`.
const FORMS = {
  help: {
    prepare: (studio) => studio.find("keys").replaceChildren(...keyTables()),
  },

  text: {},

  open: {
    prepare(_, { file }) {
      file.value = "";
      file.onchange = () => file.files.length && file.form.requestSubmit();
      file.form.querySelector(".choose").onclick = () => file.click();
    },
    async submit(studio, { file, text }, button) {
      const [chosen] = file.files;
      file.value = "";
      await upload(studio, button?.value ?? "open", chosen ?? new Blob([text.value]));
      text.value = "";
    },
  },

  save: {
    prepare({ about, stage }, { name, format, selected }) {
      name.value = (stage.status.name || "pattern").replace(/\.(rle|mcl?|cells|lif|txt)(\.gz)?$/, "");
      if (!format.length) {
        const choices = [...about.formats, ["png", ".png", "Picture of the view"]];
        for (const [value, ending, label] of choices) {
          format.append(
            element("option", { value, "data-ending": ending }, `${label} (${ending})`),
          );
        }
      }
      selected.checked = false;
      selected.parentElement.hidden = !stage.selection;
    },
    async submit(studio, { name, format, selected }) {
      const { ending } = format.selectedOptions[0].dataset;
      const fields = { format: format.value, selected: selected.checked };
      const blob = await (format.value === "png"
        ? new Promise((resolve) => studio.find("board").toBlob(resolve))
        : studio.link.ask("export", fields).then(({ bytes }) => new Blob([bytes])));
      download(blob, name.value.endsWith(ending) ? name.value : name.value + ending);
    },
  },

  soup: {
    prepare({ stage }, { width, height }) {
      const { board } = stage.status;
      if (board?.width) width.value = board.width;
      if (board?.height) height.value = board.height;
    },
    async submit(studio, { width, height, density, seed }) {
      const size = { width: Number(width.value), height: Number(height.value) };
      const recipe = { ...size, percent: Number(density.value), seed: seed.value };
      studio.accept(await studio.link.ask("soup", recipe));
    },
  },

  rule: {
    prepare({ about, stage, find }, { rule, boundary, width, height }) {
      const { board } = stage.status;
      const [plain, suffix = ""] = stage.status.rule.split(":");
      // A shift or an unusual twist has no control of its own, and so stays in the text.
      rule.value = /[+-]|\*,/.test(suffix) ? stage.status.rule : plain;
      boundary.value = suffix.charAt(0);
      if (board) [width.value, height.value] = [board.width, board.height];
      const enableSides = () => {
        width.disabled = !boundary.value;
        height.disabled = !boundary.value || boundary.value === "S";
      };
      enableSides();
      for (const control of [boundary, width, height]) {
        control.oninput = () => {
          rule.value = rule.value.split(":")[0];
          enableSides();
        };
      }
      const choose = (name) => () => (rule.value = rule.value.replace(/^[^:]*/, name));
      const choice = (name) => element("button", { type: "button", onclick: choose(name) }, name);
      find("rules").replaceChildren(...about.rules.map(choice));
    },
    async submit(studio, { rule, boundary, width, height }) {
      const kind = boundary.value;
      const size = kind === "S" ? width.value : `${width.value},${height.value}`;
      const suffix = kind && !rule.value.includes(":") ? `:${kind}${size}` : "";
      studio.accept(await studio.link.ask("rule", { text: rule.value.trim() + suffix }));
    },
  },
};

export class Dialogs {
  #studio;

  constructor(studio) {
    this.#studio = studio;
    for (const [name, { submit }] of Object.entries(FORMS)) {
      const dialog = studio.find(`${name}-dialog`);
      dialog.onpointerdown = (event) => event.target === dialog && dialog.close();
      for (const button of dialog.querySelectorAll(".close")) button.onclick = () => dialog.close();
      dialog.onclose = () => dialog.ariaBusy === "true" && studio.command("cancel");
      dialog.firstElementChild.onsubmit = (event) => {
        event.preventDefault();
        this.#submit(dialog, () => submit(studio, event.target.elements, event.submitter));
      };
    }
  }

  show(name) {
    const dialog = this.#studio.find(`${name}-dialog`);
    FORMS[name].prepare?.(this.#studio, dialog.firstElementChild.elements);
    dialog.querySelector(".problem").textContent = "";
    dialog.showModal();
    const first = dialog.querySelector("[data-first]");
    first?.focus();
    first?.select();
  }

  /** For a browser that keeps the clipboard from us. */
  showText(text) {
    this.#studio.find("text-dialog").querySelector("textarea").value = text;
    this.show("text");
  }

  closeAll() {
    for (const dialog of this.#studio.root.querySelectorAll("dialog")) dialog.close();
  }

  async #submit(dialog, submit) {
    if (dialog.ariaBusy === "true") return;
    dialog.ariaBusy = "true";
    try {
      await submit();
      dialog.close();
    } catch (error) {
      dialog.querySelector(".problem").textContent = sentence(error.message);
    }
    dialog.ariaBusy = "false";
  }
}
