"""Calling machine code from Python in a fraction of a microsecond.

ctypes takes a microsecond to find an array's address, and small patterns make millions of calls.
So each kernel and routine becomes a built-in function, as it would in a C extension, through
CPython's stable ABI. All kernels share one entry, which converts the arguments, releases the GIL
and calls the code; all routines share another. The function's `self` is a `_Plan`.
"""

import ctypes
import functools
import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lifeplane.jit import cache, target
from lifeplane.jit.vector import Code, Value, Writer

MAX_SLOTS = 256
MAX_ROUTINE_ARGUMENTS = 16

_METH_FASTCALL = 0x80
_PYBUF_SIMPLE, _PYBUF_STRIDES = 0, 0x18  # The first insists on contiguous memory.
_BUFFER_SIZE, _BUFFER_LENGTH = 80, 16  # Of a Py_buffer, in bytes. Its address comes first.
_PY_EQ = 2

# The words of a plan. Each of a kernel's arguments adds its dtype, or 0 for an int, and item size.
_ADDRESS, _COUNT, _ERROR, _MESSAGE, _BYTES, _BYTEARRAY, _NDARRAY, _DTYPE, _ARGUMENTS = range(9)

_C_FUNCTIONS = (
    "PyBuffer_Release",
    "PyBytes_AsString",
    "PyErr_Occurred",
    "PyErr_SetObject",
    "PyEval_RestoreThread",
    "PyEval_SaveThread",
    "PyLong_AsLongLong",
    "PyLong_AsUnsignedLongLongMask",
    "PyLong_FromLongLong",
    "PyObject_GetAttr",
    "PyObject_GetBuffer",
    "PyObject_RichCompareBool",
    "PyObject_Type",
    "PyType_IsSubtype",
    "Py_DecRef",
)


class _Plan(bytes):
    """What an entry needs to know, as 64-bit words. It keeps alive all that they point to."""

    objects: object


class _Entry:
    """Writes the parts that both entries have."""

    def __init__(self, code: Code) -> None:
        self.code = code
        plan, self.objects, self.count = code.arguments(3)
        self.plan = self.c("PyBytes_AsString", plan)
        self.slots, self.buffer = code.scratch(8 * MAX_SLOTS), code.scratch(_BUFFER_SIZE)

    def c(self, name: str, *arguments: Value | int) -> Value:
        words = (self.code.constant(a) if isinstance(a, int) else a for a in arguments)
        return self.code.external(name, *words)

    def c_int(self, name: str, *arguments: Value | int) -> Value:
        return self.c(name, *arguments).resized(32)

    def planned(self, word: Value | int) -> Value:
        return self.code.load(self.plan + 8 * word, 64)

    def refuse_if(self, condition: Value) -> None:
        with self.code.when(condition):
            self.c("PyErr_SetObject", self.planned(_ERROR), self.planned(_MESSAGE))
            self.code.returns(0)

    def classify(self, argument: Value) -> tuple[Value, Value]:
        """Whether it is bytes or a bytearray, and whether it is an array."""
        kind = self.c("PyObject_Type", argument)
        is_array = self.c_int("PyType_IsSubtype", kind, self.planned(_NDARRAY)).compare("!=", 0)
        self.c("Py_DecRef", kind)
        is_bytes = kind.compare("==", self.planned(_BYTES))
        return is_bytes | kind.compare("==", self.planned(_BYTEARRAY)), is_array

    def number(self, conversion: str, argument: Value) -> Value:
        number = self.c(conversion, argument)
        with self.code.when(number.compare("==", -1)):
            failed = self.c("PyErr_Occurred").compare("!=", 0)
            with self.code.when(failed):
                self.code.returns(0)
        return number

    def memory(self, argument: Value, flags: int) -> tuple[Value, Value]:
        """Its address and its length in bytes. The caller's reference keeps the memory alive."""
        status = self.c_int("PyObject_GetBuffer", argument, self.buffer, flags)
        self.refuse_if(status.compare("!=", 0))
        found = self.code.load(self.buffer, 64), self.code.load(self.buffer + _BUFFER_LENGTH, 64)
        self.c("PyBuffer_Release", self.buffer)
        return found

    def finish(self, *arguments: Value) -> None:
        state = self.c("PyEval_SaveThread")
        result = self.code.call(self.planned(_ADDRESS), *arguments)
        self.c("PyEval_RestoreThread", state)
        self.code.returns(self.c("PyLong_FromLongLong", result))


