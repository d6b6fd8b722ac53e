"""The tile loop for few pairs or a short side, which reads the items where they lie.

It transposes a few items of one side into a panel on the stack, and takes each item of the other
side past them. Its functions are those of `tile_loops`, and it adds in the same order.
"""

from functools import cache
from math import nan

import numpy as np

from howfar.compiler import Kernel
from howfar.shapes.dense.fold_loops import RUN, SUM, Combiner
from howfar.shapes.scorer import Context
from howfar.simd.cpu import lanes_per_register
from howfar.simd.primitives import (
    Array,
    Function,
    Lanes,
    any_lane,
    get,
    lane_bits,
    load,
    on_stack,
    put,
    splat,
    store,
    transpose_square,
    where,
    zeros,
)

MOST_DIMENSIONS = RUN
_NOTED_AT_ONCE = 256
_WIDEST_SQUARE = 8


def unpacked_width(itemsize: int) -> int:
    """Enough registers to hide an addition's latency."""
    return 4 * lanes_per_register(itemsize)


@cache
def _across(term: Function, combiner: Combiner, weighted: bool, width: int, down: bool) -> Function:
    combine = combiner.combine_numbers

    def fold(item: Array, panel: Array, weights: Array, constants: Array) -> Lanes:
        total = zeros(panel.dtype, width)
        for k in range(item.size):
            x, y = splat(get(item, k), total), load(panel, k * width, total)
            weight = splat(get(weights, k) if weighted else 1.0, total)
            total = combine(total, term(y if down else x, x if down else y, weight, constants))
        return total

    return fold


@cache
def _transposer(itemsize: int) -> Function:
    side = min(lanes_per_register(itemsize), _WIDEST_SQUARE)
    width = unpacked_width(itemsize)

    def transpose(items: Array, first: int, panel: Array) -> None:
        count, dimensions = min(width, len(items) - first), items.shape[1]
        lane, at = 0, first * dimensions
        # A square may reach into the next items, whose numbers land beyond the dimensions.
        while lane < count and at + side * dimensions + -dimensions % side <= items.size:
            for k in range(0, dimensions, side):
                transpose_square(items, at + k, dimensions, panel, k * width + lane, width, side)
            lane, at = lane + side, at + side * dimensions
        for n in range(count - lane):
            for k in range(dimensions):
                put(panel, k * width + lane + n, get(items, at + n * dimensions + k))

    return transpose


@cache
def unpacked_kernel(
    term: Function,
    combiner: Combiner,
    weighted: bool,
    finish: Function,
    second_term: Function | None,
    note_term: Function,
    note_finish: Function,
    dtype: np.dtype,
    down: bool,
) -> Kernel:
    """Lanes go across the columns or `down` the rows. It gives 0 unless a pair needs a rescore."""
    real = dtype.type
    width = unpacked_width(dtype.itemsize)
    transpose = _transposer(dtype.itemsize)
    room = width * MOST_DIMENSIONS
    add_note = SUM.combine
    fold = _across(term, combiner, weighted, width, down)
    if second_term is not None:
        fold = _side_by_side(fold, _across(second_term, SUM, weighted, width, down))

    def noted(panel: Array, dimensions: int, constants: Array) -> Lanes:
        total = zeros(real, width)
        for k in range(dimensions):
            y = load(panel, k * width, total)
            total = add_note(total, note_term(y, y, splat(1.0, y), constants))
        return note_finish(total)

    def unpacked_tile(few: Array, many: Array, context: Context, out: Array, corner: int) -> int:
        constants, weights, _, _ = context
        panel, spill = on_stack(real, room), on_stack(real, width)
        own_notes = on_stack(real, _NOTED_AT_ONCE)
        dimensions = few.shape[1]
        needs_rescore = 0
        few_step, step = (1, out.shape[1]) if down else (out.shape[1], 1)
        for k in range(dimensions):
            store(panel, k * width, zeros(real, width))
        for top in range(0, len(few), _NOTED_AT_ONCE):
            height = min(len(few) - top, _NOTED_AT_ONCE)
            for first in range(0, height, width):
                transpose(few, top + first, panel)
                store(own_notes, first, noted(panel, dimensions, constants))
            for first in range(0, len(many), width):
                transpose(many, first, panel)
                notes = noted(panel, dimensions, constants)
                count = min(width, len(many) - first)
                for i in range(height):
                    own = splat(get(own_notes, i), notes)
                    at = corner + (top + i) * few_step + first * step
                    total = fold(few[top + i], panel, weights, constants)
                    values, sound = finish(
                        total, notes if down else own, own if down else notes, constants
                    )
                    if step == 1 and count == width and not any_lane(~sound):
                        store(out, at, values)
                        continue
                    store(spill, 0, where(sound, values, nan))
                    needs_rescore |= lane_bits(~sound) << (64 - count)  # drops the spare lanes
                    for lane in range(count):
                        put(out, at + lane * step, get(spill, lane))
        return needs_rescore

    return Kernel(unpacked_tile)


@cache
def _side_by_side(first: Function, second: Function) -> Function:
    return lambda item, panel, weights, constants: (
        first(item, panel, weights, constants),
        second(item, panel, weights, constants),
    )
