"""Edit distances for patterns that are too few to fill the lanes, so each lane takes a text."""

from functools import cache
from typing import Any, NamedTuple

from numpy import int64

from howfar.items.loops.texts import item
from howfar.shapes.alignment.edit_loops import Alignment, forget, mark, rise
from howfar.shapes.alignment.tile_loops import Lineup
from howfar.shapes.alignment.workspace import RESERVED
from howfar.shapes.scorer import Context
from howfar.simd.primitives import (
    Array,
    Function,
    Lanes,
    gather_listed,
    get,
    lane_numbers,
    low_bits,
    on_stack,
    put,
    several,
    splat,
    store,
    where,
    zeros,
)
from howfar.simd.scratch import wipe

_LANES = 8


class _Stripes(NamedTuple):
    """An `Alignment` for a column of several stripes, whose states all stay in registers."""

    start: Function
    step: Function
    rise: Function


@cache
def _stripes(alignment: Alignment, count: int) -> _Stripes:
    """`count` is a power of two. `slots` says where each lane's letter has its matches."""
    if count == 1:
        step, slopes = alignment.step, alignment.slopes

        def one_step(state: Any, carry: Any, table: Array, stripe: int, slots: Array) -> Any:
            matches = gather_listed(table, stripe, slots, 0, 1, 0, zeros(int64, _LANES))
            return step(state, matches, carry)

        return _Stripes(alignment.start, one_step, lambda s, rows: rise(slopes(s), low_bits(rows)))

    half = count // 2
    start, half_step, half_rise = _stripes(alignment, half)

    def both_steps(state: Any, carry: Any, table: Array, stripe: int, slots: Array) -> Any:
        upper, carry = half_step(state[0], carry, table, stripe, slots)
        lower, carry = half_step(state[1], carry, table, stripe + half, slots)
        return (upper, lower), carry

    def both_rises(state: Any, rows: Lanes) -> Lanes:
        return half_rise(state[0], rows) + half_rise(state[1], rows - 64 * half)

    return _Stripes(lambda zero: (start(zero), start(zero)), both_steps, both_rises)


@cache
def lone_counter(alignment: Alignment, limit_for: Function, stripes: int) -> Function:
    """In place of `tile_loops.group_counter`, for patterns of up to so many stripes."""
    start, step, total_rise = _stripes(alignment, stripes)
    carry_count = alignment.carries

    def rises(length: int, texts: Lineup, ranked: Array, lookup: Array, table: Array) -> Lanes:
        """The texts come longest first. A lane that has ended its own reads that one."""
        zero, firsts, slots = zeros(int64, _LANES), on_stack(int64, _LANES), on_stack(int64, _LANES)
        for lane in range(_LANES):
            put(firsts, lane, get(texts.starts, get(ranked, where(lane < ranked.size, lane, 0))))
        state = last = start(zero)
        column = 0
        for ending in range(ranked.size - 1, -1, -1):
            size = item(texts.codes, texts.starts, get(ranked, ending)).size
            while column < size:
                for lane in range(_LANES):
                    put(slots, lane, get(lookup, get(texts.codes, get(firsts, lane) + column)))
                state, _ = step(state, several(zero, carry_count), table, 0, slots)
                column += 1
            last = where(lane_numbers(zero) == ending, state, last)
            put(firsts, ending, get(firsts, 0))
        return total_rise(last, splat(length, zero))

    def count_alone(
        patterns: Lineup,
        members: Array,
        texts: Lineup,
        lookup: Array,
        table: Array,
        scratch: Array,
        check: Any,
        context: Context,
        counts: Array,
        offset: int,
    ) -> None:
        for member in range(members.size):
            pattern = item(patterns.codes, patterns.starts, get(members, member))
            used = RESERVED * stripes
            for n in range(pattern.size):
                used = mark(get(pattern, n), n >> 6, n & 63, stripes, used, lookup, table)
            for first in range(0, texts.order.size, _LANES):
                ranked = texts.order[first : first + _LANES]
                longest = item(texts.codes, texts.starts, get(ranked, 0)).size
                shortest = item(texts.codes, texts.starts, get(ranked, ranked.size - 1)).size
                least_edits = max(shortest - pattern.size, pattern.size - longest)
                if least_edits > limit_for(longest, pattern.size, context):
                    store(scratch, 0, splat(pattern.size, zeros(int64, _LANES)))
                else:
                    store(scratch, 0, rises(pattern.size, texts, ranked, lookup, table))
                for lane in range(ranked.size):
                    size = item(texts.codes, texts.starts, get(ranked, lane)).size
                    at = (first + lane) * counts.shape[1] + offset + member
                    put(counts, at, size + get(scratch, lane))
            forget(pattern, lookup)
            wipe(table, used)

    return count_alone
