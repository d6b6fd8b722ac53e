"""k-medoids: FasterPAM on the items or on a sample, whose medoids are then refined on the rest."""

from collections.abc import Iterator
from math import inf, isqrt
from typing import NamedTuple

import numpy as np

from howfar.clustering.distances import matrix_of
from howfar.clustering.swaps import Choice, make_finite, swapped
from howfar.runtime.threads import Run
from howfar.search.comparison import Comparison
from howfar.search.nearest import best_items
from howfar.search.query import Query

_SMALLEST_SAMPLE, _SAMPLED_FOR_EACH_MEDOID = 1400, 40
_LARGEST_MATRIX = 2**25
_STARTS, _REFINEMENTS = 3, 3
_REFERENCE_POINTS = 64
"""A cluster's members are ranked as candidates by their distances to so many of them."""
_CANDIDATES, _CANDIDATES_FOR_EACH_MEDOID = 160, 4


class MedoidClusters(NamedTuple):
    """What `kmedoids` finds."""

    labels: np.ndarray
    """Each item's place in `medoids`, or -1 if it has no finite distance to any of them."""
    medoids: np.ndarray
    """Their positions among the items, in ascending order."""
    cost: float
    """The sum of the items' distances to their medoids."""


def medoid_clusters(comparison: Comparison, k: int, seed: int, run: Run) -> MedoidClusters:
    count = comparison.shape[0]
    wanted = max(_SMALLEST_SAMPLE, _SAMPLED_FOR_EACH_MEDOID * k)
    size = max(min(wanted, isqrt(_LARGEST_MATRIX)), 2 * k)
    is_sampled = count > 1.5 * size
    refinements = _REFINEMENTS if is_sampled else 0
    parts = run.in_parts([3, 1] + [1] * refinements)
    search = _MedoidSearch(comparison, np.random.default_rng(seed), run.quietly())

    sample = search.sample(size if is_sampled else count)
    medoids = search.among(sample, k, next(parts), next(parts))
    labels, distances = search.assigned(medoids)
    for part in parts:
        medoids = search.refined(medoids, labels, distances, part)
        labels, distances = search.assigned(medoids)
    with np.errstate(over="ignore"):  # a cost beyond the floats is infinite
        return MedoidClusters(labels, medoids, float(distances[labels >= 0].sum()))


class _MedoidSearch:
    def __init__(self, comparison: Comparison, random: np.random.Generator, run: Run) -> None:
        self._comparison, self._random, self._run = comparison, random, run
        self._everyone = np.arange(comparison.shape[0])

    def sample(self, size: int) -> np.ndarray:
        if size >= len(self._everyone):
            return self._everyone
        return np.sort(self._random.choice(self._everyone, size, replace=False))

    def _matrix(self, rows: np.ndarray, columns: np.ndarray, run: Run) -> np.ndarray:
        matrix = matrix_of(self._comparison, rows, columns, run)
        make_finite(matrix)
        return matrix

    def among(self, items: np.ndarray, k: int, scoring: Run, swapping: Run) -> np.ndarray:
        """The best medoids for these items, from a few random starts."""
        matrix = self._matrix(items, items, scoring)
        farthest = float(matrix.max())

        def start_from(order: np.ndarray) -> Choice:
            choice = swapped(matrix, farthest, order[:k], order)
            swapping.advance(1)
            return choice

        orders = [self._random.permutation(len(items)) for _ in range(_STARTS)]
        threads = swapping.threads_for(matrix.size * _STARTS)
        choices = swapping.map(start_from, orders, threads, _STARTS)
        return np.sort(items[min(choices, key=lambda choice: choice.cost).rows])

    def assigned(self, medoids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each item's label and its distance. A medoid is in its own cluster, whatever ties."""
        subset = self._comparison.subset(self._everyone, medoids)
        found = best_items(subset, Query(False, inf, 1), self._run, None)
        labels, distances = found.indices[:, 0], found.scores[:, 0]
        labels[~np.isfinite(distances)] = -1
        own = self._comparison.score(medoids, medoids)
        labels[medoids] = np.arange(len(medoids))
        distances[medoids] = np.where(np.isfinite(own), own, 0)
        return labels, distances

    def refined(
        self, medoids: np.ndarray, labels: np.ndarray, distances: np.ndarray, run: Run
    ) -> np.ndarray:
        """Swaps among the likeliest candidates, judged by as many points as the matrix can hold."""
        each = max(_CANDIDATES // len(medoids), _CANDIDATES_FOR_EACH_MEDOID)
        remote = self._remote(labels, distances, each * len(medoids) // 4)
        candidates = np.unique(np.concatenate([medoids, remote, *self._central(labels, each)]))
        points = self.sample(max(_LARGEST_MATRIX // len(candidates), 2 * len(medoids)))
        matrix = self._matrix(candidates, points, run)
        order = np.arange(len(candidates))
        choice = swapped(matrix, float(matrix.max()), candidates.searchsorted(medoids), order)
        return np.sort(candidates[choice.rows])

    def _central(self, labels: np.ndarray, count: int) -> Iterator[np.ndarray]:
        order = np.argsort(labels, kind="stable")
        for members in np.split(order, np.cumsum(np.bincount(labels + 1))[:-1])[1:]:
            size = min(_REFERENCE_POINTS, len(members))
            references = self._random.choice(members, size, replace=False)
            totals = self._matrix(references, members, self._run).sum(axis=0, dtype=float)
            yield members[np.argsort(totals, kind="stable")[:count]]

    def _remote(self, labels: np.ndarray, distances: np.ndarray, count: int) -> np.ndarray:
        """Drawn by their distances, for a small and distant cluster that the sample has missed."""
        draws = np.where(labels < 0, inf, distances) / self._random.exponential(size=len(labels))
        return np.argpartition(-draws, min(count, len(draws) - 1))[:count]
