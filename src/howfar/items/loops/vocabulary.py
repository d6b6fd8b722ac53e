"""Cuts texts into tokens and numbers the distinct ones.

A *cutter*, `cut(text, at, n, buffer)`, gives the token at a place, which may be empty, and the
place to go on from.
"""

from functools import cache
from typing import Any, NamedTuple

from howfar.compiler import Kernel
from howfar.items.loops.texts import item
from howfar.items.loops.words import SPACE, is_space, order
from howfar.simd.primitives import Array, Function, get, put
from howfar.simd.scratch import MIXER, wipe

# Han and kana, which are written without spaces.
UNSPACED = (
    (0x4E00, 0x9FFF),
    (0x3040, 0x30FF),
    (0x3005, 0x3007),
    (0x31F0, 0x31FF),
    (0x3400, 0x4DBF),
    (0xF900, 0xFAFF),
    (0xFF66, 0xFF9F),
    (0x20000, 0x3FFFF),
)
_SMALLEST_TABLE = 64
NO_SCRIPT, SPACED_SCRIPT, UNSPACED_SCRIPT = range(3)


def cut_grams(text: Array, at: int, n: int, buffer: Array) -> Any:
    gram = text[at : at + n]
    following = at + 1 if at + n < text.size else text.size
    return gram, following


def cut_words(text: Array, at: int, n: int, buffer: Array) -> Any:
    stop = at
    while stop < text.size and not is_space(get(text, stop)):
        stop += 1
    return text[at:stop], stop + 1


def script_at(text: Array, at: int) -> int:
    """`NO_SCRIPT` for a space or beyond an end, and `UNSPACED_SCRIPT` for Han and kana."""
    if not 0 <= at < text.size or is_space(get(text, at)):
        return NO_SCRIPT
    if get(text, at) > 0x3000:
        for low, high in UNSPACED:
            if low <= get(text, at) <= high:
                return UNSPACED_SCRIPT
    return SPACED_SCRIPT


def cut_word_grams(text: Array, at: int, n: int, buffer: Array) -> Any:
    before, here, after = script_at(text, at - 1), script_at(text, at), script_at(text, at + 1)
    if here == SPACED_SCRIPT:
        put(buffer, 0, get(text, at - 1) if before == SPACED_SCRIPT else SPACE)
        put(buffer, 1, get(text, at))
        put(buffer, 2, get(text, at + 1) if after == SPACED_SCRIPT else SPACE)
        return buffer, at + 1
    if here == NO_SCRIPT:
        size = 0
    elif after == UNSPACED_SCRIPT:
        size = 2
    elif before == UNSPACED_SCRIPT:
        size = 0  # the last bigram has it
    else:
        size = 1
    return text[at : at + size], at + 1


class Spellings(NamedTuple):
    codes: Array
    starts: Array
    hashes: Array
    table: Array
    """Token numbers plus one, by open addressing. Only as much of it is used as is needed."""


def _hashed(token: Array) -> int:
    mixed = token.size
    for n in range(token.size):
        mixed = (mixed ^ get(token, n)) * MIXER
    return mixed ^ (mixed >> 32)


def _slot(known: Spellings, size: int, token: Array, hashed: int) -> int:
    """The token's place in the table, or the free one where it belongs."""
    slot = hashed & (size - 1)
    while get(known.table, slot):
        number = get(known.table, slot) - 1
        start, stop = get(known.starts, number), get(known.starts, number + 1)
        if get(known.hashes, number) == hashed and not order(
            known.codes, start, stop, token, 0, token.size
        ):
            break
        slot = (slot + 1) & (size - 1)
    return slot


def _refill(known: Spellings, size: int, count: int) -> None:
    wipe(known.table, size)
    for number in range(count):
        token = item(known.codes, known.starts, number)
        put(known.table, _slot(known, size, token, get(known.hashes, number)), number + 1)


def table_size(tokens: int) -> int:
    return max(_SMALLEST_TABLE, 4 << tokens.bit_length())


@cache
def numbering(cut: Function) -> Kernel:
    """Writes token numbers, adds to the `count` known spellings and returns the new count."""

    def number_tokens(
        texts: Array,
        text_starts: Array,
        n: int,
        buffer: Array,
        codes: Array,
        starts: Array,
        hashes: Array,
        table: Array,
        count: int,
        out: Array,
        out_starts: Array,
    ) -> int:
        known = Spellings(codes, starts, hashes, table)
        size = 0
        written = 0
        put(starts, 0, 0)
        put(out_starts, 0, 0)
        for row in range(text_starts.size - 1):
            text, at = item(texts, text_starts, row), 0
            while at < text.size:
                token, at = cut(text, at, n, buffer)
                if not token.size:
                    continue
                if 4 * count >= size:
                    size = max(size, _SMALLEST_TABLE)
                    while 4 * count >= size:
                        size *= 2
                    _refill(known, size, count)
                hashed = _hashed(token)
                slot = _slot(known, size, token, hashed)
                if not get(table, slot):
                    for letter in range(token.size):
                        put(codes, get(starts, count) + letter, get(token, letter))
                    put(starts, count + 1, get(starts, count) + token.size)
                    put(hashes, count, hashed)
                    count += 1
                    put(table, slot, count)
                put(out, written, get(table, slot) - 1)
                written += 1
            put(out_starts, row + 1, written)
        return count

    return Kernel(number_tokens)
