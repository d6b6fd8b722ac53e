"""Folding two rows into totals, in float64 and in an order that no processor changes."""

from functools import cache
from typing import Any, NamedTuple

from numpy import float64

from howfar.kernels.simd import (
    Array,
    Function,
    Lanes,
    add,
    first_lanes,
    greater_size,
    load,
    load_up_to,
    max_lanes,
    several,
    splat,
    sum_lanes,
    where,
    zeros,
)

# Terms are added in runs of this length, and then the runs are, so that the rounding error
# grows with RUN + n / RUN instead of n.
RUN = 128


class Combiner(NamedTuple):
    combine: Function
    across_lanes: Function
    combine_numbers: Function
    """A faster `combine` for terms that are never NaN or negative."""


def _larger(total: Lanes, term: Lanes) -> Lanes:
    return where((term > total) | (term != term), term, total)


SUM = Combiner(add, sum_lanes, add)
MAX = Combiner(_larger, max_lanes, greater_size)


def lanes_for(dimensions: int) -> int:
    """How many partial totals a fold keeps. Scores depend on it, so no processor changes it."""
    return 4 if dimensions <= 16 else 16


def known_length(dimensions: int) -> int:
    """The length, if it is so short that it gets loops of its own, and otherwise 0."""
    return dimensions if dimensions <= 4 else 0


@cache
def row_fold(
    term: Function, lanes: int, combiner: Combiner = SUM, totals: int = 1, weighted: bool = False
) -> Function:
    """`fold(a, b, weights, constants)`, which combines `term(x, y, weight, constants)`."""
    combine, across_lanes, _ = combiner

    def fold(a: Array, b: Array, weights: Array, constants: Any) -> Any:
        like = zeros(float64, lanes)
        one = splat(1.0, like)
        total = nothing = several(like, totals)
        whole = a.size & -lanes
        at = 0
        while at < whole:
            run, stop = nothing, where(at + RUN * lanes < whole, at + RUN * lanes, whole)
            while at < stop:
                weight = load(weights, at, like) if weighted else one
                run = combine(run, term(load(a, at, like), load(b, at, like), weight, constants))
                at += lanes
            total = combine(total, run)
        if at < a.size:
            count = a.size - at
            x, y = load_up_to(a, at, count, like), load_up_to(b, at, count, like)
            weight = load_up_to(weights, at, count, like) if weighted else one
            total = first_lanes(count, combine(total, term(x, y, weight, constants)), total)
        return across_lanes(total)

    return fold
