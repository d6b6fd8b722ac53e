import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import silhouette_samples

import howfar as hf
from tests.clustering.test_spanning_tree import blobs
from tests.oracle.clustering import silhouettes
from tests.reference import remembered_scores
from tests.specimens import every_symmetric_metric


@every_symmetric_metric
@pytest.mark.parametrize("clusters", [2, 40])
def test_it_follows_the_definition(specimen, clusters, each_way):
    items = specimen.items(110)
    metric = specimen.metric_for(items)
    labels = np.random.default_rng(0).integers(-1, clusters, 110)
    expected = silhouettes(remembered_scores(metric, items, items), labels)
    assert_allclose(hf.silhouette(items, labels, metric), expected, atol=1e-8)


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("dimensions", [2, 70])
@pytest.mark.parametrize("clusters", [3, 500])
def test_it_equals_scikit_learn(each_way, workers, dimensions, clusters):
    points, labels = blobs(900, dimensions), np.random.default_rng(0).integers(clusters, size=900)
    found = hf.silhouette(points, labels, workers=workers)
    assert_allclose(found, silhouette_samples(points, labels), atol=1e-9)


@pytest.mark.parametrize("kind", [list, np.array, pd.Series, pl.Series])
@pytest.mark.parametrize(
    "labels", [["a", "a", "b", None], [7.0, 7.0, 0.5, np.nan], [10**12, 10**12, -5, -1]]
)
def test_labels_of_any_kind(kind, labels):
    found = hf.silhouette([[0], [1], [4], [9]], kind(labels))
    assert_array_equal(found, [3 / 4, 2 / 3, 0, np.nan])


def test_clusters_that_are_infinitely_far_apart():
    found = hf.silhouette(range(4), list("aabb"), lambda a, b: a != b if a ^ b < 2 else np.inf)
    assert_array_equal(found, 1)
