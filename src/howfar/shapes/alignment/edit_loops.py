"""Bit-parallel edit distances of one pair.

The *pattern* runs down the table of distances, a bit for each row, and the *text* runs across.
A machine word holds a *stripe* of rows. A metric's step moves a stripe one column on, taking a
carry from the stripe above. The distance is the text's length plus each stripe's *rise*, the
growth of the distance down its last column.
"""

from functools import cache
from typing import Any, NamedTuple

from numpy import int64

from howfar.compiler.foreign import spend
from howfar.shapes.alignment.workspace import RESERVED, WAVE_LANES, WAVE_ROWS, Workspace
from howfar.simd.primitives import (
    Array,
    Function,
    Lanes,
    convert,
    first_lane,
    gather_listed,
    get,
    lane_numbers,
    lane_zero,
    load,
    load_joined,
    low_bits,
    popcount,
    put,
    several,
    slide,
    splat,
    store,
    sum_lanes,
    where,
    zeros,
)
from howfar.simd.scratch import wipe

SHORT = 64
_LAG = WAVE_LANES - 1
_NARROW_BAND = 256


class Alignment(NamedTuple):
    start: Function
    """The state of the first column, from zero lanes."""
    step: Function
    """The next state and the carries out, from `(state, matches, carries)`."""
    slopes: Function
    """From a state: the rows where the distance rises by one, and those where it falls."""
    carries: int
    """How many there are. Only their top bits count, and the first stripe gets zeros."""


def rise(slopes: Any, rows: Lanes) -> Lanes:
    ups, downs = slopes
    return popcount(ups & rows) - popcount(downs & rows)


def mark_matches(pattern: Array, lookup: Array) -> None:
    """For each code, the bits of its places in a pattern of at most 64."""
    bit = 1
    for n in range(pattern.size):
        put(lookup, get(pattern, n), get(lookup, get(pattern, n)) | bit)
        bit += bit


def forget(pattern: Array, lookup: Array) -> None:
    for n in range(pattern.size):
        put(lookup, get(pattern, n), 0)


def mark(code: int, word: int, bit: int, size: int, used: int, lookup: Array, table: Array) -> int:
    """Set a bit in one of a code's `size` words, and return how much of the table is used now.

    ASCII has fixed places, which are quick to find, so `used` starts at `RESERVED * size`. Other
    codes get a place only if a pattern has them, so an alphabet of thousands costs nothing. The
    rest share the first. The table starts as zeros and is left so.
    """
    slot = (code + 1) * size
    if code + 1 >= RESERVED:
        known = get(lookup, code)
        slot = where(known == 0, used, known)
        used += where(known == 0, size, 0)
    put(lookup, code, slot)
    put(table, slot + word, get(table, slot + word) | (1 << bit))
    return used


def without_common_ends(a: Array, b: Array) -> tuple[Array, Array]:
    shorter, head, tail = min(a.size, b.size), 0, 0
    while head < shorter and get(a, head) == get(b, head):
        head += 1
    while head + tail < shorter and get(a, a.size - 1 - tail) == get(b, b.size - 1 - tail):
        tail += 1
    return a[head : a.size - tail], b[head : b.size - tail]


def _unrecorded(record: Any, wave: int, turn: int, slopes: Any) -> None:
    pass


def first_column(top: int, below: int) -> int:
    """Of the wave that starts at this row."""
    return max(0, top - below - 1)


