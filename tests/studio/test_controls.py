"""Every control, by the mouse and by Tab, in Chromium and in Firefox."""

import re

import pytest

import lifeplane as lp
from lifeplane.view.studio import browser_files
from lifeplane.view.studio.autosave import Autosave

pytest.importorskip("websockets")

from studio.visitor import DOWN, UP, eventually, to

# With more than two states and a selection, all of the board's controls are on show.
WIRE = "x = 5, y = 1, rule = WireWorld:T40,40\nBA3C!"
DIALOGS = ["Open", "Save", "Soup", "Rule and boundary", "Go to x, y", "Help"]

CONTROLS = """() => probe.controls().map((control) => ({
    label: probe.label(control),
    kind: control.type ?? "board",
    value: control.value,
    isTabStop: control.tabIndex >= 0,
}))"""
RECORD_FOCUS = """() => {
    window.visited = [];
    window.recorder?.abort();
    window.recorder = new AbortController();
    const record = (event) => visited.push(probe.label(event.target));
    probe.roots()[0].addEventListener("focusin", record, { signal: recorder.signal });
}"""


@pytest.fixture
def user(visit, tmp_path):
    (tmp_path / "last-board.mc").write_text("3o!")
    user = visit(lp.parse(WIRE), window={"size": (1000, 600)}, autosave=Autosave(tmp_path))
    user.fill("Search the catalogue", "acorn")
    user.aim("Open acorn")
    user.click("Select tool")
    user.press("a")
    user.shows("#selection-size", "5 × 1")
    return user


def tab_through(user):
    """From the first control, Tab leads to each in turn, and Shift+Tab back again."""
    stops = [control["label"] for control in user.run(CONTROLS) if control["isTabStop"]]
    assert all(stops)
    user.press(*["Shift+Tab"] * stops.index(user.focus))
    user.run(RECORD_FOCUS)
    user.press(*["Tab"] * (len(stops) - 1), *["Shift+Tab"] * (len(stops) - 1))
    assert user.run("() => visited") == stops[1:] + stops[-2::-1]


def test_no_handler_can_swallow_an_event_by_its_result():
    """One that is set as a property does, if it returns false."""
    for name, text in browser_files().items():
        assert not re.findall(r"\.on[a-z]+ =", text), name


def test_tab_visits_every_control(user):
    tab_through(user)
    user.press("Tab")
    for opener in DIALOGS:
        user.click(opener)
        if opener == "Open":
            user.aim("Restore")
        tab_through(user)
        user.press("Escape")
        user.hides("#app dialog[open]")


def test_every_field_of_every_dialog_takes_a_click(user):
    seen = set()
    for opener in DIALOGS:
        user.click(opener)
        if opener == "Open":
            user.aim("Restore")
        for control in reversed(user.run(CONTROLS)):
            label, kind = control["label"], control["kind"]
            seen.add(kind)
            if kind == "select-one":
                user.choose(label, control["value"])
            elif kind == "checkbox":
                user.click(label)
                user.shows(label, True, "checked")
            elif kind in ("text", "number", "textarea"):
                user.fill(label, "12")
                user.shows(label, "12", "value")
            else:
                user.aim(label)
        user.click("Close")
        user.hides("#app dialog[open]")
    assert seen == {"text", "number", "textarea", "select-one", "checkbox", "button", "submit"}


def test_a_click_moves_the_typing_to_another_field(visit):
    user = visit()
    user.click("Go to x, y")
    user.type("100")
    user.fill("y", "50")
    assert user.read_all("#place-dialog input", "value") == ["100", "50"]
    user.click("Go")
    eventually(lambda: user.cell_under(user.middle), (100, 50))
    user.click("Help")
    user.mouse(to((5, 5)), DOWN, UP)
    user.hides("#help-dialog")


