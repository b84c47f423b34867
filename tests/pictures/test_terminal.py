import asyncio
import unicodedata

import numpy as np
import pytest

import lifeplane as lp
from lifeplane.core.geometry import Box
from lifeplane.raster.painter import OUTSIDE
from lifeplane.rules import parse_rule
from lifeplane.storage import Blocks
from lifeplane.textbook import live_cells
from lifeplane.view.player import Player
from lifeplane.view.terminal.camera import Camera
from lifeplane.view.terminal.glyphs import draw

TerminalApp = pytest.importorskip("lifeplane.view.terminal.app").TerminalApp

GLIDER = {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}
# Braille numbers its dots down the left and then the right, with the last row added later.
DOTS = dict(zip("14253678", [(x, y) for y in range(4) for x in range(2)], strict=True))


def drive(pattern, script, size=(80, 24), **options):
    async def run():
        with Player(pattern) as player:
            viewer = TerminalApp(player, **options)
            async with viewer.run_test(size=size) as pilot:
                await pilot.pause()
                await script(viewer, pilot)

    asyncio.run(run())


async def press(viewer, pilot, *keys):
    await pilot.press(*keys)
    assert await asyncio.to_thread(viewer.player.wait, 90)
    viewer.show_latest()
    await pilot.pause()


def line(viewer, name):
    return str(viewer.query_one(name).render())


