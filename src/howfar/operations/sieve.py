"""The heart of a search: tiles rule pairs out, and the scorer decides on the rest."""

from collections.abc import Iterator
from math import inf
from typing import Any, NamedTuple

import numpy as np

from howfar.engines.cpu import Scan, Strip
from howfar.kernels import reducers
from howfar.measures import parameters
from howfar.measures.base import Metric
from howfar.measures.comparison import Comparison, Slack

TOLERANCE = 1e-3
"""How rough a search's tiles may be. They only choose which pairs are scored."""

_BATCH = 2**15


class Goal(NamedTuple):
    """Which scores a search wants. It ranks *keys*, the scores times `sign`, lowest first."""

    similarity: bool
    limit: float
    """The highest key that passes."""

    @property
    def sign(self) -> float:
        return -1.0 if self.similarity else 1.0

    def compare(self, metric: Metric, left: Any, right: Any | None) -> Comparison:
        comparison = metric.compare(left, right, self.similarity)
        if self.limit < inf:
            comparison.restrict(self.limit * self.sign)
        return comparison

    @classmethod
    def of(
        cls, max_distance: float | None, min_similarity: float | None, similarity: bool = False
    ) -> "Goal":
        if max_distance is not None:
            if min_similarity is not None or similarity:
                raise ValueError(
                    "a search is by distance or by similarity. "
                    "With max_distance, leave out min_similarity and similarity=True"
                )
            rule = "from 0 up"
            return cls(
                False, parameters.number("max_distance", max_distance, rule, lambda d: d >= 0)
            )
        if min_similarity is not None:
            rule = "of at most 1"
            return cls(
                True, -parameters.number("min_similarity", min_similarity, rule, lambda s: s <= 1)
            )
        return cls(bool(similarity), inf)


class Batch(NamedTuple):
    rows: np.ndarray
    """Counted from the strip's first row."""
    columns: np.ndarray
    keys: np.ndarray


class Sieve:
    """Finds one strip's pairs that pass the goal and, given `k`, might be among a row's best k.

    `skipped` columns, ending at a row's own, are left out.
    """

    def __init__(self, scan: Scan, strip: Strip, goal: Goal, skipped: int, k: int = 0) -> None:
        self._scan, self._strip, self._goal, self._skipped = scan, strip, goal, skipped
        height = len(strip.rows)
        self._limits = np.full(height, goal.limit)
        self._ceilings = np.full((height, k), inf)
        self._ceiling_columns = np.full((height, k), reducers.NOBODY)
        self._patience = max(_BATCH, 4 * height * k)
        capacity = min(self._patience + scan.area(strip), height * len(strip.columns))
        self._found, self._floors = np.empty((capacity, 2), np.int64), np.empty(capacity)

    def batches(self) -> Iterator[Batch]:
        """Pairs with their exact keys. Each row's columns ascend."""
        scan, strip, goal = self._scan, self._strip, self._goal
        buffer = np.empty(scan.area(strip), scan.tiling.dtype)
        relative, absolute = scan.tiling.slack or Slack()
        best_possible = -float(goal.similarity) if scan.tiling.slack else -inf
        count = 0
        for rows, columns, fill in scan.tiles(strip):
            tile = buffer[: len(rows) * len(columns)].reshape(len(rows), -1)
            fill(rows, columns, tile, 0, 0)
            count = reducers.sift(
                tile,
                columns.start,
                rows.start,
                self._skipped,
                goal.sign,
                relative,
                absolute,
                best_possible,
                self._limits,
                self._ceilings,
                self._ceiling_columns,
                self._found,
                self._floors,
                count,
            )
            # Scoring waits as long as it can, since later tiles often rule earlier pairs out.
            if count >= self._patience:
                yield self._scored(count)
                count = 0
        if count:
            yield self._scored(count)

    def tighten(self, best_keys: np.ndarray) -> None:
        """Learn from the heaps of exact keys, which settle what the tiles left open."""
        lower = best_keys[:, 0] < self._ceilings[:, 0]
        self._ceilings[lower] = best_keys[lower]
        np.minimum(self._limits, best_keys[:, 0], out=self._limits)

    def _scored(self, count: int) -> Batch:
        (rows, columns), keys = self._found[:count].T, self._floors[:count]
        open_ = np.flatnonzero(~(keys > self._limits[rows]))
        rows, columns, keys = rows[open_], columns[open_], keys[open_]
        if self._scan.tiling.slack is not None:
            keys = self._scan.score(rows + self._strip.rows.start, columns) * self._goal.sign
        passed = keys <= self._goal.limit
        return Batch(rows[passed], columns[passed], keys[passed])
