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

from numpy import float64, int16, int32

from howfar.kernels.folds import SUM, Combiner, row_fold
from howfar.kernels.foreign import address_of, array_at
from howfar.kernels.jit import Kernel
from howfar.kernels.reducers import replace_worst
from howfar.kernels.simd import (
    Array,
    Function,
    Lanes,
    Product,
    any_lane,
    convert,
    get,
    lane_bits,
    load,
    paired_products,
    prefetch,
    put,
    splat,
    sqrt,
    store,
    sum_lanes,
    trailing_zeros,
    zeros,
)
from howfar.kernels.sink import Sink, first_column, offer, spend, wants
from howfar.kernels.tiles import ROWS, panel_fold, panel_width, row_copier

RADIUS = 22_000
"""Of the ball. The square of its diameter, with the rounding, fits in 31 bits."""
UNKNOWN = -(2**30)
"""The note of an item that overflows, which no bound then rules out."""

FINE_LANES = 16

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


def _round(values: Array, lost: float, pairs: Array) -> int:
    """Writes the coordinates, then any lost length, and gives the note."""
    size, out = (
        _dot(values, values, values, 0) + lost,
        array_at(address_of(pairs), (2 * pairs.size,), int16),
    )
    if not size < inf:
        return UNKNOWN
    scale, like = RADIUS / max(sqrt(size), 1.0), zeros(float64, 8)
    for k in range(0, values.size - 7, 8):
        store(out, k, convert(load(values, k, like) * scale + _WHOLE - _WHOLE, int32))
    for k in range(values.size & -8, values.size):
        put(out, k, get(values, k) * scale + _WHOLE - _WHOLE)
    if lost:
        put(out, values.size, sqrt(lost) * scale + 0.5)
    return int(_dot(out, out, out, 0)) >> 1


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
                put(out.notes, first + row, _round(values, lost, out.pairs[first + row]))

    return Kernel(sketch)


def _pair_product(x: Lanes, y: Lanes, weight: Lanes, constants: Any) -> Lanes:
    return paired_products(x, y)


def _plus(total: Lanes, term: Lanes) -> Lanes:
    return total + term


class Level(NamedTuple):
    queries: Sketches
    items: Sketches
    error: float
    """Of two sketches together."""


class Job(NamedTuple):
    coarse: Level
    fine: Level
    """If those are projected: whole sketches, in rows, as a second test before the scorer."""
    left: Array
    right: Array
    weights: Array
    constants: Array
    unit: float
    """The length of a sketch's 1."""
    slack: float
    """The scorer's rounding."""


class Progress(NamedTuple):
    """For each query. A *gap* is half of a squared distance, less the query's note."""

    ceilings: Array
    """The widest gap that it may still want."""
    best_gaps: Array
    """A heap of the k narrowest so far, and the columns that the heap needs."""
    best_columns: Array
    deferred: Array
    """A count, a spare number, and then gaps and columns side by side."""


