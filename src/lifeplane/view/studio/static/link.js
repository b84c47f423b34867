// The conversation with Python. Both ways, a message is the length of a JSON header, the header,
// and then any bytes. Integers that may pass 2^53 travel as decimal text.

const NO_BYTES = new Uint8Array();

function pack(header, bytes) {
  const json = JSON.stringify(header, (_, v) => (typeof v === "bigint" ? String(v) : v));
  const head = new TextEncoder().encode(json);
  const message = new Uint8Array(4 + head.length + bytes.length);
  new DataView(message.buffer).setUint32(0, head.length);
  message.set(head, 4);
  message.set(bytes, 4 + head.length);
  return message;
}

function unpack(message) {
  const end = 4 + new DataView(message.buffer, message.byteOffset).getUint32(0);
  const header = JSON.parse(new TextDecoder().decode(message.subarray(4, end)));
  return { ...header, bytes: message.subarray(end) };
}

export class Link {
  lastId = 0;
  #waiting = new Map();
  #transport;
  #open = false;

  constructor(connect, { onOpen, onFrame, onNews, onClose }) {
    this.#transport = connect({
      onOpen: () => {
        this.#open = true;
        onOpen();
      },
      onMessage: (bytes) => {
        const message = unpack(bytes);
        if (message.type === "frame") onFrame(message);
        else if (message.type === "news") onNews(message);
        else this.#settle(message);
      },
      onClose: () => {
        this.#open = false;
        for (const id of this.#waiting.keys())
          this.#settle({ id, error: "the connection was lost" });
        onClose();
      },
    });
  }

  get isOpen() {
    return this.#open;
  }

  /** Say something that has no answer. */
  tell(name, fields = {}) {
    if (this.#open) this.#transport.send(pack({ do: name, ...fields }, NO_BYTES));
  }

  /** Give a command. The promise holds its answer, or fails with the cause. */
  ask(name, fields = {}, bytes = NO_BYTES) {
    if (!this.#open) return Promise.reject(new Error("not connected to lifeplane"));
    const id = ++this.lastId;
    this.#transport.send(pack({ do: name, id, ...fields }, bytes));
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
  }

  close() {
    this.#open = false;
    this.#transport.close?.();
  }

  #settle(reply) {
    const promise = this.#waiting.get(reply.id);
    this.#waiting.delete(reply.id);
    if (reply.error) promise?.reject(Object.assign(new Error(reply.error), { reply }));
    else promise?.resolve(reply);
  }
}

/** Run `send` soon after each `poke`, but never twice at once, so that a drag builds no queue. */
export function paced(send) {
  let running = false;
  let wanted = false;
  return async function poke() {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      await send();
    }
    running = false;
  };
}
