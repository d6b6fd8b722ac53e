"""Sequences as runs of int32 codes, in which equal codes are equal tokens."""

import ctypes
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from howfar.items.columns import JoinedText
from howfar.items.equals import first_equal_runs
from howfar.items.loops.texts import copy_stretches, item, pack_texts

_LONGEST = 2**29
_MANY_CODES = 2**20  # from here on, listing their positions takes longer than copying them
_utf8_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.POINTER(ctypes.c_ssize_t))(
    ("PyUnicode_AsUTF8AndSize", ctypes.pythonapi)
)


class Sequences(NamedTuple):
    codes: np.ndarray
    starts: np.ndarray
    """Item n is `codes[starts[n]:starts[n + 1]]`."""
    missing: np.ndarray
    """1 for a missing item, which is also empty."""
    alphabet: int
    """Every code is below this."""
    longest: int

    @property
    def size(self) -> int:
        return len(self.missing)

    def lengths(self, part: range | None = None) -> np.ndarray:
        starts = self.starts if part is None else self.starts[part.start : part.stop + 1]
        return starts[1:] - starts[:-1]

    def take(self, chosen: np.ndarray) -> Sequences:
        starts, codes = stretches(self.starts, chosen, self.codes)
        return packed(codes, starts, self.missing[chosen], self.alphabet)

    def first_equals(self, labels: np.ndarray) -> np.ndarray:
        """For each item, the first equal one with its label. Missing does not equal empty."""
        return first_equal_runs(self.codes, self.starts, 2 * labels + self.missing)


def sequence_at(items: Sequences, n: int) -> np.ndarray:
    """In compiled code."""
    return item(items.codes, items.starts, n)


def stretches(starts: np.ndarray, chosen: np.ndarray, *arrays: np.ndarray) -> list[np.ndarray]:
    """The starts of some items when put end to end, and their parts of each array."""
    firsts = starts[chosen]
    lengths = starts[chosen + 1] - firsts
    new_starts = starts_of(lengths)
    if new_starts[-1] < _MANY_CODES:
        positions = spread(firsts, lengths)
        return [new_starts, *(array[positions] for array in arrays)]
    parts = [np.empty(new_starts[-1], array.dtype) for array in arrays]
    for array, part in zip(arrays, parts, strict=True):
        copy_stretches(array, firsts, new_starts, part)
    return [new_starts, *parts]


def spread(firsts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The positions of several stretches, one after another."""
    positions = np.repeat(firsts - starts_of(lengths)[:-1], lengths)
    positions += np.arange(len(positions))
    return positions


def from_strings(texts: Any) -> Sequences | None:
    """None unless every item is a string or None."""
    if isinstance(texts, JoinedText):
        codes = np.frombuffer(texts.text.encode("utf-32-le"), "<i4")
        alphabet = int(codes.max(initial=0)) + 1
        return packed(codes, starts_of(texts.lengths), texts.missing.astype(np.uint8), alphabet)
    size = len(texts)
    starts, missing = np.zeros(size + 1, np.int64), np.empty(size, np.uint8)
    # One pass over the strings, with room that follows what it has seen so far.
    codes = np.empty(min(64 * size, 2**14), np.int32)
    highest = np.array([127, 0])
    done = 0
    while (done := pack_texts(texts, None, 0, done, starts, missing, codes, highest)) < size:
        if done < 0:
            return None
        used = int(starts[done])
        extrapolated = used * size // max(done, 1) * 5 // 4
        expected = min(extrapolated, 2**25 + 2 * used)  # the first strings may be the longest
        roomier = np.empty(max(expected, used * 3 // 2) + str.__len__(texts[done]), np.int32)
        roomier[:used] = codes[:used]
        codes = roomier
    return packed(codes[: starts[-1]], starts, missing, int(highest[0]) + 1)


def lent_bytes(text: str) -> Any:
    """A string's UTF-8, only to be read. For ASCII it is the string's own memory."""
    size = ctypes.c_ssize_t()
    address = _utf8_of(text, size)
    buffer: Any = (ctypes.c_uint8 * size.value).from_address(address)
    buffer.owner = text
    return buffer


def as_strings(texts: Sequences) -> list[str | None]:
    """The reverse of `from_strings`."""
    whole = texts.codes.astype("<i4").tobytes().decode("utf-32-le", "surrogatepass")
    spans = zip(pairwise(texts.starts.tolist()), texts.missing.tolist(), strict=True)
    return [None if missing else whole[start:stop] for (start, stop), missing in spans]


def starts_of(lengths: Any) -> np.ndarray:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def packed(codes: np.ndarray, starts: np.ndarray, missing: np.ndarray, alphabet: int) -> Sequences:
    longest = int((starts[1:] - starts[:-1]).max(initial=0)) if len(missing) > 1 else len(codes)
    if longest > _LONGEST:
        raise ValueError(f"a sequence of {longest:,} is beyond the limit of {_LONGEST:,}")
    return Sequences(codes, starts, missing, alphabet, longest)
