// The studio as an anywidget. A widget is handed source text, not addresses, so each module gets
// a blob address here, and its imports are pointed at the others'.

function linkModules(files) {
  const addresses = new Map();
  const addressOf = (name) => {
    if (!addresses.has(name)) {
      const source = files[name].replace(
        /from "\.\/([\w.]+)";/g,
        (_, imported) => `from "${addressOf(imported)}";`,
      );
      addresses.set(name, URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
    }
    return addresses.get(name);
  };
  return import(addressOf("studio.js")).finally(() => addresses.forEach(URL.revokeObjectURL));
}

// Every view of a widget hears every message, so each carries the name of its view.
function channel(model, { onOpen, onMessage }) {
  const view = Math.random().toString(36).slice(2);
  const listen = (content, [data]) => {
    if (content.view !== view) return;
    onMessage(new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
  };
  model.on("msg:custom", listen);
  queueMicrotask(onOpen);
  return {
    send: (bytes) => model.send({ view }, undefined, [bytes.buffer]),
    close() {
      model.off("msg:custom", listen);
      model.send({ view });
    },
  };
}

async function render({ model, el }) {
  const files = model.get("_files");
  const { Studio, STYLESHEETS } = await linkModules(files);
  const host = el.appendChild(document.createElement("div"));
  // Keep JupyterLab's own keys and menu off the board.
  host.dataset.lmSuppressShortcuts = "true";
  host.dataset.jpSuppressContextMenu = "true";
  host.style.height = `${model.get("_height")}px`;
  const studio = new Studio(host, {
    connect: (listeners) => channel(model, listeners),
    styles: STYLESHEETS.map((name) => files[name]),
    ownsPage: false,
  });
  return () => studio.close();
}

export default { render };
