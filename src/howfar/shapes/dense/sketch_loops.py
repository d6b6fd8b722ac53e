"""Dense vectors, by short vectors of small integers that are never farther apart than they are.

A *sketch* is made in steps, none of which lengthens a difference:

1. A projection P that shortens every vector, and one more coordinate for the length that it
   loses, `√(‖x‖² − ‖Px‖²)`. That is the norm of a linear map of x, so by the triangle inequality
   it differs by no more than that map of the difference is long.
2. A vector outside a ball moves to its closest point, so that no outlier costs the rest precision.
   If the integers are bytes, it moves into a box too.
3. Rounding to integers, which moves a sketch by an error that is measured.

Integer products are exact, so two sketches' distance less twice that error bounds the true one.
"""

from functools import cache
from math import inf
from typing import Any, NamedTuple

from numpy import float64, int8, int16, int32

from howfar.compiler import Kernel
from howfar.compiler.foreign import address_of, array_at
from howfar.search.loops.collector import Collector, first_column, offer, spend, wants
from howfar.search.loops.heaps import replace_worst
from howfar.shapes.dense.fold_loops import SUM, Combiner, product, row_fold
from howfar.shapes.dense.tile_loops import ROWS, panel_fold, panel_width, row_copier
from howfar.shapes.scorer import Context
from howfar.simd.elementary import clip
from howfar.simd.primitives import (
    Array,
    Function,
    Lanes,
    add_halves,
    any_lane,
    byte_products,
    convert,
    fma,
    get,
    lane_bits,
    load,
    load_up_to,
    on_stack,
    paired_products,
    prefetch,
    put,
    several,
    splat,
    sqrt,
    store,
    sum_lanes,
    trailing_zeros,
    zeros,
)

RADIUS = 22_000
"""Of the ball. The square of its diameter, with the rounding, fits in 31 bits."""
BYTE_RADIUS, BYTE_BOX = 181, 90
"""With the rounding. 16 bits hold a dot product, or two terms with one side made positive."""
UNKNOWN = -(2**30)
"""The note of an item that overflows, which no bound then rules out."""

FINE_LANES = 16
NARROWEST = -(2**31)

_ROUNDED_AT_ONCE = 8
_BLOCK_BYTES = 2**17
_COUNT, _WIDEST = 0, 1
_WHOLE = 1.5 * 2.0**52


class Space(NamedTuple):
    """What `transform` needs to put most items in the unit ball, and then P, in panels or empty."""

    centre: Array
    scales: Array
    projection: Array
    zoom: float
    radius: float
    """The ball that is `1 / zoom` of the unit one gets this radius."""


class Sketches(NamedTuple):
    words: Array
    """Two or four coordinates in each int32: in rows for queries, and in panels for items."""
    notes: Array
    """Half of each squared norm, rounded down."""
    sums: Array
    """Of each one's coordinates."""


_dot = row_fold(product, 16)


@cache
def _rounder(integer: Any) -> Function:
    box, in_a_word = float(BYTE_BOX if integer is int8 else RADIUS), 4 // integer().itemsize

    def round_to(values: Array, space: Space, out: Sketches, n: int) -> float:
        """Gives the square of the rounding's error."""
        size = sqrt(_dot(values, values, values, 0))
        if not size < inf:
            put(out.notes, n, UNKNOWN)
            return 0.0
        coordinates = array_at(address_of(out.words[n]), (in_a_word * out.words.shape[1],), integer)
        scale = space.radius / max(size, 1 / space.zoom)
        errors = squares = total = zeros(float64, _ROUNDED_AT_ONCE)
        for k in range(0, values.size, _ROUNDED_AT_ONCE):
            exact = clip(load_up_to(values, k, values.size - k, total) * scale, -box, box)
            whole = exact + _WHOLE - _WHOLE
            errors, squares = fma(exact - whole, exact - whole, errors), fma(whole, whole, squares)
            total += whole
            if k + _ROUNDED_AT_ONCE <= coordinates.size:
                store(coordinates, k, convert(whole, int32))
                continue
            spill = on_stack(float64, _ROUNDED_AT_ONCE)
            store(spill, 0, whole)
            for lane in range(values.size - k):
                put(coordinates, k + lane, get(spill, lane))
        put(out.notes, n, int(sum_lanes(squares)) >> 1)
        put(out.sums, n, sum_lanes(total))
        return sum_lanes(errors)

    return round_to


