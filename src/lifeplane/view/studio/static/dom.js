// Building the page. Whatever comes from a pattern goes in through these, and so stays text.

/** A listener's result is ignored. That of an `onclick` property, if false, swallows the event. */
export function on(target, type, listener) {
  target.addEventListener(type, listener);
}

export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) on(made, name.slice(2), value);
    else made.setAttribute(name, value);
  }
  made.append(...children);
  return made;
}

/** Leaves equal text alone, which spares a layout and keeps the reader's selection. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** A browser may refuse storage, and the studio works without it. */
export function remembered(kind, name) {
  const attempt = (use) => {
    try {
      return use(window[kind], `lifeplane.${name}`);
    } catch {
      return null;
    }
  };
  return {
    get: () => attempt((storage, key) => JSON.parse(storage.getItem(key))),
    set: (value) => attempt((storage, key) => storage.setItem(key, JSON.stringify(value))),
  };
}

/** Whether the event belongs to a text field or a dialog, and not to the board. */
export function isTyping(event) {
  const fields = "textarea, select, input:not([type=range]), dialog[open], dialog[open] *";
  return Boolean(event.composedPath()[0].matches?.(fields));
}
