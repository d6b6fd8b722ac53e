"""The length of an LZ77 code, without writing it.

A stream has one or two *parts*. Each is its length plus one in Elias's gamma code, then tokens:

- A literal, with probability 7/8, and then the byte under a model of the part's earlier bytes.
- A copy from this part or from the one before, with 1/16 each. Then where in that part it starts,
  all places being equally likely, and how long it is, in the exponential Golomb code of order 2.

No token's cost depends on the other tokens, and a copy that is cut short costs no more. So each
item is parsed alone once, and a pair only looks for copies from its first item that are cheaper
than the second item's own tokens that they replace. Costs are rounded up, in `PER_BIT`ths of a bit.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy import int64

from howfar.compiler import Kernel
from howfar.compiler.foreign import spend, word_in
from howfar.simd.primitives import Array, bit_length, get, put, trailing_zeros
from howfar.simd.scratch import MIXER, wipe

PER_BIT = 256
PADDING = 8
"""Bytes that must follow the last item, since they are read a word at a time."""

_LITERAL, _COPY = 50, 4 * PER_BIT
_WEIGHT, _MOST_WEIGHT = 4, 2**14
_LONGEST_GRAM = 64
# A mark holds the cost of the tokens that end by its place, and below it that of one it cuts.
_CUT_BITS = 16
_CUT = 2**_CUT_BITS - 1
_STRETCH = 2**20
MOST_PLACES = 2**21
_PLACE, _TAG = 2**22 - 1, 2**32 - 2**22


class Parsed(NamedTuple):
    """Items with what parsing them alone has left. Item n has a stretch of each long array."""

    data: Array
    starts: Array
    grains: Array
    """Only every `2**grain`th place is marked and hashed, which bounds a huge item's memory."""
    marks: Array
    mark_starts: Array
    tables: Array
    """For each gram, a tag of more bits of its hash, and one more than its last hashed place."""
    table_starts: Array
    grams: Array
    """The bytes in an item's grams: about as many as it takes for a copy to pay."""
    sizes: Array


class _Item(NamedTuple):
    text: Array
    grain: int
    marks: Array
    table: Array


@cache
def logarithms() -> Array:
    """Base-2 logarithms as costs, rounded down."""
    return (np.log2(np.arange(_MOST_WEIGHT + 1).clip(1)) * PER_BIT).astype(np.int32)


def _own_part(array: Array, starts: Array, n: int) -> Array:
    return array[get(starts, n) : get(starts, n + 1)]


def _item(items: Parsed, n: int) -> _Item:
    return _Item(
        _own_part(items.data, items.starts, n),
        get(items.grains, n),
        _own_part(items.marks, items.mark_starts, n),
        _own_part(items.tables, items.table_starts, n),
    )


def _first_bytes(count: int) -> int:
    return -1 if count >= 8 else (1 << (8 * count)) - 1


def _hashed(text: Array, at: int, gram: int, table: Array) -> tuple[int, int]:
    """The slot of the gram at this place, and its tag."""
    mixed = (word_in(text, at) & _first_bytes(gram)) * MIXER
    if gram > 16:
        for offset in range(8, gram - 8, 8):
            mixed = (mixed ^ word_in(text, at + offset)) * MIXER
    if gram > 8:
        mixed = (mixed ^ word_in(text, at + gram - 8)) * MIXER
    slot_bits = bit_length(table.size) - 1
    slot = (mixed >> (64 - slot_bits)) & (table.size - 1)
    return slot, (mixed >> 10) & _TAG


def _entry(table: Array, slot: int, tag: int) -> Any:
    """One more than the slot's place if the tags agree, and otherwise a number out of range."""
    return int64(get(table, slot)) ^ tag


def _agreement(a: Array, i: int, b: Array, j: int) -> int:
    """How many bytes are equal from these places on."""
    most = min(a.size - i, b.size - j)
    count = 0
    while count < most:
        unequal = word_in(a, i + count) ^ word_in(b, j + count)
        if unequal:
            return min(count + (trailing_zeros(unequal) >> 3), most)
        count += 8
    return most


def _copy_cost(source_size: int, logs: Array) -> int:
    """Apart from the length's code."""
    dropped = max(bit_length(source_size) - 13, 0)
    return _COPY + dropped * PER_BIT + get(logs, (source_size >> dropped) + 1) + 1


def _length_cost(length: int) -> int:
    return (2 * bit_length(length + 3) - 3) * PER_BIT


def _literal_rate(text: Array, counts: Array, logs: Array) -> int:
    """Roughly a literal's cost, from bytes all over the text."""
    wipe(counts, 256)
    cost = seen = 0
    for at in range(0, text.size, (text.size >> 11) | 1):
        byte = get(text, at)
        total = min(256 + seen * _WEIGHT, _MOST_WEIGHT)
        cost += get(logs, total) - get(logs, get(counts, byte) + 1)
        put(counts, byte, min(get(counts, byte) + _WEIGHT, _MOST_WEIGHT - 256))
        seen += 1
    return _LITERAL + cost // max(seen, 1)


