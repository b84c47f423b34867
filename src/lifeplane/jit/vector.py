"""A small builder for vector code: Python's operators on a `Value` write instructions.

A value is an integer or a vector of integers, unsigned but for the order comparisons of 64-bit
ones. Addresses are 64-bit integers that count bytes. Only `ternary` needs a certain processor.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

from lifeplane.jit import cache, fingerprint
from lifeplane.jit.builder import Builder
from lifeplane.jit.target import ENTRY, Target, host, object_code, optimised

_EQUALITIES = {"==": "eq", "!=": "ne"}
_ORDERS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


def _type(bits: int, lanes: int | None) -> str:
    return f"i{bits}" if lanes is None else f"<{lanes} x i{bits}>"


class Value:
    """A number or vector that will exist when the code runs. A plain number has no `lanes`."""

    def __init__(self, code: Code, name: str, bits: int, lanes: int | None) -> None:
        self.code, self.name = code, name
        self.bits, self.lanes = bits, lanes
        self.type = _type(bits, lanes)

    def __str__(self) -> str:
        """As an operand."""
        return f"{self.type} {self.name}"

    def _like(self, other: Value | int) -> Value:
        if isinstance(other, int):
            return self.code.constant(other, self.bits, self.lanes)
        if other.lanes is None and self.lanes is not None:
            return other.resized(self.bits).spread(self.lanes)
        return other

    def _apply(self, instruction: str, other: Value | int) -> Value:
        operands = f"{self}, {self._like(other).name}"
        return self.code.compute(f"{instruction} {operands}", self.bits, self.lanes)

    def _cast(self, instruction: str, bits: int, lanes: int | None) -> Value:
        if (bits, lanes) == (self.bits, self.lanes):
            return self
        return self.code.compute(f"{instruction} {self} to {_type(bits, lanes)}", bits, lanes)

    def __and__(self, other: Value | int) -> Value:
        return self._apply("and", other)

    def __or__(self, other: Value | int) -> Value:
        return self._apply("or", other)

    def __xor__(self, other: Value | int) -> Value:
        return self._apply("xor", other)

    def __add__(self, other: Value | int) -> Value:
        return self._apply("add", other)

    def __sub__(self, other: Value | int) -> Value:
        return self._apply("sub", other)

    def __mul__(self, other: Value | int) -> Value:
        return self._apply("mul", other)

    def __floordiv__(self, other: Value | int) -> Value:
        return self._apply("udiv", other)

    def __lshift__(self, places: Value | int) -> Value:
        return self._apply("shl", places)

    def __rshift__(self, places: Value | int) -> Value:
        return self._apply("lshr", places)

    def __invert__(self) -> Value:
        return self ^ -1

    __rand__, __ror__, __rxor__, __radd__, __rmul__ = __and__, __or__, __xor__, __add__, __mul__

    def __bool__(self) -> bool:
        raise TypeError("this value is known only when the code runs: use `code.when`")

    def __getitem__(self, lane: int) -> Value:
        return self.code.compute(f"extractelement {self}, i32 {lane}", self.bits)

    def compare(self, relation: str, other: Value | int) -> Value:
        """One bit a lane: whether `self <relation> other`, for "==", "!=", "<" and so on."""
        test = _EQUALITIES.get(relation) or ("s" if self.bits == 64 else "u") + _ORDERS[relation]
        return self.code.compute(f"icmp {test} {self}, {self._like(other).name}", 1, self.lanes)

    def choose(self, if_set: Value, otherwise: Value | int) -> Value:
        """Select by the result of `compare`."""
        operands = f"{self}, {if_set}, {if_set._like(otherwise)}"
        return self.code.compute(f"select {operands}", if_set.bits, if_set.lanes)

    def resized(self, bits: int, *, signed: bool = False) -> Value:
        """Each lane cut down or widened to `bits`."""
        widen = "sext" if signed else "zext"
        return self._cast("trunc" if bits < self.bits else widen, bits, self.lanes)

    def regrouped(self, bits: int) -> Value:
        """The same bits, as a vector with lanes of another size."""
        return self._cast("bitcast", bits, self.bits * (self.lanes or 1) // bits)

    def joined(self) -> Value:
        """The same bits, as one number with lane 0 lowest."""
        return self._cast("bitcast", self.bits * (self.lanes or 1), None)

    def spread(self, lanes: int) -> Value:
        """A vector with this number in every lane."""
        return self.regrouped(self.bits).shuffle([0] * lanes)

    def shuffle(self, picks: Sequence[int], other: Value | int = 0) -> Value:
        """The picked lanes; numbers past this vector's last lane go on into `other`."""
        operands = f"{self}, {self._like(other)}, {self.code.constant(picks, 32)}"
        return self.code.compute(f"shufflevector {operands}", self.bits, len(picks))

    def ternary(self, second: Value, third: Value, table: int) -> Value:
        """For each bit, bit `4 * self + 2 * second + third` of the table. See `has_ternary`."""
        inputs = [value.regrouped(32) for value in (self, second, third)]
        name = f"llvm.x86.avx512.pternlog.d.{self.bits * (self.lanes or 1)}"
        result = self.code.external(
            name, *inputs, self.code.constant(table, 32), bits=32, lanes=inputs[0].lanes
        )
        return result.regrouped(self.bits)

    def popcount(self) -> Value:
        """How many bits are set in each lane."""
        return self._intrinsic("ctpop", self.lanes)

    def reduce(self, operation: str) -> Value:
        """All lanes combined by "or", "and", "xor", "add", "umin" or "umax"."""
        return self._intrinsic(f"vector.reduce.{operation}", None)

    def _intrinsic(self, name: str, lanes: int | None) -> Value:
        name = f"llvm.{name}.{f'v{self.lanes}' if self.lanes else ''}i{self.bits}"
        return self.code.external(name, self, bits=self.bits, lanes=lanes)


