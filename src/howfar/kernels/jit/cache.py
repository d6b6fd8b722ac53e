"""Compiles a kernel on its first call, and keeps the machine code for later processes.

Numba's own cache misses edits to other files and needs Numba started, which takes half a second.
Here a file's name is a digest of all that went into it, so an entry is never stale or updated.
"""

import hashlib
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
from numpy import ndarray
from platformdirs import user_cache_path

from howfar.kernels import elementary
from howfar.kernels.cpu import cpu
from howfar.kernels.jit.loader import builtin, load
from howfar.kernels.jit.references import describe
from howfar.kernels.simd import Function

_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    # A child must not inherit a compiler that another thread was in the middle of using.
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


class Kernel:
    """A function of C-contiguous arrays, ints and floats that runs compiled, without the GIL.

    Named tuples of those will do too. It may call other plain functions, and cannot allocate or
    raise. Any other argument reaches it as an address, for the functions of `kernels.foreign`.
    """

    def __init__(self, function: Function, keep_gil: bool = False) -> None:
        self._function = function
        self._entry = "keep the GIL" if keep_gil else "release the GIL"
        self._versions: dict[tuple[Any, ...], Function] = {}
        self._latest: Function = lambda *arguments: NotImplemented

    def __call__(self, *arguments: Any) -> Any:
        # A version checks its arguments far sooner than Python could find the right one.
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
    return tuple(
        [
            (a.dtype.type, a.ndim)
            if type(a) is ndarray
            else (type(a), _kinds(a))
            if isinstance(a, tuple)
            else type(a)
            for a in arguments
        ]
    )


def _types(arguments: tuple[Any, ...]) -> Iterator[type]:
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
    key = _digest(describe((function, kinds, entry, _toolchain())).encode()).hex()
    path = _folder() / f"{function.__name__.strip('<>')}-{key}"
    with suppress(OSError):
        checksum, code = (stored := path.read_bytes())[:16], stored[16:]
        if checksum == _digest(code):
            return code

    from howfar.kernels.jit.compiler import compile_object

    code = compile_object(function, kinds, entry)
    # Without a writable folder, each process compiles for itself.
    with suppress(OSError):
        _write_whole(path, _digest(code) + code)
    return code


def _folder() -> Path:
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    return Path(chosen, "howfar") if chosen else user_cache_path("howfar")


def _write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.urandom(8).hex()}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@cache
def _toolchain() -> tuple[object, ...]:
    """What shapes the machine code apart from the function itself."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    settings = sorted(
        (name, value)
        for name, value in os.environ.items()
        if name.startswith("NUMBA_") and name not in ("NUMBA_CACHE_DIR", "NUMBA_NUM_THREADS")
    )
    operators = describe(elementary.power)
    return (
        _digest(sources),
        operators,
        settings,
        cpu(),
        llvmlite.__version__,
        sys.platform,
        sys.version,
    )


def _digest(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=16).digest()
