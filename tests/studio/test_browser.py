"""The studio from end to end, in Chromium and in Firefox."""

import gzip
import re
import time

import numpy as np
import pytest
from PIL import Image, ImageSequence
from support import cell_set

import lifeplane as lp
from lifeplane import formats, search, textbook
from lifeplane.view.studio import trail
from lifeplane.view.studio.autosave import Autosave

pytest.importorskip("websockets")

from studio.visitor import DOWN, UP, eventually, pointer, to

GLIDER_RLE = "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!"
GLIDER = {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}
PHONE, WIDE = {"size": (390, 780)}, {"size": (1000, 560)}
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
    user.is_playing(False)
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
    user.point_at((1, 1))
    user.paste(GLIDER_RLE)
    user.holds(GLIDER)
    user.settle()
    user.drag((1, 1), (6, 3))
    user.holds(moved(GLIDER, 5, 2))
    user.click("Flip left to right")
    user.holds(moved({(2 - x, y) for x, y in GLIDER}, 5, 2))
    user.press("x")
    user.press(">")
    user.holds(moved({(2 - y, x) for x, y in GLIDER}, 5, 2))
    user.press("Control+x")
    user.holds(set())
    assert user.clipboard.split()[-1] == "o$obo$2o!"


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
    user.says("line 1.*Lfie.*did you mean 'Life'")
    user.click("Open")
    user.fill("#open-dialog textarea", "0 1 0\n1 1\n0 1 0")
    user.click("Open")
    user.shows("#open-dialog .problem", re.compile("line 2"))
    user.shows("#open-dialog textarea", "0 1 0\n1 1\n0 1 0", "value")
    assert user.cells() == GLIDER


def test_a_dropped_file_opens_and_its_words_stay_text(visit):
    user = visit()
    markup = "<img src=x onerror=alert(1)><b>bold</b>"
    text = f"#N {markup}\n#O {markup}\n#C {markup}\n{GLIDER_RLE}"
    user.drop("glider.rle.gz", gzip.compress(text.encode()))
    user.holds(GLIDER)
    user.shows("#name", markup)
    user.click("Side panel", "Details")
    user.shows("#comments", markup)
    assert user.read_all("img, #name b, #details b") == []


def test_a_file_is_chosen_and_saved_in_another_format(visit, tmp_path):
    user = visit()
    (tmp_path / "ship.rle").write_text(GLIDER_RLE)
    user.press("Control+o")
    user.choose_file(tmp_path / "ship.rle")
    user.shows("#name", "ship.rle")
    path = user.save("cells")
    assert path.name == "ship.cells"
    assert [line.rstrip(".") for line in path.read_text().splitlines()][-3:] == [".O", "..O", "OOO"]


def test_everything_stays_exact_far_past_two_to_the_53(visit):
    user = visit(lp.parse(GLIDER_RLE))
    user.press("l")
    user.go_to("4*10^25")
    user.reaches("≈4.000e25")
    assert f"Generation{4 * 10**25:,}" in user.read_all("#facts")[0]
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
    user.hides("#progress")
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
    user.click("Open")
    user.shows("#progress-text", "Working")
    user.press("Escape")
    user.hides("#progress")
    user.holds(GLIDER)


def test_the_rule_dialog_keeps_a_twisted_board_until_its_controls_are_used(visit):
    user = visit(lp.parse("3o!", rule="B3/S23:K40*,20"))
    user.press("u")
    user.shows("Boundary", "K", "value")
    user.click("HighLife", "Apply")
    user.shows("#rule-name", "B36/S23:K40*,20")
    user.click("Rule and boundary")
    user.choose("Boundary", "T")
    user.click("Apply")
    user.shows("#rule-name", "B36/S23:T40,20")


def test_a_reload_keeps_the_pattern_the_camera_and_the_undo(visit):
    user = visit()
    user.click_cells(GLIDER)
    for key in ("[", "ArrowRight", "ArrowDown"):
        user.press(key)
    user.holds(GLIDER)
    places = user.points((0, 0), (9, 9))
    user.reload()
    user.shows("#population", "5")
    assert user.points((0, 0), (9, 9)) == places
    user.click("Undo")
    user.shows("#population", "4")


