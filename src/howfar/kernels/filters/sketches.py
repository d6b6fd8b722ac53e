"""Dense vectors, by short vectors of 16-bit integers that are never farther apart than they are.

A *sketch* is made in steps, none of which lengthens a difference:

1. A projection P that shortens every vector, and one more coordinate for the length that it
   loses, `√(‖x‖² − ‖Px‖²)`. That is the norm of a linear map of x, so by the triangle inequality
   it differs by no more than that map of the difference is long.
2. A vector outside a ball moves to its closest point, so that no outlier costs the rest precision.
3. Rounding to integers, which moves a sketch by a known error at most.

Integer products are exact, so two sketches' distance less twice that error bounds the true one.
"""

from functools import cache
from math import inf
from typing import Any, NamedTuple

from numpy import int16, int32

from howfar.kernels.folds import SUM, Combiner, row_fold
from howfar.kernels.foreign import address_of, array_at
from howfar.kernels.jit import Kernel
from howfar.kernels.simd import (
    Array,
    Function,
    Lanes,
    Product,
    any_lane,
    get,
    lane_bits,
    load,
    paired_products,
    put,
    sqrt,
    store,
    trailing_zeros,
    zeros,
)
from howfar.kernels.sink import Sink, first_column, offer, spend, wants
from howfar.kernels.tiles import ROWS, panel_fold, panel_width, row_copier

RADIUS = 22_000
"""Of the ball. The square of its diameter, with the rounding, fits in 31 bits."""
UNKNOWN = -(2**30)
"""The note of an item that overflows, which no bound then rules out."""

_BLOCK_BYTES = 2**17
_WHOLE = 1.5 * 2.0**52


class Space(NamedTuple):
    """What `transform` needs to put most items in the unit ball, and then P, in panels or empty."""

    centre: Array
    scales: Array
    projection: Array


class Sketches(NamedTuple):
    pairs: Array
    """Two coordinates in each int32: in rows for queries, and in panels for items."""
    notes: Array
    """Half of each squared norm, rounded down."""


def _product(x: Lanes, y: Lanes, weight: Lanes, constants: Any) -> Product:
    return Product(x, y)


_dot = row_fold(_product, 16)


def _round(values: Array, lost: float, out: Array) -> int:
    """Writes the coordinates, then any lost length, and gives the note."""
    size = _dot(values, values, values, 0) + lost
    if not size < inf:
        return UNKNOWN
    scale, total = RADIUS / max(sqrt(size), 1.0), 0
    for k in range(values.size):
        whole = int(get(values, k) * scale + _WHOLE - _WHOLE)
        put(out, k, whole)
        total += whole * whole
    if out.size > values.size:
        put(out, values.size, sqrt(lost) * scale + 0.5)
        total += get(out, values.size) ** 2
    return total >> 1


@cache
def sketch_kernel(summary: Function, transform: Function, lanes: int) -> Kernel:
    width = panel_width(4)
    copy, fold = row_copier(summary, transform, lanes), panel_fold(_product, SUM, False, width)

    def sketch(items: Array, space: Space, rows: Array, projected: Array, out: Sketches) -> None:
        """`out` starts as zeros. The last of `projected`'s columns is left for the lost length."""
        kept = projected.shape[1]
        for first in range(0, len(items), ROWS):
            copy(items[first : first + ROWS], space.centre, space.scales, ROWS, rows)
            for k in range(0, kept, width):
                totals = fold((rows, 0, space.projection, k, rows, 0))
                for row in range(ROWS):
                    store(projected, row * kept + k, totals[row])
            for row in range(min(ROWS, len(items) - first)):
                values, lost = rows[row], 0.0
                if kept:
                    whole, values = _dot(values, values, values, 0), projected[row][: kept - 1]
                    lost = abs(whole - _dot(values, values, values, 0))
                pairs = out.pairs[first + row]
                coordinates = array_at(address_of(pairs), (2 * pairs.size,), int16)
                put(out.notes, first + row, _round(values, lost, coordinates))

    return Kernel(sketch)


def _pair_product(x: Lanes, y: Lanes, weight: Lanes, constants: Any) -> Lanes:
    return paired_products(x, y)


def _plus(total: Lanes, term: Lanes) -> Lanes:
    return total + term


@cache
def search_kernel(pair: Function, floor: Function) -> Kernel:
    """`floor(distance, constants)` is the score of a pair that is so far apart."""
    width = panel_width(4)
    fold = panel_fold(_pair_product, Combiner(_plus, _plus, _plus), False, width)

    def settle(n: int, first: int, gaps: Array, state: Any) -> None:
        """Look at one query's hits in a panel. A gap is half a squared distance, less its note."""
        left, right, weights, constants, query_notes, ceilings, rule, sink = state
        (unit, error, slack), row, best = rule, sink.top + n, min(sink.sign, 0.0)
        hits = lane_bits(load(gaps, 0, zeros(int32, width)) <= get(ceilings, n))
        hits &= (1 << min(len(right) - first, width)) - 1
        while hits:
            lane, hits = trailing_zeros(hits), hits & hits - 1
            column, gap = first + lane, get(gaps, lane)
            if gap > get(ceilings, n) or column < first_column(sink, row):
                continue
            apart = sqrt(2.0 * max(gap + get(query_notes, n), 0)) - error
            key = sink.sign * floor(max(apart, 0.0) * unit, constants)
            if wants(sink, row, column, max(key - slack * abs(key), best)):
                spend(sink, 30 + 0.3 * right.shape[1])
                offer(
                    sink,
                    row,
                    column,
                    sink.sign * pair(left[row], right[column], weights, constants),
                )
            else:
                put(ceilings, n, gap - 1)  # columns ascend, so no later one this far is wanted

    def search_sketches(
        queries: Sketches,
        items: Sketches,
        left: Array,
        right: Array,
        weights: Array,
        constants: Array,
        rule: Any,
        ceilings: Array,
        gaps: Array,
        sink: Sink,
    ) -> None:
        """`rule` is a sketch's unit, two sketches' error, and the scorer's rounding."""
        state = left, right, weights, constants, queries.notes, ceilings, rule, sink
        count, length = len(sink.best_keys), queries.pairs.shape[1]
        step = max(_BLOCK_BYTES // (4 * length * width), 1) * width
        for block in range(first_column(sink, sink.top) // width * width, len(right), step):
            stop = min(block + step, len(right))
            spend(sink, count * (stop - block) * (0.05 + 0.022 * length))
            for n in range(0, count, ROWS):
                for first in range(block, stop, width):
                    a, b, c, d = fold((queries.pairs, n, items.pairs, first, gaps, 0))
                    notes = load(items.notes, first, a)
                    a, b, c, d = notes - a, notes - b, notes - c, notes - d
                    near = (a <= get(ceilings, n)) | (b <= get(ceilings, n + 1))
                    if any_lane(near | (c <= get(ceilings, n + 2)) | (d <= get(ceilings, n + 3))):
                        store(gaps, 0, (a, b, c, d))
                        for row in range(min(ROWS, count - n)):
                            settle(n + row, first, gaps[row], state)

    return Kernel(search_sketches)
