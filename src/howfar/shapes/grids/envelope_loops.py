"""Lower bounds on a warping path's total, and a search that takes the lowest first.

Every path starts at both first steps, ends at both last steps, and visits each column in a row of
the band. So a column costs at least its squared distance to the *envelope*, the range of the
query's values in those rows (Keogh's bound).
"""

from functools import cache
from math import inf
from typing import NamedTuple

from numpy import float64

from howfar.compiler import Kernel
from howfar.items.series import Series, series_at
from howfar.search.loops.collector import (
    Collector,
    first_column,
    is_left_out,
    limit_of,
    offer,
    spend,
)
from howfar.search.loops.heaps import replace_worst, sort_heap
from howfar.shapes.grids.grid import Grid, Layout, is_beyond, least
from howfar.shapes.grids.stripe_loops import panel_filler, whole_grid
from howfar.shapes.scorer import Context
from howfar.simd.primitives import (
    Array,
    Function,
    get,
    load_up_to,
    put,
    sum_lanes,
    where,
    zeros,
)

_AT_ONCE = 8
_ROUNDED_DOWN = 1 - 1e-9  # a bound adds its terms in another order than a path does
_TAKEN = -1.0


class Shortlist(NamedTuple):
    envelope: Array
    """The lowest and the highest values, laid out as an item's own."""
    bounds: Array
    leading_bounds: Array
    leaders: Array
    members: Array
    """Of the next panel."""


def _cost(a: Array, i: int, b: Array, j: int) -> float:
    total, channels = 0.0, a.shape[1]
    for channel in range(channels):
        gap = get(a, i * channels + channel) - get(b, j * channels + channel)
        total += gap * gap
    return total


def lb_kim(a: Array, b: Array, envelope: Array) -> float:
    """The first and the last steps' costs, for a total that is the highest of its costs."""
    return max(_cost(a, 0, b, 0), _cost(a, len(a) - 1, b, len(b) - 1))


def lb_keogh(a: Array, b: Array, envelope: Array) -> float:
    """The distance to the envelope, for a total that is the sum of its costs."""
    total, count = zeros(float64, _AT_ONCE), b.size - b.shape[1]
    for at in range(0, count, _AT_ONCE):
        values = load_up_to(b, at, count - at, total)
        lows = load_up_to(envelope, at, count - at, total)
        highs = load_up_to(envelope, envelope.shape[1] + at, count - at, total)
        gap = values - least(where(values > lows, values, lows), highs)
        total += gap * gap
    return sum_lanes(total) + _cost(a, len(a) - 1, b, len(b) - 1)


def _fill_envelope(query: Array, columns: int, band: int, envelope: Array) -> None:
    steps, channels = query.shape
    for channel in range(channels):
        low = high = get(query, channel)
        for j in range(columns):
            # The first column has its first cell. Rows are read again only if they have changed.
            if j == 1 or (j > 1 and band < max(steps, columns)):
                low, high = inf, -inf
                for i in range(max(0, j - band), min(steps, j + band + 1)):
                    value = get(query, i * channels + channel)
                    low, high = least(low, value), -least(-high, -value)
            put(envelope, j * channels + channel, low)
            put(envelope, envelope.shape[1] + j * channels + channel, high)


@cache
def _panel_offer(grid: Grid, layout: Layout) -> Function:
    fill_panel, score = panel_filler(grid, layout), grid.score
    (run, total_of), width = whole_grid(grid, layout), layout.items

    def offer_panel(
        a: Array, row: int, right: Series, members: Array, context: Context, collector: Collector
    ) -> None:
        room = context.scratch
        columns = fill_panel(right, members, room)
        limited = Context(context.constants, context.weights, room, limit_of(collector, row))
        is_whole = run(a, a, columns, limited)
        cells = len(a) * min(columns, 2 * room.band + 1) * (0.17 if is_whole else 0.07)
        spend(collector, width * (cells + columns) * (0.6 + 0.4 * a.shape[1]))
        for lane in range(members.size):
            column = get(members, lane)
            total = total_of(lane, len(a), len(series_at(right, column)), room) if is_whole else inf
            offer(collector, row, column, score(total, 0, 0, context.constants) * collector.sign)

    return offer_panel


@cache
def _bounding(bound: Function) -> Function:
    def bound_all(
        a: Array, row: int, right: Series, band: int, shortlist: Shortlist, collector: Collector
    ) -> None:
        """Also finds the leaders, lowest bound first."""
        envelope, bounds, leading, leaders, _ = shortlist
        _fill_envelope(a, right.longest, band, envelope)
        for n in range(leaders.size):
            put(leading, n, inf)
            put(leaders, n, -1)
        for column in range(first_column(collector, row), bounds.size):
            b, total = series_at(right, column), _TAKEN
            if not (get(right.missing, column) or is_left_out(collector, row, column)):
                total = inf
                if abs(len(a) - len(b)) <= band:
                    total = bound(a, b, envelope) * _ROUNDED_DOWN
                if leaders.size and total < get(leading, 0):
                    replace_worst(leading, leaders, leaders.size, total, column)
            put(bounds, column, total)
        sort_heap(leading, leaders)
        spend(collector, 8 * bounds.size + 0.3 * right.values.size)

    return bound_all


@cache
def searcher(grid: Grid, bound: Function, layout: Layout) -> Kernel:
    bound_all = _bounding(bound)
    offer_panel = _panel_offer(grid, layout)
    score = grid.score
    width = layout.items

    def search_warped(
        left: Series,
        right: Series,
        top: int,
        bottom: int,
        shortlist: Shortlist,
        context: Context,
        collector: Collector,
    ) -> None:
        _, bounds, _, leaders, members = shortlist
        constants = context.constants
        for row in range(top, bottom):
            if get(left.missing, row):
                continue
            a = series_at(left, row)
            first = first_column(collector, row)
            waiting = 0
            bound_all(a, row, right, context.scratch.band, shortlist, collector)
            # The leaders come first, since they tighten the limit for the rest.
            for n in range(first - leaders.size, bounds.size):
                column = n if n >= first else get(leaders, n - first + leaders.size)
                if column >= 0 and get(bounds, column) != _TAKEN:
                    at_best = score(get(bounds, column), 0, 0, constants)
                    put(bounds, column, _TAKEN)
                    put(members, waiting, column)
                    waiting += not is_beyond(at_best, constants, limit_of(collector, row))
                if waiting == width or (waiting and n == bounds.size - 1):
                    offer_panel(a, row, right, members[:waiting], context, collector)
                    waiting = 0

    return Kernel(search_warped)
