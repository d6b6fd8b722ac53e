"""The costs of a cell between two sequences of tokens: by equality, or by a table.

Each sequence gets a blank in front, so that the grid's first row and column are ordinary cells.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import int32

from howfar.items.packed import sequence_at
from howfar.runtime.threads import check_for_stop
from howfar.shapes.grids.grid import NO_BAND, Layout, Room, Steps
from howfar.shapes.scorer import Context
from howfar.simd.primitives import (
    Array,
    Lanes,
    convert,
    get,
    lane_count,
    load,
    load_runs,
    put,
    splat,
    store,
    where,
    zeros,
)
from howfar.simd.scratch import aligned_empty

BLANK = 0
"""A token's number is its code plus 1."""
_SLOTS = 128
_AT_ONCE = 32


class Table(NamedTuple):
    """Costs by the tokens' numbers. The last entry stands for all higher numbers too."""

    deletions: Array
    insertions: Array
    firsts: Array
    """A token's listed partners are `partners[firsts[n]:firsts[n + 1]]`."""
    partners: Array
    pair_costs: Array
    equal: float
    unequal: float
    """Of the pairs that are not listed."""
    extension: float
    """Of a gap, where that differs from opening it."""


class Costs(NamedTuple):
    pair: Lanes
    deletion: Lanes
    insertion: Lanes
    extension: Lanes


def token_room(
    steps: Steps, layout: Layout, columns: int, dtype: Any, far: float, table: Table, alphabet: int
) -> Room:
    """Its costs are the insertions and then the profiles. A stripe's own come last of all."""
    places = layout.places(columns) + 2 * layout.lanes + _AT_ONCE
    narrowest = np.uint8 if dtype is np.int8 else np.uint16
    tokens = aligned_empty(places, np.promote_types(np.min_scalar_type(alphabet), narrowest))
    profiles = 1 + _SLOTS + layout.rows if steps is BY_TABLE else 0
    states, costs = aligned_empty(2 * places, dtype), aligned_empty(places * profiles, dtype)
    tags = np.empty(_SLOTS + layout.rows, np.int64)
    origin = 0.0 if profiles else -table.equal
    return Room(states, tokens, costs, tags, table, origin, far, NO_BAND, check_for_stop)


def _count(item: Array) -> int:
    return item.size + 1


def _token(item: Array, i: int) -> int:
    return get(item, i - 1) + 1 if 0 < i <= item.size else BLANK


def _lay_out(item: Array, columns: Any, place: int, stride: int, span: int, room: Room) -> None:
    for j in range(columns[0], columns[1]):
        put(room.columns, place, _token(item, j))
        place += stride


def _tokens_of_stripe(
    item: Array, top: int, span: int, one_row: Lanes, all_rows: Lanes, context: Context
) -> Any:
    table, tokens = context.scratch.table, context.scratch.columns
    items, lanes = lane_count(one_row), lane_count(all_rows)
    for n in range(lanes // items):
        token = _token(item, top + lanes // items - 1 - n)
        store(tokens, span + n * items, splat(token, convert(one_row, tokens.dtype)))
    gaps = splat(get(table.deletions, 0), all_rows), splat(get(table.insertions, 0), all_rows)
    pairs = splat(table.equal, all_rows), splat(table.unequal, all_rows)
    own = load(tokens, span, convert(all_rows, tokens.dtype))
    return own, pairs, gaps, splat(table.extension, all_rows)


def _by_equality(stripe: Any, place: int, span: int, room: Room) -> Costs:
    own, (equal, unequal), (deletion, insertion), extension = stripe
    pair = where(own == load(room.columns, place, own), equal, unequal)
    return Costs(pair, deletion, insertion, extension)


BY_EQUALITY = Steps(sequence_at, _count, _lay_out, _tokens_of_stripe, _by_equality)
"""For a table that lists nothing, and in which a pair with the padding gains nothing."""


def _of_token(costs: Array, token: int) -> float:
    return get(costs, min(token, costs.size - 1))


def _lay_out_with_insertions(
    item: Array, columns: Any, place: int, stride: int, span: int, room: Room
) -> None:
    for j in range(columns[0], columns[1]):
        put(room.columns, place, _token(item, j))
        put(room.costs, place, _of_token(room.table.insertions, _token(item, j)))
        place += stride


def _forget_profiles(room: Room) -> None:
    for slot in range(0, _SLOTS, _AT_ONCE):
        store(room.tags, slot, splat(-1, zeros(int32, _AT_ONCE)))


def _write_profile(token: int, start: int, span: int, room: Room) -> None:
    """A token's cost against every place that is laid out."""
    table, zero = room.table, zeros(room.costs.dtype, _AT_ONCE)
    equal, unequal = splat(table.equal, zero), splat(table.unequal, zero)
    like = zeros(room.columns.dtype, _AT_ONCE)
    entry = min(token, table.firsts.size - 2)
    for place in range(0, span, _AT_ONCE):
        tokens = load(room.columns, place, like)
        costs = where(tokens == BLANK, zero, where(tokens == token, equal, unequal))
        store(room.costs, start + place, costs)
    for n in range(get(table.firsts, entry), get(table.firsts, entry + 1)):
        partner = get(table.partners, n)
        cost = splat(get(table.pair_costs, n), zero)
        for place in range(0, span, _AT_ONCE):
            is_partner = load(room.columns, place, like) == partner
            costs = where(is_partner, cost, load(room.costs, start + place, zero))
            store(room.costs, start + place, costs)


def _profiles_of_stripe(
    item: Array, top: int, span: int, one_row: Lanes, all_rows: Lanes, context: Context
) -> Any:
    """A profile stays in its token's slot, unless another row of the stripe has that."""
    room = context.scratch
    items, lanes = lane_count(one_row), lane_count(all_rows)
    tags = room.tags
    starts = room.tags[_SLOTS:]
    size = span + -span % _AT_ONCE
    for n in range(lanes // items):
        token = _token(item, top + lanes // items - 1 - n)
        slot = token % _SLOTS
        if get(tags, slot) != token:
            for earlier in range(n):
                if get(starts, earlier) == (1 + slot) * size + earlier * items:
                    slot = _SLOTS + n
            _write_profile(token, (1 + slot) * size, span, room)
            put(tags, slot, token)
        put(starts, n, (1 + slot) * size + n * items)
        deletion = splat(_of_token(room.table.deletions, token), one_row)
        store(room.costs, room.costs.size - lanes + n * items, deletion)
    deletions = load(room.costs, room.costs.size - lanes, all_rows)
    return starts, one_row, deletions, splat(room.table.extension, all_rows)


def _by_table(stripe: Any, place: int, span: int, room: Room) -> Costs:
    starts, one_row, deletions, extension = stripe
    pair = load_runs(room.costs, place, starts, one_row, deletions)
    return Costs(pair, deletions, load(room.costs, place, deletions), extension)


BY_TABLE = Steps(
    sequence_at, _count, _lay_out_with_insertions, _profiles_of_stripe, _by_table, _forget_profiles
)
