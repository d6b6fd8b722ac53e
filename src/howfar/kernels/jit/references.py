"""What a function's compiled code depends on: its bytecode and everything that it names."""

from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any, TypeGuard

from howfar.kernels.simd import PRIMITIVES


def is_plain_function(value: object) -> TypeGuard[FunctionType]:
    return isinstance(value, FunctionType) and value not in PRIMITIVES


def references(function: FunctionType) -> dict[str, Any]:
    """The globals and enclosed variables that a function names."""
    code, scope = function.__code__, function.__globals__
    named = {name: scope[name] for name in _names(code) if name in scope}
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    return named | {name: cell.cell_contents for name, cell in cells}


def describe(value: object) -> str:
    """A text that is the same in every process, and changes whenever the compiled code could."""
    if is_plain_function(value):
        return describe((value.__code__, value.__defaults__, *references(value).items()))
    if isinstance(value, CodeType):
        return describe((value.co_code, value.co_argcount, value.co_names, value.co_consts))
    if isinstance(value, tuple):
        return f"({','.join(map(describe, value))})"
    if isinstance(value, type) and issubclass(value, tuple):
        return describe((value.__name__, getattr(value, "_fields", ())))
    return getattr(value, "__name__", None) or repr(value)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
