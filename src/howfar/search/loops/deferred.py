"""Pairs that a filter has let through, while they wait to be scored.

A filter gives each pair a *gap*, an int32 from which a lowest key follows. Of a row's pairs, only
the narrowest are scored at first. That lowers the row's limit, which rules most others out.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy import int64

from howfar.search.loops.collector import Collector, is_left_out, wants
from howfar.search.selection import NOBODY
from howfar.simd.primitives import (
    Array,
    Function,
    get,
    lane_bits,
    lane_numbers,
    load,
    popcount,
    put,
    trailing_zeros,
    zeros,
)

NARROWEST, WIDEST = -(2**31), 2**31 - 1
_AT_ONCE = 16
_AHEAD = 2
_LATER = NOBODY - 1  # stands for any later column, which loses all ties
_COLUMN = 2**32 - 1


class Deferred(NamedTuple):
    """The pairs that each of a collector's rows has not scored yet."""

    ceilings: Array
    """The widest gap that it may still want."""
    counts: Array
    pairs: Array
    """Each is a gap in the upper half and a column in the lower."""

    @classmethod
    def of(cls, rows: int, room: int, padding: int) -> Deferred:
        """The rows of the padding want nothing."""
        ceilings = np.full(rows + padding, WIDEST, np.int32)
        ceilings[rows:] = NARROWEST
        room = max(room + -room % _AT_ONCE, _AT_ONCE)  # whole loads
        pairs = np.empty((rows, room), np.int64)
        return cls(ceilings, np.zeros(rows, np.int32), pairs)


class FilterHooks(NamedTuple):
    """What a filter says of its pairs. Each function also takes its `job` and the collector."""

    zero: Function
    """Of a row: the gap of an item that equals it."""
    floor: Function
    """The lowest key, from a row and a gap."""
    fetch: Function
    """Starts bringing a column's item into the cache."""
    score: Function
    """Offers the collector the pair of a row and a column."""


def _gap(pair: int) -> int:
    return pair >> 32


def _column(pair: int) -> int:
    return pair & _COLUMN


def _count_up_to(pairs: Array, count: int, gap: int) -> int:
    like = zeros(int64, _AT_ONCE)
    found = 0
    for at in range(0, count, _AT_ONCE):
        narrow = load(pairs, at, like) <= ((gap << 32) | _COLUMN)
        found += popcount(lane_bits(narrow & (lane_numbers(like) < count - at)))
    return found


def _gap_of_rank(pairs: Array, count: int, k: int) -> int:
    """A gap that k or a few more of the pairs do not exceed."""
    low, high = WIDEST, NARROWEST
    for at in range(count):
        low, high = min(low, _gap(get(pairs, at))), max(high, _gap(get(pairs, at)))
    while low < high:
        middle = (low + high) >> 1
        found = _count_up_to(pairs, count, middle)
        low, high = (middle + 1, high) if found < k else (low, middle)
        if k <= found <= k + k // 8:
            break
    return high


@cache
def deferred_scoring(hooks: FilterHooks) -> tuple[Function, Function]:
    """Gives `defer` and `flush`. Each row must meet its columns in ascending order."""
    zero, floor, fetch, score = hooks

    def ceiling_of(row: int, high: int, job: Any, collector: Collector) -> int:
        """The widest gap that the row wants in later columns, by bisection.

        It may be a little too wide, unless the widest gaps all tie.
        """
        start = low = zero(row, job, collector)
        if not wants(collector, row, _LATER, floor(row, low, job, collector)):
            return NARROWEST
        widest_may_tie = wants(collector, row, 0, floor(row, high, job, collector))
        precision = 32 if widest_may_tie else 9  # bits
        high += 1
        while high - low > ((high - start) >> precision) + 1:
            middle = (low + high) >> 1
            wanted = wants(collector, row, _LATER, floor(row, middle, job, collector))
            low, high = (middle, high) if wanted else (low, middle)
        return high - 1

    def score_up_to(
        widest: int, row: int, job: Any, deferred: Deferred, collector: Collector
    ) -> None:
        """Scores the row's pairs up to this gap, and drops those that are then ruled out."""
        n = row - collector.top
        pairs, count = deferred.pairs[n], get(deferred.counts, n)
        narrow = 0
        for at in range(count):  # the narrow ones go first
            pair = get(pairs, at)
            put(pairs, at, get(pairs, narrow))
            put(pairs, narrow, pair)
            narrow += _gap(pair) <= widest
        for at in range(min(_AHEAD, narrow)):
            fetch(_column(get(pairs, at)), job, collector)
        for at in range(narrow):
            if at + _AHEAD < narrow:
                fetch(_column(get(pairs, at + _AHEAD)), job, collector)
            gap, column = _gap(get(pairs, at)), _column(get(pairs, at))
            if wants(collector, row, column, floor(row, gap, job, collector)):
                score(row, column, job, collector)
        ceiling = ceiling_of(row, get(deferred.ceilings, n), job, collector)
        may_tie = wants(collector, row, 0, floor(row, ceiling + 1, job, collector))
        kept = 0
        for at in range(narrow, count):
            put(pairs, kept, get(pairs, at))
            kept += (_gap(get(pairs, at)) <= ceiling) | may_tie
        put(deferred.counts, n, kept)
        put(deferred.ceilings, n, ceiling)

    def flush(left_over: int, row: int, job: Any, deferred: Deferred, collector: Collector) -> None:
        """Leaves no more than so many of the row's pairs unscored."""
        n, k = row - collector.top, collector.best_keys.shape[1]
        count = get(deferred.counts, n)
        widest = _gap_of_rank(deferred.pairs[n], count, k) if k else WIDEST
        while True:
            score_up_to(widest, row, job, deferred, collector)
            if get(deferred.counts, n) <= left_over:
                break
            widest = WIDEST

    def defer(
        hits: int, gaps: Array, place: Any, job: Any, deferred: Deferred, collector: Collector
    ) -> None:
        """Takes the pairs of an item with the others from `first` on that have a bit in `hits`.

        If `mirrored`, the others are the rows and the item is the column.
        """
        item, first, mirrored = place
        room = deferred.pairs.shape[1]
        while hits:
            lane = trailing_zeros(hits)
            hits &= hits - 1
            row, column = (first + lane, item) if mirrored else (item, first + lane)
            n = row - collector.top
            gap = get(gaps, lane)
            if gap > get(deferred.ceilings, n) or is_left_out(collector, row, column):
                continue
            count = get(deferred.counts, n) + 1
            put(deferred.pairs, n * room + count - 1, (int64(gap) << 32) | column)
            put(deferred.counts, n, count)
            if count == room:
                flush(room * 3 // 4, row, job, deferred, collector)

    return defer, flush
