"""Every pair within a threshold."""

import threading
from typing import Any

import numpy as np

from howfar.engines.cpu import Scan, Strip
from howfar.measures.catalogue import MetricLike, resolve
from howfar.operations.results import Pairs
from howfar.operations.sieve import TOLERANCE, Goal, Sieve
from howfar.runtime.memory import require_memory
from howfar.runtime.progress import Progress
from howfar.runtime.threads import Run

# The answer's 24 bytes, and one column again while its pieces are joined.
_BYTES_A_PAIR = 32
_WORTH_A_FORECAST = 2**22


def within(
    left: Any,
    right: Any | None = None,
    metric: MetricLike = "euclidean",
    *,
    max_distance: float | None = None,
    min_similarity: float | None = None,
    workers: int | None = None,
    progress: Progress = None,
) -> Pairs:
    """Every pair that meets the threshold, which is inclusive and sets the unit of the scores.

    Without `right`, each pair of `left` comes once, lower index first; a metric that is not
    symmetric gives both orders.
    """
    if max_distance is None and min_similarity is None:
        raise ValueError("within needs a threshold: max_distance or min_similarity")
    run, goal, chosen = (
        Run(workers, progress),
        Goal.of(max_distance, min_similarity),
        resolve(metric),
    )
    comparison = goal.compare(chosen, left, right)
    triangle = right is None and chosen.symmetric
    if 0 in comparison.shape:
        return _joined([]).of_search(comparison.shape, right is None, triangle)
    scan = Scan(comparison, TOLERANCE, run, triangle)
    skipped = comparison.shape[0] if triangle else int(right is None)
    budget = _Budget(scan, goal, triangle)

    def search(strip: Strip) -> Pairs:
        pieces = []
        for rows, columns, keys in Sieve(scan, strip, goal, skipped).batches():
            budget.spend(len(rows))
            pieces.append(Pairs(rows + strip.rows.start, columns, keys * goal.sign))
        return _by_left(_joined(pieces))

    found = _joined(scan.map(search))
    found = found if scan.parts == 1 else _by_left(found)
    return found.of_search(comparison.shape, right is None, triangle)


def _joined(pieces: list[Any]) -> Pairs:
    """Empties `pieces`, a column at a time, so that the answer is never held twice."""
    columns = list(
        zip(Pairs(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)), *pieces, strict=True)
    )
    pieces.clear()
    return Pairs(*(np.concatenate(columns.pop(0)) for _ in range(3)))


def _by_left(pairs: Pairs) -> Pairs:
    order = np.argsort(pairs.left, kind="stable")
    return Pairs(*(column[order] for column in pairs))


class _Budget:
    """Stops a search once it is clear that its answer cannot fit."""

    def __init__(self, scan: Scan, goal: Goal, triangle: bool) -> None:
        self._scan, self._goal, self._triangle = scan, goal, triangle
        self._found, self._next_check = 0, _WORTH_A_FORECAST
        self._lock = threading.Lock()

    def spend(self, count: int) -> None:
        with self._lock:
            self._found += count
            if self._found < self._next_check:
                return
            first = self._next_check == _WORTH_A_FORECAST
            self._next_check = self._found * 5 // 4
            expected = max(self._forecast(), self._next_check) if first else self._next_check
            require_memory(
                expected * _BYTES_A_PAIR - self._found * 24,
                f"the answer, of about {expected:,.0f} pairs or more,",
                "Tighten the threshold, or use nearest",
            )

    def _forecast(self) -> float:
        """A low estimate from random pairs. The rows seen so far may be unlike the rest."""
        rows, columns = self._scan.comparison.shape
        random, size = np.random.default_rng(0), 20_000
        scores = self._scan.score(
            random.integers(rows, size=size), random.integers(columns, size=size)
        )
        hits = np.count_nonzero(scores * self._goal.sign <= self._goal.limit)
        return (hits - 4 * hits**0.5) / size * rows * columns / (2 if self._triangle else 1)