@cache
def in_waves(alignment: Alignment, on_turn: Function = _unrecorded) -> Function:
    """`sweep(pattern, text, below, above, workspace, record)`, for a pattern of any length.

    Each lane takes a stripe and lags a column behind the stripe above, whose carry it needs. Only
    the diagonals from `below` under the main one to `above` over it are worked out. The result is
    never too low, and is exact if a best alignment keeps to them. The slopes of each wave's last
    column are left at the start of the workspace's words, and `on_turn` gets those of each turn.
    """
    start, step, slopes, carry_count = alignment

    def sweep(
        pattern: Array, text: Array, below: int, above: int, work: Workspace, record: Any
    ) -> int:
        zero = zeros(int64, WAVE_LANES)
        # The last lane has the first stripe, so the lanes' columns ascend as the text's slots do.
        lags = _LAG - lane_numbers(zero)
        table, slots = work.table, work.numbers
        carries = work.words[WAVE_LANES * 2 * (pattern.size // WAVE_ROWS + 1) :]
        wipe(slots, text.size + 2 * _LAG)
        wipe(carries, (text.size + 2 * _LAG) * carry_count)
        distance, steps = text.size, 0
        for top in range(0, pattern.size, WAVE_ROWS):
            rows = pattern[top : top + WAVE_ROWS]
            used = RESERVED * WAVE_LANES
            for n in range(rows.size):
                lane = _LAG - (n >> 6)
                used = mark(get(rows, n), lane, n & 63, WAVE_LANES, used, work.lookup, table)
            last = min(text.size, top + WAVE_ROWS + above + 1)
            first = min(first_column(top, below), last)
            for j in range(first, last):
                put(slots, j + _LAG, get(work.lookup, get(text, j)))
            forget(rows, work.lookup)

            state, carry = start(zero), several(zero, carry_count)
            for j in range(first, last + _LAG):
                matches = gather_listed(table, 0, slots, j, 1, 1, zero)
                incoming = load(carries, (j + _LAG) * carry_count, lane_zero(carry))
                moved, carry = step(state, matches, slide(carry, incoming))
                if not first + _LAG <= j < last:
                    moved = where((lags <= j - first) & (lags > j - last), moved, state)
                state = moved
                on_turn(record, top // WAVE_ROWS, j - first, slopes(state))
                store(carries, j * carry_count, lane_zero(carry))
            wipe(table, used)
            store(work.words, top // WAVE_ROWS * 2 * WAVE_LANES, slopes(state))
            distance += sum_lanes(rise(slopes(state), low_bits(rows.size - lags * 64)))
            steps = spend(last - first, steps, work.check)
        return distance

    return sweep


@cache
def _in_one_stripe(alignment: Alignment, words: int) -> Function:
    """For a pattern that fits in an integer of so many words, whose carries the processor does."""
    start, step, slopes, carry_count = alignment

    def distance(pattern: Array, text: Array, work: Workspace) -> int:
        lookup, table = work.lookup, work.table
        used = RESERVED * words
        zero = splat(0, load_joined(table, 0, words))
        if words == 1:
            mark_matches(pattern, lookup)
        else:
            for n in range(pattern.size):
                used = mark(get(pattern, n), n >> 6, n & 63, words, used, lookup, table)
        state = start(zero)
        for j in range(text.size):
            code = get(text, j)
            if words > 1:
                matches = load_joined(table, get(lookup, code), words)
            else:
                matches = load(lookup, code, zero)
            state, _ = step(state, matches, several(zero, carry_count))
        forget(pattern, lookup)
        wipe(table, used if words > 1 else 0)
        rises = rise(slopes(state), low_bits(splat(pattern.size, zero)))
        return text.size + first_lane(convert(rises, int64))

    return distance


@cache
def short_distance(alignment: Alignment) -> Function:
    """`pair_distance` where one side is `SHORT` at most. It takes a third as long to compile."""
    in_one_word = _in_one_stripe(alignment, 1)

    def distance(a: Array, b: Array, limit: int, work: Workspace) -> int:
        a, b = without_common_ends(a, b)
        if abs(a.size - b.size) > limit or not (a.size and b.size):
            return abs(a.size - b.size)
        swaps = a.size > SHORT or a.size < b.size <= SHORT
        return in_one_word(b if swaps else a, a if swaps else b, work)

    return distance


@cache
def pair_distance(alignment: Alignment) -> Function:
    """`distance(a, b, limit, workspace)`. Above the limit it may give any number above it."""
    in_two_words, in_four_words = (_in_one_stripe(alignment, n) for n in (2, 4))
    if_short = short_distance(alignment)
    sweep = in_waves(alignment)

    def distance(a: Array, b: Array, limit: int, work: Workspace) -> int:
        if min(a.size, b.size) > SHORT:
            a, b = without_common_ends(a, b)
        long, short = (a, b) if a.size >= b.size else (b, a)
        gap = long.size - short.size
        if gap > limit or short.size <= SHORT:
            return if_short(a, b, limit, work)
        if short.size <= 128:
            return in_two_words(short, long, work)
        if short.size <= 256:
            return in_four_words(short, long, work)
        # Alike sequences need only a narrow band, and each try gives a bound for the next.
        limit = min(limit, long.size + short.size)
        band = gap + _NARROW_BAND
        while True:
            if 8 * (band + WAVE_ROWS) > min(limit, 2 * short.size):
                band = limit
            spare = (band - gap) // 2
            found = sweep(long, short, gap + spare, spare, work, None)
            if found <= band or band == limit:
                return found
            limit, band = min(limit, found), 4 * band

    return distance
