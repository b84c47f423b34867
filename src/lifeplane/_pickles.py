"""What keeps stored pickles open when the inner modules change.

A new pickle names only `restore`, or `pattern._unpickle`, and holds plain fields by name. So a
field that is added needs a default, and one that is renamed must keep its old name here. Pickles
of release 7c26183 name inner modules, and those names still import. Release 3d51270 named
`analysis.measures.Measures`.
"""

import sys
from abc import ABC
from importlib import import_module
from types import ModuleType
from typing import Any

_VERSION = 2

# For each kind of value, what makes one from its fields.
_MAKERS = {
    "Box": "core.geometry.Box",
    "Census": "soup_search.results.census_from_fields",
    "Identity": "analysis.identity.Identity",
    "Match": "periodic.find.Match",
    "Measures": "analysis.measures.Measures",
    "Ring": "rings.ring.ring_from_bits",
    "Rule": "rules.parsing.rule_from_state",
}

# For each module that is gone, where its pickled classes are now.
_MOVED: dict[str, dict[str, str]] = {
    "census": {},
    "census.results": {"Census": "_pickles._FirstCensus"},
    "census.search": {"Search": "soup_search.soups.SoupSearch"},
    "geometry": {"Box": "core.geometry.Box"},
    "motion": {},
    "motion.search": {"Match": "periodic.find.Match"},
    "rules.tables.diagram": {"Diagram": "rules.diagram.Diagram"},
    "rules.builtin": {"BuiltInRule": "_pickles._SpeltRule"},
    "rules.larger": {"LargerRule": "_pickles._SpeltRule"},
    "rules.lifelike": {"LifelikeRule": "_pickles._SpeltRule"},
}


def pickled_as(kind: str, /, **fields: object) -> tuple[Any, ...]:
    """What `__reduce__` returns."""
    return restore, (kind, fields, _VERSION)


def restore(kind: str, fields: dict[str, Any], version: int = 1) -> Any:
    """Stored pickles name this function, so it keeps its name and its module."""
    if version > _VERSION:
        cause = f"this {kind} was pickled by a newer lifeplane; upgrade to open it"
        raise _imported("errors.InputError")(cause)
    if version == 1 and kind == "Census":
        # Its counts are of the rule that was run, whatever the same text means now.
        rule = _imported("rules.families.notation.as_first_released")(fields["rule"])
        fields = fields | {"rule": rule}
    return _imported(_MAKERS[kind])(**fields)


def _imported(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(f"lifeplane.{module}"), name)


class _SpeltRule(ABC):  # noqa: B024 (it needs the same base as `Rule`, to turn into one)
    """Stands for a released class of rules that has changed, and becomes what it spells."""

    def __setstate__(self, fields: dict[str, Any]) -> None:
        rule = restore("Rule", {"state": fields["spelling"]}).with_topology(fields["topology"])
        vars(self).update(vars(rule))
        self.__class__ = type(rule)


class _FirstCensus:
    """Stands for a census of release 7c26183, which kept no lifespans, and becomes today's."""

    def __setstate__(self, fields: dict[str, Any]) -> None:
        fields["rule"] = fields.pop("_search").rule
        census = restore(
            "Census", fields | {"longest_lived": [], "lifespans_from": fields["soups"]}
        )
        vars(self).update(vars(census))
        self.__class__ = type(census)


class _OldModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        moved = _MOVED[self.__name__.removeprefix("lifeplane.")]
        if name not in moved:
            raise AttributeError(name)
        return _imported(moved[name])


def register_old_modules() -> None:
    for old in _MOVED:
        module = sys.modules[f"lifeplane.{old}"] = _OldModule(f"lifeplane.{old}")
        module.__path__ = []  # So that it may have submodules.
