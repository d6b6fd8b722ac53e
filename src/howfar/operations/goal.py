"""Which scores a search wants."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

import numpy as np

from howfar.kernels.reducers import NOBODY
from howfar.kernels.sink import LISTED, Sink
from howfar.measures import parameters
from howfar.measures.base import Metric
from howfar.measures.comparison import Comparison
from howfar.runtime.threads import check_for_stop

Consumer = Callable[[np.ndarray, np.ndarray, np.ndarray], None]
"""Takes some pairs' rows, columns and keys, from any thread and in no order."""

_LISTED_AT_ONCE = 2**15


class Goal(NamedTuple):
    """A search ranks *keys*, the scores times `sign`, lowest first."""

    similarity: bool
    limit: float
    """The highest key that passes."""
    k: int = 0
    """How many of each row's best pairs it wants, or 0 for all that pass."""
    skipped: int = 0
    """So many columns, ending at a row's own, are left out: none, one, or all for a triangle."""

    @property
    def sign(self) -> float:
        return -1.0 if self.similarity else 1.0

    @property
    def triangle(self) -> bool:
        return self.skipped > 1

    def restricted(self, comparison: Comparison) -> Comparison:
        return comparison.restricted(self.limit * self.sign) if self.limit < inf else comparison

    def of_one_collection(self, symmetric: bool) -> "Goal":
        return Goal(*self[:3], NOBODY if symmetric and not self.k else 1)

    def sink(self, rows: range, consume: Consumer | None = None) -> Sink:
        room = 0 if self.k else _LISTED_AT_ONCE
        listed, keys, tally = np.empty((room, 2), np.int64), np.empty(room), np.zeros(3, np.int64)

        def drain() -> None:
            check_for_stop()
            count, tally[LISTED] = tally[LISTED], 0
            if count and consume:
                consume(listed[:count, 0].copy(), listed[:count, 1].copy(), keys[:count].copy())

        heaps = np.full((len(rows), self.k), inf), np.full((len(rows), self.k), NOBODY)
        return Sink(
            self.sign, self.limit, rows.start, self.skipped, *heaps, listed, keys, tally, drain
        )

    @classmethod
    def of(
        cls,
        metric: Metric,
        max_distance: float | None,
        min_similarity: float | None,
        similarity: bool = False,
        k: int = 0,
    ) -> "Goal":
        best = metric.best_similarity
        if max_distance is not None:
            if min_similarity is not None or similarity:
                raise ValueError(
                    "a search is by distance or by similarity. "
                    "With max_distance, leave out min_similarity and similarity=True"
                )
            rule = f"from {1 - best:g} up"
            limit = parameters.number("max_distance", max_distance, rule, lambda d: d >= 1 - best)
            return cls(False, limit, k)
        if min_similarity is not None:
            rule = f"of at most {best:g}"
            least = parameters.number("min_similarity", min_similarity, rule, lambda s: s <= best)
            return cls(True, -least, k)
        return cls(bool(similarity), inf, k)

    @classmethod
    def required(
        cls, metric: Metric, max_distance: float | None, min_similarity: float | None, by: str
    ) -> "Goal":
        if max_distance is None and min_similarity is None:
            raise ValueError(f"{by} needs a threshold: max_distance or min_similarity")
        return cls.of(metric, max_distance, min_similarity)
