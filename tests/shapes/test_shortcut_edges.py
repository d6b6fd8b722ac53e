"""The loops of small and lopsided jobs. `test_other_processors.py` reruns these too."""

import random

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import howfar as hf
from tests.reference import check_nearest, check_within, every_score
from tests.shapes.test_sequence_edges import HAN, peer_similarities
from tests.specimens import text

each_loop = pytest.mark.parametrize(
    ("name", "dtype"), [("euclidean", np.float32), ("chebyshev", np.float64), ("cosine", np.uint8)]
)


def sample(count, dimensions, dtype, seed=0):
    return (np.random.default_rng(seed).random((count, dimensions)) * 200 + 1).astype(dtype)


@each_loop
def test_every_length_of_a_short_side(name, dtype):
    many, few = sample(300, 11, dtype), sample(270, 11, dtype, seed=1)
    expected = cdist(few, many, name)
    for rows, columns in [(270, 300), *((n % 4 + 1, n) for n in range(1, 140))]:
        a, b, part = few[:rows].copy(), many[:columns].copy(), expected[:rows, :columns]
        assert_allclose(hf.pairwise(a, b, name, dtype="f4"), part, rtol=1e-4, atol=1e-5)
        assert_allclose(hf.pairwise(b, a, name, dtype="f4"), part.T, rtol=1e-4, atol=1e-5)


@each_loop
def test_every_number_of_dimensions(name, dtype):
    for dimensions in [*range(5, 70), 127, 128, 129, 2049]:
        many = sample(70, dimensions, dtype)
        for few in (many[:1], many[5:14]):
            found = hf.pairwise(few, many, name, dtype="f4")
            assert_allclose(found, cdist(few, many, name), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", ["levenshtein", "osa", "jaro", "token_sort", "token_set"])
def test_lists_of_every_size_and_length(name):
    chance = random.Random(0)
    for few, longest, letters in [
        (1, 64, "ab "),
        (4, 65, "ab "),
        (1, 128, HAN),
        (2, 129, "ab "),
        (5, 256, "abé "),
        (17, 32, "abé \ud800"),
        (33, 33, HAN),
        (7, 256, "ab "),
        (7, 257, "ab "),
        (128, 9, HAN),
    ]:
        left = ["x" + text(chance.randrange(longest), chance, letters) for _ in range(few - 1)]
        left.append("x" + text(longest - 1, chance, letters))
        right = ["y" + text(chance.randrange(90), chance, letters) for _ in range(300)]
        expected = peer_similarities(name, left, right)
        options = {"metric": name, "similarity": True, "workers": 1}
        assert_allclose(hf.pairwise(left, right, **options), expected)
        assert_allclose(hf.pairwise(right, left, **options), expected.T)
        assert_allclose(hf.paired(left[-1:] * 300, right, **options), expected[-1])


@pytest.mark.parametrize("dtype", [bool, np.float32])
def test_indicators_of_every_length(dtype):
    chance = np.random.default_rng(0)
    for length in [*range(1, 70), 127, 128, 129, 600]:
        rows = chance.random((5, length)) < 0.5
        rows[:, -1] = True
        given, expected = rows.astype(dtype), cdist(rows, rows, "jaccard")
        assert_allclose(hf.pairwise(given, given, "jaccard"), expected)
        assert_allclose(hf.pairwise(given, hf.Bits(np.packbits(rows, axis=1)), "jaccard"), expected)


@pytest.mark.parametrize("name", ["levenshtein", "token_set"])
def test_threads_share_a_list(retune, name):
    retune(thread=1)
    chance, metric = random.Random(0), hf.metric(name)
    items = ["x" + text(chance.randint(0, 40), chance, "ab c") for _ in range(700)]
    queries = items[1:21]
    scores = peer_similarities(name, queries, items)
    items[::50], scores[:, ::50] = [None] * 14, np.nan
    assert hf.explain(hf.pairwise, queries, items, name, workers=3).strategy == "one call"
    assert_allclose(hf.pairwise(queries, items, name, similarity=True, workers=3), scores)
    exact = every_score(metric, queries, items, True)
    check_nearest(exact, queries, items, metric, 3, True, workers=3)
    with pytest.raises(TypeError, match="such as 7"):
        hf.pairwise(queries, [*items, 7], name, workers=3)


def test_a_small_job_settles_its_doubts():
    rows = sample(3, 64, np.float32) / 200
    expected = np.sqrt(2 - 2 * np.exp(-cdist(rows, rows, "sqeuclidean") / 64))
    assert_allclose(hf.pairwise(rows, metric="kernel"), expected, atol=1e-5)


class Boastful(str):
    __slots__ = ()

    def __len__(self):
        return 1


@pytest.mark.parametrize("odd", [None, float("nan"), "ab" * 3000, Boastful("ab" * 40), ["a", "b"]])
@pytest.mark.parametrize("place", [0, 200])
def test_an_odd_item_anywhere_in_a_list(odd, place):
    metric, items = hf.Levenshtein(), ["abc", "", "cab"] * 70
    items[place] = odd
    for few in (["ba", "c"], [odd, "c"]):
        assert_array_equal(hf.pairwise(few, items, metric), every_score(metric, few, items))
    expected = list(map(metric.distance, items, items[::-1], strict=True))
    assert_array_equal(hf.paired(items, items[::-1], metric), expected)


def hard_rows(kind, count, chance):
    rows = chance.random((count, 6))
    if kind == "ties":
        rows = (rows * 2).round()
    if kind == "scales":
        rows *= 10.0 ** chance.integers(-150, 150, (count, 1))
    if kind == "crowds":
        rows = rows * 1e-7 + chance.integers(3, size=(count, 1))
    if kind == "undefined":
        rows[::3, 0], rows[1::7, 1] = np.nan, np.inf
    return rows


@pytest.mark.parametrize("kind", ["plain", "ties", "scales", "crowds", "undefined"])
@pytest.mark.parametrize("count", [1, 15, 16, 17, 33, 150, 3001])
def test_any_share_of_a_row_is_ranked(kind, count):
    metric, items = hf.Euclidean(), hard_rows(kind, count, np.random.default_rng(count))
    queries = items[:9]
    for similarity in (False, True):
        scores = every_score(metric, queries, items, similarity)
        for k in {1, 5, count // 3 + 1, count, count + 2}:
            check_nearest(scores, queries, items, metric, k, similarity)
        check_nearest(scores, queries, items, metric, count // 3 + 1, similarity, 0.5)
        check_within(scores, queries, items, metric, 0.5, similarity)
    own = every_score(metric, items[:150], items[:150])
    check_nearest(own, items[:150], None, metric, count // 20 + 1)
    check_within(own, items[:150], None, metric, 1.0)


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float64])
def test_every_size_of_a_small_index(dtype):
    chance = np.random.default_rng(0)
    for size in [*range(1, 40), 64, 65, 130]:
        rows = chance.integers(256, size=(size + 2, size * 7 % 101 + 1)).astype(dtype)
        queries, items, k = rows[:2], rows[2:], size % 5 + 1
        apart = ((queries[:, None].astype(float) - items) ** 2).sum(axis=2)
        found = hf.Index(items, "sqeuclidean").nearest(queries, k, among=range(size))
        best = apart.argsort(kind="stable")[:, :k]
        np.testing.assert_array_equal(found.indices[:, :size], best)
