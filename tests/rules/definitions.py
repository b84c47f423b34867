"""Random rules of each family, each with a plain definition that shares nothing with lifeplane.

A definition's `step(padded)` takes true states with a border of `reach` cells, and returns the
next states of the cells inside that border.
"""

import base64
import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, reduce

import numpy as np

CLOCKWISE = [(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)]
NEIGHBOURS = {
    "": CLOCKWISE,
    "V": CLOCKWISE[::2],
    "H": [cell for cell in CLOCKWISE if cell not in ((1, -1), (-1, 1))],
}
HENSEL_LETTERS = ["", "ce", "aceikn", "aceijknqry", "aceijknqrtwyz"]
HENSEL_LETTERS += HENSEL_LETTERS[3::-1]


@dataclass
class Definition:
    text: str
    states: int
    step: Callable | None
    algorithm: str | None = "QuickLife"  # None if Golly 3.3 lacks the rule.
    reach: int = 1
    rule_file: str | None = None


def neighbour(padded, dx, dy, reach=1):
    height, width = padded.shape[-2:]
    return padded[..., reach + dy : height - reach + dy, reach + dx : width - reach + dx]


def trimmed(cells):
    ys, xs = np.nonzero(cells)
    return cells[ys.min() : ys.max() + 1, xs.min() : xs.max() + 1] if len(ys) else cells[:0, :0]


def with_border(cells, topology, reach=1):
    """A board with the cells seen past its edges. An infinite side gets dead ones."""
    if not topology.is_twisted:
        for axis, side in enumerate((topology.height, topology.width)):
            margins = [(reach, reach) if axis == other else (0, 0) for other in (0, 1)]
            cells = np.pad(cells, margins, "wrap" if side and topology.kind == "T" else "constant")
        return cells
    padded = np.pad(cells, 1)
    for row, column in np.argwhere(np.pad(np.zeros_like(cells), 1, constant_values=1)).tolist():
        x, y = topology.source(column - 1 + topology.left, row - 1 + topology.top)
        padded[row, column] = cells[y - topology.top, x - topology.left]
    return padded


def live_or_decay(centre, born, survives, states):
    lives = ((centre == 0) & born) | ((centre == 1) & survives)
    older = np.where(centre > 0, (centre.astype(int) + 1) % states, 0)
    return np.where(lives, 1, older).astype(np.uint8)


def totalistic(births, survivals, neighbourhood="", states=2):
    def step(padded):
        count = sum((neighbour(padded, *c) == 1).astype(int) for c in NEIGHBOURS[neighbourhood])
        centre = neighbour(padded, 0, 0)
        return live_or_decay(centre, np.isin(count, births), np.isin(count, survivals), states)

    b, s = ("".join(map(str, counts)) for counts in (births, survivals))
    if states == 2:
        return Definition(f"B{b}/S{s}{neighbourhood}", 2, step)
    return Definition(f"{s}/{b}/{states}{neighbourhood}", states, step, "Generations")


def some(rng, choices, share=0.45):
    return [choice for choice in choices if rng.random() < share]


def random_totalistic(rng, neighbourhood="", states=2, births=()):
    counts = range(len(NEIGHBOURS[neighbourhood]) + 1)
    return totalistic([*births, *some(rng, counts[1:])], some(rng, counts), neighbourhood, states)


def random_generations(rng):
    states = int(rng.choice([3, 4, 5, 8, 21, 256]))
    return random_totalistic(rng, str(rng.choice(["", "", "V", "H"])), states)


COMPASS = dict(
    zip(["N", "NE", "E", "SE", "S", "SW", "W", "NW", "C"], [*CLOCKWISE, (0, 0)], strict=True)
)


def from_map(text, order, states=2):
    """`order` names the cells of the index, high bit first."""
    bits = np.unpackbits(np.frombuffer(base64.b64decode(text[3:] + "=="), np.uint8)) == 1

    def step(padded):
        index = 0
        for name in order.split():
            index = 2 * index + (neighbour(padded, *COMPASS[name]) == 1)
        return live_or_decay(neighbour(padded, 0, 0), bits[index], bits[index], states)

    if states == 2:
        return Definition(text, 2, step)
    return Definition(f"{text}/{states}", states, step, "Generations")


