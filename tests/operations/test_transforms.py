"""Entropies and transforms."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA

import howfar as hf

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.normal(size=(40, 4)) @ RANDOM.normal(size=(4, 4)) + 5


@pytest.mark.parametrize("counts", [[1, 1], [0, 3, 5], [0.2, 0.3, 0.5], [7], RANDOM.random(50)])
def test_entropy_agrees_with_scipy(counts):
    assert hf.entropy(counts) == pytest.approx(stats.entropy(counts, base=2))
    assert hf.entropy(counts, base=np.e) == pytest.approx(stats.entropy(counts))


def test_entropy_at_the_edges():
    assert hf.entropy([1e308] * 4) == 2
    assert np.isnan([hf.entropy([]), hf.entropy([0, 0]), hf.entropy([1, np.nan])]).all()
    with pytest.raises(ValueError, match="negative"):
        hf.entropy([1, -1])


def test_label_entropy():
    assert hf.label_entropy("aabc") == pytest.approx(1.5)
    assert hf.label_entropy(pd.Series([1, 1, np.nan, np.nan])) == 1


def test_zscore():
    assert_allclose(hf.zscore(ROWS), stats.zscore(ROWS, ddof=1))
    assert_allclose(hf.zscore(ROWS[:, 0], ddof=0), stats.zscore(ROWS[:, 0]))
    assert_array_equal(
        hf.zscore([[0.1, 1], [0.1, 2], [np.nan, 9], [0.1, 3]]),
        [[0, -1], [0, 0], [np.nan] * 2, [0, 1]],
    )


def test_whiten():
    assert_allclose(hf.whiten(ROWS), PCA(whiten=True).fit_transform(ROWS), atol=1e-9)
    assert_allclose(pdist(hf.whiten(ROWS * [1e-9, 1, 1e9, 1])), pdist(ROWS, "mahalanobis"))
    repeated = np.hstack([ROWS, ROWS[:, :1]])
    assert_allclose(pdist(hf.whiten(repeated, pseudo_inverse=True)), pdist(ROWS, "mahalanobis"))
    with pytest.raises(ValueError, match="singular"):
        hf.whiten(repeated)


def test_the_manhattan_and_chebyshev_maps():
    points = RANDOM.integers(0, 256, (20, 2)).astype(np.uint8)
    turned = hf.manhattan_to_chebyshev(points)
    assert_array_equal(pdist(turned, "chebyshev"), pdist(points, "cityblock"))
    assert_array_equal(hf.chebyshev_to_manhattan(turned), points)
    assert hf.manhattan_to_chebyshev((5, 2)).tolist() == [3, 7]
