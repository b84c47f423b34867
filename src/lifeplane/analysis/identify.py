"""`identify`: run a pattern to its fate, and put that into the community's words."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from numpy.typing import ArrayLike

from lifeplane.analysis.apgcodes import READABLE, canonical_code, prefix
from lifeplane.analysis.ash import Ash, find_ash, leaves_ash
from lifeplane.analysis.classifier import MAX_GENERATIONS as MAX_GENERATIONS
from lifeplane.analysis.classifier import (
    MAX_GROWTH,
    Breeding,
    Died,
    Expanding,
    Fate,
    Growing,
    Settled,
    Undecided,
    classify,
)
from lifeplane.analysis.growth import as_gun, engine_cycle
from lifeplane.analysis.identity import Identity, Kind, counted, listed, speed_of
from lifeplane.analysis.lone import quick_repeat
from lifeplane.analysis.names import name_of, name_of_gun, name_of_shape
from lifeplane.analysis.objects import count_objects
from lifeplane.core.counts import whole_number
from lifeplane.core.geometry import Box
from lifeplane.errors import InputError, LimitError
from lifeplane.pattern import Pattern, value_of
from lifeplane.periodic.cycles import Cycle, Snapshot
from lifeplane.periodic.groups import MAX_WIDTH
from lifeplane.periodic.orbits import MAX_CELLS, find_orbit, has_points, points_of
from lifeplane.rules import LIFE, Rule
from lifeplane.rules.topology import PLANE
from lifeplane.runtime.context import Context
from lifeplane.runtime.interrupts import Progress
from lifeplane.storage import placement

MAX_POPULATION = 100_000_000


def identify(
    pattern: Pattern | ArrayLike,
    *,
    max_generations: int = MAX_GENERATIONS,
    max_population: int | None = None,
    progress: Progress | None = None,
) -> Identity:
    """Say what a pattern is, or what it becomes.

    The kind is `unknown` if that isn't clear after `max_generations`, or when the population passes
    `max_population`, which on the plane is by default a million more than at the start. One that
    keeps growing also has a budget of work, which rises with either limit. `progress` is called
    often with the share of the limits that is used; raise from it to cancel.
    """
    pattern, limits = (
        as_pattern(pattern, "identify"),
        checked_limits(max_generations, max_population),
    )
    return identify_within(pattern, *limits, Context(progress=progress))


def as_pattern(value: Pattern | ArrayLike, function: str) -> Pattern:
    """An array stands for the pattern that `Pattern.from_array` makes of it."""
    if isinstance(value, Pattern):
        return value
    if not (hasattr(value, "__array__") or isinstance(value, list | tuple)):
        raise InputError(
            f"{function} needs a Pattern or an array, not {type(value).__name__}; "
            "make one with lp.parse, lp.load or lp.named"
        )
    try:
        return Pattern.from_array(value)
    except InputError as error:
        raise InputError(f"{function} can't use this array: {error}") from None


def checked_limits(max_generations: int, max_population: int | None) -> tuple[int, int | None]:
    if max_population is not None:
        max_population = whole_number(max_population, "max_population", least=1)
    return whole_number(max_generations, "max_generations", least=1), max_population


def identify_within(
    pattern: Pattern,
    generations: int,
    max_population: int | None,
    context: Context,
    is_one_of_many: bool = False,
) -> Identity:
    """`identify`, with the threads, memory and cancelling of a larger job."""
    start = snapshot_of(pattern)
    if not (population := start.cells.population):
        return Identity(kind="empty", summary="It has no cells.")
    max_population = max_population or _default_max_population(start)
    cycle, apgcode = quick_repeat(start, generations, max_population) or (None, None)
    if cycle and apgcode:
        return _periodic(start.rule, cycle, population, apgcode, {apgcode: 1})
    # Compiling a rule for the arena takes as long as classifying hundreds of small patterns, which
    # a search through many rules would never earn back.
    suits_arena = not cycle and (is_one_of_many or start.rule == LIFE)
    identity = _from_arena(start, generations, max_population) if suits_arena else None
    return _named(identity or _classified(start, generations, max_population, context), start)


def _from_arena(start: Snapshot, generations: int, max_population: int) -> Identity | None:
    from lifeplane.analysis import in_arena  # It is slow to import, and many never need it.

    if not (remains := in_arena.remains_of(start, generations, max_population)):
        return None
    return _settles(start.rule, *remains) if remains.objects else _died(remains.lifespan)


def _classified(
    start: Snapshot, generations: int, max_population: int, context: Context
) -> Identity:
    match classify(start, generations, max_population, context):
        case Settled() as settled:
            identity = _settled(start, settled, context)
        case Growing() as growing:
            identity = _growing(growing, context)
        case Breeding():
            identity = Identity(kind="grows", summary="It grows quadratically.")
        case Expanding():
            summary = "It grows for ever, as every pattern does in this rule."
            identity = Identity(kind="grows", summary=summary)
        case Died(generation):
            identity = _died(generation - start.generation)
        case Undecided() as undecided:
            identity = _unknown(start, undecided, max_population)
    return identity


def readable_code(pattern: Pattern) -> str:
    """A periodic pattern's apgcode, spelt out even where Catagolue gives only the `ov_` form."""
    found, context = identify(pattern), Context()
    if not (found.apgcode and found.period):
        raise InputError(
            "only a still life, an oscillator or a spaceship has an apgcode; "
            "'lifeplane identify' says what this pattern is"
        )
    code = found.apgcode
    if code.startswith("ov_") and (
        ash := _as_one_group(snapshot_of(pattern), found.period, context)
    ):
        code = canonical_code(ash.orbits[0][0], context, READABLE)
    if code.startswith("ov_"):
        raise LimitError(f"this {found.kind} is too large for an apgcode; save it as .rle or .mc")
    return code


