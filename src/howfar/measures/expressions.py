"""Users' formulas, recorded by running them on symbols.

The record is a tree of tuples: a number, a variable's name, or a NumPy function's name and then its
arguments. It holds the values that the function's globals had, and it pickles where a lambda won't.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from types import CellType, FunctionType, SimpleNamespace
from typing import Any

import numpy as np

from howfar.simd.expressions import OPERATIONS, TESTS, Node

_SIGNS = {
    "add": "+",
    "subtract": "-",
    "multiply": "*",
    "divide": "/",
    "power": "**",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
    "not_equal": "!=",
    "logical_and": "&",
    "logical_or": "|",
}
_SYNONYMS = {
    "fabs": "absolute",
    "pow": "power",
    "bitwise_and": "logical_and",
    "bitwise_or": "logical_or",
    "invert": "logical_not",
}
_MOST_BRANCHES = 8
_FUNCTIONS = ", ".join(sorted(OPERATIONS.keys() - _SIGNS.keys() - {"logical_not"}))


class _UndecidedError(Exception):
    """An `if` that this run has no answer for yet. Carries its condition."""


class _Symbol(np.lib.mixins.NDArrayOperatorsMixin):
    def __init__(self, node: Node, decided: dict[Node, bool]) -> None:
        self.node, self._decided = node, decided

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> _Symbol:
        return self._apply(_SYNONYMS.get(ufunc.__name__, ufunc.__name__), inputs)

    def __array_function__(self, function: Any, types: Any, inputs: Any, options: Any) -> _Symbol:
        return self._apply(function.__name__, inputs)

    def _apply(self, name: str, inputs: Any) -> _Symbol:
        if name not in OPERATIONS:
            raise TypeError(f"{name} is not among the functions that run on SIMD lanes")
        tests = {"where": 1, "logical_and": 2, "logical_or": 2, "logical_not": 1}.get(name, 0)
        nodes = (_as_test(each) if n < tests else _as_number(each) for n, each in enumerate(inputs))
        return _Symbol((name, *nodes), self._decided)

    def __bool__(self) -> bool:
        if (test := _as_test(self)) not in self._decided:
            raise _UndecidedError(test)
        return self._decided[test]


def _is_test(node: Node) -> bool:
    return isinstance(node, tuple) and node[0] in TESTS


def _as_number(value: Any) -> Node:
    if isinstance(value, _Symbol):
        return ("where", value.node, 1.0, 0.0) if _is_test(value.node) else value.node
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value.item()
    if not isinstance(value, Real | np.bool_):
        raise TypeError(f"it works on single numbers, not on {value!r:.40}")
    return float(value)


def _as_test(value: Any) -> Node:
    if isinstance(value, _Symbol) and _is_test(value.node):
        return value.node
    return "not_equal", _as_number(value), 0.0


def _for_symbols(value: Any, depth: int = 4) -> Any:
    """The same, with NumPy's functions for those of `math`, which insist on floats."""
    if value is math:
        return SimpleNamespace(**{name: _for_symbols(each) for name, each in vars(math).items()})
    if getattr(value, "__self__", None) is math:
        return getattr(np, value.__name__, value)
    value = getattr(value, "py_func", value)  # one that Numba has compiled
    if not (isinstance(value, FunctionType) and depth):
        return value
    code, scope = value.__code__, value.__globals__
    named = {name: _for_symbols(scope[name], depth - 1) for name in code.co_names if name in scope}
    cells = tuple(
        CellType(_for_symbols(cell.cell_contents, depth - 1)) for cell in value.__closure__ or ()
    )
    copy = FunctionType(code, scope | named, None, value.__defaults__, cells)
    copy.__kwdefaults__ = value.__kwdefaults__
    return copy


def _traced(
    function: Callable[..., Any], names: tuple[str, ...], decided: dict[Node, bool]
) -> Node:
    """An `if` is run both ways, and becomes a `where`."""
    try:
        return _as_number(function(*(_Symbol(name, decided) for name in names)))
    except _UndecidedError as undecided:
        if len(decided) == _MOST_BRANCHES:
            raise TypeError("it loops, or branches too often") from None
        (test,) = undecided.args
    yes = _traced(function, names, decided | {test: True})
    no = _traced(function, names, decided | {test: False})
    return "where", test, yes, no


@dataclass(frozen=True)
class Expression:
    node: Node
    names: tuple[str, ...]

    @classmethod
    def of(cls, function: Any, role: str, *names: str) -> Expression:
        if isinstance(function, cls):
            return function
        try:
            return cls(_traced(_for_symbols(function), names, {}), names)
        except Exception as error:
            cause = str(error).replace("_Symbol", "a SIMD lane")
            raise TypeError(
                f"the {role} must be a function of ({', '.join(names)}) that can be compiled: "
                f"{cause}. It may use arithmetic, comparisons, if, min, max, {_FUNCTIONS}"
            ) from error

    def __call__(self, *values: Any) -> Any:
        def evaluated(node: Node) -> Any:
            if isinstance(node, tuple):
                return getattr(np, node[0])(*map(evaluated, node[1:]))
            return values[self.names.index(node)] if isinstance(node, str) else node

        with np.errstate(all="ignore"):
            return evaluated(self.node)

    def __repr__(self) -> str:
        def text(node: Node, bare: bool = True) -> str:
            if not isinstance(node, tuple):
                return str(node).removesuffix(".0")
            if node[0] not in _SIGNS:
                return f"{node[0].replace('absolute', 'abs')}({', '.join(map(text, node[1:]))})"
            joined = f"{text(node[1], False)} {_SIGNS[node[0]]} {text(node[2], False)}"
            return joined if bare else f"({joined})"

        return f"lambda {', '.join(self.names)}: {text(self.node)}"


def where(condition: Any, yes: Any, no: Any) -> Any:
    """`yes` if the `condition` holds and otherwise `no`, for a `Fold`. So does `numpy.where`.

    >>> import howfar as hf
    >>> shortfall = hf.Fold(lambda x, y: hf.where(x < y, y - x, 0))
    >>> shortfall.distance([1, 5], [3, 4])
    2.0
    """
    return np.where(condition, yes, no)
