"""Swaps a matrix's rows and columns."""

from howfar.simd.primitives import Array, get, put, transpose_square

_SQUARE = 8


def transposed(tile: Array, out: Array) -> None:
    """As many of the tile's first rows as `out` has room for."""
    width, height = out.shape
    for i in range(0, height, _SQUARE):
        for j in range(0, width, _SQUARE):
            if i + _SQUARE <= height and j + _SQUARE <= width:
                transpose_square(tile, i * width + j, width, out, j * height + i, height, _SQUARE)
                continue
            for row in range(i, min(i + _SQUARE, height)):
                for column in range(j, min(j + _SQUARE, width)):
                    put(out, column * height + row, get(tile, row * width + column))
