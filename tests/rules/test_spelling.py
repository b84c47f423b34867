import pickle
import subprocess
import sys

import numpy as np
import pytest
from rules.definitions import FAMILIES
from rules.golly import golly_spelling

from lifeplane.errors import InputError, LimitError
from lifeplane.rules import LIFE, Topology, apply_boundary, parse_rule
from lifeplane.rules.names import NAMED_RULES

GOLLY_READS = {
    "QuickLife": """
        23/3 b3s23 S23/B3 B3/23 S23/3 3/S23 23/B3 s23b3 /2 23/ / B3 S23 B/S B633/S32 b2/s34h 13/2v
        B0/S B2cekin/S12 B4-qjrtwz/S B2nkiec_S21 B2aceikn3/S B2-3/S B2-aceikn3/S B3/S2a2c B2A/S1E
        B3aceijk/S B3aceijkn/S B4aceijkn/S B2ace/S2acei B1c/S7-c w30 W0 W254 MAPAAAAAA== MAPARYXfg
        MAPARYXfh MAPARYXfhZofugWaH7oaIDogA== B3/S23:t10 B3/S23:T0,0 B3/S23: B3/S23:T0,20
        B3/S23:P30,0 B3/S23:s10 B3/S23:K10,8 B3/S23:K10 B3/S23:K10*+3,8 B3/S23:K9*+1,8
        B3/S23:K10,8*-1 B3/S23:K10*+10,8 B3/S23:T30+35,20 B3/S23:T30,20-22 B3/S23:T30+30,20
        B3/S23:T30+5 B3/S23:c4,3 B3/S23:T30+0,20+1
    """,
    "Generations": """
        345/2/4 B2/S345/4 /2/3 543/22/256 23/3/2 12/2-a/5 1/2/3V 34/2/4h MAPARYXfg/3 345/2/4:T10
    """,
    "Larger than Life": """
        R2,C2,M1,S4..6,B4..5,NM R2,C1,M0,S4..6,B4..5,NN R3,C9,M1,S4..6,B4..5,NC 1,3,3,3,4
        R5,C0,M1,S34..58,B34..45,NM:T5,0 R5,C0,M1,S34..58,B34..45,NM:p40 2,3,3,3,4:T0,0
    """,
}


@pytest.mark.parametrize(
    ("algorithm", "text"),
    [(algorithm, text) for algorithm, texts in GOLLY_READS.items() for text in texts.split()],
)
def test_canonical_spelling_is_gollys(algorithm, text, tmp_path):
    assert str(parse_rule(text)) == golly_spelling(text, algorithm, tmp_path)


def test_the_short_way_to_a_life_like_rule_agrees_with_the_long_one():
    rng = np.random.default_rng(0)
    for _ in range(200):
        text = FAMILIES["life-like"](rng).text
        assert parse_rule(text) == parse_rule(text.lower())


def test_which_rules_are_hexagonal():
    hexagonal = "B2/S34H 34/2/4H B2o/S2mHSuper R2,C0,S2,B2,NA R2,C0,S2,B2,N3 R1,C0,S2,B2,N@DBH"
    square = "Life B2/S3V LifeHistory R1,C0,S2,B2,N@DB R2,C0,S2,B2,N2 MAPARYXfH JvN29"
    assert all(parse_rule(text).is_hexagonal for text in [*hexagonal.split(), f"MAP{'A' * 22}/200"])
    assert not any(parse_rule(text).is_hexagonal for text in [*square.split(), f"MAP{'A' * 85}H"])


def test_random_hensel_rules_are_spelt_as_golly_spells_them(tmp_path):
    rng = np.random.default_rng(0)
    for _ in range(60):
        text = FAMILIES["Hensel"](rng).text
        assert str(parse_rule(text)) == golly_spelling(text, "QuickLife", tmp_path)


