"""The tile loop of dense vectors: a few rows against a panel of columns, all in registers.

A panel holds neighbouring items side by side, one dimension after another, so that one load
brings the same dimension of all of them. Each item also has a *note*, a number worked out once
that the tile's finish needs, such as its squared norm.
"""

from functools import cache
from math import nan
from typing import Any

from numpy import float64

from howfar.compiler import Kernel
from howfar.compiler.foreign import address_of
from howfar.shapes.dense.fold_loops import RUN, SUM, Combiner
from howfar.simd.cpu import CACHE_LINE, cpu, lanes_per_register
from howfar.simd.primitives import (
    Array,
    Function,
    Lanes,
    any_lane,
    assume,
    gather,
    get,
    load,
    load_up_to,
    prefetch,
    put,
    several,
    splat,
    store,
    transpose_square,
    where,
    zeros,
)

ROWS = 4


def panel_width(itemsize: int) -> int:
    """As many items as make a block of totals take half of the registers."""
    return lanes_per_register(itemsize) * cpu().register_count // (2 * ROWS)


@cache
def stepper(term: Function, combine: Function, weighted: bool, width: int) -> Function:
    """Takes one dimension into the totals of `ROWS` rows against one panel."""

    def step(totals: Any, k: int, source: Any) -> Any:
        rows, row, panels, column, weights, constants = source
        a, b, c, d = totals
        dimensions = rows.shape[1]
        at = row * dimensions + k
        y = load(panels, column * dimensions + k * width, a)
        weight = splat(get(weights, k) if weighted else 1.0, y)
        return (
            combine(a, term(splat(get(rows, at), y), y, weight, constants)),
            combine(b, term(splat(get(rows, at + dimensions), y), y, weight, constants)),
            combine(c, term(splat(get(rows, at + 2 * dimensions), y), y, weight, constants)),
            combine(d, term(splat(get(rows, at + 3 * dimensions), y), y, weight, constants)),
        )

    return step


@cache
def panel_fold(
    term: Function, combiner: Combiner, weighted: bool, width: int, length: int = 0
) -> Function:
    """The totals of `ROWS` rows against one panel. A known `length` unrolls the loop."""
    combine = combiner.combine_numbers
    step = stepper(term, combine, weighted, width)

    def unrolled(source: Any) -> Any:
        assume(source[0].shape[1] == length)
        totals = step(several(zeros(source[2].dtype, width), ROWS), 0, source)
        totals = step(totals, 1, source) if length > 1 else totals
        totals = step(totals, 2, source) if length > 2 else totals
        return step(totals, 3, source) if length > 3 else totals

    def in_runs(source: Any) -> Any:
        dimensions = source[0].shape[1]
        totals = nothing = several(zeros(source[2].dtype, width), ROWS)
        k = 0
        while k < dimensions:
            run = nothing
            stop = where(k + RUN < dimensions, k + RUN, dimensions)
            while k < stop:
                run = step(run, k, source)
                k += 1
            if k > RUN:
                (a, b, c, d), (e, f, g, h) = totals, run
                run = combine(a, e), combine(b, f), combine(c, g), combine(d, h)
            totals = run
        return totals

    return unrolled if length else in_runs


@cache
def row_copier(summary: Function, transform: Function, lanes: int) -> Function:
    """Copies items through `transform(x, centre, scale, summary(item))`, computed in float64.

    The last item is repeated up to `padded`. `out` needs room for `lanes` elements beyond that.
    """

    def copy_rows(items: Array, centre: Array, scales: Array, padded: int, out: Array) -> None:
        count, dimensions = items.shape
        like = zeros(float64, lanes)
        for i in range(padded):
            item = items[i if i < count else count - 1]
            about = summary(item)
            for k in range(0, dimensions, lanes):
                x = load_up_to(item, k, dimensions - k, like)
                shift = load_up_to(centre, k, dimensions - k, like)
                scale = load_up_to(scales, k, dimensions - k, like)
                store(out, i * dimensions + k, transform(x, shift, scale, about))

    return copy_rows


@cache
def row_kernel(summary: Function, transform: Function, lanes: int) -> Kernel:
    return Kernel(row_copier(summary, transform, lanes))


