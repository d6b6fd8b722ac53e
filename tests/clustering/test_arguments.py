"""What all four functions promise."""

import tracemalloc

import numpy as np
import pytest

import howfar as hf
from tests.clustering.test_spanning_tree import blobs


def silhouette(items, *arguments, **options):
    return hf.silhouette(items, np.arange(len(items)) // 4, *arguments, **options)


each_function = pytest.mark.parametrize(
    "function", [hf.spanning_tree, hf.hdbscan, hf.kmedoids, silhouette]
)


@each_function
def test_a_metric_must_be_symmetric(function):
    with pytest.raises(
        ValueError, match=r"needs a symmetric metric, which KLDivergence\(\) is not"
    ):
        function(np.ones((10, 2)), "kl_divergence")


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (hf.kmedoids, {"k": 4}, "k is 4, but there are only 3 items"),
        (hf.kmedoids, {"k": 0}, "k must be at least 1"),
        (hf.kmedoids, {"k": 2.0}, "k must be a whole number"),
        (hf.kmedoids, {"k": 2, "seed": None}, "seed must be a whole number"),
        (hf.spanning_tree, {"min_samples": 4}, "min_samples is 4, but there are only 3"),
        (hf.hdbscan, {}, "min_cluster_size is 5, but there are only 3"),
        (hf.hdbscan, {"min_cluster_size": 1}, "min_cluster_size must be at least 2"),
        (hf.hdbscan, {"min_samples": 0}, "min_samples must be at least 1"),
        (hf.silhouette, {"labels": [0, 1]}, "there are 2 labels for 3 items"),
        (hf.silhouette, {"labels": [0, 0, 0]}, "at least 2 clusters, and the labels have 1"),
        (hf.silhouette, {"labels": [1, 1, -1]}, "-1 or missing stands for no cluster"),
        (hf.silhouette, {"labels": [[0], [0], [1]]}, "labels must be hashable"),
    ],
)
def test_bad_arguments(function, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        function([[0], [1], [2]], **options)


@each_function
def test_progress_rises_to_the_end(function):
    calls = []
    function(blobs(3000, 20), progress=lambda done, total: calls.append(done / total))
    assert len(calls) > 1
    assert calls == sorted(calls)
    assert calls[-1] == 1


@each_function
@pytest.mark.parametrize("workers", [1, 3])
def test_ctrl_c_stops_it(function, workers):
    calls = []

    def interrupt(done, total):
        calls.append(done / total)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        function(blobs(6000, 20), workers=workers, progress=interrupt)
    assert max(calls) < 1


@each_function
def test_memory_is_far_below_the_matrix(function):
    points = blobs(20_000, 2)
    function(points[:5000])
    tracemalloc.start()
    try:
        function(points, workers=2)
        assert tracemalloc.get_traced_memory()[1] < 8 * len(points) ** 2 / 40
    finally:
        tracemalloc.stop()