def _enter_kernel(code: Code) -> None:
    entry = _Entry(code)
    entry.refuse_if(entry.count.compare("!=", entry.planned(_COUNT)))
    slot = code.variable(entry.slots)
    for index in code.range(0, entry.count):
        argument = code.load(entry.objects + 8 * index, 64)
        wanted, item_size = (entry.planned(_ARGUMENTS + 2 * index + word) for word in (0, 1))
        with code.when(wanted.compare("==", 0)):
            code.store(slot.value, entry.number("PyLong_AsLongLong", argument))
            slot.value += 8
        with code.when(wanted.compare("!=", 0)):
            is_bytes, is_array = entry.classify(argument)
            entry.refuse_if(~(is_bytes | is_array))
            with code.when(is_array):
                dtype = entry.c("PyObject_GetAttr", argument, entry.planned(_DTYPE))
                entry.refuse_if(dtype.compare("==", 0))
                same = entry.c_int("PyObject_RichCompareBool", dtype, wanted, _PY_EQ)
                entry.c("Py_DecRef", dtype)
                entry.refuse_if(same.compare("!=", 1))
            address, size = entry.memory(argument, _PYBUF_SIMPLE)
            code.store(slot.value, address)
            code.store(slot.value + 8, size // item_size)
            slot.value += 16
    entry.finish(entry.slots)


def _enter_routine(code: Code) -> None:
    entry = _Entry(code)
    entry.refuse_if(entry.count.compare(">", MAX_ROUTINE_ARGUMENTS))
    for index in code.range(0, entry.count):
        argument, slot = code.load(entry.objects + 8 * index, 64), entry.slots + 8 * index
        is_bytes, is_array = entry.classify(argument)
        with code.when(is_bytes | is_array):
            code.store(slot, entry.memory(argument, _PYBUF_STRIDES)[0])
        with code.when(~(is_bytes | is_array)):
            code.store(slot, entry.number("PyLong_AsUnsignedLongLongMask", argument))
    # In every C calling convention, a function ignores the arguments past its own.
    entry.finish(*(code.load(entry.slots + 8 * i, 64) for i in range(MAX_ROUTINE_ARGUMENTS)))


class _MethodDef(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("entry", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


@functools.cache
def _method(write: Callable[[Code], None]) -> tuple[_MethodDef, int]:
    with cache.using_llvm():
        for name in _C_FUNCTIONS:
            found = ctypes.cast(getattr(ctypes.pythonapi, name), ctypes.c_void_p)
            target.llvm().add_symbol(name, found.value)
    address = Writer(write, ()).load()
    return _MethodDef(b"compiled code", address, _METH_FASTCALL, None), address


_new_function = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.POINTER(_MethodDef), ctypes.py_object, ctypes.c_void_p
)(("PyCFunction_NewEx", ctypes.pythonapi))


def _function(
    write: Callable[[Code], None], address: int, layouts: Sequence[Any], message: str
) -> Callable[..., int]:
    objects = TypeError, message, bytes, bytearray, np.ndarray, "dtype"
    words = [address, len(layouts), *map(id, objects)]
    for layout in layouts:
        words += (0, 0) if layout is int else (id(layout), layout.itemsize)
    plan, method = _Plan(struct.pack(f"{len(words)}q", *words)), _method(write)
    plan.objects = address, objects, tuple(layouts), method
    function: Callable[..., int] = _new_function(method[0], plan, None)
    return function


def kernel_caller(name: str, address: int, layouts: Sequence[Any]) -> Callable[..., int]:
    """A function of ints and spans, where each layout is `int` or a span's dtype."""
    if sum(1 if layout is int else 2 for layout in layouts) > MAX_SLOTS:
        raise TypeError(f"kernel {name} takes more than {MAX_SLOTS} words")
    return _function(_enter_kernel, address, layouts, _usage(name, tuple(layouts)))


@functools.cache  # A dtype's name is slow to get, and a kernel may be bound for each small job.
def _usage(name: str, layouts: tuple[Any, ...]) -> str:
    wanted = ("int" if layout is int else f"contiguous {layout.name}" for layout in layouts)
    return f"kernel {name} takes ({', '.join(wanted)})"


def routine_caller(address: int) -> Callable[..., int]:
    """A function of ints and arrays. An array stands for the address of its first item."""
    message = f"a routine takes up to {MAX_ROUTINE_ARGUMENTS} ints and arrays"
    return _function(_enter_routine, address, (), message)
