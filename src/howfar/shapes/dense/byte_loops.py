"""The parts of the tile loop for int8 and uint8 vectors, whose sums are exact."""

from functools import cache
from typing import Any

from numpy import float64, int32

from howfar.compiler import Kernel
from howfar.shapes.dense.tile_loops import integer_fold
from howfar.simd.primitives import (
    Array,
    Function,
    Lanes,
    byte_distances,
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


@Kernel
def copy_shifted(items: Array, shift: int, out: Array, sums: Array, squares: Array) -> None:
    """Adds `shift` to each number. `out` has longer rows, which get zeros, and a few to spare."""
    count, dimensions = items.shape
    for i in range(count):
        total = squared = zeros(int32, COPIED_AT_ONCE)
        for k in range(0, out.shape[1], COPIED_AT_ONCE):
            x = load_up_to(items, i * dimensions + k, dimensions - k, total)
            total, squared = total + x, squared + x * x
            store(out, i * out.shape[1] + k, where(lane_numbers(x) < dimensions - k, x + shift, 0))
        put(sums, i, sum_lanes(total))
        put(squares, i, sum_lanes(squared))


@Kernel
def interleave(words: Array, panels: Array) -> None:
    width = panels.shape[2]
    for n in range(len(words) // width):
        transposed(words[n * width : (n + 1) * width], panels[n])


def add_distances(total: Lanes, x: Lanes, y: Lanes) -> Lanes:
    return total + byte_distances(x, y)


@cache
def unshifted_fold(add: Function, width: int) -> Function:
    """A fold for `tile_kernel`, whose weights are what the shifts take from rows and columns."""
    fold = integer_fold(add, width)

    def totals(source: Any) -> Any:
        rows, i, panels, j, (own, theirs), _ = source
        a, b, c, d = fold(rows, i, panels, j)
        more = load(theirs, j, a)
        a, b = a + more + get(own, i), b + more + get(own, i + 1)
        return a, b, c + more + get(own, i + 2), d + more + get(own, i + 3)

    return totals


@cache
def finished_as_floats(score: Function) -> Function:
    def finish(total: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
        values = score(convert(convert(total, int32), float64), aa, bb, constants)
        return values, values == values

    return finish