def on_screen(viewer):
    """The black cells, read back from the characters and their colours."""
    camera = viewer.cells.camera
    viewport, scale, *_ = camera.framing
    pixels = set()
    for row in range(camera.rows):
        strip = viewer.cells.render_line(row)
        assert strip.cell_length == viewer.size.width
        signs = [(sign, segment.style) for segment in strip for sign in segment.text]
        for column, (sign, style) in enumerate(signs):
            name = unicodedata.name(sign)
            if name.startswith("BRAILLE"):
                dots = [DOTS[number] for number in name.split("-")[1]]
                pixels |= {(2 * column + x, 4 * row + y) for x, y in dots}
                continue
            for half, block in enumerate("▀▄"):
                colour = style.color if sign in (block, "█") else style.bgcolor
                if colour.triplet == (0, 0, 0):
                    pixels.add((column, 2 * row + half))
    return {(viewport.x + x // scale, viewport.y + y // scale) for x, y in pixels}


def test_stepping_going_back_and_resetting():
    async def script(viewer, pilot):
        assert on_screen(viewer) == GLIDER
        await press(viewer, pilot, "space", "space", "space")
        assert on_screen(viewer) == live_cells(live_cells(live_cells(GLIDER)))
        assert "gen 3  pop 5" in line(viewer, "#status")
        await press(viewer, pilot, "b")
        assert on_screen(viewer) == live_cells(live_cells(GLIDER))
        await press(viewer, pilot, "R")
        assert on_screen(viewer) == GLIDER

    drive(lp.Pattern.from_cells(GLIDER), script)


def test_playing_pausing_and_speed():
    async def script(viewer, pilot):
        await pilot.press("minus", "plus", "plus", "plus", "plus", "enter")
        async with asyncio.timeout(90):
            while "gen 0 " in line(viewer, "#status"):
                await pilot.pause(0.05)
        assert "playing" in line(viewer, "#status")
        await press(viewer, pilot, "enter")
        assert "paused" in line(viewer, "#status")
        assert "2 gen/frame" in line(viewer, "#status")
        paused_at = viewer.cells.pattern.generation
        await press(viewer, pilot, "n")
        assert viewer.cells.pattern.generation == paused_at + 2

    drive(lp.Pattern.from_cells(GLIDER), script)


def test_every_zoom_down_to_braille_shows_the_same_cells():
    soup = np.random.default_rng(1).integers(0, 2, (7, 9))
    cells = {(x - 10**25, y) for y, x in np.argwhere(soup).tolist()}

    async def script(viewer, pilot):
        await press(viewer, pilot, "]", "]", "]")
        for label in ("1:4", "1:2", "1:1", "1:1"):
            assert line(viewer, "#scale").endswith(label)
            assert on_screen(viewer) == cells
            await press(viewer, pilot, "[")
        assert line(viewer, "#scale").endswith("2:1")

    drive(lp.Pattern.from_array(soup).translate(-(10**25), 0), script)


def test_panning_and_fitting():
    async def script(viewer, pilot):
        home = viewer.cells.camera
        await press(viewer, pilot, "right", "down")
        assert viewer.cells.camera.x > home.x
        assert viewer.cells.camera.y > home.y
        await press(viewer, pilot, "left", "up")
        assert viewer.cells.camera == home
        await press(viewer, pilot, *["up"] * 8)
        assert on_screen(viewer) == set()
        await press(viewer, pilot, "f")
        assert on_screen(viewer) == GLIDER

        await pilot.mouse_down("CellView", (10, 5))
        await pilot.hover("CellView", (18, 8))
        await pilot.mouse_up("CellView", (18, 8))
        assert viewer.cells.camera == home._replace(x=home.x - 4, y=home.y - 3)

    drive(lp.Pattern.from_cells(GLIDER), script)


def test_going_to_a_generation_while_following():
    async def script(viewer, pilot):
        await press(viewer, pilot, "l", "g", *"4q", "enter")
        assert "not a count" in str(viewer.screen.query_one("Label").render())
        await press(viewer, pilot, "backspace", *"e30", "enter")
        assert on_screen(viewer) == {(x + 10**30, y + 10**30) for x, y in GLIDER}
        assert "gen 4.0000e30" in line(viewer, "#status")
        assert "following" in line(viewer, "#scale")
        await press(viewer, pilot, "left")
        assert "following" not in line(viewer, "#scale")

    drive(lp.Pattern.from_cells(GLIDER), script)


def test_escape_stops_a_step_that_would_never_end():
    soup = np.random.default_rng(1).integers(0, 2, (256, 256))

    async def script(viewer, pilot):
        await pilot.press("g", *"1e15", "enter")
        await pilot.pause()
        assert viewer.player.status.busy
        await press(viewer, pilot, "escape")
        assert "paused" in line(viewer, "#status")

    drive(lp.Pattern.from_array(soup, rule="B2/S", boundary="torus"), script)


def test_following_zooms_out_as_a_pattern_grows_and_back_in_on_a_reset():
    async def script(viewer, pilot):
        await press(viewer, pilot, "g", *"1103", "enter")
        assert viewer.cells.camera.framing.viewport.box.encloses(viewer.cells.pattern.bounding_box)
        await press(viewer, pilot, "r")
        assert on_screen(viewer) == r_pentomino

    r_pentomino = {(1, 0), (2, 0), (0, 1), (1, 1), (1, 2)}
    drive(lp.Pattern.from_cells(r_pentomino), script, follow=True)


@pytest.mark.parametrize("no_colour", [False, True])
def test_help_themes_and_resizing(no_colour, monkeypatch):
    if no_colour:
        monkeypatch.setenv("NO_COLOR", "1")

    async def script(viewer, pilot):
        await press(viewer, pilot, "h")
        assert "Fit" in viewer.export_screenshot()
        await press(viewer, pilot, "escape", "t")
        assert viewer.cells.render_line(0).text.strip() == ""
        assert max(next(iter(viewer.cells.render_line(0))).style.bgcolor.triplet) < 40
        await press(viewer, pilot, "t")
        for size in [(1, 1), (3, 3), (201, 61), (33, 12)]:
            await pilot.resize_terminal(*size)
            await press(viewer, pilot, "f")
        assert viewer.cells.camera[:2] == (33, 10)
        assert on_screen(viewer) == GLIDER

    drive(lp.Pattern.from_cells(GLIDER), script)


@pytest.mark.parametrize("height", [5, 6, 7])
def test_a_board_shows_its_edges(height):
    rule = parse_rule(f"B3/S23:P9,{height}")
    states = np.random.default_rng(height).integers(0, 2, (height, 9), np.uint8)
    camera = Camera(20, 6)
    glyphs = draw(Blocks.from_array(states, -4, -(height // 2)), rule, camera, "light")
    signs = np.vectorize(chr)(glyphs.signs)
    halves = [np.where(np.isin(signs, [half, "█"]), glyphs.front, glyphs.back) for half in "▀▄"]
    expected = np.full((12, 20), OUTSIDE)
    expected[6 - height // 2 :][:height, 6:15] = states
    np.testing.assert_array_equal(np.stack(halves, axis=1).reshape(12, 20), expected)


def test_a_name_stays_text():
    async def script(viewer, pilot):
        assert line(viewer, "#title").startswith("[red]x[/] ")
        assert "\x1b" not in line(viewer, "#title")

    drive(lp.parse("#N [red]x[/] \x1b[2J\nx = 3, y = 1\n3o!"), script)


@pytest.mark.parametrize("braille", [True, False])
@pytest.mark.parametrize("box", [Box(0, 0, 1, 1), Box(-50, 7, 100, 3), Box(-(9**70), 0, 5, 9**80)])
def test_a_fitted_camera_holds_the_box_closely(box, braille):
    seen = Camera(80, 22, braille=braille).fitted(box).framing.viewport.box
    assert seen.encloses(box)
    assert seen.width <= max(40, 3 * box.width) or seen.height <= 3 * box.height


def test_zooming_holds_the_cell_under_the_pointer():
    camera = Camera(80, 20, x=1000, y=1000, level=3).zoomed(-1, column=50, row=15)
    assert (camera.x + 10 * 4, camera.y + 10 * 4) == (1000 + 10 * 8, 1000 + 10 * 8)
