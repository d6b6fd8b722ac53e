"""One short pair without packing it. The GIL is kept, so that all calls can share one room.

NaN, or 0 from an entry, leaves the pair to the general way.
"""

import sys
from collections.abc import Callable
from functools import cache, partial
from math import inf, nan
from typing import Any

import numpy as np
from numpy import float64, int32, int64, uint8

from howfar.compiler import Kernel
from howfar.compiler.foreign import array_at, copy_text, text_length
from howfar.items.series import inspected
from howfar.shapes.direct import CONSTANTS, OWN, SLOTS, Direct, boxed, listed, slots_of
from howfar.shapes.grids.grid import NO_BAND, Room
from howfar.shapes.grids.token_steps import Table
from howfar.shapes.scorer import Context
from howfar.simd.primitives import Array, Function, get

SHORT = 1024
# Where each of the arrays of `ShortTexts` has its two slots.
_STATES, _COLUMNS, _COSTS, _TAGS = range(0, 8, 2)
_DELETIONS, _INSERTIONS, _FIRSTS, _PARTNERS, _PAIR_COSTS = range(8, 18, 2)
_NUMBERS, _HAS_PRICE, _TEXTS = range(18, 24, 2)


def in_one_room(kernel: Kernel, context: Context) -> Callable[[Any, Any], float]:
    if not sys._is_gil_enabled():
        return lambda a, b: nan
    unwatched = context._replace(scratch=context.scratch._replace(check=0))
    return partial(kernel, unwatched)


@cache
def of_series(pair: Function) -> Kernel:
    def score_series(context: Context, a: Array, b: Array) -> float:
        a_is_missing, a_extremes = inspected(a)
        b_is_missing, b_extremes = inspected(b)
        if a_is_missing or b_is_missing or a_extremes or b_extremes:
            return nan
        return pair(a, b, context)

    return Kernel(score_series, keep_gil=True)


class ShortTexts:
    """The entry by which `m.distance` scores two short strings, and the arrays that it reads."""

    def __init__(self, pair: Function, context: Context, has_price: Array) -> None:
        room, self._constants = context.scratch, context.constants
        table = room.table
        numbers = np.array([table.equal, table.unequal, table.extension, room.origin, room.far])
        texts = np.empty(2 * SHORT, int32)
        self._arrays = *room[:4], *table[:5], numbers, has_price, texts
        self._entry = _text_entry(pair, room.states.dtype.type, room.columns.dtype.type)

    def serve(self, direct: Direct) -> None:
        direct.aim(self._entry, self._constants, *slots_of(*self._arrays))


def _all_have_prices(text: Array, has_price: Array) -> bool:
    found = 0
    for n in range(text.size):
        found += get(has_price, min(get(text, n), has_price.size - 1))
    return found == text.size


@cache
def _text_entry(pair: Function, lane_type: Any, token_type: Any) -> Function:
    def room_in(own: Array) -> Room:
        numbers = listed(own, _NUMBERS, float64)
        equal, unequal, extension = numbers[0], numbers[1], numbers[2]
        origin, far = numbers[3], numbers[4]
        table = Table(
            listed(own, _DELETIONS, float64),
            listed(own, _INSERTIONS, float64),
            listed(own, _FIRSTS, int64),
            listed(own, _PARTNERS, int64),
            listed(own, _PAIR_COSTS, float64),
            equal,
            unequal,
            extension,
        )
        states, columns = listed(own, _STATES, lane_type), listed(own, _COLUMNS, token_type)
        costs, tags = listed(own, _COSTS, lane_type), listed(own, _TAGS, int64)
        return Room(states, columns, costs, tags, table, origin, far, NO_BAND, 0)

    def score_texts(address: int, first: int, second: int) -> int:
        a_length, b_length = text_length(first), text_length(second)
        if not (0 <= a_length <= SHORT and 0 <= b_length <= SHORT):
            return 0
        slots = array_at(address, (SLOTS,), int64)
        own = slots[OWN:]
        has_price, texts = listed(own, _HAS_PRICE, uint8), listed(own, _TEXTS, int32)
        a, b = texts[:a_length], texts[SHORT : SHORT + b_length]
        copy_text(first, a)
        copy_text(second, b)
        if not (_all_have_prices(a, has_price) and _all_have_prices(b, has_price)):
            return 0
        constants = listed(slots, CONSTANTS, float64)
        return boxed(pair(a, b, Context(constants, constants[:0], room_in(own), inf)), False)

    return score_texts
