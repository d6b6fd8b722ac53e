"""The loop over a grid.

Each row of a stripe lags a column behind the row above, so that none waits for another, and a
*turn* moves them all one column on. Only the last row goes to memory, for the next stripe. Many
pairs fill the lanes with a panel of items, and a single pair fills them with rows.
"""

from functools import cache
from math import inf
from typing import Any, NamedTuple

from numpy import float64, int32

from howfar.compiler.foreign import spend
from howfar.shapes.grids.grid import Grid, Layout, Room, copies, first_members, is_beyond, least
from howfar.shapes.scorer import Context
from howfar.simd.primitives import (
    Array,
    Function,
    Lanes,
    convert,
    get,
    half_of,
    highest_lane,
    lane_numbers,
    load,
    low_lanes,
    slide,
    splat,
    store,
    where,
    zeros,
)

_ROWS_BETWEEN_CUTOFF_CHECKS = 8


class _Stripe(NamedTuple):
    top: int
    columns: int
    source: int
    """Where the row above lies in the room's states."""
    target: int
    """Where the last row goes. It may be the same place."""
    costs: Any
    rows: Lanes
    """Each lane's, from the top."""
    far: Lanes


class _Front(NamedTuple):
    """What one turn hands to the next."""

    state: Any
    corner: Lanes
    lowest: Lanes


def _rows_inside(turn: int, top: int, columns: int, band: int) -> tuple[int, int]:
    """The first and the last of a stripe's rows that are in the grid and in the band."""
    first = max(turn - columns + 1, -top, (turn - top - band + 1) >> 1, 0)
    return first, min(turn, (turn - top + band) >> 1)


