"""Uses the studio as a person would: by its labels, with real keys, a real mouse and fingers.

Scripts only look at the page. They stand in for the three things that lie outside a browser's
reach: the system's settings, another program's use of the clipboard, and a file manager's drop.
"""

import base64
import io
import re
import time
from pathlib import Path

from PIL import Image

from benchmarks.browser import PATIENCE

# WebDriver's codes for the keys that type no character.
KEYS = {
    "Backspace": "\ue003",
    "Tab": "\ue004",
    "Enter": "\ue006",
    "Shift": "\ue008",
    "Control": "\ue009",
    "Escape": "\ue00c",
    "Space": " ",
    "End": "\ue010",
    "Home": "\ue011",
    "ArrowLeft": "\ue012",
    "ArrowUp": "\ue013",
    "ArrowRight": "\ue014",
    "ArrowDown": "\ue015",
    "Delete": "\ue017",
}
DOWN, UP = {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}

# Runs before each page's own scripts. A target is a selector that starts with #, or a label.
PROBE = """() => {
    addEventListener("securitypolicyviolation", (e) => console.error(`refused ${e.blockedURI}`));
    window.matchMedia = (query) => ({ matches: SYSTEM.includes(query), addEventListener() {} });
    window.probe = {
        roots: () => [...document.querySelectorAll("div")].flatMap((div) => div.shadowRoot ?? []),
        all: (selector) => probe.roots().flatMap((root) => [...root.querySelectorAll(selector)]),
        label(control) {
            const caption = control.labels?.[0];
            const text = control.matches("select") ? caption?.firstChild : (caption ?? control);
            return (control.ariaLabel ?? text.textContent).trim();
        },
        controls() {
            const scope = probe.all("dialog[open]")[0] ?? probe.roots()[0];
            const controls = scope?.querySelectorAll("button, input, select, textarea, #board");
            // Asking each of the catalogue's rows would lay it out, which takes seconds.
            const isShown = (control) => (control.closest("#entries") ?? control).checkVisibility();
            return [...(controls ?? [])].filter((control) => isShown(control) && !control.disabled);
        },
        find: (target) =>
            target.startsWith("#")
                ? probe.all(target).find((found) => found.checkVisibility())
                : probe.controls().find((control) => probe.label(control) === target),
        /** Its middle, if a click there would reach it. */
        aim(control) {
            if (!control) return null;
            control.scrollIntoView({ block: "nearest" });
            const { x, y, width, height } = control.getBoundingClientRect();
            const middle = [Math.floor(x + width / 2), Math.floor(y + height / 2)];
            const onTop = control.getRootNode().elementFromPoint(...middle);
            return control.contains(onTop) ? middle : null;
        },
        frames: async (count) => {
            while (count--) await new Promise(requestAnimationFrame);
        },
    };
}"""


def eventually(look, wanted=True):
    """Wait until `look()` equals what is wanted, or holds a match of it."""

    def is_met(seen):
        if isinstance(wanted, re.Pattern):
            return isinstance(seen, str) and wanted.search(seen)
        return bool(seen) if wanted is True else seen == wanted

    deadline = time.monotonic() + PATIENCE
    while not is_met(seen := look()):
        assert time.monotonic() < deadline, f"wanted {wanted!r}, but saw {seen!r}"
        time.sleep(0.03)
    return seen


def to(point):
    return {"type": "pointerMove", "x": round(point[0]), "y": round(point[1])}


def pointer(actions, kind="mouse", number=0):
    parameters = {"pointerType": kind}
    return {
        "type": "pointer",
        "id": f"{kind}{number}",
        "parameters": parameters,
        "actions": actions,
    }


def key(kind, name):
    return {"type": kind, "value": KEYS.get(name, name)}


