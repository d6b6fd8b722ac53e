"""Puts tiles into a matrix, or into its condensed form."""

import numpy as np

from howfar.compiler import Kernel
from howfar.simd.primitives import Array, get, put, transpose_square

_SQUARE = 4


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


def place(
    values: np.ndarray, rows: range, columns: range, size: int, out: np.ndarray, mirrored: bool
) -> None:
    """Copy a tile into a matrix of `size` items, or into its condensed form."""
    if out.ndim == 1:
        condense(values, rows.start, columns.start, size, np.asarray(out))
        return
    at = slice(rows.start, rows.stop), slice(columns.start, columns.stop)
    if not mirrored:
        out[at] = values
        return
    above = np.less_equal.outer(rows, columns)
    for target in (out, out.T):
        np.copyto(target[at], values, where=above)