def snapshot_of(pattern: Pattern) -> Snapshot:
    """Under a History or Super rule, just the live cells, if the rest can't affect them."""
    value = value_of(pattern)
    cells, rule = value.cells, value.rule
    if rule.base and not placement.has_any_state(cells, rule.special_states):
        return Snapshot(placement.converted(cells, rule, rule.base), rule.base, value.generation)
    return Snapshot(cells, rule, value.generation)


def fate_of(start: Snapshot, context: Context) -> Fate:
    """Within `identify`'s default limits."""
    return classify(start, MAX_GENERATIONS, _default_max_population(start), context)


def in_brief(fate: Fate, start: Snapshot) -> str:
    """What a pattern does, and what would be periodic, for an error's message."""
    match fate:
        case Settled(last) if age := last.generation - start.generation:
            return f"this pattern settles only after {counted(age, 'generation')}, as p[{age}]"
        case Settled():
            return "this pattern's objects are moving apart; take one of p.objects()"
        case Died(generation):
            lifespan = counted(generation - start.generation, "generation")
            return f"this pattern dies out after {lifespan}"
        case Undecided():
            return "this pattern does not settle within the limits of identify"
    return "this pattern grows for ever"


def _default_max_population(start: Snapshot) -> int:
    room = MAX_POPULATION if start.rule.topology.is_finite else MAX_GROWTH
    return min(start.cells.population + room, MAX_POPULATION)


def _named(identity: Identity, start: Snapshot) -> Identity:
    if identity.name or identity.apgcode or not (name := name_of_shape(start.cells, start.rule)):
        return identity
    return replace(identity, name=name)


def _died(lifespan: int) -> Identity:
    summary = f"It dies out after {counted(lifespan, 'generation')}."
    return Identity(kind="dies", lifespan=lifespan, ash={}, summary=summary)


def _unknown(start: Snapshot, undecided: Undecided, max_population: int) -> Identity:
    last, limit, seems_to_grow, is_out_of_work = undecided
    age = counted(last.generation - start.generation, "generation")
    summary = {
        "max_generations": f"Its fate is unknown after {age}, which is the limit.",
        "max_population": (
            f"Its fate is unknown: after {age} it is over the limit of {max_population:,} cells."
        ),
        "width": (
            "Its fate is unknown: it is too wide for its objects to be told apart. "
            f"The limit on width is {MAX_WIDTH:,} cells."
        ),
    }[limit]
    if is_out_of_work and limit == "max_generations":
        summary = f"Its fate is unknown after {age}, which took all the work that the limit allows."
    if seems_to_grow:
        summary += " It may grow for ever, but the limits allow too little work to test that."
    return Identity(kind="unknown", summary=summary, limit=limit)


def _growing(growing: Growing, context: Context) -> Identity:
    model, now, far = growing
    if gun := as_gun(now, far, model, context):
        output, names = _with_names(gun.output, now.rule)
        firing = f"fires {listed(output or {}, names)} every {counted(gun.interval, 'generation')}"
        if gun.period != gun.interval:
            firing += f"; its mechanism repeats every {gun.period:,}"
        return Identity(
            kind="gun",
            period=gun.period,
            name=name_of_gun(now, gun.period, context),
            summary=f"It is a gun that {firing}.",
        )
    cells, generations = model.rate.as_integer_ratio()
    pace = f"{counted(cells, 'cell')} in {counted(generations, 'generation')}"
    how = "quadratically" if model.second_difference else f"linearly, by {pace} on average"
    if (cycle := engine_cycle(now, far, model, context)) is None:
        return Identity(kind="grows", summary=f"It grows {how}.")
    speed = speed_of(cycle.displacement, cycle.period)
    return Identity(
        kind="grows",
        period=cycle.period,
        displacement=cycle.displacement,
        speed=speed,
        summary=f"It grows {how}, from an engine of period {cycle.period:,} and speed {speed}.",
    )


