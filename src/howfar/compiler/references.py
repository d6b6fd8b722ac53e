"""What a function's compiled code depends on: its bytecode and everything that it names."""

from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeGuard

import numpy as np

from howfar.compiler.store import digest
from howfar.simd.primitives import PRIMITIVES


def is_plain_function(value: object) -> TypeGuard[FunctionType]:
    return isinstance(value, FunctionType) and value not in PRIMITIVES


def references(function: FunctionType) -> dict[str, Any]:
    """The globals and enclosed variables that a function names, and what it names in modules."""
    code, scope = function.__code__, function.__globals__
    names = list(_names(code))
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    named = {name: scope[name] for name in names if name in scope}
    named |= {name: cell.cell_contents for name, cell in cells}
    for prefix, module in list(named.items()):
        if isinstance(module, ModuleType):
            members = vars(module)
            named |= {f"{prefix}.{name}": members[name] for name in names if name in members}
    return named


def describe(value: object) -> str:
    """A text that is the same in every process, and changes whenever the compiled code could."""
    value = getattr(value, "py_func", value)  # one that Numba has compiled
    if is_plain_function(value):
        return describe((value.__code__, value.__defaults__, *references(value).items()))
    if isinstance(value, CodeType):
        return describe((value.co_code, value.co_argcount, value.co_names, value.co_consts))
    if isinstance(value, np.ndarray | np.generic):
        return describe((value.dtype.descr, value.shape, digest(value.tobytes())))
    if isinstance(value, tuple):
        return f"{getattr(value, '_fields', '')}({','.join(map(describe, value))})"
    if isinstance(value, frozenset):
        return describe(tuple(sorted(map(describe, value))))
    if isinstance(value, type) and issubclass(value, tuple):
        return describe((value.__name__, getattr(value, "_fields", ())))
    if callable(value) or isinstance(value, ModuleType):
        return f"{getattr(value, '__module__', '')}.{getattr(value, '__name__', value)}"
    return repr(value)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