@pytest.mark.parametrize(
    ("text", "canonical"),
    [
        (" B3 / S23 ", "B3/S23"),
        ("life", "B3/S23"),
        ("Conway's Life:T8", "B3/S23:T8,8"),
        ("HIGHLIFE", "B36/S23"),
        ("day and night", "B3678/S34678"),
        ("Day&Night", "B3678/S34678"),
        ("Seeds", "B2/S"),
        ("brians-brain", "/2/3"),
        ("B2/S345/C4", "345/2/4"),
        ("B2/S345/G4", "345/2/4"),
        ("g4b2s345", "345/2/4"),
        ("B2/S/C3", "/2/3"),
        ("B2c/S3c/C4", "3c/2c/4"),
        ("B2/S34/C4H", "34/2/4H"),
        ("B2/S34H/C4", "34/2/4H"),
        ("R2,C2,S5-9,B6-8", "R2,C0,M0,S5..9,B6..8,NM"),
        ("R2,C3,S2,3,5,B,NN", "R2,C3,S2-3,5,B,NN"),
        ("R3,C0,S9,2-4,B7,NM:T20", "R3,C2,S2-4,9,B7:T20,20"),
        ("r2,c1,m0,s4..6,b4..5,nn", "R2,C0,M0,S4..6,B4..5,NN"),
        ("R2,C2,M1,S3..5,B2..9,N+", "R2,C0,S2-4,B2-8,N+"),
        ("r1,c4,s6,b5,nw22302031a,0030h", "R1,C4,S6,B5,NW22302031A,0030H"),
        ("b2mo/s2mpo4pH", "B2-p/S24pH"),
        ("2-o/2o/3H", "2-o/2o/3H"),
        ("b3s23history", "LifeHistory"),
        ("lifehsuper", "B3/S23HSuper"),
        ("23/36 Super:T8", "B36/S23Super:T8,8"),
        ("LeapLifeInvestigator", "B2n3/S23-qInvestigator"),
        ("MAPARYXfgHistory", "MAPARYXfgHistory"),
        ("nobili32:p40", "Nobili32:P40,40"),
        ("wireworld", "WireWorld"),
        ("LifeHistory:K40*,20", "LifeHistory:K40*,20"),
    ],
)
def test_spellings_that_golly_3_lacks(text, canonical):
    assert str(parse_rule(text)) == canonical
    assert parse_rule(canonical) == parse_rule(text)


@pytest.mark.parametrize("name", NAMED_RULES)
def test_named_rules_are_values(name):
    rule = parse_rule(name)
    assert str(rule) == NAMED_RULES[name]
    copy = pickle.loads(pickle.dumps(rule))
    assert (copy, hash(copy)) == (rule, hash(rule))
    assert rule != rule.with_topology(Topology("T", 50, 50))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Lfie", "did you mean 'Life'"),
        ("hilife", "did you mean 'HighLife'"),
        ("", "unknown rule"),
        ("3", "unknown rule"),
        ("B٣/S23", "unknown rule"),
        ("B9/S", "can't have 9"),
        ("B5/SV", "4 neighbours"),
        ("B1a/S", "1 has no letter 'a'"),
        ("B8c/S", "it takes none"),
        ("B2a/S1H", "2 has no letter 'a'; its letters are mop"),
        ("B1o/SH", "it takes none"),
        ("B2o/S", "2 has no letter 'o'"),
        ("B2a/S1V", "can't follow a count in a V rule"),
        ("W30History", "only a two-state B/S or MAP rule"),
        ("345/2/4Super", "only a two-state B/S or MAP rule"),
        ("BoscoHistory", "only a two-state B/S or MAP rule"),
        ("B03/S23History", "background flashes"),
        ("B9/S23History", "can't have 9"),
        ("LfieHistory", "did you mean 'LifeHistory'"),
        ("LifeHistoryHistory", "unknown rule"),
        ("23/03/4", "births on 0"),
        ("23/3/1", "at least 2 states"),
        ("W31", "even number"),
        ("MAP" + "A" * 85, "86, 22 or 6"),
        ("R2,C0,M1,S9..5,B1..2,NM", "run backwards"),
        ("R1,C0,M0,S2..9,B3..3,NM", "counts 8 cells"),
        ("R0,C0,M0,S0..0,B0..0,NM", "at least 1"),
        ("R2,C2,S5-9,B6-8,NY", "must be one of NM NN NC"),
        ("R2,C2,S5-9,B6-8,NX", "counts 8 cells"),
        ("R2,C2,S2,B3,N@FFF", "takes 6 digits, not 3"),
        ("R1,C2,S2,B3,NW1111", "takes 9 or 18 digits"),
        ("R1,C3,S2,B3,NW111101111,01", "2 state weights for 3 states"),
        ("R2,C0,M1,S5..9", "is written like"),
        ("R2,C2,S5-9,B6-8:K20,20", "only on the plane, :P and :T"),
        ("B3/S23:X10", "a board is a letter"),
        ("B3/S23:T10 10", "a board is a letter"),
        ("B3/S23:T1,000", "no comma inside a number"),
        ("R5,C2,S3 4,B3", "separated by commas"),
        ("B3/S23:T10*,10", "only a Klein bottle"),
        ("B3/S23:K10*,10*", "one twist"),
        ("B3/S23:K10+1,10*", "twisted edges"),
        ("B3/S23:T10+1,10+1", "one pair of edges"),
        ("B3/S23:T10+1,0", "infinite side"),
        ("B3/S23:P10+1,10", "only a torus or a Klein bottle"),
        ("B3/S23:C0,10", "infinite side"),
        ("B3/S23:S10,11", "must be equal"),
        (30, "not int"),
    ],
)
def test_faulty_rules_get_their_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_rule(text)