@cache
def sketch_kernel(summary: Function, transform: Function, lanes: int, narrow: bool) -> Kernel:
    width, round_to = panel_width(4), _rounder(int8 if narrow else int16)
    copy, fold = row_copier(summary, transform, lanes), panel_fold(product, SUM, False, width)

    def sketch(items: Array, space: Space, rows: Array, projected: Array, out: Sketches) -> float:
        """`out` starts as zeros. Gives the largest error of rounding."""
        kept, error = projected.shape[1], 0.0
        for first in range(0, len(items), ROWS):
            copy(items[first : first + ROWS], space.centre, space.scales, ROWS, rows)
            for k in range(0, kept, width):
                totals = fold((rows, 0, space.projection, k, rows, 0))
                for row in range(ROWS):
                    store(projected, row * kept + k, totals[row])
            for row in range(min(ROWS, len(items) - first)):
                values = rows[row]
                if kept:  # the projection leaves its last coordinate for the lost length
                    whole, values = _dot(values, values, values, 0), projected[row]
                    put(values, kept - 1, sqrt(abs(whole - _dot(values, values, values, 0))))
                error = max(error, round_to(values, space, out, first + row))
        return sqrt(error)

    return Kernel(sketch)


def _pair_product(x: Lanes, y: Lanes, weight: Lanes, constants: Any) -> Lanes:
    return paired_products(x, y)


def _byte_product(x: Lanes, y: Lanes, weight: Lanes, constants: Any) -> Lanes:
    return byte_products(x, y)


def _of_bytes(halves: Lanes, query_sum: int) -> Lanes:
    """The items' bytes have had `BYTE_BOX` added. Sums have wrapped, but the true one fits."""
    return (halves + (halves << 16) >> 16) - BYTE_BOX * query_sum << 16 >> 16


def _plus(total: Lanes, term: Lanes) -> Lanes:
    return total + term


class Level(NamedTuple):
    queries: Sketches
    items: Sketches
    error: float
    """Of two sketches together."""
    unit: float
    """The length of a sketch's 1."""


class SketchSearch(NamedTuple):
    coarse: Level
    fine: Level
    """If those are projected or bytes: whole sketches, in rows, to try before the scorer."""
    left: Array
    right: Array
    context: Context
    error_bound: float
    """The scorer's rounding."""


class Progress(NamedTuple):
    """For each query. A *gap* is half of a squared distance, less the query's note."""

    ceilings: Array
    """The widest gap that it may still want."""
    best_gaps: Array
    """A heap of the k narrowest so far, and the columns that the heap needs."""
    best_columns: Array
    deferred: Array
    """A count, the widest gap wanted since the last score, and gaps and columns side by side."""


