"""Turns a recorded formula into a function of lanes, which is built of closures and no text."""

from functools import cache
from math import log as real_log
from typing import Any

from howfar.simd.elementary import exp, log, log1p, one_minus_decay
from howfar.simd.primitives import Function, Lanes, get, splat, sqrt, where

type Node = float | str | tuple[Any, ...]

_FOLDED = 0.5, 1.0, 2.0  # the compiler makes cheaper instructions of these
_LOG2_E, _LOG10_E = 1 / real_log(2), 1 / real_log(10)


def _expm1(x: Lanes) -> Lanes:
    return where(x < 0.0, -one_minus_decay(abs(x)), one_minus_decay(abs(x)) * exp(x))


def _tanh(x: Lanes) -> Lanes:
    rise = one_minus_decay(2.0 * abs(x))
    return where(x < 0.0, -rise, rise) / (2.0 - rise)


TESTS: dict[str, Function] = {
    "less": lambda a, b: a < b,
    "less_equal": lambda a, b: a <= b,
    "greater": lambda a, b: a > b,
    "greater_equal": lambda a, b: a >= b,
    "equal": lambda a, b: a == b,
    "not_equal": lambda a, b: a != b,
    "logical_and": lambda a, b: a & b,
    "logical_or": lambda a, b: a | b,
    "logical_not": lambda a: ~a,
    "isnan": lambda a: a != a,
}
OPERATIONS: dict[str, Function] = TESTS | {
    "add": lambda a, b: a + b,
    "subtract": lambda a, b: a - b,
    "multiply": lambda a, b: a * b,
    "divide": lambda a, b: a / b,
    "power": lambda a, b: where(b == 0.0, 1.0, exp(log(a) * b)),
    "negative": lambda a: -a,
    "absolute": lambda a: abs(a),
    "sign": lambda a: where(a > 0.0, 1.0, where(a < 0.0, -1.0, a)),
    "square": lambda a: a * a,
    "sqrt": lambda a: sqrt(a),
    "minimum": lambda a, b: where((a < b) | (a != a), a, b),
    "maximum": lambda a, b: where((a > b) | (a != a), a, b),
    "where": lambda test, yes, no: where(test, yes, no),
    "exp": exp,
    "expm1": _expm1,
    "log": log,
    "log1p": log1p,
    "log2": lambda a: log(a) * _LOG2_E,
    "log10": lambda a: log(a) * _LOG10_E,
    "tanh": _tanh,
}


def _multiplied(base: Node, halves: int) -> Node:
    """`base ** (halves / 2)` without a logarithm, which also suits a negative base."""
    if halves < 0:
        return "divide", 1.0, _multiplied(base, -halves)
    if halves == 0:
        return 1.0
    if halves == 1:
        return "sqrt", base
    if halves == 2:
        return base
    if halves == 3:
        return "multiply", base, ("sqrt", base)
    squared = "square", _multiplied(base, halves // 4 * 2)
    return ("multiply", squared, _multiplied(base, halves % 4)) if halves % 4 else squared


def _is_multiplied(node: tuple[Any, ...]) -> bool:
    return node[0] == "power" and isinstance(node[2], float) and 2 * node[2] in range(-128, 129)


def without_constants(node: Node, constants: list[float]) -> Node:
    """Moves the numbers to the list and leaves their places, so a new value compiles nothing."""
    if isinstance(node, float) and node not in _FOLDED:
        constants.append(node)
        return "constant", len(constants) - 1
    if not isinstance(node, tuple):
        return node
    if _is_multiplied(node):
        return "power", without_constants(node[1], constants), node[2]
    return node[0], *(without_constants(each, constants) for each in node[1:])


@cache
def compiled(node: Node) -> Function:
    """A function of `(x, y, constants)`. Any variable but y is its first argument."""
    if isinstance(node, str):
        return (lambda x, y, constants: y) if node == "y" else lambda x, y, constants: x
    if not isinstance(node, tuple):
        return lambda x, y, constants: splat(node, x)
    name, *inputs = node
    if name == "constant":
        place = inputs[0]
        return lambda x, y, constants: splat(get(constants, place), x)
    if _is_multiplied(node):
        return compiled(_multiplied(inputs[0], int(2 * inputs[1])))
    operation = OPERATIONS[name]
    a = compiled(inputs[0])
    if len(inputs) == 1:
        return lambda x, y, constants: operation(a(x, y, constants))
    b = compiled(inputs[1])
    if len(inputs) == 2:
        return lambda x, y, constants: operation(a(x, y, constants), b(x, y, constants))
    c = compiled(inputs[2])
    return lambda x, y, constants: operation(
        a(x, y, constants), b(x, y, constants), c(x, y, constants)
    )