def random_map(rng, neighbourhood="", states=2, births_on_none=False, in_a_family=False):
    order = {"": "NW N NE W C E SW S SE", "V": "N W C E S", "H": "NW N W C E S SE"}[neighbourhood]
    if neighbourhood == "H" and states == 2 and not in_a_family:
        order = "S SE W C E NW N"
    bits = rng.random(2 ** len(order.split())) < 0.4
    bits[0] = births_on_none
    digits = base64.b64encode(np.packbits(bits).tobytes()).decode().rstrip("=")
    return from_map(f"MAP{digits}", order, states)


def wolfram(number):
    def step(padded):
        above = sum(neighbour(padded, dx, -1).astype(int) << (1 - dx) for dx in (-1, 0, 1))
        return (neighbour(padded, 0, 0) | (number >> above & 1)).astype(np.uint8)

    return Definition(f"W{number}", 2, step)


def random_hensel(rng):
    """The letters have no plainer definition than Golly's, so this has no `step`."""

    def conditions():
        return "".join(
            f"{count}{rng.choice(['', '-'])}{''.join(some(rng, HENSEL_LETTERS[count], 0.3))}"
            for count in some(rng, range(2, 8), 0.6)
        ).rstrip("-")

    return Definition(f"B{conditions()}/S{conditions()}", 2, None)


def random_hexagonal_isotropic(rng):
    """A shape is known by the gaps between its live neighbours, going round."""
    letters = {(1, 5): "2o", (2, 4): "2m", (3, 3): "2p", (1, 1, 4): "3o", (1, 2, 3): "3m"}
    letters |= {(2, 2, 2): "3p"}

    def name(ring):
        live = [place for place in range(6) if ring[place] != (sum(ring) == 4)]
        gaps = tuple(sorted(np.diff([*live, live[0] + 6]).tolist())) if live else ()
        return f"{sum(ring)}{letters.get(gaps, '')[1:]}"

    names = [name(ring) for ring in itertools.product((0, 1), repeat=6)]
    births, survivals = (some(rng, sorted(set(names))[1:]) for _ in range(2))

    def step(padded):
        ring = reduce(lambda n, c: 2 * n + (neighbour(padded, *c) == 1), NEIGHBOURS["H"], 0)
        born, survives = (np.isin(names, chosen)[ring] for chosen in (births, survivals))
        return live_or_decay(neighbour(padded, 0, 0), born, survives, 2)

    return Definition(f"B{''.join(births)}/S{''.join(survivals)}H", 2, step, None)


def weights_within(radius, shape):
    """By (dx, dy). For L, of a triangle that points down."""
    if shape == "L":
        rows = {dy: 2 * radius - max(dy, 0) - max(-dy - 1, 0) for dy in range(-radius, radius + 1)}
        return {(dx, dy): 1 for dy, half in rows.items() for dx in range(-half, half + 1)}
    arms = {
        "+": CLOCKWISE[::2],
        "X": CLOCKWISE[1::2],
        "*": CLOCKWISE,
        "A": NEIGHBOURS["H"],
        "3": [(0, -1), (-1, 0), (1, 1)],
    }
    if shape in arms:
        return {(dx * n, dy * n): 1 for dx, dy in arms[shape] for n in range(radius + 1)}
    weight = {
        "M": lambda dx, dy: True,
        "N": lambda dx, dy: abs(dx) + abs(dy) <= radius,
        "C": lambda dx, dy: dx * dx + dy * dy < (radius + 0.5) ** 2,
        "2": lambda dx, dy: abs(complex(dx, dy)) <= radius,
        "B": lambda dx, dy: dx % 2 != dy % 2,
        "D": lambda dx, dy: dx % 2 == dy % 2,
        "#": lambda dx, dy: 1 in (abs(dx), abs(dy)),
        "H": lambda dx, dy: dx * dy >= 0 or abs(dx) + abs(dy) <= radius,
        "G": lambda dx, dy: (radius + 1 - abs(dx)) * (radius + 1 - abs(dy)),
    }[shape]
    square = itertools.product(range(-radius, radius + 1), repeat=2)
    return {cell: int(weight(*cell)) for cell in square if weight(*cell)}


