"""Two threads at one word of HashLife's store, in every order.

Real threads meet there too seldom to show a fault. So the kernels' helpers run here as the plain
Python that they are, and a rival does all its work between any two of our accesses to the word.
"""

from types import SimpleNamespace

import numpy as np
import pytest

from lifeplane.backends.hashlife import collection, lookup, memo
from lifeplane.backends.hashlife.nodes import BRANCH, RESERVED, WORDS_PER_NODE, Store

TURNS = range(4)  # How many of our accesses come before the rival's; the last is after them all.


class Shared:
    """Words that start at 0. Each read, write or atomic operation is one access."""

    def __init__(self, size, turn):
        self.words, self._turn, self.rival = [0] * size, turn, None

    def access(self):
        self._turn -= 1
        if self._turn == -1:
            self.let_the_rival_run()

    def let_the_rival_run(self):
        rival, self.rival = self.rival, None
        if rival:
            self.rivals_result = rival()

    def __len__(self):
        return len(self.words)

    def __getitem__(self, index):
        self.access()
        return self.words[index]

    def __setitem__(self, index, value):
        self.access()
        self.words[index] = value

    def compare_exchange(self, index, expected, value):
        before = self[index]
        if before == expected:
            self.words[index] = value
        return before

    def race(self, ours, theirs):
        self.rival = theirs
        result = ours()
        self.let_the_rival_run()
        return result, self.rivals_result


@pytest.fixture(autouse=True)
def atomics(monkeypatch):
    for module in (lookup, memo, collection):
        monkeypatch.setattr(module, "atomic_load", Shared.__getitem__, raising=False)
        monkeypatch.setattr(module, "atomic_store", Shared.__setitem__, raising=False)
        monkeypatch.setattr(module, "atomic_compare_exchange", Shared.compare_exchange, False)


def store_with(table):
    nodes = [SimpleNamespace(memo={}, flags={}) for _ in range(32)]
    return Store(nodes, np.zeros(32 * WORDS_PER_NODE, np.int64), table, None, 31, 0, 8)


def adding(store, thread, north):
    """A thread's lookup of a node, whose search starts at slot 0 with the same fingerprint."""
    first = RESERVED + store.run * thread
    state = SimpleNamespace(free=first, run_end=first + store.run, is_sharing=True)
    wanted = SimpleNamespace(slot=0, north=north, south=7, fingerprint=64)
    return lambda: lookup._find_or_add(store, state, BRANCH, wanted, [])


@pytest.mark.parametrize("turn", TURNS)
def test_two_threads_that_add_one_node_get_one_number(turn):
    store = store_with(table := Shared(4, turn))
    ours, theirs = table.race(adding(store, 0, north=5), adding(store, 1, north=5))
    assert ours == theirs
    assert table.words == [64 | ours, 0, 0, 0]


@pytest.mark.parametrize("turn", TURNS)
def test_two_nodes_that_want_one_slot_can_both_be_found_again(turn):
    store = store_with(table := Shared(4, turn))
    ours, theirs = table.race(adding(store, 0, north=5), adding(store, 1, north=6))
    assert ours != theirs
    assert (adding(store, 2, north=5)(), adding(store, 2, north=6)()) == (ours, theirs)


@pytest.mark.parametrize("turn", TURNS)
def test_just_one_of_two_threads_claims_a_node(turn):
    node = SimpleNamespace(flags=Shared(2, turn))
    claims = node.flags.race(lambda: memo.claim(node, True), lambda: memo.claim(node, True))
    assert sorted(claims) == [False, True]
    assert node.flags.words[memo.QUEUED]


@pytest.mark.parametrize("turn", TURNS)
def test_just_one_of_two_threads_takes_a_slot_in_a_new_table(turn):
    store = store_with(table := Shared(1, turn))
    ours, theirs = table.race(
        lambda: collection._takes_slot(store, 0, 5, True),
        lambda: collection._takes_slot(store, 0, 6, True),
    )
    assert ours != theirs
    assert table.words == [5 if ours else 6]
