"""Rules out most of a text. Of p pieces of a match with k edits, one has at most k // p."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from howfar.items.packed import Sequences
from howfar.runtime.tuning import TUNING
from howfar.shapes.alignment.edit_loops import Alignment
from howfar.shapes.occurrences.piece_loops import cut_patterns, join_stretches
from howfar.shapes.occurrences.scan_loops import BLOCK, LEAD_IN, Pieces, scanner
from howfar.simd.cpu import lanes_per_register
from howfar.simd.scratch import aligned_empty

_FEW = 5
"""Fewer pieces are scanned one by one."""


class Batch(NamedTuple):
    dtype: Any
    pieces: Pieces

    @property
    def scans(self) -> int:
        return -(-len(self.pieces.owners) // _width(self.dtype))


def _width(dtype: Any) -> int:
    return 2 * lanes_per_register(np.dtype(dtype).itemsize)


def in_pieces(patterns: Sequences, budgets: np.ndarray, letters: int) -> Iterator[Batch]:
    """Of the patterns that are not empty, each of which may have so many edits.

    Each batch is a fair task on a text of so many letters.
    """
    for dtype in (np.int16, np.int32, np.int64):
        fields = np.empty((len(Pieces._fields), len(patterns.codes) // 16 + patterns.size), int)
        count = cut_patterns(patterns.starts, budgets, 8 * dtype().itemsize, Pieces(*fields))
        size = _width(dtype) * (TUNING.scanned // (letters + LEAD_IN) + 1)
        for at in range(0, count, size):
            yield Batch(dtype, Pieces(*fields[:, at : min(at + size, count)]))


def possible_ends(
    alignment: Alignment, patterns: Sequences, batch: Batch, text: np.ndarray, part: range
) -> np.ndarray:
    """A row for each stretch in which a pattern may end: the pattern, the first and last end.

    They are in order and apart, and have every match whose piece ends in this part of the text.
    """
    (dtype, pieces), first = batch, max(part.start - LEAD_IN, 0)
    letters = text[first : part.stop]
    width = _width(dtype)
    count = len(pieces.owners)
    scan = scanner(alignment, width, count < _FEW and len(letters) >= width * LEAD_IN)
    matches = aligned_empty(patterns.alphabet * width, dtype)
    found = np.empty((count * (4 * len(letters) // BLOCK + 2) + 1, 2), np.int64)
    which, places = found[: scan(patterns.codes, pieces, letters, matches, found)].T
    lows = np.maximum(places + (first + 1) + pieces.earliest[which], 1)
    highs = np.minimum(places + (first + BLOCK) + pieces.latest[which], len(text))
    return merged(pieces.owners[which], lows, highs)


def merged(owners: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    out = np.empty((len(owners), 3), np.int64)
    return out[: join_stretches(owners, lows, highs, np.lexsort((lows, owners)), out)]
