"""Larger than Life: births and survivals by the count of live cells within a range."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lifeplane.core.caching import cached_property
from lifeplane.core.geometry import TRANSFORMS
from lifeplane.errors import InputError
from lifeplane.rules.families.lifelike import LifelikeRule
from lifeplane.rules.neighbourhoods import SQUARE, WEIGHTED, Neighbourhood, parse_neighbourhood
from lifeplane.rules.rule import Rule, check_states
from lifeplane.rules.topology import Topology
from lifeplane.rules.transition import Circuits, Conditions, Runs, WeightedSum

_SHAPES_OF_GOLLY_3 = (SQUARE, "N", "C")

_NUMBER = "[0-9]{1,9}"
_RUN = rf"{_NUMBER}(?:(?:-|\.\.){_NUMBER})?"
_RUNS = rf"(?:{_RUN}(?:,{_RUN})*)?"


@dataclass(frozen=True, repr=False)
class LargerRule(Rule):
    """With more than two states, a cell that dies decays as in a Generations rule."""

    weighted_sum: WeightedSum

    @cached_property
    def transition(self) -> Circuits | WeightedSum:
        rule = self.weighted_sum
        counts_only_state_1 = [state for state, _ in rule.weighted_states] == [1]
        if (
            self.reach > 1
            or self.is_triangular
            or self.fills_empty_space
            or not counts_only_state_1
        ):
            return rule
        table = rule.truth_table(rule.on_true_states)
        return LifelikeRule(self.spelling, self.states, table).transition

    @property
    def reach(self) -> int:
        return self.weighted_sum.neighbourhood.reach

    @property
    def decays(self) -> bool:
        return self.states > 2

    @property
    def is_hexagonal(self) -> bool:
        return self.spelling.endswith(("H", ",NA", ",N3"))

    @property
    def is_triangular(self) -> bool:
        return self.weighted_sum.neighbourhood.is_triangular

    @cached_property
    def symmetries(self) -> frozenset[str]:
        weights = self.weighted_sum.neighbourhood.weights
        names = ("identity", "flip_x") if self.is_triangular else TRANSFORMS
        return frozenset(n for n in names if np.array_equal(weights, TRANSFORMS[n].array(weights)))

    @property
    def fills_empty_space(self) -> bool:
        return self.weighted_sum.in_turn[0].fills_empty_space

    def background(self, generation: int) -> int:
        rule = self.weighted_sum
        if self.fills_empty_space or not rule.on_true_states.fills_empty_space:
            return 0
        return 1 if len(rule.in_turn) == 1 else generation % 2

    def with_topology(self, topology: Topology) -> Self:
        if not topology.is_plane:
            _check_kind(topology)
            if min(topology.width, topology.height) < 2 * self.reach:
                raise InputError(
                    f"with a range of {self.reach}, each side of the board must be finite and "
                    f"at least {2 * self.reach} cells, not {topology.width}×{topology.height}"
                )
        return super().with_topology(topology)

    def with_suffix(self, topology: Topology) -> Self:
        """Golly enlarges a board that is too small for the range, and so must we to agree."""
        _check_kind(topology)
        width, height = (max(side, 2 * self.reach) for side in (topology.width, topology.height))
        return self.with_topology(replace(topology, width=width, height=height))


def _holds(runs: Runs, count: int) -> bool:
    return any(first <= count <= last for first, last in runs)


def _check_kind(topology: Topology) -> None:
    if topology.is_twisted:
        raise InputError("Larger than Life runs only on the plane, :P and :T without a shift")


# From the rule as it is written to the sum that is computed


def _weighted_sum(
    neighbourhood: Neighbourhood,
    state_weights: tuple[int, ...],
    written: Conditions,
    counts_centre: bool,
) -> WeightedSum:
    """The sum takes the centre as its shape has it, and leaves out the weight of empty space."""
    weights, reach = neighbourhood.weights, neighbourhood.reach
    total = int(weights.sum())
    empty = state_weights[0] * total
    relative = tuple(weight - state_weights[0] for weight in state_weights)
    centre = 0 if neighbourhood.has_weights else int(weights[reach, reach]) - counts_centre

    positive = int(weights[weights > 0].sum())
    most, least = max(relative), min(relative)
    counts = range(
        positive * least + (total - positive) * most,
        positive * most + (total - positive) * least + 1,
    )
    true = Conditions(
        _clipped(((a - empty, b - empty) for a, b in written.births), counts),
        _clipped(((a - empty + centre, b - empty + centre) for a, b in written.survivals), counts),
    )
    # As in Golly, a background stands only for births on a count of 0.
    has_background = len(relative) == 2 and empty == 0
    in_turn = _emulating_b0(true, counts, total * relative[1]) if has_background else (true,)
    return WeightedSum(neighbourhood, relative, counts, in_turn, true)


def _emulating_b0(true: Conditions, counts: range, full: int) -> tuple[Conditions, ...]:
    """The rules for the cells that differ from the background. `full` is a live plane's count."""

    def of_holes(rule: Conditions) -> Conditions:
        """The same answers, from the count of the dead cells."""
        births, survivals = (_clipped(((full - b, full - a) for a, b in r), counts) for r in rule)
        return Conditions(survivals, births)

    def opposite(rule: Conditions) -> Conditions:
        return Conditions(*(_gaps(runs, counts) for runs in rule))

    if not true.fills_empty_space:
        return (true,)
    if _holds(true.survivals, full):
        return (opposite(of_holes(true)),)
    return opposite(true), of_holes(true)


