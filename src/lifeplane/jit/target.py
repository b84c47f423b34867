"""The processor that code is made for, and the way from LLVM's IR to a callable address."""

import os
from functools import cache
from typing import Any, NamedTuple

from lifeplane.errors import InputError, ResourceError

ENTRY = "lifeplane_entry"

_LONG_KERNEL_LINES = 2000

_unused_engines: list[Any] = []


class Target(NamedTuple):
    triple: str
    cpu: str
    features: str

    @property
    def lanes(self) -> int:
        """64-bit words in a vector. Under 256 bits, two registers at a time hide latency."""
        return 8 if "+avx512f" in self.features.split(",") else 4

    @property
    def has_ternary(self) -> bool:
        """Whether one instruction gives any Boolean function of three vectors."""
        return "+avx512vl" in self.features.split(",")

    @property
    def has_cheap_ternary(self) -> bool:
        """AMD's processors do only half as many of them at once as of two-input gates."""
        return self.has_ternary and not self.cpu.startswith("znver")


@cache
def llvm() -> Any:
    try:
        import llvmlite.binding as binding
    except OSError as error:
        raise ResourceError(f"LLVM can't be loaded, perhaps for lack of memory: {error}") from None
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    return binding


@cache
def host() -> Target:
    """This processor, or the narrower one that `LIFEPLANE_CPU` asks for."""
    triple = llvm().get_process_triple()
    try:
        features = llvm().get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM can't list them on every system.
        features = ""
    choice = os.environ.get("LIFEPLANE_CPU") or "host"
    if choice == "host":
        return Target(triple, llvm().get_host_cpu_name(), features)
    if choice == "generic":
        return Target(triple, "", "")
    if choice == "avx2" and "+avx2" in features.split(","):
        return Target(triple, "x86-64-v3", "")
    raise InputError(
        f"LIFEPLANE_CPU is {choice!r}; use host, generic, or avx2 on a processor that has it"
    )


def vector_lanes() -> int:
    """How many 64-bit words a routine's widest vector holds. Kernels may ask too."""
    return host().lanes


def machine_for(target: Target) -> Any:
    family = llvm().Target.from_triple(target.triple)
    return family.create_target_machine(
        cpu=target.cpu, features=target.features, opt=3, codemodel="jitdefault", jit=True
    )


def optimised(source: str, target: Target, *, thoroughly: bool) -> Any:
    """Parse and optimise a module.

    Routines get the light treatment: LLVM's algebra undoes the sharing in a circuit.
    """
    machine = machine_for(target)
    # LLVM frees constants and types only with their context, so each module has its own.
    module = llvm().parse_assembly(source, llvm().create_context())
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    # Long kernels are mostly bookkeeping. Level 3 takes a third longer, and makes them no faster.
    level = 2 if source.count("\n") > _LONG_KERNEL_LINES else 3
    tuning = llvm().create_pipeline_tuning_options(speed_level=level)
    builder = llvm().create_pass_builder(machine, tuning)
    if thoroughly:
        passes = builder.getModulePassManager()
    else:
        passes = llvm().create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
    passes.run(module, builder)
    return module


def object_code(module: Any, target: Target) -> bytes:
    return bytes(machine_for(target).emit_object(module))


class Address(int):
    """Where a function starts. Its code is unloaded once this object is gone."""

    engine: Any

    def __del__(self, unused: list[Any] = _unused_engines) -> None:
        # The next `load` closes it, since LLVM may only be entered under the cache's lock.
        unused.append(self.engine)


def load(code: bytes) -> Address:
    """Link an object file into this process. An engine frees code only as a whole: each has one."""
    while _unused_engines:
        _unused_engines.pop().close()
    try:
        llvm().check_jit_execution()
    except OSError as error:
        raise ResourceError(f"compiled code can't run here: {error.strerror}") from None
    empty, machine = llvm().parse_assembly(""), machine_for(Target(host().triple, "", ""))
    # LLVM's own memory manager can put code and data too far apart for ARM's addressing.
    engine = llvm().create_mcjit_compiler(empty, machine, use_lmm=True)
    engine.remove_module(empty)  # Or it would be compiled, which takes longer than all the rest.
    empty.close()
    engine.add_object_file(llvm().ObjectFileRef.from_data(code))
    engine.finalize_object()
    address = Address(engine.get_function_address(ENTRY))
    address.engine = engine
    return address
