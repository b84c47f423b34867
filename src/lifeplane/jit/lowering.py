"""The values of a kernel, and the LLVM instructions for each operation on them.

A number is a Python int if it is a constant, and otherwise the name of a 64-bit register. A span
is two registers and a record one. A tuple is a Python tuple of values, and leaves no trace in the
code.
"""

import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from lifeplane.jit import primitives
from lifeplane.jit.builder import Builder
from lifeplane.jit.spans import CHECK_BOUNDS, signed
from lifeplane.jit.target import vector_lanes

Number = int | str

DECLARATIONS = """
declare i64 @llvm.ctpop.i64(i64)
declare i64 @llvm.cttz.i64(i64, i1)
declare i64 @llvm.ctlz.i64(i64, i1)
declare i64 @llvm.abs.i64(i64, i1)
declare i64 @llvm.smin.i64(i64, i64)
declare i64 @llvm.smax.i64(i64, i64)
declare i64 @llvm.umin.i64(i64, i64)
declare void @llvm.x86.sse2.pause()
declare void @llvm.aarch64.isb(i32)
declare i32 @printf(ptr, ...)
declare i32 @fflush(ptr)
declare void @abort() cold noreturn
"""


class Unsupported(Exception):
    """Why something can't be compiled. The front end adds the file and line."""


@dataclass(frozen=True)
class SpanValue:
    item: np.dtype[Any]
    start: str = ""
    length: Number = 0


@dataclass(frozen=True)
class RecordValue:
    item: np.dtype[Any]
    start: str


def kind_of(value: Any) -> Any:
    """Equal for values that fit the same variable."""
    if isinstance(value, tuple):
        return type(value), *map(kind_of, value)
    if isinstance(value, SpanValue | RecordValue):
        return type(value), value.item
    return int if isinstance(value, Number) else None


def flatten(value: Any) -> Iterator[tuple[str, Number]]:
    """The LLVM type and the content of each register in a value."""
    if isinstance(value, tuple):
        for field in value:
            yield from flatten(field)
    elif isinstance(value, SpanValue):
        yield from (("ptr", value.start), ("i64", value.length))
    elif isinstance(value, RecordValue):
        yield "ptr", value.start
    elif value is not None:
        yield "i64", number(value)


def rebuild(like: Any, registers: Iterator[str]) -> Any:
    """Undo `flatten`: a value of the same kind as `like`, in other registers."""
    if isinstance(like, tuple):
        return tuple_like(like, [rebuild(field, registers) for field in like])
    if isinstance(like, SpanValue):
        return SpanValue(like.item, next(registers), next(registers))
    if isinstance(like, RecordValue):
        return RecordValue(like.item, next(registers))
    return None if like is None else next(registers)


def tuple_like(like: tuple[Any, ...], fields: Iterable[Any]) -> Any:
    return getattr(like, "_make", tuple)(fields)


def operands(value: Any) -> str:
    return ", ".join(f"{kind} {content}" for kind, content in flatten(value))


def struct_of(value: Any) -> str:
    return f"{{{', '.join(kind for kind, _ in flatten(value))}}}"


def number(value: Any) -> Number:
    if not isinstance(value, Number):
        raise Unsupported("this needs a number")
    return value


def span(value: Any) -> SpanValue:
    if not isinstance(value, SpanValue):
        raise Unsupported("this needs a span")
    return value