@cache
def _settler(pair: Function, floor: Function) -> tuple[Function, Function]:
    """Only the narrowest gaps are scored at once. The rest wait for the limit to rule them out."""

    def is_wanted(
        n: int, column: int, gap: int, level: Level, job: SketchSearch, collector: Collector
    ) -> bool:
        apart = sqrt(2.0 * max(gap + get(level.queries.notes, n), 0)) - level.error
        key = collector.sign * floor(max(apart, 0.0) * level.unit, job.context.constants)
        return wants(
            collector,
            collector.top + n,
            column,
            max(key - job.error_bound * abs(key), min(collector.sign, 0.0)),
        )

    def passes_coarse(
        n: int, column: int, gap: int, deferred: Array, job: SketchSearch, collector: Collector
    ) -> bool:
        if gap > get(deferred, _WIDEST):
            if not is_wanted(n, column, gap, job.coarse, job, collector):
                return False
            put(deferred, _WIDEST, gap)
        return True

    def score(
        n: int, column: int, deferred: Array, job: SketchSearch, collector: Collector
    ) -> None:
        found = pair(job.left[collector.top + n], job.right[column], job.context)
        offer(collector, collector.top + n, column, collector.sign * found)
        put(deferred, _WIDEST, NARROWEST)
        spend(collector, 30 + 0.4 * job.right.shape[1])

    def passes_fine(n: int, column: int, job: SketchSearch, collector: Collector) -> bool:
        queries, items, _, _ = job.fine
        if not items.notes.size:
            return True
        total, length = zeros(int32, FINE_LANES), items.words.shape[1]
        for k in range(0, length, FINE_LANES):
            own = load(queries.words, n * length + k, total)
            total += paired_products(own, load(items.words, column * length + k, total))
        spend(collector, 20 + 0.2 * length)
        gap = get(items.notes, column) - sum_lanes(total)
        return is_wanted(n, column, gap, job.fine, job, collector)

    def catch_up(
        n: int, left_over: int, deferred: Array, job: SketchSearch, collector: Collector
    ) -> None:
        """Drop the deferred pairs that are ruled out, and score the rest unless they are few."""
        words, kept = job.fine.items.words, 0
        for at in range(2, 2 * get(deferred, _COUNT) + 2, 2):
            gap, column = get(deferred, at), get(deferred, at + 1)
            put(deferred, 2 * kept + 2, gap)
            put(deferred, 2 * kept + 3, column)
            kept += passes_coarse(n, column, gap, deferred, job, collector)
        for at in range(2, 2 * kept + 2 if kept > left_over else 0, 2):
            gap, column = get(deferred, at), get(deferred, at + 1)
            following = get(deferred, min(at + 5, 2 * kept + 1)) * words.shape[1]
            for offset in range(0, words.shape[1], 16):
                prefetch(address_of(words) + 4 * (following + offset))
            wanted = passes_coarse(n, column, gap, deferred, job, collector)
            if wanted and passes_fine(n, column, job, collector):
                score(n, column, deferred, job, collector)
        put(deferred, _COUNT, 0 if kept > left_over else kept)

    def settle(
        n: int,
        first: int,
        gaps: Array,
        hits: int,
        job: SketchSearch,
        progress: Progress,
        collector: Collector,
    ) -> None:
        ceilings, best_gaps, best_columns, deferred = progress
        k, own, room = best_gaps.shape[1], deferred[n], deferred.shape[1] // 2 - 1
        hits &= -1 if len(job.right) - first >= gaps.size else (1 << len(job.right) - first) - 1
        while hits:
            lane, hits = trailing_zeros(hits), hits & hits - 1
            column, gap = first + lane, get(gaps, lane)
            if gap > get(ceilings, n) or column < first_column(collector, collector.top + n):
                continue
            spend(collector, 40)
            if not passes_coarse(n, column, gap, own, job, collector):
                put(ceilings, n, gap - 1)  # columns ascend, so no later one this far is wanted
            elif k and gap < get(best_gaps, n * k):
                replace_worst(best_gaps[n], best_columns[n], k, float(gap), column)
                score(n, column, own, job, collector)
            else:
                count = get(own, _COUNT) + 1
                put(own, _COUNT, count)
                put(own, 2 * count, gap)
                put(own, 2 * count + 1, column)
                if count == room:
                    catch_up(n, room * 3 // 4, own, job, collector)

    return settle, catch_up


@cache
def search_kernel(pair: Function, floor: Function, narrow: bool) -> Kernel:
    """`floor(distance, constants)` is the score of a pair that is so far apart."""
    width, (settle, catch_up) = panel_width(4), _settler(pair, floor)
    term, plus = (_byte_product, add_halves) if narrow else (_pair_product, _plus)
    fold = panel_fold(term, Combiner(plus, plus, plus), False, width)
    finished = _of_bytes if narrow else lambda total, query_sum: total

    def products(queries: Sketches, n: int, count: int, panels: Array, first: int) -> Any:
        words, _, sums = queries
        if count > 1:
            a, b, c, d = fold((words, n, panels, first, words, 0))
            a, b = finished(a, get(sums, n)), finished(b, get(sums, n + 1))
            return a, b, finished(c, get(sums, n + 2)), finished(d, get(sums, n + 3))
        total, length = zeros(int32, width), words.shape[1]
        for k in range(length):
            panel = load(panels, first * length + k * width, total)
            total = plus(total, term(splat(get(words, k), total), panel, total, 0))
        return several(finished(total, get(sums, 0)), ROWS)

    def next_hits(
        n: int, count: int, first: int, stop: int, job: SketchSearch, ceilings: Array, gaps: Array
    ) -> int:
        while first < stop:
            a, b, c, d = products(job.coarse.queries, n, count, job.coarse.items.words, first)
            notes = load(job.coarse.items.notes, first, a)
            a, b, c, d = notes - a, notes - b, notes - c, notes - d
            near = (a <= get(ceilings, n)) | (b <= get(ceilings, n + 1))
            if any_lane(near | (c <= get(ceilings, n + 2)) | (d <= get(ceilings, n + 3))):
                store(gaps, 0, (a, b, c, d))
                break
            first += width
        return first

    def search_sketches(
        job: SketchSearch, progress: Progress, gaps: Array, collector: Collector
    ) -> None:
        count = len(collector.best_keys)
        columns = len(job.right)
        length = job.coarse.queries.words.shape[1]
        step = max(_BLOCK_BYTES // (4 * length * width), 1) * width
        for block in range(first_column(collector, collector.top) // width * width, columns, step):
            stop = min(block + step, columns)
            spend(collector, count * (stop - block) * (0.05 + 0.032 * length))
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
                        settle(n + row, first, gaps[row], lane_bits(near), job, progress, collector)
                    first += width
        for n in range(count):
            catch_up(n, 0, progress.deferred[n], job, collector)

    return Kernel(search_sketches)
