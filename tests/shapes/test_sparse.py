"""Sparse rows, ratings, and results as tables and graphs."""

import copy
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from scipy import sparse
from sklearn.cluster import DBSCAN

import howfar as hf
from tests.reference import (
    assert_within_a_share_of_the_lengths,
    check_nearest,
    check_within,
    every_score,
    threshold_on_a_score,
)
from tests.specimens import both_units, every_vector_metric, is_bounded


@every_vector_metric
@both_units
@pytest.mark.usefixtures("small_tiles")
def test_sparse_rows_give_what_dense_ones_give(specimen, similarity):
    plain = specimen.items(60)
    plain = plain * (np.random.default_rng(1).random(plain.shape) < 0.6)
    if specimen.name == "mahalanobis":
        with pytest.raises(TypeError, match="needs dense"):
            hf.pairwise(sparse.csr_array(plain), metric=specimen.name)
        return
    metric = specimen.metric_for(plain)
    rows = np.vstack(
        [plain, plain[:3] + 1e9, plain[:3] * 1e170, plain[:3] * 1e-170, plain[:3] * (1 + 1e-9)]
    )
    rows = plain if specimen.name == "haversine" else rows
    matrix = sparse.csr_array(rows)
    expected = hf.pairwise(rows, metric=metric, similarity=similarity)
    absolute = 2e-10 * (similarity or is_bounded(metric))
    for left in (matrix, rows):
        found = hf.pairwise(left, matrix, metric, similarity=similarity)
        if specimen.name == "inner_product":
            assert_within_a_share_of_the_lengths(found, expected, 2e-10, rows, rows)
        else:
            assert_allclose(found, expected, rtol=2e-10, atol=absolute)
    singles = list(matrix)
    scores = every_score(metric, singles[:4], singles, similarity)
    check_nearest(scores, matrix[:4], matrix, metric, 9, similarity)
    check_within(
        scores, matrix[:4], matrix, metric, threshold_on_a_score(scores, similarity), similarity
    )


def test_seuclidean_fits_on_sparse_rows():
    rows = np.array([[0, 0.1, 0, 1e200], [2, 0.1, 0, 0], [5, 0.1, 0, 3e200], [np.nan, 7, 1, 0]])
    assert_allclose(
        hf.pairwise(sparse.csr_array(rows), metric="seuclidean"),
        hf.pairwise(rows, metric="seuclidean"),
    )


@pytest.mark.parametrize("name", ["manhattan", "cosine", "hamming", "jaccard"])
def test_disorder_repeats_and_stored_zeros(name):
    data, indices = np.array([200, 1, 100, 0, 3, 4], np.uint8), np.array([2, 0, 2, 1, 1, 2])
    messy = sparse.csr_array((data, indices, [0, 4, 6]), shape=(2, 3))
    before, dense = copy.deepcopy((messy.data, messy.indices)), np.array([[1, 0, 300], [0, 3, 4]])
    expected = hf.pairwise(dense > 0 if name == "jaccard" else dense, metric=name)
    coordinates = sparse.coo_matrix((data, ([0, 0, 0, 0, 1, 1], indices)))
    for form in (
        messy,
        coordinates,
        sparse.csc_array(dense),
        sparse.lil_array(dense),
        sparse.dok_array(dense),
    ):
        assert_allclose(hf.pairwise(form, metric=name), expected, atol=1e-15)
    assert_equal((messy.data, messy.indices), before)


def test_indices_out_of_range_are_refused():
    broken = sparse.csr_array(np.eye(3))
    broken.indices[1] = 99
    with pytest.raises(ValueError, match="ind"):
        hf.pairwise(broken)


