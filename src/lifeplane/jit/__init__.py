"""Machine code from Python, made on first use and cached on disk.

There are two ways to write it, and this package alone knows LLVM.

**Kernels** are loops and bookkeeping, in plain Python::

    class Tally(Record):
        cells: I64

    @kernel
    def count_cells(rows: Span[U32], tallies: Span[Tally]) -> None:
        for index in range(len(rows)):
            tallies[index >> 5].cells += popcount(rows[index])

    count_cells(rows, Tally.zeros(blocks))

- An argument is an int, a `Span`, or a NamedTuple of them. For a span Python passes a C-contiguous
  array of that type, which is seen as flat, or a bytearray, or bytes that the kernel only reads.
  The result is an int or None. Helpers are `@compiled` or `@inlined`.
- The statements are assignment, `if`, `while`, `for` over a `range` or a tuple, `break`,
  `continue` and `return`. The expressions are the integer operators, comparisons, `and`, `or`,
  `not`, `a if b else c`, tuples, NamedTuples, fields, indices and calls: of helpers, of
  `primitives`, and of `len`, `min`, `max`, `abs`, `divmod`, `int` and `bool`. They mean what they
  mean in Python. Anything else is refused, with its file and line.
- Global ints and tuples of them are constants. A variable keeps the type that it first has.
- Every number is a signed 64-bit integer: loads widen to it and stores cut it down. `<<` drops
  the bits that leave, and `>>` keeps the sign (see `shift_right`). `+`, `-` and `*` must not
  overflow: see `wrapping_add` and `wrapping_multiply`. A constant from 2^63 up needs `signed`.
- A span has `len`, `span[i]` and `span[start:stop]`; nothing counts from the end.
- A kernel allocates nothing, raises nothing, never recurses, and runs without the GIL. It returns
  a status instead, and returns often enough for Ctrl-C to work.
- What would raise in Python, such as a bad index, a negative shift or a division by zero, is the
  kernel's to avoid. Under `LIFEPLANE_BOUNDSCHECK=1` it aborts the process and names the line.

**Routines** are vector code, written out by a Python function that runs at compile time::

    @routine
    def invert(code: Code) -> None:
        start, size = code.arguments(2)
        for offset in code.range(0, size, 8 * code.lanes):
            code.store(start + offset, ~code.load(start + offset, 64, code.lanes))

A routine's other parameters, such as a circuit, specialise it. A kernel gets `invert().address` as
an int and runs it with `call(address, address_of(span, 0), size)`. One kernel can call another
in the same way, through `other.address` and the address of `other.pack(*arguments)`.

A routine that has not been asked for lately is unloaded, unless something holds it or the int
object that `address` gave, as an attribute, a NamedTuple or `bind` does. Whoever copies an address
into an array must hold one of them too.
"""

from lifeplane.jit.cache import on_compile
from lifeplane.jit.kernels import compiled, inlined, kernel, prepare
from lifeplane.jit.primitives import (
    address_of,
    atomic_add,
    atomic_compare_exchange,
    atomic_load,
    atomic_store,
    call,
    leading_zeros,
    pause,
    popcount,
    prefetch,
    scratch,
    shift_right,
    span_at,
    trailing_zeros,
    wrapping_add,
    wrapping_multiply,
)
from lifeplane.jit.routines import Routine, routine
from lifeplane.jit.spans import (
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    Record,
    Span,
    aligned_zeros,
    only_record,
    signed,
)
from lifeplane.jit.target import vector_lanes
from lifeplane.jit.vector import Code, Value, end_to_end

__all__ = [
    "I8",
    "I16",
    "I32",
    "I64",
    "U8",
    "U16",
    "U32",
    "U64",
    "Code",
    "Record",
    "Routine",
    "Span",
    "Value",
    "address_of",
    "aligned_zeros",
    "atomic_add",
    "atomic_compare_exchange",
    "atomic_load",
    "atomic_store",
    "call",
    "compiled",
    "end_to_end",
    "inlined",
    "kernel",
    "leading_zeros",
    "on_compile",
    "only_record",
    "pause",
    "popcount",
    "prefetch",
    "prepare",
    "routine",
    "scratch",
    "shift_right",
    "signed",
    "span_at",
    "trailing_zeros",
    "vector_lanes",
    "wrapping_add",
    "wrapping_multiply",
]
