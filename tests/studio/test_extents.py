"""How much a picture and a selection cover."""

import pytest
from support import cell_set

import lifeplane as lp


@pytest.mark.parametrize(("length", "zoom", "sent"), [(1024, 0, (16, 6)), (8, 2, (2, 2))])
def test_following_sends_no_more_pixels_than_the_view_has_or_shows(page_on, length, zoom, sent):
    """The view is 16 pixels wide."""
    picture = page_on(f"{length}o!").frame(follow=True, zoom=zoom).fields["picture"]
    assert (picture["width"], picture["zoom"]) == sent


def test_a_turned_selection_of_hexagons_closes_in_on_its_cells(page_on):
    page = page_on(lp.parse("5o!", "B2/S34H"))
    page.do("select", box=(-1, -1, 9, 3))
    page.do("transform", name="rcw")
    xs, ys = zip(*cell_set(page.session.pattern), strict=True)
    assert page.status()["selection"] == [str(min(xs)), str(min(ys)), "5", "5"]


def test_an_empty_selection_of_hexagons_turns_without_changing(page_on):
    page = page_on(lp.parse("5o!", "B2/S34H"))
    page.do("select", box=(0, 2, 4, 3))
    page.do("transform", name="rcw")
    assert page.status()["selection"] == ["0", "2", "4", "3"]
