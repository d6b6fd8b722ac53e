"""Fingerprints: vectors of 0 and 1, packed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from howfar.items.loops.bits import count_kernel, pack_indicators
from howfar.items.vectors import as_vectors, require_same_length
from howfar.simd.lengths import known_length


class Bits:
    """Rows of bits, eight to a byte, as `numpy.packbits(rows, axis=1)` gives them.

    `packed` may also be one row, or a list of `bytes`. Indexing gives `Bits`.

    >>> import howfar as hf
    >>> hf.distance(hf.Bits(bytes([0b1111])), hf.Bits(bytes([0b0001])), metric="jaccard")
    0.75
    """

    def __init__(self, packed: Any) -> None:
        if isinstance(packed, bytes):
            packed = np.frombuffer(packed, np.uint8)
        elif isinstance(packed, list | tuple) and packed and isinstance(packed[0], bytes):
            require_same_length(min(map(len, packed)), max(map(len, packed)))
            packed = np.frombuffer(b"".join(packed), np.uint8).reshape(len(packed), -1)
        array = np.asarray(packed)
        if array.dtype != np.uint8 or array.ndim not in (1, 2) or not array.shape[-1]:
            raise TypeError(
                f"Bits takes rows of uint8, not {array.dtype} of shape {array.shape}. "
                "Pack 0s and 1s with numpy.packbits(rows, axis=-1)"
            )
        self.packed = array

    def __len__(self) -> int:
        return len(np.atleast_2d(self.packed))

    def __getitem__(self, rows: Any) -> Bits:
        return Bits(np.atleast_2d(self.packed)[rows])

    def copy(self) -> Bits:
        """The same rows in memory of their own.

        >>> import howfar as hf
        >>> hf.Bits([b"ab", b"cd"]).copy()
        <Bits: 2 of 16 bits>
        """
        return Bits(self.packed.copy())

    def __repr__(self) -> str:
        return f"<Bits: {len(self)} of {8 * self.packed.shape[-1]} bits>"


class BitRows(NamedTuple):
    words: np.ndarray
    counts: np.ndarray
    """Each row's number of ones, or NaN if it is missing."""
    length: int

    def take(self, chosen: np.ndarray | slice) -> BitRows:
        return BitRows(self.words[chosen], self.counts[chosen], self.length)


def is_bits(data: Any) -> bool:
    """Whether this is `Bits`, or a list that starts with some."""
    return isinstance(data[0] if type(data) in (list, tuple) and data else data, Bits | BitRows)


def bit_rows(packed: np.ndarray, length: int, missing: np.ndarray | None = None) -> BitRows:
    if packed.shape[1] % 8 or not packed.flags.c_contiguous:
        padded = np.zeros((len(packed), -(-packed.shape[1] // 8) * 8), np.uint8)
        padded[:, : packed.shape[1]] = packed
        packed = padded
    words, counts = packed.view(np.int64), np.empty(len(packed))
    count_kernel(known_length(words.shape[1]))(words, counts)
    if missing is not None:
        counts[missing] = np.nan
    return BitRows(words, counts, length)


def from_indicators(rows: np.ndarray) -> BitRows:
    """NaN makes a row missing."""
    packed = np.zeros((len(rows), -(-rows.shape[1] // 64) * 2), np.int32)
    missing = np.empty(len(rows), np.uint8)
    if pack_indicators(rows, packed, missing):
        raise ValueError(
            "an array of other numbers than 0 and 1 may hold members or counts. For members, "
            "write [set(row) for row in rows]; for indicators, write rows != 0"
        )
    return bit_rows(packed.view(np.uint8), rows.shape[1], missing.view(bool))


def as_bits(collections: Sequence[Any]) -> list[BitRows]:
    """`Bits`, and dense rows of 0 and 1."""
    sides, names = [], None
    for data in collections:
        if isinstance(data, BitRows):
            sides.append(data)
            continue
        if is_bits(data):
            parts = [data] if isinstance(data, Bits) else data
            if not all(isinstance(part, Bits) for part in parts):
                raise TypeError("a list that starts with Bits must hold only Bits")
            lengths = [8 * part.packed.shape[-1] for part in parts]
            require_same_length(min(lengths), max(lengths))
            arrays = [part.packed for part in parts]
            packed = np.vstack(arrays) if len(arrays) > 1 else arrays[0]
            sides.append(bit_rows(np.atleast_2d(packed), lengths[0]))
            continue
        rows, _, own = as_vectors(data).ordered_like(names)
        names = names or own
        sides.append(from_indicators(rows))
    if any(is_bits(data) and not isinstance(data, BitRows) for data in collections):
        sides = [side._replace(length=side.length + -side.length % 8) for side in sides]
    if all(len(side.words) for side in sides):
        require_same_length(sides[0].length, sides[-1].length)
    return sides
