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

from numpy import float64, int32

from howfar.compiler import Kernel
from howfar.compiler.foreign import address_of, array_at, prefetch_all
from howfar.search.loops.collector import Collector, offer, spend, wants
from howfar.search.loops.deferred import Deferred, FilterHooks, deferred_scoring
from howfar.search.mirroring import Region
from howfar.shapes.dense.fold_loops import SUM, product, row_fold
from howfar.shapes.dense.integer_loops import BAND, integer_fold
from howfar.shapes.dense.packing import Packing
from howfar.shapes.dense.tile_loops import ROWS, panel_fold, panel_width, row_copier
from howfar.shapes.scorer import Context
from howfar.simd.elementary import clip
from howfar.simd.primitives import (
    Array,
    Function,
    any_lane,
    claim_matrices,
    convert,
    fma,
    get,
    lane_bits,
    lane_numbers,
    load,
    load_up_to,
    on_stack,
    paired_products,
    put,
    several,
    splat,
    sqrt,
    store,
    sum_lanes,
    zeros,
)

UNKNOWN = -(2**30)
"""The note of an item that overflows, which no bound then rules out."""

FINE_LANES = 16

_ROUNDED_AT_ONCE = 8
_BLOCK_BYTES = 2**17
_ROUNDER = 1.5 * 2.0**52  # adding it and taking it away rounds to a whole number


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
def _rounder(packing: Packing) -> Function:
    integer, box, in_a_word = packing.integer, float(packing.box), packing.in_a_word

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
            whole = (exact + _ROUNDER) - _ROUNDER
            errors = fma(exact - whole, exact - whole, errors)
            squares = fma(whole, whole, squares)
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
def sketch_kernel(summary: Function, transform: Function, lanes: int, packing: Packing) -> Kernel:
    width = panel_width(4)
    copy = row_copier(summary, transform, lanes)
    fold = panel_fold(product, SUM, False, width)
    round_to = _rounder(packing)

    def sketch(items: Array, space: Space, rows: Array, projected: Array, out: Sketches) -> float:
        """`out` starts as zeros. Gives the largest error of rounding."""
        kept = projected.shape[1]
        error = 0.0
        for first in range(0, len(items), ROWS):
            copy(items[first : first + ROWS], space.centre, space.scales, ROWS, rows)
            for k in range(0, kept, width):
                totals = fold((rows, 0, space.projection, k, rows, 0))
                for row in range(ROWS):
                    store(projected, row * kept + k, totals[row])
            for row in range(min(ROWS, len(items) - first)):
                values = rows[row]
                if kept:  # the projection leaves its last coordinate for the lost length
                    whole = _dot(values, values, values, 0)
                    values = projected[row]
                    put(values, kept - 1, sqrt(abs(whole - _dot(values, values, values, 0))))
                error = max(error, round_to(values, space, out, first + row))
        return sqrt(error)

    return Kernel(sketch)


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
    constants: Array
    """The floor's: one row for all queries, or one for each."""
    rounding: float
    """The scorer's relative error."""


def _zero(row: int, job: SketchSearch, collector: Collector) -> int:
    """A *gap* is half of a squared distance, less the query's note."""
    return -get(job.coarse.queries.notes, row - collector.top)


def _fetch(column: int, job: SketchSearch, collector: Collector) -> None:
    if job.fine.items.notes.size:
        prefetch_all(job.fine.items.words[column])
    else:
        prefetch_all(job.right[column])


@cache
def _hooks(pair: Function, floor: Function) -> FilterHooks:
    def lowest_key(n: int, gap: int, level: Level, job: SketchSearch, collector: Any) -> float:
        apart = sqrt(2.0 * max(gap + get(level.queries.notes, n), 0)) - level.error
        constants = job.constants[min(n, len(job.constants) - 1)]
        key = collector.sign * floor(max(apart, 0.0) * level.unit, constants)
        return max(key - job.rounding * abs(key), collector.lowest)

    def coarse_key(row: int, gap: int, job: SketchSearch, collector: Collector) -> float:
        return lowest_key(row - collector.top, gap, job.coarse, job, collector)

    def score(row: int, column: int, job: SketchSearch, collector: Collector) -> None:
        queries, items, _, _ = job.fine
        n = row - collector.top
        if items.notes.size:
            total = zeros(int32, FINE_LANES)
            length = items.words.shape[1]
            for k in range(0, length, FINE_LANES):
                own = load(queries.words, n * length + k, total)
                total += paired_products(own, load(items.words, column * length + k, total))
            spend(collector, 40 + 0.2 * length)
            gap = get(items.notes, column) - sum_lanes(total)
            if not wants(collector, row, column, lowest_key(n, gap, job.fine, job, collector)):
                return
        found = pair(job.left[row], job.right[column], job.context)
        offer(collector, row, column, collector.sign * found)
        spend(collector, 60 + 0.4 * job.right.shape[1])

    return FilterHooks(_zero, coarse_key, _fetch, score)