def weighted(text, weights, births, survivals, state_weights=(0, 1), is_triangular=False):
    """On a triangular grid, the first cell inside the border points down."""
    reach = max(max(map(abs, cell)) for cell in weights)

    def step(padded):
        worth = np.array(state_weights)[padded]
        count = sum(w * neighbour(worth, dx, dy, reach) for (dx, dy), w in weights.items())
        if is_triangular:
            flipped = sum(w * neighbour(worth, dx, -dy, reach) for (dx, dy), w in weights.items())
            count = np.where(np.indices(count.shape[-2:]).sum(axis=0) % 2, flipped, count)
        centre = neighbour(padded, 0, 0, reach)
        born, survives = np.isin(count, births), np.isin(count, survivals)
        return live_or_decay(centre, born, survives, len(state_weights))

    return Definition(text, len(state_weights), step, "Larger than Life", reach)


def larger(text, radius, shape, births, survivals, states=2, counts_centre=False):
    weights = weights_within(radius, shape)
    if shape != "G":
        weights[0, 0] = int(counts_centre)
    return weighted(text, weights, births, survivals, (0, 1, *[0] * (states - 2)), shape == "L")


def random_larger(rng, radius=None, shape=None):
    radius = radius or int(rng.integers(1, 9))
    shape = shape or str(rng.choice(list("MNC")))
    states, centre = int(rng.choice([2, 2, 3, 7])), int(rng.integers(2))
    size = len(weights_within(radius, shape))
    s0, b0 = (max(1, int(size * share)) for share in rng.uniform(0.12, 0.3, 2))
    s1, b1 = (first + int(size * rng.uniform(0.1, 0.3)) for first in (s0, b0))
    text = f"R{radius},C{states if states > 2 else 0},M{centre},S{s0}..{s1},B{b0}..{b1},N{shape}"
    return larger(text, radius, shape, range(b0, b1 + 1), range(s0, s1 + 1), states, centre)


TABLE_CELLS = {
    "Moore": CLOCKWISE,
    "vonNeumann": NEIGHBOURS["V"],
    "hexagonal": NEIGHBOURS["H"],
    "oneDimensional": [(-1, 0), (1, 0)],
}
# A symmetry's turns, and whether it has mirror images. None stands for every order.
TABLE_SYMMETRIES = [
    ("Moore", "none", 1, False),
    ("Moore", "rotate4", 4, False),
    ("Moore", "rotate8", 8, False),
    ("Moore", "rotate4reflect", 4, True),
    ("Moore", "rotate8reflect", 8, True),
    ("Moore", "reflect_horizontal", 1, True),
    ("Moore", "permute", None, None),
    ("vonNeumann", "none", 1, False),
    ("vonNeumann", "rotate4", 4, False),
    ("vonNeumann", "rotate4reflect", 4, True),
    ("vonNeumann", "reflect_horizontal", 1, True),
    ("vonNeumann", "permute", None, None),
    ("hexagonal", "none", 1, False),
    ("hexagonal", "rotate2", 2, False),
    ("hexagonal", "rotate3", 3, False),
    ("hexagonal", "rotate6", 6, False),
    ("hexagonal", "rotate6reflect", 6, True),
    ("hexagonal", "permute", None, None),
    ("oneDimensional", "none", 1, False),
    ("oneDimensional", "reflect", 2, False),
    ("oneDimensional", "permute", None, None),
]


