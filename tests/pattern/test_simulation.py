import random

import pytest
from support import cell_set, random_grid

import lifeplane as lp
from lifeplane import simulation as simulation_module
from lifeplane import textbook


@pytest.mark.parametrize("engine", ["auto", "dense", "tiles", "hashlife"])
@pytest.mark.parametrize("seed", range(3))
def test_steps_edits_and_rewinds_against_a_full_history(engine, seed, monkeypatch):
    monkeypatch.setattr(simulation_module, "_MOST_CHECKPOINTS", 4)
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
