"""The decorators for compiled Python, and the passing of arguments to it.

Arguments travel as one run of 64-bit slots: an int takes one, a span two (address and length),
and a NamedTuple those of its fields.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, get_args, get_origin
from typing import get_type_hints as type_hints

import numpy as np
from numpy.typing import NDArray

from lifeplane.core.caching import cached_property
from lifeplane.jit import cache, fingerprint, target
from lifeplane.jit.calling import kernel_caller
from lifeplane.jit.spans import CHECK_BOUNDS, Bundle, Span, item_dtype

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result", bound=int | None)
Function = TypeVar("Function", bound=Callable[..., Any])

_PLAIN = frozenset({int, bool, np.ndarray, target.Address})

helpers: dict[Callable[..., Any], bool] = {}  # With whether each must be inlined.
kernels: list["Kernel[..., Any]"] = []


def compiled(function: Function) -> Function:
    """Let kernels call this function."""
    helpers[function] = False
    return function


def inlined(function: Function) -> Function:
    """Let kernels call this function, and copy it into each caller: for hot loops."""
    helpers[function] = True
    return function


def _layout(hint: Any) -> Any:
    if get_origin(hint) is Span:
        return item_dtype(get_args(hint)[0])
    if isinstance(hint, type) and issubclass(hint, tuple):
        fields = type_hints(hint, include_extras=True)
        return Bundle(hint, tuple(fields), tuple(map(_layout, fields.values())))
    if hint in (int, bool):
        return int
    raise TypeError(f"a kernel can't take a {hint}")


def _leaves(layouts: Sequence[Any]) -> list[Any]:
    """The layouts of the ints and spans, with NamedTuples opened up."""
    parts = (_leaves(each.fields) if type(each) is Bundle else [each] for each in layouts)
    return [leaf for part in parts for leaf in part]


def _flattened(values: Sequence[Any]) -> list[Any]:
    flat: list[Any] = []
    for value in values:
        if type(value) in _PLAIN or not isinstance(value, tuple):
            flat.append(value)
        elif _PLAIN.issuperset(map(type, value)):
            flat += value
        else:
            flat += _flattened(value)
    return flat


def _slots(leaves: Sequence[Any], values: Sequence[Any]) -> list[int]:
    slots: list[int] = []
    for layout, value in zip(leaves, _flattened(values), strict=True):
        if layout is int:
            slots.append(value.__index__())
            continue
        array = np.frombuffer(value, layout) if isinstance(value, bytes | bytearray) else value
        if array.dtype != layout or not array.flags.c_contiguous:
            raise TypeError(f"a kernel needs a contiguous array of {layout}, not {value!r}")
        slots += array.ctypes.data, array.size
    return slots


class Kernel(Generic[Arguments, Result]):
    """A function that is compiled when it is first called."""

    def __init__(self, function: Callable[Arguments, Result]) -> None:
        self.function = function
        self.__doc__ = function.__doc__
        self._address = 0
        self._leading = lru_cache(lambda count: _leaves(self.layouts[:count]))
        self._call: Callable[..., Any] = self._first_call
        kernels.append(self)

    @cached_property
    def layouts(self) -> tuple[Any, ...]:
        hints = type_hints(self.function, include_extras=True)
        return tuple(_layout(hint) for name, hint in hints.items() if name != "return")

    @property
    def address(self) -> int:
        """A kernel stays loaded for good."""
        if not self._address:
            with cache.using_llvm():
                self._address = self._address or cache.address_for(
                    cache.KERNEL + self.function.__name__,
                    f"{fingerprint.of_kernel(self.function, self.layouts)} {CHECK_BOUNDS}",
                    lambda: target.object_code(self.module(target.host()), target.host()),
                )
        return self._address

    def module(self, processor: target.Target) -> Any:
        from lifeplane.jit import frontend

        source = frontend.translate(self.function, self.layouts, helpers, processor)
        return target.optimised(source, processor, thoroughly=True)

    def pack(self, *arguments: Arguments.args, **_: Arguments.kwargs) -> NDArray[np.int64]:
        """The slots for a call. They are valid for as long as the arguments live."""
        return np.array(_slots(self._leading(len(self.layouts)), arguments), np.int64)

    def bind(self, *leading: Any) -> Callable[..., Result]:
        """Pack the first arguments once, for many calls. Those that remain are ints and spans."""
        fixed = _slots(self._leading(len(leading)), leading)
        layouts = [int] * len(fixed) + list(self.layouts[len(leading) :])
        bound: Any = partial(kernel_caller(self.function.__name__, self.address, layouts), *fixed)
        bound.keeps_alive = leading
        return bound  # type: ignore[no-any-return]

    if TYPE_CHECKING:

        def __call__(self, *arguments: Arguments.args, **_: Arguments.kwargs) -> Result: ...

    else:
        __call__ = property(attrgetter("_call"))  # No Python code runs on the way.

    def _first_call(self, *arguments: Any) -> Any:
        call = kernel_caller(self.function.__name__, self.address, _leaves(self.layouts))
        has_tuples = any(type(layout) is Bundle for layout in self.layouts)
        self._call = (lambda *values: call(*_flattened(values))) if has_tuples else call
        return self._call(*arguments)


def kernel(function: Callable[Arguments, Result]) -> Kernel[Arguments, Result]:
    """Make a function an entry point to compiled code."""
    return Kernel(function)


def prepare(*needed: Kernel[..., Any]) -> list[int]:
    """Compile or load kernels now, so that their first call is as quick as the rest."""
    return [each.address for each in needed]
