"""Euclidean distances in units of the data's own spread."""

from dataclasses import field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from howfar.items.sparse import SparseRows
from howfar.measures import parameters
from howfar.measures.moments import Whitening, moments, sparse_deviations, whitening
from howfar.measures.vector import VectorMetric
from howfar.runtime.threads import cut
from howfar.shapes.dense.expansion import root, squared_ratios, squares
from howfar.shapes.dense.fold import FoldFormula
from howfar.shapes.dense.whitened import NEEDS_DENSE, Whitened

_TOO_SMALL_TO_INVERT = 1e-300


class SEuclidean(VectorMetric, name="seuclidean"):
    """d = √Σ(x−y)²/variance

    Give `variances` or call `fit(data)`, which divides by n−1. A constant column adds 0 where the
    two agree and infinity where they differ.

    >>> import howfar as hf
    >>> hf.SEuclidean(variances=[1, 4]).distance([0, 0], [3, 8])
    5.0
    """

    variances: ArrayLike | None = None
    # Kept beside the variances, which overflow or underflow for data beyond 1e±154.
    _deviations: np.ndarray | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if self.variances is not None:
            variances = parameters.per_column("variances", self.variances)
            self._set(variances=variances, _deviations=np.sqrt(variances))

    @property
    def needs_fit(self) -> bool:
        return self._deviations is None

    def fit_rows(self, rows: np.ndarray) -> Self:
        data = moments(rows)
        return self._with(data.spread() * data.unit)

    def fit_sparse(self, rows: SparseRows) -> Self:
        return self._with(sparse_deviations(rows))

    def _with(self, deviations: np.ndarray) -> Self:
        fitted = type(self)()
        with np.errstate(over="ignore", under="ignore"):
            fitted._set(variances=deviations**2, _deviations=deviations)
        return fitted

    def formula(self, dimensions: int) -> FoldFormula:
        assert self._deviations is not None
        parameters.require_columns("variances", len(self._deviations), dimensions)
        if ((self._deviations > 0) & (self._deviations < _TOO_SMALL_TO_INVERT)).any():
            return squared_ratios(self._deviations)
        with np.errstate(divide="ignore"):
            return squares(root, 1 / self._deviations)


class Mahalanobis(VectorMetric, name="mahalanobis"):
    """d = √((x−y)ᵀ S⁻¹ (x−y))

    Give the `covariance` S or call `fit(data)`, which divides by n−1. A singular or indefinite S
    raises unless `pseudo_inverse=True`. `mean` serves only `distance_to_mean`.

    >>> import howfar as hf
    >>> hf.Mahalanobis(covariance=[[2, 1], [1, 2]]).distance([0, 0], [1, 1])
    0.816...
    """

    covariance: ArrayLike | None = None
    pseudo_inverse: bool = False
    mean: ArrayLike | None = None
    _whitening: Whitening | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if self.mean is not None:
            self._set(mean=parameters.finite_array("mean", self.mean, dimensions=1))
        if self.covariance is not None:
            covariance = _symmetric(parameters.finite_array("covariance", self.covariance, 2))
            found = whitening(covariance, np.ones(len(covariance)), self.pseudo_inverse)
            self._set(covariance=covariance, _whitening=found)

    @property
    def needs_fit(self) -> bool:
        return self._whitening is None

    def fit_rows(self, rows: np.ndarray) -> Self:
        data = moments(rows)
        covariance = data.covariance()
        fitted = type(self)(pseudo_inverse=self.pseudo_inverse, mean=data.mean)
        fitted._set(_whitening=whitening(covariance, data.unit, self.pseudo_inverse))
        with np.errstate(over="ignore", under="ignore"):
            fitted._set(covariance=covariance * data.unit * data.unit[:, None])
        return fitted

    def fit_sparse(self, rows: SparseRows) -> Self:
        raise TypeError(NEEDS_DENSE)

    def formula(self, dimensions: int) -> Whitened:
        assert self._whitening is not None
        matrix, spreads = self._whitening
        parameters.require_columns("a covariance", len(spreads), dimensions)
        return Whitened(spreads, weights=matrix)

    def distance_to_mean(self, rows: Any) -> np.ndarray:
        """Each row's distance to the mean: its outlier score. Unfitted, it fits on the rows.

        >>> import howfar as hf
        >>> hf.Mahalanobis().distance_to_mean([[0], [2], [4]])
        array([1., 0., 1.])
        """
        vectors, _ = self._pack([rows])
        if not len(vectors.rows):
            return np.empty(0)
        fitted = self.fit_rows(vectors.rows) if self.needs_fit else self
        mean = fitted.mean if self.mean is None else self.mean
        if mean is None:
            raise ValueError("a covariance alone has no mean. Pass mean= too, or call fit(data)")
        comparison = fitted.compare(vectors.rows, np.asarray(mean)[None], similarity=False)
        distances = np.empty((len(vectors.rows), 1))
        for part in cut(range(len(distances)), comparison.pairs_per_step()):
            comparison.fill(part, range(1), distances, part.start, 0)
        return distances.ravel()


def _symmetric(covariance: np.ndarray) -> np.ndarray:
    if len(covariance) != covariance.shape[1]:
        raise ValueError(f"covariance must be a square matrix, not of shape {covariance.shape}")
    deviations = np.sqrt(np.abs(covariance.diagonal()))
    if (np.abs(covariance - covariance.T) > 1e-6 * deviations * deviations[:, None]).any():
        raise ValueError("covariance must be symmetric")
    return covariance
