import doctest

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.utils.estimator_checks import parametrize_with_checks

import howfar as hf
from howfar.compat import sklearn
from howfar.compat.sklearn import HDBSCAN, KMedoids
from tests.clustering.test_spanning_tree import blobs

WORDS = ["cat", "cart", "carts", "bird", "bard", "birds"]


@parametrize_with_checks([HDBSCAN(), KMedoids(), KMedoids(3, metric="manhattan")])
def test_they_are_estimators(estimator, check):
    check(estimator)


def test_the_examples_in_docstrings():
    assert doctest.testmod(sklearn) == (0, 3)


def test_hdbscan_takes_scikit_learns_arguments():
    points = blobs(200, 3)
    theirs = cluster.HDBSCAN(8, 2, copy=True).fit_predict(points)
    assert_array_equal(HDBSCAN(8, 2).fit_predict(points), theirs)


def test_new_items_are_measured_by_the_statistics_of_all_that_were_fitted():
    points, new = blobs(200, 3), blobs(20, 3, seed=1)
    model = KMedoids(4, metric="seuclidean", random_state=np.random.RandomState(0)).fit(points)
    expected = cdist(new, points[model.medoid_indices_], "seuclidean", V=points.var(0, ddof=1))
    assert_allclose(model.transform(new), expected)
    assert_array_equal(model.predict(new), expected.argmin(axis=1))


@pytest.mark.parametrize(
    ("items", "metric"),
    [
        (WORDS, "tfidf_cosine"),
        (pd.Series(WORDS, index=range(6, 0, -1)), "levenshtein"),
        (list(map(set, WORDS)), "jaccard"),
        (pd.DataFrame({"word": WORDS}), hf.Record({"word": "jaro"})),
        (WORDS, lambda a, b: len(set(a) ^ set(b))),
    ],
)
def test_items_of_any_kind(items, metric):
    model = KMedoids(2, metric=metric).fit(items)
    assert model.labels_.tolist() == model.predict(items).tolist() == [0, 0, 0, 1, 1, 1]
