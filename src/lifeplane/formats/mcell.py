"""MCell (.mcl), the format of Mirek's Cellebration. It is read, but not written."""

from __future__ import annotations

import re
from dataclasses import replace

from lifeplane.formats.notes import Notes
from lifeplane.formats.position import choose_rule, make_value
from lifeplane.formats.runs import Alphabet, decode_runs
from lifeplane.formats.source import Source, is_remark, quoted
from lifeplane.rules import LIFE
from lifeplane.storage.value import PatternValue

_ALPHABET = Alphabet.with_capitals({".": 0}, prefixes="abcdefghij")
_CELLS = re.compile(r"\s*#[Ll]")
# In MCell's other games, the same rule text would mean something else.
_GAMES = ("life", "generations", "larger than life")
_LONGEST_TABLE = 1000  # Characters. The rest is not needed to recognise one.
# The two rules of the game "Rules table" that Golly knows, without their last zeros.
_HISTORICAL_LIFE = "1,0,1,0,0,0,1,0,0,0,0,0,0,2,2,1,1,2,2,2,2,2,0,2,2,2,1,2,2,2,2,2"
_TABLES = {_HISTORICAL_LIFE: "LifeHistory", "1,0,0,0,0,0,1,0,0,0,0,0,0,0,0,1,1": "B3/S23"}
# HistoricalLife with marked cells numbers them 3, 5 and 8, where LifeHistory has 5, 3 and 4.
_EXTENDED_STATES = str.maketrans("CEH", "ECD")


def read(source: Source, start: int) -> PatternValue:
    source.check_one_pattern()
    notes, settings = Notes(), dict[str, tuple[str, int]]()
    signs = set[str]()  # Those of the cells so far. A line of only these is cells that lost its #L.
    for at, line in source.lines(start):
        if _CELLS.match(line):
            signs.update(line, "0123456789.")
        elif found := re.fullmatch(r"#([A-Za-z]+|$)\s?(.*)", line):
            tag, (earlier, first_at) = found[1].upper(), settings.get(found[1].upper(), ("", at))
            if tag == "D":
                notes.comments.append(found[2])
            elif tag == "RULE" and len(earlier) < _LONGEST_TABLE and earlier.count(",") > 9:
                # A table goes on over several lines.
                settings[tag] = earlier + found[2].strip(), first_at
            else:
                settings.setdefault(tag, (found[2].strip(), at))
        elif "$" in line or signs.issuperset(line) or not is_remark(line):
            raise source.error(f"a line starts with a tag such as #L, not {quoted(line)}", at)
    if not signs and (joined := re.compile(r"#L [\d.A-X$]++(?!\S)").search(source.text, start)):
        raise source.error("#L must start a line; have the line breaks been lost?", joined.start())

    table = settings.get("RULE", ("", 0))[0]
    is_extended = "GOLLY" not in settings and table.startswith(f"{_HISTORICAL_LIFE},")
    known = (
        "LifeHistory"
        if is_extended
        else _TABLES.get(re.sub("(?:,0)*,?$", "", table[:_LONGEST_TABLE]))
    )
    if known:
        settings.setdefault("GOLLY", (known, settings["RULE"][1]))

    game, game_at = settings.get("GAME", ("Life", 0))
    if game.lower() not in _GAMES and "GOLLY" not in settings and source.rule is None:
        raise source.error(
            f"MCell's game {quoted(game)} is not supported; "
            "only Life, Generations, Larger than Life and the table HistoricalLife are",
            game_at,
        )
    stated, notes.rule_at = settings.get("GOLLY") or settings.get("RULE") or ("", start)
    if not stated and game.lower() != "life" and source.rule is None:
        raise source.error(f"MCell's game {quoted(game)} needs a #RULE line", game_at)
    notes.rule = stated
    notes.find_rule(source, start)
    notes.rule = (notes.rule or str(LIFE)) + _board_suffix(source, settings)
    rule = choose_rule(source, notes)

    # Keep only the cells, each on the line that it had.
    lines = source.text.split("\n")
    body = "\n".join(line.lstrip()[2:] if _CELLS.match(line) else "" for line in lines)
    body = body.upper() if body.islower() else body
    body = body.translate(_EXTENDED_STATES) if is_extended else body
    cells, size = decode_runs(replace(source, text=body), 0, len(body), _ALPHABET, rule)
    board, box = notes.board, cells.bounding_box
    if box and board.is_finite:
        x = board.left + (board.width - box.width + 1) // 2
        y = board.top + (board.height - box.height + 1) // 2
        # Golly keeps any blank margin as well, though that can push cells off the board.
        notes.position = (x, y) if board.encloses(box.moved(x, y)) else (x - box.x, y - box.y)
    return make_value(source, notes, rule, cells, "mcell", size)


def _board_suffix(source: Source, settings: dict[str, tuple[str, int]]) -> str:
    if "BOARD" not in settings:
        return ""
    size, at = settings["BOARD"]
    if not (sides := re.fullmatch(r"([0-9]+)\s*[xX]\s*([0-9]+)", size)):
        raise source.error(f"a board's size is like 100x80, not {quoted(size)}", at)
    wrap, at = settings.get("WRAP", ("0", at))
    if not re.fullmatch("-?[0-9]{1,9}", wrap):
        raise source.error(f"#WRAP is 1 or 0, not {quoted(wrap)}", at)
    return f":{'T' if int(wrap) else 'P'}{sides[1]},{sides[2]}"
