"""Sparse rows, by their rarest columns.

A row's *mass* is its sum of squares. If the columns that two rows share hold at most the shares u
and v of their masses, they score no better than rows with `a·b = 1`, `a·a = 1/u` and `b·b = 1/v`:
for sets by counting, and for the cosine by the Cauchy-Schwarz inequality.

Columns go from the rarest to the commonest. What two rows share starts at some column, so u and v
are at most the shares that they have left from there on. Late columns can therefore be skipped, and
those are the ones with long postings. A *signature* has a bit set for a hash of each column; the
columns of a bit that only one row has are not shared, which lowers u or v again.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy import int64

from howfar.compiler import Kernel
from howfar.compiler.foreign import address_of
from howfar.search.loops.collector import Collector, first_column, limit_of, offer, spend, wants
from howfar.shapes.scorer import Context
from howfar.shapes.sparse.scorer_loops import Noted, Row, row_at
from howfar.simd.primitives import (
    Array,
    Function,
    get,
    load,
    popcount,
    prefetch,
    put,
    store,
    sum_lanes,
    trailing_zeros,
    where,
    zeros,
)
from howfar.simd.scratch import MIXER

WORDS = 4
LEVELS = 256
_ROUNDING = 1e-9
_AHEAD = 32
_SKIPPED = 15  # levels that are ruled out in one step
# A sort key has an entry's row, then its column's count, and then its place in the row.
_ROW_SHIFT, _COUNT_SHIFT = 50, 31
_HIGHEST_COUNT = 2 ** (_ROW_SHIFT - _COUNT_SHIFT) - 1
_PLACE = 2**_COUNT_SHIFT - 1


class ByRarity(NamedTuple):
    """Rows with their rarest columns first, and without those that cannot be shared."""

    starts: Array
    columns: Array
    shares: Array


class Postings(NamedTuple):
    starts: Array
    items: Array
    levels: Array
    """Ascending: how many `LEVELS`ths of the item's mass, at least, come before this column."""
    signatures: Array
    lightest: Array
    """Each item's smallest share."""
    empty: Array
    """The items without mass."""


class Room(NamedTuple):
    signature: Array
    bit_shares: Array
    least_lost: Array
    seen: Array
    """For each item, the last row that met it, counted from 1."""

    @classmethod
    def of(cls, longest: int, items: int) -> Room:
        signature, seen = np.empty(WORDS, np.int64), np.zeros(items, np.int16)
        shares = np.empty(64 * WORDS), np.empty(longest + 1)
        return cls(signature, *shares, seen)


def _bit(column: int) -> int:
    """The column's place in a signature."""
    return ((column * MIXER) >> 40) & (64 * WORDS - 1)


def _write_signature(columns: Array, signature: Array) -> None:
    store(signature, 0, zeros(int64, WORDS))
    for at in range(columns.size):
        bit = _bit(get(columns, at))
        put(signature, bit >> 6, get(signature, bit >> 6) | (1 << (bit & 63)))


@Kernel
def rarity_keys(
    rows: Noted, counts: Array, fewest: int, least_share: float, starts: Array, keys: Array
) -> None:
    """Keys that sort entries by row, rarity and column. A row with too little to share has none."""
    size = 0
    put(starts, 0, 0)
    for n in range(starts.size - 1):
        first, mass = size, 0.0
        for at in range(get(rows.starts, n), get(rows.starts, n + 1)):
            ahead = get(rows.indices, min(at + _AHEAD, rows.indices.size - 1))
            prefetch(address_of(counts) + counts.itemsize * ahead)
            count, value = get(counts, get(rows.indices, at)), get(rows.values, at)
            rarity = min(count, _HIGHEST_COUNT)
            place = at - get(rows.starts, n)
            put(keys, size, (n << _ROW_SHIFT) | (rarity << _COUNT_SHIFT) | place)
            size += count >= fewest
            mass += where(count >= fewest, value * value, 0.0)
        size = where(mass < least_share * get(rows.notes, n), first, size)
        put(starts, n + 1, size)


@Kernel
def in_order(rows: Noted, keys: Array, out: ByRarity) -> None:
    for place in range(keys.size):
        n = get(keys, place) >> _ROW_SHIFT
        at = get(rows.starts, n) + (get(keys, place) & _PLACE)
        mass = get(rows.notes, n)
        put(out.columns, place, get(rows.indices, at))
        put(out.shares, place, get(rows.values, at) ** 2 / mass if mass > 0 else 0.0)


def _total(shares: Array) -> float:
    total = 0.0
    for at in range(shares.size):
        total += get(shares, at)
    return total


@Kernel
def describe(rows: ByRarity, levels: Array, signatures: Array, lightest: Array) -> None:
    for n in range(lightest.size):
        start, stop = get(rows.starts, n), get(rows.starts, n + 1)
        _write_signature(rows.columns[start:stop], signatures[n])
        before = 1 - _total(rows.shares[start:stop])
        least = 1.0
        for at in range(start, stop):
            put(levels, at, min(int(before * LEVELS), LEVELS - 1))
            before += get(rows.shares, at)
            least = min(least, get(rows.shares, at))
        put(lightest, n, least)


