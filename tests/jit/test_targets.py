"""Code for processors other than this one."""

import platform
import re
from importlib import import_module
from pathlib import Path

import pytest
from support import python

import lifeplane
from lifeplane.backends.dense.sweep import sweep
from lifeplane.jit import I64, Span, atomic_load, kernel, kernels, pause, target
from lifeplane.rules import LIFE

ARM = target.Target("aarch64-unknown-linux-gnu", "generic", "+neon")
AVX512 = target.Target("x86_64-unknown-linux-gnu", "skylake-avx512", "+avx512f,+avx512vl")

AGAINST_THE_TEXTBOOK = f"""
import sys; sys.path.append({str(Path(__file__).parents[1])!r})
import numpy as np, lifeplane as lp
from support import only_back_end
grid = np.random.default_rng(5).integers(0, 2, (37, 70))
for rule in ("B3/S23", "B368/S245"):
    cells, board = set(map(tuple, np.argwhere(grid.T).tolist())), grid.tolist()
    for _ in range(43):
        cells = lp.textbook.live_cells(cells, rule)
        board = lp.textbook.two_grids(board, rule, "torus")
    for engine in ("dense", "tiles", "hashlife"):
        after = lp.Pattern.from_array(grid, rule).advance(43, engine)
        assert after == lp.Pattern.from_cells(cells, rule)
    for name, count in (("bit-rows", 1), ("stacks", 600)):
        with only_back_end(name):
            assert lp.step(np.stack([grid] * count), 43, rule, "torus")[-1].tolist() == board
print(lp.jit.target.host().cpu, lp.jit.vector_lanes())
"""

THREE_INPUT_GATES = """
from lifeplane.jit import Value, target
tables = set()
def spelled_out(a, b, c, table):
    tables.add(table)
    result = a ^ a
    for row in range(8):
        if table >> row & 1:
            result |= (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
    return result
Value.ternary = spelled_out
target.Target.has_ternary = target.Target.has_cheap_ternary = True
"""


def assembly(code, processor):
    target.llvm().initialize_all_targets()
    target.llvm().initialize_all_asmprinters()
    return target.machine_for(processor).emit_assembly(code.module(processor))


@pytest.mark.parametrize(("choice", "cpu"), [("avx2", "x86-64-v3"), ("generic", "")])
def test_narrower_processors_give_the_same_cells(choice, cpu):
    if choice == "avx2" and "+avx2" not in target.host().features:
        pytest.skip(f"this {platform.machine()} processor has no AVX2")
    done = python(AGAINST_THE_TEXTBOOK, LIFEPLANE_CPU=choice)
    assert done.stdout == f"{cpu} 4\n", done.stderr


def test_512_bit_vectors_give_the_same_cells():
    """LLVM splits them where the processor's own are narrower."""
    done = python(
        f"from lifeplane.jit import target; target.Target.lanes = 8{AGAINST_THE_TEXTBOOK}"
    )
    assert done.stdout.endswith(" 8\n"), done.stderr


def test_three_input_gates_give_the_same_cells(tmp_path):
    """Each gate is spelled out from its truth table, so that any processor can run it."""
    done = python(
        THREE_INPUT_GATES + AGAINST_THE_TEXTBOOK + "print(len(tables))", LIFEPLANE_CACHE=tmp_path
    )
    assert done.returncode == 0, done.stderr
    assert int(done.stdout.split()[-1]) >= 5


def test_life_is_vector_code_on_arm():
    assert re.search(
        r"eor\s+v\d+\.16b", assembly(sweep(LIFE.transition.in_turn()[0], 8, True), ARM)
    )


def test_life_takes_nine_gates_on_avx512():
    code = assembly(sweep(LIFE.transition.in_turn()[0], 8, True), AVX512)
    assert len(re.findall(r"vpternlog.*zmm", code)) == 8 * 9 + 2 * 2  # And two more rows' sums.


def every_kernel():
    root = Path(lifeplane.__file__).parent
    for path in sorted(root.rglob("*.py")):
        if "\n@kernel\n" in path.read_text(encoding="utf-8"):
            import_module(".".join(path.relative_to(root.parent).with_suffix("").parts))
    ours = (each for each in kernels.kernels if each.function.__module__.startswith("lifeplane."))
    return {f"{each.function.__module__}.{each.function.__name__}": each for each in ours}


@pytest.mark.parametrize("name", sorted(every_kernel()))
def test_every_kernel_compiles_for_arm(name):
    code = assembly(every_kernel()[name], ARM)
    assert re.search(r"^\s+ret$", code, re.M)
    # llvmlite has no compiler runtime, and would link a call such as __udivti3 to address 0.
    assert not re.search(r"[\s:]__[a-z]+[sdt][if]\d\b", code)


@kernel
def spin(flag: Span[I64]) -> None:
    while not atomic_load(flag, 0):
        pause()


@pytest.mark.parametrize(("processor", "instruction"), [(ARM, "isb"), (AVX512, "pause")])
def test_a_spinning_thread_pauses(processor, instruction):
    assert re.search(rf"^\s+{instruction}$", assembly(spin, processor), re.M)


def test_loading_code_does_not_ask_what_machine_this_is():
    """llvmlite asks unless it is given `use_lmm`, and on Windows that is a slow query of WMI."""
    done = python("""
import platform, lifeplane as lp, llvmlite.binding
del platform.machine
print(lp.named("r-pentomino").advance(1103, "tiles").population)
""")
    assert done.stdout == "116\n", done.stderr
