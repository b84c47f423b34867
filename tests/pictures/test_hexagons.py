"""Hexagonal rules are drawn in hexagons."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageSequence
from support import cell_set

import lifeplane as lp

ROW = 3**0.5 / 2
RULE = "B2/S34H"
SHAPE = lp.parse("4o$o$o3bo$bo!", rule=RULE)


def centres(cells, drawn, scale):
    """Where cells should be, with the middle of the box in the middle of the picture."""
    box = drawn.box
    x, y = (np.array(sorted(cells)) - (box.x + (box.width - 1) / 2, box.y + (box.height - 1) / 2)).T
    return np.stack([(x - y / 2) * scale + drawn.width / 2, y * ROW * scale + drawn.height / 2], 1)


def assert_shows(image, cells, drawn, scale):
    """A hexagon is the points that lie within half its width of its centre, along three axes."""
    ink = np.asarray(image.convert("L")) < 100
    pixels = np.stack(np.meshgrid(*(np.arange(side) + 0.5 for side in image.size)), -1)
    axes = np.array([(1, 0), (0.5, ROW), (-0.5, ROW)])
    offsets = pixels[:, :, None] - centres(cells, drawn, scale)
    reach = abs(offsets @ axes.T).max(axis=-1).min(axis=-1) / (scale / 2)
    assert ink[reach < 0.999].all()
    assert not ink[reach > 1.001].any()
    assert ink.sum() == pytest.approx(len(cells) * ROW * scale**2, rel=0.1)


@pytest.mark.parametrize("scale", [5, 16])
def test_a_picture_and_each_frame_of_a_gif_show_hexagons(tmp_path, scale):
    drawn = lp.render(SHAPE, tmp_path / "a.png", scale=scale, box=SHAPE.bounding_box)
    with Image.open(tmp_path / "a.png") as image:
        assert_shows(image, cell_set(SHAPE), drawn, scale)
    drawn = lp.render(SHAPE, tmp_path / "a.gif", 3, scale=scale)
    with Image.open(tmp_path / "a.gif") as image:
        for generation, frame in enumerate(ImageSequence.Iterator(image)):
            assert_shows(frame, cell_set(SHAPE[generation]), drawn, scale)
    assert generation == 3


def test_an_svg_has_each_hexagon_s_six_corners(tmp_path):
    cells = {(0, 0), (3, 1), (1, 4)}
    drawn = lp.render(lp.Pattern.from_cells(cells, rule=RULE), tmp_path / "a.svg", scale=10)
    group = ElementTree.parse(tmp_path / "a.svg").find("{*}g")
    across, _, _, down, left, top = map(float, group.get("transform")[7:-1].split())
    corners = []
    for x, y, rest in re.findall(r"M(-?\d+) (-?\d+)([^z]*)", group.find("{*}path").get("d")):
        steps = np.array(re.findall(r"-?\d", rest.replace("v", "l0 ")), int).reshape(-1, 2)
        points = np.cumsum([(int(x), int(y)), *steps], axis=0)
        corners.append(10 * (points * (across, down) + (left, top)))
    middles = np.array(sorted(np.mean(corners, axis=1).tolist()))
    assert np.allclose(middles, sorted(centres(cells, drawn, 10).tolist()), atol=0.01)
    radii = np.linalg.norm(corners - np.mean(corners, axis=1, keepdims=True), axis=2)
    assert radii.shape == (3, 6)
    assert np.allclose(radii, 10 / 3**0.5)


@pytest.mark.parametrize("spacing", [3, 3000])
def test_no_cell_is_lost_at_a_pixel_a_cell_or_less(tmp_path, spacing):
    chance = np.random.default_rng(1)
    for size in (200, 201, 333):
        cells = {tuple(spacing * at) for at in chance.integers(0, 40, (300, 2))}
        pattern = lp.Pattern.from_cells(cells, rule=RULE)
        options = {"scale": 1, "box": pattern.bounding_box} if spacing == 3 else {"size": size * 3}
        drawn = lp.render(pattern, tmp_path / "a.png", **options)
        assert max(drawn.width, drawn.height) <= size * 3
        with Image.open(tmp_path / "a.png") as image:
            ink = np.pad(np.asarray(image.convert("L")) < 250, 1)
        # Each cell is one speck, of one pixel or two.
        touches = ink[:-2, :-2] | ink[:-2, 1:-1] | ink[:-2, 2:] | ink[1:-1, :-2]
        assert (ink[1:-1, 1:-1] & ~touches).sum() == len(cells)


@pytest.mark.parametrize("name", ["a.png", "a.gif"])
def test_a_board_is_a_parallelogram_with_grey_all_round(tmp_path, name):
    lp.render(lp.parse("o!", rule=f"{RULE}:T10,12"), tmp_path / name, scale=20)
    with Image.open(tmp_path / name) as image:
        paper = np.asarray(image.convert("L")) == 255
    assert paper.sum() == pytest.approx(119 * ROW * 20**2, rel=0.01)
    rows = [np.flatnonzero(row) for row in paper if row.sum() == 200]
    assert rows[0][0] - rows[-1][0] == pytest.approx(11 * 10, abs=1)
