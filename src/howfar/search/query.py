"""Which scores a search wants."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

import numpy as np

from howfar.runtime.threads import check_for_stop
from howfar.runtime.tuning import TUNING
from howfar.search.comparison import Comparison
from howfar.search.loops.collector import LISTED, NONE_EXCLUDED, Collector
from howfar.search.selection import NOBODY, Skip

Consumer = Callable[[np.ndarray, np.ndarray, np.ndarray], None]
"""Takes some pairs' rows, columns and keys, from any thread and in no order."""


class Query(NamedTuple):
    """A search ranks *keys*, the scores times `sign`, lowest first."""

    similarity: bool
    limit: float
    """The highest key that passes."""
    k: int = 0
    """How many of each row's best pairs it wants, or 0 for all that pass."""
    skipped: Skip = Skip.NOTHING
    symmetric: bool = False
    bounded: bool = False
    """Whether no distance is below 0 and no similarity above 1."""

    @property
    def sign(self) -> float:
        return -1.0 if self.similarity else 1.0

    @property
    def triangle(self) -> bool:
        return self.skipped is Skip.LOWER_TRIANGLE

    @property
    def mirrors(self) -> bool:
        """Whether a pair could serve both of its items."""
        return self.symmetric and self.skipped is Skip.DIAGONAL

    def restricted(self, comparison: Comparison) -> Comparison:
        return comparison.restricted(float(self.limit)) if self.limit < inf else comparison

    def of_one_collection(self, symmetric: bool) -> Query:
        skipped = Skip.LOWER_TRIANGLE if symmetric and not self.k else Skip.DIAGONAL
        return Query(self.similarity, self.limit, self.k, skipped, symmetric, self.bounded)

    def collector(
        self, rows: range, consume: Consumer | None = None, excluded: np.ndarray = NONE_EXCLUDED
    ) -> Collector:
        room = 0 if self.k else TUNING.batch
        listed, keys = np.empty((room, 2), np.int64), np.empty(room)
        tally = np.zeros(3, np.int64)

        def drain() -> None:
            check_for_stop()
            count = tally[LISTED]
            tally[LISTED] = 0
            if count and consume:
                consume(listed[:count, 0].copy(), listed[:count, 1].copy(), keys[:count].copy())

        heaps = np.full((len(rows), self.k), inf), np.full((len(rows), self.k), NOBODY)
        sign, limit = self.sign, self.limit
        lowest = min(sign, 0.0) if self.bounded else -inf
        return Collector(
            sign,
            lowest,
            limit,
            rows.start,
            self.skipped,
            *heaps,
            listed,
            keys,
            tally,
            drain,
            excluded,
        )