@cache
def floor_of(score: Function) -> Function:
    def floor(u: float, v: float, sign: float, constants: Array) -> float:
        aa = 1 / min(max(u, 0.0) + _ROUNDING, 1.0)
        bb = 1 / min(max(v, 0.0) + _ROUNDING, 1.0)
        best = sign * score(1.0, 1.0, 1.0, constants)
        return max(sign * score(1.0, aa, bb, constants) - _ROUNDING, best)

    return floor


@cache
def search_kernel(pair: Function, score: Function) -> Kernel:
    floor = floor_of(score)

    def weigh(columns: Array, shares: Array, bit_shares: Array, least_lost: Array) -> None:
        """Writes each bit's share, and for each n a share that any n columns hold at least."""
        for bit in range(64 * WORDS):
            put(bit_shares, bit, 0.0)
        least = 1.0
        for at in range(columns.size):
            bit = _bit(get(columns, at))
            least = min(least, get(shares, at))
            put(bit_shares, bit, get(bit_shares, bit) + get(shares, at))
            put(least_lost, columns.size - at, least)
        put(least_lost, 0, 0.0)
        for count in range(columns.size):
            put(least_lost, count + 1, get(least_lost, count + 1) + get(least_lost, count))

    def lost(signature: Array, other: Array, bit_shares: Array) -> float:
        total = 0.0
        for word in range(WORDS):
            bits = get(signature, word) & ~get(other, word)
            while bits:
                total += get(bit_shares, 64 * word + trailing_zeros(bits))
                bits &= bits - 1
        return total

    def offer_pair(
        a: Row, b: Row, row: int, item: int, context: Context, collector: Collector
    ) -> None:
        spend(collector, 50 + 4 * (a.indices.size + b.indices.size))
        offer(collector, row, item, collector.sign * pair(a, b, context))

    def search_prefixes(
        ranked: ByRarity,
        postings: Postings,
        left: Any,
        right: Any,
        context: Context,
        room: Room,
        collector: Collector,
    ) -> None:
        signature, bit_shares, least_lost, seen = room
        sign, constants = collector.sign, context.constants
        unrelated = sign * score(0.0, 1.0, 1.0, constants)
        both_empty = sign * score(0.0, 0.0, 0.0, constants)
        for n in range(ranked.starts.size - 1):
            row = collector.top + n
            start, stop = get(ranked.starts, n), get(ranked.starts, n + 1)
            a = row_at(left, row)
            first = first_column(collector, row)
            if not (a.note > 0 or (a.note == 0 and both_empty == both_empty)):
                continue  # all of its scores are NaN
            columns, shares = ranked.columns[start:stop], ranked.shares[start:stop]
            _write_signature(columns, signature)
            weigh(columns, shares, bit_shares, least_lost)
            own = load(signature, 0, zeros(int64, WORDS))
            rest = whole = _total(shares)
            level, most_lost = LEVELS - 1, columns.size
            spend(collector, 300 + 40 * columns.size)
            for entry in range(columns.size):
                limit, column = limit_of(collector, row), get(columns, entry)
                while level >= 0 and floor(rest, 1 - level / LEVELS, sign, constants) > limit:
                    can_skip = floor(rest, 1 - (level - _SKIPPED) / LEVELS, sign, constants) > limit
                    level -= 1 + can_skip * _SKIPPED
                if level < 0:
                    break
                while floor(whole - get(least_lost, most_lost), 1.0, sign, constants) > limit:
                    most_lost -= 1
                at = begin = get(postings.starts, column)
                while at < get(postings.starts, column + 1) and get(postings.levels, at) <= level:
                    item = get(postings.items, at)
                    at += 1
                    other = load(postings.signatures, item * WORDS, own)
                    if (sum_lanes(popcount(own & ~other)) > most_lost) | (item < first):
                        continue
                    if get(seen, item) == n + 1:
                        continue
                    put(seen, item, n + 1)
                    u = min(rest, whole - lost(signature, postings.signatures[item], bit_shares))
                    v = 1 - max(
                        get(postings.levels, at - 1) / LEVELS,
                        sum_lanes(popcount(other & ~own)) * get(postings.lightest, item),
                    )
                    spend(collector, 60)
                    if wants(collector, row, item, floor(u, v, sign, constants)):
                        offer_pair(a, row_at(right, item), row, item, context, collector)
                spend(collector, 4 * (at - begin))
                rest -= get(shares, entry)

            # Only rows that share no column are left.
            if a.note == 0:
                for at in range(postings.empty.size):
                    item = get(postings.empty, at)
                    if not wants(collector, row, item, both_empty):
                        break
                    put(seen, item, n + 1)
                    offer(collector, row, item, both_empty)
            for item in range(first, seen.size):
                if not wants(collector, row, item, unrelated):
                    break
                if get(seen, item) != n + 1:
                    offer_pair(a, row_at(right, item), row, item, context, collector)

    return Kernel(search_prefixes)