def test_the_camera_follows_keys_wheel_trackpad_and_mouse(visit):
    user = visit(lp.parse(GLIDER_RLE), window={"moving": True})
    user.press("[")
    user.shows("#scale", "16:1")
    user.settle()
    [point] = user.points((12, -7))
    user.wheel(point, 0, 120)
    user.shows("#scale", "11:1")
    user.settle()
    assert user.cell_under(point) == (12, -7)

    user.press("]")
    user.settle()
    x, y = user.cell_under(user.middle)
    user.wheel(user.middle, 32, 16)
    user.settle()
    assert user.cell_under(user.middle) == (x + 2, y + 1)
    user.drag((x, y), (x + 5, y - 3))
    assert user.cell_under(user.middle) == (x - 3, y + 4)
    user.press("f")
    user.settle()
    assert user.cell_under(user.middle) == (1, 1)


def pinch(user, drift=0):
    """Two fingers go twice as far apart."""
    x, y = user.middle
    # Firefox moves only the first finger of each request, so they take turns.
    for step, action in enumerate(([DOWN], [], [UP])):
        for side in (-1, 1):
            place = to((x + side * (40 + 20 * step), y + drift * step))
            user.browser.act(pointer([place], "touch", side + 1))
        for side in (-1, 1) if action else ():
            user.browser.act(pointer(action, "touch", side + 1))


def test_a_tap_draws_and_a_pinch_zooms_without_drawing(visit):
    user = visit(window=PHONE)
    user.browser.act(pointer([to(*user.points((2, 3))), DOWN, UP], "touch"))
    user.holds({(2, 3)})
    before = float(user.scale.split(":")[0])
    pinch(user)
    user.shows("#scale", f"{2 * before:.0f}:1")
    assert user.cells() == {(2, 3)}


def test_the_catalogue_and_identify(visit):
    user = visit(window=WIDE)
    user.fill("Search the catalogue", "r pento")
    user.click("Open R-pentomino")
    user.shows("#population", "5")
    user.click("Identify")
    user.shows("#verdict-facts", re.compile("Lifespan1,103"))
    ash = " ".join(user.read_all("#ash li"))
    for name, count in {"Block": 8, "Glider": 6, "Beehive": 4, "Blinker": 4, "Loaf": 1}.items():
        assert re.search(rf"{name}x\w+× {count}", ash)


def test_the_catalogue_is_searched_by_word_period_and_kind(visit):
    def found():
        return [label.removeprefix("Open ") for label in user.read_all(".entry", "ariaLabel")]

    user = visit(window=WIDE)
    user.aim("Open glider")
    for query in ("period 3", "p3"):
        user.fill("Search the catalogue", query)
        assert "pulsar" in found()
        assert all(text.endswith("period 3") for text in user.read_all(".entry small"))
    user.fill("Search the catalogue", "acorn")
    assert found() == ["acorn"]
    user.press("Control+a", "Backspace")
    user.choose("Kind of pattern", "gun")
    assert {text.split(",")[0] for text in user.read_all(".entry small")} == {"gun"}


def test_a_soup_on_a_board_with_another_rule(visit):
    user = visit()
    user.click("Rule and boundary")
    user.click("HighLife")
    user.choose("Boundary", "T")
    user.fill("Width", "30")
    user.fill("Height", "20")
    user.click("Apply")
    user.shows("#rule-name", "B36/S23:T30,20")
    user.click("Soup")
    user.fill("Seed", "abc")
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
    user.shows("#graph", f"Population from {least} to {most} in generations 0 to 1", "ariaLabel")


def test_more_states_are_drawn_in_colour_and_the_theme_changes(visit):
    user = visit(lp.parse("x = 1, y = 1, rule = /2/3\nA!"))
    user.press("d")
    user.fill("State to draw", "2")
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


# Work is neither damaged nor blocked.

STAR_WARS = "x = 4, y = 2, rule = 345/2/4\nABC$A.BC!"
HISTORY = "x = 5, y = 1, rule = LifeHistory\nABCDE!"
R_PENTOMINO_RLE = "#N Mine\n#C Found today.\nx = 3, y = 3, rule = B3/S23\nb2o$2o$bo!"


