"""The text of one function in LLVM's IR, for kernels and routines alike.

Text is several times quicker to write than llvmlite's objects.
"""

from itertools import count

from lifeplane.jit.target import Target


class Builder:
    def __init__(self, target: Target, definitions: list[str]) -> None:
        self.target = target
        self.is_reachable = True
        self.definitions = definitions  # The module's functions and tables.
        self._slots: list[str] = []
        self._lines: list[str] = []
        self._numbers = count()
        self._reached: set[str] = set()

    def name(self) -> str:
        """A new name for a register or a block."""
        return f"%v{next(self._numbers)}"

    def do(self, instruction: str) -> None:
        self._lines.append(instruction)

    def compute(self, instruction: str) -> str:
        register = self.name()
        self._lines.append(f"{register} = {instruction}")
        return register

    def allocate(self, kind: str) -> str:
        """A place on the stack. LLVM moves it into a register if it can."""
        slot = self.name()
        self._slots.append(f"{slot} = alloca {kind}")
        return slot

    def table(self, content: str) -> str:
        name = f"@table{len(self.definitions)}"
        self.definitions.append(f"{name} = private unnamed_addr constant {content}")
        return name

    def declare(self, signature: str) -> None:
        if f"declare {signature}" not in self.definitions:
            self.definitions.append(f"declare {signature}")

    def prefetch(self, pointer: str) -> None:
        read, keep, data = 0, 3, 1
        self.declare("void @llvm.prefetch.p0(ptr, i32, i32, i32)")
        self.do(f"call void @llvm.prefetch.p0({pointer}, i32 {read}, i32 {keep}, i32 {data})")

    def finish(self, heading: str) -> None:
        lines = [f"define {heading} {{", *self._slots, *self._lines, "}"]
        self.definitions.append("\n".join(lines))

    # Control. A block ends with `jump`, `branch_on` or `leave`, and the next starts with `begin`.

    def begin(self, block: str) -> None:
        self.do(f"{block[1:]}:")
        self.is_reachable = block in self._reached

    def leave(self, instruction: str, *blocks: str) -> None:
        self.do(instruction)
        self._reached.update(blocks if self.is_reachable else ())

    def jump(self, block: str) -> None:
        self.leave(f"br label {block}", block)

    def branch_on(self, bit: str, if_set: str, otherwise: str) -> None:
        self.leave(f"br i1 {bit}, label {if_set}, label {otherwise}", if_set, otherwise)
