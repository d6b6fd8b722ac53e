"""How a metric's scorer is called on packed sequences."""

from functools import cache
from math import nan
from typing import Any

from howfar.compiler.foreign import spend
from howfar.items.loops.texts import item
from howfar.items.packed import Sequences
from howfar.shapes.scorer import Context, listed_pairs
from howfar.simd.primitives import Function, get


def _item_at(items: Sequences, n: int) -> Any:
    return item(items.codes, items.starts, n), get(items.missing, n)


def _watch(a: Any, b: Any, steps: int, context: Context) -> int:
    return spend(a[0].size * b[0].size // 8, steps, context.scratch.check)


@cache
def listed_sequences(pair: Function) -> Function:
    def unless_missing(a: Any, b: Any, context: Context) -> float:
        return nan if a[1] | b[1] else pair(a[0], b[0], context)

    return listed_pairs(unless_missing, _item_at, _watch)
