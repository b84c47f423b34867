import re

import numpy as np
import pytest

import lifeplane as lp
from lifeplane.analysis.identify import readable_code
from lifeplane.analysis.objects import separate_points
from lifeplane.core.geometry import TRANSFORMS
from lifeplane.rules import LIFE, parse_rule

DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
BLOCK, BLINKER, GLIDER, LWSS = "xs4_33", "xp2_7", "xq4_153", "xq4_6frc"


def encode_body(array):
    strips = []
    for top in range(0, len(array), 5):
        columns = [
            sum(int(cell) << row for row, cell in enumerate(c)) for c in array[top : top + 5].T
        ]
        strips.append("".join(DIGITS[column] for column in columns).rstrip("0"))
    runs = {2: "w", 3: "x", **{4 + index: "y" + digit for index, digit in enumerate(DIGITS)}}
    return re.sub("0{2,39}", lambda zeros: runs[len(zeros[0])], "z".join(strips))


def objects_in(pattern, **options):
    return separate_points(pattern.cells(), pattern.rule, **options)


# The answers are those of apgsearch's classifier.
@pytest.mark.parametrize(
    ("code", "objects"),
    [
        pytest.param("xs8_rr", "xs4_33 xs4_33", id="bi-block"),
        pytest.param("xp2_s01110szw222", "xp2_7 xp2_7 xp2_7 xp2_7", id="traffic light"),
        pytest.param(
            "xp3_co9nas0san9oczgoldlo0oldlogz1047210127401",
            "xp3_co9nas0san9oczgoldlo0oldlogz1047210127401",
            id="pulsar",
        ),
        pytest.param("xq4_6frc", "xq4_6frc", id="LWSS"),
        pytest.param("xs6_39c", "xs6_39c", id="aircraft carrier"),
        pytest.param("xs10_32qr", "xs10_32qr", id="block on table"),
        pytest.param("xs18_rhe0ehr", "xs18_rhe0ehr", id="dead spark coil"),
        pytest.param(
            "xs28_g88m952g8gz1218kid221", "xs14_g88m952z121 xs14_g88m952z121", id="bakery"
        ),
        pytest.param("xp2_318c", "xp2_318c", id="beacon"),
        pytest.param("xq4_027deee6z4eqscc6", "xq4_027deee6z4eqscc6", id="sidecar"),
        pytest.param(
            "xq12_fh1i0i1hfzw8sms8zxfjf", "xq12_fh1i0i1hfzw8sms8zxfjf", id="Schick engine"
        ),
        pytest.param("xp30_w33z8kqrqk8zzzw33", "xp30_w33z8kqrqk8zzzw33", id="queen bee shuttle"),
        pytest.param(
            "xs32_bd0mk2sgz1785d0mq", "xs4_33 xs6_bd xs6_bd xs8_32qk xs8_32qk", id="triple pseudo"
        ),
        pytest.param(
            "xs34_4aar0rq1e8gzx64260bd", "xs15_321e8gzxbd xs4_33 xs6_bd xs9_4aar", id="quad pseudo"
        ),
        pytest.param(
            "xq4_gocow211vwgocoz7ffy2vw7ffzy16g0gf",
            "xq4_gocow211vwgocoz7ffy2vw7ffzy16g0gf",
            id="flotilla",
        ),
        pytest.param("xs16_699606996", "xs8_6996 xs8_6996", id="pond on pond"),
        pytest.param(
            "xp2_ggg07y270gggzy0ey2e", "xp2_7 xp2_7 xp2_7 xp2_7 xp2_7 xp2_7", id="interchange"
        ),
        pytest.param("xq4_6frcxcrf6", "xq4_6frc xq4_6frc", id="two LWSS abreast"),
    ],
)
def test_objects_are_separated_as_apgsearch_does_it(code, objects):
    for generation, transform in enumerate(TRANSFORMS):
        assert objects_in(lp.parse(code).transform(transform)[generation]) == objects.split()


def test_objects_that_drift_apart_are_separated():
    ash = lp.named("glider").translate(20, 20) | lp.named("lwss").translate(-20, 0)
    ash |= lp.named("pentadecathlon") | lp.named("block").translate(10**12, 0)
    assert objects_in(ash) == ["xp15_4r4z4r4", GLIDER, LWSS, BLOCK]


@pytest.mark.parametrize("name", ["r-pentomino", "t-tetromino", "gosper gun", "diehard"])
def test_what_has_not_settled_has_no_objects(name):
    assert objects_in(lp.named(name), max_period=64) is None


def test_objects_on_course_to_collide_are_not_ash():
    assert objects_in(lp.named("glider") | lp.named("block").translate(5000, 5000)) is None


def test_a_period_past_the_limit_is_not_found():
    assert objects_in(lp.named("pentadecathlon"), max_period=14) is None
    assert objects_in(lp.named("pentadecathlon"), max_period=15) == ["xp15_4r4z4r4"]


def test_points_may_come_in_any_order():
    assert separate_points([(7, -1), (5, -1), (6, -1)], LIFE) == [BLINKER]
    assert separate_points([], LIFE) == []


def test_multistate_rules_are_refused():
    with pytest.raises(lp.LifeError, match="two states"):
        separate_points([(0, 0)], parse_rule("/2/3"))


@pytest.mark.parametrize("seed", range(30))
def test_the_apgcode_is_the_shortest_spelling_and_then_the_lowest(seed):
    """Anything is a still life where nothing is born or dies, so this tries every kind of gap."""
    random = np.random.default_rng(seed)
    cells = random.integers(0, random.choice([4, 12, 50, 200, 900], 2), (random.integers(1, 25), 2))
    pattern = lp.Pattern.from_cells(np.unique(cells, axis=0), rule="B/S012345678")
    bodies = [encode_body(pattern.transform(name).to_array()) for name in TRANSFORMS]
    best = min(bodies, key=lambda body: (len(body), body))
    assert readable_code(pattern) == f"xs{pattern.population}_{best}"


@pytest.mark.parametrize(
    ("width", "height", "is_solid", "is_oversized"),
    [
        (198, 198, False, False),
        (199, 198, False, True),
        (13_331, 1, False, False),
        (13_332, 1, False, True),
        (1280, 5, True, False),
        (1281, 5, True, True),
    ],
)
def test_a_code_turns_to_ov_where_catagolues_does(width, height, is_solid, is_oversized):
    """That is past 1,280 characters after the prefix, or 40,000 for (width + 2)(height + 2)."""
    array = np.full((height, width), is_solid)
    array[0, 0] = array[-1, -1] = True
    pattern = lp.Pattern.from_array(array, "B/S012345678")
    spelt = readable_code(pattern)
    assert spelt.startswith(f"xs{array.sum()}_")
    assert lp.identify(pattern).apgcode == (f"ov_s{array.sum()}" if is_oversized else spelt)


def test_only_the_phases_that_are_small_enough_compete_for_the_code():
    """With the blinker flat the box is 198 by 198; upright, it is a row higher."""
    blocks = lp.named("block") | lp.named("block").translate(196, 100)
    flat = blocks | lp.parse("3o!").translate(3, 197)
    flat_body, upright_body = (
        min((encode_body(phase.transform(name).to_array()) for name in TRANSFORMS), key=len)
        for phase in (flat, flat[1])
    )
    assert len(upright_body) < len(flat_body)
    for phase in flat, flat[1]:
        assert len(lp.identify(phase).apgcode) == len(f"xp2_{flat_body}")