def test_undo_remembers_what_lay_under_a_selection(visit):
    gun = lp.named("gosper glider gun")
    user = visit(gun)
    user.point_at((1, 4))
    user.paste(GLIDER_RLE)
    user.holds(cell_set(gun) | moved(GLIDER, 0, 3))
    assert cell_set(gun) & moved(GLIDER, 0, 3)
    for _ in range(2):
        user.drag((1, 4), (1, 11))
        user.holds(cell_set(gun) | moved(GLIDER, 0, 10))
        user.press("z")
        user.holds(cell_set(gun) | moved(GLIDER, 0, 3))


def test_a_rule_that_lacks_a_state_offers_to_convert(visit):
    user = visit(lp.parse(STAR_WARS))
    user.press("u")
    user.click("Life")
    user.click("Apply")
    user.shows("#rule-dialog .problem", re.compile("changes 4 of the 6 cells, and leaves 2"))
    user.click("Convert")
    user.shows("#rule-name", "B3/S23")
    user.holds({(0, 0), (0, 1)})
    user.press("z")
    user.shows("#population", "6")
    assert user.session.pattern == lp.parse(STAR_WARS)


def test_a_paste_on_an_empty_board_brings_all_that_it_says(visit):
    user = visit()
    user.paste("x = 3, y = 1, rule = B36/S23\n3o!")
    user.shows("#rule-name", "B36/S23")
    user.click("New")
    user.paste("2o$2o!")
    user.shows("#population", "4")
    user.shows("#rule-name", "B36/S23")
    user.click("New")
    user.paste(R_PENTOMINO_RLE)
    user.shows("#rule-name", "B3/S23")
    user.says("rule is now B3/S23")
    user.shows("#name", "Mine")
    eventually(lambda: user.read_all("#comments"), ["Found today."])
    user.click("New")
    user.paste("x = 301, y = 1, rule = LifeHistory\nA299.A!")
    user.shows("#rule-name", "LifeHistory")
    user.shows("#scale", "2:1")


def test_a_paste_for_another_rule_gets_a_note_or_an_offer(visit):
    user = visit(lp.parse("2o$2o!", rule="HighLife").translate(0, 40))
    user.click("Side panel")
    user.fill("Search the catalogue", "blinker")
    user.click("Add blinker to the board")
    user.says("is for B3/S23, but here it runs under B36/S23")
    user.press("Delete")
    user.shows("#population", "4")
    user.point_at((2, 45))
    user.paste(HISTORY)
    user.says("changes 4 of the 5 cells, and leaves 3")
    user.click("Convert")
    user.holds({(0, 40), (1, 40), (0, 41), (1, 41), (0, 45), (2, 45), (4, 45)})


def test_an_empty_board_does_not_run_and_going_back_says_what_it_drops(visit):
    user = visit()
    for keys in (["Enter"], ["Space"], ["g", "9", "Enter"]):
        for key in keys:
            user.press(key)
        user.says("no cells to run")
        user.click("Dismiss")
    user.click_cells([(0, 0)])
    user.holds({(0, 0)})
    assert user.session.pattern.generation == 0
    user.press("Enter")
    user.reaches("1")
    user.is_playing(False)
    user.click_cells([(2, 2)])
    user.holds({(2, 2)})
    for keys in (["r"], ["b"], ["g", "0", "Enter"]):
        for key in keys:
            user.press(key)
        user.says("past your later edits")
        user.click("Dismiss")
        user.holds({(0, 0)})
        user.press("z")
        user.holds({(2, 2)})


def test_stepping_back_and_reset_keep_a_change_of_rule(visit):
    user = visit(lp.parse(GLIDER_RLE))
    user.go_to("4")
    user.reaches("4")
    user.press("u")
    user.click("HighLife")
    user.click("Apply")
    user.says("new rule starts here")
    for keys in ("bb", "r"):
        user.press("Space")
        user.reaches("5")
        for key in keys:
            user.press(key)
        user.reaches("4")
        assert str(user.session.pattern.rule) == "B36/S23"


def test_copying_nothing_leaves_the_clipboard(visit):
    user = visit(lp.parse(GLIDER_RLE, rule="HighLife"))
    user.clipboard = "precious"
    user.press("s")
    user.drag((5, 5), (7, 7))
    user.press("Control+c")
    user.shows("#toast-text", "There are no cells in the selection")
    assert user.clipboard == "precious"


