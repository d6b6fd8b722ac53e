"""Maps that turn one metric into another."""

from typing import Any

import numpy as np

from howfar.items.vectors import as_numbers, as_vector, as_vectors
from howfar.measures.moments import moments, whitening


def zscore(data: Any, *, ddof: int = 1) -> np.ndarray:
    """Each column less its mean, over its standard deviation. A constant column becomes 0.

    `ddof` is 1 for a sample's deviation, or 0 for a population's. With the default, Euclidean
    distances of the result are `seuclidean` ones. Rows with NaN or infinity are left out of the
    statistics and become NaN.

    >>> import howfar as hf
    >>> hf.zscore([1, 2, 3])
    array([-1.,  0.,  1.])
    """
    if ddof not in (0, 1):
        raise ValueError(f"ddof must be 0 or 1, not {ddof!r}")
    flat = np.ndim(data) == 1 and len(data) and np.ndim(next(iter(data))) == 0
    rows = as_vector(data)[:, None] if flat else as_vectors(data).rows
    if not len(rows):
        return np.empty(rows.shape)
    found = moments(rows)
    spread = found.spread(ddof)
    result = _in_place_of(found.complete, found.centred / np.where(spread > 0, spread, 1.0))
    return result.ravel() if flat else result


def whiten(data: Any, *, pseudo_inverse: bool = False) -> np.ndarray:
    """The centred principal components of the rows, largest first, each at unit variance.

    Euclidean distances of the result are Mahalanobis distances. A singular covariance raises,
    unless `pseudo_inverse=True` drops the components that do not vary.

    >>> import howfar as hf
    >>> hf.whiten([[1, 9], [2, 4], [3, 5], [6, 1]]).std(axis=0, ddof=1)
    array([1., 1.])
    """
    rows = as_vectors(data).rows
    if not len(rows):
        return np.empty(rows.shape)
    found = moments(rows)
    # Whitening the standardized columns and then rotating is accurate whatever their units are.
    matrix, _ = whitening(found.covariance(), np.ones(rows.shape[1]), pseudo_inverse)
    white = found.centred @ matrix.T
    loadings = white.T @ found.centred * (found.unit / found.unit.max())
    rotation, _, axes = np.linalg.svd(loadings, full_matrices=False)
    signs = np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])
    return _in_place_of(found.complete, white @ (rotation * signs))


def manhattan_to_chebyshev(points: Any) -> np.ndarray:
    """(x, y) → (x−y, x+y): Chebyshev distances of the result are the Manhattan distances.

    `points` is one point, or rows of them.

    >>> import howfar as hf
    >>> hf.manhattan_to_chebyshev([3, 1])
    array([2., 4.])
    """
    x, y = _coordinates(points)
    return np.stack([x - y, x + y], axis=-1)


def chebyshev_to_manhattan(points: Any) -> np.ndarray:
    """The inverse of `manhattan_to_chebyshev`, for one point or rows of them.

    >>> import howfar as hf
    >>> hf.chebyshev_to_manhattan([2, 4])
    array([3., 1.])
    """
    u, v = _coordinates(points)
    return np.stack([v / 2 + u / 2, v / 2 - u / 2], axis=-1)


def _coordinates(points: Any) -> np.ndarray:
    array = as_numbers(points).astype(np.float64)
    if array.shape == (0,):
        array = array.reshape(0, 2)
    if array.ndim not in (1, 2) or array.shape[-1] != 2:
        raise ValueError(f"expected a point (x, y) or rows of them, not shape {array.shape}")
    return array.T


def _in_place_of(complete: np.ndarray, rows: np.ndarray) -> np.ndarray:
    result = np.full((len(complete), rows.shape[1]), np.nan)
    result[complete] = rows
    return result
