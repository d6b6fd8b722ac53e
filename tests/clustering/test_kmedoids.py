import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal
from scipy.spatial.distance import cdist

import howfar as hf
from howfar.clustering import medoids
from tests.clustering.test_spanning_tree import blobs
from tests.oracle.clustering import cost_after_the_best_swap
from tests.reference import every_score
from tests.specimens import every_symmetric_metric


@pytest.fixture
def sampled(monkeypatch):
    monkeypatch.setattr(medoids, "_SMALLEST_SAMPLE", 200)


@pytest.mark.parametrize("k", [1, 2, 7, 40, 150])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_no_swap_lowers_the_cost(k, dtype):
    points = blobs(150, 5, k).astype(dtype)
    distances, found = cdist(points, points), hf.kmedoids(points, k=k)
    assert_array_equal(found.labels, distances[found.medoids].argmin(axis=0))
    assert found.cost == pytest.approx(distances[found.medoids].min(axis=0).sum())
    assert cost_after_the_best_swap(distances, found.medoids) >= found.cost * (1 - 1e-5)


@every_symmetric_metric
@pytest.mark.parametrize("smallest_sample", [20, 1000])
def test_items_go_to_their_nearest_medoid(specimen, smallest_sample, monkeypatch):
    monkeypatch.setattr(medoids, "_SMALLEST_SAMPLE", smallest_sample)
    items = specimen.items(130)
    metric = specimen.metric_for(items)
    labels, chosen, cost = hf.kmedoids(items, metric, k=2)
    distances = every_score(metric, items, [items[n] for n in chosen])
    distances[~np.isfinite(distances)] = np.inf
    expected = np.where(distances.min(axis=1) < np.inf, distances.argmin(axis=1), -1)
    expected[chosen] = 0, 1
    assert_array_equal(labels, expected)
    assert cost == pytest.approx(distances[labels >= 0, labels[labels >= 0]].sum())


@pytest.mark.parametrize("seed", range(4))
def test_a_sample_comes_close(sampled, seed):
    points = blobs(1500, 10, seed)
    found = hf.kmedoids(points, k=5, seed=seed)
    assert cost_after_the_best_swap(cdist(points, points), found.medoids) > 0.995 * found.cost


def test_a_sample_does_not_miss_a_remote_few(sampled):
    points = np.random.default_rng(0).normal(size=(5000, 2))
    points[[17, 3000]] += 1e5
    assert sorted(np.bincount(hf.kmedoids(points, k=2).labels)) == [2, 4998]


def test_a_seed_repeats_on_any_threads(sampled, small_tiles):
    points = np.random.default_rng(0).random((900, 20), np.float32)
    first = hf.kmedoids(points, k=6, seed=1, workers=1)
    assert_equal(hf.kmedoids(points, k=6, seed=1, workers=3), first)
    assert len({hf.kmedoids(points, k=30, seed=seed).cost for seed in range(4)}) > 1


def test_equal_items_fill_every_cluster():
    found = hf.kmedoids(["a"] * 9 + ["b"], "levenshtein", k=4)
    assert_array_equal(found.labels[found.medoids], range(4))
    assert found.cost == 0


@pytest.mark.parametrize("scale", [1e-150, 1, 1e150])
def test_medoids_reach_as_many_items_as_they_can(scale):
    def apart(a, b):
        return abs(a - b) * scale if a // 9 == b // 9 else np.inf

    found = hf.kmedoids(range(19), apart, k=2)
    assert (found.medoids.tolist(), found.labels[-1]) == ([4, 13], -1)


def test_a_cost_beyond_the_floats_is_infinite():
    found = hf.kmedoids(np.array([[-8e307]] * 3 + [[0]] + [[8e307]] * 3), k=1)
    assert (found.medoids.tolist(), found.cost) == ([3], np.inf)
