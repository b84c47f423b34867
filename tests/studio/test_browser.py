"""The studio from end to end, in Chromium."""

import base64
import gzip
import re
import time

import numpy as np
import pytest

import lifeplane as lp
from lifeplane import formats, textbook

expect = pytest.importorskip("playwright.sync_api").expect

GLIDER_RLE = "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!"
GLIDER = {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}
BLACK, WHITE = (0, 0, 0), (255, 255, 255)


def moved(cells, dx, dy):
    return {(x + dx, y + dy) for x, y in cells}


def after(cells, generations):
    for _ in range(generations):
        cells = textbook.live_cells(cells)
    return cells


def test_draw_a_glider_play_it_and_come_back(visit):
    user = visit()
    user.click_cells(GLIDER)
    user.holds(GLIDER)
    square = [(x, y) for x in range(-1, 4) for y in range(-1, 4)]
    assert user.painted(square) == [BLACK if cell in GLIDER else WHITE for cell in square]

    user.press("Enter")
    user.reaches(re.compile(r"\d\d"))
    user.click("Pause")
    expect(user.page.locator("#play")).to_have_accessible_name("Play")
    generation = user.session.pattern.generation
    user.reaches(str(generation))
    assert user.cells() == after(GLIDER, generation)

    user.press("Space")
    user.holds(after(GLIDER, generation + 1))
    user.press("b")
    user.press("b")
    user.holds(after(GLIDER, generation - 1))
    user.press("r")
    user.holds(GLIDER)


def test_a_stroke_is_one_undo_and_erases_when_it_starts_on_a_cell(visit):
    user = visit()
    row = {(x, 0) for x in range(-5, 6)}
    user.drag((-5, 0), (5, 0))
    user.holds(row)
    user.drag((0, 0), (2, 0))
    user.holds(row - {(0, 0), (1, 0), (2, 0)})
    user.press("Control+z")
    user.holds(row)
    user.click("Undo")
    user.holds(set())
    user.press("Control+Shift+z")
    user.holds(row)
    user.press("e")
    user.drag((5, -2), (5, 2))
    user.holds(row - {(5, 0)})


def test_paste_move_turn_and_copy(visit):
    user = visit()
    user.cell_under(*user.points((1, 1)))
    user.paste(GLIDER_RLE)
    user.holds(GLIDER)
    user.drag((1, 1), (6, 3))
    user.holds(moved(GLIDER, 5, 2))
    user.click("Flip left to right")
    user.holds(moved({(2 - x, y) for x, y in GLIDER}, 5, 2))
    user.press("x")
    user.press(">")
    user.holds(moved({(2 - y, x) for x, y in GLIDER}, 5, 2))
    user.press("Control+x")
    user.holds(set())
    assert user.page.evaluate("navigator.clipboard.readText()").split()[-1] == "o$obo$2o!"


def test_select_part_and_delete_it(visit):
    user = visit(lp.parse(GLIDER_RLE))
    user.press("s")
    user.drag((-1, 2), (1, 4))
    user.shows("#selection-size", "3 × 3")
    user.press("Delete")
    user.holds(GLIDER - {(0, 2), (1, 2)})


def test_a_bad_paste_shows_its_cause_and_loses_nothing(visit):
    user = visit(lp.parse(GLIDER_RLE))
    user.paste("x = 3, y = 1, rule = Lfie\n3o!")
    user.shows("#toast-text", re.compile("line 1.*Lfie.*did you mean 'Life'"))
    user.click("Open")
    text = user.page.get_by_label("RLE, macrocell")
    text.fill("0 1 0\n1 1\n0 1 0")
    user.page.locator("#open-dialog .primary").click()
    user.shows("#open-dialog .problem", re.compile("line 2"))
    expect(text).to_have_value("0 1 0\n1 1\n0 1 0")
    assert user.cells() == GLIDER


def test_a_dropped_file_opens_and_its_words_stay_text(visit):
    user = visit()
    markup = "<img src=x onerror=alert(1)><b>bold</b>"
    data = gzip.compress(f"#N {markup}\n#O {markup}\n#C {markup}\n{GLIDER_RLE}".encode(), mtime=0)
    transfer = user.page.evaluate_handle(
        """text => {
            const transfer = new DataTransfer();
            const bytes = Uint8Array.from(atob(text), (c) => c.charCodeAt(0));
            transfer.items.add(new File([bytes], "glider.rle.gz"));
            return transfer;
        }""",
        base64.b64encode(data).decode(),
    )
    user.page.dispatch_event("#board", "drop", {"dataTransfer": transfer})
    user.holds(GLIDER)
    user.shows("#name", markup)
    user.shows("#comments", markup)
    assert user.page.locator("img, #name b, #details b").count() == 0


