"""Every board of a small size, stepped by a rule's plain definition."""

import numpy as np


def every_board(width, height):
    """Board number n has the bits of n, lowest first, in reading order."""
    numbers = np.arange(2 ** (width * height))[:, None]
    return (numbers >> np.arange(width * height) & 1).astype(np.uint8).reshape(-1, height, width)


def numbers_of(boards):
    return boards.reshape(len(boards), -1) @ (1 << np.arange(boards[0].size))


def padded(boards, margin=1):
    return np.pad(boards, ((0, 0), (margin, margin), (margin, margin)))


def stepped(definition, rule, boards, generation):
    """The next generation of the cells that differ from the background, on the rule's board.

    On the plane, the boards grow by a cell on each side.
    """
    topology = rule.topology
    framed = padded(boards, 2 if topology.is_plane else 1)
    if topology.is_finite:
        for row, column in np.ndindex(framed.shape[1:]):
            if source := topology.source(topology.left + column - 1, topology.top + row - 1):
                x, y = source
                framed[:, row, column] = boards[:, y - topology.top, x - topology.left]
    after = definition.step(framed ^ rule.background(generation))
    return after.astype(np.uint8) ^ rule.background(generation + 1)


def histories(definition, rule, boards, generations):
    """As `[board, generation, row, column]`, for the boards whose cells stay in their box."""
    history = boards[:, None]
    for generation in range(generations):
        if not len(history):
            return np.zeros((0, generations + 1, *boards.shape[1:]), np.uint8)
        after = inside = stepped(definition, rule, history[:, -1], generation)
        if rule.topology.is_plane:
            inside = after[:, 1:-1, 1:-1]
        stays = after.sum(axis=(1, 2)) == inside.sum(axis=(1, 2))
        history = np.concatenate([history, inside[:, None]], axis=1)[stays]
    return history
