"""Rare options and inputs that SciPy and scikit-learn take."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import distance
from sklearn import metrics

from howfar.compat.scipy import NAMES, cdist
from howfar.compat.sklearn import pairwise_distances

ROWS = np.random.default_rng(0).random((6, 2))
POLES = np.float32([[np.pi / 2, 0], [-np.pi / 2, 1], [0.3, 2]])


def lopsided(a, b):
    return a[0] + 2 * b[1]


@pytest.mark.parametrize(
    ("sides", "options"),
    [
        ((ROWS, ROWS[:2]), {"X_norm_squared": (ROWS**2).sum(axis=1)}),
        ((ROWS,), {"metric": "nan_euclidean", "copy": False}),
        ((ROWS * 14 - 7, ROWS), {"metric": "haversine"}),
        ((POLES, ROWS), {"metric": "haversine"}),
        ((ROWS, ROWS[:2]), {"metric": "precomputed"}),
        ((ROWS,), {"metric": lopsided}),
        ((POLES, POLES[:2]), {"metric": lopsided}),
        ((POLES, ROWS), {"metric": lopsided}),
    ],
)
def test_as_scikit_learn(sides, options):
    expected = metrics.pairwise_distances(*sides, **options)
    assert_allclose(pairwise_distances(*sides, **options), expected, atol=1e-7, strict=True)


@pytest.mark.parametrize("sides", [(ROWS,), (ROWS, ROWS[:3])])
def test_precomputed_distances_must_fit_the_items(sides):
    for function in (metrics.pairwise_distances, pairwise_distances):
        with pytest.raises(ValueError, match="shape"):
            function(*sides, metric="precomputed")


@pytest.mark.parametrize(
    ("function", "options"),
    [(distance.jensenshannon, {"base": 2}), (distance.correlation, {"centered": False})],
)
def test_the_options_of_scipys_functions(function, options):
    sides = ROWS[:2], ROWS[2:], function
    assert_allclose(cdist(*sides, **options), distance.cdist(*sides, **options))


@pytest.mark.parametrize("name", sorted(set(NAMES.values()) - {"mahalanobis"}))
def test_arrays_without_columns(name):
    sides = np.empty((2, 0)), np.empty((3, 0)), name
    with warnings.catch_warnings(action="ignore"):
        expected = distance.cdist(*sides)
    assert_allclose(cdist(*sides), expected, strict=True)
