"""From a kernel's syntax tree to LLVM's IR. Only a run with a cold cache imports this.

Each variable gets stack slots, which LLVM turns into registers. A helper is compiled once for each
kind of arguments that it is called with; its annotations are for the reader and for mypy.
"""

import ast
import builtins
import inspect
import linecache
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from lifeplane.jit.lowering import (
    BUILT_IN,
    DECLARATIONS,
    KernelBuilder,
    Number,
    RecordValue,
    SpanValue,
    Unsupported,
    flatten,
    kind_of,
    number,
    operands,
    rebuild,
    span,
    struct_of,
    tuple_like,
)
from lifeplane.jit.spans import Bundle
from lifeplane.jit.target import ENTRY, Target

Function = Callable[..., Any]

_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
}
_ORDERS: dict[type, str] = {ast.Lt: "slt", ast.LtE: "sle", ast.Gt: "sgt", ast.GtE: "sge"}
_WORD = np.dtype(np.int64)
_signature = cache(inspect.signature)


def translate(
    function: Function, layouts: Sequence[Any], helpers: Mapping[Function, bool], target: Target
) -> str:
    """A module whose entry takes the address of a kernel's argument slots, and returns a number."""
    module = _Module({**helpers, function: True}, target)
    code = KernelBuilder(target, module.definitions)
    like = tuple(map(_example, layouts))
    slots = (
        code.compute(f"load {kind}, ptr {code.compute(f'getelementptr i64, ptr %slots, i64 {at}')}")
        for at, (kind, _) in enumerate(flatten(like))
    )
    result = module.call(code, function, rebuild(like, slots))
    if not isinstance(result, Number | None):
        raise _refusal(function, function.__code__.co_firstlineno, "a kernel returns int or None")
    code.leave(f"ret i64 {result or 0}")
    code.finish(f"i64 @{ENTRY}(ptr %slots) nounwind")
    return "\n".join(module.definitions)


def _example(layout: Any) -> Any:
    if isinstance(layout, Bundle):
        return layout.kind(*map(_example, layout.fields))
    return 0 if layout is int else SpanValue(layout)


def _refusal(function: Function, line: int, reason: object) -> TypeError:
    place = f"{function.__code__.co_filename}:{line}"
    return TypeError(f"{place}: can't compile {function.__name__}: {reason}")


@cache
def _definitions_in(source: str) -> dict[tuple[str, int], ast.FunctionDef]:
    """A file's functions, by their name and first line."""
    return {
        (node.name, (node.decorator_list[0] if node.decorator_list else node).lineno): node
        for node in ast.parse(source).body
        if isinstance(node, ast.FunctionDef)
    }


def _syntax_of(function: Function) -> ast.FunctionDef:
    code = function.__code__
    source = "".join(linecache.getlines(code.co_filename, function.__globals__))
    if found := _definitions_in(source).get((code.co_name, code.co_firstlineno)):
        return found
    raise _refusal(function, code.co_firstlineno, "it must be at the top level of a source file")


def _constant(thing: Any) -> Any:
    """A Python object as a value. Modules, functions and classes stand for themselves."""
    if isinstance(thing, tuple):
        return tuple_like(thing, map(_constant, thing))
    if isinstance(thing, int | np.integer):
        if not -(2**63) <= int(thing) < 2**63:
            raise Unsupported(f"{thing} doesn't fit 64 signed bits; see `signed`")
        return int(thing)
    if thing is None or isinstance(thing, ModuleType) or callable(thing):
        return thing
    raise Unsupported(f"a constant is an int or a tuple of them, not a {type(thing).__name__}")


