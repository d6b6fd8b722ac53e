"""Means, deviations and whitening that hold at any scale and any distance from the origin."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from howfar.items.sparse import SparseRows
from howfar.runtime.threads import interruptibly

_LONG = 2e9  # multiplications

# Eigenvalues of a correlation matrix below this share of the largest are rounding, not data.
_NOISE = 2e-13


class Moments(NamedTuple):
    """Of the complete rows. A column is `origin + unit * (offset + centred)`."""

    complete: np.ndarray
    """Which rows have no NaN or infinity."""
    origin: np.ndarray
    unit: np.ndarray
    offset: np.ndarray
    centred: np.ndarray

    @property
    def mean(self) -> np.ndarray:
        return self.origin + self.unit * self.offset

    def spread(self, ddof: int = 1) -> np.ndarray:
        """The standard deviations, as multiples of `unit`."""
        return np.sqrt(
            np.einsum("ij,ij->j", self.centred, self.centred) / (len(self.centred) - ddof)
        )

    def covariance(self) -> np.ndarray:
        """As multiples of the two columns' units."""
        count, columns = self.centred.shape
        return _run_blas(count * columns**2, lambda: self.centred.T @ self.centred / (count - 1))


def _run_blas[Result](steps: float, work: Callable[[], Result]) -> Result:
    """BLAS and LAPACK do not stop for Ctrl-C."""
    return interruptibly(work) if steps > _LONG else work()


def moments(rows: np.ndarray) -> Moments:
    complete = np.isfinite(rows).all(axis=1)
    centred = (rows if complete.all() else rows[complete]).astype(np.float64)
    _require_two(len(centred))
    origin = centred[0].copy()
    unit = unit_for(np.maximum(centred.max(axis=0), -centred.min(axis=0)))
    centred *= 1 / unit
    centred -= origin / unit
    offset = centred.mean(axis=0)
    centred -= offset
    return Moments(complete, origin, unit, offset, centred)


def sparse_deviations(rows: SparseRows) -> np.ndarray:
    """`moments(...).spread() * unit`, from the stored entries alone."""
    complete = ~rows.any_in_row(~np.isfinite(rows.values))
    count = int(complete.sum())
    kept = rows.keeping(complete[rows.entry_rows()])
    _require_two(count)
    columns = kept.original_indices()
    stored = np.bincount(columns, minlength=rows.width)
    largest, origin = np.zeros((2, rows.width))
    np.maximum.at(largest, columns, np.abs(kept.values))
    unit = unit_for(largest)
    values = kept.values / unit[columns]
    origin[columns] = values
    values -= np.where(stored == count, origin, 0.0)[columns]
    mean = np.bincount(columns, values, rows.width) / count
    squares = np.bincount(columns, (values - mean[columns]) ** 2, rows.width)
    return np.sqrt((squares + (count - stored) * mean**2) / (count - 1)) * unit


def unit_for(largest: np.ndarray) -> np.ndarray:
    """Powers of two near these sizes. Dividing by one is exact."""
    return np.ldexp(1.0, np.frexp(largest)[1].clip(-1000, 1000))


def _require_two(rows: int) -> None:
    if rows < 2:
        raise ValueError(
            f"the spread of the data needs two rows without NaN or infinity, not {rows}"
        )


class Whitening(NamedTuple):
    matrix: np.ndarray
    """Maps a difference to uncorrelated components of unit variance."""
    spreads: np.ndarray
    """Each column's deviation, times the deviation of the first standardized component."""


def whitening(covariance: np.ndarray, unit: np.ndarray, pseudo_inverse: bool) -> Whitening:
    return _run_blas(10 * len(unit) ** 3, lambda: _whitening(covariance, unit, pseudo_inverse))


def _whitening(covariance: np.ndarray, unit: np.ndarray, pseudo_inverse: bool) -> Whitening:
    """Works on the correlations, so that the columns' units do not decide what is singular."""
    deviations = np.sqrt(np.abs(covariance.diagonal()))
    constant = deviations == 0
    deviations[constant] = 1.0
    values, vectors = np.linalg.eigh(covariance / deviations / deviations[:, None])
    noise = max(_NOISE, len(values) * np.finfo(float).eps) * np.abs(values).max()
    kept = values > noise
    if not (kept.all() or pseudo_inverse):
        raise ValueError(f"{_defect(values[0] < -noise, constant)}, or pass pseudo_inverse=True")
    deviations *= unit
    if deviations.min() < 1e-290:
        raise ValueError(
            "a column varies by less than 1e-290, too little to divide by. Scale it up"
        )
    if deviations.max() > 1e306:
        raise ValueError("a column varies by more than 1e306, so sums overflow. Scale it down")
    matrix = (vectors[:, kept] / np.sqrt(values[kept])).T / deviations
    if not kept.all():
        # The Moore-Penrose inverse ignores what is perpendicular to the data in its own units.
        matrix[:, constant] = 0.0
        dropped, _ = np.linalg.qr(vectors[:, ~kept] * (deviations.min() / deviations[:, None]))
        matrix -= matrix @ dropped @ dropped.T
    return Whitening(np.ascontiguousarray(matrix), deviations * np.sqrt(max(values[-1], 1.0)))


def _defect(indefinite: bool, constant: np.ndarray) -> str:
    if indefinite:
        return "the covariance is not positive semi-definite. Check the matrix"
    if constant.any():
        return f"the covariance is singular: column {constant.argmax()} is constant. Drop it"
    return (
        "the covariance is singular: a column is a combination of others, "
        "or there are no more rows than columns. Drop columns"
    )