def _clipped(runs: Iterable[tuple[int, int]], counts: range) -> Runs:
    inside = ((max(first, counts[0]), min(last, counts[-1])) for first, last in runs)
    return tuple(sorted((first, last) for first, last in inside if first <= last))


def _gaps(runs: Runs, counts: range) -> Runs:
    firsts = [counts[0], *(last + 1 for _, last in runs)]
    lasts = [*(first - 1 for first, _ in runs), counts[-1]]
    return _clipped(zip(firsts, lasts, strict=True), counts)


# Spellings


def parse_larger(text: str) -> LargerRule | None:
    """The rule in Golly's, Evans's or the HROT spelling, or None if `text` is in none of them."""
    # Only the digits of a neighbourhood, after N, may stand in groups.
    has_gap = re.search(r"\d\s+\d", text.upper().partition("N")[0])
    text = "".join(text.split()).upper()
    if re.fullmatch(rf"{_NUMBER}(,{_NUMBER}){{4}}", text):
        text = "R{0},C0,M1,S{3}..{4},B{1}..{2}".format(*text.split(","))
    # Catagolue's spelling, which counts the centre.
    if found := re.fullmatch(r"(?:G(\d+))?R(\d+)B(\d+)T(\d+)S(\d+)T(\d+)", text, re.ASCII):
        text = "R{1},C{0},M1,S{4}..{5},B{2}..{3}".format(*found.groups("0"))
    if not re.match("R[0-9]+,", text):
        return None
    if has_gap:
        raise InputError("the numbers of Larger than Life are separated by commas, not by spaces")
    match = re.fullmatch(
        rf"R({_NUMBER}),C({_NUMBER})(?:,M([01]))?,S({_RUNS}),B({_RUNS})(?:,N(.+))?", text
    )
    if not match:
        raise InputError(
            "Larger than Life is written like 'R5,C0,M1,S34..58,B34..45,NM' or 'R2,C2,S5-9,B6-8'"
        )
    states, counts_centre = check_states(max(int(match[2]), 2)), match[3] == "1"
    name = match[6] or SQUARE
    neighbourhood, state_weights = parse_neighbourhood(name, int(match[1]))
    if state_weights and len(state_weights) != states:
        raise InputError(f"there are {len(state_weights)} state weights for {states} states")
    state_weights = state_weights or (0, 1, *[0] * (states - 2))
    written = Conditions(births=_parse_runs(match[5]), survivals=_parse_runs(match[4]))
    if counts_centre and not len(written.survivals) == len(written.births) == 1:
        raise InputError("with M1, S and B each take one run of counts, such as 3..5")
    # NW's own weights say how much the centre counts, so Golly ignores M there.
    counts_centre = counts_centre and neighbourhood.shape != WEIGHTED
    most = _highest_count(neighbourhood) * max(state_weights) + counts_centre
    written = _possible(written, range(counts_centre, most + 1), neighbourhood)
    if counts_centre and not (name in _SHAPES_OF_GOLLY_3 and written.survivals):
        # These are spelt in HROT, which leaves the centre out.
        survivals = tuple((first - 1, last - 1) for first, last in written.survivals)
        written, counts_centre = Conditions(_clipped(written.births, range(most)), survivals), False
    return LargerRule(
        _spell(neighbourhood.radius, states, counts_centre, written, name),
        states,
        _weighted_sum(neighbourhood, state_weights, written, counts_centre),
    )


def _parse_runs(text: str) -> Runs:
    merged: list[tuple[int, int]] = []
    written = re.findall(r"([0-9]+)(?:[-.]+([0-9]+))?", text)
    for first, last in sorted((int(first), int(last or first)) for first, last in written):
        if first > last:
            raise InputError(f"the counts {first}..{last} run backwards")
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
        else:
            merged.append((first, last))
    return tuple(merged)


def _highest_count(neighbourhood: Neighbourhood) -> int:
    """Without M1, and with no state that weighs more than 1."""
    weights, reach = neighbourhood.weights, neighbourhood.reach
    centre = 0 if neighbourhood.has_weights else weights[reach, reach]
    return int(weights[weights > 0].sum() - centre)


def _possible(written: Conditions, of_live: range, neighbourhood: Neighbourhood) -> Conditions:
    """Without the counts that can't occur, which Golly refuses. `of_live` are a live cell's."""
    most = max((runs[-1][1] for runs in written if runs), default=0)
    if most >= of_live.stop and not neighbourhood.has_weights:
        raise InputError(f"the rule counts {of_live[-1]} cells, so a count can't be {most}")
    births = _clipped(written.births, range(of_live.stop))
    return Conditions(births, _clipped(written.survivals, of_live))


def _spell(radius: int, states: int, counts_centre: bool, written: Conditions, name: str) -> str:
    """The form that every Golly reads if it can hold the rule, and otherwise the HROT form."""
    births, survivals = written
    is_old_shape, golly_states = name in _SHAPES_OF_GOLLY_3, states if states > 2 else 0
    if is_old_shape and len(survivals) == len(births) == 1:
        limits = "S{}..{},B{}..{}".format(*survivals[0], *births[0])
        return f"R{radius},C{golly_states},M{counts_centre:d},{limits},N{name}"
    lists = f"S{_spell_runs(survivals)},B{_spell_runs(births)}"
    ending = "" if name == SQUARE else f",N{name}"
    return f"R{radius},C{states if is_old_shape else golly_states},{lists}{ending}"


def _spell_runs(runs: Runs) -> str:
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)
