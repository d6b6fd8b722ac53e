"""Picks the best of whole rows of values, which beats a heap when a fair share of them is wanted.

A row's *shortlist* has the columns, ascending, whose keys may pass a limit and be among its k best.
"""

from functools import cache
from math import inf, nan
from typing import Any, NamedTuple

from numpy import float64, int64

from howfar.compiler import Kernel
from howfar.compiler.foreign import address_of, array_at
from howfar.search.selection import NOBODY, error_at, is_skipped, is_worse, widened
from howfar.simd.primitives import (
    Array,
    Function,
    get,
    highest_lane,
    lane_bits,
    load,
    load_up_to,
    popcount,
    put,
    splat,
    store,
    trailing_zeros,
    where,
    zeros,
)
from howfar.simd.scratch import wipe

_AT_ONCE = 16
_GROUPS_PER_NEIGHBOUR = 4
_MOST_HALVINGS = 12
_FEW = 16


def _count_up_to(lows: Array, bound: float) -> int:
    like = zeros(float64, _AT_ONCE)
    count = 0
    for at in range(0, lows.size, _AT_ONCE):
        count += popcount(lane_bits(load(lows, at, like) <= bound))
    return count


def _bound(values: Array, sign: float, k: int, room: Array) -> float:
    """A key that k or a few more reach: about the k-th among the lowest of some groups of them."""
    like = zeros(values.dtype, _AT_ONCE)
    whole = values.size & -_AT_ONCE
    if k >= whole - whole // 8:
        return inf
    groups = (_GROUPS_PER_NEIGHBOUR * k + _AT_ONCE - 1) & -_AT_ONCE
    lows = room[: min(whole, groups)]
    least, most = splat(inf, like), splat(-inf, like)
    for group in range(0, lows.size, _AT_ONCE):
        lowest = splat(inf, like)
        at = group
        while at < whole:
            keys = load(values, at, like) * sign
            lowest = where(keys < lowest, keys, lowest)
            at += lows.size
        store(lows, group, lowest)
        least = where(lowest < least, lowest, least)
        most = where((lowest > most) & (lowest < inf), lowest, most)
    low, high = -float64(highest_lane(-least)), float64(highest_lane(most))
    if _count_up_to(lows, high) < k:
        return inf
    if _count_up_to(lows, low) >= k:
        return low
    for _ in range(_MOST_HALVINGS):
        middle = (low + high) / 2
        count = _count_up_to(lows, middle)
        low, high = where(count < k, middle, low), where(count < k, high, middle)
        if k <= count <= k + k // 8:
            break
    return high


def _shortlist(
    values: Array,
    own: int,
    sign: float,
    cutoff: float,
    skipped: int,
    approximate: bool,
    k: int,
    keys: Array,
    columns: Array,
) -> int:
    """Writes the shortlist of row number `own`, and gives its length."""
    like = zeros(values.dtype, _AT_ONCE)
    count = 0
    for start in range(0, values.size, _AT_ONCE):
        some = load_up_to(values, start, values.size - start, like) * sign
        present = (1 << min(values.size - start, _AT_ONCE)) - 1
        bits = lane_bits(~(some > cutoff)) & present
        while bits:
            at = start + trailing_zeros(bits)
            bits &= bits - 1
            key = get(values, at) * sign
            put(keys, count, key)
            put(columns, count, at)
            # A tie with k earlier columns loses.
            passes = approximate | (key < cutoff) | ((key == cutoff) & (count < k))
            count += passes & (not is_skipped(own, at, skipped))
    return count


def _shell_pass(keys: Array, columns: Array, start: int, stop: int, gap: int) -> None:
    for n in range(start + gap, stop):
        key, column, at = get(keys, n), get(columns, n), n
        while at >= start + gap and is_worse(
            get(keys, at - gap), get(columns, at - gap), key, column
        ):
            put(keys, at, get(keys, at - gap))
            put(columns, at, get(columns, at - gap))
            at -= gap
        put(keys, at, key)
        put(columns, at, column)


