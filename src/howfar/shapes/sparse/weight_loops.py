"""The cosine of sparse rows, from above, by weights that are rounded up to bytes.

Each row is scaled to a fixed length, and its entries' sizes are rounded up. The products of those
can only be too high. By the Cauchy-Schwarz inequality their sum fits in 16 bits. Common columns,
which have most of the postings, are stored dense, so that one instruction serves many items.
"""

from functools import cache
from typing import Any, NamedTuple

from numpy import int16, int32

from howfar.compiler import Kernel
from howfar.compiler.foreign import prefetch_all
from howfar.search.loops.collector import Collector, offer, spend
from howfar.search.loops.deferred import Deferred, FilterHooks, deferred_scoring
from howfar.search.mirroring import Region
from howfar.shapes.scorer import Context
from howfar.shapes.sparse.scorer_loops import Noted, first_from, row_at
from howfar.simd.primitives import (
    Array,
    Function,
    get,
    lane_bits,
    lane_numbers,
    load,
    on_stack,
    put,
    splat,
    store,
    zeros,
)

PANEL = 128
DENSE_COST, SCATTER_COST = 0.007, 0.8
"""Roughly the nanoseconds for an item in a common column, and for a posting."""

_POSTINGS_PER_LOOKUP = 5
_SIFTED = 64
_BLOCK = 16 * PANEL
_NOTHING = -(2**15)
"""Where sums start, so that they have all 16 bits. A pair's *gap* is its negated sum."""


class Entries(NamedTuple):
    starts: Array
    indices: Array
    weights: Array


class Items(NamedTuple):
    panels: Array
    """By panel, common column and item."""
    postings: Entries
    """Of the rare columns."""


class Queries(NamedTuple):
    """A collector's rows."""

    common: Entries
    rare: Entries
    cursors: Array
    """For each rare entry, where its postings were left off, or -1."""


class WeightSearch(NamedTuple):
    queries: Queries
    items: Items
    unit: float
    """The cosine that a sum of 1 stands for."""
    left: Noted
    right: Noted
    context: Context


def _scatter(n: int, first: int, stop: int, job: WeightSearch, sums: Array) -> int:
    """Adds the rare columns' products to the sums of the items from `first` on.

    Gives the work done, in postings.
    """
    _, rare, cursors = job.queries
    postings = job.items.postings
    count = 0
    for entry in range(get(rare.starts, n), get(rare.starts, n + 1)):
        column, weight = get(rare.indices, entry), get(rare.weights, entry)
        at = get(cursors, entry)
        end = get(postings.starts, column + 1)
        if at < 0:
            at = first_from(postings.indices, get(postings.starts, column), end, first)
        begin = at
        while at < end and get(postings.indices, at) < stop:
            place = get(postings.indices, at) - (first & -PANEL)
            put(sums, place, get(sums, place) + weight * get(postings.weights, at))
            at += 1
        put(cursors, entry, at)
        count += at - begin + _POSTINGS_PER_LOOKUP
    return count


def _add_common(n: int, first: int, stop: int, job: WeightSearch, sums: Array) -> None:
    common, panels = job.queries.common, job.items.panels
    for item in range(first & -PANEL, stop, PANEL):
        place = item - (first & -PANEL)
        total = load(sums, place, zeros(int16, PANEL))
        for entry in range(get(common.starts, n), get(common.starts, n + 1)):
            at = item * panels.shape[1] + get(common.indices, entry) * PANEL
            total += load(panels, at, total) * get(common.weights, entry)
        store(sums, place, total)


def _zero(row: int, job: WeightSearch, collector: Collector) -> int:
    return _NOTHING


def _fetch(column: int, job: WeightSearch, collector: Collector) -> None:
    item = row_at(job.right, column)
    prefetch_all(item.indices)
    prefetch_all(item.values)


@cache
def _hooks(pair: Function, score: Function) -> FilterHooks:
    def floor(row: int, gap: int, job: WeightSearch, collector: Collector) -> float:
        cosine = max(-gap - _NOTHING, 0) * job.unit if get(job.left.notes, row) else 1.0
        return collector.sign * score(min(cosine, 1.0), 1.0, 1.0, job.context.constants)

    def offer_pair(row: int, column: int, job: WeightSearch, collector: Collector) -> None:
        a, b = row_at(job.left, row), row_at(job.right, column)
        spend(collector, 40 + 2 * (a.indices.size + b.indices.size))
        offer(collector, row, column, collector.sign * pair(a, b, job.context))

    return FilterHooks(_zero, floor, _fetch, offer_pair)


@cache
def search_kernel(pair: Function, score: Function) -> Kernel:
    defer, flush = deferred_scoring(_hooks(pair, score))

    def sift(
        row: int, region: Region, sums: Array, job: Any, deferred: Deferred, collector: Any
    ) -> None:
        like, gaps = zeros(int32, _SIFTED), on_stack(int32, _SIFTED)
        ceilings = deferred.ceilings
        origin = region.left & -PANEL
        for first in range(origin, region.right, _SIFTED):
            found = -load(sums, first - origin, like)
            store(sums, first - origin, splat(_NOTHING, like))
            for mirrored in range(1 + region.mirrors):
                own = splat(get(ceilings, row - collector.top), like)
                hits = lane_bits(found <= (load(ceilings, first, like) if mirrored else own))
                if hits:
                    columns = lane_numbers(like) + first
                    hits &= lane_bits((columns >= region.left) & (columns < region.right))
                    store(gaps, 0, found)
                    spend(collector, 20)
                    defer(hits, gaps, (row, first, mirrored), job, deferred, collector)

    def search_weights(
        job: WeightSearch, deferred: Deferred, region: Region, collector: Collector
    ) -> None:
        common = job.queries.common
        sums = on_stack(int16, _BLOCK)
        for at in range(_BLOCK):
            put(sums, at, _NOTHING)
        for block in range(region.left & -PANEL, region.right, _BLOCK):
            first, stop = max(block, region.left), min(block + _BLOCK, region.right)
            for row in range(region.top, region.bottom):
                n = row - collector.top
                postings = _scatter(n, first, stop, job, sums)
                _add_common(n, first, stop, job, sums)
                entries = get(common.starts, n + 1) - get(common.starts, n) + 6
                spend(collector, SCATTER_COST * postings + DENSE_COST * entries * (stop - first))
                one_row = Region(row, row + 1, first, stop, region.mirrors)
                sift(row, one_row, sums, job, deferred, collector)
        if region.right == job.right.starts.size - 1:  # these rows have met their last columns
            for row in range(region.top, region.bottom):
                flush(0, row, job, deferred, collector)

    return Kernel(search_weights)