def test_kept_boards_are_offered_and_listed_and_the_theme_is_remembered(visit, serve, tmp_path):
    def launch_again():
        user.session.close()
        user.session, url = serve(autosave=Autosave(tmp_path))
        user.enter(url)

    user = visit(autosave=Autosave(tmp_path))
    user.click_cells(GLIDER)
    user.holds(GLIDER)
    user.click("New")
    user.paste(R_PENTOMINO_RLE)
    user.shows("#name", "Mine")
    user.go_to("300")
    user.reaches("300")
    user.press("t")
    launch_again()
    user.shows("#app", "dark", "data-theme")
    user.click("Restore")
    user.shows("#name", "Mine")
    user.reaches("300")
    user.says("Reset goes to the start")
    user.press("r")
    user.shows("#population", "5")
    user.shows("#scale", "20:1")
    user.press("Control+o")
    user.shows("#kept select", re.compile("Untitled: population 5 at generation 0$"))
    user.click("Restore")
    user.holds(GLIDER)


def test_cutting_everything_and_pasting_keeps_the_document(visit):
    user = visit(lp.parse(R_PENTOMINO_RLE))
    user.clipboard = "precious"
    user.press("Control+x")
    user.says("Nothing is selected")
    assert user.clipboard == "precious"
    user.go_to("2")
    user.reaches("2")
    user.press("a", "Control+x")
    user.holds(set())
    user.press("Control+v")
    user.shows("#population", "7")
    pattern = user.session.pattern
    assert (pattern.name, list(pattern.comments)) == ("Mine", ["Found today."])
    user.press("b")
    user.shows("#population", "6")


def test_a_drag_during_play_harms_no_cells_and_shift_selects_anew(visit):
    block = {(0, 0), (1, 0), (0, 1), (1, 1)}
    user = visit(lp.Pattern.from_cells(block | moved(block, 4, 0)))
    user.press("s")
    user.drag((-1, -1), (2, 2))
    user.press("Enter")
    user.is_playing()
    start, over, end = user.points((0, 0), (3, 0), (8, 0))
    user.mouse(to(start), DOWN, to(over), {"type": "pause", "duration": 200}, to(end), UP)
    user.holds(moved(block, 4, 0) | moved(block, 8, 0))
    user.hold("Shift")
    user.drag((8, 0), (9, 4))
    user.shows("#selection-size", "2 × 5")
    user.holds(moved(block, 4, 0) | moved(block, 8, 0))


def test_a_reloaded_page_shows_the_work_under_way_and_can_cancel_it(visit, monkeypatch):
    def search_for_ever(*_, progress, **__):
        while True:
            progress(0)
            time.sleep(0.01)

    monkeypatch.setattr(search, "predecessor", search_for_ever)
    user = visit(lp.parse(GLIDER_RLE))
    user.press("a", "Shift+j")
    user.shows("#progress-text", "Working")
    user.reload()
    user.click("Cancel")
    user.says("Cancelled")
    user.hides("#progress")
    user.press("Space")
    user.holds(after(GLIDER, 1))


# What it says is true.


def test_a_verdict_goes_with_an_edit_and_comes_back_with_its_undo(visit):
    user = visit(lp.parse(GLIDER_RLE))
    user.press("i")
    user.shows("#verdict-title", "Glider")
    for generation in ("0", "1"):
        user.go_to(generation)
        user.reaches(generation)
        user.shows("#verdict-title", "Glider")
        user.press(".")
        user.hides("#verdict")
        user.press("z")
        user.shows("#verdict-title", "Glider")
        user.press("u")
        user.click("Seeds")
        user.click("Apply")
        user.hides("#verdict")
        user.click("Undo")
        user.shows("#verdict-title", "Glider")


def test_a_verdict_goes_on_stepping_back_past_an_edit(visit):
    user = visit(lp.parse("o!"))
    user.press("Space")
    user.reaches("1")
    user.press("d")
    user.click_cells(GLIDER)
    user.holds(GLIDER)
    user.press("i")
    user.shows("#verdict-title", "Glider")
    user.press("b")
    user.holds({(0, 0)})
    user.hides("#verdict")


