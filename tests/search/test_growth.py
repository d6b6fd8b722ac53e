"""Inputs on which the plain way would take quadratic time or memory."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

import howfar as hf


def pairs_searched(search, *arguments, **options):
    totals = []
    search(
        *arguments, **options, progress=lambda done, total: done == total and totals.append(total)
    )
    return sum(totals)


@pytest.mark.parametrize("keyed", [False, True])
@pytest.mark.parametrize("alone", [False, True])
@pytest.mark.parametrize("k", [1, 7, 400])
def test_nearest_among_many_repeats(k, alone, keyed):
    chance = np.random.default_rng(k)
    rows = chance.integers(0, 3, (1500, 2)).astype(float)
    rows[::9], rows[5] = chance.random(rows[::9].shape), np.nan
    keys = chance.choice([0, 1, np.nan], 1500) if keyed else np.zeros(1500)
    scores = np.where(keys[:, None] == keys, cdist(rows, rows, "cityblock"), np.nan)
    scores[np.eye(1500, dtype=bool) & alone] = np.nan
    expected = np.argsort(scores, kind="stable")[:, :k]
    expected[np.isnan(np.take_along_axis(scores, expected, 1))] = -1
    by = None if not keyed else keys if alone else (keys, keys)
    found = hf.nearest(rows, None if alone else rows, "manhattan", k=k, by=by)
    assert_array_equal(found.indices, expected)
    assert_array_equal(found.scores, np.sort(scores)[:, :k])


@pytest.mark.parametrize("metric", ["levenshtein", "tfidf_cosine", "jaccard", "ncd"])
def test_equal_texts_are_compared_once(metric):
    texts = ["the same text"] * 5000
    assert pairs_searched(hf.nearest, texts, metric=metric, k=2) < 10
    assert hf.nearest(texts, metric=metric, k=2).indices[[0, 1, -1]].tolist() == [
        [1, 2],
        [0, 2],
        [0, 1],
    ]


@pytest.mark.parametrize("keyed", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_groups_in_a_crowd(seed, keyed):
    chance = np.random.default_rng(seed)
    rows = chance.random((3000, 2)) + 1.7 * chance.integers(0, 2, (3000, 1))
    rows[::7] = chance.random(rows[::7].shape) * 25
    keys = chance.choice([0, 0, 0, 0, 0, 1, np.nan], 3000) if keyed else np.zeros(3000)
    matches = (cdist(rows, rows, "cityblock") <= 1) & (keys[:, None] == keys)
    leaders = np.arange(3000)
    for n in range(3000):
        leaders[n] = next(iter(np.flatnonzero(matches[n, :n] & (leaders[:n] == np.arange(n)))), n)
    for linkage, labels in ("single", connected_components(matches)[1]), ("leader", leaders):
        found = hf.groups(
            rows, "manhattan", max_distance=1, linkage=linkage, by=keys if keyed else None
        )
        assert_array_equal(found, np.unique(labels, return_inverse=True)[1])


@pytest.mark.parametrize("linkage", ["single", "leader"])
def test_items_that_all_match_are_not_all_compared(linkage):
    rows = np.random.default_rng(0).random((50_000, 2))
    assert pairs_searched(hf.groups, rows, "manhattan", max_distance=2, linkage=linkage) < 5_000_000


@pytest.mark.parametrize("shape", [(200, 200), (230, 150), (150, 230)])
@pytest.mark.parametrize(("shift", "limit"), [(0, None), (1, None), (0.6, 0.7), (0.01, 0.3)])
@pytest.mark.parametrize("digits", [1, 9])
def test_one_to_one_where_all_want_the_same_partners(shape, shift, limit, digits):
    left, right = (np.sort(np.random.default_rng(n).random((n, 1)), 0).round(digits) for n in shape)
    distances = cdist(left, right + shift)
    weights = np.where(distances <= (limit or np.inf), 1 / (1 + distances), 0)
    found = hf.match(left, right + shift, "manhattan", one_to_one=True, max_distance=limit)
    assert len(set(found.left)) == len(set(found.right)) == len(found.left)
    best = weights[linear_sum_assignment(weights, maximize=True)].sum()
    assert_allclose(weights[found.left, found.right].sum(), best, rtol=1e-13)


@pytest.mark.parametrize("metric", ["levenshtein", "jaro"])
def test_one_huge_text_among_words(metric):
    words = [f"word{n}" for n in range(40)] + ["long " * 20] * 8 + ["ab" * 1_000_000]
    tracemalloc.start()
    found = hf.pairwise(words[:-1], words[-10:], metric, similarity=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6
    assert_array_equal(found[-1], [hf.similarity(words[-2], b, metric) for b in words[-10:]])
