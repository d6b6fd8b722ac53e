import random

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import cophenet, is_valid_linkage, linkage
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score

import howfar as hf
from tests.clustering.test_spanning_tree import blobs
from tests.specimens import every_symmetric_metric, mistyped, text


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("size", [2, 5, 20])
def test_it_equals_scikit_learn_without_ties(seed, size):
    """Up to two samples, mutual reachability is the distance, and so has no ties."""
    points = blobs(300, 2 + seed % 3, seed)
    theirs = HDBSCAN(size, min_samples=1 + seed % 2, copy=True).fit(points)
    ours = hf.hdbscan(points, min_cluster_size=size, min_samples=1 + seed % 2)
    assert_array_equal(ours.labels, theirs.labels_)
    assert_allclose(ours.probabilities, theirs.probabilities_)


@pytest.mark.parametrize("seed", range(10))
def test_only_tied_items_differ_from_scikit_learn(seed):
    points = blobs(500, 3, seed)
    theirs = HDBSCAN(10, copy=True).fit(points)
    ours = hf.hdbscan(points, min_cluster_size=10)
    assert adjusted_rand_score(ours.labels, theirs.labels_) > 0.98
    assert_allclose(ours.linkage[:, 2], theirs._single_linkage_tree_["value"])


def test_the_linkage_is_scipys():
    points = blobs(200, 3)
    ours = hf.hdbscan(points, min_samples=1).linkage
    assert is_valid_linkage(ours)
    assert_allclose(cophenet(ours), cophenet(linkage(points, "single")))


@every_symmetric_metric
def test_results_are_well_formed(specimen):
    items = specimen.items(110)
    labels, probabilities, merges = hf.hdbscan(items, specimen.metric_for(items))
    assert is_valid_linkage(merges)
    assert (np.bincount(labels[labels >= 0]) >= 5).all()
    assert ((probabilities >= 0) & (probabilities <= (labels >= 0))).all()


def test_undefined_items_are_noise_and_change_nothing():
    points = blobs(300, 2)
    holed = np.insert(points, [0, 50, 300], np.nan, axis=0)
    labels = hf.hdbscan(holed).labels
    assert_array_equal(labels[[0, 51, 302]], -1)
    assert adjusted_rand_score(np.delete(labels, [0, 51, 302]), hf.hdbscan(points).labels) == 1


def test_the_trees_of_a_forest_are_clusters():
    def apart(a, b):
        return abs(a - b) if a // 10 == b // 10 else np.inf

    assert_array_equal(hf.hdbscan(range(23), apart, min_samples=1).labels[::10], [0, 1, -1])


def test_a_tie_makes_no_cluster():
    """The last five are as far from each other as from all else, whatever their order."""
    distances = np.full((15, 15), 3.0)
    distances[:5, :5] = distances[5:10, 5:10] = 1
    for order in (range(15), range(14, -1, -1)):
        labels = hf.hdbscan(order, lambda a, b: distances[a, b] * (a != b)).labels[list(order)]
        assert labels.max() == 1
        assert len(set(labels[:5])) == len(set(labels[5:10])) == 1


def test_misspellings_cluster_by_their_word():
    chance = random.Random(0)
    words = [text(20, chance, "abcdefgh") for _ in range(8)] * 20
    spellings = [mistyped(word, chance, "abcdefgh", 2) for word in words]
    assert adjusted_rand_score(words, hf.hdbscan(spellings, "levenshtein").labels) == 1


def test_negative_distances():
    rows = np.repeat(np.eye(3), 10, axis=0) * 10 + np.random.default_rng(0).random((30, 3)) / 100
    assert_array_equal(np.sort(hf.hdbscan(rows, "inner_product").labels), np.repeat(range(3), 10))


def test_one_item_and_equal_items_are_noise():
    assert hf.hdbscan([[1.0]], min_samples=1).labels.tolist() == [-1]
    assert set(hf.hdbscan(["same"] * 20, "levenshtein").labels) == {-1}