def test_the_graph_shows_the_real_curve_or_none(visit):
    user = visit(lp.named("acorn"))
    user.go_to("5206")
    # The acorn's published peak.
    user.shows("#graph", "Population from 7 to 1,057 in generations 0 to 5,206", "ariaLabel")
    # The line, in thousandths, reaches the top at the peak's generation, 4,408.
    assert f" {1000 * 4408 // 5206},0 " in user.read("#graph-line", "d")
    user.go_to("1e12")
    user.shows("#graph", re.compile("some of generations 0 to 1,000,000,000,000"), "ariaLabel")
    assert " 1000," not in user.read("#graph-line", "d")
    assert user.read("#graph-dots", "d").startswith("M1000,")
    user.press("Space")
    user.shows("#graph", re.compile("in generations 1,000,000,000,000 to"), "ariaLabel")


def test_a_message_goes_with_its_subject(visit):
    user = visit(lp.parse(R_PENTOMINO_RLE, rule="HighLife"))
    user.save("grid")
    user.says("Saved, but .* no room for a rule.*B36/S23")
    user.click("New")
    user.hides("#toast")
    user.press("x")
    user.says("Nothing is selected")
    user.session.pattern = lp.named("glider")
    user.hides("#toast")


def test_the_generation_box_counts_on_while_it_has_the_focus(visit):
    user = visit(lp.parse(GLIDER_RLE))
    user.press("Enter")
    user.press("g")
    user.reaches(re.compile(r"\d\d"))
    user.press("Enter")
    user.reaches(re.compile(r"[2-9]\d|\d\d\d"))
    user.is_playing()
    user.go_to("3")
    user.reaches("3")


def test_with_the_server_stopped_it_says_only_that(visit, serve):
    user = visit(lp.parse("2o$2o!"))
    user.press("d")
    user.press("Enter")
    user.is_playing()
    user.press("x")
    user.says("Nothing is selected")
    user.mouse(to(*user.points((3, 3))), DOWN)  # This stroke is painted, but Python never gets it.
    serve.stop()
    user.shows("#offline", re.compile("Not connected"))
    user.mouse(UP)
    user.drag((-5, -3), (-3, -3))
    user.press("Space")
    assert user.read("#toast") is None
    time.sleep(1.7)  # When a stalled run would say that it is working.
    user.is_playing(False)
    assert user.read("#progress, #toast") is None
    assert user.painted([(-4, -3), (3, 3), (0, 0)]) == [WHITE, WHITE, BLACK]


def test_long_figures_are_rounded_and_never_cut(visit):
    user = visit(lp.named("gosper glider gun"), window=WIDE)
    # A glider of five cells comes every 30 generations.
    for periods, population in ((24692 * 10**12, "≈1.235e17"), (199999 * 10**12, "≈1.000e18")):
        user.go_to(str(30 * periods))
        user.shows("#population", population)
        for figure in ("#population", "#generation", "#app footer"):
            assert user.read(figure, "scrollWidth") <= user.read(figure, "clientWidth")


# The user is not lost.


def test_the_ways_back_from_far_away(visit):
    user = visit(lp.named("gosper glider gun"))
    user.press("[", "ArrowLeft")
    home = user.cell_under(user.middle), user.scale
    user.go_to("1e18")
    user.shows("#population", re.compile("e17"))
    user.press("f")
    user.shows("#scale", re.compile(r"1:2\^"))
    user.press("o")
    user.shows("#scale", "8:1")
    assert max(map(abs, user.cell_under(user.middle))) <= 1
    user.press("v")
    user.shows("#scale", re.compile(r"1:2\^"))

    user.press("p")
    user.fill("x", "1e17")
    user.fill("y", "-7")
    user.press("Enter")
    user.shows("#scale", "8:1")
    x, y = user.cell_under(user.middle)
    assert max(abs(x - 10**17), abs(y + 7)) <= 1
    user.click("Show it")
    user.shows("#scale", re.compile(r"1:2\^"))
    user.hides("#lost")
    user.reload()
    user.press("r")
    user.reaches("0")
    assert (user.cell_under(user.middle), user.scale) == home


def test_keys_work_after_a_tab_is_clicked_or_a_state_is_chosen(visit):
    user = visit(lp.parse("x = 5, y = 1, rule = WireWorld\nBA3C!"))
    user.click("Side panel")
    user.click("Details")
    user.press("Space")
    user.reaches("1")
    user.fill("State to draw", "2")
    user.press("Enter")
    user.press("Space")
    user.reaches("2")