@cache
def _settler(pair: Function, floor: Function) -> tuple[Function, Function]:
    """Only the narrowest gaps are scored at once. The rest wait for the limit to rule them out."""

    def is_wanted(n: int, column: int, gap: int, level: Level, job: Job, sink: Sink) -> bool:
        apart = sqrt(2.0 * max(gap + get(level.queries.notes, n), 0)) - level.error
        key = sink.sign * floor(max(apart, 0.0) * job.unit, job.constants)
        return wants(
            sink, sink.top + n, column, max(key - job.slack * abs(key), min(sink.sign, 0.0))
        )

    def score(n: int, column: int, job: Job, sink: Sink) -> None:
        queries, items, _ = job.fine
        if items.notes.size:
            total, length = zeros(int32, FINE_LANES), items.pairs.shape[1]
            for k in range(0, length, FINE_LANES):
                x, y = (
                    load(queries.pairs, n * length + k, total),
                    load(items.pairs, column * length + k, total),
                )
                total += paired_products(x, y)
            spend(sink, 20 + 0.2 * length)
            if not is_wanted(
                n, column, get(items.notes, column) - sum_lanes(total), job.fine, job, sink
            ):
                return
        found = pair(job.left[sink.top + n], job.right[column], job.weights, job.constants)
        offer(sink, sink.top + n, column, sink.sign * found)
        spend(sink, 30 + 0.4 * job.right.shape[1])

    def catch_up(n: int, left_over: int, job: Job, progress: Progress, sink: Sink) -> None:
        """Drop the deferred pairs that are ruled out, and score the rest unless they are few."""
        deferred, kept = progress.deferred[n], 0
        for at in range(2, 2 * get(deferred, 0) + 2, 2):
            gap, column = get(deferred, at), get(deferred, at + 1)
            deferred[2 * kept + 2], deferred[2 * kept + 3] = gap, column
            kept += is_wanted(n, column, gap, job.coarse, job, sink)
        for at in range(2, 2 * kept + 2 if kept > left_over else 0, 2):
            following = get(deferred, min(at + 3, 2 * kept + 1)) * job.fine.items.pairs.shape[1]
            for offset in range(0, job.fine.items.pairs.shape[1], 16):
                prefetch(address_of(job.fine.items.pairs) + 4 * (following + offset))
            if is_wanted(n, get(deferred, at + 1), get(deferred, at), job.coarse, job, sink):
                score(n, get(deferred, at + 1), job, sink)
        put(deferred, 0, 0 if kept > left_over else kept)

    def settle(
        n: int, first: int, gaps: Array, hits: int, job: Job, progress: Progress, sink: Sink
    ) -> None:
        ceilings, best_gaps, best_columns, deferred = progress
        k, room = best_gaps.shape[1], deferred.shape[1] // 2 - 1
        hits &= -1 if len(job.right) - first >= gaps.size else (1 << len(job.right) - first) - 1
        while hits:
            lane, hits = trailing_zeros(hits), hits & hits - 1
            column, gap = first + lane, get(gaps, lane)
            if gap > get(ceilings, n) or column < first_column(sink, sink.top + n):
                continue
            spend(sink, 40)
            if not is_wanted(n, column, gap, job.coarse, job, sink):
                put(ceilings, n, gap - 1)  # columns ascend, so no later one this far is wanted
            elif not k or gap < get(best_gaps, n * k):
                if k:
                    replace_worst(best_gaps[n], best_columns[n], k, float(gap), column)
                score(n, column, job, sink)
            else:
                count = deferred[n, 0] + 1
                deferred[n, 0], deferred[n, 2 * count], deferred[n, 2 * count + 1] = (
                    count,
                    gap,
                    column,
                )
                if count == room:
                    catch_up(n, room * 3 // 4, job, progress, sink)

    return settle, catch_up


@cache
def search_kernel(pair: Function, floor: Function) -> Kernel:
    """`floor(distance, constants)` is the score of a pair that is so far apart."""
    width, (settle, catch_up) = panel_width(4), _settler(pair, floor)
    fold = panel_fold(_pair_product, Combiner(_plus, _plus, _plus), False, width)

    def products(queries: Array, n: int, count: int, panels: Array, first: int) -> Any:
        if count > 1:
            return fold((queries, n, panels, first, queries, 0))
        total, length = zeros(int32, width), queries.shape[1]
        for k in range(length):
            panel = load(panels, first * length + k * width, total)
            total += paired_products(splat(get(queries, k), total), panel)
        return total, total, total, total

    def next_hits(
        n: int, count: int, first: int, stop: int, job: Job, ceilings: Array, gaps: Array
    ) -> int:
        while first < stop:
            a, b, c, d = products(job.coarse.queries.pairs, n, count, job.coarse.items.pairs, first)
            notes = load(job.coarse.items.notes, first, a)
            a, b, c, d = notes - a, notes - b, notes - c, notes - d
            near = (a <= get(ceilings, n)) | (b <= get(ceilings, n + 1))
            if any_lane(near | (c <= get(ceilings, n + 2)) | (d <= get(ceilings, n + 3))):
                store(gaps, 0, (a, b, c, d))
                break
            first += width
        return first

    def search_sketches(job: Job, progress: Progress, gaps: Array, sink: Sink) -> None:
        count, columns, length = (
            len(sink.best_keys),
            len(job.right),
            job.coarse.queries.pairs.shape[1],
        )
        step = max(_BLOCK_BYTES // (4 * length * width), 1) * width
        for block in range(first_column(sink, sink.top) // width * width, columns, step):
            stop = min(block + step, columns)
            spend(sink, count * (stop - block) * (0.05 + 0.032 * length))
            for n in range(0, count, ROWS):
                first = block
                while True:
                    first = next_hits(n, count, first, stop, job, progress.ceilings, gaps)
                    if first >= stop:
                        break
                    for row in range(min(ROWS, count - n)):
                        near = load(gaps, row * width, zeros(int32, width)) <= get(
                            progress.ceilings, n + row
                        )
                        settle(n + row, first, gaps[row], lane_bits(near), job, progress, sink)
                    first += width
        for n in range(count):
            catch_up(n, 0, job, progress, sink)

    return Kernel(search_sketches)