@cache
def _sifter(packing: Packing) -> Function:
    width = panel_width(4)
    bias, add, finish = packing.bias, packing.add, packing.finish
    fold = integer_fold(add, width, packing.by_matrices)

    def products(
        queries: Sketches, top: int, n: int, panels: Array, first: int, band: Array
    ) -> Any:
        words, _, sums = queries
        if len(words) > 1:
            a, b, c, d = fold(words[top:], n - top, panels, first, band)
            return (
                finish(a, bias * get(sums, n)),
                finish(b, bias * get(sums, n + 1)),
                finish(c, bias * get(sums, n + 2)),
                finish(d, bias * get(sums, n + 3)),
            )
        total = zeros(int32, width)
        length = words.shape[1]
        for k in range(length):
            panel = load(panels, first * length + k * width, total)
            total = add(total, splat(get(words, k), total), panel)
        return several(finish(total, bias * get(sums, 0)), ROWS)

    def next_hits(place: Any, region: Region, level: Level, ceilings: Array, room: Array) -> Any:
        """The next `ROWS` rows and panel, from `place` on, in which some pair is wanted.

        The `region` is one band high. Their products are left at the start of `room`.
        """
        n, first = place
        own = level.queries.notes
        band = room[ROWS + 1 :]
        while True:
            if n >= region.bottom:
                n, first = region.top, first + width
            if first >= region.right:
                break
            a, b, c, d = products(level.queries, region.top, n, level.items.words, first, band)
            notes = load(level.items.notes, first, a)
            near = (notes - a <= get(ceilings, n)) | (notes - b <= get(ceilings, n + 1))
            near |= (notes - c <= get(ceilings, n + 2)) | (notes - d <= get(ceilings, n + 3))
            if region.mirrors:
                theirs = load(ceilings, first, a)
                near |= (get(own, n) - a <= theirs) | (get(own, n + 1) - b <= theirs)
                near |= (get(own, n + 2) - c <= theirs) | (get(own, n + 3) - d <= theirs)
            if any_lane(near):
                store(room, 0, (a, b, c, d))
                break
            n += ROWS
        return n, first

    return next_hits


@cache
def search_kernel(pair: Function, floor: Function, packing: Packing) -> Kernel:
    """`floor(distance, constants)` is the score of a pair that is so far apart."""
    width = panel_width(4)
    cost = packing.cost * packing.in_a_word
    next_hits = _sifter(packing)
    by_matrices = packing.by_matrices
    height = BAND if by_matrices else ROWS
    defer, flush = deferred_scoring(_hooks(pair, floor))

    def defer_hits(
        top: int,
        first: int,
        region: Region,
        room: Array,
        job: SketchSearch,
        deferred: Deferred,
        collector: Collector,
    ) -> None:
        queries, items, _, _ = job.coarse
        like = zeros(int32, width)
        gaps = room[ROWS]
        present = lane_numbers(like) < region.right - first
        for row in range(top, min(top + ROWS, region.bottom)):
            for mirrored in range(1 + region.mirrors):
                if mirrored:
                    notes = splat(get(queries.notes, row), like)
                    ceilings = load(deferred.ceilings, first, like)
                else:
                    notes = load(items.notes, first, like)
                    ceilings = splat(get(deferred.ceilings, row - collector.top), like)
                found = notes - load(room, (row - top) * width, like)
                hits = lane_bits((found <= ceilings) & present)
                if hits:
                    store(gaps, 0, found)
                    spend(collector, 20)
                    defer(hits, gaps, (row, first, mirrored), job, deferred, collector)

    def search_sketches(
        job: SketchSearch, deferred: Deferred, region: Region, room: Array, collector: Collector
    ) -> None:
        level = job.coarse
        length = level.queries.words.shape[1]
        step = max(_BLOCK_BYTES // (4 * length * width), 1) * width
        for block in range(region.left // width * width, region.right, step):
            stop = min(block + step, region.right)
            spend(collector, (region.bottom - region.top) * (stop - block) * (0.05 + cost * length))
            for top in range(region.top - collector.top, region.bottom - collector.top, height):
                bottom = min(top + height, region.bottom - collector.top)
                if by_matrices:  # anew, since Python may have run in between
                    claim_matrices()
                band = Region(top, bottom, block, stop, region.mirrors)
                n, first = top, block
                while True:
                    n, first = next_hits((n, first), band, level, deferred.ceilings, room)
                    if first >= stop:
                        break
                    defer_hits(collector.top + n, first, region, room, job, deferred, collector)
                    n += ROWS
        if region.right == len(job.right):  # these rows have met their last columns
            for row in range(region.top, region.bottom):
                flush(0, row, job, deferred, collector)

    return Kernel(search_sketches)
