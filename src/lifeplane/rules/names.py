"""The rules that are known by name."""

from __future__ import annotations

from collections.abc import Iterable

NAMED_RULES = {
    "Life": "B3/S23",
    "Conway": "B3/S23",
    "Conway's Life": "B3/S23",
    "Game of Life": "B3/S23",
    "Conway's Game of Life": "B3/S23",
    "2x2": "B36/S125",
    "34 Life": "B34/S34",
    "Amoeba": "B357/S1358",
    "Anneal": "B4678/S35678",
    "AntiLife": "B0123478/S01234678",
    "Assimilation": "B345/S4567",
    "Coagulations": "B378/S235678",
    "Coral": "B3/S45678",
    "Day & Night": "B3678/S34678",
    "Diamoeba": "B35678/S5678",
    "DotLife": "B3/S023",
    "DryLife": "B37/S23",
    "EightLife": "B3/S238",
    "Flock": "B3/S12",
    "Fredkin": "B1357/S02468",
    "Gnarl": "B1/S1",
    "HighLife": "B36/S23",
    "HoneyLife": "B38/S238",
    "Life without Death": "B3/S012345678",
    "Live Free or Die": "B2/S0",
    "LongLife": "B345/S5",
    "LowDeath": "B368/S238",
    "Maze": "B3/S12345",
    "Mazectric": "B3/S1234",
    "Morley": "B368/S245",
    "Move": "B368/S245",
    "Pedestrian Life": "B38/S23",
    "Persian Rug": "B234/S",
    "Pseudo Life": "B357/S238",
    "Replicator": "B1357/S1357",
    "Seeds": "B2/S",
    "Serviettes": "B234/S",
    "Stains": "B3678/S235678",
    "Vote": "B5678/S45678",
    "Walled Cities": "B45678/S2345",
    "Just Friends": "B2-a/S12",
    "tlife": "B3/S2-i34q",
    "Brian's Brain": "/2/3",
    "Frogs": "12/34/3",
    "Star Wars": "345/2/4",
    "Bosco": "R5,C0,M1,S34..58,B34..45,NM",
    "Bosco's Rule": "R5,C0,M1,S34..58,B34..45,NM",
    "Bugs": "R5,C0,M1,S34..58,B34..45,NM",
    "Bugsmovie": "R10,C0,M1,S123..212,B123..170,NM",
    "Globe": "R8,C0,M0,S163..223,B74..252,NM",
    "Majority": "R4,C0,M1,S41..81,B41..81,NM",
    "Waffle": "R7,C0,M1,S100..200,B75..170,NM",
}


def simplify(name: str) -> str:
    """A name without what people vary: case, spaces, punctuation, and "&" for "and"."""
    return "".join(filter(str.isalnum, name.lower().replace("&", "and")))


def matching(text: str, names: Iterable[str]) -> str | None:
    wanted = simplify(text)
    return next((name for name in names if simplify(name) == wanted), None)


def nearest(text: str, names: Iterable[str]) -> str | None:
    """The name that `text` most likely misspells."""
    import difflib

    simple = {simplify(name): name for name in names}
    close = difflib.get_close_matches(simplify(text), simple, n=1, cutoff=0.7)
    return simple[close[0]] if close else None