def test_a_file_is_chosen_and_saved_in_another_format(visit, tmp_path):
    user = visit()
    (tmp_path / "ship.rle").write_text(GLIDER_RLE)
    user.press("Control+o")
    with user.page.expect_file_chooser() as chooser:
        user.click("Choose a file…")
    chooser.value.set_files(tmp_path / "ship.rle")
    user.shows("#name", "ship.rle")
    user.click("Save")
    user.page.get_by_label("Format").select_option("cells")
    with user.page.expect_download() as download:
        user.page.locator("#save-dialog .primary").click()
    assert download.value.suggested_filename == "ship.cells"
    rows = [line.rstrip(".") for line in download.value.path().read_text().splitlines()]
    assert rows[-3:] == [".O", "..O", "OOO"]


def test_everything_stays_exact_far_past_two_to_the_53(visit):
    user = visit(lp.parse(GLIDER_RLE))
    user.press("l")
    user.go_to("4*10^25")
    user.reaches(f"{4 * 10**25:,}")
    far = 10**25
    assert user.painted([(far + 1, far), (far, far)]) == [BLACK, WHITE]
    user.press("d")
    user.click_cells([(far - 3, far + 1)])
    user.shows("#population", "6")
    assert (far - 3, far + 1) in user.session.pattern


def test_the_page_answers_during_an_endless_step_and_cancels_it(visit):
    soup = np.random.default_rng(1).random((48, 48)) < 0.5
    user = visit(lp.Pattern.from_array(soup, "B34/S34", "torus"), engine="dense")
    user.go_to("1e15")
    user.shows("#progress-text", "Going to generation 1,000,000,000,000,000")
    user.press("+")
    user.shows("#speed-label", "30 gen/s")
    user.click("Cancel")
    expect(user.page.locator("#progress")).to_be_hidden()
    user.press("Space")
    user.reaches("1")


def test_opening_a_long_file_can_be_cancelled(visit, monkeypatch):
    def read_for_ever(*_, progress, **__):
        while True:
            progress(0)
            time.sleep(0.01)

    user = visit(lp.named("glider"))
    monkeypatch.setattr(formats, "read", read_for_ever)
    user.paste("3o!")
    user.click("Cancel")
    user.shows("#toast-text", "Cancelled")
    user.press("Control+o")
    user.page.locator("#open-dialog .primary").click()
    expect(user.page.locator("#progress")).to_be_visible()
    user.press("Escape")
    expect(user.page.locator("#progress")).to_be_hidden()
    user.holds(GLIDER)


def test_the_rule_dialog_keeps_a_twisted_board_until_its_controls_are_used(visit):
    user = visit(lp.parse("3o!", rule="B3/S23:K40*,20"))
    boundary = user.page.locator("select[name=boundary]")
    user.press("u")
    expect(boundary).to_have_value("K")
    user.click("HighLife")
    user.click("Apply")
    user.shows("#rule-name", "B36/S23:K40*,20")
    user.click("Rule and boundary")
    boundary.select_option("T")
    user.click("Apply")
    user.shows("#rule-name", "B36/S23:T40,20")


def test_a_reload_keeps_the_pattern_the_camera_and_the_undo(visit):
    user = visit()
    user.click_cells(GLIDER)
    for key in ("[", "ArrowRight", "ArrowDown"):
        user.press(key)
    user.holds(GLIDER)
    places = user.points((0, 0), (9, 9))
    user.page.reload()
    user.shows("#population", "5")
    assert user.points((0, 0), (9, 9)) == places
    user.click("Undo")
    user.shows("#population", "4")


def test_the_camera_follows_keys_wheel_trackpad_and_mouse(visit):
    user = visit(lp.parse(GLIDER_RLE), window={"reduced_motion": "no-preference"})
    user.press("[")
    user.shows("#scale", "16:1")
    user.settle()
    [point] = user.points((12, -7))
    user.page.mouse.move(*point)
    user.page.mouse.wheel(0, 120)
    user.shows("#scale", "11:1")
    user.settle()
    assert user.cell_under(point) == (12, -7)

    user.press("]")
    user.settle()
    x, y = user.cell_under(user.middle)
    user.page.mouse.wheel(32, 16)
    user.settle()
    assert user.cell_under(user.middle) == (x + 2, y + 1)
    user.drag((x, y), (x + 5, y - 3))
    assert user.cell_under(user.middle) == (x - 3, y + 4)
    user.press("f")
    user.settle()
    assert user.cell_under(user.middle) == (1, 1)


