import io

import numpy as np
import pytest
from PIL import Image

from lifeplane.errors import InputError
from lifeplane.raster import THEMES, palette, steady_background, text_picture, thumbnail_png
from lifeplane.rules import LIFE, parse_rule
from lifeplane.storage import Blocks

GLIDER = np.array([[0, 1, 0], [0, 0, 1], [1, 1, 1]], np.uint8)
BLACK, WHITE = [0, 0, 0], [255, 255, 255]


def opened(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))


def test_text_shows_a_character_a_cell():
    assert text_picture(Blocks.from_array(GLIDER, 10**30, -5), LIFE) == ".O.\n..O\nOOO"
    assert text_picture(Blocks.empty(), LIFE) == ""


def test_text_shows_a_small_board_whole():
    picture = text_picture(Blocks.from_array(GLIDER, -1, -1), parse_rule("B3/S23:T6,4"))
    assert picture == "......\n...O..\n....O.\n..OOO."


def test_text_uses_the_letters_of_rle_for_states():
    cells = Blocks.from_array(np.array([[1, 0, 2, 24, 25, 99]], np.uint8))
    assert text_picture(cells, parse_rule("23/3/100")) == "A.BX**"


def test_text_of_a_large_pattern_is_a_density_map_with_its_scale():
    array = np.zeros((32, 64), np.uint8)
    array[:16, :16] = array[31, 63] = 1
    picture = text_picture(Blocks.from_array(array), LIFE, columns=8, rows=3)
    assert picture == "@@\n       .\n(a character is 8 x 16 cells)"


def test_text_of_a_tall_pattern_packs_two_rows_to_a_line():
    picture = text_picture(Blocks.from_array(np.ones((6, 2), np.uint8)), LIFE, rows=4)
    assert picture == "@@\n@@\n@@\n(a character is 1 x 2 cells)"


def test_live_cells_are_black_on_white_unless_the_plane_is_alive():
    assert palette(LIFE).states[:2].tolist() == [WHITE, BLACK]
    assert palette(LIFE, background=1).states[:2].tolist() == [BLACK, WHITE]
    assert palette(LIFE, background=1).shades[[0, 255]].tolist() == [BLACK, WHITE]


@pytest.mark.parametrize("theme", THEMES)
@pytest.mark.parametrize("name", ["345/2/4", "23/3/25", "WireWorld", "LifeHistory"])
def test_states_stand_out_from_the_paper_and_from_each_other(name, theme):
    rule = parse_rule(name)
    colours = palette(rule, theme).states[: rule.states].astype(int)
    assert len(np.unique(colours, axis=0)) == rule.states
    assert (np.abs(colours[1:] - colours[0]).sum(axis=1) > 100).all()


@pytest.mark.parametrize("theme", THEMES)
def test_the_faintest_shade_is_plain_and_denser_is_never_fainter(theme):
    shades = palette(LIFE, theme).shades.astype(int)
    contrast = np.abs(shades - shades[0]).sum(axis=1)
    assert contrast[1] > 180
    assert (np.diff(contrast) >= 0).all()


def test_an_unknown_theme_is_refused():
    with pytest.raises(InputError, match="light, dark"):
        palette(LIFE, "sepia")


@pytest.mark.parametrize(("rule", "background"), [("B3/S23", 0), ("B03/S23", 0), ("B03/S238", 1)])
def test_moving_pictures_never_flash(rule, background):
    assert steady_background(parse_rule(rule)) == background


def test_thumbnail_shows_the_cells():
    image = opened(thumbnail_png(Blocks.from_array(GLIDER, -(10**30), 4), LIFE))
    cell = len(image) // 5
    centres = image[cell // 2 :: cell, cell // 2 :: cell, 0]
    np.testing.assert_array_equal(centres == 0, np.pad(GLIDER, 1))


@pytest.mark.parametrize("reach", [0, 100, 470, 479, 480, 10**15])
def test_thumbnail_stays_small_and_shows_both_ends(reach):
    cells = Blocks.from_coordinates(np.array([[0, 0], [reach, reach]]))
    image = opened(thumbnail_png(cells, LIFE))
    assert max(image.shape) <= 480
    inked = image[..., 0] < 128
    middle = len(image) // 2
    assert inked[:middle, :middle].any()
    assert inked[middle:, middle:].any()
