"""The parts of the tile loop for int8 and uint8 vectors, whose sums are exact."""

from functools import cache
from typing import Any, NamedTuple

from numpy import int32

from howfar.compiler import Kernel
from howfar.shapes.dense.integer_loops import integer_fold
from howfar.simd.primitives import (
    Array,
    Function,
    Lanes,
    byte_distances,
    claim_matrices,
    convert,
    get,
    lane_numbers,
    load,
    load_up_to,
    put,
    store,
    sum_lanes,
    where,
    zeros,
)
from howfar.simd.transposing import transposed

COPIED_AT_ONCE = 32


class Shift(NamedTuple):
    """What is added to one side's numbers, and how an item makes up for that in its totals."""

    amount: int
    per_sum: int
    per_square: int
    constant: int


class Packed(NamedTuple):
    rows: Array
    """Whole words long, and with a few rows to spare."""
    words: Array
    """The same memory."""
    panels: Array
    """Empty for the rows of a tile."""
    added: Array
    squares: Array


@Kernel
def pack(items: Array, shift: Shift, out: Packed) -> None:
    count, dimensions = items.shape
    length, width = out.rows.shape[1], out.panels.shape[2]
    for i in range(count):
        total = squared = zeros(int32, COPIED_AT_ONCE)
        for k in range(0, length, COPIED_AT_ONCE):
            x = load_up_to(items, i * dimensions + k, dimensions - k, total)
            total, squared = total + x, squared + x * x
            shifted = where(lane_numbers(x) < dimensions - k, x + shift.amount, 0)
            store(out.rows, i * length + k, shifted)
        added = sum_lanes(total) * shift.per_sum + sum_lanes(squared) * shift.per_square
        put(out.added, i, added + shift.constant)
        put(out.squares, i, sum_lanes(squared))
    if not out.panels.size:
        return
    for first in range(0, count, width):
        transposed(out.words[first : first + width], out.panels[first // width])


def add_distances(total: Lanes, x: Lanes, y: Lanes) -> Lanes:
    return total + byte_distances(x, y)


@cache
def adjusted_fold(add: Function, factor: int, width: int, by_matrices: bool) -> Function:
    """A fold for `tile_kernel`, whose weights are what each row and each column adds to a total.

    After those comes room for a band's totals with each panel.
    """
    fold = integer_fold(add, width, by_matrices)

    def totals(source: Any) -> Any:
        rows, i, panels, j, (own, theirs, bands), _ = source
        if by_matrices and i + j == 0:
            claim_matrices()
        a, b, c, d = fold(rows, i, panels, j, bands[j // width])
        more = load(theirs, j, a)
        return (
            a * factor + more + get(own, i),
            b * factor + more + get(own, i + 1),
            c * factor + more + get(own, i + 2),
            d * factor + more + get(own, i + 3),
        )

    return totals


@cache
def finished_as_floats(score: Function, dtype: Any) -> Function:
    real = dtype.type

    def finish(total: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
        values = score(convert(convert(total, int32), real), aa, bb, constants)
        return values, values == values

    return finish
