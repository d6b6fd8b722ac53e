"""The totals of a few rows of small integers against a panel. They are exact, so need no runs."""

from functools import cache
from typing import Any

from howfar.shapes.dense.tile_loops import ROWS, stepper
from howfar.simd.primitives import (
    Array,
    Function,
    add_matrix_product,
    clear_matrix,
    load,
    load_matrix,
    several,
    store_matrix,
    zeros,
)

SIDE = 16
"""Of a matrix register, in words."""
BAND = 2 * SIDE
"""The rows that the matrix registers take at once."""


def _multiply_band(rows: Array, top: int, panel: Array, out: Array) -> None:
    """As far as the rows fill whole registers. Four hold totals, and two each of the sides."""
    length, width = panel.shape
    for first in range(0, width, BAND):
        clear_matrix(0)
        clear_matrix(1)
        clear_matrix(2)
        clear_matrix(3)
        for k in range(0, length - SIDE + 1, SIDE):
            load_matrix(4, rows, top * length + k, length)
            load_matrix(6, panel, k * width + first, width)
            add_matrix_product(0, 4, 6)
            load_matrix(7, panel, k * width + first + SIDE, width)
            add_matrix_product(1, 4, 7)
            load_matrix(5, rows, (top + SIDE) * length + k, length)
            add_matrix_product(2, 5, 6)
            add_matrix_product(3, 5, 7)
        store_matrix(0, out, first, width)
        store_matrix(1, out, first + SIDE, width)
        store_matrix(2, out, SIDE * width + first, width)
        store_matrix(3, out, SIDE * width + first + SIDE, width)


@cache
def integer_fold(add: Function, width: int, by_matrices: bool) -> Function:
    """Like `panel_fold`, by `add(total, x, y)`.

    `by_matrices`, the first rows of a band leave the totals of all of it in `band`, for the others.
    The kernel must have claimed the registers, which takes too long to do for each band.
    """
    step = stepper(
        lambda x, y, weight, constants: (x, y),
        lambda total, sides: add(total, sides[0], sides[1]),
        False,
        width,
    )

    def fold(rows: Array, row: int, panels: Array, column: int, band: Array) -> Any:
        totals = several(zeros(panels.dtype, width), ROWS)
        start, length = 0, rows.shape[1]
        in_band, last_of_band = row & (BAND - 1), row | (BAND - 1)
        if by_matrices and length >= SIDE and last_of_band < len(rows):
            if in_band == 0:
                _multiply_band(rows, row, panels[column // width], band)
            totals = load(band, in_band * width, totals)
            start = length & -SIDE
        for k in range(start, length):
            totals = step(totals, k, (rows, row, panels, column, rows, 0))
        return totals

    return fold
