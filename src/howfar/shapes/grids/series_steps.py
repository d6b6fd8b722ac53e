"""The cost of a cell between two series: the squared distance of their steps.

Differences are multiplied by the first constant, which keeps their squares within a float's range.
"""

from functools import cache
from typing import Any

import numpy as np

from howfar.items.series import series_at
from howfar.runtime.threads import check_for_stop
from howfar.shapes.grids.grid import Layout, Room, Steps
from howfar.shapes.scorer import Context, similarity_at
from howfar.simd.primitives import (
    Array,
    Lanes,
    Product,
    fma,
    get,
    lane_count,
    load,
    put,
    splat,
    sqrt,
    store,
)
from howfar.simd.scratch import aligned_empty


def series_room(layout: Layout, columns: int, channels: int, band: int) -> Room:
    places = layout.places(columns) + layout.lanes
    states, laid_out = aligned_empty(places, float), aligned_empty(places * channels, float)
    rows = aligned_empty(channels * layout.lanes, float)
    no_tags = np.empty(0, np.int32)
    return Room(states, laid_out, rows, no_tags, None, 0.0, np.inf, band, check_for_stop)


def in_unit(distance: float, constants: Array) -> float:
    return similarity_at(distance) if constants[-1] else distance


def root_of_total(total: float, a_length: int, b_length: int, constants: Array) -> float:
    return in_unit(sqrt(total) / constants[0], constants)


def _length(item: Array) -> int:
    return len(item)


def _lay_out(item: Array, columns: Any, place: int, stride: int, span: int, room: Room) -> None:
    """Channel by channel. The first and the last step are the padding."""
    steps, channels = item.shape
    for channel in range(channels):
        at = place + channel * span
        for j in range(columns[0], columns[1]):
            step = min(max(j, 0), steps - 1)
            put(room.columns, at, get(item, step * channels + channel) if steps else 0.0)
            at += stride


def _stripe(
    item: Array, top: int, span: int, one_row: Lanes, all_rows: Lanes, context: Context
) -> Any:
    channels, rows = item.shape[1], context.scratch.costs
    items, lanes = lane_count(one_row), lane_count(all_rows)
    for channel in range(channels):
        for n in range(lanes // items):
            value = get(item, max(top + lanes // items - 1 - n, 0) * channels + channel)
            store(rows, channel * lanes + n * items, splat(value, one_row))
    # Only the scorer scales, which spares panels a multiplication.
    return load(rows, 0, all_rows), channels, context.constants[0] if items == 1 else 1.0


@cache
def series_steps(several_channels: bool) -> Steps:
    def of_one_channel(stripe: Any, place: int, span: int, room: Room) -> Product:
        first, _, scale = stripe
        gap = (first - load(room.columns, place, first)) * scale
        return Product(gap, gap)

    def of_several(stripe: Any, place: int, span: int, room: Room) -> Lanes:
        first, channels, scale = stripe
        total = splat(0.0, first)
        for channel in range(channels):
            own = load(room.costs, channel * lane_count(first), first)
            gap = (own - load(room.columns, place + channel * span, first)) * scale
            total = fma(gap, gap, total)
        return total

    costs = of_several if several_channels else of_one_channel
    return Steps(series_at, _length, _lay_out, _stripe, costs)
