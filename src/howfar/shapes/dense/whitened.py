"""The Euclidean length of a linear map of the difference."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from math import inf
from typing import Any

import numpy as np

from howfar.runtime.threads import Run, cut
from howfar.search.comparison import DOUBLE, ErrorBound
from howfar.shapes.dense.expansion import central_point, difference, root, squares
from howfar.shapes.dense.fold import as_similarity
from howfar.shapes.dense.fold_loops import MAX, SUM, lanes_for, row_fold
from howfar.shapes.dense.formula import DenseJob, Formula, SparseForm
from howfar.shapes.dense.plan import Plan, rounding_bound
from howfar.shapes.scorer import Context
from howfar.simd.primitives import Array, Function, Lanes, Product, sqrt

NEEDS_DENSE = "whitening mixes all columns, so it needs dense vectors. Convert with toarray()"


@dataclass(frozen=True, eq=False)
class Whitened(Formula):
    """`weights` is the matrix, with a row for each component."""

    spreads: np.ndarray
    """Column scales in which the map lengthens every difference that it does not drop."""

    def pair(self, dimensions: int, similarity: bool) -> Function:
        distance = _pair(lanes_for(dimensions))
        return as_similarity(distance) if similarity else distance

    def cost(self, dimensions: int) -> float:
        return len(self.weights) * super().cost(dimensions)

    def tile_cost(self, rows: int, columns: int, dimensions: int) -> float:
        mapping = super().tile_cost(rows + columns, len(self.weights), dimensions)
        return 2 * mapping + super().tile_cost(rows, columns, dimensions)

    def on_sparse_rows(self, similarity: bool, width: int, longest: int) -> SparseForm:
        raise TypeError(NEEDS_DENSE)

    def plans(self, job: DenseJob) -> Iterator[Plan]:
        """Map each item once, then compare those by Euclid's product.

        A mapped item is off by `noise` times its length at most, which is harmless unless the
        pair is far closer than that length, and the product leaves such pairs to the scorer.
        """
        if not len(self.weights):
            return
        centre = central_point(job.right)
        right = self._mapped(job.right, centre, job.run)
        left = right if job.left is job.right else self._mapped(job.left, centre, job.run)
        stretch = float(np.linalg.norm(self.weights * self.spreads))
        noise = 8 * stretch * rounding_bound(job.dimensions, DOUBLE)
        least_share = min((noise / job.tolerance) ** 2, 0.01)
        for plan in squares(root).expanded_plans(job._replace(left=left, right=right), least_share):
            assert plan.error_bound is not None
            error = plan.error_bound.relative + 2 * noise / plan.constants[-1] ** 0.5
            if error < 0.1:
                error_bound = plan.error_bound._replace(relative=float(error))
                yield replace(plan, error_bound=error_bound, cancels=plan.dtype == np.float32)

    def _mapped(self, items: np.ndarray, centre: np.ndarray, run: Run) -> np.ndarray:
        mapped = np.empty((len(items), len(self.weights)))
        plan = Plan(
            left=items,
            right=self.weights,
            dtype=DOUBLE,
            finish=_the_product,
            constants=self.constants,
            error_bound=ErrorBound(),
        )
        tiling = plan.tiling()
        threads = run.threads_for(mapped.size * tiling.cost)
        quiet = run.quietly()

        def map_block(block: range) -> None:
            with np.errstate(all="ignore"):
                centred = items[block.start : block.stop] - centre
                out, rows = mapped[block.start : block.stop], range(len(block))
                fill = replace(plan, left=centred).tiling().prepare(rows)
                for columns in cut(range(len(self.weights)), tiling.width):
                    fill(rows, columns, out, 0, columns.start)
                    quiet.check()
                if len(self.weights) < len(centre):
                    # The noise follows an item's whole length, of which the map may drop most.
                    whole = np.linalg.norm(centred / self.spreads, axis=1)
                    out[whole > 2 * np.linalg.norm(out, axis=1)] = np.nan

        height = min(tiling.height, -(-len(items) // threads))
        quiet.map(map_block, cut(range(len(items)), height), threads, 0)
        return mapped


def _the_product(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
    return ab, ab == ab


def _weighted_difference(x: Lanes, y: Lanes, weight: Lanes, constants: Any) -> Product:
    return Product(x - y, weight)


@cache
def _pair(lanes: int) -> Function:
    largest_difference = row_fold(difference, lanes, MAX)
    component_of = row_fold(_weighted_difference, lanes, SUM, 1, True)

    def pair(a: Array, b: Array, context: Context) -> float:
        matrix = context.weights
        total = 0.0
        for row in range(len(matrix)):
            size = component_of(a, b, matrix[row], 0)
            total += size * size
        if 1e-290 < total < inf:
            return sqrt(total)
        gap = largest_difference(a, b, a, 0)
        if not 0.0 < gap < inf:
            return gap
        # The sum of squares is kept as a multiple of the largest, so that it cannot overflow.
        largest, total = 0.0, 0.0
        for row in range(len(matrix)):
            size = abs(component_of(a, b, matrix[row], 0))
            if not size <= largest:
                total = 1.0 + total * (largest / size) * (largest / size)
                largest = size
            elif size:
                total += (size / largest) * (size / largest)
        return largest * sqrt(total)

    return pair
