// The dialogs. One that fails stays open and shows the cause, so nothing typed is lost.
// Closing one that is still at work cancels the work.

import { element, on, sentence } from "./dom.js";
import { keyTables } from "./keys.js";
import { download, exported, filmed, upload } from "./transfer.js";

const PICTURE_FORMATS = [
  ["png", ".png", "Picture of the view"],
  ["gif", ".gif", "Animation of the view"],
];

const WHEN = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

// Each may have `setUp(studio, fields)`, which is called once, `prepare(studio, fields)` before it
// shows, and `submit(studio, fields, button)`.
const FORMS = {
  help: {
    prepare: (studio) => studio.find("keys").replaceChildren(...keyTables()),
  },

  text: {},

  open: {
    setUp(studio, { file }) {
      on(file, "change", () => file.files.length && file.form.requestSubmit());
      on(file.form.querySelector(".choose"), "click", () => file.click());
    },
    async prepare({ link, find }, { file, kept }) {
      file.value = "";
      const { boards } = await link.ask("kept").catch(() => ({ boards: [] }));
      const choice = ({ key, label, time }) =>
        element("option", { value: key }, `${WHEN.format(1000 * time)} – ${label}`);
      kept.replaceChildren(...boards.map(choice));
      find("kept").hidden = !boards.length;
    },
    async submit(studio, { file, text, kept }, button) {
      if (button?.value === "restore") return studio.perform("restore", { key: kept.value });
      const [chosen] = file.files;
      file.value = "";
      await upload(studio, button?.value ?? "open", chosen ?? new Blob([text.value]));
      text.value = "";
    },
  },

  save: {
    setUp(studio, fields) {
      on(fields.format, "change", () => showSaveOptions(studio, fields));
    },
    prepare(studio, fields) {
      const { about, stage } = studio;
      const { name, format, selected } = fields;
      name.value = (stage.status.name || "pattern").replace(
        /\.(rle|mcl?|cells|lif|txt)(\.gz)?$/,
        "",
      );
      if (!format.length) {
        const choices = [...about.formats, ...PICTURE_FORMATS];
        for (const [value, ending, label] of choices) {
          format.append(
            element("option", { value, "data-ending": ending }, `${label} (${ending})`),
          );
        }
      }
      selected.checked = false;
      showSaveOptions(studio, fields);
    },
    async submit(studio, { name, format, frames, selected }) {
      const { ending } = format.selectedOptions[0].dataset;
      const makers = {
        png: () => studio.stage.snapshot(),
        gif: () => filmed(studio, Number(frames.value)),
      };
      const blob = await (makers[format.value]?.() ??
        exported(studio, format.value, selected.checked));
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
      await studio.perform("soup", recipe);
    },
  },

  place: {
    prepare({ stage: { camera } }, { x, y }) {
      const centre = camera.cellAt([camera.width / 2, camera.height / 2]);
      [x.value, y.value] = [centre.x, centre.y];
    },
    async submit({ link, stage }, fields) {
      const { x, y } = await link.ask("place", { x: fields.x.value, y: fields.y.value });
      stage.goTo({ x: BigInt(x), y: BigInt(y) });
    },
  },

  rule: {
    setUp(studio, fields) {
      const { rule, boundary, width, height } = fields;
      // The offer to convert holds only for the rule that was refused.
      on(rule.form, "input", () => offerToConvert(fields));
      for (const control of [boundary, width, height]) {
        on(control, "input", () => {
          rule.value = rule.value.split(":")[0];
          enableSides(fields);
        });
      }
    },
    prepare({ about, stage, find }, fields) {
      const { rule, boundary, width, height } = fields;
      offerToConvert(fields);
      const { board } = stage.status;
      const [plain, suffix = ""] = stage.status.rule.split(":");
      // A shift or an unusual twist has no control of its own, and so stays in the text.
      rule.value = /[+-]|\*,/.test(suffix) ? stage.status.rule : plain;
      boundary.value = suffix.charAt(0);
      if (board) [width.value, height.value] = [board.width, board.height];
      enableSides(fields);
      const choose = (name) => () => {
        rule.value = rule.value.replace(/^[^:]*/, name);
        offerToConvert(fields);
      };
      const choice = (name) => element("button", { type: "button", onclick: choose(name) }, name);
      find("rules").replaceChildren(...about.rules.map(choice));
    },
    async submit(studio, fields, button) {
      const { rule, boundary, width, height, convert, keep } = fields;
      const kind = boundary.value;
      const size = kind === "S" ? width.value : `${width.value},${height.value}`;
      const suffix = kind && !rule.value.includes(":") ? `:${kind}${size}` : "";
      const text = rule.value.trim() + suffix;
      try {
        await studio.perform("rule", { text, convert: button === convert, keep: button === keep });
      } catch (error) {
        offerToConvert(fields, error.reply);
        if (!convert.hidden) convert.focus();
        throw error;
      }
    },
  },
};

function showSaveOptions({ stage }, { format, frames, selected }) {
  const isPicture = PICTURE_FORMATS.some(([value]) => value === format.value);
  selected.parentElement.hidden = isPicture || !stage.selection;
  frames.disabled = frames.parentElement.hidden = format.value !== "gif";
}

function enableSides({ boundary, width, height }) {
  width.disabled = !boundary.value;
  height.disabled = !boundary.value || boundary.value === "S";
}

function offerToConvert({ convert, keep }, { convertible, keepable } = {}) {
  convert.hidden = !convertible;
  keep.hidden = !keepable;
}

export class Dialogs {
  #studio;

  constructor(studio) {
    this.#studio = studio;
    for (const [name, { setUp, submit }] of Object.entries(FORMS)) {
      const dialog = studio.find(`${name}-dialog`);
      const form = dialog.firstElementChild;
      setUp?.(studio, form.elements);
      on(dialog, "pointerdown", (event) => event.target === dialog && dialog.close());
      on(dialog.querySelector(".close"), "click", () => dialog.close());
      on(dialog, "close", () => dialog.ariaBusy === "true" && studio.command("cancel"));
      on(form, "submit", (event) => {
        event.preventDefault();
        this.#submit(dialog, () => submit(studio, form.elements, event.submitter));
      });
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
