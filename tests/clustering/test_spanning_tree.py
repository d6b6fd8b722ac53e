import random
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_equal
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

import howfar as hf
from howfar.search.choices import only
from tests.oracle import clustering as oracle
from tests.reference import remembered_scores
from tests.specimens import each_sketch, every_symmetric_metric, text


def check(items, metric, distances, min_samples=(1, 2, 5, 12)):
    for each in min_samples:
        found = hf.spanning_tree(items, metric, min_samples=each)
        assert list(zip(*found, strict=True)) == oracle.spanning_tree(distances, each)


def scores_of(items, metric):
    found = hf.within(items, items, metric, max_distance=np.inf)
    scores = np.full((len(items), len(items)), np.nan)
    scores[found.left, found.right] = found.scores
    return scores


def blobs(count, dimensions, seed=0):
    chance = np.random.default_rng(seed)
    centres, spreads = chance.normal(size=(12, dimensions)) * 20, chance.uniform(0.1, 3, (12, 1))
    own = chance.integers(12, size=count)
    return centres[own] + spreads[own] * chance.normal(size=(count, dimensions))


@every_symmetric_metric
def test_it_is_kruskals_tree(specimen, each_way):
    items = specimen.items(110)
    metric = specimen.metric_for(items)
    check(items, metric, remembered_scores(metric, items, items))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("step", [2**-30, 1, 8], ids=["distinct", "ties", "copies"])
@pytest.mark.parametrize("dimensions", [1, 3, 6])
def test_points_by_the_tree(filters, seed, step, dimensions):
    """Up to five dimensions have a way of their own, and more take the tree as a filter."""
    points = np.round(blobs(4200 if dimensions > 5 else 400, dimensions, seed) / step) * step
    points[::57], points[5::100, 0] = np.nan, np.inf
    expected = spanning_tree_by_scans(points)
    for min_samples, edges in expected.items():
        assert_equal(hf.spanning_tree(points, "manhattan", min_samples=min_samples), edges)
    assert ("tree" in filters()) == (dimensions > 5)


def spanning_tree_by_scans(points):
    with only("scan"):
        return {n: hf.spanning_tree(points, "manhattan", min_samples=n) for n in (1, 2, 7)}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("step", [2**-30, 1, 8], ids=["distinct", "ties", "copies"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_points_in_few_dimensions(each_way, seed, step, dtype, dimensions):
    points = (np.round(blobs(300, dimensions, seed) / step) * step).astype(dtype)
    points[::57], points[5::100, 0] = np.nan, np.inf
    check(points, "manhattan", cdist(points, points, "cityblock"))


@each_sketch
def test_vectors_by_sketches(filters):
    rows = np.round(blobs(300, 40))
    check(rows, "sqeuclidean", cdist(rows, rows, "sqeuclidean"), (1, 5))
    assert set(filters()) == {"sketches"}


@pytest.mark.parametrize("metric", ["levenshtein", "jaccard", "tfidf_cosine"])
def test_texts_by_their_filters(filters, metric):
    chance = random.Random(0)
    texts = [text(chance.randint(3, 7), chance, chance.choice(["abc", "xyz"])) for _ in range(300)]
    check(texts, metric, scores_of(texts, metric), (1, 5))
    assert filters()


def test_bits_and_records(filters):
    bits = hf.Bits(np.packbits(blobs(300, 64) > 0, axis=1))
    check(bits, "hamming", hf.pairwise(bits, metric="hamming"), (1, 5))
    chance = random.Random(0)
    table = {name: [text(4, chance, "abc") for _ in range(200)] for name in "ab"}
    record = hf.Record({"a": "levenshtein", "b": "jaro"})
    check(table, record, hf.pairwise(table, metric=record), (1, 5))


def test_a_hub_whose_nearest_are_all_outliers():
    """Its lightest edge lies far down its list of neighbours."""
    distances = np.full((60, 60), 100.0)
    distances[:5, :5] = distances[5:10, 5:10] = 1
    distances[0, 20:] = distances[20:, 0] = 2
    distances[5, 10:20] = distances[10:20, 5] = 2
    distances[0, 5] = distances[5, 0] = 3
    check(range(60), lambda a, b: distances[a, b] * (a != b), distances)


@pytest.mark.parametrize("seed", range(20))
def test_any_matrix_with_ties_and_gaps(seed):
    chance = np.random.default_rng(seed)
    choices = [0, 1, 2, 3, np.inf, np.nan]
    upper = np.triu(chance.choice(choices, (45, 45), p=chance.dirichlet([0.3] * 6)), 1)
    distances = upper + upper.T
    check(range(45), lambda a, b: distances[a, b], distances)


@pytest.mark.parametrize("neighbors_at_once", [1000, 10**6])
@pytest.mark.parametrize("step", [2**-30, 1, 8], ids=["distinct", "ties", "copies"])
@pytest.mark.parametrize("dimensions", [2, 8])
def test_many_samples(retune, each_way, neighbors_at_once, step, dimensions):
    retune(neighbors_at_once=neighbors_at_once)
    points = np.round(blobs(300, dimensions) / step) * step
    points[::57] = np.nan
    check(points, "manhattan", cdist(points, points, "cityblock"), (35, 120, 300))


@pytest.mark.parametrize("dimensions", [2, 8])
def test_many_samples_take_little_memory(retune, dimensions):
    retune(neighbors_at_once=2**16)
    points = blobs(8000, dimensions)
    hf.spanning_tree(points[:3000], min_samples=100)
    tracemalloc.start()
    try:
        assert len(hf.spanning_tree(points, min_samples=1000, workers=1).left) == 7999
        assert tracemalloc.get_traced_memory()[1] < 16 * 8000 * 1000 / 3
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("dimensions", [2, 8])
def test_distant_clusters(dimensions):
    points = blobs(12_000, dimensions) + np.arange(12_000)[:, None] % 3 * 1000
    tree = hf.spanning_tree(points)
    assert connected_components(tree.to_sparse())[0] == 1
    thirds = [points[n::3] for n in range(3)]
    bridges = [cdist(*thirds[n : n + 2]).min() for n in (0, 1)]
    assert np.sort(tree.scores)[-2:] == pytest.approx(sorted(bridges))


def test_equal_items_are_cheap():
    words = ["cat", "cot", "dog", "dig"] * 50_000
    tree = hf.spanning_tree(words, "levenshtein", min_samples=5)
    assert sorted(tree.scores[tree.scores > 0]) == [1, 1, 2]
    assert (tree.left[tree.scores == 0] == tree.right[tree.scores == 0] % 4).all()
    assert len(tree.left) == len(words) - 1


@pytest.mark.parametrize("items", [[], ["one"]])
def test_too_few_items_for_an_edge(items):
    assert hf.spanning_tree(items, "levenshtein").to_sparse().shape == (len(items),) * 2
