"""Compiles a kernel on its first call, and keeps the machine code for later processes.

Numba's own cache misses edits to other files and needs Numba started, which takes half a second.
Here a file's name is a digest of all that went into it, so an entry is never stale or updated.
"""

import os
import pkgutil
import sys
from collections.abc import Iterator
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec
from typing import Any

import llvmlite
from numpy import ndarray

from howfar.compiler import store
from howfar.compiler.loader import builtin, load
from howfar.compiler.references import describe
from howfar.runtime.locks import Lock
from howfar.simd import elementary
from howfar.simd.cpu import cpu
from howfar.simd.primitives import Function

# A child must not inherit a compiler that another thread was in the middle of using.
_lock = Lock(fork_waits=True)
_CODEGEN = "howfar.compiler.codegen"
_WITHOUT_EFFECT = "NUMBA_CACHE_DIR", "NUMBA_NUM_THREADS", "NUMBA_DISABLE_JIT"


class Kernel:
    """A function of C-contiguous arrays, ints and floats that runs compiled, without the GIL.

    Named tuples of those will do too. It may call other plain functions, and cannot allocate or
    raise. Any other argument reaches it as an address, for the functions of `compiler.foreign`.
    """

    def __init__(self, function: Function, keep_gil: bool = False) -> None:
        self._function = function
        self._entry = "keep the GIL" if keep_gil else "release the GIL"
        self._versions: dict[tuple[Any, ...], Function] = {}
        self._latest: Function = lambda *arguments: NotImplemented

    def __call__(self, *arguments: Any) -> Any:
        # A version checks its arguments' types much faster than Python could look one up.
        result = self._latest(*arguments)
        return self._in_another_version(arguments) if result is NotImplemented else result

    def _in_another_version(self, arguments: tuple[Any, ...]) -> Any:
        kinds = _kinds(arguments)
        if (version := self._versions.get(kinds)) is None:
            address = entry_address(self._function, kinds, self._entry)
            expected = NotImplemented, *_types(arguments)
            version = self._versions[kinds] = builtin(self._function.__name__, address, expected)
        self._latest = version
        if (result := version(*arguments)) is NotImplemented:
            raise ValueError("a kernel's arrays must be C-contiguous and in native byte order")
        return result


@cache
def kernel_of(function: Function) -> Kernel:
    """For a function that compiled code calls too."""
    return Kernel(function)


def _kinds(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """An array's scalar type and axes, a tuple's type and kinds, and any other object's type."""
    kinds: list[Any] = []
    for argument in arguments:
        if type(argument) is ndarray:
            kinds.append((argument.dtype.type, argument.ndim))
        elif isinstance(argument, tuple):
            kinds.append((type(argument), _kinds(argument)))
        else:
            kinds.append(type(argument))
    return tuple(kinds)


def _types(arguments: tuple[Any, ...]) -> Iterator[type]:
    """In the order in which a compiled entry checks them."""
    for argument in arguments:
        yield type(argument)
        if type(argument) is ndarray:
            yield argument.dtype.type
        elif isinstance(argument, tuple):
            yield from _types(argument)


def entry_address(function: Function, kinds: tuple[Any, ...], entry: str) -> int:
    """Where the machine code of `function` starts, behind one of `entry.ENTRIES`."""
    with _lock:
        return _loaded(function, kinds, entry)


@cache
def _loaded(function: Function, kinds: tuple[Any, ...], entry: str) -> int:
    return load(_object_code(function, kinds, entry))


def _object_code(function: Any, kinds: tuple[Any, ...], entry: str) -> bytes:
    key = store.digest(describe((function, kinds, entry, _toolchain())).encode()).hex()
    name = f"{function.__name__.strip('<>')}-{key}"
    if (code := store.read(name)) is None:
        from howfar.compiler.codegen.compiler import compile_object

        code = compile_object(function, kinds, entry)
        store.write(name, code)
    return code


@cache
def _toolchain() -> bytes:
    """A digest of what shapes the machine code apart from the function itself."""
    own = sorted(module.name for module in pkgutil.iter_modules(_folders_of(_CODEGEN)))
    settings = sorted(
        (name, value)
        for name, value in os.environ.items()
        if name.startswith("NUMBA_") and name not in _WITHOUT_EFFECT
    )
    parts = (
        *(_bytecode(_CODEGEN, module) for module in own),
        _bytecode(__package__, "loader"),
        _bytecode("numba", "_version"),
        elementary.power,
        settings,
        cpu()._replace(register_count=0),  # it reaches kernels only as their own constants
        llvmlite.__version__,
        sys.platform,
        sys.version,
    )
    return store.digest(describe(parts).encode())


def _folders_of(package: str) -> Any:
    spec: Any = find_spec(package)
    return spec.submodule_search_locations


def _bytecode(package: str, module: str) -> Any:
    """Without importing either, and also from a zip or a frozen program, which have no source."""
    spec: Any = PathFinder.find_spec(f"{package}.{module}", _folders_of(package))
    return spec.loader.get_code(spec.name)
