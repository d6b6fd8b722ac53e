"""Tiles of int8 and uint8 vectors, in integers."""

from typing import Any, NamedTuple

import numpy as np

from howfar.search.comparison import DOUBLE, Fill, Tiling
from howfar.shapes.dense import byte_loops
from howfar.shapes.dense.formula import ByteForm
from howfar.shapes.dense.packing import SHORTS, Packing, byte_packing
from howfar.shapes.dense.plan import aligned_empty, round_up, tile_shape
from howfar.shapes.dense.tile_loops import panel_width, tile_kernel
from howfar.simd.cpu import cpu
from howfar.simd.primitives import Function

_MOST_DIMENSIONS = (2**31 - 1) // 255**2
"""Longer vectors' sums could wrap, so they take the tiles of floats."""


class _Layout(NamedTuple):
    integer: Any
    word: Any
    add: Function
    left_shift: int
    right_shift: int
    cost: float
    """Roughly the nanoseconds for one dimension of a pair."""


def _layout(left: np.ndarray, right: np.ndarray, form: ByteForm) -> _Layout:
    if not form.of_products:
        shift = 128 * (left.dtype == np.int8)
        cost = 0.25 / cpu().register_bytes
        return _Layout(np.uint8, np.int64, byte_loops.add_distances, shift, shift, cost)
    packing: Packing = (cpu().byte_dot and byte_packing()) or SHORTS
    # Bytes are shifted into the range that the instruction reads on each side.
    x, y = (-128 * (side.dtype == np.uint8 and packing is not SHORTS) for side in (left, right))
    return _Layout(packing.integer, np.int32, packing.add, x, y + packing.bias, packing.cost)


def suits_bytes(left: np.ndarray, right: np.ndarray, form: ByteForm) -> bool:
    alike = form.of_products or left.dtype == right.dtype
    return alike and left.shape[1] <= _MOST_DIMENSIONS


def byte_tiling(left: np.ndarray, right: np.ndarray, form: ByteForm, constants: Any) -> Tiling:
    integer, word, add, left_shift, right_shift, cost = _layout(left, right, form)
    dimensions, panel = left.shape[1], panel_width(word().itemsize)
    length = round_up(dimensions, word().itemsize // integer().itemsize)
    height, width = tile_shape(len(left), len(right), length * integer().itemsize, panel)
    fold = byte_loops.unshifted_fold(add, panel)
    kernel = tile_kernel(fold, byte_loops.finished_as_floats(form.score), panel)

    def copied(items: np.ndarray, shift: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """In words, with each item's sum and its sum of squares. Sums of differences are zero."""
        count = round_up(len(items), panel)
        out = np.empty((count + byte_loops.COPIED_AT_ONCE // length + 1, length), integer)
        sums, squares = np.zeros(count, np.int32), np.ones(count)
        byte_loops.copy_shifted(items, shift, out, sums, squares)
        return out[:count].view(word), sums * form.of_products, squares

    def prepare(strip: range) -> Fill:
        # Σxy = Σ(x + s)(y + t) − tΣx − sΣy − st·dimensions
        words, sums, row_notes = copied(left[strip.start : strip.stop], left_shift)
        own = -right_shift * (sums + left_shift * dimensions * form.of_products)
        panels = aligned_empty(width * words.shape[1], words.dtype).reshape(
            -1, words.shape[1], panel
        )
        room = np.empty(panel), np.empty(1 + len(strip) * width, np.int64)

        def fill(rows: range, columns: range, out: np.ndarray, top: int, first: int) -> np.ndarray:
            items, sums, notes = copied(right[columns.start : columns.stop], right_shift)
            byte_loops.interleave(items, panels)
            sides = words, row_notes, len(rows), panels, notes, len(columns)
            corner = top * out.shape[1] + first
            count = kernel(*sides, (own, -left_shift * sums), constants, *room, out, corner)
            return room[1][1 : 1 + count]

        return fill

    cost = 0.6 + cost * dimensions * (1 + panel / len(right) + 64 / len(left))
    return Tiling(prepare, height, width, cost, DOUBLE, form.error_bound)
