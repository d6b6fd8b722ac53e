"""The tile loop of sequences: a group of patterns, one in each lane, meets many texts."""

from functools import cache
from math import nan
from typing import Any, NamedTuple

from numpy import float64, int32

from howfar.compiler.foreign import spend
from howfar.items.loops.texts import item
from howfar.shapes.alignment.edit_loops import Alignment, forget, mark, rise
from howfar.shapes.alignment.workspace import RESERVED
from howfar.shapes.scorer import Context
from howfar.simd.primitives import (
    Array,
    Function,
    Lanes,
    any_lane,
    convert,
    gather_listed,
    get,
    load,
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

FINISHED_AT_ONCE = 8
LONGEST_RANKED = 2048


class Group(NamedTuple):
    """Patterns side by side. A code's matches in stripe s are at `lookup[code] + s * lanes`."""

    table: Array
    lookup: Array
    lengths: Lanes
    shortest: int
    longest: int
    scratch: Array
    """`MOST_CARRIES` sets of lanes for each column of the longest text, and one for each stripe."""


class Lineup(NamedTuple):
    """A tile's side, longest first, to keep groups alike and branches predictable."""

    codes: Array
    starts: Array
    order: Array
    places: Array
    """Each item's rank. This and `lengths` have room for `FINISHED_AT_ONCE` more."""
    lengths: Array
    """As floats, and NaN for a missing item."""
    longer: Array
    """How many items are longer than each length, up to the longest or `LONGEST_RANKED`."""


def line_up(items: Lineup, missing: Array) -> int:
    """Fills in all but the codes and starts, by a counting sort, and gives the longest length."""
    _, starts, order, places, lengths, longer = items
    longest = 0
    for n in range(order.size):
        length = get(starts, n + 1) - get(starts, n)
        put(lengths, n, where(get(missing, n) == 0, float(length), nan))
        put(places, n, min(length, LONGEST_RANKED + 1))
        longest = max(longest, length)
    store(places, order.size, zeros(int32, FINISHED_AT_ONCE))
    store(lengths, order.size, zeros(float64, FINISHED_AT_ONCE))
    top, so_far = min(longest, LONGEST_RANKED + 1), 0
    wipe(longer, top + 1)
    for n in range(order.size):
        put(longer, get(places, n), get(longer, get(places, n)) + 1)
    for length in range(top, -1, -1):
        so_far += get(longer, length)
        put(longer, length, so_far)
    for n in range(order.size - 1, -1, -1):
        place = get(longer, get(places, n)) - 1
        put(longer, get(places, n), place)
        put(places, n, place)
        put(order, place, n)
    return longest


@cache
def group_counter(
    measure_for: Function, limit_for: Function, bits: int, lanes: int, striped: bool
) -> Function:
    """Writes `counts[text's rank, offset + member]` for the patterns `members` and all texts.

    `measure_for(bits, lanes, striped)` makes the function that counts for a group and one text.
    """
    measure = measure_for(bits, lanes, striped)

    def count_groups(
        lined_patterns: Lineup,
        members: Array,
        lined_texts: Lineup,
        lookup: Array,
        table: Array,
        scratch: Array,
        check: Any,
        context: Context,
        counts: Array,
        offset: int,
    ) -> None:
        patterns, pattern_starts = lined_patterns.codes, lined_patterns.starts
        texts, text_starts, order = lined_texts.codes, lined_texts.starts, lined_texts.order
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
                found = measure(group, text, limit_for(text.size, longest, context))
                store(counts, n * counts.shape[1] + offset + first, found)
                steps = spend(text.size * size // lanes, steps, check)
            for lane in range(present):
                forget(item(patterns, pattern_starts, get(members, first + lane)), lookup)
            wipe(table, used)

    return count_groups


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
                    matches = matches_of(group, get(text, j), 0)
                    state, _ = step(state, matches, several(zero, carry_count))
            return convert(rise(slopes(state), low_bits(group.lengths)), int32) + text.size

        def in_stripes(group: Group, text: Array, limit: int) -> Lanes:
            rises = zero = splat(0, group.lengths)
            shortest = max(group.shortest, text.size - limit)
            longest = min(group.longest, text.size + limit)
            close = (group.lengths >= shortest) & (group.lengths <= longest)
            if not any_lane(close):
                return convert(group.lengths, int32) + text.size
            carries, size = group.scratch, lanes * carry_count
            wipe(carries, text.size * size)
            # A path that strays from both ends' diagonals pays to go out and to come back.
            below = (limit + longest - text.size) // 2 + 1
            above = (limit + text.size - shortest) // 2 + 1
            for top in range(0, longest, bits):
                state, none = start(zero), several(zero, carry_count)
                for j in range(max(0, top - below), min(text.size, top + bits + above)):
                    matches = matches_of(group, get(text, j), top // bits * lanes)
                    state, carry = step(state, matches, load(carries, j * size, none))
                    store(carries, j * size, carry)
                rises += rise(slopes(state), low_bits(group.lengths - top))
            return convert(where(close, rises, group.lengths), int32) + text.size

        return in_stripes if striped else in_one_stripe

    return measure_for


@cache
def finisher(unpack: Function, score: Function) -> Function:
    """Turns the counts into a tile of scores, whose rows are the patterns or else the texts."""

    def finish_tile(
        counts: Array,
        patterns: Lineup,
        texts: Lineup,
        patterns_down: bool,
        constants: Array,
        out: Array,
        corner: int,
    ) -> None:
        integers, floats = zeros(int32, FINISHED_AT_ONCE), zeros(float64, FINISHED_AT_ONCE)
        rows, columns = (patterns, texts) if patterns_down else (texts, patterns)
        row_step, step = (1, counts.shape[1]) if patterns_down else (counts.shape[1], 1)
        width = columns.order.size
        spill = on_stack(float64, FINISHED_AT_ONCE)
        for i in range(rows.order.size):
            start = get(rows.places, i) * row_step
            a_length = splat(get(rows.lengths, i), floats)
            for j in range(0, width, FINISHED_AT_ONCE):
                found = unpack(gather_listed(counts, start, columns.places, j, step, 0, integers))
                b_length = load(columns.lengths, j, floats)
                # The second term brings in the NaN of a missing item.
                scores = score(found, a_length, b_length, constants) + (a_length + b_length) * 0.0
                at = corner + i * out.shape[1] + j
                if j + FINISHED_AT_ONCE <= width:
                    store(out, at, scores)
                    continue
                store(spill, 0, scores)
                for lane in range(width - j):
                    put(out, at + lane, get(spill, lane))

    return finish_tile