def test_a_tap_draws_and_a_pinch_zooms_without_drawing(visit):
    user = visit(window={"viewport": {"width": 390, "height": 780}, "has_touch": True})
    user.page.touchscreen.tap(*user.points((2, 3))[0])
    user.holds({(2, 3)})
    before = float(user.page.locator("#scale").text_content().split(":")[0])
    x, y = user.middle
    device = user.page.context.new_cdp_session(user.page)
    for kind, gap in (("touchStart", 40), ("touchMove", 60), ("touchMove", 80), ("touchEnd", 0)):
        fingers = [{"x": x - gap, "y": y, "id": 0}, {"x": x + gap, "y": y, "id": 1}] if gap else []
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    user.shows("#scale", f"{2 * before:.0f}:1")
    assert user.cells() == {(2, 3)}


def test_the_catalogue_and_identify(visit):
    user = visit()
    user.click("Side panel")
    user.page.get_by_label("Search the catalogue").fill("r pento")
    expect(user.page.locator("#entries li").first.locator("canvas")).to_be_visible()
    user.click("Open R-pentomino")
    user.shows("#population", "5")
    user.click("Identify")
    user.shows("#verdict-facts", re.compile("Lifespan1,103"))
    for name, count in {"Block": 8, "Glider": 6, "Beehive": 4, "Blinker": 4, "Loaf": 1}.items():
        expect(user.page.locator("#ash li", has_text=name)).to_contain_text(f"× {count}")


def test_a_soup_on_a_board_with_another_rule(visit):
    user = visit()
    user.click("Rule and boundary")
    user.click("HighLife")
    form = user.page.locator("#rule-dialog")
    form.get_by_role("combobox").select_option(label="Torus")
    form.get_by_label("Width").fill("30")
    form.get_by_label("Height").fill("20")
    user.click("Apply")
    user.shows("#rule-name", "B36/S23:T30,20")
    user.click("Soup")
    user.page.get_by_label("Seed").fill("abc")
    user.click("Make soup")
    user.shows("#name", "Soup abc")
    soup = user.session.pattern.to_array()
    assert soup.shape == (20, 30)
    assert 240 < soup.sum() < 360
    user.press("Space")
    user.reaches("1")
    expected = textbook.two_grids(soup.tolist(), "B36/S23", "torus")
    assert user.session.pattern.to_array().tolist() == expected
    least, most = sorted([soup.sum(), np.sum(expected)])
    expect(user.page.locator("#graph")).to_have_accessible_name(
        f"Population from {least} to {most} in generations 0 to 1"
    )


def test_more_states_are_drawn_in_colour_and_the_theme_changes(visit):
    user = visit(lp.parse("x = 1, y = 1, rule = /2/3\nA!"))
    user.press("d")
    user.page.get_by_label("State to draw").fill("2")
    user.click_cells([(2, 0)])
    user.shows("#population", "2")
    assert user.session.pattern.states().tolist() == [1, 2]
    alive, dead, dying = user.painted([(0, 0), (1, 0), (2, 0)])
    assert (alive, dead) == (BLACK, WHITE)
    assert max(dying) - min(dying) > 100
    user.press("t")
    user.press("Space")
    user.press("r")
    user.reaches("0")
    alive, dead = user.painted([(0, 0), (1, 0)])
    assert max(dead) < 40 < 200 < min(alive)


@pytest.mark.parametrize("width", [320, 720, 1100])
def test_every_control_has_a_label_and_is_in_the_window(visit, width):
    user = visit(lp.parse(GLIDER_RLE), window={"viewport": {"width": width, "height": 640}})
    user.press("a")
    user.shows("#selection-size", "3 × 3")
    faults = user.page.locator(":is(header, main, footer) :is(button, input):visible").evaluate_all(
        """controls => controls.filter((control) => {
            const { left, top, right, bottom } = control.getBoundingClientRect();
            const middle = [(left + right) / 2, (top + bottom) / 2];
            const onTop = control.contains(control.getRootNode().elementFromPoint(...middle));
            const inside = left >= 0 && right <= innerWidth && bottom <= innerHeight;
            return !(inside && onTop && (control.ariaLabel || control.labels.length));
        }).map((control) => control.outerHTML)"""
    )
    assert faults == []


def test_the_keyboard_alone_is_enough(visit):
    user = visit()
    user.press(".")
    user.holds({(0, 0)})
    user.press("h")
    expect(user.page.get_by_role("dialog", name="Keys")).to_contain_text("Step back")
    user.press("Escape")
    expect(user.page.locator("#board")).to_be_focused()
    for _ in range(5):
        user.press("Tab")
    expect(user.page.get_by_role("button", name="Undo")).to_be_focused()
    user.press("Enter")
    user.holds(set())
    user.reaches("0")


def test_a_wrong_token_is_refused(serve, new_visitor):
    _, url = serve()
    user = new_visitor()
    assert user.page.goto(url[:-4]).status == 403
    user.shows("body", re.compile("token is missing or wrong"))
