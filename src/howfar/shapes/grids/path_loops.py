"""Works out rows of one pair's grid, and follows a best path back through them."""

from functools import cache
from math import inf
from typing import NamedTuple

from numpy import float64

from howfar.compiler import Kernel
from howfar.compiler.foreign import spend
from howfar.shapes.grids.grid import ONE_CELL, Grid, copies
from howfar.shapes.grids.stripe_loops import lane_filler, stripe_sweep
from howfar.shapes.scorer import Context
from howfar.simd.primitives import Array, first_lane, get, load, on_stack, put, store, zeros

DIAGONAL, DOWN, ACROSS = range(3)
"""How a path enters a cell."""
ENDED = -1


class Rows(NamedTuple):
    """The room's states hold the row above `top` and those after it, `stride` apart."""

    top: int
    bottom: int
    stride: int
    """With 0, each takes the place of the last."""


def _place_of(i: int, rows: Rows, members: int, band: int) -> int:
    """As `stripe_sweep` counts, though nothing before the band is kept."""
    return (i + 1 - rows.top) * rows.stride - max(0, i - band) * members


@cache
def row_writer(grid: Grid) -> Kernel:
    count, begin = grid.steps.count, grid.steps.begin
    members, is_local = grid.members, grid.is_local
    fill_lane = lane_filler(grid, ONE_CELL)
    advance = stripe_sweep(grid, ONE_CELL, members)

    def write_rows(a: Array, b: Array, rows: Rows, context: Context, best: Array) -> None:
        """For a local grid, `best` gets the lowest total so far with its row and column."""
        room, columns, work = context.scratch, count(b), 0
        fill_lane(b, 0, columns, room)
        begin(room)
        for i in range(rows.top, rows.bottom):
            source = _place_of(i - 1, rows, members, room.band)
            target = _place_of(i, rows, members, room.band)
            lowest = first_lane(advance(a, i, columns, source, target, context))
            if is_local and lowest < get(best, 0):
                j = 0
                while get(room.states, target + (j + 1) * members) != lowest:
                    j += 1
                put(best, 0, lowest)
                put(best, 1, i)
                put(best, 2, j)
            work = spend(min(columns, 2 * room.band + 1), work, room.check)

    return Kernel(write_rows)


@cache
def traceback_kernel(grid: Grid) -> Kernel:
    """It needs only the cell's rule: a path came from an input that alone gives the same result."""
    cell = grid.cell
    count, stripe_of, costs_at = grid.steps.count, grid.steps.stripe, grid.steps.costs
    members, as_state = grid.members, copies(grid.members)
    inputs = 1 + 2 * members  # the corner, the state above and the one to the left

    def follow_back(
        a: Array, b: Array, rows: Rows, context: Context, position: Array, moves: Array
    ) -> int:
        """Lists the cells back from `position` (row, column, member), and updates that."""
        room = context.scratch
        one = zeros(float64, 1)
        columns = count(b)
        alone, result = on_stack(float64, 8), on_stack(float64, 3)
        i, j, member = get(position, 0), get(position, 1), get(position, 2)
        listed = 0
        while i >= rows.top:
            costs = costs_at(stripe_of(a, i, columns, one, one, context), j, columns, room)
            here = _place_of(i, rows, members, room.band) + (j + 1) * members
            above = _place_of(i - 1, rows, members, room.band) + (j + 1) * members
            # The first try has no input at all, which suits where a local path starts.
            for chosen in range(-1, inputs):
                if chosen < 1:
                    move = DIAGONAL
                elif chosen <= members:
                    move = DOWN
                else:
                    move = ACROSS
                its_member = (chosen - 1) % members if chosen > 0 else 0
                source = (here if move == ACROSS else above) - members * (move != DOWN)
                for n in range(inputs):
                    put(alone, n, get(room.states, source + its_member) if n == chosen else inf)
                up, left = load(alone, 1, as_state(one)), load(alone, 1 + members, as_state(one))
                store(result, 0, cell(load(alone, 0, one), up, left, costs))
                if get(result, member) == get(room.states, here + member):
                    break
            if chosen < 0:
                i = ENDED
                break
            moves[listed, 0], moves[listed, 1], moves[listed, 2] = move, i, j
            listed += 1
            i -= move != ACROSS
            j -= move != DOWN
            member = its_member
        position[0], position[1], position[2] = i, j, member
        return listed

    return Kernel(follow_back)
