import base64
import io
import re
import sqlite3
from contextlib import closing
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

import lifeplane as lp
from lifeplane.cli.main import main
from lifeplane.runtime.context import Context
from lifeplane.soup_search import report
from lifeplane.soup_search.counting import count_soups
from lifeplane.soup_search.results import census_from
from lifeplane.soup_search.soups import checked_search

MARKUP = '<script>alert(1)</script><img src="x">&amp;'


class Page(HTMLParser):
    """Each row of the tables as its texts and its pictures, and every tag and address."""

    def __init__(self, html):
        super().__init__()
        self.rows, self.tags, self.addresses = [([], [])], set(), []
        self.feed(html)
        self.text = " ".join(text for texts, _ in self.rows for text in texts)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for key, value in attributes if key in ("src", "href")]
        if tag == "tr":
            self.rows.append(([], []))
        if tag == "img":
            self.rows[-1][1].append(self.addresses[-1])

    def handle_data(self, data):
        self.rows[-1][0].append(data)


def dark_area(address):
    picture = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))
    return (np.asarray(picture.convert("L")) < 100).sum()


def test_the_page_shows_each_object_and_a_soup_that_makes_it(tmp_path):
    path = tmp_path / "found.html"
    assert main(["census", "--soups", "200", "--seed", "abc", "--report", str(path)]) == 0
    page, result = Page(path.read_text(encoding="utf-8")), lp.census(200, "abc")
    assert all(address.startswith("data:image/png;") for address in page.addresses)
    rows = {texts[1]: (texts, pictures) for texts, pictures in page.rows if len(pictures) == 2}
    assert list(rows) == list(result.counts)
    for apgcode, ((_, _, count, _, number, rle, *_), _) in rows.items():
        assert (count, number) == (f"{result.counts[apgcode]:,}", str(result.samples[apgcode]))
        assert np.array_equal(lp.parse(rle).to_array(), result.sample(apgcode).to_array())
    tub, boat, ship = (dark_area(rows[code][1][0]) for code in ("xs4_252", "xs5_253", "xs6_356"))
    assert tub / 4 == boat / 5 == ship / 6 > 0
    assert f"{result.longest_lived[0][1]:,}" in page.text


def test_a_seed_and_an_edited_state_file_stay_text(tmp_path):
    state = tmp_path / "s.db"
    lp.census(1, MARKUP, state=state)
    with closing(sqlite3.connect(state)) as database, database:
        database.execute("INSERT INTO objects VALUES (?, 1, 0)", ("xs" + MARKUP,))
    result = lp.census(1, state=state)
    for page in map(Page, (result.to_html(), result._repr_html_())):
        assert "script" not in page.tags
        assert "x" not in page.addresses
        assert page.text.count(MARKUP) == 3  # the seed, the code, and the kind read from the code


def test_a_notebook_shows_only_so_many_kinds(monkeypatch):
    monkeypatch.setattr(report, "_MAX_NOTEBOOK_ROWS", 2)
    result = lp.census(50, "abc")
    page = Page(result._repr_html_())
    assert re.findall(r"x[spq]\d+_\w+", page.text) == list(result.counts)[:2]
    assert f"And {len(result.counts) - 2} rarer kinds" in page.text
    assert not page.tags & {"style", "html"}


def test_an_object_with_no_name_is_given_its_kind():
    assert re.search(r"\(period-(\d+) oscillator\) +xp\1_", str(lp.census(20, "abc", "B36/S125")))


def test_it_says_what_an_unsettled_soup_grows():
    search = checked_search("x", "B3/S23", "C1")
    result = census_from(search, count_soups(search, range(134135, 134136), Context()), list)
    switch_engine = "period 288 and speed c/12 diagonal"
    assert switch_engine in result.growth[134135] == result.to_json()["growth"]["134135"]
    assert switch_engine in str(result)
    assert switch_engine in Page(result.to_html()).text


def test_growth_that_identify_cannot_explain_is_measured():
    result = lp.census(1, "abc", "B3/S12345")
    age, cells = re.search(
        r"after ([\d,]+) generations it has ([\d,]+) cells", str(result)
    ).groups()
    assert (
        f"{lp.census_soup(0, 'abc', 'B3/S12345')[int(age.replace(',', ''))].population:,}" == cells
    )


@pytest.mark.parametrize(
    ("name", "message"), [("missing/r.html", "no folder"), ("s.db", "overwrite the state file")]
)
def test_a_report_that_cannot_be_written_is_refused_first(tmp_path, capsys, name, message):
    files = ["--state", str(tmp_path / "s.db"), "--report", str(tmp_path / name)]
    assert main(["census", "--soups", "1", *files]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
