"""Sequences a few edits apart, by the *remainders* that deleting up to two letters leaves.

If d edits turn one sequence into another, then deleting from each the letters that the edits touch
leaves the same remainder. A deletion leaves a *gap* in it. Every gap stands for an edit, except
that a substitution makes one at the same place on both sides, and a swap makes them one place
apart. So the gaps tell which equal remainders could be those of such a pair.

Only a *window* of each sequence is taken, from one end. The edits may then push up to d letters out
of one side's window, so gaps among its last d letters are not counted.

Each remainder is one int64: its hash, the places of its two gaps or 0, and its item.
"""

from typing import NamedTuple

import numpy as np
from numpy import int64

from howfar.compiler import Kernel
from howfar.items.packed import Sequences, sequence_at
from howfar.search.loops.collector import Collector, first_column, offer, wants
from howfar.shapes.sparse.scorer_loops import first_from
from howfar.simd.primitives import (
    Array,
    Lanes,
    convert,
    get,
    lane_bits,
    lane_numbers,
    load,
    load_up_to,
    on_stack,
    put,
    splat,
    trailing_zeros,
    where,
    zeros,
)
from howfar.simd.scratch import MIXER

WIDEST = 31
SHARES = 2**12
"""Remainders fall into so many by their hashes, so that a pass can take only some."""
MOST_REMAINDERS = (WIDEST + 1) ** 2 // 2

_GAP_BITS = 5
_AT_ONCE, _SKIPPED_AT_ONCE = 8, 32
_WEIGHTS = np.random.default_rng(0).integers(2**63, size=WIDEST + 2) | 1


class Window(NamedTuple):
    edits: int
    width: int
    backwards: int
    item_bits: int


def _mixed(code: int) -> int:
    mixed = (code + 1) * MIXER
    return mixed ^ (mixed >> 32)


def _is_in_shares(hashed: int, first: int, count: int) -> bool:
    return (((hashed >> 16) - first) & (SHARES - 1)) < count


@Kernel
def hash_remainders(
    items: Sequences,
    chosen: Array,
    window: Window,
    shares: tuple[int, int],
    out: Array,
    count: Array,
) -> int:
    """Appends the remainders in `shares` to the `count` in `out`. Gives how many items fit."""
    edits, width, backwards, item_bits = window
    (first_share, share_count), written = shares, get(count, 0)
    hash_bits = -1 << (item_bits + 2 * _GAP_BITS)
    # A hash is a sum over letters and their places. These are what each deletion changes in it.
    as_first, as_second = on_stack(int64, WIDEST), on_stack(int64, WIDEST)
    first_gaps = on_stack(int64, WIDEST)
    for n in range(chosen.size):
        if written + MOST_REMAINDERS > out.size:
            put(count, 0, written)
            return n
        number = get(chosen, n)
        text = sequence_at(items, number)
        size = min(text.size, width)
        unmoved = moved_once = moved_twice = 0
        for at in range(size - 1, -1, -1):
            letter = _mixed(get(text, text.size - 1 - at if backwards else at))
            unmoved += letter * get(_WEIGHTS, at + 2)
            put(as_first, at, moved_once - unmoved)
            moved_once += letter * get(_WEIGHTS, at + 1)
            put(as_second, at, moved_twice - moved_once)
            moved_twice += letter * get(_WEIGHTS, at)
            put(first_gaps, at, ((at + 1) * (at < width - edits)) << item_bits)

        put(out, written, (unmoved & hash_bits) | number)
        written += _is_in_shares(unmoved, first_share, share_count)
        # The last turn makes no second deletion.
        for second in range(1 if edits == 2 else size, size + min(edits, 1)):
            hashed, tag = unmoved, number
            if second < size:
                hashed += get(as_second, second)
                tag |= (second * (second < width - edits)) << (item_bits + _GAP_BITS)
            for first in range(second):
                remainder = hashed + get(as_first, first)
                put(out, written, (remainder & hash_bits) | tag | get(first_gaps, first))
                written += _is_in_shares(remainder, first_share, share_count)
    put(count, 0, written)
    return chosen.size


def _near(gap: int, reach: int) -> int:
    """A bit for each gap of the other side that would make one edit with this one."""
    if not gap or reach < 0:
        return 0
    return ((2 << (gap + reach)) - (1 << (gap - reach))) & ~1


