"""Stock Chromium and Firefox, driven by WebDriver BiDi for the studio's benchmark and its tests.

Firefox speaks the protocol itself, and Chromium through `chromedriver`. Both listen on loopback.
"""

import json
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from websockets.sync.client import ClientConnection, connect

PATIENCE = 60  # Seconds; enough for a busy machine to compile a rule.

# These keep them from calling home, which would use the network and the processor.
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
]
FIREFOX_PREFERENCES = {
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "browser.region.update.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,  # The studio is reached by number, so no name need be found.
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "toolkit.telemetry.enabled": False,
}

# Chromium's sandbox refuses to run as root, as in a container.
_CHROMIUM_SETUP = ["--headless", "--no-sandbox", "--disable-dev-shm-usage", "--disable-gpu"]
_FIREFOX_SETUP = {
    "browser.download.alwaysOpenPanel": False,
    "dom.events.testing.asyncClipboard": True,  # A script may use the clipboard unasked.
    # One process and no kept pages make each load cheaper.
    "browser.sessionhistory.max_total_viewers": 0,
    "dom.ipc.processCount": 1,
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False,
}


class Browser:
    """One tab. `events` gathers those that were subscribed to."""

    def __init__(self, name: str, socket: ClientConnection, options: dict[str, Any]) -> None:
        self.name = name
        self.events: list[dict[str, Any]] = []
        self._socket = socket
        self._ids = count(1)
        self.call("session.new", capabilities={"alwaysMatch": options})
        self.tab = self.call("browsingContext.create", type="tab")["context"]

    def call(self, method: str, **parameters: Any) -> Any:
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": parameters}))
        while (answer := json.loads(self._socket.recv(2 * PATIENCE))).get("id") != number:
            if answer["type"] == "event":
                self.events.append(answer)
        if answer["type"] == "error":
            raise RuntimeError(f"{method}: {answer['error']}: {answer['message']}")
        return answer["result"]

    def go(self, url: str) -> None:
        self.call("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def resize(self, width: int, height: int) -> None:
        viewport = {"width": width, "height": height}
        self.call("browsingContext.setViewport", context=self.tab, viewport=viewport)

    def run(self, function: str, *arguments: Any) -> Any:
        """Call a JavaScript function in the page. Its arguments and its result travel as JSON."""
        outcome = self.call(
            "script.evaluate",
            expression=f"(async () => JSON.stringify("
            f"await ({function})(...{json.dumps(arguments)}) ?? null))()",
            target={"context": self.tab},
            awaitPromise=True,
        )
        if outcome["type"] == "exception":
            raise RuntimeError(outcome["exceptionDetails"]["text"])
        return json.loads(outcome["result"]["value"])

    def act(self, *devices: dict[str, Any]) -> None:
        """Use the keyboard, the mouse or fingers. The page can't tell these from real ones."""
        self.call("input.performActions", context=self.tab, actions=devices)

    def type(self, keys: str) -> None:
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.act({"type": "key", "id": "keys", "actions": actions})


def program_for(name: str) -> str | None:
    if name == "chromium":
        return shutil.which("chromium") and shutil.which("chromedriver")
    return shutil.which("firefox-esr") or shutil.which("firefox")


@contextmanager
def launch(name: str) -> Iterator[Browser]:
    """A headless "chromium" or "firefox", with a profile of its own."""
    if not (program := program_for(name)):
        raise SystemExit(f"this needs {name} on PATH, and for Chromium also chromedriver")
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        if name == "chromium":
            command = [program, "--port=0"]
            flags = [*CHROMIUM_FLAGS, *_CHROMIUM_SETUP]
            options = {"goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags}}
        else:
            command = [program, "--headless", "--profile", folder, "--remote-debugging-port=0"]
            options = {}
            preferences = (FIREFOX_PREFERENCES | _FIREFOX_SETUP).items()
            lines = (f'user_pref("{key}", {json.dumps(value)});\n' for key, value in preferences)
            Path(folder, "user.js").write_text("".join(lines))
        log = Path(folder, "log")
        with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
            try:
                address = f"ws://127.0.0.1:{_port_in(log)}/session"
                with connect(address, proxy=None, max_size=None, ping_interval=None) as socket:
                    browser = Browser(name, socket, options)
                    try:
                        yield browser
                    finally:
                        browser.call("browser.close")
            finally:
                process.terminate()


def _port_in(log: Path) -> str:
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        if found := re.search(
            r"(?:successfully on port |ws://127\.0\.0\.1:)(\d+)", log.read_text()
        ):
            return found[1]
        time.sleep(0.05)
    raise RuntimeError(f"the browser did not start: {log.read_text()}")
