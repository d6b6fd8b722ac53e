"""Items in buckets by their size, for scores that two sizes and a count in common can bound.

A *floor*, `floor(common, a's size, b's size, context)`, is the lowest key of a pair with at most
that much in common. It falls as `common` grows. With all of the smaller item in common, it rises
as the sizes part.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from howfar.search.loops.collector import Collector, limit_of
from howfar.shapes.sparse.scorer_loops import first_from
from howfar.simd.primitives import Array, Function, get


class Buckets(NamedTuple):
    sizes: Array
    """Ascending."""
    starts: Array
    items: Array
    """Ascending within a bucket."""


def by_size(sizes: Array, present: Array) -> Buckets:
    items = np.flatnonzero(present)
    own = sizes[items].astype(np.int64)
    narrow = own.astype(np.min_scalar_type(own.max(initial=0)))  # which NumPy sorts by radix
    order = np.argsort(narrow, kind="stable")
    items, ordered = items[order], own[order]
    starts = np.flatnonzero(np.diff(ordered, prepend=-1, append=-1))
    return Buckets(ordered[starts[:-1]], starts, items)


@cache
def least_common(floor: Function) -> Function:
    """The least that a pair must have in common to pass, or one more than is possible."""

    def needed(a: int, b: int, limit: float, context: Any) -> int:
        low, high = 0, min(a, b) + 1
        while low < high:
            middle = (low + high) >> 1
            passes = floor(middle, a, b, context) <= limit
            low, high = (low, middle) if passes else (middle + 1, high)
        return low

    return needed


@cache
def outwards(floor: Function, visit: Function) -> Function:
    """Calls `visit(bucket, state)` for the sizes that might pass, the closest first.

    Says whether it stopped at `reach` with such sizes left.
    """

    def strategy(
        buckets: Buckets,
        size: int,
        reach: int,
        row: int,
        collector: Collector,
        context: Any,
        state: Any,
    ) -> bool:
        sizes = buckets.sizes
        above = first_from(sizes, 0, sizes.size, size)
        below = above - 1
        while below >= 0 or above < sizes.size:
            up = below < 0 or (
                above < sizes.size and get(sizes, above) - size <= size - get(sizes, below)
            )
            bucket = above if up else below
            other = get(sizes, bucket)
            if floor(min(size, other), size, other, context) > limit_of(collector, row):
                # The sizes further out on this side are worse still.
                below, above = (below, sizes.size) if up else (-1, above)
            elif abs(other - size) > reach:
                return True
            else:
                visit(bucket, state)
                below, above = (below, above + 1) if up else (below - 1, above)
        return False

    return strategy
