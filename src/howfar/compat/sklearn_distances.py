"""scikit-learn's `pairwise_distances`, with its conventions. `compat.sklearn` exports it."""

from functools import partial
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.utils.validation import check_array

from howfar.compat import scipy
from howfar.items.batches import size_of
from howfar.items.vectors import holds_vectors
from howfar.measures import catalogue
from howfar.measures.base import Metric
from howfar.measures.catalogue import MetricLike
from howfar.measures.sphere import Haversine
from howfar.operations.matrix import pairwise

_OWN = {"euclidean", "l2", "manhattan", "l1", "cityblock", "cosine", "nan_euclidean", "haversine"}
_HINTS = "X_norm_squared", "Y_norm_squared", "copy"
"""They only spare scikit-learn some work."""


def workers_for(n_jobs: int | None) -> int | None:
    return None if n_jobs is None else effective_n_jobs(n_jobs)


def pairwise_distances(
    X: Any,
    Y: Any = None,
    metric: MetricLike = "euclidean",
    *,
    n_jobs: int | None = None,
    ensure_all_finite: bool | str = True,
    **kwds: Any,
) -> np.ndarray:
    """Each row of X against each row of Y, or of X. Any of howfar's metrics will do too.

    `kwds` are the metric's parameters. `n_jobs` is the number of threads, by default all cores.
    `ensure_all_finite` is as in scikit-learn's `check_array`.

    >>> from howfar.compat.sklearn import pairwise_distances
    >>> pairwise_distances(["cat"], ["cart", "dog"], metric="levenshtein")
    array([[1., 3.]])
    """
    workers = workers_for(n_jobs)
    given = [X] if Y is None or Y is X else [X, Y]
    if metric == "precomputed":
        return _precomputed(X, given[-1], ensure_all_finite)
    if not (isinstance(metric, str) and (metric in _OWN or metric in scipy.NAMES)):
        chosen = metric
        if isinstance(metric, str):
            chosen = catalogue.metric(metric, **kwds)
        elif kwds and callable(metric):
            chosen = partial(metric, **kwds)
        left, right = (np.asarray(x) if type(x) is list and holds_vectors(x) else x for x in (X, Y))
        found = pairwise(left, right, chosen, workers=workers, progress=False)
        is_function = not isinstance(metric, str | Metric)
        return _as_of_a_function(found, given) if is_function else found

    finite = "allow-nan" if metric == "nan_euclidean" else ensure_all_finite
    sides = [
        check_array(
            side,
            accept_sparse=metric in _OWN - {"haversine", "nan_euclidean"},
            ensure_all_finite=finite,
        )
        for side in given
    ]
    if metric in _OWN:
        options = {name: value for name, value in kwds.items() if name not in _HINTS}
        return _own_distances(sides, metric, workers, **options)
    needed = {"seuclidean": "V", "mahalanobis": "VI"}.get(metric)
    if len(sides) == 2 and needed and needed not in kwds:
        raise ValueError(
            f"The {needed!r} parameter is required for the {metric} metric when Y is passed"
        )
    found = scipy.distances(sides, metric, kwds, workers=workers)
    if len(sides) == 1:
        np.fill_diagonal(found, 0)
    return found


def _precomputed(distances: Any, items: Any, ensure_all_finite: bool | str) -> np.ndarray:
    found = check_array(distances, ensure_non_negative=True, ensure_all_finite=ensure_all_finite)
    if found.shape[1] != size_of(items):
        raise ValueError(
            f"precomputed distances need a column for each of {size_of(items):,} items, "
            f"not the shape {found.shape}"
        )
    return found


def _as_of_a_function(found: np.ndarray, given: list[Any]) -> np.ndarray:
    """scikit-learn keeps float32, and mirrors the upper triangle of one collection."""
    if len(given) == 1:
        found = np.where(np.tri(len(found), dtype=bool), found.T, found)
    is_single = all(getattr(side, "dtype", None) == np.float32 for side in given)
    return found.astype(np.float32) if is_single else found


def _in_degrees(radians: np.ndarray) -> np.ndarray:
    """A latitude beyond a pole goes on down the far side."""
    places = np.degrees(radians, dtype=float)
    beyond = np.abs(places[:, 0]) > 90
    turned = (places[beyond, 0] + 90) % 360
    places[beyond, 0] = 90 - np.abs(turned - 180)
    places[beyond, 1:] += 180 * (turned > 180)[:, None]
    return places


def _own_distances(
    sides: list[Any],
    name: str,
    workers: int | None,
    squared: bool = False,
    missing_values: float = np.nan,
) -> np.ndarray:
    keeps_single = name in ("euclidean", "l2", "cosine", "nan_euclidean")
    dtype = np.float32 if keeps_single and all(s.dtype == np.float32 for s in sides) else float
    metric: MetricLike = name
    if name == "haversine":
        sides = list(map(_in_degrees, sides))
        metric = Haversine(radius=1)
    elif missing_values == missing_values:  # it is not NaN
        sides = [np.where(side == missing_values, np.nan, side) for side in sides]
    found = pairwise(
        sides[0],
        sides[1] if len(sides) == 2 else None,
        metric,
        dtype=dtype,
        workers=workers,
        progress=False,
    )
    if name == "cosine" and any(((side != 0).sum(axis=1) == 0).any() for side in sides):
        np.nan_to_num(found, copy=False, nan=1.0)  # scikit-learn's distance to a zero vector
        if len(sides) == 1:
            np.fill_diagonal(found, 0)
    return np.square(found, out=found) if squared else found