def _settled(start: Snapshot, settled: Settled, context: Context) -> Identity:
    last, cycle, _ = settled
    lifespan, population = last.generation - start.generation, last.cells.population
    groups = final_ash(settled, context)
    objects = count_objects(groups, context) if groups else None
    if lifespan or cycle is None:
        return _settles(start.rule, lifespan, objects, cycle, population)
    if objects and sum(objects.values()) == 1:
        return _periodic(start.rule, cycle, population, next(iter(objects)), objects)
    apgcode = _code_of_whole(last, cycle, groups, context)
    return _periodic(start.rule, cycle, population, apgcode, objects)


def _periodic(
    rule: Rule, cycle: Cycle, population: int, apgcode: str | None, objects: dict[str, int] | None
) -> Identity:
    kind, speed, description = _described(cycle, population)
    name = name_of(apgcode, rule) if apgcode else None
    if apgcode and objects == {apgcode: 1}:  # One object needs no sorting or listing.
        names = {apgcode: name} if name else {}
    else:
        objects, names = _with_names(objects, rule)
        description += f", made of {listed(objects, names)}" if objects else ""
    return Identity(
        kind=kind,
        period=cycle.period,
        displacement=cycle.displacement,
        speed=speed,
        apgcode=apgcode,
        name=name,
        lifespan=0,
        ash=None if objects is None else dict(objects),
        names=names,
        summary=f"It is {description}.",
    )


def _settles(
    rule: Rule,
    lifespan: int,
    objects: Mapping[str, int] | None,
    cycle: Cycle | None,
    population: int,
) -> Identity:
    ash, names = _with_names(objects, rule)
    parts, speed = listed(ash, names) if ash else "", None
    if cycle:
        _, speed, description = _described(cycle, population)
        parts = f"{description}: {parts}" if parts else description
    age = counted(lifespan, "generation")
    opening = f"It settles after {age} into" if lifespan else "It is already settled:"
    return Identity(
        kind="settles",
        period=cycle and cycle.period,
        displacement=cycle and cycle.displacement,
        speed=speed,
        lifespan=lifespan,
        ash=ash,
        names=names,
        summary=f"{opening} {parts}.",
    )


def _described(cycle: Cycle, population: int) -> tuple[Kind, str | None, str]:
    """A periodic pattern's kind and speed, and a phrase for it."""
    if speed := speed_of(cycle.displacement, cycle.period):
        return "spaceship", speed, f"a spaceship of period {cycle.period:,} and speed {speed}"
    if cycle.period > 1:
        return "oscillator", None, f"an oscillator of period {cycle.period:,}"
    return "still life", None, f"a still life of {counted(population, 'cell')}"


def final_ash(settled: Settled, context: Context) -> Ash | None:
    """None if the objects can't be told apart."""
    snapshot, cycle, ash = settled
    if ash or cycle is None or not has_points(snapshot.rule):
        return ash
    if ash := _as_one_group(snapshot, cycle.period, context):
        return ash
    window = 2
    while snapshot.rule.topology.is_plane and window < 8 * cycle.period:
        if (ash := find_ash(snapshot, window, context)) and ash.is_final(context):
            return ash
        window *= 4
    return None


def _code_of_whole(
    snapshot: Snapshot, cycle: Cycle, ash: Ash | None, context: Context
) -> str | None:
    if not (ash or leaves_ash(snapshot.rule)):
        return None
    if ash is None or [len(places) for _, places in ash.orbits] != [1]:
        ash = _as_one_group(snapshot, cycle.period, context)
    if ash:
        return canonical_code(ash.orbits[0][0], context)
    return "ov_" + prefix(cycle.period, any(cycle.displacement), snapshot.cells.population)


def _as_one_group(snapshot: Snapshot, period: int, context: Context) -> Ash | None:
    """None if the phases are too many to hold, or if the board's edges could play a part."""
    cells, rule, generation = snapshot
    box, board = cells.bounding_box, rule.topology
    if box is None or cells.population * period > MAX_CELLS or (points := points_of(cells)) is None:
        return None
    if (
        orbit := find_orbit(points, rule.with_topology(PLANE), generation, period, context)
    ) is None:
        return None
    if not board.is_plane:
        (left, top), (right, bottom) = orbit.bounds.astype(int).tolist()
        swept = Box(box.x + left, box.y + top, right - left + 1, bottom - top + 1)
        if orbit.moves or not board.encloses(swept.grown(0 if board.kind == "P" else rule.reach)):
            return None
    return Ash.of(orbit, (box.x, box.y))


def _with_names(
    objects: Mapping[str, int] | None, rule: Rule
) -> tuple[dict[str, int] | None, dict[str, str]]:
    """The objects, commonest first, and the names of those that have one."""
    if objects is None:
        return None, {}
    ordered = dict(sorted(objects.items(), key=lambda item: (-item[1], item[0])))
    return ordered, {code: name for code in ordered if (name := name_of(code, rule))}
