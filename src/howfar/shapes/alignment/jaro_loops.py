"""Jaro's counts: the matches, the matches that are out of order, and the common prefix up to 4.

Each character of the text takes the first free equal one of the pattern within the window.
"""

from functools import cache
from typing import Any

from numpy import float64, int32, int64

from howfar.shapes.alignment.edit_loops import forget, mark_matches
from howfar.shapes.alignment.tile_loops import Group, matches_of
from howfar.shapes.alignment.workspace import Workspace
from howfar.simd.primitives import (
    Array,
    Function,
    Lanes,
    convert,
    first_lane,
    get,
    load,
    low_bits,
    popcount,
    put,
    splat,
    store,
    where,
    zeros,
)

LONGEST_IN_LANES = 512
_PREFIX = 4
_FIELD = 12  # bits for each count, where three share an int32


def _window(length: int) -> int:
    return max(0, length // 2 - 1)


def _lowest(bits: Lanes) -> Lanes:
    return bits & -bits


@cache
def _bit_parallel(matches_of: Function, bits: int, lanes: int, striped: bool) -> Function:
    """A stripe above has the first pick, and tells those below by what it leaves in `picks`."""

    def count(group: Group, text: Array) -> Any:
        zero = splat(0, group.lengths)
        own_window = (group.lengths >> 1) - 1
        text_window = _window(text.size)
        reach = max(_window(group.longest), text_window) + 1
        height = group.longest if striped else 1
        columns = min(text.size, group.longest + reach)
        picks = group.scratch
        for j in range(columns if striped else 0):
            store(picks, j * lanes, zero)

        for top in range(0, height, bits):
            first, taken = max(0, top - reach), zero
            window = low_bits(own_window + (1 + first - top))
            window |= low_bits(splat(min(text_window + 1 + first - top, bits), zero))
            for j in range(first, min(columns, top + bits + reach)):
                free = matches_of(group, get(text, j), top // bits * lanes) & window & ~taken
                earlier = load(picks, j * lanes, zero) if striped else zero
                pick = where(earlier == 0, _lowest(free), zero)
                store(picks, j * lanes, pick | earlier)
                taken |= pick
                away = abs(top - j - 1)
                capped = away if striped else min(away, bits)
                needed = -1 if away <= text_window else capped
                window = window + window + where(own_window >= needed, splat(1, zero), zero)
            store(picks, (columns + top // bits) * lanes, taken)

        # The n-th picked character of the text faces the n-th taken one of the pattern.
        found = disordered = zero
        for top in range(0, height, bits):
            taken = waiting = load(picks, (columns + top // bits) * lanes, zero)
            agreeing = zero
            for j in range(max(0, top - reach), min(columns, top + bits + reach)):
                pick = load(picks, j * lanes, zero)
                facing = where(pick == 0, zero, _lowest(waiting))
                if striped:
                    store(picks, j * lanes, where(facing == 0, pick, zero))
                waiting ^= facing
                agreeing |= facing & matches_of(group, get(text, j), top // bits * lanes)
            found += popcount(taken)
            disordered += popcount(taken ^ agreeing)

        same = zero
        for j in range(min(text.size, _PREFIX)):
            same |= matches_of(group, get(text, j), 0) & (1 << j)
        return found, disordered, popcount(same & ~(same + 1))

    return count


def group_counts(bits: int, lanes: int, striped: bool) -> Function:
    count = _bit_parallel(matches_of, bits, lanes, striped)

    def measure(group: Group, text: Array, limit: float) -> Lanes:
        found, disordered, prefix = count(group, text)
        high = convert(prefix, int32) * (1 << _FIELD) + convert(disordered >> 1, int32)
        return high * (1 << _FIELD) + convert(found, int32)

    return measure


def unpack(packed: Lanes) -> Any:
    field = (1 << _FIELD) - 1
    found, swaps, prefix = packed & field, (packed >> _FIELD) & field, packed >> (2 * _FIELD)
    return convert(found, float64), convert(swaps, float64), convert(prefix, float64)


def _marked_matches(group: Group, code: int, stripe_at: int) -> Lanes:
    return load(group.lookup, code, group.lengths)


_in_one_word = _bit_parallel(_marked_matches, 64, 1, False)


def pair_counts(a: Array, b: Array, limit: float, work: Workspace) -> Any:
    long, short = (a, b) if a.size >= b.size else (b, a)
    if long.size > 64:
        return _by_queues(long, short, work)
    mark_matches(long, work.lookup)
    lengths = splat(long.size, zeros(int64, 1))
    group = Group(work.words, work.lookup, lengths, long.size, long.size, work.words)
    found, disordered, prefix = _in_one_word(group, short)
    forget(long, work.lookup)
    return float(first_lane(found)), float(first_lane(disordered) >> 1), float(first_lane(prefix))


def _by_queues(pattern: Array, text: Array, work: Workspace) -> Any:
    """In linear time: each code queues its places, counted from 1, and the window only moves on."""
    size, heads = pattern.size, work.lookup
    window = _window(pattern.size)
    following, taken = work.numbers[: size + 1], work.numbers[size + 1 : 2 * size + 2]
    picked = work.numbers[2 * size + 2 :]
    put(following, 0, 0)
    for place in range(size, 0, -1):
        put(following, place, get(heads, get(pattern, place - 1)))
        put(heads, get(pattern, place - 1), place)
        put(taken, place, 0)

    found = 0
    for j in range(text.size):
        code = get(text, j)
        place = get(heads, code)
        while 0 < place <= j - window:
            place = get(following, place)
        hit = (place > 0) & (place <= j + 1 + window)
        put(heads, code, where(hit, int64(get(following, place)), place))
        put(taken, place, hit)
        put(picked, found, code)
        found += hit
    forget(pattern, heads)

    faced = disordered = prefix = 0
    for place in range(1, size + 1):
        disordered += get(taken, place) & (get(pattern, place - 1) != get(picked, faced))
        faced += get(taken, place)
    while prefix < min(text.size, _PREFIX) and get(pattern, prefix) == get(text, prefix):
        prefix += 1
    return float(found), float(disordered >> 1), float(prefix)