def end_to_end(vectors: Sequence[Value]) -> Value:
    """One vector made of 2, 4, 8… that are alike."""
    while len(vectors) > 1:
        both = range(2 * (vectors[0].lanes or 1))
        vectors = [a.shuffle(both, b) for a, b in zip(vectors[::2], vectors[1::2], strict=True)]
    return vectors[0]


class Variable:
    """A value that changes from one pass of a loop to the next. It lives in a register."""

    def __init__(self, first: Value) -> None:
        self._first = first
        self._slot = first.code.builder.allocate(first.type)
        self.value = first

    @property
    def value(self) -> Value:
        like = self._first
        return like.code.compute(f"load {like.type}, ptr {self._slot}", like.bits, like.lanes)

    @value.setter
    def value(self, value: Value) -> None:
        assert value.type == self._first.type, "a variable keeps its type"
        value.code.builder.do(f"store {value}, ptr {self._slot}")


class Code:
    """One function being written. It takes 64-bit integers and returns one."""

    def __init__(self, target: Target) -> None:
        self.target, self.lanes = target, target.lanes
        self.builder = Builder(target, [])
        self._arguments: list[Value] = []

    def arguments(self, count: int) -> list[Value]:
        """Declare the function's arguments."""
        self._arguments = [Value(self, self.builder.name(), 64, None) for _ in range(count)]
        return self._arguments.copy()

    def compute(self, instruction: str, bits: int = 64, lanes: int | None = None) -> Value:
        """The result of one of LLVM's instructions."""
        return Value(self, self.builder.compute(instruction), bits, lanes)

    def constant(
        self, value: int | Sequence[int], bits: int = 64, lanes: int | None = None
    ) -> Value:
        """A number, that number in each of `lanes`, or a vector of the numbers given."""
        if isinstance(value, int):
            if lanes is None:
                return Value(self, str(value % 2**bits), bits, None)
            value = [value] * lanes
        numbers = ", ".join(f"i{bits} {number % 2**bits}" for number in value)
        return Value(self, f"<{numbers}>", bits, len(value))

    def _word(self, value: Value | int) -> Value:
        return self.constant(value) if isinstance(value, int) else value.resized(64)

    def _pointer(self, address: Value) -> str:
        return f"ptr {self.builder.compute(f'inttoptr {address} to ptr')}"

    def load(self, address: Value, bits: int, lanes: int | None = None) -> Value:
        instruction = f"load {_type(bits, lanes)}, {self._pointer(address)}, align 1"
        return self.compute(instruction, bits, lanes)

    def store(self, address: Value, value: Value) -> None:
        self.builder.do(f"store {value}, {self._pointer(address)}, align 1")

    def store_lanes(self, address: Value, vector: Value, chosen: Value) -> None:
        """Store only some lanes; `chosen` has one bit a lane. This is slow without AVX-512."""
        function = f"void @llvm.masked.store.v{vector.lanes}i{vector.bits}.p0"
        self.builder.declare(f"{function}({vector.type}, ptr, i32, {chosen.type})")
        self.builder.do(f"call {function}({vector}, {self._pointer(address)}, i32 1, {chosen})")

    def prefetch(self, address: Value) -> None:
        """Start fetching into the processor's cache. Any address will do."""
        self.builder.prefetch(self._pointer(address))

    def scratch(self, size: int) -> Value:
        """The address of `size` bytes on the stack, not cleared, starting on a cache line."""
        room = self.builder.allocate(f"[{size} x i8], align 64")
        return self.compute(f"ptrtoint ptr {room} to i64")

    def variable(self, first: Value | int) -> Variable:
        return Variable(self.constant(first) if isinstance(first, int) else first)

    def range(
        self, start: Value | int, stop: Value | int, step: Value | int = 1
    ) -> Iterator[Value]:
        """A loop, counting upward, whose body is what the Python `for` writes."""
        counter = self.variable(start)
        with self.repeated(lambda: counter.value.compare("<", stop)):
            index = counter.value
            yield index
            counter.value = index + step

    @contextmanager
    def repeated(self, condition: Callable[[], Value]) -> Iterator[None]:
        """A block that runs for as long as the `compare` that `condition` writes holds."""
        test = self.builder.name()
        self.builder.jump(test)
        self.builder.begin(test)
        with self._branch(condition(), then=test):
            yield

    def when(self, condition: Value) -> AbstractContextManager[None]:
        """A block that runs only if the result of `compare` holds."""
        return self._branch(condition, then=None)

    @contextmanager
    def _branch(self, condition: Value, then: str | None) -> Iterator[None]:
        body, after = self.builder.name(), self.builder.name()
        self.builder.branch_on(condition.name, body, after)
        self.builder.begin(body)
        yield
        self.builder.jump(then or after)
        self.builder.begin(after)

    def call(self, address: Value, *arguments: Value | int) -> Value:
        """Run the routine or kernel at an address."""
        function = self.builder.compute(f"inttoptr {address} to ptr")
        words = ", ".join(str(self._word(argument)) for argument in arguments)
        return self.compute(f"call i64 {function}({words})")

    def external(
        self, name: str, *arguments: Value, bits: int = 64, lanes: int | None = None
    ) -> Value:
        """Call one of LLVM's own functions, or of this process's, whose result has that size."""
        result = _type(bits, lanes)
        self.builder.declare(f"{result} @{name}({', '.join(each.type for each in arguments)})")
        return self.compute(f"call {result} @{name}({', '.join(map(str, arguments))})", bits, lanes)

    def returns(self, value: Value | int) -> None:
        self.builder.leave(f"ret {self._word(value)}")
        self.builder.begin(self.builder.name())

    def finish(self) -> str:
        self.builder.leave("ret i64 0")
        # Only with a frame pointer does LLVM align the vectors that it spills. Left across cache
        # lines, they cost a large circuit a fifth of its time.
        arguments = ", ".join(map(str, self._arguments))
        self.builder.finish(f'i64 @{ENTRY}({arguments}) nounwind "frame-pointer"="all"')
        return "\n".join(self.builder.definitions)


class Writer(NamedTuple):
    """A function that writes code, and the options that it is given."""

    write: Callable[..., None]
    options: tuple[Any, ...]

    def module(self, processor: Target) -> Any:
        code = Code(processor)
        self.write(code, *self.options)
        return optimised(code.finish(), processor, thoroughly=False)

    def load(self) -> int:
        traits = host().lanes, host().has_cheap_ternary
        return cache.address_for(
            self.write.__name__,
            f"{fingerprint.of_routine(self.write, self.options)} {traits}",
            lambda: object_code(self.module(host()), host()),
        )
