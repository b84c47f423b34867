"""Zips, as Golly ships them and as people make them."""

import gzip
import io
import random
import zipfile
from contextlib import suppress

import pytest

import lifeplane as lp
from lifeplane import formats
from lifeplane.core import files
from lifeplane.errors import InputError, LimitError

GLIDER = "x = 3, y = 3\nbo$2bo$3o!\n"
BAR = "x = 3, y = 1, rule = Fall\n3o!\n"
# Each cell takes the state of the one above it, or with `c` of the one to its right.
TABLE = "n_states:2\nneighborhood:vonNeumann\nsymmetries:none\nvar a={0,1}\n"
TABLE += "var b={a}\nvar c={a}\nvar d={a}\nvar e={a}\na,b,c,d,e,"
FALLS, DRIFTS = (f"@RULE Fall\n@TABLE\n{TABLE}{cell}\n" for cell in "bc")
CLUTTER = {
    "README.txt": "1\n2 3\nSee below.",
    "notes.txt": "It is a glider.",
    "init.py": "open('ran', 'w')\nboard = [[1, 1]]",
    "__MACOSX/._a.rle": "\0\5",
    "view.png": b"\x89PNG",
    "folder/": "",
}


def zipped(members, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(members):
        (tmp_path / "a.zip").write_bytes(zipped(members))
        return tmp_path / "a.zip"

    return save


@pytest.mark.parametrize(
    "members",
    [{"a.rle": GLIDER}, {"x/y/glider": GLIDER}, {"a.rle.gz": gzip.compress(GLIDER.encode())}],
)
def test_a_zip_of_one_pattern_is_that_pattern(saved, tmp_path, members):
    assert lp.load(saved(members | CLUTTER)) == lp.parse(GLIDER)
    assert formats.read(zipped(members)).cells.population == 5
    assert [path.name for path in tmp_path.iterdir()] == ["a.zip"]


@pytest.mark.parametrize(
    "rules",
    [
        {"x/y/Fall.rule": FALLS, "x/Fall.rule": DRIFTS},
        {"Fall.rule": FALLS, "z/Fall.rule": DRIFTS},
        {"Rules/Fall.rule": FALLS},
        {"Fall.table": f"{TABLE}b"},
        {"x/y/Fall.table": f"{TABLE}b", "z/Fall.rule": DRIFTS},
    ],
)
def test_the_nearest_rule_file_counts_and_is_saved_with_the_pattern(saved, tmp_path, rules):
    (tmp_path / "Fall.rule").write_text(DRIFTS)
    lp.load(saved({"x/y/bar.rle": BAR} | rules)).save("b.rle")
    assert lp.load("b.rle")[2].bounding_box == (0, 2, 3, 1)


def test_a_path_names_one_of_several(saved):
    path = saved({"in/a.rle": GLIDER, "in\\b.rle": BAR, "Fall.rule": FALLS})
    assert lp.load(path / "in/a.rle", "Fall")[1] == lp.parse(
        GLIDER, lp.load("a.zip/in/b.rle").rule
    ).translate(0, 1)
    with pytest.raises(InputError, match=r"2 patterns; name one, as in a\.zip/in/a\.rle"):
        lp.load("a.zip")
    with pytest.raises(InputError, match=r"a\.zip/in/c\.rle: no such file"):
        lp.load("a.zip/in/c.rle")


def with_password(data):
    at = data.index(b"PK\1\2") + 8
    return data[:at] + b"\1" + data[at + 1 :]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (zipped({}), "holds no pattern"),
        (zipped(CLUTTER), "scripts in it are never run"),
        (zipped({"a.rle": GLIDER})[:-9], "damaged or cut off"),
        (zipped({"a.rle": GLIDER}, zipfile.ZIP_STORED).replace(b"2bo", b"3bo"), "damaged"),
        (with_password(zipped({"a.rle": GLIDER})), "needs a password"),
        (zipped({"a.rle": GLIDER}, zipfile.ZIP_BZIP2), "only deflated"),
        (zipped({"a.rle": zipped({"b.rle": GLIDER})}), "a zip archive"),
        (zipped({"a.rle": "x = 1, y = 1\n?!"}), "mine/a.rle, line 2"),
        (zipped({"a.rle": BAR, "Fall.rule": "@TABLE\nbroken"}), "mine/Fall.rule, line 2"),
        (zipped({"a.rle": BAR, "x/Fall.rule": FALLS, "y/Fall.rule": DRIFTS}), "different files"),
        (zipped({"[Content_Types].xml": "<a/>"}), "a spreadsheet"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_zip_that_cannot_be_used_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        formats.read(data, "mine")


def test_the_limit_counts_unpacked_bytes(saved, monkeypatch):
    path = saved({"a.rle": GLIDER + " " * 6000, "b.rle": GLIDER + " " * 3000})
    monkeypatch.setattr(files, "MAX_FILE_SIZE", 5000)
    assert lp.load(path / "b.rle").population == 5
    for name in (path, path / "a.rle"):
        with pytest.raises(LimitError, match="without compression"):
            lp.load(name)


def test_a_damaged_zip_is_read_or_refused():
    dice, whole = random.Random(1), zipped({"a/bar.rle": BAR, "Fall.rule": FALLS, "notes": "Hi"})
    for _ in range(1500):
        data = bytearray(whole)
        for _ in range(dice.randint(1, 3)):
            data[dice.randrange(4, len(data))] = dice.choice([0, 255, dice.randrange(256)])
        with suppress(InputError):
            assert formats.read(data).cells.population == 3