class KernelBuilder(Builder):
    """Operations with Python's meaning, on numbers, spans and records."""

    where = ""  # The file and line being compiled.

    def branch(self, condition: Number, if_true: str, if_false: str) -> None:
        if isinstance(condition, int):
            self.jump(if_true if condition else if_false)
        else:
            self.branch_on(self.compute(f"icmp ne i64 {condition}, 0"), if_true, if_false)

    def check(self, relation: str, a: Number, b: Number, message: str) -> None:
        """Abort unless the relation holds, if bounds are checked. The message formats a and b."""
        if not CHECK_BOUNDS:
            return
        text = f"{message}, at {self.where.replace('%', '%%')}\n\0".encode(errors="replace")
        escaped = "".join(f"\\{byte:02x}" for byte in text)
        template = self.table(f'[{len(text)} x i8] c"{escaped}"')
        good, bad = self.name(), self.name()
        self.branch(self.compare(relation, a, b), good, bad)
        self.begin(bad)
        self.compute(f"call i32 (ptr, ...) @printf(ptr {template}, i64 {a}, i64 {b})")
        self.compute("call i32 @fflush(ptr null)")
        self.do("call void @abort()")
        self.leave("unreachable")
        self.begin(good)

    # Numbers

    def compare(self, relation: str, a: Number, b: Number) -> str:
        return self.compute(f"zext i1 {self.compute(f'icmp {relation} i64 {a}, {b}')} to i64")

    def equal(self, a: Any, b: Any) -> Number:
        """Of two numbers, or of two tuples of the same length."""
        if not (isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b)):
            return self.compare("eq", number(a), number(b))
        same: Number = 1
        for fields in zip(a, b, strict=True):
            same = self.arithmetic(operator.and_, same, self.equal(*fields))
        return same

    def select(self, relation: str, a: Number, b: Number, if_true: Number, if_false: Number) -> str:
        bit = self.compute(f"icmp {relation} i64 {a}, {b}")
        return self.compute(f"select i1 {bit}, i64 {if_true}, i64 {if_false}")

    def extreme(self, which: str, first: Number, *others: Number) -> Number:
        """The least or greatest, by "smin", "smax" or "umin"."""
        for other in others:
            first = self.compute(f"call i64 @llvm.{which}.i64(i64 {first}, i64 {other})")
        return first

    def arithmetic(self, operation: Callable[[int, int], int], a: Number, b: Number) -> Number:
        """One of the `operator` module's functions, with Python's meaning."""
        if isinstance(a, int) and isinstance(b, int):
            try:
                return signed(operator.index(operation(a, b)))
            except (ArithmeticError, TypeError, ValueError) as error:
                raise Unsupported(str(error)) from None
        if operation in _INSTRUCTIONS:
            return self.compute(f"{_INSTRUCTIONS[operation]} i64 {a}, {b}")
        if operation in (operator.floordiv, operator.mod):
            return self.divide(a, b)[operation is operator.mod]
        if operation not in (operator.lshift, operator.rshift):
            raise Unsupported("only constants can be raised to a power")
        # The processor's own shifts are undefined from 64 places up.
        self.check("sge", b, 0, "a shift by %lld places")
        if operation is operator.rshift:
            return self.compute(f"ashr i64 {a}, {self.extreme('umin', b, 63)}")
        return self.select("ult", b, 64, self.compute(f"shl i64 {a}, {b}"), 0)

    def divide(self, a: Number, b: Number) -> tuple[Number, Number]:
        """Python rounds a quotient down, where the processor rounds it towards zero."""
        if isinstance(b, int) and b > 0 and b.bit_count() == 1:
            places = b.bit_length() - 1
            return self.compute(f"ashr i64 {a}, {places}"), self.compute(f"and i64 {a}, {b - 1}")
        self.check("ne", b, 0, "a division by zero")
        a, b = self.select("eq", b, 0, 0, a), self.select("eq", b, 0, 1, b)
        quotient, rest = self.compute(f"sdiv i64 {a}, {b}"), self.compute(f"srem i64 {a}, {b}")
        signs_differ = self.compute(f"ashr i64 {self.compute(f'xor i64 {rest}, {b}')}, 63")
        too_high = self.select("eq", rest, 0, 0, signs_differ)  # 0 or -1
        owed = self.compute(f"and i64 {b}, {too_high}")
        return (
            self.compute(f"add nsw i64 {quotient}, {too_high}"),
            self.compute(f"add nsw i64 {rest}, {owed}"),
        )

    # Memory

    def place(self, items: SpanValue, index: Number, *, or_end: bool = False) -> str:
        """The address of an item."""
        relation = "ule" if or_end else "ult"
        self.check(relation, index, items.length, "index %lld is outside a span of %lld")
        kind = f"[{items.item.itemsize} x i8]"
        return self.compute(f"getelementptr inbounds {kind}, ptr {items.start}, i64 {index}")

    def field(self, record: RecordValue, name: str) -> tuple[str, np.dtype[Any]]:
        """The address and the type of a field."""
        fields: Any = record.item.fields
        if name not in fields:
            raise Unsupported(f"this record has no field {name!r}")
        item, offset = fields[name]
        return self.compute(f"getelementptr inbounds i8, ptr {record.start}, i64 {offset}"), item

    def slice(self, items: SpanValue, start: Number, stop: Number) -> SpanValue:
        self.check("sge", stop, 0, "a slice ends at %lld")
        length = self.arithmetic(operator.sub, self.extreme("smin", stop, items.length), start)
        place = self.place(items, start, or_end=True)
        return SpanValue(items.item, place, self.extreme("smax", length, 0))

    def read(self, place: str, item: np.dtype[Any]) -> Any:
        if item.names:
            return RecordValue(item, place)
        if item.shape:
            return SpanValue(item.base, place, item.shape[0])
        return self.widen(self.compute(f"load {_type(item)}, ptr {place}"), item)

    def write(self, place: str, item: np.dtype[Any], value: Number) -> None:
        self.do(f"store {self.narrow(value, item)}, ptr {place}")

    def widen(self, value: str, item: np.dtype[Any]) -> str:
        if item.itemsize == 8:
            return value
        extend = "sext" if item.kind == "i" else "zext"
        return self.compute(f"{extend} {_type(item)} {value} to i64")

    def narrow(self, value: Number, item: np.dtype[Any]) -> str:
        """The low bits of a number, as an operand with its type."""
        kind = _type(item)
        return f"{kind} {value if kind == 'i64' else self.compute(f'trunc i64 {value} to {kind}')}"


def _type(item: np.dtype[Any]) -> str:
    if item.kind not in "iu":
        raise Unsupported("only numbers can be stored: copy a record or a span item by item")
    return f"i{8 * item.itemsize}"


# "nsw" promises that there is no overflow, which lets LLVM reason about loops.
_INSTRUCTIONS: dict[Any, str] = {
    operator.add: "add nsw",
    operator.sub: "sub nsw",
    operator.mul: "mul nsw",
    operator.and_: "and",
    operator.or_: "or",
    operator.xor: "xor",
}