def _watched_lanes(layout: Layout) -> int:
    """Of a local grid's lowest totals. Half as many as there are take fewer registers."""
    return max(layout.lanes // 2, layout.items)


@cache
def _turn_taker(grid: Grid, layout: Layout, kept: int, masks: bool) -> Function:
    cell, costs_at, is_local = grid.cell, grid.steps.costs, grid.is_local
    as_state, as_kept = copies(grid.members), copies(kept)
    kept_of = first_members(kept)
    (height, items), lag = layout, layout.rows - 1
    halved: Function = (lambda x: least(half_of(x, 0), half_of(x, 1))) if lag else lambda x: x

    def take_turn(turn: int, front: _Front, stripe: _Stripe, room: Room) -> _Front:
        states = room.states
        one_row = as_kept(low_lanes(stripe.far, zeros(int32, items)))
        above = load(states, stripe.source + (turn + height) * kept * items, one_row)
        up = slide(kept_of(front.state), above)
        costs = costs_at(stripe.costs, turn * items, (stripe.columns + 2 * lag) * items, room)
        state = cell(front.corner, up, front.state, costs)
        if masks:
            low, high = _rows_inside(turn, stripe.top, stripe.columns, room.band)
            inside = (stripe.rows >= low) & (stripe.rows <= min(high, lag))
            state = where(inside, state, as_state(stripe.far))
        last_row = low_lanes(kept_of(state), one_row[0])
        store(states, stripe.target + (turn + 1) * kept * items, last_row)
        lowest = least(front.lowest, halved(state[0])) if is_local else front.lowest
        return _Front(state, up[0], lowest)

    return take_turn


@cache
def stripe_sweep(grid: Grid, layout: Layout, kept: int) -> Function:
    """For rows in memory that keep so many members of each state.

    Column j of a row that lies at `place` is at `place + (j + layout.rows) * kept * layout.items`.
    """
    height, items = layout
    lanes = layout.lanes
    watched = _watched_lanes(layout)
    lag, size, shift = height - 1, kept * items, items.bit_length() - 1
    stripe_of = grid.steps.stripe
    as_state, as_kept = copies(grid.members), copies(kept)
    plain_turn, edge_turn = (_turn_taker(grid, layout, kept, masks) for masks in (False, lag > 0))

    def sweep(
        item: Array, top: int, columns: int, source: int, target: int, context: Context
    ) -> Lanes:
        """The first stripe may start above the grid. A local grid's gives its lowest totals."""
        room = context.scratch
        states, band = room.states, room.band
        far = splat(room.far, zeros(states.dtype, lanes))
        one_row = splat(room.far, zeros(states.dtype, items))
        rows = convert(lag - (lane_numbers(zeros(int32, lanes)) >> shift), states.dtype)
        costs = stripe_of(item, top, (columns + 2 * lag) * items, one_row, far, context)
        stripe = _Stripe(top, columns, source, target, costs, rows, far)
        turn = max(top - band, -top, 0)
        stop = min(columns, top + height + band) + lag
        if top > 0:
            corner = slide(far, load(states, source + (turn + lag) * size, one_row))
        else:
            corner = where(rows == -top, room.origin, far)
        store(states, target + turn * size, as_kept(one_row))
        front = _Front(as_state(far), corner, splat(room.far, zeros(states.dtype, watched)))
        all_inside_from = max(lag, top + 2 * lag - band) if top >= 0 else stop
        all_inside_to = min(columns - 1, top + band)
        while turn < stop:
            if all_inside_from <= turn < all_inside_to:
                # Two at a time, so that the states need not change registers.
                for _ in range((all_inside_to - turn + 1) >> 1):
                    halfway = plain_turn(turn, front, stripe, room)
                    front = plain_turn(turn + 1, halfway, stripe, room)
                    turn += 2
            else:
                front = edge_turn(turn, front, stripe, room)
                turn += 1
        store(states, target + (stop + 1) * size, as_kept(one_row))
        return front.lowest

    return sweep


@cache
def whole_grid(grid: Grid, layout: Layout) -> tuple[Function, Function]:
    """`run(a, b, columns, context)` against the panel that is laid out, and `total_of` its items.

    A run may end with False once all are beyond the cutoff, as judged by b's length.
    """
    kept = min(grid.members, 2)
    count, score = grid.steps.count, grid.score
    sweep = stripe_sweep(grid, layout, kept)
    grows, is_local = grid.grows, grid.is_local
    height, items = layout
    lanes = layout.lanes
    watched = _watched_lanes(layout)

    def lowest_of(i: int, columns: int, room: Room) -> float:
        lowest = splat(room.far, zeros(room.states.dtype, items))
        for j in range(max(0, i - room.band), min(columns, i + room.band + 1)):
            lowest = least(load(room.states, (j + height) * kept * items, lowest), lowest)
        return -highest_lane(-convert(lowest, float64))

    def run(a: Array, b: Array, columns: int, context: Context) -> bool:
        room, constants = context.scratch, context.constants
        rows = count(a)
        work = 0
        if rows > columns + room.band:
            return False
        for place in range(0, (columns + 2 * height) * kept * items, lanes):
            store(room.states, place, splat(room.far, zeros(room.states.dtype, lanes)))
        best = splat(room.far, zeros(room.states.dtype, watched))
        overhang = -rows % height  # so that the last stripe ends with the last row
        for top in range(-overhang, rows, height):
            best = least(best, sweep(a, top, columns, 0, 0, context))
            if grows and context.cutoff < inf and ~top % _ROWS_BETWEEN_CUTOFF_CHECKS < height:
                lowest = lowest_of(top + height - 1, columns, room)
                at_best = score(lowest, len(a), len(b), constants)
                if is_beyond(at_best, constants, context.cutoff):
                    return False
            work = spend(min(columns, 2 * room.band) + height, work, room.check)
        if is_local:
            store(room.states, 0, best)
        return True

    def total_of(lane: int, rows: int, columns: int, room: Room) -> float:
        if abs(rows - columns) > room.band:
            return inf
        if not is_local:
            return float(get(room.states, (columns - 1 + height) * kept * items + lane))
        total = inf
        for place in range(lane, watched, items):
            total = min(total, float(get(room.states, place)))
        return total

    return run, total_of


@cache
def lane_filler(grid: Grid, layout: Layout) -> Function:
    lay_out = grid.steps.lay_out
    lag = layout.rows - 1
    items = layout.items

    def fill_lane(item: Array, lane: int, columns: int, room: Room) -> None:
        lay_out(item, (-lag, columns + lag), lane, items, (columns + 2 * lag) * items, room)

    return fill_lane


@cache
def panel_filler(grid: Grid, layout: Layout) -> Function:
    item_at, count, begin = grid.steps.item_at, grid.steps.count, grid.steps.begin
    fill_lane, width = lane_filler(grid, layout), layout.items

    def fill_panel(items: Any, members: Array, room: Room) -> int:
        """Gives its columns. The last member also takes any spare lanes."""
        columns = 1
        for lane in range(members.size):
            columns = max(columns, count(item_at(items, get(members, lane))))
        for lane in range(width):
            member = get(members, min(lane, members.size - 1))
            fill_lane(item_at(items, member), lane, columns, room)
        begin(room)
        return columns

    return fill_panel
