"""A metric's scorer, which defines its results: `pair(a, b, context)`, for every shape."""

from functools import cache
from math import inf
from typing import Any, NamedTuple

import numpy as np

from howfar.compiler import Kernel
from howfar.simd.primitives import Array, Function, Lanes, get, put


def similarity_at(distance: Lanes) -> Lanes:
    return 1.0 / (1.0 + distance)


class Context(NamedTuple):
    """Parameters reach compiled code as data, so that a new value compiles nothing."""

    constants: Array
    weights: Array = np.empty(0)
    """A number for each column, or none."""
    scratch: Any = None
    """Room to work in, since kernels cannot allocate."""
    cutoff: float = inf
    """A pair whose key is above this may get any score whose key is above it."""


def _unwatched(a: Any, b: Any, steps: int, context: Context) -> int:
    return steps


@cache
def listed_pairs(pair: Function, item_at: Function, watch: Function = _unwatched) -> Function:
    """Gives `scores(left, right, context, rows, columns)`.

    `item_at(side, n)` is an item as the scorer takes it. `watch` counts long pairs' steps, and
    lets Ctrl-C in between them.
    """

    @Kernel
    def score_listed(
        left: Any, right: Any, context: Context, rows: Array, columns: Array, out: Array
    ) -> None:
        steps = 0
        for n in range(out.size):
            a, b = item_at(left, get(rows, n)), item_at(right, get(columns, n))
            put(out, n, pair(a, b, context))
            steps = watch(a, b, steps, context)

    def scores(left: Any, right: Any, context: Context, rows: Array, columns: Array) -> Array:
        out = np.empty(len(rows))
        score_listed(left, right, context, rows, columns, out)
        return out

    return scores
