"""What can't be read gets its place and its cause, and is never taken for something else."""

import gzip

import pytest
from formats.samples import CLEAN

from lifeplane import formats
from lifeplane.errors import InputError

RLE = "x = 3, y = 3\n"
MC = "[M2]\n.**$*$\n"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "it is empty"),
        (" \n\n", "it is empty"),
        ("#N Only a name\n", "no pattern"),
        ("Dear reader,\n...\nthere is nothing here.\n", "no pattern"),
        ("Chapter\n1\nIt was a dark night.\n", "no pattern"),
        ("<html>\n<h1>404</h1>\n<p>101</p><code>1</code></html>", "web page with no pattern"),
        ("\n@RULE Mine\n@TABLE\nn_states:2\n0,1,1,0,0,1\n", "rule file"),
        (b"PK\x03\x04rest", "zip is damaged"),
        ("local g = golly()\ng.new()\n", "a script for Golly"),
        ('import golly as g\nx = g.parse("""\n2o$3b?o\n""")', "a script for Golly"),
        ("Notes\n3k 7z 12q\n", "no pattern"),
        ("Notes\n%&/\n", "line 2: '%&/' starts no pattern in a known format"),
        (b"\x89PNG\r\n", "a picture"),
        (bytes(range(7, 200)) + b"\0o!", "binary"),
        (gzip.compress(b"3o!", mtime=0)[:-4], "gzip data ends early"),
        (gzip.compress(b"3o!", mtime=0)[:-8] + 8 * b"x", "gzip data is damaged"),
        (RLE + "bo$\n2b?$3o!", "line 3: '\\?' is not a cell"),
        (RLE + "bo$2bé$3o!", "line 2: 'é' is not a cell"),
        (RLE + "bo$2bo$3", "line 2: the last run count has no cell after it"),
        (RLE + "bo$2bo$2o0!", "line 2: the last run count has no cell after it"),
        ("bo$2bo$3!", "line 1: the last run count has no cell after it"),
        (RLE + "bo$2bo$ob", "line 2: the file ends inside a row, after dead cells"),
        ("x = 3, y = 2, rule = /2/3\nAB$A.\n", "line 2: the file ends inside a row"),
        ("3o$b", "line 1: the file ends inside a row"),
        ("#B a\n**\n#E\n#B b\n***\n#E", "line 4: this is a library"),
        ("#P 0 0\n**\n#I gun.life 10 -4 1", "line 3: #I includes another pattern"),
        (2 * CLEAN["life105"], "line 9: a second pattern"),
        (2 * CLEAN["life106"], "line 11: a second pattern"),
        (2 * CLEAN["mcell"], "line 6: a second pattern"),
        ("! a\n2k8h@!\n3O\n2.0O", "line 4: a dblife row"),
        (f"! a\n! b\n2k8h@!\n3O\n{10**16}.O", "line 5: this run count is too large"),
        ("! a\n2k8h@!\n3O\n5\nO", "line 4: a dblife row"),
        ("! a\n2k8h@!\n3O\n5j@!\nO", "line 4: '5j@!' starts a second object"),
        ("!Name: a\n.O\nOO3.O", "line 3: a row is made of"),
        ("# old\nn_states:2\nneighborhood:Moore\nsymmetries:none\n0,1,1,0,0,1", "rule file"),
        ("num_states=2\nnum_neighbors=4\nnum_nodes=1\n1 0 1", "rule file"),
        ("#MCell 4\n#GAME Rules table\n#RULE 1,0,0,0,0,0,1\n#L A", "line 2: .*'Rules table'"),
        (RLE + "bo$2bo\n", "line 2: the file ends after 2 of its 3 rows"),
        (RLE, "line 1: the file ends after 0 of its 3 rows"),
        (RLE + "b0o$2bo$3o!", "line 2: the run count before 'o' is 0"),
        (RLE + "AB$2A$3A!", "line 2: 'B' .* no state 2"),
        ("x = 1, y = 1, rule = /2/30\npG!", "line 2: 'pG' .* no state 31"),
        ("x = 1, y = 1, rule = /2/256\nyP!", "line 2: 'yP' .* no state 256"),
        ("x = 1, y = 1, rule = /2/30\np!", "line 2: 'p' is not a cell"),
        ("x = 3, y = three\n3o!", "line 1: y must be a whole number"),
        ("x = 3, y = 1, B36/S23\n3o!", "line 1: y must be a whole number"),
        ("x = 3, y = 1, rul = B36/S23\n3o!", "line 1: unknown key 'rul'"),
        ("#C\nx = 3, y = 1, rule = B9/S23\n3o!", "line 2: .*B9/S23"),
        ("#CXRLE Pos=1\n3o!", "line 1: a position is two integers"),
        ("#CXRLE Gen=-1\n3o!", "line 1: a generation is a whole number"),
        ("#CXRLE Pos=4,0\nx = 3, y = 1, rule = B3/S23:T9,9\n3o!", r"at \(4, 0\) lies outside"),
        ("Hello\n[code]\nx = 3, y = 1\n3?![/code]", "line 4: "),
        ("b2o2?o$o3bo\n2$3obo!", "line 1: .*'b2o2.o"),
        ("b2o2?o$o3bo and\n2$3obo!", "line 1: "),
        ("[?,1,1]\n[1,0,0]", "line 1: a cell is 0 or 1"),
        ("[1,0],[0,1]]", "line 1: a cell is 0 or 1"),
        ("#MCell 4\n#L A$\nL AA$", "line 3: a line starts with a tag"),
        (".O.\n.0O\nOOO", "line 2: a row is made of"),
        (".0.\n..O\nOOO", "line 1: a row is made of"),
        ("Q.O\n..O\nOOO", "line 1: a row is made of"),
        (".O.\n..O\nOOQ", "line 3: a row is made of"),
        (".O. is the first row\n..O\nOOO", "line 1: .* may be a row of cells"),
        ("0110 is the first row\n0110", "line 1: .* may be a row of cells"),
        (".O.\nand then\nOOO", "line 2: 'and then' stands between"),
        (".O.\n..O\nOOO and so forth, as before", "line 3: .* may be a row of cells"),
        ("#Life 1.05\n#P 1\n**", "line 2: a position is two integers"),
        ("#Life 1.05\n#P 1 1\n*+*", "line 3: a row is made of"),
        ("#Life 1.06\n1 2\n1 2 3", "line 3: a line needs two integers"),
        ("#Life 1.06\n1 2\n1.5 2", "line 3: a line needs two integers"),
        ("#Life 1.06\n1 2\n3 4 is the last cell", "line 3: a line needs two integers"),
        ("#Life 1.06\n#R 23/3:P4,4\n9 9", "lies outside"),
        ("#Life 1.06\n1 2\n#P 5 5\n1 2", "line 3: #P has no meaning"),
        ("[M2]\n#FRAMES 2 0 2^0\n*$\n4 1 0 0 0", "line 2: this is a timeline"),
        (MC + "4 1 0 0", "line 3: a node is"),
        (MC + "4 1 0 0 2", "line 3: .* node 2 before it is defined"),
        (MC + "5 1 0 0 0", "line 3: a node of level 5 can't hold node 1, of level 3"),
        (MC + "4 1 0 0 0\n*$", "line 4: the last node .* cut off"),
        (MC + "0 0 0 0 0", "line 3: a node's level can't be 0"),
        (MC + "........*$\n4 1 2 0 0", "line 3: this picture is larger than 8x8"),
        (MC + "$$$$$$$$*\n4 1 2 0 0", "line 3: this picture is larger than 8x8"),
        ("[M2]\n#R /2/3\n1 0 3 0 0", "line 3: .* no state 3"),
        ("[M2]\n#G soon\n", "line 2: a generation is a whole number"),
        ("#MCell 4\n#GAME Cyclic CA\n#RULE 23/3\n#L A", "line 2: MCell's game 'Cyclic CA'"),
        ("#MCell 4\n#RULE /2/3\n#L AB$2.A\nBAAB\n#L $A", "line 4: a line starts with a tag"),
        ("#MCell 4\n#L 3A\nL A.AA", "line 3: a line starts with a tag"),
        ("#MCell 4 #GAME Life #RULE 23/3 #L 3A", "line 1: #L must start a line"),
        ("#MCell 4\n#GAME Generations\n#L AA", "line 2: .*'Generations' needs a #RULE"),
        ("#MCell 4\n#BOARD 9x9\n#WRAP no\n#L A", "line 3: #WRAP is 1 or 0, not 'no'"),
        ("#MCell 4\n#BOARD big\n#L A", "line 2: a board's size"),
        ("#MCell 4\n#L A$\n#L AC", "line 3: 'C' .* no state 3"),
        ("#MCell 4\n#BOARD 2x2\n#L 3A", "3x1 pattern does not fit the 2x2 board"),
        ("xs5_33", "promises 5 cells, but it holds 4"),
        ("xq4_153y", "cut off"),
        ("xq4_15_3", "several layers"),
        ("zz_LINEAR", "does not encode cells"),
        ("xs4_33\nxp2_7", "line 2: a second apgcode"),
    ],
)
def test_the_message_names_the_file_the_line_and_the_cause(data, message):
    with pytest.raises(InputError, match=f"^mine.*{message}"):
        formats.read(data, "mine")


