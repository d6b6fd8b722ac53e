"""Two collections of dense vectors under a formula."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from howfar.items.equals import first_equal_rows
from howfar.runtime.threads import Run
from howfar.search.comparison import (
    ACCURACY,
    DOUBLE,
    NONE_TO_RESCORE,
    SINGLE,
    TOLERANCE,
    Comparison,
    Tiling,
    even_tiling,
)
from howfar.search.filters import Filter, FilterRequest
from howfar.shapes.dense.byte_tiles import byte_tiling, suits_bytes
from howfar.shapes.dense.formula import DenseJob
from howfar.shapes.dense.plan import pair_cost
from howfar.shapes.dense.scorer import EXACT, Loop, Scorer
from howfar.shapes.dense.scorer_loops import row_at
from howfar.shapes.dense.sketches import by_sketches
from howfar.shapes.dense.tree import by_tree
from howfar.shapes.scorer import listed_pairs
from howfar.simd.lengths import known_length

# Beyond this, a single panel outgrows the caches and tiles gain nothing.
_MOST_TILED_DIMENSIONS = 2**18
_WORTH_SAMPLING = 10_000_000


class DenseComparison(Comparison):
    def __init__(self, left: np.ndarray, right: np.ndarray, scorer: Scorer) -> None:
        self.left, self.right = left, right
        self.scorer = scorer
        self.formula, self.similarity = scorer.formula, scorer.similarity
        self._itemsize = max(left.itemsize, right.itemsize)
        self.shape = len(left), len(right)
        self.cost = scorer.cost

    def score(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        scores = listed_pairs(self.scorer.pair, row_at(known_length(self.left.shape[1])))
        return scores(self.left, self.right, self.scorer.context, rows, columns)

    def fill(self, rows: range, columns: range, out: np.ndarray, top: int, left: int) -> np.ndarray:
        loop, _ = self.scorer.quickest_loop(self.shape, self._itemsize, EXACT)
        return self._fill_by(loop, rows, columns, out, top, left)

    def _fill_by(
        self, loop: Loop, rows: range, columns: range, out: np.ndarray, top: int, left: int
    ) -> np.ndarray:
        sides = self.left[rows.start : rows.stop], self.right[columns.start : columns.stop]
        if not loop.write(*sides, loop.context, out, top * out.shape[1] + left):
            return NONE_TO_RESCORE
        i, j = np.nonzero(np.isnan(out[top : top + len(rows), left : left + len(columns)]))
        return (top + i) * out.shape[1] + left + j

    def subset(self, rows: np.ndarray, columns: np.ndarray) -> Comparison:
        left = self.left[rows]
        is_same = rows is columns and self.left is self.right
        return DenseComparison(left, left if is_same else self.right[columns], self.scorer)

    def first_equals(self, labels: np.ndarray, side: int = 0) -> np.ndarray:
        return first_equal_rows((self.left, self.right)[side], labels)

    def is_total(self) -> bool:
        return self.formula.grows and all(
            np.isfinite(side).all() for side in (self.left, self.right)
        )

    def filters(self, request: FilterRequest) -> Iterator[Filter]:
        in_bytes = self._byte_tiling(TOLERANCE)
        scan_cost = in_bytes.cost if in_bytes else pair_cost(4 * self.left.shape[1])
        if self.formula.grows:
            yield from by_tree(self.left, self.right, self.scorer, scan_cost, request)
        yield from by_sketches(self.left, self.right, self.scorer, scan_cost, request)

    def tiling(self, tolerance: float, run: Run) -> Tiling:
        rows, columns = self.shape
        dimensions = self.left.shape[1]
        loop, time = self.scorer.quickest_loop(self.shape, self._itemsize, tolerance)
        can_tile = dimensions <= _MOST_TILED_DIMENSIONS
        if can_tile and time > self.formula.tile_cost(rows, columns, dimensions):
            if in_bytes := self._byte_tiling(tolerance):
                return in_bytes
            job = DenseJob(self.left, self.right, self.similarity, tolerance, run)
            for plan in self.formula.plans(job):
                if not plan.cancels or job.size < _WORTH_SAMPLING or plan.rescores_few():
                    return plan.tiling()
        return even_tiling(
            partial(self._fill_by, loop), self.shape, time / rows / columns, loop.error_bound
        )

    def _byte_tiling(self, tolerance: float) -> Tiling | None:
        dtype = SINGLE if tolerance >= ACCURACY[SINGLE] else DOUBLE
        form = self.formula.on_bytes(self.similarity, dtype) if self._itemsize == 1 else None
        if form is None or not suits_bytes(self.left, self.right, form):
            return None
        return byte_tiling(self.left, self.right, form, self.formula.constants)
