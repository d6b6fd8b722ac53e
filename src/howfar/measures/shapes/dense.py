"""Two collections of dense vectors under a formula."""

from typing import NamedTuple

import numpy as np

from howfar.kernels.folds import known_length
from howfar.kernels.scorer import all_pairs, listed_pairs
from howfar.kernels.simd import Function
from howfar.measures.comparison import NO_DOUBTS, Comparison, Tiling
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
        self._left, self._right = left, right
        self._formula, self._pair, self._similarity = scorer
        self._length = known_length(left.shape[1])
        self.shape = len(left), len(right)
        self.cost = self._formula.cost(left.shape[1])

    def score(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        scores = np.empty(len(rows))
        formula = self._formula
        listed_pairs(self._pair, self._length)(
            self._left, self._right, formula.weights, formula.constants, rows, columns, scores
        )
        return scores

    def fill(self, rows: range, columns: range, out: np.ndarray, top: int, left: int) -> np.ndarray:
        all_pairs(self._pair, self._length)(
            self._left[rows.start : rows.stop],
            self._right[columns.start : columns.stop],
            self._formula.weights,
            self._formula.constants,
            out,
            top * out.shape[1] + left,
        )
        return NO_DOUBTS

    def tiling(self, tolerance: float, run: Run) -> Tiling:
        job = Job(self._left, self._right, self._similarity, tolerance, run)
        if self._repays_packing(job):
            for plan in self._formula.plans(job):
                if not plan.cancels or job.size < _WORTH_SAMPLING or plan.doubts_few():
                    return plan.tiling()
        return super().tiling(tolerance, run)

    def _repays_packing(self, job: Job) -> bool:
        rows, columns = self.shape
        if job.dimensions > _MOST_TILED_DIMENSIONS:
            return False
        return rows * columns * self.cost > self._formula.tile_cost(rows, columns, job.dimensions)