class _Module:
    """A kernel and the helpers that it reaches."""

    def __init__(self, helpers: Mapping[Function, bool], target: Target) -> None:
        self.helpers, self.target = helpers, target
        self.definitions = [DECLARATIONS]
        self._compiled: dict[Any, tuple[str, Any]] = {}  # Each one's name, and a value it returns.
        self._unfinished: set[Function] = set()

    def call(self, code: KernelBuilder, function: Function, arguments: tuple[Any, ...]) -> Any:
        key, passed = (function, kind_of(arguments)), operands(arguments)
        if key not in self._compiled:
            if function in self._unfinished:
                raise Unsupported("a kernel can't recurse")
            self._unfinished.add(function)
            self._compiled[key] = _Function(self, function).compile(arguments)
            self._unfinished.remove(function)
        name, like = self._compiled[key]
        struct = struct_of(like)
        result = code.compute(f"call {struct} {name}({passed})")
        parts = range(len(list(flatten(like))))
        return rebuild(like, (code.compute(f"extractvalue {struct} {result}, {i}") for i in parts))


class _Variable:
    """Stack slots for values of one kind, which the first value stored decides."""

    def __init__(self, code: KernelBuilder, label: str) -> None:
        self._code, self._label = code, label
        self._like: Any = None
        self._slots: list[tuple[str, str]] | None = None

    def store(self, value: Any) -> None:
        if self._slots is None:
            self._like = value
            self._slots = [(kind, self._code.allocate(kind)) for kind, _ in flatten(value)]
        elif kind_of(value) != kind_of(self._like):
            raise Unsupported(f"{self._label} must always have the same type")
        for (kind, content), (_, slot) in zip(flatten(value), self._slots, strict=True):
            self._code.do(f"store {kind} {content}, ptr {slot}")

    def load(self) -> Any:
        if self._slots is None and self._code.is_reachable:
            raise Unsupported(f"{self._label} is read before it is assigned")
        loads = (self._code.compute(f"load {kind}, ptr {slot}") for kind, slot in self._slots or ())
        return rebuild(self._like, loads)


class _Loop(NamedTuple):
    again: str  # The block for `continue`.
    after: str  # The block for `break`.