def test_a_reload_plays_on_and_a_new_pattern_starts_at_the_usual_speed(visit):
    user = visit(lp.parse(GLIDER_RLE), window={"dark": True})
    user.shows("#app", "dark", "data-theme")
    user.press("+")
    user.press("Enter")
    user.is_playing()
    user.reload()
    user.shows("#speed-label", "30 gen/s")
    user.is_playing()
    user.click("Follow the pattern", "New")
    user.shows("#speed-label", "20 gen/s")
    user.shows("#follow", "false", "ariaPressed")


def test_a_phone_leads_to_the_catalogue_and_follows_a_spaceship(visit):
    user = visit(window=PHONE)
    user.click("Browse the catalogue")
    user.click("Play")
    user.says("no cells")
    user.click("Dismiss")  # Not under the panel.
    user.click("Open glider")
    user.shows("#population", "5")
    user.shows("#follow", "true", "ariaPressed")
    pinch(user, drift=9)
    user.shows("#scale", "40:1")
    user.shows("#follow", "true", "ariaPressed")


# Building


def test_the_palette_names_the_states_in_their_colours(visit):
    user = visit(lp.parse("x = 1, y = 1, rule = WireWorld\nA!"))
    user.click("Choose the state to draw")
    choice = "#palette button:nth-child(3)"
    user.shows(choice, re.compile("3.*(conductor|wire)", re.I))
    colour = user.run("(swatch) => probe.find(swatch).style.background", f"{choice} .swatch")
    user.click(choice)
    user.click_cells([(2, 0)])
    user.shows("#population", "2")
    assert user.session.pattern.states().tolist() == [1, 3]
    assert f"rgb{user.painted([(2, 0)])[0]}" == colour


def test_the_view_is_saved_as_a_png_and_as_a_gif(visit):
    def black_cells(image):
        black = ~np.asarray(image.convert("RGB")).any(axis=2)
        top, left = np.argwhere(black).min(axis=0)
        return {(int(x), int(y)) for y, x in np.argwhere(black[top + 9 :: 20, left + 9 :: 20])}

    user = visit(lp.parse(GLIDER_RLE))
    user.press("a")
    user.shows("#selection-size", "3 × 3")
    with Image.open(user.save("png")) as image:
        assert black_cells(image) == GLIDER
    with Image.open(user.save("gif", frames=3)) as image:
        shown = list(map(black_cells, ImageSequence.Iterator(image)))
    assert shown == [GLIDER, moved(after(GLIDER, 1), 0, -1), moved(after(GLIDER, 2), 0, -1)]


def test_hexagonal_cells_are_hexagons_that_touch_their_six_neighbours(visit):
    user = visit(lp.parse("o!", rule="B2/S34H"))
    user.press("#")
    user.settle()
    screen = user.picture_of("#board").convert("L")
    near = np.asarray(screen)[screen.height // 2 - 20 :, screen.width // 2 - 20 :][:40, :40]
    widths = [width for width in (near < 128).sum(axis=1).tolist() if width]
    assert (len(widths), max(widths)) in ((22, 20), (23, 20), (24, 20))  # 20 by 20 / cos 30°.
    assert widths[0] < 6 > widths[-1]

    user.press("d")
    x, y = (at - 4 for at in user.middle)
    for angle in np.radians(range(0, 360, 60)):
        user.mouse(to((x + 20 * np.cos(angle), y + 20 * np.sin(angle))), DOWN, UP)
    # Golly's hexagonal neighbourhood leaves out the north-east and the south-west.
    user.holds({(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)} - {(1, -1), (-1, 1)})


def test_the_identity_tab_measures_an_oscillator_and_maps_its_periods(visit):
    user = visit(lp.parse("3o!"))
    user.press("i")
    # Four cells take turns, and the middle one always lives.
    user.shows("#verdict-facts", re.compile("Heat4.*Volatility0.8.*Rotor4Stator1"))
    assert user.read_all("#period-map li") == ["p2", "stator"]
    user.aim("#period-map canvas")
    cells = np.asarray(user.picture_of("#period-map canvas"))[8::16, 8::16]
    assert (np.ptp(cells, axis=2) > 100).tolist() == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]


