"""The scores of a grid: of one pair, of listed pairs, and of a tile."""

from functools import cache
from math import inf
from typing import Any, NamedTuple

from numpy import int64

from howfar.compiler import Kernel
from howfar.compiler.foreign import spend
from howfar.shapes.grids.grid import ONE_CELL, Grid, Layout
from howfar.shapes.grids.stripe_loops import lane_filler, panel_filler, whole_grid
from howfar.shapes.scorer import Context
from howfar.simd.primitives import Array, Function, get, on_stack, put

_FEW_CELLS = 200
"""A stripe's rows would mostly lag."""


class Target(NamedTuple):
    """The score of row i and column j goes to `start + i * down + j * across`."""

    out: Array
    start: int
    down: int
    across: int


@cache
def _pair_total(grid: Grid, layout: Layout) -> Function:
    count, begin = grid.steps.count, grid.steps.begin
    fill_lane = lane_filler(grid, layout)
    run, total_of = whole_grid(grid, layout)

    def total(a: Array, b: Array, context: Context) -> float:
        room = context.scratch
        fill_lane(b, 0, count(b), room)
        begin(room)
        return total_of(0, count(a), count(b), room) if run(a, b, count(b), context) else inf

    return total


@cache
def pair_score(grid: Grid, layout: Layout) -> Function:
    """The scorer, whose scratch is a `Room`."""
    of_small, of_large = _pair_total(grid, ONE_CELL), _pair_total(grid, layout)
    score = grid.score

    def pair(a: Array, b: Array, context: Context) -> float:
        is_small = len(a) * len(b) <= _FEW_CELLS
        total = of_small(a, b, context) if is_small else of_large(a, b, context)
        return score(total, len(a), len(b), context.constants)

    return pair


@cache
def tile_scores(grid: Grid, layout: Layout) -> Kernel:
    item_at, count, score, width = grid.steps.item_at, grid.steps.count, grid.score, layout.items
    fill_panel = panel_filler(grid, layout)
    run, total_of = whole_grid(grid, layout)

    def score_tile(
        left: Any, right: Any, rows: Any, order: Array, context: Context, target: Target
    ) -> None:
        """`order` has the columns, longest first. The scores of missing items mean nothing."""
        room = context.scratch
        work = 0
        lengths = on_stack(int64, width)
        for at in range(0, order.size, width):
            members = order[at : at + width]
            columns, blank = fill_panel(right, members, room), 0
            for lane in range(members.size):
                b = item_at(right, get(members, lane))
                put(lengths, lane, len(b))
                blank = count(b) - len(b)
            for i in range(rows[0], rows[1]):
                a = item_at(left, i)
                is_whole = not get(left.missing, i) and run(a, a, columns, context)
                work = spend(count(a) * columns, work, room.check)
                for lane in range(members.size):
                    length = get(lengths, lane)
                    total = total_of(lane, count(a), length + blank, room) if is_whole else inf
                    value = score(total, len(a), length, context.constants)
                    place = target.start + i * target.down + get(members, lane) * target.across
                    put(target.out, place, value)

    return Kernel(score_tile)
