"""Tiles of int8 and uint8 vectors, in integers."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from howfar.search.comparison import Fill, Tiling
from howfar.shapes.dense import byte_loops
from howfar.shapes.dense.byte_loops import Packed, Shift
from howfar.shapes.dense.formula import ByteForm
from howfar.shapes.dense.integer_loops import BAND, SIDE
from howfar.shapes.dense.packing import SHORTS, packing_of
from howfar.shapes.dense.plan import round_up, tile_shape, with_rescore_list
from howfar.shapes.dense.tile_loops import panel_width, tile_kernel
from howfar.simd.cpu import cpu
from howfar.simd.primitives import Function
from howfar.simd.scratch import aligned_empty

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
    by_matrices: bool = False


def _layout(left: np.ndarray, right: np.ndarray, form: ByteForm) -> _Layout:
    if form.total == "absolutes":
        shift = 128 if left.dtype == np.int8 else 0
        cost = 0.25 / cpu().register_bytes
        return _Layout(np.uint8, np.int64, byte_loops.add_distances, shift, shift, cost)
    packing = packing_of(in_bytes=bool(cpu().byte_dot))

    def to_signed(side: np.ndarray) -> int:
        return -128 if side.dtype == np.uint8 and packing is not SHORTS else 0

    # Bytes are shifted into the range that the instruction reads on each side.
    shifts = to_signed(left), to_signed(right) + packing.bias
    return _Layout(
        packing.integer, np.int32, packing.add, *shifts, packing.cost, packing.by_matrices
    )


def suits_bytes(left: np.ndarray, right: np.ndarray, form: ByteForm) -> bool:
    alike = form.total != "absolutes" or left.dtype == right.dtype
    return alike and left.shape[1] <= _MOST_DIMENSIONS


def byte_tiling(left: np.ndarray, right: np.ndarray, form: ByteForm, constants: Any) -> Tiling:
    integer, word, add, left_shift, right_shift, cost, by_matrices = _layout(left, right, form)
    dimensions = left.shape[1]
    panel = panel_width(word().itemsize)
    in_a_word = word().itemsize // integer().itemsize
    length = round_up(dimensions, in_a_word * (SIDE if by_matrices and dimensions > SIDE else 1))
    height, width = tile_shape(len(left), len(right), length * integer().itemsize, panel)
    factor = -2 if form.total == "squares" else 1
    finish = byte_loops.finished_as_floats(form.score, form.dtype)
    kernel = tile_kernel(byte_loops.adjusted_fold(add, factor, panel, by_matrices), finish, panel)

    def shift(own: int, other: int) -> Shift:
        # Σxy = Σ(x + s)(y + t) − tΣ(x + s/2) − sΣ(y + t/2). Steps on the way may wrap.
        per_sum = 0 if form.total == "absolutes" else -factor * other
        return Shift(own, per_sum, int(form.total == "squares"), per_sum * own * dimensions // 2)

    def room_for(count: int, in_panels: bool) -> Packed:
        count = round_up(count, panel)
        spare = byte_loops.COPIED_AT_ONCE // length + 1
        rows = aligned_empty((count + spare) * length, np.dtype(integer)).reshape(-1, length)
        words = rows.view(word)
        panels = aligned_empty(count * words.shape[1] if in_panels else 0, words.dtype)
        notes = np.zeros(count, np.int32), np.ones(count, form.dtype)
        return Packed(rows, words, panels.reshape(-1, words.shape[1], panel), *notes)

    def prepare(strip: range) -> Fill:
        own, theirs = room_for(len(strip), in_panels=False), room_for(width, in_panels=True)
        byte_loops.pack(left[strip.start : strip.stop], shift(left_shift, right_shift), own)
        bands = aligned_empty(width * BAND, np.dtype(word)).reshape(-1, BAND * panel)
        their_shift = shift(right_shift, left_shift)
        added = own.added, theirs.added, bands
        spill = np.empty(panel, form.dtype)

        def fill(rows: range, columns: range, out: np.ndarray, top: int, first: int) -> np.ndarray:
            byte_loops.pack(right[columns.start : columns.stop], their_shift, theirs)
            sides = own.words, own.squares, len(rows), theirs.panels, theirs.squares, len(columns)
            write = partial(kernel, *sides, added, constants, spill)
            return with_rescore_list(
                write, len(rows) * len(columns), out, top * out.shape[1] + first
            )

        return fill

    cost = 0.4 + cost * dimensions * (1 + panel / len(right) + 64 / len(left))
    return Tiling(prepare, height, width, cost, form.dtype, form.error_bound)
