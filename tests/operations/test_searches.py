"""`Index`, `by=`, `groups` and `match`, against what follows from the full matrix."""

import pickle
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import connected_components

import howfar as hf
from howfar.search.assignment import heaviest_matching
from tests.reference import check_nearest, check_within, every_score, threshold_on_a_score
from tests.specimens import every_metric, text


@every_metric
@pytest.mark.parametrize("way", ["small_tiles", "filters"])
def test_an_index_answers_as_the_searches_do_on_any_thread(specimen, way, request):
    request.getfixturevalue(way)
    left, right = specimen.items(40, seed=1), specimen.items(130, seed=2)
    metric = specimen.metric_for(right)
    threshold = threshold_on_a_score(hf.pairwise(left, right, metric))
    best = hf.nearest(left, right, metric)
    near = hf.within(left, right, metric, max_distance=threshold)
    index = hf.Index(right, metric)
    right[:] = right[::-1]  # the index has its own copy
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(lambda n: index.nearest(left[n : n + 1]), range(40)))
    assert_equal([np.concatenate(column) for column in zip(*found, strict=True)], list(best))
    assert_equal(tuple(index.within(left, max_distance=threshold)), tuple(near))
    assert len(index) == 130


@pytest.mark.parametrize(
    ("metric", "items", "queries"),
    [
        (
            hf.Levenshtein(tokens=hf.Words()),
            ["a b c", "b c d", None],
            ["x y b c", "d", None, ["b", "c"]],
        ),
        ("levenshtein", ["abc", "bcd"], [["b", "c"], "中abc"]),
        ("levenshtein", [b"abc", b"bcd"], [b"xbc"]),
        ("jaccard", [{1, 2, 3}, {3, 4}, set()], [[4, 9, 8, 3], set(), None]),
        ("jaccard", np.eye(3), np.ones((1, 3))),
        ("jaccard", hf.Bits([b"ab", b"cd"]), hf.Bits(b"ad")),
        ("hamming", hf.Bits([b"ab", b"cd"]), hf.Bits(b"ad")),
        ("tfidf_cosine", ["red apple", "green pear"], ["pear, unheard of", ""]),
        (
            "seuclidean",
            pd.DataFrame({"x": [1, 2, 4], "y": [0, 9, 5]}),
            pl.DataFrame({"y": [3], "x": [1]}),
        ),
    ],
)
def test_an_index_takes_queries_with_new_tokens_or_of_another_kind(filters, metric, items, queries):
    assert_equal(
        tuple(hf.Index(items, metric).nearest(queries)), tuple(hf.nearest(queries, items, metric))
    )


def keys_for(count, seed):
    return random.Random(seed).choices(
        ["a", "b", None, np.nan, *range(9)], [30, 9, *[1] * 11], k=count
    )


def only_equal_keys(scores, left, right):
    return np.where([[a is not None and a == b for b in right] for a in left], scores, np.nan)


def by_first_appearance(labels):
    return pd.factorize(np.array(labels))[0]


def leaders_of(passing):
    leaders, found = [], []
    for i, row in enumerate(passing):
        found.append(next((leader for leader in leaders if row[leader]), i))
        leaders += [i] * (found[-1] == i)
    return by_first_appearance(found)


@every_metric
@pytest.mark.usefixtures("small_tiles")
def test_keys_groups_and_matches_follow_from_the_matrix(specimen, retune):
    left, right = specimen.items(50, seed=1), specimen.items(90, seed=2)
    metric, keys = specimen.metric_for(right), (keys_for(50, 1), keys_for(90, 2))
    retune(waiting=700, plan=100 * metric.compare(left, right, False).cost)
    scores = only_equal_keys(every_score(metric, left, right), *keys)
    threshold = threshold_on_a_score(scores)
    check_nearest(scores, left, right, metric, 3, by=keys)
    check_within(scores, left, right, metric, threshold, by=keys)
    found = hf.match(left, right, metric, max_distance=threshold, by=keys)
    rows = np.flatnonzero((scores <= threshold).any(axis=1))
    assert_equal(tuple(found), (rows, np.nanargmin(scores[rows], 1), np.nanmin(scores[rows], 1)))

    square = every_score(metric, right, right)
    for by in (None, keys[1]):
        scores = square if by is None else only_equal_keys(square, by, by)
        check_nearest(scores, right, None, metric, 3, by=by)
        check_within(scores, right, None, metric, threshold, by=by)
        passing, options = scores <= threshold, {"max_distance": threshold, "by": by}
        components = by_first_appearance(connected_components(passing, directed=False)[1])
        assert_array_equal(hf.groups(right, metric, **options), components)
        assert_array_equal(
            hf.groups(right, metric, linkage="leader", **options), leaders_of(passing)
        )


def test_keys_may_be_columns_frames_or_names():
    table = pd.DataFrame(
        {"name": ["ann", "anne", "ann", "ann", "ann"], "city": ["x", "x", "y", None, None], "n": 1}
    )
    record = hf.Record({"name": "levenshtein"})
    for by in ("city", table["city"], table[["city", "n"]], pl.from_pandas(table)["city"]):
        assert hf.groups(table, record, min_similarity=0.7, by=by).tolist() == [0, 0, 1, 2, 3]
    index = hf.Index(table["name"], "levenshtein", by=table["city"])
    assert index.nearest(["anne"] * 3, 1, by=["y", "z", None]).indices.tolist() == [[2], [-1], [-1]]
    assert index.nearest(["ann"], 1).indices == 0
    with pytest.raises(ValueError, match="2 keys for 5 items"):
        hf.nearest(table, metric=record, by=[1, 2])
    with pytest.raises(TypeError, match="left_keys, right_keys"):
        hf.nearest(table, table, record, by=table["city"])