@cache
def panel_kernel(note_term: Function, note_finish: Function, itemsize: int) -> Kernel:
    """Interleaves items into panels and works out their notes.

    A note is summed in the tile's own order, so equal items give `a·b == a·a` exactly.
    """
    width = panel_width(itemsize)
    side = min(lanes_per_register(itemsize), 8)
    fold = panel_fold(note_term, SUM, False, width)

    def interleave(items: Array, count: int, constants: Array, panels: Array, notes: Array) -> None:
        dimensions = items.shape[1]
        squared_off = dimensions - dimensions % side
        for first in range(0, count, width):
            start = first * dimensions
            for lane in range(0, width, side):
                at = start + lane * dimensions
                for k in range(0, squared_off, side):
                    transpose_square(
                        items, at + k, dimensions, panels, start + k * width + lane, width, side
                    )
            line = zeros(panels.dtype, width)
            for k in range(squared_off, dimensions):
                store(panels, start + k * width, gather(items, start + k, dimensions, line))
            total = fold((items, first, panels, first, constants, constants))[0]
            store(notes, first, note_finish(total))

    return Kernel(interleave)


@cache
def tile_kernel(fold: Function, finish: Function, width: int) -> Kernel:
    """Writes each pair's `finish(total, row's note, column's note, constants)` into `out`.

    A finish gives a value and whether it is sound. The places of those that are not get NaN and
    are listed in `needs_rescore`, after their number, which the kernel also returns.
    """
    write = finishing(finish, width)

    def tile(
        rows: Array,
        row_notes: Array,
        row_count: int,
        panels: Array,
        column_notes: Array,
        column_count: int,
        weights: Array,
        constants: Array,
        spill: Array,
        needs_rescore: Array,
        out: Array,
        corner: int,
    ) -> int:
        stride = out.shape[1]
        target = out, spill, needs_rescore
        put(needs_rescore, 0, 0)
        for i in range(0, row_count, ROWS):
            for j in range(0, column_count, width):
                at = corner + i * stride + j
                count = column_count - j
                # The processor does not foresee writes that skip to other rows.
                for row in range(ROWS, 2 * ROWS):
                    for offset in range(0, width * out.itemsize, CACHE_LINE):
                        prefetch(address_of(out) + (at + row * stride) * out.itemsize + offset)
                a, b, c, d = fold((rows, i, panels, j, weights, constants))
                notes = load(column_notes, j, zeros(column_notes.dtype, width))
                write(a, get(row_notes, i), notes, constants, count, target, at)
                if i + 1 < row_count:
                    write(b, get(row_notes, i + 1), notes, constants, count, target, at + stride)
                if i + 2 < row_count:
                    write(
                        c, get(row_notes, i + 2), notes, constants, count, target, at + 2 * stride
                    )
                if i + 3 < row_count:
                    write(
                        d, get(row_notes, i + 3), notes, constants, count, target, at + 3 * stride
                    )
        return get(needs_rescore, 0)

    return Kernel(tile)


@cache
def side_by_side(first: Function, second: Function) -> Function:
    """One after the other, since the registers hold only one block of totals."""

    def both(source: Any) -> Any:
        (a, b, c, d), (e, f, g, h) = first(source), second(source)
        return (a, e), (b, f), (c, g), (d, h)

    return both


@cache
def finishing(finish: Function, width: int) -> Function:
    """Finishes `width` lanes and writes the first `count` to `(out, spill, needs_rescore)`."""

    def write(
        total: Any, note: float, notes: Lanes, constants: Array, count: int, target: Any, at: int
    ) -> None:
        values, sound = finish(total, splat(note, notes), notes, constants)
        if count >= width and not any_lane(~sound):
            store(target[0], at, values)
        else:
            _write_carefully(where(sound, values, nan), count, target, at)

    return write


def _write_carefully(values: Lanes, count: int, target: Any, at: int) -> None:
    out, spill, needs_rescore = target
    store(spill, 0, values)
    for lane in range(min(count, spill.size)):
        value = get(spill, lane)
        put(out, at + lane, value)
        if value != value:
            put(needs_rescore, 0, get(needs_rescore, 0) + 1)
            put(needs_rescore, get(needs_rescore, 0), at + lane)
