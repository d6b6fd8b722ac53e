"""Proves that a recorded term is the same number when x and y change places.

Both orders are brought to a normal form, by rules that hold for floats to the bit. Where they
branch, each way that a comparison can come out is tried. No proof means that it is not assumed.
"""

from typing import Any

from howfar.simd.expressions import Node

type _Outcomes = dict[tuple[Node, Node], str]
"""For a compared pair: "<", "=", ">", or "?" if one of them is NaN."""

_TRUE_FOR = {
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "=",
    "not_equal": "<>?",
}
_MIRRORED = {"<": ">", ">": "<"}
_NAN = "nan"
_MOST_COMPARISONS = 6


class _UndecidedError(Exception):
    """Carries the compared pair that has no outcome yet."""


def is_symmetric(term: Node) -> bool:
    return _agree(term, {})


def _agree(term: Node, outcomes: _Outcomes) -> bool:
    try:
        return _Order("x", "y", outcomes).value(term) == _Order("y", "x", outcomes).value(term)
    except _UndecidedError as undecided:
        (pair,) = undecided.args
    if len(outcomes) >= _MOST_COMPARISONS:
        return False
    if pair[0] == pair[1]:
        ways = "=?"
    elif all(map(_is_never_nan, pair)):
        ways = "<=>"
    else:
        ways = "<=>?"
    return all(_agree(term, outcomes | {pair: way}) for way in ways)


def _is_never_nan(node: Node) -> bool:
    """An item with NaN is undefined whatever the term, so x and y are numbers."""
    if isinstance(node, tuple):
        return node[0] in ("absolute", "negative", "square") and _is_never_nan(node[1])
    return node == node and node != _NAN


class _Order:
    """Normal forms, with x and y under these names."""

    def __init__(self, x: str, y: str, outcomes: _Outcomes) -> None:
        self._names, self._outcomes = {"x": x, "y": y}, outcomes
        self._known = {a: b for (a, b), way in outcomes.items() if way == "=" and a != b}
        self._known |= {
            a: _NAN for (a, b), way in outcomes.items() if way == "?" and _is_never_nan(b)
        }

    def value(self, node: Any) -> Node:
        if isinstance(node, tuple) and node[0] == "where":
            return self.value(node[2] if self._holds(node[1]) else node[3])
        if isinstance(node, tuple):
            node = _normal(node[0], *map(self.value, node[1:]))
        elif isinstance(node, str):
            node = self._names[node]
        negative, size = _split(node)
        while size in self._known:
            flipped, size = _split(self._known[size])
            negative ^= flipped
        return _signed(negative, size)

    def _holds(self, test: Any) -> bool:
        name, *inputs = test
        if name == "logical_not":
            return not self._holds(inputs[0])
        if name in ("logical_and", "logical_or"):
            return (all if name == "logical_and" else any)(map(self._holds, inputs))
        if name == "isnan":
            name, inputs = "not_equal", inputs * 2
        return self._outcome(*map(self.value, inputs)) in _TRUE_FOR[name]

    def _outcome(self, a: Node, b: Node) -> str:
        if _NAN in (a, b):
            return "?"
        if isinstance(a, float) and isinstance(b, float):
            return _compared(a, b)
        if a == b and _is_never_nan(a):
            return "="
        if a == _negated(b):
            b = 0.0
        mirrored = _rank(a) > _rank(b)
        if mirrored:
            a, b = b, a
        if _split(a)[0]:
            a, b = _negated(a), _negated(b)
            mirrored = not mirrored
        if (a, b) not in self._outcomes:
            raise _UndecidedError((a, b))
        way = self._outcomes[a, b]
        return _MIRRORED.get(way, way) if mirrored else way


def _compared(a: float, b: float) -> str:
    if a < b:
        return "<"
    if a > b:
        return ">"
    return "=" if a == b else "?"


def _normal(name: str, *inputs: Any) -> Node:
    """Signs move outwards, and operands that commute are sorted."""
    signs, sizes = zip(*map(_split, inputs), strict=True)
    if name == "negative":
        return _negated(inputs[0])
    if name == "subtract":
        return _normal("add", inputs[0], _negated(inputs[1]))
    if name == "add":
        first, second = sorted(inputs, key=_rank)
        flipped = _split(first)[0]
        return _signed(flipped, (name, _signed(flipped, first), _signed(flipped, second)))
    if name in ("multiply", "divide"):
        ordered = sorted(sizes, key=_rank) if name == "multiply" else sizes
        return _signed(signs[0] != signs[1], (name, *ordered))
    if name in ("absolute", "square"):
        return name, sizes[0]
    if name in ("sign", "tanh"):
        return _signed(signs[0], (name, sizes[0]))
    if name == "power" and inputs[1] in range(-64, 65):
        return _signed(signs[0] and inputs[1] % 2 == 1, (name, sizes[0], inputs[1]))
    return name, *(sorted(inputs, key=_rank) if name in ("minimum", "maximum") else inputs)


def _rank(node: Node) -> tuple[bool, str, bool]:
    """Constants come last, and a sign decides only between equals."""
    negative, size = _split(node)
    return isinstance(size, float), repr(size), negative


def _split(node: Node) -> tuple[bool, Node]:
    """Whether it has a minus in front, and the rest."""
    if isinstance(node, float):
        return node < 0, abs(node)
    return (True, node[1]) if isinstance(node, tuple) and node[0] == "negative" else (False, node)


def _signed(negative: bool, node: Node) -> Node:
    return _negated(node) if negative else node


def _negated(node: Node) -> Node:
    negative, size = _split(node)
    if negative or size in (0.0, _NAN):
        return size
    return -size if isinstance(size, float) else ("negative", size)
