// The studio as a page of its own, talking to `lifeplane view` over a websocket.

import { on } from "./dom.js";
import { Studio, STYLESHEETS } from "./studio.js";

const RETRY_MS = 1000;

function websocket({ onOpen, onMessage, onClose }) {
  const address = new URL(`socket${location.search}`, location.href);
  address.protocol = "ws:";
  let socket;
  const connect = () => {
    socket = new WebSocket(address);
    socket.binaryType = "arraybuffer";
    on(socket, "open", onOpen);
    on(socket, "message", (event) => onMessage(new Uint8Array(event.data)));
    on(socket, "close", () => {
      onClose();
      setTimeout(connect, RETRY_MS);
    });
  };
  connect();
  return { send: (bytes) => socket.send(bytes) };
}

async function stylesheet(name) {
  return (await fetch(new URL(name, import.meta.url))).text();
}

const styles = await Promise.all(STYLESHEETS.map(stylesheet));
new Studio(document.getElementById("studio"), { connect: websocket, styles, ownsPage: true });
