"""The tile loop of sequences: a group of patterns, one in each lane, meets many texts."""

from functools import cache
from typing import Any, NamedTuple

from numpy import float64, int32

from howfar.kernels.jit import Kernel
from howfar.kernels.sequences.alignment import Alignment, forget, mark, rise, wipe
from howfar.kernels.sequences.scorer import item
from howfar.kernels.sequences.workspace import RESERVED, spend
from howfar.kernels.simd import (
    Array,
    Function,
    Lanes,
    convert,
    gather_listed,
    get,
    load,
    low_bits,
    put,
    several,
    splat,
    store,
    zeros,
)

FINISHED_AT_ONCE = 8


class Group(NamedTuple):
    """Patterns side by side. A code's matches in stripe s are at `lookup[code] + s * lanes`."""

    table: Array
    lookup: Array
    lengths: Lanes
    shortest: int
    longest: int
    scratch: Array
    """Three sets of lanes for each column of the longest text, and one for each stripe."""


@cache
def group_kernel(
    measure_for: Function, limit_for: Function, bits: int, lanes: int, striped: bool
) -> Kernel:
    """Writes `counts[text, member]` for the patterns `members` and the texts `order`.

    `measure_for(bits, lanes, striped)` makes the function that counts for a group and one text.
    """
    measure = measure_for(bits, lanes, striped)

    def count_groups(
        patterns: Array,
        pattern_starts: Array,
        members: Array,
        texts: Array,
        text_starts: Array,
        order: Array,
        lookup: Array,
        table: Array,
        scratch: Array,
        check: Any,
        constants: Array,
        counts: Array,
        offset: int,
    ) -> None:
        zero, steps = zeros(table.dtype, lanes), 0
        for first in range(0, members.size, lanes):
            present = min(lanes, members.size - first)
            longest = item(patterns, pattern_starts, get(members, first)).size
            shortest = item(patterns, pattern_starts, get(members, first + present - 1)).size
            size = lanes * ((longest + bits - 1) // bits if striped else 1)
            used = RESERVED * size
            store(scratch, 0, zero)
            for lane in range(present):
                pattern = item(patterns, pattern_starts, get(members, first + lane))
                put(scratch, lane, pattern.size)
                for n in range(pattern.size):
                    word = n // bits * lanes + lane
                    used = mark(get(pattern, n), word, n % bits, size, used, lookup, table)

            group = Group(table, lookup, load(scratch, 0, zero), shortest, longest, scratch)
            for n in range(order.size):
                text = item(texts, text_starts, get(order, n))
                found = measure(group, text, limit_for(text.size, longest, constants))
                store(counts, get(order, n) * counts.shape[1] + offset + first, found)
                steps = spend(text.size * size // lanes, steps, check)
            for lane in range(present):
                forget(item(patterns, pattern_starts, get(members, first + lane)), lookup)
            wipe(table, used)

    return Kernel(count_groups)


def matches_of(group: Group, code: int, stripe_at: int) -> Lanes:
    return load(group.table, get(group.lookup, code) + stripe_at, group.lengths)


@cache
def group_distances(alignment: Alignment) -> Function:
    """The `measure_for` of an edit distance. Above the limit a count may be any number above it."""
    start, step, slopes, carry_count = alignment

    def measure_for(bits: int, lanes: int, striped: bool) -> Function:
        def in_one_stripe(group: Group, text: Array, limit: int) -> Lanes:
            zero = splat(0, group.lengths)
            state = start(zero)
            if group.shortest - limit <= text.size <= group.longest + limit:
                for j in range(text.size):
                    state, _ = step(
                        state, matches_of(group, get(text, j), 0), several(zero, carry_count)
                    )
            return convert(rise(slopes(state), low_bits(group.lengths)), int32) + text.size

        def in_stripes(group: Group, text: Array, limit: int) -> Lanes:
            rises = zero = splat(0, group.lengths)
            if not group.shortest - limit <= text.size <= group.longest + limit:
                return convert(group.lengths, int32) + text.size
            carries, size = group.scratch, lanes * carry_count
            wipe(carries, text.size * size)
            # A path that strays from both ends' diagonals pays to go out and to come back.
            below = (limit + group.longest - text.size) // 2 + 1
            above = (limit + text.size - group.shortest) // 2 + 1
            for top in range(0, group.longest, bits):
                state, none = start(zero), several(zero, carry_count)
                for j in range(max(0, top - below), min(text.size, top + bits + above)):
                    matches = matches_of(group, get(text, j), top // bits * lanes)
                    state, carry = step(state, matches, load(carries, j * size, none))
                    store(carries, j * size, carry)
                rises += rise(slopes(state), low_bits(group.lengths - top))
            return convert(rises, int32) + text.size

        return in_stripes if striped else in_one_stripe

    return measure_for


@cache
def finish_kernel(unpack: Function, score: Function) -> Kernel:
    """Turns the counts at `row's place + column's place` into scores.

    A missing item's length is NaN. The columns' arrays are padded by `FINISHED_AT_ONCE`.
    """

    def finish_tile(
        counts: Array,
        row_places: Array,
        row_lengths: Array,
        column_places: Array,
        column_lengths: Array,
        width: int,
        constants: Array,
        spill: Array,
        out: Array,
        corner: int,
    ) -> None:
        integers, floats = zeros(int32, FINISHED_AT_ONCE), zeros(float64, FINISHED_AT_ONCE)
        for i in range(row_places.size):
            start, a_length = get(row_places, i), splat(get(row_lengths, i), floats)
            for j in range(0, width, FINISHED_AT_ONCE):
                found = unpack(gather_listed(counts, start, column_places, j, 0, integers))
                b_length = load(column_lengths, j, floats)
                scores = score(found, a_length, b_length, constants) + (a_length + b_length) * 0.0
                at = corner + i * out.shape[1] + j
                if j + FINISHED_AT_ONCE <= width:
                    store(out, at, scores)
                    continue
                store(spill, 0, scores)
                for lane in range(width - j):
                    put(out, at + lane, get(spill, lane))

    return Kernel(finish_tile)