@pytest.mark.parametrize("name", CLEAN)
def test_no_format_fits_on_a_board_too_small_for_it(name):
    with pytest.raises(InputError, match="6x4 pattern does not fit the 5x4 board"):
        formats.read(CLEAN[name], rule="B3/S23:T5,4")


def test_a_rule_in_a_file_is_never_a_path(tmp_path):
    rule = tmp_path / "Mine.rule"
    rule.write_text("@RULE Mine\n@TABLE\nn_states:2\nneighborhood:Moore\nsymmetries:none\n")
    (tmp_path / "named.rle").write_text("x = 1, y = 1, rule = Mine\no!")
    assert str(formats.read_file(tmp_path / "named.rle").rule) == "Mine"
    with pytest.raises(InputError, match="line 1"):
        formats.read(f"x = 1, y = 1, rule = {rule}\no!")


def test_paths_that_are_no_files(tmp_path):
    with pytest.raises(InputError, match=r"gone\.rle: no such file"):
        formats.read_file(tmp_path / "gone.rle")
    with pytest.raises(InputError, match=r"this is a folder"):
        formats.read_file(tmp_path)
    with pytest.raises(InputError, match="a path is text"):
        formats.read_file(3)


@pytest.mark.parametrize(
    "rule",
    [
        "R2,C2,S5-9,B6,8,10",
        "R5,C30,M1,S34..58,B34..45,NN",
        "R1,C2,S2,B3,NW111101111,01",
        "B3/S23:T40,50",
        "LifeSuper:T40",
        "B36/S234",
        "B2n3/S23-qy4z",
        "345/2/40",
    ],
)
@pytest.mark.parametrize("size", ["x = 3, y = 3", "x = 0, y = 0"])
@pytest.mark.parametrize("gap", ["\n", " "])
def test_a_header_that_is_wrapped_inside_its_rule_is_refused(rule, size, gap):
    for cut in range(len(rule)):
        with pytest.raises(InputError):
            formats.read(f"{size}, rule = {rule[:cut]}\n{rule[cut:]}{gap}bo$2bo$3o!")


def test_a_header_that_is_wrapped_before_its_height_is_refused():
    with pytest.raises(InputError, match="line 2: '3' may be the end of the header"):
        formats.read("x = 3, y =\n3\nbo$2bo$3o!")


def test_a_first_count_may_be_split_if_the_size_needs_it():
    assert formats.read("x = 12, y = 1, rule = R2,C2,S5,B1\n1\n2o!").cells.population == 12