class _Function:
    """Compiles one function. There is a method for each kind of syntax that kernels may use."""

    def __init__(self, module: _Module, function: Function) -> None:
        self.module, self.function, self.tree = module, function, _syntax_of(function)
        self.code = KernelBuilder(module.target, module.definitions)
        self.variables = {
            node.id: _Variable(self.code, repr(node.id))
            for node in ast.walk(self.tree)
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        }
        self.fixed: dict[str, Any] = {}  # Parameters that are never assigned need no slots.
        self.loops: list[_Loop] = []
        self.result, self.exit = _Variable(self.code, "the result"), self.code.name()

    def compile(self, like: tuple[Any, ...]) -> tuple[str, Any]:
        """Add it to the module, for arguments like these. Return its name and its result."""
        code = self.code
        arguments = rebuild(like, iter(code.name, None))
        for name, value in zip(_signature(self.function).parameters, arguments, strict=True):
            if name in self.variables:
                self.variables[name].store(value)
            else:
                self.fixed[name] = value
        self.block(self.tree.body)
        if code.is_reachable:
            self.visit(ast.Return(None, lineno=self.tree.end_lineno or 0))
        code.leave("unreachable")
        code.begin(self.exit)
        result = self.result.load()
        struct, packed = struct_of(result), "poison"
        for index, (kind, content) in enumerate(flatten(result)):
            packed = code.compute(f"insertvalue {struct} {packed}, {kind} {content}, {index}")
        code.leave(f"ret {struct} {packed}")
        name = f'@"{self.function.__name__}.{len(self.module.definitions)}"'
        inline = "alwaysinline" if self.module.helpers[self.function] else ""
        code.finish(f"internal {struct} {name}({operands(arguments)}) nounwind {inline}")
        return name, result

    def visit(self, node: ast.stmt | ast.expr) -> Any:
        self.code.where = f"{self.function.__code__.co_filename}:{node.lineno}"
        try:
            return getattr(self, f"visit_{type(node).__name__}", self.refuse)(node)
        except Unsupported as reason:
            raise _refusal(self.function, node.lineno, reason) from None

    def refuse(self, node: ast.AST) -> Any:
        raise Unsupported(f"kernels have nothing like `{ast.unparse(node).splitlines()[0]}`")

    def number(self, node: ast.expr) -> Number:
        return number(self.visit(node))

    # Statements

    def block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self.visit(statement)

    def go_to(self, block: str) -> None:
        """Jump from the middle of a block. Anything that follows can't be reached."""
        self.code.jump(block)
        self.code.begin(self.code.name())

    def visit_Pass(self, node: ast.Pass) -> None:
        pass

    def visit_Expr(self, node: ast.Expr) -> None:
        if not isinstance(node.value, ast.Constant):  # A docstring.
            self.visit(node.value)

    def visit_Return(self, node: ast.Return) -> None:
        self.result.store(self.visit(node.value) if node.value else None)
        self.go_to(self.exit)

    def visit_Assign(self, node: ast.Assign) -> None:
        value = self.visit(node.value)
        for target in node.targets:
            self.assign(target, value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.visit(node.value))

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Name):
            self.assign(node.target, self.operate(node, self.visit(node.target), node.value))
        else:
            place = self.place(node.target)
            self.code.write(*place, self.operate(node, self.code.read(*place), node.value))

    def assign(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            if target.id != "_":
                self.variables[target.id].store(value)
        elif isinstance(target, ast.Tuple):
            if not isinstance(value, tuple) or len(value) != len(target.elts):
                raise Unsupported(f"this needs a tuple of {len(target.elts)}")
            for part, field in zip(target.elts, value, strict=True):
                self.assign(part, field)
        else:
            self.code.write(*self.place(target), number(value))

    def place(self, target: ast.expr) -> tuple[str, np.dtype[Any]]:
        """The address and the type of an item or a field that is assigned."""
        if isinstance(target, ast.Subscript):
            items = span(self.visit(target.value))
            return self.code.place(items, self.number(target.slice)), items.item
        if isinstance(target, ast.Attribute):
            record = self.visit(target.value)
            if isinstance(record, RecordValue):
                return self.code.field(record, target.attr)
        raise Unsupported(f"`{ast.unparse(target)}` can't be assigned")

    def visit_If(self, node: ast.If) -> None:
        self.either(node.test, lambda: self.block(node.body), lambda: self.block(node.orelse))

    def either(self, test: ast.expr, *arms: Callable[[], None]) -> None:
        if_true, if_false, after = self.code.name(), self.code.name(), self.code.name()
        self.branch(test, if_true, if_false)
        for block, arm in zip((if_true, if_false), arms, strict=True):
            self.code.begin(block)
            arm()
            self.code.jump(after)
        self.code.begin(after)

    def branch(self, test: ast.expr, if_true: str, if_false: str) -> None:
        """Where only its truth matters, `and`, `or` and `not` become jumps and make no value."""
        if isinstance(test, ast.BoolOp):
            for operand in test.values[:-1]:
                undecided = self.code.name()
                if isinstance(test.op, ast.And):
                    self.branch(operand, undecided, if_false)
                else:
                    self.branch(operand, if_true, undecided)
                self.code.begin(undecided)
            self.branch(test.values[-1], if_true, if_false)
        elif isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            self.branch(test.operand, if_false, if_true)
        else:
            self.code.branch(self.number(test), if_true, if_false)

    def visit_While(self, node: ast.While) -> None:
        code = self.code
        test, body, exhausted, after = (code.name() for _ in range(4))
        code.jump(test)
        code.begin(test)
        self.branch(node.test, body, exhausted)
        code.begin(body)
        self.loop_body(node, _Loop(test, after))
        code.begin(exhausted)
        self.loop_end(node, after)

    def visit_For(self, node: ast.For) -> None:
        source, after = node.iter, self.code.name()
        if isinstance(source, ast.Call) and self.visit(source.func) is range:
            bounds = [number(bound) for bound in self.elements(source.args)]
            if source.keywords or not 1 <= len(bounds) <= 3:
                raise Unsupported("range takes one to three numbers")
            self.count(node, after, *([0, *bounds] if len(bounds) == 1 else bounds))
        elif isinstance(values := self.visit(source), tuple):
            for value in values:  # The body is compiled for each.
                again = self.code.name()
                self.assign(node.target, value)
                self.loop_body(node, _Loop(again, after))
                self.code.begin(again)
        else:
            raise Unsupported("`for` takes a range or a tuple")
        self.loop_end(node, after)

    def count(
        self, node: ast.For, after: str, start: Number, stop: Number, step: Number = 1
    ) -> None:
        """The counter is hidden, so that the body may assign to the loop's variable."""
        code = self.code
        test, body, again, exhausted = (code.name() for _ in range(4))
        code.check("ne", step, 0, "a range's step is zero")
        counter = _Variable(code, "the counter")
        counter.store(start)
        code.jump(test)
        code.begin(test)
        index = counter.load()
        if isinstance(step, int):
            goes_on = code.compare("slt" if step > 0 else "sgt", index, stop)
        else:
            below, above = code.compare("slt", index, stop), code.compare("sgt", index, stop)
            goes_on = code.select("sgt", step, 0, below, above)
        code.branch(goes_on, body, exhausted)
        code.begin(body)
        self.assign(node.target, index)
        self.loop_body(node, _Loop(again, after))
        code.begin(again)
        counter.store(code.arithmetic(operator.add, index, step))
        code.jump(test)
        code.begin(exhausted)

    def loop_body(self, node: ast.For | ast.While, loop: _Loop) -> None:
        self.loops.append(loop)
        self.block(node.body)
        self.code.jump(self.loops.pop().again)

    def loop_end(self, node: ast.For | ast.While, after: str) -> None:
        self.block(node.orelse)
        self.code.jump(after)
        self.code.begin(after)

    def visit_Break(self, node: ast.Break) -> None:
        self.go_to(self.loops[-1].after)

    def visit_Continue(self, node: ast.Continue) -> None:
        self.go_to(self.loops[-1].again)

    # Expressions

    def visit_Constant(self, node: ast.Constant) -> Any:
        return _constant(node.value)

    def visit_Name(self, node: ast.Name) -> Any:
        if node.id in self.variables:
            return self.variables[node.id].load()
        if node.id in self.fixed:
            return self.fixed[node.id]
        for scope in (self.function.__globals__, vars(builtins)):
            if node.id in scope:
                return _constant(scope[node.id])
        raise Unsupported(f"{node.id!r} is not defined")

    def visit_Tuple(self, node: ast.Tuple) -> tuple[Any, ...]:
        return self.elements(node.elts)

    def elements(self, nodes: list[ast.expr]) -> tuple[Any, ...]:
        values: list[Any] = []
        for node in nodes:
            if not isinstance(node, ast.Starred):
                values.append(self.visit(node))
            elif isinstance(fields := self.visit(node.value), tuple):
                values += fields
            else:
                raise Unsupported("`*` takes a tuple")
        return tuple(values)

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        owner = self.visit(node.value)
        if isinstance(owner, RecordValue):
            return self.code.read(*self.code.field(owner, node.attr))
        if isinstance(owner, tuple) and node.attr in getattr(owner, "_fields", ()):
            return getattr(owner, node.attr)
        if isinstance(owner, ModuleType) and hasattr(owner, node.attr):
            return _constant(getattr(owner, node.attr))
        raise Unsupported(f"`{ast.unparse(node.value)}` has no field {node.attr!r}")

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        items, part = self.visit(node.value), node.slice
        if isinstance(part, ast.Slice) and not part.step:
            start = self.number(part.lower) if part.lower else 0
            stop = self.number(part.upper) if part.upper else span(items).length
            return self.code.slice(span(items), start, stop)
        index = self.number(part)
        if isinstance(items, tuple):
            if isinstance(index, int) and -len(items) <= index < len(items):
                return items[index]
            if isinstance(index, int) or not all(isinstance(item, int) for item in items):
                raise Unsupported("a tuple needs a constant index in range, or constant numbers")
            table = self.code.table(f"[{len(items)} x i64] [{operands(items)}]")
            items = SpanValue(_WORD, table, len(items))
        return self.code.read(self.code.place(span(items), index), items.item)

    def visit_BinOp(self, node: ast.BinOp) -> Number:
        return self.operate(node, self.visit(node.left), node.right)

    def operate(self, node: ast.BinOp | ast.AugAssign, left: Any, right: ast.expr) -> Number:
        operation = _OPERATORS.get(type(node.op)) or self.refuse(node)
        return self.code.arithmetic(operation, number(left), self.number(right))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Number:
        value = self.number(node.operand)
        if isinstance(node.op, ast.Not):
            return self.code.equal(value, 0)
        if isinstance(node.op, ast.Invert):
            return self.code.arithmetic(operator.xor, value, -1)
        if isinstance(node.op, ast.UAdd):
            return value
        if isinstance(value, int):
            return self.code.arithmetic(operator.sub, 0, value)
        return self.code.compute(f"sub i64 0, {value}")  # It wraps, for the sake of `-x & x`.

    def visit_BoolOp(self, node: ast.BoolOp) -> Any:
        result, after = _Variable(self.code, "the result"), self.code.name()
        for operand in node.values:
            value, undecided = self.number(operand), self.code.name()
            result.store(value)
            if isinstance(node.op, ast.And):
                self.code.branch(value, undecided, after)
            else:
                self.code.branch(value, after, undecided)
            self.code.begin(undecided)
        self.code.jump(after)
        self.code.begin(after)
        return result.load()

    def visit_Compare(self, node: ast.Compare) -> Any:
        left = self.visit(node.left)
        if len(node.ops) == 1:
            return self.relate(node, node.ops[0], left, self.visit(node.comparators[0]))
        result, after = _Variable(self.code, "the result"), self.code.name()
        for relation, operand in zip(node.ops, node.comparators, strict=True):
            right, undecided = self.visit(operand), self.code.name()
            holds = self.relate(node, relation, left, right)
            result.store(holds)
            self.code.branch(holds, undecided, after)
            self.code.begin(undecided)
            left = right
        self.code.jump(after)
        self.code.begin(after)
        return result.load()

    def relate(self, node: ast.Compare, relation: ast.cmpop, left: Any, right: Any) -> Number:
        if isinstance(relation, ast.Eq | ast.NotEq):
            holds = self.code.equal(left, right)
        elif isinstance(relation, ast.In | ast.NotIn) and isinstance(right, tuple):
            holds = self.code.extreme("smax", 0, *(self.code.equal(left, item) for item in right))
        else:
            order = _ORDERS.get(type(relation)) or self.refuse(node)
            return self.code.compare(order, number(left), number(right))
        return holds if isinstance(relation, ast.Eq | ast.In) else self.code.equal(holds, 0)

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        result = _Variable(self.code, "a conditional expression")
        self.either(
            node.test,
            lambda: result.store(self.visit(node.body)),
            lambda: result.store(self.visit(node.orelse)),
        )
        return result.load()

    def visit_Call(self, node: ast.Call) -> Any:
        function, given = self.visit(node.func), self.elements(node.args)
        named = {keyword.arg or "**": self.visit(keyword.value) for keyword in node.keywords}
        if function in BUILT_IN:
            emit = BUILT_IN[function]
            return emit(*_checked(_bound(emit, (self.code, *given), named)))
        if function in self.module.helpers:
            return self.module.call(self.code, function, _bound(function, given, named).args)
        if isinstance(function, type) and hasattr(function, "_fields"):
            return function(*_bound(function, given, named).args)
        raise Unsupported(f"`{ast.unparse(node.func)}` is neither @compiled nor @inlined")


def _bound(
    function: Function, given: tuple[Any, ...], named: dict[str, Any]
) -> inspect.BoundArguments:
    try:
        bound = _signature(function).bind(*given, **named)
    except TypeError as error:
        raise Unsupported(str(error)) from None
    for name, parameter in bound.signature.parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY:
            raise Unsupported("kernels have no keyword-only parameters")
        if name not in bound.arguments and parameter.default is not parameter.empty:
            bound.arguments[name] = _constant(parameter.default)
    return bound


def _checked(bound: inspect.BoundArguments) -> tuple[Any, ...]:
    """A built-in function's arguments, which must be of the kinds that it is annotated with."""
    for name, value in bound.arguments.items():
        parameter = bound.signature.parameters[name]
        for each in value if parameter.kind is parameter.VAR_POSITIONAL else [value]:
            if parameter.annotation == Number:
                number(each)
            elif parameter.annotation is SpanValue:
                span(each)
    return bound.args
