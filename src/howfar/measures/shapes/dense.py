"""Two collections of dense vectors under a formula."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from howfar.items.equals import first_equal_rows
from howfar.kernels.folds import known_length
from howfar.kernels.scorer import all_pairs, listed_pairs
from howfar.kernels.simd import Function
from howfar.measures.comparison import NO_DOUBTS, Comparison, Tiling
from howfar.measures.filters.demand import Demand, Filter
from howfar.measures.filters.sketches import by_sketches
from howfar.measures.filters.tree import by_tree
from howfar.measures.shapes.formula import Formula, Job
from howfar.runtime.threads import Run

# Beyond this, a single panel outgrows the caches and tiles gain nothing.
_MOST_TILED_DIMENSIONS = 2**18
_WORTH_SAMPLING = 20_000_000


class Scorer(NamedTuple):
    formula: Formula
    pair: Function
    similarity: bool


class DenseComparison(Comparison):
    def __init__(self, left: np.ndarray, right: np.ndarray, scorer: Scorer) -> None:
        self.left, self.right = left, right
        self.scorer = scorer
        self.formula, self._pair, self.similarity = scorer
        self._length = known_length(left.shape[1])
        self.shape = len(left), len(right)
        self.cost = self.formula.cost(left.shape[1])

    def score(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        scores = np.empty(len(rows))
        formula = self.formula
        listed_pairs(self._pair, self._length)(
            self.left, self.right, formula.weights, formula.constants, rows, columns, scores
        )
        return scores

    def fill(self, rows: range, columns: range, out: np.ndarray, top: int, left: int) -> np.ndarray:
        all_pairs(self._pair, self._length)(
            self.left[rows.start : rows.stop],
            self.right[columns.start : columns.stop],
            self.formula.weights,
            self.formula.constants,
            out,
            top * out.shape[1] + left,
        )
        return NO_DOUBTS

    def subset(self, rows: np.ndarray, columns: np.ndarray) -> Comparison:
        left = self.left[rows]
        return DenseComparison(
            left,
            left if rows is columns and self.left is self.right else self.right[columns],
            self.scorer,
        )

    def first_equals(self, labels: np.ndarray) -> np.ndarray:
        return first_equal_rows(self.left, labels)

    def is_total(self) -> bool:
        return self.formula.grows and all(
            np.isfinite(side).all() for side in (self.left, self.right)
        )

    def filters(self, demand: Demand) -> Iterator[Filter]:
        sides, dimensions = (self.left, self.right), self.left.shape[1]
        if self.formula.grows:
            yield from by_tree(*sides, self.formula, self._pair, 0.3 + dimensions / 50, demand)
        yield from by_sketches(*sides, self.formula, self._pair, 0.4 + dimensions / 40, demand)

    def tiling(self, tolerance: float, run: Run) -> Tiling:
        job = Job(self.left, self.right, self.similarity, tolerance, run)
        if self._repays_packing(job):
            for plan in self.formula.plans(job):
                if not plan.cancels or job.size < _WORTH_SAMPLING or plan.doubts_few():
                    return plan.tiling()
        return super().tiling(tolerance, run)

    def _repays_packing(self, job: Job) -> bool:
        rows, columns = self.shape
        if job.dimensions > _MOST_TILED_DIMENSIONS:
            return False
        return rows * columns * self.cost > self.formula.tile_cost(rows, columns, job.dimensions)
