"""Teach Numba our spans, records and primitives.

Numba's own arrays bring reference counts, negative indices and unsigned arithmetic that turns into
floats. A span is only an address and a length, and all that comes out of it is an int64.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
)

from lifeplane.jit import primitives
from lifeplane.jit.spans import CHECK_BOUNDS

WORD, INT, BYTE = ir.IntType(64), ir.IntType(32), ir.IntType(8)


class _ItemType(types.Type):
    def __init__(self, item: np.dtype[Any]) -> None:
        self.item = item
        super().__init__(f"{type(self).__name__}({item})")

    @property
    def mangling_args(self) -> tuple[str, tuple[Any, ...]]:
        return f"{type(self).__name__}{self._code}", ()


class SpanType(_ItemType):
    """An address and a length."""


class RecordType(_ItemType):
    """A reference to one record of a span."""


@register_model(SpanType)
class _SpanModel(models.StructModel):
    def __init__(self, manager: Any, kind: SpanType) -> None:
        super().__init__(manager, kind, [("start", types.voidptr), ("length", types.int64)])


register_model(RecordType)(models.OpaqueModel)


def make_span(builder: Any, start: Any, length: Any) -> Any:
    if start.type == WORD:
        start = builder.inttoptr(start, cgutils.voidptr_t)
    return cgutils.make_anonymous_struct(builder, [start, length])


def _type_of(item: np.dtype[Any]) -> Any:
    if item.names:
        return RecordType(item)
    return SpanType(item.base) if item.shape else types.int64


def _typed(builder: Any, place: Any, item: np.dtype[Any]) -> Any:
    return builder.bitcast(place, ir.IntType(8 * item.itemsize).as_pointer())


def _read(builder: Any, place: Any, item: np.dtype[Any]) -> Any:
    if item.names:
        return place
    if item.shape:
        return make_span(builder, place, WORD(item.shape[0]))
    widen = builder.sext if item.kind == "i" else builder.zext
    return widen(builder.load(_typed(builder, place, item)), WORD)


def _write(builder: Any, place: Any, item: np.dtype[Any], value: Any) -> None:
    builder.store(builder.trunc(value, ir.IntType(8 * item.itemsize)), _typed(builder, place, item))


def _insist(builder: Any, holds: Any, index: Any, length: Any) -> None:
    with builder.if_then(builder.not_(holds), likely=False):
        where = builder.function.name[:100]
        cgutils.printf(builder, f"index %lld is outside a span of %lld in {where}\n", index, length)
        _c_call(builder, "fflush", INT, cgutils.voidptr_t(None))
        _c_call(builder, "abort", ir.VoidType())


def _c_call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _place(builder: Any, kind: SpanType, span: Any, index: Any, *, or_end: bool = False) -> Any:
    start, length = builder.extract_value(span, 0), builder.extract_value(span, 1)
    if CHECK_BOUNDS:
        _insist(
            builder, builder.icmp_unsigned("<=" if or_end else "<", index, length), index, length
        )
    items = builder.bitcast(start, ir.ArrayType(BYTE, kind.item.itemsize).as_pointer())
    return builder.bitcast(builder.gep(items, [index], inbounds=True), cgutils.voidptr_t)


def _is_number(kind: Any) -> bool:
    return isinstance(kind, types.Integer | types.Boolean)


def _as_words(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    return [
        context.cast(builder, value, kind, types.int64) if _is_number(kind) else value
        for kind, value in zip(signature.args, values, strict=True)
    ]


# Spans


@type_callable(len)
def _type_len(_: Any) -> Any:
    return lambda span: types.int64 if isinstance(span, SpanType) else None


@lower_builtin(len, SpanType)
def _len(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.extract_value(values[0], 1)


@type_callable(operator.getitem)
def _type_getitem(_: Any) -> Any:
    def typer(span: Any, index: Any) -> Any:
        if not isinstance(span, SpanType):
            return None
        if isinstance(index, types.SliceType) and not index.has_step:
            return span
        return _type_of(span.item) if _is_number(index) else None

    return typer


@lower_builtin(operator.getitem, SpanType, types.Integer)
@lower_builtin(operator.getitem, SpanType, types.Boolean)
def _getitem(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    span, index = _as_words(context, builder, signature, values)
    return _read(builder, _place(builder, signature.args[0], span, index), signature.args[0].item)


@lower_builtin(operator.getitem, SpanType, types.SliceType)
def _getslice(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    bounds = context.make_helper(builder, signature.args[1], values[1])
    length = builder.extract_value(values[0], 1)
    stop = builder.select(builder.icmp_signed("<", bounds.stop, length), bounds.stop, length)
    start = _place(builder, signature.args[0], values[0], bounds.start, or_end=True)
    return make_span(builder, start, builder.sub(stop, bounds.start))


@type_callable(operator.setitem)
def _type_setitem(_: Any) -> Any:
    def typer(span: Any, index: Any, value: Any) -> Any:
        numbers = isinstance(span, SpanType) and not span.item.names
        return types.none if numbers and _is_number(index) and _is_number(value) else None

    return typer


@lower_builtin(operator.setitem, SpanType, types.Any, types.Any)
def _setitem(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    span, index, value = _as_words(context, builder, signature, values)
    _write(builder, _place(builder, signature.args[0], span, index), signature.args[0].item, value)
    return context.get_dummy_value()


# Records


@infer_getattr
class _RecordFields(AttributeTemplate):
    key = RecordType

    def generic_resolve(self, record: RecordType, name: str) -> Any:
        known = name in (record.item.names or ())
        return _type_of(record.item[name]) if known else None


def _field(builder: Any, kind: Any, record: Any, name: str) -> tuple[Any, np.dtype[Any]]:
    item, offset = kind.item.fields[name]
    return builder.gep(record, [WORD(offset)], inbounds=True), item


@lower_getattr_generic(RecordType)
def _get_field(context: Any, builder: Any, kind: RecordType, record: Any, name: str) -> Any:
    return _read(builder, *_field(builder, kind, record, name))


@lower_setattr_generic(RecordType)
def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    record, value = _as_words(context, builder, signature, values)
    _write(builder, *_field(builder, signature.args[0], record, name), value)


# Primitives


def _primitive(function: Any, result: Any = types.int64) -> Callable[[Callable[..., Any]], None]:
    """Register an emitter that takes the builder, the argument types and the arguments."""

    def register(emit: Callable[..., Any]) -> None:
        def typer(*kinds: Any) -> Any:
            if all(_is_number(kind) or isinstance(kind, SpanType) for kind in kinds):
                answer = result if isinstance(result, types.Type) else result(*kinds)
                return answer(*kinds)
            return None

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value = emit(builder, signature.args, *_as_words(context, builder, signature, values))
            return context.get_dummy_value() if result is types.none else value

        _register_typer(function, typer)
        lower_builtin(function, types.VarArg(types.Any))(lower)

    return register


def _register_typer(function: Any, typer: Callable[..., Any]) -> None:
    class Template(AbstractTemplate):
        def generic(self, kinds: Any, _: Any) -> Any:
            return typer(*kinds)

    infer_global(function)(Template)


_FALSE = ir.IntType(1)(0)
_primitive(primitives.popcount)(lambda builder, _, word: builder.ctpop(word))
_primitive(primitives.trailing_zeros)(lambda builder, _, word: builder.cttz(word, _FALSE))
_primitive(primitives.leading_zeros)(lambda builder, _, word: builder.ctlz(word, _FALSE))
_primitive(primitives.shift_right)(lambda builder, _, word, places: builder.lshr(word, places))
_primitive(primitives.wrapping_add)(lambda builder, _, a, b: builder.add(a, b))
_primitive(primitives.wrapping_multiply)(lambda builder, _, a, b: builder.mul(a, b))


@_primitive(primitives.address_of)
def _address_of(builder: Any, kinds: Any, span: Any, index: Any) -> Any:
    return builder.ptrtoint(_place(builder, kinds[0], span, index, or_end=True), WORD)


@_primitive(primitives.span_at, lambda address, length, like: like)
def _span_at(builder: Any, kinds: Any, address: Any, length: Any, like: Any) -> Any:
    return make_span(builder, address, length)


@_primitive(primitives.call)
def _call(builder: Any, kinds: Any, address: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(WORD, [WORD] * len(arguments))
    return builder.call(builder.inttoptr(address, signature.as_pointer()), arguments)


@_primitive(primitives.prefetch, types.none)
def _prefetch(builder: Any, kinds: Any, span: Any, index: Any) -> None:
    read, keep, data = INT(0), INT(3), INT(1)
    place = _place(builder, kinds[0], span, index, or_end=True)
    _c_call(builder, "llvm.prefetch.p0", ir.VoidType(), place, read, keep, data)


@_primitive(primitives.atomic_add)
def _atomic_add(builder: Any, kinds: Any, span: Any, index: Any, amount: Any) -> Any:
    place = _typed(builder, _place(builder, kinds[0], span, index), kinds[0].item)
    return builder.atomic_rmw("add", place, amount, "acq_rel")


@_primitive(primitives.atomic_load)
def _atomic_load(builder: Any, kinds: Any, span: Any, index: Any) -> Any:
    place = _typed(builder, _place(builder, kinds[0], span, index), kinds[0].item)
    return builder.load_atomic(place, "acquire", 8)


@_primitive(primitives.atomic_store, types.none)
def _atomic_store(builder: Any, kinds: Any, span: Any, index: Any, value: Any) -> None:
    place = _typed(builder, _place(builder, kinds[0], span, index), kinds[0].item)
    builder.store_atomic(value, place, "release", 8)


def _type_scratch(words: Any) -> Any:
    constant = isinstance(words, types.IntegerLiteral)
    return SpanType(np.dtype(np.int64))(words) if constant else None


_register_typer(primitives.scratch, _type_scratch)


@lower_builtin(primitives.scratch, types.IntegerLiteral)
def _scratch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    count = signature.args[0].literal_value
    with builder.goto_entry_block():
        words = builder.alloca(ir.ArrayType(WORD, count))
        words.align = 64
    return make_span(builder, builder.bitcast(words, cgutils.voidptr_t), WORD(count))