def _bucket(key: float, low: float, scale: float, buckets: int) -> int:
    place = (key - low) * scale
    return int(where(place < buckets - 1, where(place > 0.0, place, 0.0), buckets - 1.0))


def _nearly_sort(
    keys: Array, columns: Array, out_keys: Array, out_columns: Array, ends: Array
) -> None:
    """A bucket sort, with coarse passes of Shell sort in any crowded buckets."""
    buckets = 2 * keys.size
    low, high = inf, -inf
    total = 0.0
    for n in range(keys.size):
        key = where(get(keys, n) < inf, get(keys, n), get(keys, 0))
        low, high = where(key < low, key, low), where(key > high, key, high)
        total += key
    # Keys far below the mean are rare, so they share the first bucket.
    low = max(low, high - 5 * (high - total / keys.size))
    scale = where(high > low, (buckets - 1) / (high - low), 0.0)
    wipe(ends, buckets + 1)
    for n in range(keys.size):
        bucket = _bucket(get(keys, n), low, scale, buckets) + 1
        put(ends, bucket, get(ends, bucket) + 1)
    so_far = fullest = 0
    for bucket in range(buckets + 1):
        so_far += get(ends, bucket)
        fullest = max(fullest, get(ends, bucket))
        put(ends, bucket, so_far)
    for n in range(keys.size):
        bucket = _bucket(get(keys, n), low, scale, buckets)
        put(out_keys, get(ends, bucket), get(keys, n))
        put(out_columns, get(ends, bucket), get(columns, n))
        put(ends, bucket, get(ends, bucket) + 1)
    if fullest <= _FEW:
        return
    start = 0
    for bucket in range(buckets):
        gap = (get(ends, bucket) - start) // 4
        while gap >= _FEW // 4:
            _shell_pass(out_keys, out_columns, start, get(ends, bucket), gap | 1)
            gap = gap * 3 // 8
        start = get(ends, bucket)


def _rank(count: int, room: Array, places: Array, best_keys: Array, best_columns: Array) -> None:
    """Writes the best of a list whose keys start `room`, and whose columns start `places`."""
    keys, columns = room[:count], places[:count]
    width = room.size // 2
    if count > _FEW:
        _nearly_sort(keys, columns, room[width:], places[width:], places[width + count :])
        keys, columns = room[width:], places[width:]
    _shell_pass(keys, columns, 0, count, 1)
    for n in range(best_keys.size):
        put(best_keys, n, get(keys, n) if n < count else inf)
        put(best_columns, n, get(columns, n) if n < count else NOBODY)


@Kernel
def rank_scores(
    tile: Array,
    top: int,
    sign: float,
    limit: float,
    skipped: int,
    space: Array,
    best_keys: Array,
    best_columns: Array,
    as_result: bool,
) -> None:
    """The space is `space_to_rank` a row. `as_result` asks for `as_neighbors` too."""
    room, places = _room_and_places(space)
    k = best_keys.shape[1] + skipped
    for row in range(len(tile)):
        cutoff = min(limit, _bound(tile[row], sign, k, room))
        count = _shortlist(tile[row], top + row, sign, cutoff, skipped, False, k, room, places)
        _rank(count, room, places, best_keys[row], best_columns[row])
    if as_result:
        _as_neighbors(best_columns, best_keys, sign)


@Kernel
def shortlist(
    tile: Array,
    top: int,
    sign: float,
    limit: float,
    skipped: int,
    k: int,
    approximate: bool,
    relative: float,
    absolute: float,
    rows: Array,
    columns: Array,
    keys: Array,
) -> int:
    """Lists the rows' shortlists, with room for the whole tile. The errors are as for `sift`."""
    count = 0
    for row in range(len(tile)):
        bound = _bound(tile[row], sign, k + skipped, keys[count:]) if k else inf
        bound = min(limit, bound + error_at(bound, relative, absolute))
        cutoff = widened(bound, relative, absolute)
        listed = _shortlist(
            tile[row],
            top + row,
            sign,
            cutoff,
            skipped,
            approximate,
            NOBODY,
            keys[count:],
            columns[count:],
        )
        for n in range(count, count + listed):
            put(rows, n, top + row)
        count += listed
    return count


