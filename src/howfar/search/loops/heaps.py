"""Keeps each row's best pairs in a max-heap of (key, column), and sifts tiles against them."""

from math import inf
from typing import Any

from howfar.compiler import Kernel
from howfar.search.selection import error_at, is_skipped, is_worse, widened
from howfar.simd.primitives import (
    Array,
    Lanes,
    any_lane,
    first_lane,
    get,
    lane_bits,
    load,
    load_up_to,
    previous_float,
    put,
    splat,
    trailing_zeros,
    zeros,
)

_SIFTED_AT_ONCE = 32


def replace_worst(keys: Array, columns: Array, size: int, key: float, column: int) -> None:
    hole = 0
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        if child + 1 < size:
            child += is_worse(
                get(keys, child + 1), get(columns, child + 1), get(keys, child), get(columns, child)
            )
        if not is_worse(get(keys, child), get(columns, child), key, column):
            break
        put(keys, hole, get(keys, child))
        put(columns, hole, get(columns, child))
        hole = child
    put(keys, hole, key)
    put(columns, hole, column)


def _next_hits(values: Array, start: int, sign: float, cutoff: float, like: Lanes) -> Any:
    """The next lanes from `start` on in which some key is not above the cutoff, and which are."""
    while start + _SIFTED_AT_ONCE <= values.size:
        if any_lane(~(load(values, start, like) * sign > cutoff)):
            break
        start += _SIFTED_AT_ONCE
    if start >= values.size:
        return start, like != like  # no lane
    return start, ~(load_up_to(values, start, values.size - start, like) * sign > cutoff)


@Kernel
def sift(
    tile: Array,
    left: int,
    top: int,
    skipped: int,
    sign: float,
    relative: float,
    absolute: float,
    floor: float,
    limits: Array,
    ceilings: Array,
    ceiling_columns: Array,
    found: Array,
    found_floors: Array,
    count: int,
) -> int:
    """Append to `found` each (row, column) whose true key might be within its row's limit.

    A key is within `relative * |key| + absolute` of the tile's value times `sign`, and never below
    `floor`; NaN says nothing about it. `ceilings` are heaps of the lowest upper bounds so far,
    whose tops lower the limits. Columns must come in ascending order. The tile's corner is at row
    `top` and column `left`.
    """
    like = zeros(tile.dtype, _SIFTED_AT_ONCE)
    height, width = tile.shape
    k = ceilings.shape[1]
    for row in range(height):
        limit = get(limits, row)
        worst = get(ceilings, row * k) if k else inf
        if worst <= floor:
            continue
        start = -_SIFTED_AT_ONCE
        while True:
            cutoff = widened(limit, relative, absolute)
            if not (relative or absolute) and cutoff == worst and abs(worst) < inf:
                # Exact ties lose, and can be most of a tile.
                cutoff = first_lane(previous_float(splat(worst, like)))
            start, hits = _next_hits(tile[row], start + _SIFTED_AT_ONCE, sign, cutoff, like)
            if start >= width:
                break
            present = (1 << min(width - start, _SIFTED_AT_ONCE)) - 1
            bits = lane_bits(hits) & present
            while bits:
                at = start + trailing_zeros(bits)
                bits &= bits - 1
                key = get(tile, row * width + at) * sign
                error = error_at(key, relative, absolute)
                lowest, highest = key - error, key + error
                # A tie with k earlier columns loses, but an infinite top may be an empty place.
                beaten = lowest > limit or (lowest >= worst and worst != inf)
                if beaten or is_skipped(top + row, left + at, skipped):
                    continue
                put(found, 2 * count, top + row)
                put(found, 2 * count + 1, left + at)
                put(found_floors, count, lowest)
                count += 1
                if k and highest < worst:
                    replace_worst(ceilings[row], ceiling_columns[row], k, highest, left + at)
                    worst = get(ceilings, row * k)
                    limit = min(limit, worst)
        put(limits, row, limit)
    return count


def sort_heap(keys: Array, columns: Array) -> None:
    for size in range(keys.size - 1, 0, -1):
        key, column = get(keys, size), get(columns, size)
        put(keys, size, get(keys, 0))
        put(columns, size, get(columns, 0))
        replace_worst(keys, columns, size, key, column)


@Kernel
def sort_heaps(best_keys: Array, best_columns: Array) -> None:
    for row in range(len(best_keys)):
        sort_heap(best_keys[row], best_columns[row])
