"""Folding two rows into totals, in float64 and in an order that no processor changes."""

from functools import cache
from typing import Any, NamedTuple

from numpy import float64

from howfar.simd.primitives import (
    Array,
    Function,
    Lanes,
    Product,
    add,
    greater_size,
    half_of,
    lane_numbers,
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
ROUGH_LANES = 16
SHORT = 4


class Combiner(NamedTuple):
    combine: Function
    across_lanes: Function
    combine_numbers: Function
    """A faster `combine` for terms that are never NaN or negative."""


def _larger(total: Lanes, term: Lanes) -> Lanes:
    return where((term > total) | (term != term), term, total)


SUM = Combiner(add, sum_lanes, add)
MAX = Combiner(_larger, max_lanes, greater_size)


def product(x: Lanes, y: Lanes, weight: Lanes, constants: Any) -> Product:
    return Product(x, y)


def lanes_for(dimensions: int) -> int:
    """How many partial totals a fold keeps. Scores depend on it, so no processor changes it."""
    return SHORT if dimensions < 32 else 16


@cache
def _narrowing(combine: Function, factor: int) -> Function:
    if factor == 1:
        return lambda total: total
    further = _narrowing(combine, factor // 2)
    return lambda total: further(combine(half_of(total, 0), half_of(total, 1)))


@cache
def row_fold(
    term: Function,
    lanes: int,
    combiner: Combiner = SUM,
    totals: int = 1,
    weighted: bool = False,
    real: Any = float64,
) -> Function:
    """`fold(a, b, weights, constants)`, which combines `term(x, y, weight, constants)`."""
    combine, across_lanes, _ = combiner

    rest_lanes = min(lanes, SHORT if real is float64 else 2 * SHORT)
    narrowed = _narrowing(combine, lanes // rest_lanes)

    def taken(total: Any, source: Any, at: int, like: Lanes) -> Any:
        a, b, weights, constants = source
        weight = load(weights, at, like) if weighted else splat(1.0, like)
        return combine(total, term(load(a, at, like), load(b, at, like), weight, constants))

    def in_runs(source: Any, whole: int) -> Any:
        like = zeros(real, lanes)
        at = 0
        total = nothing = several(like, totals)
        while at < whole:
            run = nothing
            stop = where(at + RUN * lanes < whole, at + RUN * lanes, whole)
            while at < stop:
                run = taken(run, source, at, like)
                at += lanes
            total = combine(total, run)
        return total

    def rest(total: Any, source: Any, at: int) -> Any:
        a, b, weights, constants = source
        like = zeros(real, rest_lanes)
        whole = a.size & -rest_lanes
        while at < whole:
            total = taken(total, source, at, like)
            at += rest_lanes
        if whole < a.size:
            count = a.size - whole
            x, y = load_up_to(a, whole, count, like), load_up_to(b, whole, count, like)
            weight = load_up_to(weights, whole, count, like) if weighted else splat(1.0, like)
            combined = combine(total, term(x, y, weight, constants))
            total = where(lane_numbers(like) < count, combined, total)
        return across_lanes(total)

    def short_fold(a: Array, b: Array, weights: Array, constants: Any) -> Any:
        return rest(several(zeros(real, lanes), totals), (a, b, weights, constants), 0)

    def fold(a: Array, b: Array, weights: Array, constants: Any) -> Any:
        source = a, b, weights, constants
        whole = a.size & -lanes
        return rest(narrowed(in_runs(source, whole)), source, whole)

    return short_fold if lanes == SHORT else fold
