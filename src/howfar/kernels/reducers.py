"""What becomes of a tile of values, whichever metric made it.

Searches rank by *keys*, where lower is better: distances, or negated similarities. Each row keeps
its best pairs in a max-heap of (key, column), so ties go to the lowest column.
"""

from math import inf
from typing import Any

from howfar.kernels.jit import Kernel
from howfar.kernels.simd import (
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
    transpose_square,
    zeros,
)

NOBODY = 2**63 - 1
"""The column of an empty place in a heap, which ranks after every real one."""

_SIFTED_AT_ONCE = 32
_SQUARE = 4


def is_worse(key: float, column: int, other_key: float, other_column: int) -> bool:
    return (key > other_key) | ((key == other_key) & (column > other_column))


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
        return start, like != like
    return start, ~(load_up_to(values, start, values.size - start, like) * sign > cutoff)


@Kernel
def sift(
    tile: Array,
    left: int,
    diagonal: int,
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
    whose tops lower the limits. Columns must come in ascending order, and the `skipped` columns
    that end at `row + diagonal` are left out.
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
            # Twice the slack covers its being measured from the value, not from the limit.
            cutoff = limit + (2 * (relative * abs(limit) + absolute) if relative else absolute)
            if not (relative or absolute) and cutoff == worst and abs(worst) < inf:
                # Exact ties lose, and can be most of a tile.
                cutoff = first_lane(previous_float(splat(worst, like)))
            start, hits = _next_hits(tile[row], start + _SIFTED_AT_ONCE, sign, cutoff, like)
            if start >= width:
                break
            bits = lane_bits(hits) & (1 << min(width - start, _SIFTED_AT_ONCE)) - 1
            while bits:
                at = start + trailing_zeros(bits)
                bits &= bits - 1
                key = get(tile, row * width + at) * sign
                slack = relative * abs(key) + absolute if relative else absolute
                lowest, highest = key - slack, key + slack
                # A tie with k earlier columns loses, but an infinite top may be an empty place.
                beaten = lowest > limit or lowest >= worst != inf
                if beaten or 0 <= row + diagonal - left - at < skipped:
                    continue
                put(found, 2 * count, row)
                put(found, 2 * count + 1, left + at)
                put(found_floors, count, lowest)
                count += 1
                if k and highest < worst:
                    replace_worst(ceilings[row], ceiling_columns[row], k, highest, left + at)
                    worst = get(ceilings, row * k)
                    limit = min(limit, worst)
        put(limits, row, limit)
    return count


@Kernel
def sort_heaps(best_keys: Array, best_columns: Array) -> None:
    for row in range(len(best_keys)):
        keys, columns = best_keys[row], best_columns[row]
        for size in range(keys.size - 1, 0, -1):
            key, column = get(keys, size), get(columns, size)
            put(keys, size, get(keys, 0))
            put(columns, size, get(columns, 0))
            replace_worst(keys, columns, size, key, column)


@Kernel
def mirror(matrix: Array, top: int, bottom: int, left: int, right: int) -> None:
    """Copy the part of a tile that is above the diagonal to its place below."""
    size = len(matrix)
    for j in range(left, right, _SQUARE):
        for i in range(top, min(bottom, j + _SQUARE), _SQUARE):
            if i + _SQUARE <= min(bottom, j) and j + _SQUARE <= right:
                transpose_square(matrix, i * size + j, size, matrix, j * size + i, size, _SQUARE)
                continue
            for column in range(j, min(j + _SQUARE, right)):
                for row in range(i, min(i + _SQUARE, bottom, column)):
                    put(matrix, column * size + row, get(matrix, row * size + column))


@Kernel
def condense(tile: Array, top: int, left: int, size: int, out: Array) -> None:
    """Copy the part of a tile that is above the diagonal into SciPy's condensed form."""
    height, width = tile.shape
    for row in range(height):
        i = top + row
        start = i * (2 * size - i - 3) // 2 - 1 + left
        for column in range(max(0, i + 1 - left), width):
            put(out, start + column, get(tile, row * width + column))
