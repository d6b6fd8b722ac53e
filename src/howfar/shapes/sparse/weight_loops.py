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
from howfar.search.loops.waiting import Judge, Waiting, waiting_room
from howfar.search.mirroring import Leg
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
    """Adds the rare columns' products to the sums of the items from `first` on."""
    (_, rare, cursors), postings, count = job.queries, job.items.postings, 0
    for entry in range(get(rare.starts, n), get(rare.starts, n + 1)):
        column, weight, at = get(rare.indices, entry), get(rare.weights, entry), get(cursors, entry)
        end = get(postings.starts, column + 1)
        if at < 0:
            at = first_from(postings.indices, get(postings.starts, column), end, first)
        count -= at
        while at < end and get(postings.indices, at) < stop:
            place = get(postings.indices, at) - (first & -PANEL)
            put(sums, place, get(sums, place) + weight * get(postings.weights, at))
            at += 1
        put(cursors, entry, at)
        count += at + 5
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
def _judge(pair: Function, score: Function) -> Judge:
    def floor(row: int, gap: int, job: WeightSearch, collector: Collector) -> float:
        cosine = max(-gap - _NOTHING, 0) * job.unit if get(job.left.notes, row) else 1.0
        return collector.sign * score(min(cosine, 1.0), 1.0, 1.0, job.context.constants)

    def offer_pair(row: int, column: int, job: WeightSearch, collector: Collector) -> None:
        a, b = row_at(job.left, row), row_at(job.right, column)
        spend(collector, 40 + 2 * (a.indices.size + b.indices.size))
        offer(collector, row, column, collector.sign * pair(a, b, job.context))

    return Judge(_zero, floor, _fetch, offer_pair)


@cache
def search_kernel(pair: Function, score: Function) -> Kernel:
    admit, catch_up = waiting_room(_judge(pair, score))

    def sift(row: int, leg: Leg, sums: Array, job: Any, waiting: Waiting, collector: Any) -> None:
        like, gaps, ceilings = zeros(int32, _SIFTED), on_stack(int32, _SIFTED), waiting.ceilings
        for first in range(leg.left & -PANEL, leg.right, _SIFTED):
            found = -load(sums, first - (leg.left & -PANEL), like)
            store(sums, first - (leg.left & -PANEL), splat(_NOTHING, like))
            for mirrored in range(1 + leg.mirrors):
                own = splat(get(ceilings, row - collector.top), like)
                hits = lane_bits(found <= (load(ceilings, first, like) if mirrored else own))
                if hits:
                    columns = lane_numbers(like) + first
                    hits &= lane_bits((columns >= leg.left) & (columns < leg.right))
                    store(gaps, 0, found)
                    spend(collector, 20)
                    admit(hits, gaps, (row, first, mirrored), job, waiting, collector)

    def search_weights(job: WeightSearch, waiting: Waiting, leg: Leg, collector: Collector) -> None:
        sums, common = on_stack(int16, _BLOCK), job.queries.common
        for at in range(_BLOCK):
            put(sums, at, _NOTHING)
        for block in range(leg.left & -PANEL, leg.right, _BLOCK):
            first, stop = max(block, leg.left), min(block + _BLOCK, leg.right)
            for row in range(leg.top, leg.bottom):
                n = row - collector.top
                postings = _scatter(n, first, stop, job, sums)
                _add_common(n, first, stop, job, sums)
                entries = get(common.starts, n + 1) - get(common.starts, n) + 6
                spend(collector, SCATTER_COST * postings + DENSE_COST * entries * (stop - first))
                sift(
                    row, Leg(row, row + 1, first, stop, leg.mirrors), sums, job, waiting, collector
                )
        for row in range(leg.top, leg.bottom if leg.right == job.right.starts.size - 1 else 0):
            catch_up(0, row, job, waiting, collector)

    return Kernel(search_weights)
