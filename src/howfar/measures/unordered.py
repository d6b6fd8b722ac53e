"""Distances between samples and between sets of points, in which order means nothing."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from howfar.items.series import Series
from howfar.measures import parameters
from howfar.measures.delegating import Delegating
from howfar.measures.series import SeriesMetric
from howfar.measures.vector import VectorMetric
from howfar.search.comparison import Comparison
from howfar.shapes.dense.expansion import absolutes
from howfar.shapes.dense.fold import FoldFormula
from howfar.shapes.grids.series import SeriesComparison, mean_length
from howfar.shapes.grids.unordered_loops import hausdorff_distance, wasserstein_distance


class Hausdorff(SeriesMetric, name="hausdorff"):
    """d = the farthest that a point of either set is from the nearest point of the other

    >>> import howfar as hf
    >>> hf.distance([(0, 0), (1, 0)], [(1, 0), (4, 4)], metric="hausdorff")
    5.0
    """

    compares = "sets of points"
    unordered = True

    def compare_series(self, left: Series, right: Series, similarity: bool) -> SeriesComparison:
        a, b = mean_length(left), mean_length(right)
        cost = 40 + right.channels * (8 * (a + b) + 0.02 * a * b)
        return SeriesComparison(left, right, hausdorff_distance, similarity, cost)


class Wasserstein(Delegating, SeriesMetric, name="wasserstein"):
    """d = the area between two cumulative distributions, in one dimension

    This is the earth mover's distance. Items are samples of any sizes. With `positions` they are
    histograms, with a weight at each position; a negative weight, or only zeros, gives NaN.

    >>> import howfar as hf
    >>> hf.distance([0, 1, 5], [3, 3], metric="wasserstein")
    2.333...
    >>> hf.Wasserstein(positions=[0, 10, 30]).distance([2, 0, 0], [0, 1, 1])
    20.0
    """

    compares = "samples"
    unordered = sorts = True

    positions: ArrayLike | None = None

    def __post_init__(self) -> None:
        if self.positions is not None:
            self._set(positions=parameters.finite_array("positions", self.positions, 1))

    def _make_delegate(self) -> _Histograms | None:
        return None if self.positions is None else _Histograms(np.asarray(self.positions))

    def compare_series(self, left: Series, right: Series, similarity: bool) -> SeriesComparison:
        if max(left.channels, right.channels) > 1:
            raise ValueError("wasserstein compares samples of single numbers, not of points")
        cost = 20 + mean_length(left) + mean_length(right)
        return SeriesComparison(left, right, wasserstein_distance, similarity, cost)


class _Histograms(VectorMetric):
    """Between two positions the area is a rectangle, so this is a Manhattan distance."""

    positions: np.ndarray
    name = "wasserstein"

    def _compare(self, given: list[Any], similarity: bool) -> Comparison:
        comparison = super()._compare(given, similarity)
        comparison.single = False  # float64, as for samples
        return comparison

    def transform(self, rows: np.ndarray) -> np.ndarray:
        parameters.require_columns("positions", len(self.positions), rows.shape[1])
        order = self.positions.argsort()
        widths = np.diff(self.positions[order], append=self.positions.max())
        weights = rows.take(order, axis=1).astype(float)
        with np.errstate(all="ignore"):
            weights /= np.where(weights.min(axis=1) < 0, np.nan, weights.max(axis=1))[:, None]
            sums = weights.cumsum(axis=1)
            return sums / sums[:, -1:] * widths

    def formula(self, dimensions: int) -> FoldFormula:
        return absolutes()