def test_equal_items_are_not_compared_with_each_other():
    items = ["the same"] * 200_000 + [None] * 100_000 + ["the sane"]
    calls = []
    tracemalloc.start()
    found = hf.groups(
        items, "levenshtein", max_distance=1, progress=lambda *call: calls.append(call)
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(found, [0] * 200_000 + [*range(1, 100_001), 0])
    assert calls[-1][1] <= 9
    assert peak < 100e6


def test_empty_collections_have_no_groups_or_matches():
    assert hf.groups([], "jaro", max_distance=0, by=[]).shape == (0,)
    assert hf.groups([], "jaro", max_distance=0, linkage="leader").shape == (0,)
    for sides in ([], ["a"]), (["a"], []):
        assert not len(hf.match(*sides, "jaro").left)
        assert not len(hf.match(*sides, "jaro", one_to_one=True).left)


@pytest.mark.parametrize("seed", range(60))
def test_the_matching_is_as_heavy_as_scipys(seed):
    chance = np.random.default_rng(seed)
    shape = tuple(chance.integers(1, 60, 2))
    weights = chance.choice([0.1, 0.2, 0.3, 0.7], shape) if seed % 2 else chance.random(shape) - 0.1
    allowed = chance.random(shape) < chance.choice([0.03, 0.1, 1])
    pairs = hf.Pairs(*map(np.ascontiguousarray, np.nonzero(allowed)), weights[allowed])
    found = heaviest_matching(pairs, pairs.scores, shape)
    assert len(set(found.left)) == len(set(found.right)) == len(found.scores)
    dense = (weights * allowed).clip(0)
    assert_allclose(found.scores.sum(), dense[linear_sum_assignment(dense, maximize=True)].sum())


def test_one_to_one_gives_up_a_best_partner_for_a_better_total():
    left, right = ["abcd", "abcx", "zzzz"], ["abcd", "xbcd"]
    assert hf.match(left, right, "levenshtein", max_distance=1).right.tolist() == [0, 0]
    found = hf.match(left, right, "levenshtein", max_distance=1, one_to_one=True)
    assert_equal(tuple(found), ([0, 1], [1, 0], [1, 1]))
    same = hf.match(["a"] * 3, ["a"] * 2, "jaro", min_similarity=1, one_to_one=True)
    assert_equal(same[:2], ([0, 1], [0, 1]))


@pytest.mark.parametrize("by", [None, [0, 1] * 150_000], ids=["all", "keys"])
def test_an_answer_that_cannot_fit_stops_early(by):
    chance = random.Random(0)
    with pytest.raises(MemoryError, match="Tighten the threshold"):
        hf.within(
            [text(6, chance, "ab") for _ in range(300_000)],
            metric="levenshtein",
            max_distance=3,
            by=by,
        )


def test_keys_are_equal_whatever_their_units_or_their_columns_order():
    days = np.array(["2020-01-01"], "M8[D]")
    frames = pd.DataFrame({"x": [1], "y": [2]}), pl.DataFrame({"y": [2], "x": [1]})
    for by in (days, days.astype("M8[ns]")), (pd.Series(days), days.astype("M8[ns]")), frames:
        assert len(hf.match(["a"], ["a"], "jaro", by=by).left) == 1
        assert (
            len(hf.Index(["a"], "jaro", by=by[1]).within(["a"], max_distance=0, by=by[0]).left) == 1
        )


def test_an_index_of_files(tmp_path):
    paths = [tmp_path / "a", tmp_path / "b"]
    for path, words in zip(paths, ["one two three " * 9, "uno dos tres " * 9], strict=True):
        path.write_text(words)
    assert hf.Index(paths, "ncd").nearest(paths, k=1).indices.tolist() == [[0], [1]]


def test_an_index_pickles_as_the_items_were_when_it_was_made():
    items = [[0.0, 0.0], [5.0, 5.0]]
    index = hf.Index(items)
    items[0][0] = 100
    assert pickle.loads(pickle.dumps(index)).nearest([[0, 0]], 1).indices == 0


@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
def test_a_key_column_is_not_compared(library):
    frame = library.DataFrame({"x": [1, 0, 2, 1], "y": [0, 1, 0, 0], "shop": [900, 900, 900, 5]})
    options = {"min_similarity": 0.99, "by": "shop"}
    assert hf.groups(frame, "cosine", **options).tolist() == [0, 1, 0, 2]
    assert hf.within(frame, metric="cosine", **options).right.tolist() == [2]
    assert hf.match(frame, frame, "cosine", **options).right.tolist() == [0, 1, 0, 3]
    index = pickle.loads(pickle.dumps(hf.Index(frame, "cosine", by="shop")))
    for found in (
        index.nearest(frame, 2, **options),
        hf.nearest(frame, frame, "cosine", k=2, **options),
    ):
        assert found.indices.tolist() == [[0, 2], [1, -1], [0, 2], [3, -1]]
    names = library.DataFrame({"name": ["abc", "abd", "abc"], "town": ["x", "x", "y"]})
    assert hf.groups(names, "levenshtein", max_distance=1, by="town").tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    "form", [np.asarray, pd.Series, pl.Series, lambda times: pl.DataFrame({"at": times})]
)
def test_keys_a_nanosecond_apart_differ(form):
    times = np.array([0, 1, 2, 1, 0], "M8[ns]")
    assert hf.groups([[0]] * 5, max_distance=0, by=form(times)).tolist() == [0, 1, 2, 1, 0]
