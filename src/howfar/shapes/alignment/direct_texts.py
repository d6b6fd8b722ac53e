"""The entry by which `m.distance` scores two strings, and the space that such entries share."""

from functools import cache
from math import inf

import numpy as np
from numpy import float64, int32, int64, uint64

from howfar.compiler.foreign import array_at, copy_text, text_length
from howfar.shapes.alignment.workspace import (
    CODE_POINTS,
    MOST_COPIES,
    Workspace,
    context_of,
    workspace,
)
from howfar.shapes.direct import CONSTANTS, OWN, SLOTS, Direct, boxed, listed, slots_of
from howfar.simd.primitives import Array, Function, get

LONGEST_TEXT = 2048
TEXT_SLOTS = 9
_spaces: list[tuple[Array, Workspace]] = []


def aim_at_texts(
    direct: Direct, pair: Function, arrange: Function, constants: Array, whole: bool
) -> None:
    direct.aim(_text_entry(pair, arrange, whole), constants, *text_slots())


def _shared_space() -> tuple[Array, Workspace]:
    """Entries point into it, so of two threads that make one, only the first's is kept."""
    if not _spaces:
        codes = np.empty((4, LONGEST_TEXT), int32)
        work = workspace(CODE_POINTS, 2 * LONGEST_TEXT, MOST_COPIES)
        _spaces.append((codes, work))
    return _spaces[0]


def text_slots() -> list[int]:
    codes, work = _shared_space()
    return [codes.ctypes.data, *slots_of(*work[:4])]


def text_space(slots: Array, at: int) -> tuple[Array, Workspace]:
    """From `text_slots`: room for four texts, and to compare them."""
    lookup, table = listed(slots, at + 1, int64), listed(slots, at + 3, int64)
    words, numbers = listed(slots, at + 5, int64), listed(slots, at + 7, int32)
    codes = array_at(get(slots, at), (4, LONGEST_TEXT), int32)
    return codes, Workspace(lookup, table, words, numbers, uint64(0))


@cache
def _text_entry(pair: Function, arrange: Function, whole: bool) -> Function:
    def texts(address: int, first: int, second: int) -> int:
        a_length, b_length = text_length(first), text_length(second)
        if not (0 <= a_length <= LONGEST_TEXT and 0 <= b_length <= LONGEST_TEXT):
            return 0
        slots = array_at(address, (SLOTS,), int64)
        codes, work = text_space(slots, OWN)
        a, b = codes[0][:a_length], codes[1][:b_length]
        copy_text(first, a)
        copy_text(second, b)
        a, b = arrange(a, codes[2], work.numbers), arrange(b, codes[3], work.numbers)
        return boxed(pair(a, b, context_of(listed(slots, CONSTANTS, float64), work, inf)), whole)

    return texts