def _parse(item: _Item, gram: int, rate: int, counts: Array, logs: Array, check: int) -> Any:
    """Fills the marks and the table. Gives the tokens' cost and number, and the slots in use."""
    text, grain, marks, table = item
    wipe(table, table.size)
    wipe(counts, 256)
    copy_cost = _copy_cost(text.size, logs)
    coarse = (1 << grain) - 1
    total = 256  # the bytes' weights, each of which is one more than its count
    spent = cost = token_end = tokens = used = steps = 0
    for at in range(text.size):
        byte, entry = get(text, at), _TAG
        if at + gram <= text.size:
            slot, tag = _hashed(text, at, gram, table)
            entry = _entry(table, slot, tag)
            if (at & coarse) == 0:
                used += (entry & _PLACE) == 0
                put(table, slot, tag | ((at >> grain) + 1))
        cut = cost
        if at == token_end:
            spent += cost
            cut = 0
            tokens += 1
            token_end = at + 1
            cost = _LITERAL + get(logs, total) + 1 - get(logs, get(counts, byte) + 1)
            if 0 < entry <= _PLACE:
                length = _agreement(text, (entry - 1) << grain, text, at)
                if length * rate > copy_cost + _length_cost(length):
                    cost, token_end = copy_cost + _length_cost(length), at + length
        if (at & coarse) == 0:
            put(marks, at >> grain, (spent << _CUT_BITS) | cut)
        put(counts, byte, get(counts, byte) + _WEIGHT)
        total += _WEIGHT
        if total > _MOST_WEIGHT:
            steps = spend(_MOST_WEIGHT, steps, check)
            total = 256
            for symbol in range(256):
                put(counts, symbol, get(counts, symbol) >> 1)
                total += get(counts, symbol)
    put(marks, marks.size - 1, (spent + cost) << _CUT_BITS)
    return spent + cost, tokens, used


@Kernel
def parse_alone(items: Parsed, counts: Array, logs: Array, check: Any) -> None:
    for n in range(items.sizes.size):
        item = _item(items, n)
        size = item.text.size
        rate = _literal_rate(item.text, counts, logs)
        paying = (_copy_cost(size, logs) + _length_cost(8) + 3 * rate // 4) // rate
        gram = min(max(paying, 2), _LONGEST_GRAM)
        while True:
            cost, tokens, used = _parse(item, gram, rate, counts, logs, check)
            # Where grams recur all the time, the table cannot tell a long copy's true source.
            if gram == _LONGEST_GRAM or ((4 * used) << item.grain) >= tokens - gram:
                break
            gram = min(2 * gram, _LONGEST_GRAM)
        put(items.grams, n, gram)
        put(items.sizes, n, cost + (2 * bit_length(size + 1) - 1) * PER_BIT)


def _next_candidate(first: _Item, gram: int, text: Array, at: int, stop: int) -> Any:
    """The next place whose gram seems to be in the first item, and where it is there."""
    while at < stop:
        slot, tag = _hashed(text, at, gram, first.table)
        entry = _entry(first.table, slot, tag)
        if 0 < entry <= _PLACE:
            return at, (entry - 1) << first.grain
        at += 1
    return at, -1


def _saving(first: _Item, gram: int, second: _Item, logs: Array, check: int) -> int:
    """What copies from the first item take off the cost of the second."""
    text, grain, marks, _ = second
    copy_cost = _copy_cost(first.text.size, logs)
    coarse = (1 << grain) - 1
    at = copied = saved = steps = 0
    last = text.size - gram if first.text.size >= gram else -1
    while at <= last:
        found, source = _next_candidate(first, gram, text, at, min(last + 1, at + _STRETCH))
        steps = spend(found - at + 8, steps, check)
        at = found
        if source < 0:
            continue
        start, stop = at, at + _agreement(first.text, source, text, at)
        while start > copied and source and get(text, start - 1) == get(first.text, source - 1):
            start, source = start - 1, source - 1
        low = (start + coarse) >> grain
        high = marks.size - 1 if stop == text.size else stop >> grain
        replaced = (get(marks, high) >> _CUT_BITS) - (get(marks, low) >> _CUT_BITS)
        gain = replaced - (get(marks, low) & _CUT) - copy_cost - _length_cost(stop - start)
        if gain > 0:
            saved += gain
            at = copied = stop
        else:
            at = max(at + 1, stop - gram + 1)
            copied = max(copied, at - 4 * _LONGEST_GRAM)  # so that no stretch is walked back twice
    return saved


@Kernel
def joint_sizes(
    left: Parsed,
    right: Parsed,
    as_given: bool,
    logs: Array,
    check: Any,
    rows: Array,
    columns: Array,
    out: Array,
) -> None:
    """The size of each listed pair's stream, or -1 for equal items.

    Unless `as_given`, the longer item is the first part, or else the one that sorts later.
    """
    for n in range(out.size):
        i, j = get(rows, n), get(columns, n)
        a, b = _item(left, i), _item(right, j)
        gram = get(left.grams, i)
        lead = a.text.size - b.text.size
        if not lead:
            same = _agreement(a.text, 0, b.text, 0)
            if same == a.text.size:
                put(out, n, -1)
                continue
            lead = int64(get(a.text, same)) - int64(get(b.text, same))
        if lead < 0 and not as_given:
            a, b = b, a
            gram = get(right.grams, j)
        put(out, n, get(left.sizes, i) + get(right.sizes, j) - _saving(a, gram, b, logs, check))
