"""Similarity by the raters that two things share."""

from dataclasses import field
from functools import cache
from math import inf, nan
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from howfar.items.sparse import SparseRows, as_sparse
from howfar.measures import parameters
from howfar.measures.angles import cosine
from howfar.measures.base import Metric
from howfar.measures.moments import unit_for
from howfar.search.comparison import Comparison
from howfar.shapes.dense.overlap import ratio_score
from howfar.shapes.sparse.comparison import SparseComparison, SparseFormula, exactly
from howfar.shapes.sparse.scorer_loops import by_intersection
from howfar.simd.primitives import Array, Function, Lanes, Product, lane_numbers, where


class AdjustedCosine(Metric, name="adjusted_cosine"):
    """s = the cosine, over the columns that both rated, after each column's mean is subtracted

    Rows are the things compared and columns the raters. A dense 0 is a rating; NaN and an entry
    that a sparse array does not store are not. Give `means` or call `fit(data)`. Fewer than two
    shared raters give NaN. `shrinkage` multiplies by n/(n + shrinkage) for n of them, so that even
    equal rows score under 1; about 25 keeps chance agreement from the top.

    >>> import howfar as hf
    >>> hf.AdjustedCosine(means=[3, 3, 3]).similarity([4, 3, 1], [6, 7, float("nan")])
    0.6
    """

    compares = "ratings"

    means: ArrayLike | None = None
    shrinkage: float = 0.0
    _raters: tuple[Any, ...] | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        parameters.number("shrinkage", self.shrinkage, "from 0 up", lambda s: 0 <= s < inf)
        if self.means is not None:
            self._set(means=parameters.finite_array("means", self.means, 1, allow_nan=True))

    @property
    def needs_fit(self) -> bool:
        return self.means is None

    def fit(self, data: Any) -> Self:
        (rows,) = as_sparse([data], zeros_count=True)
        means = np.full(rows.width, nan)
        means[slice(None) if rows.used is None else rows.used] = _column_means(rows)
        fitted = type(self)(means, self.shrinkage)
        fitted._set(_raters=rows.names)
        return fitted

    def _compare(self, given: list[Any], similarity: bool) -> Comparison:
        sides = as_sparse(given, self._raters, zeros_count=True)
        means = _column_means(sides[-1]) if self.means is None else self._means_for(sides)
        sides = [_deviations(side, means) for side in sides]
        shared = exactly(_score(similarity), _four_sums, totals=4)
        formula = SparseFormula(by_intersection(shared), shared, np.array([float(self.shrinkage)]))
        noted = list(map(formula.side, sides))
        return SparseComparison(noted[0], noted[-1], formula)

    def _means_for(self, sides: list[SparseRows]) -> np.ndarray:
        means, rows = np.asarray(self.means), sides[0]
        if self._raters and rows.names:
            newcomers = np.full(rows.width - len(means), nan)
            means = np.append(means, newcomers)
        if any(side.size for side in sides):
            parameters.require_columns("means", len(means), rows.width)
        return means if rows.used is None else means[rows.used]


def _column_means(rows: SparseRows) -> np.ndarray:
    """NaN for a column without ratings, and exactly the rating for one that never varies."""
    rows = rows.keeping(np.isfinite(rows.values))
    origin = np.full(rows.span, nan)
    origin[rows.indices] = rows.values
    sums = np.bincount(rows.indices, rows.values - origin[rows.indices], rows.span)
    return origin + sums / np.bincount(rows.indices, minlength=rows.span).clip(1)


def _deviations(rows: SparseRows, means: np.ndarray) -> SparseRows:
    """Each row near unit size, which the cosine ignores, so that no square overflows."""
    rows = rows._replace(values=rows.values - means[rows.indices])
    rows = rows.keeping(~np.isnan(rows.values))
    largest, owners = np.zeros(rows.size), rows.entry_rows()
    np.maximum.at(largest, owners, np.abs(rows.values))
    return rows._replace(values=rows.values / unit_for(largest)[owners])


def _four_sums(x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Product:
    """xy, xx, yy and 1, a lane each."""
    lane = lane_numbers(x)
    first, second = where(lane < 2.0, x, y), where(lane == 1.0, x, y)
    return Product(where(lane == 3.0, 1.0, first), where(lane == 3.0, 1.0, second))


@cache
def _score(similarity: bool) -> Function:
    plain = ratio_score(cosine, similarity=True)

    def score(sums: Any, a_note: Lanes, b_note: Lanes, constants: Array) -> Lanes:
        ab, aa, bb, raters = sums
        shrunk = plain(ab, aa, bb, constants) * (raters / (raters + constants[0]))
        return where(raters < 2.0, nan, shrunk if similarity else 1.0 - shrunk)

    return score
