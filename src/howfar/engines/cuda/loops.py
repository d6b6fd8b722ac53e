"""The GPU's loops. Totals are finished in a pass of their own, so the vendor may make them."""

from functools import cache
from math import nan
from typing import Any

import numpy as np
from numba import cuda

from howfar.engines.cuda.device import SIMULATED, Launcher, on_device
from howfar.shapes.alignment.edit_loops import Alignment, rise
from howfar.simd.primitives import Array, Function

# The simulator starts a Python thread for each of the GPU's.
_SIDE, THREADS = (2, 4) if SIMULATED else (16, 256)
_EACH, _DEPTH = 8, 16
TILE = _SIDE * _EACH
_MOST_BLOCKS = 1 if SIMULATED else 4096


def strided_grid(size: int) -> tuple[int]:
    """For a kernel whose threads each take every so-manyth element."""
    return (min(-(-size // THREADS), _MOST_BLOCKS),)


@cache
def tile_totals(term: Function, combine: Function, real: Any, stored: Any) -> Launcher:
    """A block takes a square of pairs, and each thread keeps 8 × 8 totals in registers."""
    term, combine = on_device(term, real), on_device(combine, real)
    side, each, depth, tile, padded = _SIDE, _EACH, _DEPTH, TILE, TILE + 1

    def fold_tiles(left: Array, right: Array, weights: Array, constants: Array, out: Array) -> None:
        xs = cuda.shared.array((depth, padded), stored)
        ys = cuda.shared.array((depth, padded), stored)
        totals = cuda.local.array((each, each), real)
        across, down = cuda.threadIdx.x, cuda.threadIdx.y
        top, first, dimensions = cuda.blockIdx.y * tile, cuda.blockIdx.x * tile, left.shape[1]
        for i in range(each):
            for j in range(each):
                totals[i, j] = 0
        for start in range(0, dimensions, depth):
            for at in range(down * side + across, depth * tile, side * side):
                item, k = at // depth, at % depth
                column = min(start + k, dimensions - 1)
                xs[k, item] = left[min(top + item, left.shape[0] - 1), column]
                ys[k, item] = right[min(first + item, right.shape[0] - 1), column]
            cuda.syncthreads()
            for k in range(min(depth, dimensions - start)):
                weight = weights[start + k]
                for i in range(each):
                    for j in range(each):
                        found = term(
                            xs[k, down + i * side], ys[k, across + j * side], weight, constants
                        )
                        totals[i, j] = combine(totals[i, j], found)
            cuda.syncthreads()
        for i in range(each):
            for j in range(each):
                row, column = top + down + i * side, first + across + j * side
                if row < out.shape[0] and column < out.shape[1]:
                    out[row, column] = totals[i, j]

    return Launcher(fold_tiles, (side, side))


@cache
def listed_totals(term: Function, combine: Function, real: Any, stored: Any) -> Launcher:
    term, combine = on_device(term, real), on_device(combine, real)

    def fold_listed(
        left: Array,
        right: Array,
        weights: Array,
        constants: Array,
        rows: Array,
        columns: Array,
        out: Array,
    ) -> None:
        for n in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            total, i, j = real(0), rows[n], columns[n]
            for k in range(left.shape[1]):
                total = combine(
                    total, term(stored(left[i, k]), stored(right[j, k]), weights[k], constants)
                )
            out[n] = total

    return Launcher(fold_listed, (THREADS,))


@cache
def finished(finish: Function, real: Any, two_totals: bool) -> Launcher:
    """Turns totals into scores where they lie, or into NaN where they are not sound.

    With a `width` they are a tile's, and without one each has its own two notes.
    """
    finish = on_device(finish, real)
    paired = on_device((lambda a, b: (a, b)) if two_totals else lambda a, b: a, real)

    def finish_all(
        totals: Array,
        seconds: Array,
        row_notes: Array,
        column_notes: Array,
        width: int,
        constants: Array,
    ) -> None:
        for n in range(cuda.grid(1), totals.size, cuda.gridsize(1)):
            i, j = (n // width, n % width) if width else (n, n)
            score, sound = finish(
                paired(totals[n], seconds[n if two_totals else 0]),
                row_notes[i],
                column_notes[j],
                constants,
            )
            totals[n] = score if sound else nan

    return Launcher(finish_all, (THREADS,))


@cache
def mapped(function: Function, real: Any) -> Launcher:
    function = on_device(function, real)

    def map_all(values: Array) -> None:
        for n in range(cuda.grid(1), values.size, cuda.gridsize(1)):
            values[n] = function(values[n])

    return Launcher(map_all, (THREADS,))


_CARRIES = {
    1: (lambda bits: bits << 63, lambda carry: carry >> 63 & 1),
    2: (
        lambda bits: (bits << 63, bits >> 1 << 63),
        lambda carry: carry[0] >> 63 & 1 | carry[1] >> 62 & 2,
    ),
}
"""By their number: from a byte to the carries' top bits, and back."""


@cache
def edit_counts(alignment: Alignment, longest_text: int) -> Launcher:
    """A thread for each pair. `matches` has each row's bits, by stripe and by code."""
    start, step, slopes, unpacked, packed, risen = (
        on_device(function, np.float64)
        for function in (*alignment[:3], *_CARRIES[alignment.carries], rise)
    )
    whole, byte = np.int64, np.uint8

    def count_edits(
        matches: Array, lengths: Array, texts: Array, text_starts: Array, out: Array
    ) -> None:
        carries = cuda.local.array(longest_text, byte)
        for n in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            row, column = n // out.shape[1], n % out.shape[1]
            first, length = text_starts[column], lengths[row]
            distance = size = text_starts[column + 1] - first
            for top in range(0, length, 64):
                state = start(whole(0))
                for j in range(size):
                    carry = unpacked(whole(carries[j]) if top else whole(0))
                    state, carry = step(state, matches[row, top >> 6, texts[first + j]], carry)
                    if top + 64 < length:
                        carries[j] = packed(carry)
                rows = whole(-1) if length - top >= 64 else ~(whole(-1) << length - top)
                distance += risen(slopes(state), rows)
            out[row, column] = distance

    return Launcher(count_edits, (THREADS,))
