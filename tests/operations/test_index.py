"""An index that changes gives what a fresh search of its remaining items gives."""

import pickle
import random
import threading

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_equal
from scipy import sparse

import howfar as hf
from howfar.engines.segments import Segment
from howfar.search.choices import only
from tests.reference import threshold_on_a_score
from tests.specimens import every_metric, every_vector_metric


def some(items, numbers):
    return [items[n] for n in numbers] if isinstance(items, list) else items[list(numbers)]


def check(index, queries, items, numbers, k=4, **options):
    """`items` are those that should be searched, and have these `numbers`."""
    numbers, by = np.array([*numbers, -1]), options.pop("both_keys", None)
    for similarity in (False, True):
        places, scores = hf.nearest(queries, items, index.metric, k=k, similarity=similarity, by=by)
        found = index.nearest(queries, k, similarity=similarity, **options)
        assert_equal(tuple(found), (numbers[places], scores))
    if not np.isnan(scores).all():
        limit = {"min_similarity": threshold_on_a_score(scores)}
        left, right, scores = hf.within(queries, items, index.metric, by=by, **limit)
        found = index.within(queries, **limit, **options)
        assert_equal(tuple(found), (left, numbers[right], scores))


@every_metric
@pytest.mark.parametrize("way", ["small_tiles", "filters"])
def test_after_any_history(specimen, way, request):
    request.getfixturevalue(way)
    items, queries, chance = specimen.items(260, 2), specimen.items(5, 1), random.Random(0)
    index, held = hf.Index(items[:200], specimen.metric_for(items)), list(range(200))
    start = 200
    for count, dropped in [(1, 1), (0, 30), (40, 2), (3, 110), (16, 0)]:
        assert index.add(items[start : start + count]).tolist() == [*range(start, start + count)]
        held, start = [*held, *range(start, start + count)], start + count
        index.remove(gone := chance.sample(held, dropped))
        held = [n for n in held if n not in gone]
        assert len(index) == len(held)
        check(index, queries, some(items, held), held)
    for share in (0.02, 0.7):
        mask = np.random.default_rng(0).random(260) < share
        allowed = [n for n in held if mask[n]]
        check(index, queries, some(items, allowed), allowed, among=mask)
    check(pickle.loads(pickle.dumps(index)), queries, some(items, held), held)


def gap_in_length(a, b):
    return abs(len(a) - len(b))


@every_vector_metric
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int8])
def test_a_few_queries_in_one_call(specimen, dtype):
    items, queries = specimen.items(150, 2), specimen.items(9, 1)
    if dtype == np.int8:
        items, queries = (np.nan_to_num(side).clip(-3, 3) * 30 for side in (items, queries))
    items, queries = items.astype(dtype), queries.astype(dtype)
    with only("one call") as estimates:
        index = hf.Index(items[:130], specimen.metric_for(items))
        index.add(items[130:])
        check(index, queries, items, range(150))
        index.remove([0, 140])
        for k, among in (3, range(1, 140)), (200, [5, 9, 131]):
            check(index, queries, items[list(among)], among, k, among=[0, *among])
        estimates.clear()
        index.nearest(queries)
    if specimen.name in ("euclidean", "manhattan", "cosine", "inner_product"):
        assert estimates[0].strategy == "one call"


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "inner_product"])
def test_a_few_queries_by_the_sketches_of_several_segments(metric, retune):
    retune(segment=2500 * 64 * 4)
    items = np.random.default_rng(0).normal(size=(5050, 64)).astype(np.float32)
    items[2500::7] = items[:365]
    index, held = hf.Index(items, metric), [n for n in range(5050) if n % 9]
    index.nearest(items[:99])
    index.remove(range(0, 5050, 9))
    with only("sketches", "scan", forced=False) as estimates:
        index.nearest(items[:1])
        assert np.isnan(estimates[0].seconds)  # it was not planned
        for queries in (items[:1], items[1:8]):
            check(index, queries, items[held], held)


