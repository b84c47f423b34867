"""Commands and frames, without a browser."""

import numpy as np
import pytest
from support import cell_set

import lifeplane as lp
from lifeplane import textbook
from lifeplane.view import player
from lifeplane.view.studio import descriptions, session

GLIDER = {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}
TABLE = "@RULE Mine\n@TABLE\nn_states:2\nneighborhood:Moore\nsymmetries:none\n"


def test_a_slow_browser_gets_the_latest_frame_and_no_queue(page_on):
    page = page_on()
    page.look()
    for x in range(40):
        page.do("draw", x=x, y=5, offsets=[0, 0], state=1)
    assert page.session.pattern.population == 45
    assert [page.inbox["frame"].get(timeout=60).fields["number"] for _ in range(2)] == [1, 2]
    assert page.inbox["frame"].empty()
    page.seen = 2
    frame = page.frame().fields
    assert (frame["number"], frame["status"]["population"]) == (3, "45")


def test_a_frame_holds_the_cells_in_view(page_on):
    frame = page_on().frame(x=1)
    picture = {"x": "1", "y": "0", "width": 2, "height": 3, "zoom": 0, "bits": 1}
    assert (frame.fields["picture"], frame.payload) == (picture, bytes([0b01, 0b10, 0b11]))


def test_following_finds_a_pattern_that_has_left_the_view(page_on):
    page = page_on(lp.parse("3o!").translate(10**40, 0))
    assert page.frame().fields["picture"]["width"] == 0
    assert page.frame(follow=True).fields["picture"]["x"] == str(10**40)


def test_a_paste_passes_over_other_cells_without_harming_them(page_on):
    page = page_on()
    page.paste("3o$3o$3o!", 1, 1)
    for _ in range(5):
        page.do("move", dx=2, dy=0, gesture="one drag")
    assert page.cells() == GLIDER | {(10 + x, y) for x in range(3) for y in range(3)}
    page.do("undo")
    assert len(page.cells()) == 9
    page.do("undo")
    assert page.cells() == GLIDER


@pytest.mark.parametrize("box", [(0, 0, 3, 3), (0, 0, 4, 3), (-1, 0, 6, 4), (-3, -2, 7, 10)])
def test_turning_there_and_back_does_not_creep(page_on, box):
    page = page_on()
    page.do("select", box=box)
    for name in ["rcw", "rccw", *["rcw"] * 4, "flip_x", "flip_y", "rccw", "rccw"]:
        page.do("transform", name=name)
    assert page.cells() == GLIDER


def test_a_run_is_one_step_of_undo(page_on):
    page = page_on("3o!")
    page.do("draw", x=1, y=1, offsets=[0, 0], state=1)
    drawn = page.cells()
    page.run_to(1)
    page.run_to(2)
    page.do("undo")
    assert (page.session.pattern.generation, page.cells()) == (0, drawn)
    page.do("redo")
    assert page.cells() == textbook.live_cells(textbook.live_cells(drawn))


def test_a_sign_makes_a_generation_relative(page_on):
    page = page_on()
    for text, generation in (("1e2", "100"), ("+2^4", "116"), (" -16", "100"), ("-1,000", "0")):
        page.do("go_to", text=text)
        assert page.frame(lambda status: not status["busy"]).fields["status"]["generation"] == (
            generation
        )


def test_nothing_leaves_a_bounded_board(page_on):
    page = page_on("x = 3, y = 1, rule = B3/S23:P8,2\n3o!")
    page.do("draw", x=3, y=0, offsets=[0, 0, 1, 0, 0, 1], state=1)
    assert page.cells() == {(-1, 0), (0, 0), (1, 0), (3, 0)}
    page.do("select_all")
    page.do("move", dx=-100, dy=-100)
    assert page.cells() == {(-4, -1), (-3, -1), (-2, -1), (0, -1)}
    assert "don't fit" in page.refuses("transform", name="rcw")
    assert "don't fit" in page.refuses("paste", b"o$o$o!", source="text", x=0, y=0)
    assert "don't fit" in page.refuses("soup", width=9, height=2, percent=50, seed="")
    assert "don't fit" in page.refuses("rule", text="B3/S23:T4,4")


def test_a_new_board_gathers_a_pattern_that_lies_off_it(page_on):
    page = page_on(lp.parse("3o!").translate(1000, 1000))
    page.do("rule", text="HighLife:T9,9")
    assert (str(page.session.pattern.rule), page.cells()) == (
        "B36/S23:T9,9",
        {(-1, 0), (0, 0), (1, 0)},
    )


