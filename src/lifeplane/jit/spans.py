"""The types in a kernel's signature, and the arrays that stand behind them."""

import math
import os
from functools import cache
from typing import Annotated, Any, NamedTuple, Protocol, TypeVar, get_args, get_type_hints, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

I8 = Annotated[int, np.int8]
I16 = Annotated[int, np.int16]
I32 = Annotated[int, np.int32]
I64 = Annotated[int, np.int64]
U8 = Annotated[int, np.uint8]
U16 = Annotated[int, np.uint16]
U32 = Annotated[int, np.uint32]
U64 = Annotated[int, np.uint64]

CACHE_LINE = 64
CHECK_BOUNDS = os.environ.get("LIFEPLANE_BOUNDSCHECK", "") not in ("", "0")

Item = TypeVar("Item")


class Span(Protocol[Item]):
    """A flat run of numbers or records. Python passes a C-contiguous array."""

    def __len__(self) -> int: ...
    @overload
    def __getitem__(self, index: int, /) -> Item: ...
    @overload
    def __getitem__(self, index: slice, /) -> "Span[Item]": ...
    def __setitem__(self, index: int, value: Any, /) -> None: ...


class Record:
    """A C struct. A field is a number type, or `Annotated[Span[U32], 8]` for a fixed run."""

    @classmethod
    def dtype(cls) -> np.dtype[Any]:
        return _record_dtype(cls)

    @classmethod
    def zeros(cls, count: int) -> NDArray[Any]:
        return aligned_zeros(count, cls.dtype())


class Bundle(NamedTuple):
    """The layout of a NamedTuple argument. A field is `int`, a span's dtype or another bundle."""

    kind: type
    names: tuple[str, ...]
    fields: tuple[Any, ...]


@cache
def _record_dtype(record: type) -> np.dtype[Any]:
    fields = get_type_hints(record, include_extras=True)
    return np.dtype([(name, item_dtype(hint)) for name, hint in fields.items()], align=True)


def item_dtype(hint: Any) -> np.dtype[Any]:
    """The NumPy type of a span's item or a record's field."""
    if isinstance(hint, type) and issubclass(hint, Record):
        return hint.dtype()
    base, detail = get_args(hint)
    if isinstance(detail, int):
        return np.dtype((item_dtype(get_args(base)[0]), (detail,)))
    dtype: np.dtype[Any] = np.dtype(detail)
    return dtype


def aligned_zeros(shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Like `np.zeros`, but starting on a cache line, so that no vector straddles two."""
    size = math.prod(shape if isinstance(shape, tuple) else (shape,)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


def signed(word: int) -> int:
    """The signed integer with the same low 64 bits, for large constants in kernels."""
    return (word + 2**63) % 2**64 - 2**63