# The functions that a kernel may call. Each takes the builder, and then arguments that the front
# end checks against its annotations.


def _instruction(template: str) -> Callable[..., str]:
    def emit(code: KernelBuilder, *numbers: Number) -> str:
        if len(numbers) != template.count("{}"):
            raise Unsupported("this has the wrong number of arguments")
        return code.compute(template.format(*numbers))

    return emit


def _extreme(which: str) -> Callable[..., Number]:
    def emit(code: KernelBuilder, first: Number, second: Number, *others: Number) -> Number:
        return code.extreme(which, first, second, *others)

    return emit


def _len(code: KernelBuilder, items: Any) -> Number:
    return len(items) if isinstance(items, tuple) else span(items).length


def _int(code: KernelBuilder, value: Number) -> Number:
    return value


def _bool(code: KernelBuilder, value: Number) -> Number:
    return code.compare("ne", value, 0)


def _address_of(code: KernelBuilder, items: SpanValue, index: Number) -> Number:
    return code.compute(f"ptrtoint ptr {code.place(items, index, or_end=True)} to i64")


def _span_at(code: KernelBuilder, address: Number, length: Number, like: SpanValue) -> SpanValue:
    return SpanValue(like.item, code.compute(f"inttoptr i64 {address} to ptr"), length)


def _call(code: KernelBuilder, address: Number, *arguments: Number) -> Number:
    function = code.compute(f"inttoptr i64 {address} to ptr")
    return code.compute(f"call i64 {function}({operands(arguments)})")


def _prefetch(code: KernelBuilder, items: SpanValue, index: Number) -> None:
    code.prefetch(f"ptr {code.place(items, index, or_end=True)}")


def _scratch(code: KernelBuilder, words: Number) -> SpanValue:
    if not isinstance(words, int) or words < 0:
        raise Unsupported("scratch needs a constant size")
    return SpanValue(np.dtype(np.int64), code.allocate(f"[{words} x i64], align 64"), words)


def _pause(code: KernelBuilder) -> None:
    if code.target.triple.startswith("x86_64"):
        code.do("call void @llvm.x86.sse2.pause()")
    elif code.target.triple.startswith(("aarch64", "arm64")):
        code.do("call void @llvm.aarch64.isb(i32 15)")  # Most cores treat `yield` as a no-op.


def _atomic_add(code: KernelBuilder, items: SpanValue, index: Number, amount: Number) -> Number:
    place, operand = code.place(items, index), code.narrow(amount, items.item)
    return code.widen(code.compute(f"atomicrmw add ptr {place}, {operand} acq_rel"), items.item)


def _atomic_load(code: KernelBuilder, items: SpanValue, index: Number) -> Number:
    place, item = code.place(items, index), items.item
    load = f"load atomic {_type(item)}, ptr {place} acquire, align {item.itemsize}"
    return code.widen(code.compute(load), item)


def _atomic_store(code: KernelBuilder, items: SpanValue, index: Number, value: Number) -> None:
    place, operand = code.place(items, index), code.narrow(value, items.item)
    code.do(f"store atomic {operand}, ptr {place} release, align {items.item.itemsize}")


def _atomic_compare_exchange(
    code: KernelBuilder, items: SpanValue, index: Number, expected: Number, value: Number
) -> Number:
    place, item = code.place(items, index), items.item
    old, new = code.narrow(expected, item), code.narrow(value, item)
    outcome = code.compute(f"cmpxchg ptr {place}, {old}, {new} acq_rel acquire")
    return code.widen(code.compute(f"extractvalue {{{_type(item)}, i1}} {outcome}, 0"), item)


BUILT_IN: dict[Any, Callable[..., Any]] = {
    abs: _instruction("call i64 @llvm.abs.i64(i64 {}, i1 false)"),
    bool: _bool,
    divmod: KernelBuilder.divide,
    int: _int,
    len: _len,
    max: _extreme("smax"),
    min: _extreme("smin"),
    primitives.address_of: _address_of,
    primitives.atomic_add: _atomic_add,
    primitives.atomic_compare_exchange: _atomic_compare_exchange,
    primitives.atomic_load: _atomic_load,
    primitives.atomic_store: _atomic_store,
    primitives.call: _call,
    primitives.leading_zeros: _instruction("call i64 @llvm.ctlz.i64(i64 {}, i1 false)"),
    primitives.pause: _pause,
    primitives.popcount: _instruction("call i64 @llvm.ctpop.i64(i64 {})"),
    primitives.prefetch: _prefetch,
    primitives.scratch: _scratch,
    primitives.shift_right: _instruction("lshr i64 {}, {}"),
    primitives.span_at: _span_at,
    primitives.trailing_zeros: _instruction("call i64 @llvm.cttz.i64(i64 {}, i1 false)"),
    vector_lanes: lambda code: code.target.lanes,
    primitives.wrapping_add: _instruction("add i64 {}, {}"),
    primitives.wrapping_multiply: _instruction("mul i64 {}, {}"),
}