def test_a_paste_brings_its_rule_only_to_an_empty_board(page_on):
    page = page_on()
    assert "B36/S23" in page.paste("x = 1, y = 1, rule = B36/S23\no!", 9, 9)["note"]
    assert str(page.session.pattern.rule) == "B3/S23"
    wire = b"x = 3, y = 1, rule = WireWorld\nABC!"
    assert "state 3" in page.refuses("paste", wire, source="text", x=0, y=0)
    page.do("new")
    page.paste(wire.decode())
    assert page.session.pattern.states().tolist() == [1, 2, 3]
    assert "state 3" in page.refuses("rule", text="Life")


def test_a_pattern_of_astronomical_size_is_edited_without_spelling_it_out(page_on):
    nodes = ["**$**$", *(f"{level} {n} {n} {n} {n}" for n, level in enumerate(range(4, 51), 1))]
    page = page_on("[M2]\n" + "\n".join(nodes))
    population = 4**48
    page.do("draw", x=4, y=5, offsets=[0, 0], state=1)
    page.do("select", box=[0, 1, 2**49, 2**49])
    page.do("clear")
    assert page.frame().fields["status"]["population"] == str(population // 4 * 3)
    assert ".mc" in page.refuses("export", format="rle")
    saved = page.do("export", format="mc").payload
    assert lp.parse(saved.decode()) == page.session.pattern


def test_identify_looks_only_at_the_selection(page_on):
    page = page_on("bo7b3o$2bo$3o!")
    page.do("select", box=[0, 0, 3, 3])
    answer = page.do("identify").fields
    assert (answer["title"], answer["facts"]["Period"]) == ("glider", "4")


def test_identify_can_be_cancelled(page_on):
    soup = np.random.default_rng(1).random((1024, 1024)) < 0.5
    page = page_on(lp.Pattern.from_array(soup))
    page.send("identify")
    page.send("cancel")
    replies = [page.inbox["reply"].get(timeout=60).fields for _ in range(2)]
    assert {reply["id"]: reply.get("error") for reply in replies} == {1: "cancelled", 2: None}


def test_opening_another_pattern_stops_identify(page_on):
    page = page_on(lp.Pattern.from_array(np.random.default_rng(1).random((1024, 1024)) < 0.5))
    page.send("identify")
    page.send("open", name="glider")
    replies = [page.inbox["reply"].get(timeout=60).fields for _ in range(2)]
    assert "another pattern" in next(reply["error"] for reply in replies if reply["id"] == 1)


def test_a_file_that_only_mentions_the_present_rule_does_not_get_it(page_on, tmp_path):
    (tmp_path / "Mine.rule").write_text(TABLE)
    page = page_on(lp.parse("3o!", rule=str(tmp_path / "Mine.rule")))
    text = b"#C Unlike Mine it grows.\nx = 1, y = 1, rule = Other\no!"
    assert "no Other.rule in LIFEPLANE_RULES" in page.refuses("open", text, source="a.rle")


def test_a_cancel_stops_a_file_that_came_before_it_but_not_one_after(page_on):
    page = page_on()
    page.send("open", b"01\n" * 300_000, source="long.txt")
    page.send("cancel")
    page.send("paste", b"2o!", source="text", x=9, y=9)
    replies = [page.inbox["reply"].get(timeout=60).fields for _ in range(3)]
    assert [reply.get("error") for reply in replies] == ["cancelled", None, None]
    assert page.cells() == GLIDER | {(8, 9), (9, 9)}


@pytest.mark.filterwarnings("ignore::lifeplane.formats.LossWarning")
def test_every_offered_rule_and_format_works(page_on):
    page = page_on()
    offers = descriptions.about(0)
    for name, _, _ in offers["formats"]:
        assert lp.parse(page.do("export", format=name).payload.decode()).population == 5
    for name in offers["rules"]:
        page.do("rule", text=name)


def test_a_rule_table_beside_the_file_lasts_through_a_paste_and_a_new_board(page_on, tmp_path):
    (tmp_path / "Mine.rule").write_text(TABLE)
    (tmp_path / "mine.rle").write_text("x = 3, y = 1, rule = Mine\n3o!")
    page = page_on(lp.load(tmp_path / "mine.rle"))
    page.paste(page.do("export", format="rle").payload.decode(), 1, 2)
    page.do("rule", text="Mine:T9,9")
    assert str(page.session.pattern.rule) == "Mine:T9,9"
    assert page.cells() == {(x, y) for x in range(3) for y in (0, 2)}


def test_no_path_that_the_page_names_is_read(page_on, tmp_path, monkeypatch):
    (tmp_path / "Mine.rule").write_text(TABLE)
    (tmp_path / "mine.rle").write_text("3o!")
    monkeypatch.chdir(tmp_path)
    assert lp.Pattern.from_cells([], rule="Mine.rule").rule.states == 2
    page = page_on()
    for rule in ("Mine", "Mine.rule", "./Mine", str(tmp_path / "Mine.rule")):
        page.refuses("rule", text=rule)
        page.refuses("open", f"x = 1, y = 1, rule = {rule}\no!".encode(), source="mine.rle")
    page.refuses("open", name="mine.rle")
    page.refuses("open", b"mine.rle", source="mine.rle")


@pytest.mark.parametrize(
    ("name", "fields", "cause"),
    [
        ("dance", {}, "unknown command"),
        ("clear", {}, "nothing is selected"),
        ("go_to", {"text": "soon"}, "not a count"),
        ("go_to", {"text": "9^999999"}, "limit"),
        ("speed", {"level": 1.5}, "whole number"),
        ("select", {"box": [1, 2, 3]}, "four integers"),
        ("draw", {"x": 0, "y": 0, "offsets": [0], "state": 1}, "pairs"),
        ("draw", {"x": 0, "y": 0, "offsets": [0, 2**70], "state": 1}, "pairs"),
        ("draw", {"x": 0, "y": 0, "offsets": [0, 0], "state": 2}, "state 2"),
        ("draw", {"x": "9" * 5000, "y": 0, "offsets": [0, 0], "state": 1}, "whole number"),
        ("soup", {"width": 10**6, "height": 10**6, "percent": 50, "seed": ""}, "up to"),
        ("export", {"format": "doc"}, "doc"),
        ("open", {"payload": bytes(2 << 20), "source": "large"}, "up to 1 MiB"),
    ],
)
def test_a_bad_command_is_refused_and_changes_nothing(page_on, name, fields, cause):
    assert cause in page_on().refuses(name, **fields)


def test_a_view_past_the_limit_is_refused(page_on):
    with pytest.raises(lp.LifeError, match="limited"):
        page_on().look(width=10**5, height=10**5)


def test_playing_stops_when_the_last_browser_leaves_for_long(page_on, monkeypatch):
    monkeypatch.setattr(session, "_RELOAD_SECONDS", 0)
    page = page_on()
    page.do("toggle")
    page.frame(lambda status: status["playing"])
    page.session.disconnect(page.feed)
    page.feed, page.seen, page.asked = page.session.connect(page.deliver), 0, 0
    assert not page.frame().fields["status"]["playing"]


# Documents and layers


def test_a_paste_on_a_blank_board_keeps_the_chosen_board_and_lands_under_the_pointer(page_on):
    page = page_on(lp.Pattern.from_cells([]))
    page.do("rule", text="Life:T40,30")
    for rule in ("B36/S23", "B36/S23:P8,8"):
        page.paste(f"x = 3, y = 1, rule = {rule}\n3o!", 10, -7)
        assert str(page.session.pattern.rule) == "B36/S23:T40,30"
        assert page.cells() == {(9, -7), (10, -7), (11, -7)}
        page.do("undo")


def test_what_lies_under_a_paste_outlasts_other_edits(page_on):
    page = page_on(lp.named("gosper glider gun"))
    gun = page.cells()
    page.paste("bo$2bo$3o!", 1, 4)
    assert len(page.cells()) < 41
    page.do("draw", x=90, y=90, offsets=[0, 0], state=1)
    page.do("draw", x=90, y=90, offsets=[0, 0], state=0)
    page.do("move", dx=0, dy=20)
    assert page.cells() == gun | {(x, y + 23) for x, y in GLIDER}


def test_moving_during_play_pauses_and_harms_nothing(page_on):
    page = page_on("2o3b2o$2o3b2o!")
    page.do("select", box=[0, 0, 2, 2])
    page.do("toggle")
    for _ in range(10):
        page.do("move", dx=1, dy=0, gesture="a drag")
        assert not page.status()["playing"]
    assert page.cells() == {(x, y) for x in (5, 6, 10, 11) for y in (0, 1)}


# Hexagons

SNOWFLAKE = "x = 5, y = 5, rule = B2/S34H\nobo$b2o$2ob2o$2b2o$2bobo!"


def on_screen(cells):
    """Hexagons' centres as complex numbers, from their mean."""
    points = np.array([complex(x - y / 2, y * 3**0.5 / 2) for x, y in cells])
    return points - points.mean()


@pytest.mark.parametrize(
    ("name", "order", "image"),
    [
        ("rcw", 6, lambda z: z * np.exp(1j * np.pi / 3)),
        ("rccw", 6, lambda z: z * np.exp(-1j * np.pi / 3)),
        ("flip_x", 2, lambda z: -z.conjugate()),
        ("flip_y", 2, lambda z: z.conjugate()),
    ],
)
def test_hexagons_turn_and_flip_as_they_are_seen_and_do_not_creep(page_on, name, order, image):
    far = 10**30
    page = page_on(lp.parse("4o$o$o3bo$bo!", rule="B2/S34H").translate(far, 0))

    def cells():
        return cell_set(page.session.pattern.translate(-far, 0))

    start = cells()
    page.do("select_all")
    for _ in range(order):
        wanted = image(on_screen(cells()))
        page.do("transform", name=name)
        gaps = abs(on_screen(cells())[:, None] - wanted)
        assert gaps.shape == (8, 8)
        assert gaps.min(axis=0).max() < 1e-9
    assert cells() == start


def test_a_snowflake_is_the_same_after_a_turn_or_a_flip(page_on):
    page = page_on(SNOWFLAKE)
    snowflake = page.cells()
    page.do("select_all")
    for name in ("rcw", "rccw", "flip_x", "flip_y"):
        page.do("transform", name=name)
        assert page.cells() == snowflake


# What it says is true.


def trail_of(page):
    generation = str(page.session.pattern.generation)
    page.feed.refresh()
    frame = page.frame(lambda status: status.get("trail") == ["0", generation], trail=True)
    place = frame.fields["trail"]
    rows = np.frombuffer(frame.payload[place["offset"] :], np.uint8).reshape(place["height"], -1)
    marks = np.argwhere(np.unpackbits(rows, axis=1, bitorder="little"))
    return {(x + int(place["x"]), y + int(place["y"])) for y, x in marks.tolist()}


def test_the_trail_outlasts_a_long_jump_and_a_step_back(page_on):
    lived, cells = set(), GLIDER
    for _ in range(40):
        lived, cells = lived | cells, textbook.live_cells(cells)
    in_view = {(x, y) for x, y in lived if max(x, y) < 8}
    page = page_on()
    for generation in (12_000, 11_999):
        page.run_to(generation)
        assert trail_of(page) == in_view


def test_the_graph_is_the_true_curve_at_any_speed_and_after_going_back(page_on):
    page = page_on(lp.named("acorn"))
    page.do("speed", level=13)
    lines = []
    for generation in (5206, 20000, 5206):
        page.run_to(generation)
        graph = page.status()["graph"]
        # The acorn's published peak.
        assert (graph["first"], graph["most"], len(graph["lines"])) == ("0", "1057", 1)
        lines += graph["lines"]
    assert lines[0] == lines[2]
    assert [1000 * 4408 // 5206, 1000] in lines[0]


def test_a_growing_pattern_is_recorded_only_while_that_is_cheap(page_on, monkeypatch):
    monkeypatch.setattr(player, "_RECORDED_IN_A_JUMP", 4000 * 1100)
    page = page_on(lp.named("gosper glider gun"))
    page.run_to(4000)
    recorded, end = page.status()["graph"]["lines"]
    assert 0 < recorded[-1][0] < 1000
    assert end == [[1000, 1000]]


def test_identify_says_at_which_generation_a_pattern_settles(page_on):
    page = page_on(lp.named("r-pentomino"))
    page.run_to(800)
    answer = page.do("identify").fields
    # The R-pentomino's published lifespan.
    assert answer["facts"]["Settles at"] == "generation 1,103"
    assert "at generation 1,103" in answer["summary"]
    assert "303" not in str(answer["facts"]) + answer["summary"]


def test_states_that_would_change_their_meaning_get_an_offer(page_on):
    page = page_on("x = 3, y = 1, rule = 345/2/4\nABC!")
    assert "changes 2 of the 3 cells" in page.refuses("rule", text="LifeHistory")
    page.do("rule", text="LifeHistory", convert=True)
    assert page.session.pattern.states().tolist() == [1]
    dying = b"x = 2, y = 1, rule = 345/2/4\nAC!"
    assert "mean something else" in page.refuses("paste", dying, source="text", x=0, y=9)
    page.do("undo")
    page.do("rule", text="23/3/5")
    page.do("rule", text="LifeHistory", keep=True)
    page.do("rule", text="B36/S23Super")
    assert page.session.pattern.states().tolist() == [1, 2, 3]