def test_the_period_map_of_a_snowflake_is_as_symmetric_as_on_the_board(visit):
    user = visit(lp.parse("obo$b2o$2ob2o$2b2o$2bobo!", rule="B2/S34H"))
    user.press("i")
    user.aim("#period-map canvas")
    is_red = np.ptp(np.asarray(user.picture_of("#period-map canvas")), axis=2) > 100
    for mirrored in (is_red[::-1], is_red[:, ::-1]):
        assert (is_red & mirrored).sum() > 0.8 * is_red.sum() > 0


def test_a_click_on_an_ash_object_finds_each_on_the_board(visit):
    # Two of these become blocks, and the row of four a beehive.
    user = visit(lp.parse("2o30b4o60b2o$o95bo!"), window=WIDE)
    user.press("i")
    for name, which, x in (
        ("Block", "1 of 2", 1),
        ("Block", "2 of 2", 97),
        ("Beehive", "1 of 1", 34),
    ):
        user.click(f"#ash li:nth-child({1 if name == 'Block' else 2}) button")
        user.shows("#toast-text", f"{name} {which}, at generation 2.")
        user.reaches("2")
        assert user.cell_under(user.middle)[0] == x


def test_only_the_selection_runs_and_rewinds(visit):
    blinker = {(8, 0), (9, 0), (10, 0)}
    user = visit(lp.Pattern.from_cells(GLIDER | blinker))
    user.press("s")
    user.drag((-1, -1), (3, 3))
    for _ in range(3):
        user.press("k")
    user.holds(after(GLIDER, 3) | blinker)
    for _ in range(7):
        user.press("j")
    user.holds(moved(GLIDER, -1, -1) | blinker)
    user.reaches("0")


def test_a_selection_is_replaced_by_a_predecessor(visit):
    letter = {(0, 0), (1, 0), (2, 0), (1, 1), (1, 2), (1, 3)}
    user = visit(lp.Pattern.from_cells(letter))
    user.press("a")
    user.click("Find a predecessor")
    user.shows("Undo", "false", "ariaDisabled")
    assert after(user.cells(), 1) == letter


def test_the_trail_marks_every_cell_that_has_lived(visit):
    user = visit(lp.parse(GLIDER_RLE))
    user.press("Shift+l")
    square = [(x, y) for x in range(-1, 7) for y in range(-1, 7)]
    for generation in (3, 12, 6):
        user.go_to(str(generation))
        user.reaches(str(generation))
        lived = set().union(*(after(GLIDER, n) for n in range(generation + 1)))
        colours = dict(zip(square, user.painted(square), strict=True))
        assert {cell for cell in square if colours[cell] != WHITE} == lived
        assert {cell for cell in square if colours[cell] == BLACK} == after(GLIDER, generation)
    user.press("d")
    user.click_cells([(6, -1)])
    for generation in ("12", "9"):
        user.go_to(generation)
        user.reaches(generation)
        assert user.painted([(6, -1)]) == [colours[0, 2]]


def test_the_trail_says_when_it_is_not_whole(visit, monkeypatch):
    monkeypatch.setattr(trail, "MAX_GENERATIONS", 100)
    user = visit(lp.parse("3o!"))
    user.press("Shift+l")
    user.go_to("1000")
    user.shows("#trail-span", re.compile("trail starts at generation 1,000"))
    user.press("r")
    user.hides("#trail-span")


def test_a_gif_of_hexagons_shows_the_screen_with_its_trail(visit):
    def kinds(image):
        """0 for paper, 1 for the trail and 2 for a live cell."""
        return 2 - np.digitize(np.asarray(image.convert("L")), (100, 240))

    soup = np.random.default_rng(1).random((99, 99)) < 0.3
    user = visit(lp.Pattern.from_array(soup, "B2/S34H", "infinite"))
    user.press("#", "Shift+l", *"]" * 3, "Space")
    user.shows("#scale", "16:1")
    user.reaches("1")
    with Image.open(user.save("png")) as image:
        screen = kinds(image)
    with Image.open(user.save("gif", frames=2)) as image:
        film = kinds(image)
    height, width = screen.shape
    assert all((screen[:60, side] == 2).any() for side in (slice(60), slice(-60, None)))
    assert (screen == 1).mean() > 0.05
    # The film has a cell more on each side, and is centred only to the nearest cell.
    likeness = max(
        (film[y : y + height : 4, x : x + width : 4] == screen[::4, ::4]).mean()
        for y in range(film.shape[0] - height)
        for x in range(film.shape[1] - width)
    )
    assert likeness > 0.93
