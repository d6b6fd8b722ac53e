"""Two collections under a formula of compressed sizes, held in memory a block at a time."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from howfar.items.blobs import Blobs
from howfar.items.equals import first_equal_objects
from howfar.runtime.memory import require_memory
from howfar.runtime.tuning import TUNING
from howfar.search.comparison import NONE_TO_RESCORE, Comparison


class Compressor(ABC):
    cost: tuple[float, float]
    """Roughly the nanoseconds for a pair, and for each of its bytes."""

    def require_reach(self, first: int, second: int) -> None:  # noqa: B027
        """Raise unless it can see across items of these lengths."""

    def footprints(self, lengths: np.ndarray) -> np.ndarray:
        """The memory that items take in a block."""
        return lengths + 64

    @abstractmethod
    def load(self, items: Blobs, block: range, sizes: np.ndarray) -> Any:
        """Ready a block. `sizes` outlives it, and has NaN for each of its items until filled in."""

    @abstractmethod
    def joint_sizes(
        self, left: Any, right: Any, rows: np.ndarray, columns: np.ndarray, as_given: bool
    ) -> np.ndarray:
        """C(ab) for listed pairs of two blocks, or -1 for equal items. Fills in their own sizes."""


class _Side:
    def __init__(self, items: Blobs, compressor: Compressor) -> None:
        self.items, self._compressor = items, compressor
        self.sizes = np.full(len(items.lengths), np.nan)
        footprints = compressor.footprints(items.lengths)
        largest = int(footprints.max(initial=0)) + TUNING.compressed_block
        require_memory(3 * largest, "comparing the largest item", "Split it into smaller files")
        # A block is the items that end in one stretch of memory, so a huge one starts a new block.
        self.block_of = np.cumsum(footprints) // TUNING.compressed_block
        self._held = lru_cache(max(2, TUNING.compressed_held // largest))(self._load)
        self._locks: dict[int, threading.Lock] = {}

    def _load(self, number: int) -> tuple[Any, int]:
        start, stop = self.block_of.searchsorted([number, number + 1]).tolist()
        return self._compressor.load(self.items, range(start, stop), self.sizes[start:stop]), start

    def block(self, number: int) -> tuple[Any, int]:
        """The loaded block, and its first item's position."""
        with self._locks.setdefault(number, threading.Lock()):
            return self._held(number)


class SizeComparison(Comparison):
    def __init__(
        self,
        sides: list[Blobs],
        compressor: Compressor,
        formula: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray],
        as_given: bool,
    ) -> None:
        """`formula` takes C(a), C(b) and C(ab), which is -1 for equal items."""
        self._compressor, self._formula, self._as_given = compressor, formula, as_given
        self._left = _Side(sides[0], compressor)
        self._right = _Side(sides[1], compressor) if len(sides) > 1 else self._left
        a, b = sides[0].lengths, sides[-1].lengths
        self.shape = len(a), len(b)
        if len(a) and len(b):
            compressor.require_reach(int(a.max()), int(b.max()))
        fixed, per_byte = compressor.cost
        self.cost = fixed + per_byte * float(a.sum() / (len(a) or 1) + b.sum() / (len(b) or 1))

    def score(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        left, right = self._left, self._right
        joint = np.empty(len(rows))
        blocks = (left.block_of[rows] << 32) | right.block_of[columns]
        order = np.argsort(blocks, kind="stable")
        changes = np.flatnonzero(np.diff(blocks[order])) + 1
        parts = np.split(order, changes) if len(rows) else []
        for part in parts:  # the pairs of two blocks
            a, top = left.block(int(left.block_of[rows[part[0]]]))
            b, first = right.block(int(right.block_of[columns[part[0]]]))
            joint[part] = self._compressor.joint_sizes(
                a, b, rows[part] - top, columns[part] - first, self._as_given
            )
        scores = self._formula(left.sizes[rows], right.sizes[columns], joint)
        scores[left.items.missing[rows] | right.items.missing[columns]] = np.nan
        return scores

    def first_equals(self, labels: np.ndarray, side: int = 0) -> np.ndarray:
        items = (self._left, self._right)[side].items
        return first_equal_objects(items.sources, 2 * labels + items.missing)

    def fill(self, rows: range, columns: range, out: np.ndarray, top: int, left: int) -> np.ndarray:
        if self._as_given or self._left is not self._right:
            return super().fill(rows, columns, out, top, left)
        # A pair that the tile holds in both orders is compressed once.
        i, j = np.meshgrid(rows, columns, indexing="ij")
        twin = (rows.start <= j) & (j < i) & (i < columns.stop)
        tile = out[top : top + len(rows), left : left + len(columns)]
        tile[~twin] = self.score(i[~twin], j[~twin])
        tile[twin] = tile[j[twin] - rows.start, i[twin] - columns.start]
        return NONE_TO_RESCORE
