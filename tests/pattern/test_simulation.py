import copy
import pickle
import random

import numpy as np
import pytest
from support import cell_set, random_grid

import lifeplane as lp
from lifeplane import simulation as simulation_module
from lifeplane import textbook


@pytest.mark.parametrize("engine", ["auto", "dense", "tiles", "hashlife"])
@pytest.mark.parametrize("seed", range(3))
def test_steps_edits_and_rewinds_against_a_full_history(engine, seed, monkeypatch):
    monkeypatch.setattr(simulation_module, "_MAX_CHECKPOINTS", 4)
    rng = random.Random(seed)
    start = lp.Pattern.from_array(random_grid(seed, 12, 12))
    simulation, history = lp.Simulation(start, engine), [cell_set(start)]
    for _ in range(60):
        action = rng.choice(["step", "step", "edit", "rewind"])
        if action == "step":
            simulation.step(count := rng.randint(0, 9))
            for _ in range(count):
                history.append(textbook.live_cells(history[-1]))
        elif action == "edit":
            cells = {(rng.randint(0, 12), rng.randint(0, 12)) for _ in range(9)}
            simulation.set_cells(iter(cells), state := rng.randint(0, 1))
            history[-1] = history[-1] | cells if state else history[-1] - cells
        else:
            simulation.rewind(count := rng.randrange(min(len(history), 15)))
            del history[len(history) - count :]
        assert simulation.generation == len(history) - 1
        if rng.random() < 0.5:
            assert cell_set(simulation.pattern) == history[-1]
    simulation.reset()
    assert (simulation.pattern, simulation.generation) == (start, 0)


@pytest.mark.parametrize("side", [4, 700])  # Edits are kept as all the cells, and as changes.
def test_edits_stay_within_the_cap_and_what_is_kept_rewinds_truly(side, monkeypatch):
    monkeypatch.setattr("lifeplane.rewind_log.MAX_BYTES", cap := 600_000)
    monkeypatch.setattr(simulation_module, "_MAX_CHECKPOINTS", 4)
    blocks = lp.Pattern.from_array(np.tile([[1, 1, 0], [1, 1, 0], [0, 0, 0]], (side // 3,) * 2))
    simulation = lp.Simulation(blocks)
    for x in range(200):
        simulation.step()
        simulation.set_cells([(3 * x + i, j - 9) for i in (0, 1) for j in (0, 1)])
    assert len(pickle.dumps(simulation._log)) < cap
    with pytest.raises(lp.LifeError, match=r"room only for the edits since (\d+)") as refusal:
        simulation.rewind(199)
    earliest = int(str(refusal.value).split()[-1])
    for generation in (197, 190, earliest + 1, earliest):
        simulation.rewind(simulation.generation - generation)
        assert simulation.population == blocks.population + 4 * generation
    simulation.reset()
    assert simulation.pattern == blocks


def test_one_cell_at_a_time_in_a_huge_pattern():
    simulation = lp.Simulation(lp.named("gosper glider gun"))
    simulation.step(30 * 10**12)
    simulation[-(10**25), 7] = 1
    assert (simulation[-(10**25), 7], simulation.population) == (1, 37 + 5 * 10**12)
    simulation.rewind(30)
    assert simulation.population == 31 + 5 * 10**12


def test_refusals_change_nothing():
    simulation = lp.Simulation(lp.named("glider").with_rule("B3/S23:T8,8"))
    simulation.step(2)
    before = simulation.pattern
    with pytest.raises(lp.LifeError, match="began at 0"):
        simulation.rewind(3)
    with pytest.raises(lp.LifeError, match="outside the board"):
        simulation.set_cells([(0, 0), (4, 0)])
    with pytest.raises(lp.LifeError, match="0 or 1"):
        simulation[0, 0] = 2
    assert (simulation.pattern, simulation.generation) == (before, 2)


@pytest.mark.parametrize("engine", ["dense", "tiles", "hashlife"])
def test_copies_go_their_own_way(engine):
    acorn = lp.named("acorn")
    original = lp.Simulation(acorn, engine)
    original.step(10)
    for other in (copy.copy(original), pickle.loads(pickle.dumps(original))):
        other.step(20)
        other.rewind(25)
        assert other.pattern == acorn[5]
    original.step()
    assert original.pattern == acorn[11]


@pytest.mark.parametrize("engine", ["dense", "tiles"])
def test_running_out_of_memory_leaves_a_true_generation(engine):
    start = lp.Pattern.from_array(random_grid(1, 20, 20), "B2/S:T100000,100000")
    simulation = lp.Simulation(start, engine, memory="600kB")
    for _ in range(2):
        with pytest.raises(lp.LifeError, match="out of memory"):
            simulation.step(5000)
        assert simulation.generation > 50
        assert simulation.pattern == start[simulation.generation]


def test_an_exception_from_a_signal_handler_leaves_a_true_generation(monkeypatch):
    def time_out(*_):
        raise TimeoutError

    simulation = lp.Simulation(lp.named("acorn"), "tiles")
    simulation.step(7)
    assert simulation.population
    with monkeypatch.context() as patch, pytest.raises(TimeoutError):
        patch.setattr(
            "lifeplane.runtime.slices.SliceSizer.finish", time_out
        )  # Called after the kernel.
        simulation.step(100)
    simulation.step(3)
    assert (simulation.generation, simulation.pattern) == (10, lp.named("acorn")[10])
