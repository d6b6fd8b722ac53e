"""Strings, bytes and lists of tokens, packed as runs of int32 codes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np

from howfar.items.columns import JoinedText, as_list, joined_text, only_column
from howfar.items.missing import is_missing
from howfar.items.tokens import PLAIN, Tokens
from howfar.kernels.sequences.packing import pack_texts

_LONGEST = 2**29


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


def as_sequences(collections: Sequence[Any], tokens: Tokens = PLAIN) -> list[Sequences]:
    """Collections that will be compared with each other, and so must share their codes."""
    columns = [only_column(data) for data in collections]
    if tokens == PLAIN:
        columns = [joined_text(column) or as_list(column) for column in columns]
        packed = [_from_strings(column) for column in columns]
        if None not in packed:
            return packed  # type: ignore[return-value]
        columns = [
            as_list(only_column(data)) if isinstance(column, JoinedText) else column
            for data, column in zip(collections, columns, strict=True)
        ]
    sides = [[cut(item, tokens) for item in as_list(column)] for column in columns]
    kinds = {type(item) for side in sides for item in side if item is not None}
    if kinds <= {str}:
        return [_from_strings(side) for side in sides]  # type: ignore[misc]
    if kinds >= {str, bytes}:
        raise TypeError("strings and bytes never match each other. Encode or decode one of them")
    if kinds == {bytes}:
        return as_sequences(
            [[None if x is None else x.decode("latin-1") for x in side] for side in sides]
        )
    numbers: dict[Any, int] = defaultdict(count().__next__)
    return [_from_tokens(side, numbers) for side in sides]


def cut(item: Any, tokens: Tokens) -> Any:
    """An item as a string of characters, bytes, a list of tokens, or None if it is missing."""
    if isinstance(item, str):
        return tokens(str.__str__(item))
    if is_missing(item):
        return None
    if isinstance(item, bytes | bytearray | memoryview):
        if tokens != PLAIN:
            raise TypeError("tokens= says how to cut strings. Decode the bytes first")
        return bytes(item)
    if isinstance(item, Set | Mapping) or not hasattr(item, "__iter__"):
        raise TypeError(
            f"this metric compares strings, bytes or lists of tokens, not {type(item).__name__} "
            f"values such as {item!r:.40}"
        )
    return as_list(item)


def _from_strings(texts: Any) -> Sequences | None:
    """None unless every item is a string or None."""
    if isinstance(texts, JoinedText):
        codes = np.frombuffer(texts.text.encode("utf-32-le"), "<i4")
        alphabet = int(codes.max(initial=0)) + 1
        return _packed(codes, _starts(texts.lengths), texts.missing.astype(np.uint8), alphabet)
    size = len(texts)
    starts, missing = np.zeros(size + 1, np.int64), np.empty(size, np.uint8)
    # One pass over the strings, with room that follows what it has seen so far.
    codes, highest = np.empty(min(64 * size, 2**14), np.int32), np.array([127, 0])
    done = 0
    while (done := pack_texts(texts, None, done, starts, missing, codes, highest)) < size:
        if done < 0:
            return None
        used = int(starts[done])
        expected = min(used * size // max(done, 1) * 5 // 4, 2**25 + 2 * used)
        roomier = np.empty(max(expected, used * 3 // 2) + str.__len__(texts[done]), np.int32)
        roomier[:used] = codes[:used]
        codes = roomier
    return _packed(codes[: starts[-1]], starts, missing, int(highest[0]) + 1)


def _from_tokens(items: list[Any], numbers: dict[Any, int]) -> Sequences:
    starts = _starts([len(item or ()) for item in items])
    try:
        codes = np.fromiter(
            map(numbers.__getitem__, chain.from_iterable(filter(None, items))), np.int32
        )
    except TypeError as error:
        raise TypeError(f"tokens must be hashable, such as strings or numbers: {error}") from None
    missing = np.array([item is None for item in items], np.uint8)
    return _packed(codes, starts, missing, len(numbers) + 1)


def _starts(lengths: Any) -> np.ndarray:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def _packed(codes: np.ndarray, starts: np.ndarray, missing: np.ndarray, alphabet: int) -> Sequences:
    # For a small collection, a bound is as good as the maximum and takes no time.
    longest = len(codes) if len(codes) < 1000 else int((starts[1:] - starts[:-1]).max())
    if longest > _LONGEST:
        raise ValueError(f"a sequence of {longest:,} is beyond the limit of {_LONGEST:,}")
    return Sequences(codes, starts, missing, alphabet, longest)
