"""The stand-ins for SciPy and scikit-learn, against the originals."""

import os
import re

import joblib
import numpy as np
import pytest
import sklearn.metrics
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial import distance
from sklearn import cluster, manifold, neighbors
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import howfar as hf
from howfar.compat import scipy as ours
from howfar.compat.sklearn import NeighborsTransformer, pairwise_distances

CHANCE = np.random.default_rng(0)
ROWS = CHANCE.integers(4, size=(150, 20)) * CHANCE.random((150, 1)).round(1).clip(0.1)
BOOLEAN = {"dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"}


@pytest.mark.usefixtures("small_tiles")
@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("name", distance._METRICS_NAMES)
@pytest.mark.slow
def test_every_metric_agrees_with_scipy(name):
    rows = ROWS > 0.7 if name in BOOLEAN else np.vstack([ROWS, ROWS[:2] * 0])
    special = {
        "seuclidean": {"V": np.arange(1.0, 21)},
        "mahalanobis": {"VI": ROWS[:9].T @ ROWS[:9]},
        "jensenshannon": {},
        "minkowski": {"p": 1.7, "w": np.arange(20) % 3 * 0.3},
    }
    for options in ({}, special.get(name, {"w": np.arange(20) % 3 * 0.3})):
        for function, sides in (("cdist", (rows[:40], rows[30:])), ("pdist", (rows,))):
            found, expected = (
                getattr(each, function)(*sides, name, **options) for each in (ours, distance)
            )
            assert_allclose(found, expected, rtol=1e-9, atol=1e-12, strict=True)


@pytest.mark.slow
def test_scipys_own_tests_pass(python, tmp_path):
    code = f"""
import sys, pytest
from scipy.spatial import distance
from howfar.compat.scipy import cdist, pdist
distance.cdist, distance.pdist = cdist, pdist
name = "scipy.spatial.tests.test_distance"
status = pytest.main([
    "-q", "-p", "no:cacheprovider", "-c", {os.devnull!r}, "--rootdir", {str(tmp_path)!r},
    "--pyargs", name, "-k", "TestCdist or TestPdist",
])
assert status == 0 and sys.modules[name].cdist is cdist
"""
    assert int(re.search(r"(\d+) passed", python("-c", code))[1]) > 200


@pytest.mark.parametrize(
    "name", ["euclidean", "l1", "cosine", "nan_euclidean", "haversine", "hamming", "seuclidean"]
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_pairwise_distances(name, dtype):
    rows = np.vstack([ROWS, ROWS[:2] * 0]).astype(dtype)
    rows = rows[:, :2] / 2 if name == "haversine" else rows
    rows[::7, 1] = np.nan if name == "nan_euclidean" else 1
    forms = [(rows,), (rows[:9], rows)][: 1 if name == "seuclidean" else 2]
    for sides in forms + [(sparse.csr_matrix(rows),)] * (name in ("l1", "cosine")):
        expected = sklearn.metrics.pairwise_distances(*sides, metric=name)
        assert_allclose(
            pairwise_distances(*sides, metric=name), expected, rtol=1e-5, atol=1e-5, strict=True
        )


def test_pairwise_distances_takes_howfars_metrics_and_refuses_nan():
    assert pairwise_distances(["ab", "b"], metric="levenshtein").tolist() == [[0, 1], [1, 0]]
    assert pairwise_distances([[1]], [[3]], lambda a, b, n: (b - a)[0] * n, n=2) == 4
    with pytest.raises(ValueError, match="NaN"):
        pairwise_distances([[np.nan]])


@parametrize_with_checks([NeighborsTransformer(), NeighborsTransformer("manhattan", radius=2.0)])
def test_the_transformer_is_an_estimator(estimator, check):
    check(estimator)


def test_the_graph_is_scikit_learns():
    rows = CHANCE.random((80, 4))
    for options, theirs in (
        ({"n_neighbors": 4}, neighbors.KNeighborsTransformer),
        ({"radius": 0.4}, neighbors.RadiusNeighborsTransformer),
    ):
        found, expected = (
            each(**options).fit_transform(rows) for each in (NeighborsTransformer, theirs)
        )
        assert_array_equal(found.indices, expected.indices)
        assert_allclose(found.data, expected.data)


def test_pipelines_on_strings(tmp_path):
    words = [
        stem + ending
        for stem in ("cluster", "walking", "北京市朝阳区")
        for ending in ("", "s", "ed", "er", "es")
    ]
    classes = np.repeat([0, 1, 2], 5)
    dbscan = cluster.DBSCAN(2, min_samples=2, metric="precomputed")
    assert_array_equal(
        make_pipeline(NeighborsTransformer("levenshtein", radius=2), dbscan).fit_predict(words),
        classes,
    )

    voter = neighbors.KNeighborsClassifier(3, metric="precomputed")
    joblib.dump(
        make_pipeline(NeighborsTransformer(hf.TfidfCosine(), n_neighbors=3), voter).fit(
            words, classes
        ),
        tmp_path / "model",
    )
    assert joblib.load(tmp_path / "model").predict(["walkin", "朝阳区"]).tolist() == [1, 2]

    tsne = manifold.TSNE(perplexity=3, metric="precomputed", init="random", random_state=0)
    places = make_pipeline(NeighborsTransformer("levenshtein", n_neighbors=11), tsne).fit_transform(
        words
    )
    assert_array_equal(classes[hf.nearest(places, k=1).indices[:, 0]], classes)


def test_metric_objects_serve_in_scipy_scikit_learn_and_joblib():
    metric = hf.Fold(lambda x, y: abs(x - y) ** 3, finish=lambda total: total ** (1 / 3))
    rows = ROWS[:12]
    expected = distance.cdist(rows, rows, "minkowski", p=3)
    assert_allclose(distance.cdist(rows, rows, metric), expected)
    assert_allclose(sklearn.metrics.pairwise_distances(rows, metric=metric), expected)
    found = neighbors.NearestNeighbors(metric=hf.Minkowski(3)).fit(rows).kneighbors(rows)[0]
    assert_allclose(found, np.sort(expected)[:, :5])
    assert_allclose(
        joblib.Parallel(2)(joblib.delayed(metric)(rows[0], row) for row in rows), expected[0]
    )
