import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import howfar as hf
from howfar.compat.sklearn import HDBSCAN, KMedoids, NeighborsTransformer
from tests.clustering.test_spanning_tree import blobs

WORDS = ["cat", "cart", "carts", "bird", "bard", "birds"]


@parametrize_with_checks([HDBSCAN(), KMedoids(), KMedoids(3, metric="manhattan")])
def test_they_are_estimators(estimator, check):
    check(estimator)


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


@pytest.mark.parametrize(
    ("items", "metric", "undefined"),
    [(WORDS, "tfidf_cosine", "???"), (np.eye(2).repeat(3, 0).tolist(), "cosine", [0, 0])],
)
def test_an_undefined_distance_fails_no_other_prediction(items, metric, undefined):
    steps = (
        NeighborsTransformer(metric, n_neighbors=2),
        KNeighborsClassifier(2, metric="precomputed"),
    )
    model = make_pipeline(*steps).fit([*items, undefined], [0, 0, 0, 1, 1, 1, 0])
    assert model.predict([items[1], undefined, items[5]])[::2].tolist() == [0, 1]


def test_scikit_learns_hdbscan_takes_the_connected_graph():
    points = blobs(300, 3)
    points[:8] = points[8]
    graph = NeighborsTransformer(n_neighbors=2, connected=True).fit_transform(points)
    found = cluster.HDBSCAN(8, 2, metric="precomputed", copy=True).fit_predict(graph)
    assert adjusted_rand_score(found, cluster.HDBSCAN(8, 2, copy=True).fit_predict(points)) == 1


@pytest.mark.parametrize("metric", ["minkowski", hf.Minkowski(3)])
def test_a_grid_search_reaches_the_metrics_parameters(metric):
    points = np.random.default_rng(0).random((90, 6))
    labels = points.sum(axis=1) > 3
    steps = [
        ("nn", NeighborsTransformer(metric)),
        ("vote", KNeighborsClassifier(metric="precomputed")),
    ]
    ours = GridSearchCV(Pipeline(steps), {"nn__metric__p": [1, 2, 9]}).fit(points, labels)
    theirs = GridSearchCV(KNeighborsClassifier(), {"p": [1, 2, 9]}).fit(points, labels)
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])


def test_a_connected_graph_refuses_negative_distances():
    with pytest.raises(ValueError, match="from 0 up"):
        NeighborsTransformer("inner_product", connected=True).fit_transform([[2], [3], [4]])
