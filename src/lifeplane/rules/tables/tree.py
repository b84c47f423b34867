"""The @TREE section: a decision diagram written out, a node to a line."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lifeplane.errors import InputError
from lifeplane.rules.diagram import Diagram, Nodes
from lifeplane.rules.rule import check_states
from lifeplane.rules.tables.lines import Section, check_state, number
from lifeplane.rules.truth import NEIGHBOURHOODS, Offset

_SIDES_AND_CENTRE = ((0, -1), (-1, 0), (1, 0), (0, 1), (0, 0))
_CELLS = {4: _SIDES_AND_CENTRE, 8: ((-1, -1), (1, -1), (-1, 1), (1, 1), *_SIDES_AND_CENTRE)}
_SETTINGS = ("num_states", "num_neighbors", "num_nodes")
# Golly has no hexagonal trees. This comment marks one of eight neighbours that ignores two.
_HEXAGONAL = "# neighborhood:hexagonal"


def read_tree(section: Section) -> Diagram:
    lines = iter(section)
    settings: dict[str, int] = {}
    while missing := [name for name in _SETTINGS if name not in settings]:
        name, _, value = (part.strip() for part in next(lines, "").partition("="))
        if name not in missing:
            raise InputError(f"expected '{missing[0]}=' before the tree's nodes")
        settings[name] = number(value, name)
        check_states(settings.get("num_states", 2))
        if settings.get("num_neighbors", 4) not in _CELLS:
            raise InputError("num_neighbors must be 4 or 8")

    cells = _CELLS[settings["num_neighbors"]]
    is_hexagonal = _HEXAGONAL in section.text and len(cells) == len(NEIGHBOURHOODS[""])
    seen = [cell for cell in cells if not is_hexagonal or cell in NEIGHBOURHOODS["H"]]
    nodes = Nodes(settings["num_states"])
    depths: list[int] = []
    places: list[int] = []
    for line in lines:
        depth, *links = (number(word, "each entry of a node") for word in line.split())
        if len(links) != nodes.states:
            raise InputError(f"this node has {len(links)} links for {nodes.states} states")
        if not 1 <= depth <= len(cells):
            raise InputError(f"a node's depth must be from 1 to {len(cells)}, not {depth}")
        if depth == 1:
            check_state(max(links), nodes.states)
        elif max(links) >= len(places):
            raise InputError(f"node {max(links)} is used before it is defined")
        elif any(depths[link] != depth - 1 for link in links):
            raise InputError(f"a node of depth {depth} must link to nodes of depth {depth - 1}")
        if cells[-depth] in seen:
            places.append(nodes.add(links if depth == 1 else [places[link] for link in links]))
        elif len(set(links)) == 1:
            places.append(places[links[0]])
        else:
            raise InputError("this node looks north-east or south-west, but the tree is hexagonal")
        depths.append(depth)

    if len(places) != settings["num_nodes"]:
        raise InputError(f"the tree has {len(places)} nodes, not {settings['num_nodes']}")
    if depths[-1:] != [len(cells)]:
        raise InputError(f"the last node must be the root, of depth {len(cells)}")
    return nodes.finish(seen, places[-1])


def tree_text(table: NDArray[np.uint8], cells: Sequence[Offset]) -> str:
    """The section for a table of next states, which has an axis for each of `cells`."""
    states, order = len(table), _CELLS[4 if len(cells) == len(_CELLS[4]) else 8]
    links = table.transpose([cells.index(cell) for cell in order if cell in cells]).astype(int)
    nodes: list[str] = []
    for depth, cell in enumerate(reversed(order), 1):
        rows = (links if cell in cells else links.repeat(states)).reshape(-1, states)
        distinct, numbers = np.unique(rows, axis=0, return_inverse=True)
        links = numbers.ravel() + len(nodes)
        nodes += [" ".join(map(str, (depth, *row))) for row in distinct.tolist()]
    values = (states, len(order) - 1, len(nodes))
    settings = [f"{name}={value}" for name, value in zip(_SETTINGS, values, strict=True)]
    comments = [_HEXAGONAL] if len(cells) < len(order) else []
    return "\n".join(["@TREE", *comments, *settings, *nodes])
