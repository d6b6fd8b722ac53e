"""The GPU's loops that fold pairs of rows into totals."""

from functools import cache
from math import isqrt
from typing import Any

import numpy as np
from numba import cuda

from howfar.engines.cuda.device import SIMULATED, on_device, unsigned
from howfar.engines.cuda.launching import THREADS, Launcher
from howfar.simd.primitives import Array, Function

_SIDE = isqrt(THREADS)
_EACH = 8
_SQUARE = _SIDE * _EACH

LANES = 2 if SIMULATED else 8
"""The threads that share a listed pair. Eight float32 are the least that memory delivers."""


def tile_threads(rows: int, columns: int) -> int:
    return -(-rows // _SQUARE) * -(-columns // _SQUARE) * THREADS


def _slot(thread: int, n: int) -> int:
    """Where a thread's n-th item lies in shared memory: in fours, which one instruction reads."""
    return (n >> 2) * 4 * _SIDE + thread * 4 + (n & 3)


@cache
def tile_totals(term: Function, combine: Function, real: Any, stored: Any) -> Launcher:
    """A block takes a square of pairs, and each thread keeps 8 × 8 totals in registers."""
    term, combine, slot = (on_device(function, real) for function in (term, combine, _slot))
    side, each, square = _SIDE, _EACH, _SQUARE
    padded = square + 4  # so that neighbouring threads write to different banks

    def fold_square(
        left: Array, right: Array, weights: Array, constants: Array, out: Array
    ) -> None:
        xs = cuda.shared.array((side, padded), stored)
        ys = cuda.shared.array((side, padded), stored)
        totals = cuda.local.array((each, each), real)
        thread = cuda.threadIdx.x & side * side - 1  # tells the compiler its range
        down, across = thread // side, thread % side
        (rows, columns), dimensions = out.shape, left.shape[1]
        squares_across = (columns + square - 1) // square
        squares = (rows + square - 1) // square * squares_across
        for n in range(cuda.blockIdx.x, squares, cuda.gridDim.x):
            top, first = n // squares_across * square, n % squares_across * square
            for i in range(each):
                for j in range(each):
                    totals[i, j] = 0
            for start in range(0, dimensions, side):
                at = unsigned(min(start + across, dimensions - 1))
                for i in range(each):
                    item = down + i * side
                    xs[across, slot(down, i)] = left[unsigned(min(top + item, rows - 1)), at]
                    ys[across, slot(down, i)] = right[unsigned(min(first + item, columns - 1)), at]
                cuda.syncthreads()
                # A `range` would count in 64 bits, and cost a fifth more instructions.
                k, depth = np.uint32(0), np.uint32(min(side, dimensions - start))
                while k < depth:
                    weight = weights[unsigned(start) + k]
                    for i in range(each):
                        for j in range(each):
                            x, y = xs[k, slot(down, i)], ys[k, slot(across, j)]
                            totals[i, j] = combine(totals[i, j], term(x, y, weight, constants))
                    k = np.uint32(k + 1)
                cuda.syncthreads()
            for i in range(each):
                for j in range(each):
                    row, column = top + down + i * side, first + across + j * side
                    if row < rows and column < columns:
                        out[unsigned(row), unsigned(column)] = totals[i, j]

    in_32_bits = np.dtype(real).itemsize == np.dtype(stored).itemsize == 4
    return Launcher(fold_square, blocks_at_once=2 if in_32_bits else 1)


@cache
def listed_totals(term: Function, combine: Function, then: Function, real: Any) -> Launcher:
    """`then(total)` for each listed pair."""
    term, combine, then = (on_device(function, real) for function in (term, combine, then))
    threads, lanes, pairs_a_block = THREADS, LANES, THREADS // LANES

    def fold_listed(
        left: Array,
        right: Array,
        weights: Array,
        constants: Array,
        rows: Array,
        columns: Array,
        out: Array,
    ) -> None:
        parts, thread = cuda.shared.array(threads, real), cuda.threadIdx.x
        step = cuda.gridDim.x * pairs_a_block
        for first in range(cuda.blockIdx.x * pairs_a_block, out.size, step):
            n, total = min(first + thread // lanes, out.size - 1), real(0)
            a, b = left[rows[n]], right[columns[n]]
            for k in range(thread % lanes, len(a), lanes):
                at = unsigned(k)
                total = combine(total, term(real(a[at]), real(b[at]), weights[at], constants))
            parts[thread] = total
            cuda.syncthreads()
            if thread % lanes == 0:
                for other in range(1, lanes):
                    total = combine(total, parts[thread + other])
                out[n] = then(total)
            cuda.syncthreads()

    return Launcher(fold_listed, blocks_at_once=4)
