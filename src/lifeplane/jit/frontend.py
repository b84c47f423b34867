"""Have Numba turn a kernel into LLVM's IR. Only a run with a cold cache imports this."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

import numba
from numba import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import intrinsic, register_jitable

from lifeplane.jit.lowering import WORD, SpanType, make_span
from lifeplane.jit.spans import Bundle

# No reference counts, and division by zero is the kernel's to avoid.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}

# Numba reports an exception through its runtime, which a warm start hasn't loaded. That path
# begins by taking the GIL, so making that a trap lets LLVM drop the rest.
_REPORTS_ERROR = r"^declare void @numba_gil_ensure\(([^)]*)\).*$"
_TRAPS = r"""declare void @llvm.trap()
define internal void @numba_gil_ensure(\1) {
  call void @llvm.trap()
  unreachable
}"""

_registered: set[Callable[..., Any]] = set()


def translate(
    function: Callable[..., Any],
    layouts: Sequence[Any],
    helpers: Sequence[tuple[Callable[..., Any], bool]],
) -> tuple[str, str]:
    """The IR of `int64 entry(int64 *slots)`, and that function's name."""
    with _our_settings():
        for helper, inline in (*helpers, (function, True)):
            if helper not in _registered:
                register_jitable(forceinline=inline, no_cfunc_wrapper=True, **_OPTIONS)(helper)
                _registered.add(helper)
        unpack = _unpacker(types.Tuple([_numba_type(layout) for layout in layouts]))

        def entry(slots: Any) -> Any:
            return _as_result(function(*unpack(slots)))

        made = numba.cfunc(types.int64(types.CPointer(types.int64)), **_OPTIONS)(entry)
    return re.sub(_REPORTS_ERROR, _TRAPS, made.inspect_llvm(), flags=re.M), made.native_name


@contextmanager
def _our_settings() -> Iterator[None]:
    """Numba's settings are global, so change them only while no other thread can compile.

    `NUMBA_DISABLE_JIT` is for debugging the user's own code; ours can't run uncompiled. And we
    optimise the IR ourselves, so Numba's doing it first would only lengthen the wait.
    """
    config = numba.config
    with global_compiler_lock:
        cpu_target.target_context.codegen()  # It keeps the level at which it is first made.
        before = config.DISABLE_JIT, config.OPT
        config.DISABLE_JIT, config.OPT = False, type(config.OPT)(0)
        try:
            yield
        finally:
            config.DISABLE_JIT, config.OPT = before


def _numba_type(layout: Any) -> Any:
    if layout is int:
        return types.int64
    if isinstance(layout, Bundle):
        return types.BaseTuple.from_types([_numba_type(f) for f in layout.fields], layout.kind)
    return SpanType(layout)


def _unpacker(arguments: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        slots = (builder.load(builder.gep(values[0], [WORD(index)])) for index in count())

        def take(kind: Any) -> Any:
            if isinstance(kind, SpanType):
                return make_span(builder, next(slots), next(slots))
            if isinstance(kind, types.BaseTuple):
                return context.make_tuple(builder, kind, [take(field) for field in kind])
            return next(slots)

        return take(arguments)

    return intrinsic(lambda _, slots: (arguments(slots), emit))


@intrinsic
def _as_result(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if value == types.none:
            return WORD(0)
        return context.cast(builder, values[0], value, types.int64)

    return types.int64(value), emit
