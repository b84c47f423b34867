from pathlib import Path

import numpy as np
import pytest
from array_reference import LARGER
from support import python

import lifeplane as lp
from lifeplane.jit import routines, target

BATCH = """
import numpy as np
import lifeplane as lp
from array_reference import Reference, random_states
from support import only_back_end

batch, rule = random_states(1, (600, 9, 8), "345/2/5"), "345/2/5:T8,9"
expected = Reference(rule).step(batch, 3)
counts = np.count_nonzero(expected, axis=(1, 2))
for name in ("bit-rows", "stacks"):
    with only_back_end(name):
        assert np.array_equal(lp.step(batch, 3, rule), expected)
        assert np.array_equal(lp.step(batch, 3, [rule] * 600), expected)
        assert np.array_equal(lp.step(batch[:9], 3, rule), expected[:9])
        assert np.array_equal(lp.populations(batch, 3, rule)[:, 3], counts)
"""
# LLVM splits vectors that are too wide for the processor, so AVX-512's layout runs anywhere.
WIDEST = "from lifeplane.jit.target import Target; Target.lanes = 8"


@pytest.mark.parametrize(("cpu", "prelude"), [("generic", ""), ("host", WIDEST)])
def test_batches_on_other_vector_widths(cpu, prelude):
    find_reference = f"import sys; sys.path.append({str(Path(__file__).parents[1])!r})\n"
    done = python(find_reference + prelude + BATCH, LIFEPLANE_CPU=cpu)
    assert done.returncode == 0, done.stderr


def test_the_routines_compile_for_aarch64(monkeypatch):
    used, usual = {}, routines._recent
    monkeypatch.setattr(routines, "_recent", lambda *key: used.setdefault(key, usual(*key)))
    board = np.zeros((150, 150), np.int64)
    lp.step_in_place(board)
    lp.step(np.zeros((600, 8, 8)), 3000)
    lp.populations(board[:8, :8], 1, ["B36/S23"] * 600)
    for update in ("synchronous", "sweep"):
        lp.step(board, 1, LARGER, update=update)
    names = {write.__name__ for write, _ in used}
    assert names >= {"evolve", "differences", "pack", "step_row", "add_up", "_by_count"}

    target.llvm().initialize_all_targets()
    target.llvm().initialize_all_asmprinters()
    arm = target.Target("aarch64-unknown-linux-gnu", "", "+neon")
    for routine in used.values():
        machine = int.from_bytes(target.object_code(routine.module(arm), arm)[18:20], "little")
        assert machine == 183  # ELF's number for AArch64.
