"""Pairs that a filter has let through, while they wait to be scored.

A filter gives each pair a *gap*, an int32 from which a lowest key follows. Of a row's waiting pairs
only the narrowest are scored at first. That lowers the row's limit, which rules most others out.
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
_LATER = NOBODY - 1
_COLUMN = 2**32 - 1


class Waiting(NamedTuple):
    """For each of a collector's rows."""

    ceilings: Array
    """The widest gap that it may still want."""
    counts: Array
    pairs: Array
    """Each is a gap in the upper half and a column in the lower."""

    @classmethod
    def of(cls, rows: int, room: int, padding: int) -> Waiting:
        """The rows of the padding want nothing."""
        ceilings = np.full(rows + padding, WIDEST, np.int32)
        ceilings[rows:] = NARROWEST
        pairs = np.empty((rows, max(room + -room % _AT_ONCE, _AT_ONCE)), np.int64)
        return cls(ceilings, np.zeros(rows, np.int32), pairs)


class Judge(NamedTuple):
    """What a filter says of its pairs. Each function also takes its `job` and the collector."""

    zero: Function
    """Of a row: the gap of an item that equals it."""
    floor: Function
    """The lowest key, from a row and a gap."""
    fetch: Function
    """Starts bringing a column's item into the cache."""
    score: Function
    """Offers the collector the pair of a row and a column."""


def _count_up_to(pairs: Array, count: int, gap: int) -> int:
    like, found = zeros(int64, _AT_ONCE), 0
    for at in range(0, count, _AT_ONCE):
        narrow = load(pairs, at, like) <= (gap << 32 | _COLUMN)
        found += popcount(lane_bits(narrow & (lane_numbers(like) < count - at)))
    return found


def _gap_of_rank(pairs: Array, count: int, k: int) -> int:
    """One that k or a few more of the pairs keep to."""
    low, high = WIDEST, NARROWEST
    for at in range(count):
        low, high = min(low, get(pairs, at) >> 32), max(high, get(pairs, at) >> 32)
    while low < high:
        middle = (low + high) >> 1
        found = _count_up_to(pairs, count, middle)
        low, high = (middle + 1, high) if found < k else (low, middle)
        if k <= found <= k + k // 8:
            break
    return high


@cache
def waiting_room(judge: Judge) -> tuple[Function, Function]:
    """Gives `admit` and `catch_up`. Each row must meet its columns in ascending order."""
    zero, floor, fetch, score = judge

    def ceiling_of(row: int, high: int, job: Any, collector: Collector) -> int:
        """For later columns, which lose ties. Roughly, unless the widest gaps all tie."""
        start = low = zero(row, job, collector)
        if not wants(collector, row, _LATER, floor(row, low, job, collector)):
            return NARROWEST
        precision = 32 if wants(collector, row, 0, floor(row, high, job, collector)) else 9
        high += 1
        while high - low > (high - start >> precision) + 1:
            middle = (low + high) >> 1
            wanted = wants(collector, row, _LATER, floor(row, middle, job, collector))
            low, high = (middle, high) if wanted else (low, middle)
        return high - 1

    def score_up_to(
        widest: int, row: int, job: Any, waiting: Waiting, collector: Collector
    ) -> None:
        """And drop the pairs that this rules out."""
        n = row - collector.top
        pairs, count, kept = waiting.pairs[n], get(waiting.counts, n), 0
        for at in range(count):  # the narrow ones go first
            pair = get(pairs, at)
            put(pairs, at, get(pairs, kept))
            put(pairs, kept, pair)
            kept += pair >> 32 <= widest
        for at in range(min(_AHEAD, kept)):
            fetch(get(pairs, at) & _COLUMN, job, collector)
        for at in range(kept):
            if at + _AHEAD < kept:
                fetch(get(pairs, at + _AHEAD) & _COLUMN, job, collector)
            gap, column = get(pairs, at) >> 32, get(pairs, at) & _COLUMN
            if wants(collector, row, column, floor(row, gap, job, collector)):
                score(row, column, job, collector)
        ceiling, first, kept = ceiling_of(row, get(waiting.ceilings, n), job, collector), kept, 0
        may_tie = wants(collector, row, 0, floor(row, ceiling + 1, job, collector))
        for at in range(first, count):
            put(pairs, kept, get(pairs, at))
            kept += (get(pairs, at) >> 32 <= ceiling) | may_tie
        put(waiting.counts, n, kept)
        put(waiting.ceilings, n, ceiling)

    def catch_up(
        left_over: int, row: int, job: Any, waiting: Waiting, collector: Collector
    ) -> None:
        """Leaves no more than so many of the row's pairs waiting."""
        n, k = row - collector.top, collector.best_keys.shape[1]
        count = get(waiting.counts, n)
        widest = _gap_of_rank(waiting.pairs[n], count, k) if k else WIDEST
        while True:
            score_up_to(widest, row, job, waiting, collector)
            if get(waiting.counts, n) <= left_over:
                break
            widest = WIDEST

    def admit(
        hits: int, gaps: Array, place: Any, job: Any, waiting: Waiting, collector: Collector
    ) -> None:
        """The `hits` and `gaps` of an item with some others, whose rows want them if `mirrored`."""
        item, first, mirrored = place
        room = waiting.pairs.shape[1]
        while hits:
            lane, hits = trailing_zeros(hits), hits & hits - 1
            row, column = (first + lane, item) if mirrored else (item, first + lane)
            n, gap = row - collector.top, get(gaps, lane)
            if gap > get(waiting.ceilings, n) or is_left_out(collector, row, column):
                continue
            count = get(waiting.counts, n) + 1
            put(waiting.pairs, n * room + count - 1, int64(gap) << 32 | column)
            put(waiting.counts, n, count)
            if count == room:
                catch_up(room * 3 // 4, row, job, waiting, collector)

    return admit, catch_up