def _edits(own: int, others: Lanes, reach: int) -> Lanes:
    """The fewest that two sides' gaps stand for. Both have the gaps in their lowest bits."""
    a, b = own & WIDEST, (own >> _GAP_BITS) & WIDEST
    x, y = others & WIDEST, (others >> _GAP_BITS) & WIDEST
    near_a, near_b = splat(_near(a, reach), x), splat(_near(b, reach), x)
    in_order = ((near_a >> x) & 1) + ((near_b >> y) & 1)
    paired = where(in_order > 0, in_order, ((near_a >> y) | (near_b >> x)) & 1)
    return convert(x > 0, int64) + convert(y > 0, int64) - paired + (int(a > 0) + int(b > 0))


@Kernel
def collide(
    left: Array, right: Array, start: int, window: Window, reach: int, out: Array, count: Array
) -> int:
    """Lists the pairs of sorted remainders, from `start` until they are about `count` or end.

    Without `right`, the left ones meet each other. Gives where to go on, and sets the count.
    """
    alone = not right.size
    item_bits = window.item_bits
    like = zeros(int64, _AT_ONCE)
    right = left if alone else right
    tag_bits = item_bits + 2 * _GAP_BITS
    item_mask = ~(-1 << item_bits)
    enough, written, run = get(count, 0), 0, 0
    while start < left.size and written < enough:
        start = _next_repeat(left, start, tag_bits) if alone else start
        own, start = get(left, start), start + 1
        run = start if alone else _gallop(right, run, (own >> tag_bits) << tag_bits)
        at = run
        while at < right.size and not (get(right, at) ^ own) >> tag_bits:
            others = load_up_to(right, at, right.size - at, like)
            same = (((others ^ own) >> tag_bits) == 0) & (lane_numbers(like) < right.size - at)
            edits = _edits(own >> item_bits, others >> item_bits, reach)
            hits = lane_bits(same & (edits <= window.edits))
            while hits:
                a, b = own & item_mask, get(right, at + trailing_zeros(hits)) & item_mask
                if alone:
                    a, b = min(a, b), max(a, b)
                put(out, written, a << 32 | b)
                written += a != b or not alone
                hits &= hits - 1
            at += _AT_ONCE
    put(count, 0, written)
    return start


def _next_repeat(words: Array, at: int, tag_bits: int) -> int:
    """Skips those whose hash the next one does not have, which are most. It stops near the end."""
    like = zeros(int64, _SKIPPED_AT_ONCE)
    while at + _SKIPPED_AT_ONCE < words.size:
        repeats = lane_bits(((load(words, at, like) ^ load(words, at + 1, like)) >> tag_bits) == 0)
        if repeats:
            return at + trailing_zeros(repeats)
        at += _SKIPPED_AT_ONCE
    return at


def _gallop(ascending: Array, low: int, wanted: int) -> int:
    """Like `first_from`, and quick if the place is near."""
    step = 1
    while low + step < ascending.size and get(ascending, low + step - 1) < wanted:
        low, step = low + step, 2 * step
    return first_from(ascending, low, min(low + step, ascending.size), wanted)


@Kernel
def fold_places(items: Sequences, chosen: Array, out: Array) -> None:
    """Makes one letter of all those whose places are equal modulo the length of `out`'s rows."""
    width = out.shape[1]
    for n in range(chosen.size):
        text = sequence_at(items, get(chosen, n))
        for first in range(width):
            mixed = first
            for at in range(first, text.size, width):
                mixed = (mixed + _mixed(get(text, at))) * MIXER
            put(out, get(chosen, n) * width + first, mixed >> 33)


@Kernel
def offer_copies(
    collector: Collector, rows: Array, columns: Array, keys: Array, starts: Array, copies: Array
) -> None:
    """Each column stands for the items that equal it, which ascend in `copies`."""
    for n in range(rows.size):
        row, key, stop = get(rows, n), get(keys, n), get(starts, get(columns, n) + 1)
        at = first_from(copies, get(starts, get(columns, n)), stop, first_column(collector, row))
        while at < stop and wants(collector, row, get(copies, at), key):
            offer(collector, row, get(copies, at), key)
            at += 1