def random_table(rng, symmetry=None):
    """Most entries are wide variables, so that transitions often match and often overlap."""
    neighbourhood, name, turns, mirrored = (
        symmetry or TABLE_SYMMETRIES[rng.choice([0, 1, 7, 8, 11, 14, 19])]
    )
    cells = [(0, 0), *TABLE_CELLS[neighbourhood]]
    states = int(rng.integers(3, 5 if neighbourhood == "Moore" else 7))
    variables = {f"any{place}": list(range(states)) for place in range(len(cells))}
    variables |= {word: rng.permutation(states)[:2].tolist() for word in "qp"}
    transitions = []
    for _ in range(10):
        words = [f"any{place}" for place in range(len(cells))]
        first, *others = rng.permutation(len(cells))[:3]
        words[first] = str(rng.integers(1, states))  # so that empty space stays empty
        for place in others:
            words[place] = str(rng.choice(["p", "q", str(rng.integers(states))]))
        results = [word for word in words if word in "pq"] + [str(rng.integers(states))]
        transitions.append([*words, str(rng.choice(results))])

    def orders(entries):
        if turns is None:
            return set(itertools.permutations(entries))
        rings = [entries, entries[:1] + entries[:0:-1]] if mirrored else [entries]
        starts = range(0, len(entries), len(entries) // turns)
        return [ring[start:] + ring[:start] for ring in rings for start in starts]

    cases = {}
    for words in transitions:
        for q, p in itertools.product(variables["q"], variables["p"]):
            values = variables | {
                word: [value] for word, value in (("p", p), ("q", q)) if words.count(word) > 1
            }
            centre, *around, (result,) = (
                tuple(values[word]) if word in values else (int(word),) for word in words
            )
            for order in orders(around):
                cases.setdefault((centre, *order), result)

    def step(padded):
        seen = [neighbour(padded, *cell) for cell in cells]
        following = seen[0].copy()
        fits = cache(lambda place, allowed: np.isin(np.arange(states), allowed)[seen[place]])
        for case, result in reversed(cases.items()):
            tests = [fits(*entry) for entry in enumerate(case) if len(entry[1]) < states]
            following[reduce(np.logical_and, tests)] = result
        return following

    lines = ["@RULE Random", "@TABLE", f"n_states:{states}", f"neighborhood:{neighbourhood}"]
    lines.append(f"symmetries:{name}")
    lines += [f"var {word}={{{','.join(map(str, held))}}}" for word, held in variables.items()]
    lines += [",".join(words) for words in transitions]
    return Definition("Random", states, step, "RuleLoader", rule_file="\n".join(lines) + "\n")


def random_tree(rng):
    """A tree with a few nodes at each depth. The first of each leads empty space to 0."""
    states, neighbours = int(rng.integers(2, 6)), int(rng.choice([4, 8]))
    cells = [(-1, -1), (1, -1), (-1, 1), (1, 1), (0, -1), (-1, 0), (1, 0), (0, 1), (0, 0)]
    cells = cells[-neighbours - 1 :]
    nodes, depths, below = [], [], range(states)
    for depth in range(1, neighbours + 2):
        layer = rng.choice(below, (3 if depth <= neighbours else 1, states))
        layer[0, 0] = below[0]
        below = range(len(nodes), len(nodes) + len(layer))
        nodes += layer.tolist()
        depths += [depth] * len(layer)

    def step(padded):
        place = len(nodes) - 1
        for cell in cells:
            place = np.array(nodes)[place, neighbour(padded, *cell)]
        return place.astype(np.uint8)

    lines = ["@RULE Random", "@TREE", f"num_states={states}", f"num_neighbors={neighbours}"]
    lines.append(f"num_nodes={len(nodes)}")
    lines += [" ".join(map(str, [d, *node])) for d, node in zip(depths, nodes, strict=True)]
    return Definition("Random", states, step, "RuleLoader", rule_file="\n".join(lines) + "\n")


def wireworld_step(padded):
    centre = neighbour(padded, 0, 0)
    heads = sum((neighbour(padded, *cell) == 1).astype(int) for cell in CLOCKWISE)
    excited = (centre == 3) & np.isin(heads, (1, 2))
    return np.where(excited, 1, np.array([0, 2, 3, 3])[centre]).astype(np.uint8)


def super_cell(centre, around, lives):
    """After Golly's help. `around` is the set of the neighbours' states."""
    alive = {state for state in around if state % 2}
    on_death = {1: 2, 3: 4, 5: 4, 7: 8, 9: 10, 11: 12}
    if centre == 6:
        return 6
    if 6 in around and (centre in (7, 8) or centre > 12):
        return 0
    if centre % 2:
        return centre if lives and 6 not in around else on_death.get(centre, 0)
    if lives:
        parents = alive - ({3} if max(alive) > 12 else {7})
        if centre in (4, 8):
            return centre - 1
        if len(parents) == 1 and min(parents) > 8:
            return min(parents)
        return 1 if alive & {1, 3, 5, 9, 11} else 13
    follows = {16: 14, 18: 22, 20: 18, 22: 20}
    if follows.get(centre) in around:
        return follows[centre]
    if centre == 24 and around & {14, 18}:
        return 18
    return {14: 0, **({16: 14, 24: 18} if alive else {})}.get(centre, centre)


def with_family(base, family, neighbourhood=""):
    states = {"History": 7, "Super": 26, "Investigator": 21}[family]

    def lives(padded, counted):
        return base.step(np.isin(padded, counted).astype(np.uint8)) == 1

    def super_step(padded):
        centre, alive = neighbour(padded, 0, 0), lives(padded, range(1, 26, 2))
        around = np.stack([neighbour(padded, *cell) for cell in NEIGHBOURS[neighbourhood]], -1)
        cells = zip(centre.flat, around.reshape(centre.size, -1).tolist(), alive.flat, strict=True)
        following = [super_cell(int(state), set(near), on) for state, near, on in cells]
        return np.array(following, np.uint8).reshape(centre.shape)

    def investigator_step(padded):
        def near(*wanted):
            return np.isin([neighbour(padded, *c) for c in NEIGHBOURS[neighbourhood]], wanted).any(
                0
            )

        centre, on = neighbour(padded, 0, 0), [1, 2, 4, 6, 8, 10, 12, 15, 16]
        born = lives(padded, [*on, 17, 19]) & (near(1) | ~near(15, 16)) | near(8, 9, 12, 13, 14)
        survives = lives(padded, [*on, 18, 20]) & ~near(2, 3, 6, 7, 14, 16)
        toggled = np.array(
            [0, 1, 2, 3, 4, 5, 7, 6, 8, 9, 11, 10, 13, 12, 14, 15, 16, 17, 18, 20, 19]
        )
        following = np.select([centre == 0, centre == 1], [born, survives], toggled[centre])
        return following.astype(np.uint8)

    step = investigator_step if family == "Investigator" else super_step
    return Definition(base.text + family, states, step, None)


LIFE_HISTORY = replace(
    with_family(totalistic([3], [2, 3]), "History"), text="LifeHistory", algorithm="RuleLoader"
)


FAMILIES = {
    "life-like": random_totalistic,
    "von Neumann": lambda rng: random_totalistic(rng, "V"),
    "hexagonal": lambda rng: random_totalistic(rng, "H"),
    "B0": lambda rng: random_totalistic(rng, str(rng.choice(["", "", "V", "H"])), births=[0]),
    "Hensel": random_hensel,
    "isotropic hexagonal": random_hexagonal_isotropic,
    "MAP": lambda rng: random_map(rng, str(rng.choice(["", "V", "H"])), 2, rng.random() < 0.3),
    "hexagonal MAP": lambda rng: random_map(rng, "H"),
    "W": lambda rng: wolfram(2 * int(rng.integers(128))),
    "Generations": random_generations,
    "Generations MAP": lambda rng: random_map(rng, str(rng.choice(["", "V", "H"])), 3),
    "Larger than Life": random_larger,
    "table": random_table,
    "tree": random_tree,
    "WireWorld": lambda rng: Definition("WireWorld", 4, wireworld_step, "RuleLoader"),
    "LifeHistory": lambda rng: LIFE_HISTORY,
}