@pytest.mark.parametrize(
    "name", ["euclidean", "cosine", "correlation", "jaccard", "adjusted_cosine"]
)
def test_empty_columns_cost_nothing(name):
    rows = sparse.csr_array(([1.0, 2, 3, 5], [5, 2**40, 5, 2**40], [0, 2, 4]), shape=(2, 2**41))
    hf.pairwise(rows, metric=name)
    tracemalloc.start()
    found = hf.pairwise(rows, metric=name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6
    cosine = 1 - 13 / np.sqrt(5 * 34)
    expected = {
        "euclidean": 13**0.5,
        "cosine": cosine,
        "correlation": cosine,
        "jaccard": 0,
        "adjusted_cosine": 2,
    }
    assert found[0, 1] == pytest.approx(expected[name])


LONG = {
    "film": ["b", "a", "a", "b", "c", "c", "a", "c", "b"],
    "user": [7, 7, 8, 8, 7, 8, 9, 9, 9],
    "stars": [4, 5, 0, 1, 1, 5, 2, 3, None],
}
WIDE = np.array([[5, 0, 2], [4, 1, np.nan], [1, 5, 3]])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_from_a_long_table_to_labelled_neighbours(frame):
    ratings = hf.pivot(frame(LONG), "film", "user", "stars")
    assert (ratings.items.tolist(), ratings.features.tolist(), ratings.rows.nnz) == (
        ["a", "b", "c"],
        [7, 8, 9],
        8,
    )
    assert_array_equal(
        hf.pairwise(ratings, metric="adjusted_cosine"), hf.pairwise(WIDE, metric="adjusted_cosine")
    )
    table = hf.nearest(ratings, metric="adjusted_cosine", k=1, min_similarity=0).to_frame(ratings)
    assert table.select("left", "right").rows() == [("a", "b"), ("b", "a")]


def test_two_pivots_are_aligned_by_feature():
    ratings = hf.pivot(pl.DataFrame(LONG), "film", "user", "stars")
    new = hf.pivot(
        pl.DataFrame({"film": ["d"] * 3, "user": [1, 8, 9], "stars": [5, 0, 2]}),
        "film",
        "user",
        "stars",
    )
    expected = hf.pairwise([[np.nan, 0, 2]], WIDE, "adjusted_cosine")
    for metric in (hf.AdjustedCosine(), hf.AdjustedCosine().fit(ratings)):
        assert_array_equal(hf.pairwise(new, ratings, metric), expected)


def test_a_repeated_rating_is_refused():
    with pytest.raises(ValueError, match="film a has 2 values for user 7"):
        hf.pivot(
            pl.DataFrame({"film": ["a", "a"], "user": [7, 7], "n": [1, 2]}), "film", "user", "n"
        )


POINTS = np.array([[0.0], [0], [1], [9], [9.5], [30]])


def test_to_frame():
    people = pd.DataFrame({"name": list("abcdef"), "age": range(6)}, index=range(60, 0, -10))
    pairs = pickle.loads(pickle.dumps(hf.within(POINTS, max_distance=0.5)))
    assert pairs.to_frame().rows() == [(0, 1, 0), (3, 4, 0.5)]
    far = hf.Pairs(*(part[pairs.scores > 0] for part in pairs))
    assert far.to_frame(list("abcdef"), list("ABCDEF")).rows() == [("d", "E", 0.5)]
    assert pairs.to_frame(people).to_dict("list") == {
        "left_index": [60, 30],
        "right_index": [50, 20],
        "left_name": ["a", "d"],
        "left_age": [0, 3],
        "right_name": ["b", "e"],
        "right_age": [1, 4],
        "score": [0, 0.5],
    }
    found = hf.nearest([[9.4], [99]], POINTS, k=3, max_distance=1)
    table = found.to_frame(pl.Series(["x", "y"]), people["name"], backend="pyarrow")
    assert table.select(["left", "right"]).to_pydict() == {"left": ["x", "x"], "right": ["e", "d"]}
    with pytest.raises(ValueError, match="right has 2 labels or rows, but the search had 6"):
        found.to_frame(right=["too", "few"])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.EfficiencyWarning")
def test_to_sparse():
    graph = hf.within(POINTS, max_distance=1).to_sparse()
    assert (graph.shape, graph.nnz) == ((6, 6), 8)
    assert_array_equal(graph.toarray(), graph.T.toarray())
    clusters = DBSCAN(eps=1, min_samples=2, metric="precomputed").fit_predict(graph)
    assert_array_equal(clusters, DBSCAN(eps=1, min_samples=2).fit_predict(POINTS))
    neighbours = hf.nearest([[0], [99]], POINTS, k=3, max_distance=1).to_sparse()
    assert (neighbours.shape, neighbours.indices.tolist(), neighbours.data.tolist()) == (
        (2, 6),
        [0, 1, 2],
        [0, 0, 1],
    )
