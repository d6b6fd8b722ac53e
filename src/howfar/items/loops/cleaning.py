"""Makes single spaces of punctuation and spaces, but keeps the signs of -5, 5-, .5, 5% and C#."""

from howfar.compiler import Kernel
from howfar.items.loops.words import SPACE
from howfar.simd.primitives import Array, get, put, where

SEPARATOR, WORD, DIGIT, CURRENCY, SIGN = 1, 2, 4, 8, 16
"""A character's traits. Its entry in the table has them under the code that it becomes."""
TRAIT_BITS = 8
_MINUS, _POINT, _PERCENT, _A, _Z = map(ord, "-.%az")


def _entry_at(codes: Array, at: int, stop: int, table: Array) -> int:
    return get(table, get(codes, at) if at < stop else SPACE)


def _starts_number(codes: Array, at: int, stop: int, table: Array) -> bool:
    at += (_entry_at(codes, at, stop, table) & CURRENCY) != 0
    at += (_entry_at(codes, at, stop, table) >> TRAIT_BITS) == _POINT
    return (_entry_at(codes, at, stop, table) & DIGIT) != 0


def _has_meaning(before: int, codes: Array, at: int, stop: int, table: Array) -> bool:
    sign = get(table, get(codes, at)) >> TRAIT_BITS
    after = _entry_at(codes, at + 1, stop, table)
    is_first = not (before & WORD or (before >> TRAIT_BITS) == sign)
    if sign == _MINUS:
        if before & DIGIT:
            return not (after & WORD or (after >> TRAIT_BITS) == sign)
        return is_first and _starts_number(codes, at + 1, stop, table)
    if sign == _POINT:
        return is_first and (after & DIGIT) != 0
    if sign == _PERCENT:
        return (before & DIGIT) != 0
    return _A <= (before >> TRAIT_BITS) <= _Z and not after & WORD


@Kernel
def clean_in_place(codes: Array, starts: Array, missing: Array, table: Array) -> None:
    """What becomes empty is missing."""
    start = size = 0
    for n in range(missing.size):
        stop = get(starts, n + 1)
        first = size
        before = get(table, SPACE)
        in_word = False
        for at in range(start, stop):
            entry = get(table, get(codes, at))
            is_kept = not entry & SEPARATOR
            if entry & SIGN:
                is_kept = _has_meaning(before, codes, at, stop, table)
            put(codes, size, where(is_kept, entry >> TRAIT_BITS, SPACE))
            size += is_kept | in_word
            before = entry
            in_word = is_kept
        size -= size > first and not in_word  # a trailing space
        put(starts, n + 1, size)
        put(missing, n, size == first)
        start = stop