@pytest.mark.parametrize(
    "text",
    [
        "23/3/257",
        "R501,C2,S1,B1",
        "R51,C2,S1,B1,NG",
        "R251,C2,S1,B1,NL",
        "B3/S23:T2000000001,1",
        "B3/S" + "2" * 10_000,
    ],
)
def test_limits(text):
    with pytest.raises(LimitError, match="limited to"):
        parse_rule(text)


def test_mangled_rules_are_refused_or_read_back_the_same():
    rng = np.random.default_rng(0)
    texts = [text for listed in GOLLY_READS.values() for text in listed.split()]
    read = 0
    for _ in range(3000):
        characters = list(rng.choice(texts))
        place = rng.integers(len(characters))
        characters[place : place + rng.integers(2)] = rng.choice(list("09/:,.-*+_BSCHVac \0é"))
        try:
            rule = parse_rule("".join(characters))
        except InputError:
            continue
        assert parse_rule(str(rule)) == rule
        read += 1
    assert 100 < read < 2900


@pytest.mark.parametrize(
    ("text", "boundary", "default", "expected"),
    [
        ("B3/S23", None, "dead", "B3/S23:P7,5"),
        ("B3/S23", None, "infinite", "B3/S23"),
        ("B3/S23", "torus", "dead", "B3/S23:T7,5"),
        ("B3/S23", "infinite", "dead", "B3/S23"),
        ("B3/S23:K7*,5", None, "dead", "B3/S23:K7*,5"),
        ("B3/S23:T7,5", "torus", "dead", "B3/S23:T7,5"),
    ],
)
def test_boundaries(text, boundary, default, expected):
    assert str(apply_boundary(parse_rule(text), boundary, (7, 5), default=default)) == expected


@pytest.mark.parametrize(
    ("text", "boundary", "size", "cause"),
    [
        ("B3/S23:T7,5", "dead", (7, 5), "disagrees"),
        ("B3/S23:P7,5", "infinite", (7, 5), "disagrees"),
        ("B3/S23", "wrap", (7, 5), "choose from infinite, dead, torus"),
        ("B3/S23", "torus", None, "needs a board with a size"),
        ("B3/S23", "torus", (0, 5), "needs a board with a size"),
        ("Bugs", "torus", (7, 50), "at least 10 cells"),
    ],
)
def test_faulty_boundaries(text, boundary, size, cause):
    with pytest.raises(InputError, match=cause):
        apply_boundary(parse_rule(text), boundary, size, default="dead")


def test_life_loads_no_other_family():
    script = (
        "import sys; from lifeplane.rules import parse_rule;"
        "parse_rule('B3/S23:T8').transition.in_turn();"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    families = {name.rpartition(".")[2] for name in loaded if ".rules.families." in name}
    assert families == {"lifelike"}
    assert not {"lifeplane.rules.synthesis", "lifeplane.rules.tables"} & set(loaded)
    assert parse_rule("B3/S23") is LIFE