NUMBERS = np.random.default_rng(0).normal(size=(90, 40))
NAMES = [f"c{n}" for n in range(40)]
TEXTS = [f"{n * 7919 % 1000} north {n % 7}" for n in range(90)]
RECORD = hf.Record({"name": "jaro", "vector": "cosine", ("x", "y"): "euclidean"})
PEOPLE = [
    {"name": text, "vector": None if n % 3 else row, "x": n % 5, "y": None if n % 4 else 1.5}
    for n, (text, row) in enumerate(zip(TEXTS, NUMBERS.tolist(), strict=True))
]
MEMBERS = [[0, 1] if n % 2 else [n % 9, n % 5, 20 + n % 3][: 1 + n % 3] for n in range(90)]
FORMS = {
    "lists": ("cosine", lambda at: NUMBERS[at].tolist()),
    "float16": ("euclidean", lambda at: NUMBERS[at].astype(np.float16)),
    "pandas": ("manhattan", lambda at: pd.DataFrame(NUMBERS[at], columns=NAMES)),
    "polars": ("euclidean", lambda at: pl.DataFrame(NUMBERS[at], NAMES, orient="row")),
    "arrow": ("cosine", lambda at: pa.table(dict(zip(NAMES, NUMBERS[at].T, strict=True)))),
    "sparse": ("cosine", lambda at: sparse.coo_array(NUMBERS[at].clip(0.5) - 0.5)),
    "bits": ("hamming", lambda at: hf.Bits(np.packbits(NUMBERS[at] > 0, axis=1))),
    "booleans": ("jaccard", lambda at: NUMBERS[at] > 0),
    "members": ("jaccard", lambda at: some(MEMBERS, at)),
    "series": ("levenshtein", lambda at: pd.Series(some(TEXTS, at), index=at)),
    "array of texts": ("tfidf_cosine", lambda at: np.array(some(TEXTS, at))),
    "records": (RECORD, lambda at: some(PEOPLE, at)),
    "frame of records": (RECORD, lambda at: pl.DataFrame(some(PEOPLE, at))),
    "function": (gap_in_length, lambda at: some(TEXTS, at)),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_one_item_at_a_time(form):
    metric, batch = FORMS[form]
    index, queries = hf.Index(batch(range(50)), metric), batch(range(0, 90, 15))
    for n in range(50, 90):
        index.add(batch([n]))
        if n in (50, 89):
            check(index, queries, batch(range(n + 1)), range(n + 1))
    index.remove(range(1, 80))
    held = [0, *range(80, 90)]
    check(index, queries, batch(held), held)
    check(pickle.loads(pickle.dumps(index)), queries, batch(held), held)


def test_named_columns_are_matched_whatever_the_other_batches_are():
    frame = pd.DataFrame(NUMBERS, columns=NAMES)
    index = hf.Index(frame[:40])
    index.add(pl.from_pandas(frame[40:60][NAMES[::-1]]))
    index.add(NUMBERS[60:])
    check(index, frame[NAMES[5:] + NAMES[:5]], frame, range(90))


def test_ratings_with_new_raters():
    rows = [(n, f"r{r}", 1 + n * r % 5) for n in range(60) for r in range(n // 10, n // 10 + 6)]
    table = pd.DataFrame(rows, columns=["film", "rater", "stars"])

    def pivoted(films):
        return hf.pivot(table[table.film.isin(films)], "film", "rater", "stars")

    index = hf.Index(pivoted(range(10)), "cosine")
    for first in range(10, 60, 5):
        index.add(pivoted(range(first, first + 5)))
    check(index, pivoted([3, 31, 59]), pivoted(range(60)), range(60))


@pytest.mark.usefixtures("each_way")
def test_keys():
    keys = [n % 3 or None for n in range(90)]
    index = hf.Index(NUMBERS[:80], by=keys[:80])
    index.add(NUMBERS[80:], by=keys[80:])
    index.remove([1, 85])
    held = [n for n in range(90) if n not in (1, 85)]
    check(index, NUMBERS[:9], NUMBERS[held], held)
    for numbers in (held, held[-5:]):
        both = keys[:9], some(keys, numbers)
        options = {"by": keys[:9], "both_keys": both, "among": numbers}
        check(index, NUMBERS[:9], NUMBERS[numbers], numbers, **options)
    with pytest.raises(ValueError, match="need theirs"):
        index.add(NUMBERS[:1])
    with pytest.raises(ValueError, match="has no keys"):
        hf.Index(NUMBERS).nearest(NUMBERS, by=keys)


def test_many_equal_items_of_which_the_first_are_gone():
    items = np.tile(NUMBERS[:3], (700, 1))
    index = hf.Index(items)
    index.remove(range(30))
    check(index, items, items[30:], range(30, 2100))


def test_statistics_are_those_of_the_first_items():
    index = hf.Index([], "seuclidean")
    assert index.nearest(NUMBERS[:2], 1).indices.tolist() == [[-1], [-1]]
    index.add(NUMBERS[:20])
    index.add(NUMBERS[20:] * 9)
    index.remove(range(90))
    assert index.add(NUMBERS[:1]) == 90
    assert index.metric == hf.metric("seuclidean").fit(NUMBERS[:20])


def test_a_removed_file_may_be_deleted(tmp_path):
    paths = [tmp_path / f"{n}.txt" for n in range(5)]
    for path, text in zip(paths, TEXTS, strict=False):
        path.write_text(text * 9)
    index = hf.Index(paths, "ncd")
    paths[0].unlink()
    index.remove(0)
    check(index, paths[1:], paths[1:], range(1, 5))


@pytest.mark.parametrize(
    ("metric", "items", "others", "cause"),
    [
        ("euclidean", [[1, 2]], [[1, 2, 3]], "same length"),
        ("euclidean", [[1, 2]], ["text"], "not text"),
        ("euclidean", pd.DataFrame({"x": [1]}), pd.DataFrame({"y": [1]}), "by column name"),
        ("levenshtein", ["a"], [b"a"], "never match"),
        ("levenshtein", ["a"], "abc", "list of items"),
        ("hamming", ["ab"], ["ab", "abc"], "length"),
        ("jaccard", [{1}], np.eye(2, dtype=bool), "members"),
    ],
)
def test_items_that_do_not_fit_change_nothing(metric, items, others, cause):
    index = hf.Index(items, metric)
    with pytest.raises((TypeError, ValueError), match=cause):
        index.add(others)
    assert index.nearest(items, 2).indices.tolist() == [[0, -1]]
    assert index.add(items) == 1


@pytest.mark.parametrize(
    ("chosen", "cause"),
    [
        ([0, 3], "no item 3"),
        ([-1], "no item -1"),
        ([0.0], "whole numbers"),
        ("0", "whole numbers"),
        ([True, False], "each of the 3"),
    ],
)
def test_wrong_numbers_change_nothing(chosen, cause):
    index = hf.Index(NUMBERS[:3])
    for call in (index.remove, lambda among: index.nearest(NUMBERS, among=among)):
        with pytest.raises((TypeError, ValueError), match=cause):
            call(chosen)
    index.remove({1})
    with pytest.raises(ValueError, match="item 1 has been removed"):
        index.remove([0, 1])
    assert len(index) == 2
    assert index.nearest(NUMBERS[:1], 2, among=pl.Series([1, 2])).indices.tolist() == [[2, -1]]
    assert not len(index.within(NUMBERS, max_distance=99, among=[]).left)


def test_an_item_is_seldom_packed_again(monkeypatch):
    index, sizes, pack = hf.Index(np.zeros((100_000, 1))), [], Segment.of
    monkeypatch.setattr(Segment, "of", lambda c, m: sizes.append(len(c.numbers)) or pack(c, m))
    for _ in range(2000):
        index.add([[1.0]])
    assert sum(sizes) < 40 * 2000
    assert len(index._state.segments) < 8


def test_other_threads_see_whole_changes():
    index, seen = hf.Index([[0.0], [0.0]]), set()

    def change():
        for _ in range(150):
            index.remove(index.add([[0.0]] * 4)[:2])

    writers = [threading.Thread(target=change) for _ in range(2)]
    for writer in writers:
        writer.start()
    while any(writer.is_alive() for writer in writers):
        seen.add(len(index.within([[0.0]], max_distance=0).right) % 2)
    assert seen <= {0}
    assert len(index.within([[0.0]], max_distance=0).right) == len(index) == 602


@pytest.mark.parametrize(
    ("items", "metric"),
    [
        (ROWS := np.random.default_rng(0).random((50, 8)), "seuclidean"),
        (ROWS, hf.Minkowski(p=3, weights=np.arange(8))),
        (ROWS.astype(np.float16), "cosine"),
        (pd.DataFrame(ROWS), "mahalanobis"),
        (hf.Bits(np.packbits(ROWS > 0.5, axis=1)), "hamming"),
        (sparse.csr_array(ROWS), "cosine"),
        ([f"{number:.4f}" for number in ROWS[:, 0]], "tfidf_cosine"),
    ],
)
def test_a_pickle_whose_arrays_are_mapped(items, metric, tmp_path):
    index = hf.Index(items, metric)
    joblib.dump(index, tmp_path / "index")
    loaded = joblib.load(tmp_path / "index", mmap_mode="r")
    for each in (index, loaded):
        each.remove(3)
    assert_equal(loaded.nearest(items, 3), index.nearest(items, 3))
    assert_equal(loaded.within(items, max_distance=1), index.within(items, max_distance=1))