class Visitor:
    def __init__(self, browser, session=None):
        self.browser, self.session = browser, session
        self.run = browser.run
        self.url = None

    def enter(self, url):
        self.url = url
        if self.browser.name == "chromium":
            origin = re.match(r"http://[^/]*", url)[0]
            for name in ("clipboard-read", "clipboard-write"):
                permission = {"descriptor": {"name": name}, "state": "granted", "origin": origin}
                self.browser.call("permissions.setPermission", **permission)
        self.browser.go(url)
        self._wait_until_ready()

    def reload(self):
        self.browser.call("browsingContext.reload", context=self.browser.tab, wait="complete")
        self._wait_until_ready()

    def _wait_until_ready(self):
        self.shows("#population", re.compile(r"\d"))
        eventually(lambda: self.read("#speed[max]"), "")

    # Looking

    def read(self, target, what="textContent"):
        """A property or else an attribute; None if the target is not on show."""
        return self.run(
            """(target, what) => {
                const found = probe.find(target);
                return found?.[what] ?? found?.getAttribute(what);
            }""",
            target,
            what,
        )

    def read_all(self, selector, what="textContent"):
        return self.run("(all, what) => probe.all(all).map((each) => each[what])", selector, what)

    def shows(self, target, text, what="textContent"):
        return eventually(lambda: self.read(target, what), text)

    def hides(self, target):
        self.shows(target, None)

    def says(self, words):
        self.shows("#toast-text", re.compile(words))

    def reaches(self, generation):
        self.shows("#generation", generation, "value")

    def is_playing(self, playing=True):
        self.shows("#play", "Pause" if playing else "Play", "ariaLabel")

    @property
    def focus(self):
        return self.run(
            """() => {
                const focused = probe.roots()[0].activeElement;
                return focused && probe.label(focused);
            }"""
        )

    def cells(self):
        return set(map(tuple, self.session.pattern.cells().tolist()))

    def holds(self, cells):
        eventually(self.cells, cells)
        self.shows("#population", str(len(cells)))

    def settle(self):
        """Wait until the board has stopped changing."""
        self.run(
            """async () => {
                const look = () => probe.frames(3).then(() => probe.find("#board").toDataURL());
                let [last, next] = [null, await look()];
                while (next !== last) [last, next] = [next, await look()];
            }"""
        )

    def screen(self):
        shot = self.browser.call("browsingContext.captureScreenshot", context=self.browser.tab)
        return Image.open(io.BytesIO(base64.b64decode(shot["data"]))).convert("RGB")

    def picture_of(self, target):
        box = self.run("(target) => probe.find(target).getBoundingClientRect()", target)
        return self.screen().crop([round(box[side]) for side in ("left", "top", "right", "bottom")])

    def painted(self, cells):
        """The colour of the screen at each cell."""
        self.settle()
        points = self.points(*cells)
        self.mouse(to((0, 0)))
        self.settle()
        screen = self.screen()
        return [screen.getpixel(point) for point in points]

    # The keyboard

    def press(self, *chords):
        actions = []
        for chord in chords:
            names = re.split(r"(?<=.)\+", chord)
            actions += [key("keyDown", name) for name in names]
            actions += [key("keyUp", name) for name in reversed(names)]
        self.browser.act({"type": "key", "id": "keys", "actions": actions})

    def hold(self, name, is_down=True):
        actions = [key("keyDown" if is_down else "keyUp", name)]
        self.browser.act({"type": "key", "id": "keys", "actions": actions})

    def type(self, text):
        self.press(*("Enter" if sign == "\n" else sign for sign in text))

    def go_to(self, text):
        self.type(f"g{text}\n")

    # The mouse

    def mouse(self, *actions):
        self.browser.act(pointer(list(actions)))

    def aim(self, target):
        return eventually(lambda: self.run("(target) => probe.aim(probe.find(target))", target))

    def click(self, *targets):
        for target in targets:
            self.mouse(to(self.aim(target)), DOWN, UP)

    def fill(self, target, text):
        self.click(target)
        self.press("Control+a")
        self.type(text)

    def choose(self, target, value):
        """Click a drop-down open, and pick with the keys, since its list is no part of the page."""
        self.click(target)
        is_open = "(target) => probe.find(target).matches(':open')"
        eventually(lambda: self.run(is_open, target))
        values = self.run("(target) => [...probe.find(target)].map((each) => each.value)", target)
        if self.browser.name == "firefox":
            self.click(target)  # Its open list is a window of its own, which our keys don't reach.
            eventually(lambda: not self.run(is_open, target))
        self.press("Home", *["ArrowDown"] * values.index(value))
        if self.browser.name == "chromium":
            self.press("Enter")
        self.shows(target, value, "value")

    def wheel(self, point, dx, dy):
        scroll = to(point) | {"type": "scroll", "deltaX": dx, "deltaY": dy}
        self.browser.act({"type": "wheel", "id": "wheel", "actions": [scroll]})

    # The board

    @property
    def middle(self):
        box = self.run("() => probe.find('#board').getBoundingClientRect()")
        return int(box["x"] + box["width"] / 2) + 4, int(box["y"] + box["height"] / 2) + 4

    @property
    def scale(self):
        return self.read_all("#scale")[0]

    def cell_under(self, point):
        self.mouse(to((point[0] + 1, point[1])), to(point))
        text = self.run("() => probe.frames(2).then(() => probe.all('#position')[0].textContent)")
        return tuple(int(n.replace(",", "")) for n in re.findall(r"-?[\d,]+", text))

    def points(self, *cells):
        """Where cells are on the screen, found from the readouts of position and scale."""
        left, top = self.middle
        x0, y0 = self.cell_under((left, top))
        size = float(self.scale.split(":")[0])
        return [(left + (x - x0) * size, top + (y - y0) * size) for x, y in cells]

    def point_at(self, cell):
        self.mouse(to(*self.points(cell)))

    def click_cells(self, cells):
        self.mouse(*(action for point in self.points(*cells) for action in (to(point), DOWN, UP)))

    def drag(self, *cells):
        start, *rest = self.points(*cells)
        self.mouse(to(start), DOWN, *map(to, rest), UP)

    # Other programs

    @property
    def clipboard(self):
        return self.run("() => navigator.clipboard.readText()")

    @clipboard.setter
    def clipboard(self, text):
        self.run("(text) => navigator.clipboard.writeText(text)", text)

    def paste(self, text):
        self.clipboard = text
        self.press("Control+v")

    def drop(self, name, data):
        self.run(
            """(name, bytes) => {
                const drop = new Event("drop", { bubbles: true, cancelable: true });
                drop.dataTransfer = { files: [new File([Uint8Array.from(bytes)], name)] };
                probe.find("#board").dispatchEvent(drop);
            }""",
            name,
            list(data),
        )

    def event(self, method):
        """Wait for one, and take it."""

        def look():
            self.run("() => null")  # Events are read along with an answer.
            return [event for event in self.browser.events if event["method"] == method]

        event = eventually(look)[0]
        self.browser.events.remove(event)
        return event["params"]

    def choose_file(self, path):
        self.click("Choose a file…")
        field = {"sharedId": self.event("input.fileDialogOpened")["element"]["sharedId"]}
        self.browser.call(
            "input.setFiles", context=self.browser.tab, element=field, files=[str(path)]
        )

    def save(self, format_name, frames=None):
        self.click("Save")
        self.choose("Format", format_name)
        if frames:
            self.fill("Frames, at the present speed", str(frames))
        self.click("Save")
        return Path(self.event("browsingContext.downloadEnd")["filepath"])
