"""What a text may say beside its cells. One table serves `key = value` lines, comments and JSON."""

from __future__ import annotations

import re

BOUNDARIES = dict.fromkeys(("true", "yes", "on", "1", "wrap", "toroidal", "periodic"), "torus")
BOUNDARIES |= dict.fromkeys(("circular", "cyclic", "ring", "wrap around", "wraparound"), "torus")
BOUNDARIES |= dict.fromkeys(("false", "no", "off", "0", "fixed", "bounded"), "dead")
CELLS = "cells|grid|board|pattern|data|state|world|ring"
# The keys of each setting, and its values.
_SETTINGS = {
    "rows": ("n|h|height|n?rows|size|length|shape|dimensions", r"\(?[1-9][\d\s,;x×e^*)]*"),
    "columns": ("m|w|width|n?cols|columns", r"[1-9][\d\s,;e^*]*"),
    "generations": ("generations|gens|steps|iterations|turns|ticks", r"-?\d.*"),
    "time": ("t|g|k", r"-?\d.*"),
    "boundary": ("boundary(?:conditions?)?|edges|topology|wrap.*|tor(?:us|oidal)|periodic", ".+"),
    "neighbourhood": ("neighbou?rhood", ".+"),
    "counts": ("birth|born|survival|survives?", "(?!20)[0-8][0-8, ]*"),  # Not a year.
    "range": ("radius|range|states|colou?rs", "[2-9]"),
    "rule": ("rule|rulestring", ".+"),
}
_NEXT_KEY = r"""[,;]?\s++["']?[a-z_]++["']?\s*+[=:]|[,;][a-z_]++\s*+="""  # `, M =`
_SETTING = rf"""(?ix) [{{"'\s,;]*+
    ( (?:(?:grid|board|max|number[ ]of)[ ])? [a-z_]{{1,24}}+ (?:[ -](?:around|conditions?))? ) ["']?
    (?: \s*+[=:]\s*+ (?!\[\s*+(?:\[|[01]\b))  # A list of cells may have any name.
        (.+?) (?={_NEXT_KEY}|\s\#|\s//|$)  # `rule: B36/S23`, up to a key or comment
      | (?<!\b[tgk]) \s++ (\S++) (?=$|\s++[a-z]++\s++\d) )  # `width 5 height 3`"""
_WITH_A_REMARK = r"(?i)^(\d++|moore(?= \(8\b)) \(.*\)$"  # `10 (default)`
# In prose and comments, only what plainly changes the evolution counts.
_IN_WORDS = rf"""(?ix) boundary=(?:torus|dead|klein.*|mirror.*|reflect.*|{"|".join(BOUNDARIES)})
    | (?:counts|range)=.* | rule=\S*\d\S* | neighbourhood=(?:von|hex).*"""
# Any text is written behind the first three. Plaintext is on the plane, and may be an oscillator.
_ONLY_A_REMARK = (
    r"(?i)^!\s*+(?:name:|author:|@ |rule \d++\b(?!/)|periodic|wrap\w*+\W++(?:false|no)).*"
)


def settings_in(line: str) -> list[tuple[str, str, int]]:
    """The name, value and end of each setting that opens a line such as `N = 5, rule: 30`."""
    settings, end = list[tuple[str, str, int]](), 0
    while found := re.compile(_SETTING).match(line, end):
        value = re.sub(_WITH_A_REMARK, r"\1", found[2] or found[3]).strip("\"',;}[] \t")
        if not (name := setting_named(found[1], value)):
            break
        end = found.end()
        settings.append((name, value, end))
    return settings


def settings_among_words(line: str) -> list[tuple[str, str]]:
    """Those of a title or a comment, such as `! seed: 4, wrap: true`."""
    line = re.sub(_ONLY_A_REMARK, "", line)
    parts = re.split(r"^[#!/%\s]*+(?:[CD] )?|[,;] (?=\w++ ?[=:])", line)
    found = (setting[:2] for part in parts for setting in settings_in(part))
    return [setting for setting in found if re.fullmatch(_IN_WORDS, "=".join(setting))]


def setting_named(key: str, value: str) -> str | None:
    key = re.sub(r"[\W_]|^(?:grid|board|max|num(?:ber.?of)?|n_)", "", key.lower())
    if key in ("rules", "ruleset") and re.fullmatch(r"(?i)(?=.*(?:\d/|/\d|life))[\w/]+", value):
        return "rule"  # Otherwise they are the game's rules, in words.
    if re.fullmatch(r"(?:birth|born)=3|surviv\w*=2,? ?3|(?:states|colou?rs)=2", f"{key}={value}"):
        return None  # These are Life's own.
    names = (name for name, (keys, _) in _SETTINGS.items() if re.fullmatch(keys, key))
    return next((name for name in names if re.fullmatch(_SETTINGS[name][1], value.lower())), None)