def test_every_button_does_its_work_on_a_click(visit):
    user = visit(lp.parse("2o$obo!"), window={"size": (1000, 600)})
    user.press("a")
    user.shows("#selection-size", "3 × 2")
    clicked = set()

    def click(label):
        clicked.add(label)
        user.click(label)

    def shape():
        return user.session.pattern.to_array().tolist()

    for label, rows in {
        "Rotate clockwise": [[1, 1], [0, 1], [1, 0]],
        "Flip left to right": [[1, 1], [1, 0], [0, 1]],
        "Flip top to bottom": [[0, 1], [1, 0], [1, 1]],
        "Rotate anticlockwise": [[1, 0, 1], [0, 1, 1]],
        "Undo": [[0, 1], [1, 0], [1, 1]],
        "Redo": [[1, 0, 1], [0, 1, 1]],
    }.items():
        if label == "Redo":
            user.shows(label, "false", "ariaDisabled")
        click(label)
        eventually(shape, rows)
    click("Rewind only the selection")
    user.says(r"Shift\+J finds other parents")
    click("Dismiss")
    user.hides("#toast")
    for label in (
        "Step only the selection",
        "Find a predecessor",
        "Delete all outside",
        "Delete",
        "Fill with random cells",
    ):
        before = user.session.pattern
        click(label)
        eventually(lambda before=before: user.session.pattern is not before)
    click("Open glider")
    for label, target, what, wanted in (
        ("Details", "#facts", "textContent", re.compile("Nameglider")),
        ("Identity", "#identify-note", "textContent", re.compile("Find out")),
        ("Identify now", "#verdict-title", "textContent", "Glider"),
        ("Catalogue", "#search", "value", ""),
        ("Identify", "#verdict-title", "textContent", "Glider"),
        ("Side panel", "#panel", "id", None),
        ("Copy", "#toast-text", "textContent", "Copied the pattern as RLE."),
        ("Light or dark theme", "#app", "data-theme", "dark"),
        ("Draw tool", "#board", "data-using", "draw"),
        ("Erase tool", "#board", "data-using", "erase"),
        ("Select tool", "#board", "data-using", "select"),
        ("Pan tool", "#board", "data-using", "pan"),
        ("Zoom out", "#scale", "textContent", "16:1"),
        ("Zoom in", "#scale", "textContent", "32:1"),
        ("Fit the pattern", "#scale", "textContent", "20:1"),
        ("Back to the last view", "#scale", "textContent", "32:1"),
        ("Follow the pattern", "#follow", "ariaPressed", "true"),
        ("Go to the origin", "#follow", "ariaPressed", "false"),
        ("Trail of the cells that have lived", "#trail", "ariaPressed", "true"),
        ("Step one generation", "#generation", "value", "1"),
        ("Step back", "#generation", "value", "0"),
        ("Play", "#generation", "value", re.compile("[1-9]")),
        ("Reset to the start", "#generation", "value", "0"),
        ("Speed", "#speed-label", "textContent", re.compile("gen/frame")),
        ("Generation", "#generation:focus", "value", "0"),
        ("New", "#population", "textContent", "0"),
    ):
        click(label)
        user.shows(target, wanted, what)
    click("Browse the catalogue")
    click("Add glider to the board")
    user.shows("#population", "5")
    user.aim("Delete")
    # The other tests here click the dialogs' openers, and test_browser.py the catalogue's fields.
    others = re.compile(r"(Open|Add) .*|The board\..*|Search the catalogue|Kind of pattern")
    labels = {control["label"] for control in user.run(CONTROLS)}
    assert {label for label in labels - clicked if not others.fullmatch(label)} == set(DIALOGS)


def test_every_control_has_a_label_and_is_in_the_window(visit):
    user = visit(lp.parse(WIRE))
    user.press("a")
    for width in (320, 1000, 720):
        user.browser.resize(width, 640)
        if width == 720:
            user.press("c")  # The panel leaves the board at its narrowest.
        eventually(
            lambda: user.run(
                """() => probe.controls().filter((control) => {
                    if (control.closest("#panel") || control.matches("canvas")) return false;
                    const { left, right, bottom } = control.getBoundingClientRect();
                    const isInside = left >= 0 && right <= innerWidth && bottom <= innerHeight;
                    return !(isInside && probe.aim(control) && probe.label(control));
                }).map((control) => control.outerHTML)"""
            ),
            [],
        )
        user.aim("Delete")


def test_the_keyboard_alone_is_enough(visit):
    user = visit()
    user.press(".")
    user.holds({(0, 0)})
    user.press("h")
    user.shows("#keys", re.compile("Step back"))
    user.press("Escape")
    eventually(lambda: user.focus, re.compile("The board"))
    user.press(*["Tab"] * 5)
    assert user.focus == "Undo"
    user.press("Enter")
    user.holds(set())
    user.reaches("0")
