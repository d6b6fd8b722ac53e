"""From a plain Python function to object code that runs without Numba.

Numba infers the types and emits LLVM instructions. They are optimized here, because Numba's
settings unroll the tile loops until their totals no longer fit in registers.
"""

import gc
import inspect
import operator
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from numbers import Integral
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import binding as llvm
from numba.core import codegen, compiler, compiler_lock, registry

from howfar.compiler.codegen import (
    arithmetic,  # noqa: F401  (they register the primitives)
    matrices,  # noqa: F401  (they register the primitives)
    memory,  # noqa: F401  (they register the primitives)
    small_integers,  # noqa: F401  (they register the primitives)
)
from howfar.compiler.codegen.entry import ENTRIES
from howfar.compiler.codegen.halves import HALVES
from howfar.compiler.codegen.lanes import Code, LanesType, Value, lowers
from howfar.compiler.codegen.pipeline import Pipeline, contexts
from howfar.compiler.loader import ENTRY, target_machine
from howfar.compiler.references import is_plain_function, references
from howfar.simd import elementary
from howfar.simd.cpu import cpu

# No exceptions and no wrappers: the code must need nothing from Numba at run time.
_OPTIONS: dict[str, Any] = {
    "nopython": True,
    "error_model": "numpy",
    "forceinline": True,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


class _Collector(codegen.JITCodeLibrary):
    """Keeps what Numba emits as text, where its own library would compile it."""

    def __init__(self, context: Any) -> None:
        super().__init__(context.codegen(), "kernel")
        self.texts: dict[Any, str] = {}

    def add_ir_module(self, module: Any) -> None:
        self.texts[module] = str(module)

    def add_linking_library(self, library: Any) -> None:
        if isinstance(library, _Collector):
            self.texts |= library.texts
        elif library.name != "nrt":
            self.texts[library] = library.get_llvm_str()


def compile_object(function: FunctionType, kinds: Sequence[Any], entry: str) -> bytes:
    """An object file whose entry runs `function` on arguments of these kinds."""
    with compiler_lock.global_compiler_lock, _jit_enabled(), _without_collections():
        _make_callable(function)
        compiled = _lowered(function, *map(_numba_type, kinds))
        return _optimized(str(ENTRIES[entry](compiled, ENTRY)), *compiled.library.texts.values())


@contextmanager
def _jit_enabled() -> Iterator[None]:
    """People disable it to measure their own code's coverage, but kernels have no other form."""
    disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, 0
    try:
        yield
    finally:
        numba.config.DISABLE_JIT = disabled


@contextmanager
def _without_collections() -> Iterator[None]:
    """Compiling makes millions of objects that last, and would search them for garbage in vain."""
    collects = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collects:
            gc.enable()


@cache
def _lowered(function: FunctionType, *argument_types: Any) -> Any:
    target, flags = registry.cpu_target, compiler.Flags()
    target.options.parse_as_flags(flags, _OPTIONS)
    flags.no_compile = True
    library = _Collector(target.target_context)
    return compiler.compile_extra(
        *contexts(), function, argument_types, None, flags, {}, library, Pipeline
    )


@cache
def _make_callable(function: FunctionType) -> None:
    """Let compiled code call this plain function, and those that it names."""
    for callee in filter(is_plain_function, references(function).values()):
        _make_callable(callee)

    def returns(*argument_types: Any) -> Any:
        return _lowered(function, *argument_types).signature.return_type

    returns.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    lowers(function, returns)(lambda code, *arguments: _call(function, code, *arguments))


def _call(function: FunctionType, code: Code, *arguments: Value) -> Any:
    compiled = _lowered(function, *(argument.type for argument in arguments))
    code.context.add_linking_libs([compiled.library])
    values = [argument.ir for argument in arguments]
    return code.context.call_internal(code.builder, compiled.fndesc, compiled.signature, values)


def _optimized(entry: str, *parts: str) -> bytes:
    module = llvm.parse_assembly(entry)
    for text in parts:
        part = llvm.parse_assembly(text)
        for function in part.functions:
            if not function.is_declaration and function.linkage == llvm.Linkage.external:
                function.linkage = "weak_odr"  # libraries repeat the functions that they call
        module.link_in(part)
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != ENTRY:
            value.linkage = "internal"
    machine = target_machine(cpu().name, cpu().features, opt=3)
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_unrolling = tuning.loop_interleaving = tuning.slp_vectorization = False
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    if any(function.name.startswith(("NRT_", "numba_")) for function in module.functions):
        raise TypeError("compiled code cannot allocate memory or use Numba's runtime")
    return machine.emit_object(module)


def _numba_type(kind: Any) -> Any:
    if isinstance(kind, tuple) and isinstance(kind[1], tuple):
        return numba.types.BaseTuple.from_types(list(map(_numba_type, kind[1])), kind[0])
    if isinstance(kind, tuple):
        dtype, dimensions = kind
        element = HALVES.get(dtype.__name__) or numba.from_dtype(dtype)
        return numba.types.Array(element, dimensions, "C")
    if issubclass(kind, Integral):
        return numba.int64
    if issubclass(kind, float):
        return numba.float64
    if issubclass(kind, np.generic):
        raise TypeError(f"a kernel would take a {kind.__name__} for an address")
    return numba.uint64


_make_callable(elementary.power)


@lowers(
    operator.pow,
    lambda x, exponent: x if isinstance(x, LanesType) else None,
    [(LanesType, numba.types.Number)],
)
def _power_of_lanes(code: Code, x: Value, exponent: Value) -> Any:
    return _call(elementary.power, code, x, exponent)  # type: ignore[arg-type]
