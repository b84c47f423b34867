"""What must hold for any input at all. The fuzzer and the tests share these."""

from formats.samples import written

from lifeplane import formats
from lifeplane.errors import LifeError, LimitError
from lifeplane.rules import parse_rule
from lifeplane.storage import same_cells


def check_pattern_text(data):
    try:
        document = formats.read(data, "fuzz")
    except LifeError as error:
        assert str(error).startswith("fuzz")
        return
    assert document.cells.highest_state < document.rule.states
    if document.cells.block_count > 100:
        return
    for format in ("rle", "mc"):
        try:
            text = written(document, format)
        except LimitError:
            continue
        copy = formats.read(text)
        assert same_cells(copy.cells, document.cells)
        assert (copy.rule, copy.generation) == (document.rule, document.generation)


def check_rule_text(text):
    try:
        rule = parse_rule(text, paths=False)
    except LifeError:
        return
    assert parse_rule(str(rule)) == rule