@Kernel
def rank_listed(
    rows: Array,
    columns: Array,
    keys: Array,
    top: int,
    sign: float,
    limit: float,
    space: Array,
    best_keys: Array,
    best_columns: Array,
    as_result: bool,
) -> None:
    """`rank_scores`, for shortlists that have been scored."""
    room, places = _room_and_places(space)
    at = 0
    for row in range(len(best_keys)):
        count = 0
        while at < rows.size and get(rows, at) == top + row:
            put(room, count, get(keys, at))
            put(places, count, get(columns, at))
            count += get(keys, at) <= limit
            at += 1
        _rank(count, room, places, best_keys[row], best_columns[row])
    if as_result:
        _as_neighbors(best_columns, best_keys, sign)


def _as_neighbors(columns: Array, keys: Array, sign: float) -> None:
    """Turns keys into scores, and empty places into -1 and NaN."""
    for n in range(keys.size):
        empty = get(columns, n) == NOBODY
        put(keys, n, where(empty, nan, get(keys, n) * sign))
        put(columns, n, where(empty, -1, get(columns, n)))


as_neighbors = Kernel(_as_neighbors)


class Columns(NamedTuple):
    numbers: Array
    """What each column is called in the result."""
    excluded: Array
    """1 for those that are not wanted. It is empty if there are none."""


def space_to_rank(count: int, k: int) -> int:
    """In float64, for so many pairs of a row and k earlier neighbours."""
    return 6 * (count + k) + 1


def _room_and_places(space: Array) -> Any:
    rest = space[space.size // 3 :]
    return space[: space.size // 3], array_at(address_of(rest), (rest.size,), int64)


def _rank_with_earlier(
    count: int, room: Array, places: Array, sign: float, best: Any, earlier: int
) -> None:
    """`best` is a row of neighbours. Its first `earlier` places hold another search's."""
    numbers, scores = best
    for n in range(earlier):
        put(room, count, sign * get(scores, n))
        put(places, count, get(numbers, n))
        count += get(numbers, n) >= 0
    _rank(count, room, places, scores, numbers)
    _as_neighbors(numbers, scores, sign)


@Kernel
def rank_heaps(
    keys: Array, columns: Array, numbers: Array, sign: float, space: Array, out: Any, earlier: int
) -> None:
    """Turns each row's heap into neighbours, which are known by their `numbers`."""
    room, places = _room_and_places(space)
    for row in range(len(keys)):
        count = 0
        for n in range(keys.shape[1]):
            if get(columns[row], n) != NOBODY:
                put(room, count, get(keys[row], n))
                put(places, count, get(numbers, get(columns[row], n)))
                count += 1
        _rank_with_earlier(count, room, places, sign, (out[0][row], out[1][row]), earlier)


@cache
def best_of_row(score: Function) -> Function:
    """Ranks a row of approximate values by `score(column, job)`, with any earlier neighbours."""

    def rank_row(
        values: Array, how: Any, columns: Columns, job: Any, space: Array, best: Any, earlier: int
    ) -> None:
        sign, limit, relative, absolute = how
        room, places = _room_and_places(space)
        bound = _bound(values, sign, best[0].size, room)
        bound = min(limit, bound + error_at(bound, relative, absolute))
        cutoff = widened(bound, relative, absolute)
        count = 0
        for n in range(_shortlist(values, 0, sign, cutoff, 0, True, NOBODY, room, places)):
            column = get(places, n)
            if not (columns.excluded.size and get(columns.excluded, column)):
                put(room, count, sign * score(column, job))
                put(places, count, get(columns.numbers, column))
                count += get(room, count) <= limit
        _rank_with_earlier(count, room, places, sign, best, earlier)

    return rank_row
