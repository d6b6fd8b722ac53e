"""Scratch space for scoring sequences, since kernels cannot allocate."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from howfar.runtime.threads import check_for_stop
from howfar.shapes.scorer import Context
from howfar.simd.primitives import Array

CODE_POINTS = 0x110000
RESERVED = 129
"""A table of matches has a fixed row for each ASCII code, and one for codes that match nothing."""
MOST_CARRIES = 5
MOST_COPIES = 2
WAVE_LANES = 8
WAVE_ROWS = 64 * WAVE_LANES

_MOST_SPARE_BYTES = 2**23
_spare_zeros: list[Array] = []


class Workspace(NamedTuple):
    lookup: Array
    """An int64 for each code. Whoever uses it leaves it all zero, and the table too."""
    table: Array
    words: Array
    numbers: Array
    check: Any


def workspace(alphabet: int, length: int, copies: int = 0) -> Workspace:
    """For codes below `alphabet`, and two sequences of `length` together, with their copies."""
    return Workspace(
        np.zeros(alphabet, np.int64),
        np.zeros((min(alphabet, WAVE_ROWS) + RESERVED) * WAVE_LANES, np.int64),
        np.empty((MOST_CARRIES + 1) * length // 2 + 256, np.int64),
        np.empty((3 + copies) * length + 512, np.int32),
        check_for_stop,
    )


def borrow_zeros(size: int) -> Array:
    """At least so many bytes. Fresh ones can take longer to get than a small job takes."""
    with suppress(IndexError):
        if len(zeros := _spare_zeros.pop()) >= size:
            return zeros
    return np.zeros(size + -size % 8, np.uint8)


def give_back(zeros: Array) -> None:
    """Only after work that has ended well, and so has left them zero."""
    if len(zeros) <= _MOST_SPARE_BYTES:
        _spare_zeros.append(zeros)


def context_of(constants: Array, work: Any, cutoff: float) -> Context:
    """Compiled code takes no defaults."""
    return Context(constants, constants[:0], work, cutoff)
