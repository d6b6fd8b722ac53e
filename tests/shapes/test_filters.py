"""Each filter gives what scoring every pair gives, on data that is made to hurt it."""

import random

import numpy as np
import pytest
from numpy.testing import assert_equal
from scipy import sparse

import howfar as hf
from tests.reference import check_nearest, check_within
from tests.specimens import each_sketch, mistyped, text


def check_searches(left, right, metric, similarities=(False, True), quantiles=(0.001, 0.02)):
    metric = hf.metric(metric) if isinstance(metric, str) else metric
    metric = metric.fit(right)
    for similarity in similarities:
        for items in (right, None):
            comparison = metric.compare(left, items, similarity)
            every = np.indices(comparison.shape).reshape(2, -1)
            scores = comparison.score(*every).reshape(comparison.shape)
            check_nearest(scores, left, items, metric, 1, similarity)
            check_nearest(scores, left, items, metric, 9, similarity)
            for share in quantiles:
                share = 1 - share if similarity else share
                threshold = np.nanquantile(scores[np.isfinite(scores)], share, method="nearest")
                check_within(scores, left, items, metric, threshold, similarity)
                check_nearest(scores, left, items, metric, 3, similarity, threshold)


def hurtful(rows, harm, chance):
    """Vectors with duplicates and near duplicates, and one more kind of trouble."""
    rows[1::9] = rows[0]
    rows[2::9] = rows[3] * (1 + chance.normal(size=rows[2::9].shape) * 1e-9)
    if harm == "undefined":
        rows[5::31, 0], rows[7::53], rows[8::61, -1] = np.nan, 0, np.inf
    elif harm == "outliers":
        rows[[4, 104]], rows[6::40], rows[13] = rows[4] * 1e30, rows[6::40] * 50, rows[13] * 1e200
    scale, shift = {"far": (1, 1e9), "tiny": (1e-60, 0), "huge": (1e170, 0)}.get(harm, (1, 0))
    return rows.round() if harm == "ties" else rows * scale + shift


def vectors(dimensions, harm):
    chance = np.random.default_rng(dimensions)
    mixing = chance.normal(size=(6, dimensions))
    rows = chance.normal(size=(700, 6)) @ mixing + chance.normal(size=(700, dimensions)) * 0.1
    rows = hurtful(rows, harm, chance)
    return rows[:150], rows[100:]


HARMS = ["undefined", "outliers", "far", "ties", "tiny", "huge"]


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize(
    "metric", ["euclidean", "chebyshev", hf.Minkowski(0.5, [1, 0, 3]), "kernel"], ids=str
)
def test_the_tree(filters, metric, harm):
    check_searches(*vectors(3, harm), metric, [metric == "kernel"])
    assert filters()[0] == "tree"


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("dimensions", [21, 100])
@pytest.mark.parametrize("metric", ["euclidean", "seuclidean", "cosine", "correlation", "kernel"])
@pytest.mark.slow
def test_sketches(filters, metric, dimensions, harm):
    left, right = vectors(dimensions, harm)
    check_searches(left, right, metric, [metric in ("cosine", "kernel")])
    assert filters() or harm in ("huge", "outliers")


@pytest.mark.parametrize("harm", [*HARMS[:4], "one large column"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@each_sketch
def test_each_kind_of_sketch(filters, metric, harm):
    left, right = vectors(101, harm)
    if harm == "one large column":  # which puts bytes at the ends of their range
        left, right = (side * [300, *[1] * 100] for side in (left, right))
    check_searches(left, right, metric, [metric == "cosine"])
    assert filters() or harm == "outliers"


@pytest.mark.parametrize("harm", [*HARMS, "varied lengths", "all opposed"])
@each_sketch
@pytest.mark.slow
def test_sketches_of_inner_products(filters, harm):
    left, right = vectors(101, harm)
    if harm == "varied lengths":
        right = right * np.random.default_rng(0).lognormal(size=(len(right), 1))
        right[77] *= 50
    elif harm == "all opposed":
        left, right = abs(left), -abs(right)
    if harm != "huge":  # where no score is finite
        check_searches(left, right, "inner_product")
    found = hf.Index(right, "inner_product").nearest(left, 3)
    assert_equal(tuple(found), tuple(hf.nearest(left, right, "inner_product", k=3)))
    assert filters() or harm in ("huge", "tiny", "outliers")


def test_inner_products_of_bits_and_bytes():
    rows = np.random.default_rng(0).integers(256, size=(900, 40), dtype=np.uint8)
    bits = np.unpackbits(rows, axis=1)
    for given, numbers in (rows, rows), (rows.view(np.int8),) * 2, (hf.Bits(rows), bits):
        products = (numbers.astype(int) @ numbers.astype(int).T).astype(float)
        assert_equal(hf.pairwise(given, metric="inner_product", similarity=True), products)
        check_nearest(1 - products, given, None, hf.InnerProduct(), 3)
        check_within(products, given, given, hf.InnerProduct(), np.quantile(products, 0.99), True)


def test_the_tree_on_a_sphere(filters):
    places = np.random.default_rng(0).uniform([-90, -180], [90, 180], (2000, 2))
    places[::5] = places[::5] * 1e-9 + [0, 180]
    places[1::50], places[2::50, 0], places[3, 1] = places[1], 90, np.nan
    check_searches(places[:1100], places[900:], "haversine", [False])
    assert filters()[0] == "tree"


def test_sketches_of_small_integers(filters):
    left, right = (np.clip(side * 20 + 99, 0, 255).astype(np.uint8) for side in vectors(70, ""))
    check_searches(left, right.astype(np.float32), "sqeuclidean", [False])
    assert filters()[0] == "sketches"


@pytest.mark.parametrize(
    ("letters", "lengths"),
    [
        ("abc", [0, 1, 2, 5, 7]),
        ("abcdefgh ", [12]),
        ("中文字𠮷abcdefghijkl ", [30, 31, 90]),
        ("ab", [290]),
    ],
    ids=["short", "one length", "mixed", "long"],
)
@pytest.mark.parametrize(
    "metric",
    ["levenshtein", "indel", "osa", "damerau_levenshtein", "jaro", "jaro_winkler", "token_sort"],
)
@pytest.mark.slow
def test_letters(filters, metric, letters, lengths):
    chance, count = random.Random(0), 150 if max(lengths) > 100 else 2600
    stems = [text(chance.choice(lengths), chance, letters) for _ in range(count // 15)]
    items = [
        None if n % 97 == 5 else mistyped(chance.choice(stems), chance, letters, 2)
        for n in range(count)
    ]
    check_searches(
        items[:90], items[50:], metric, [metric != "osa" and lengths != [12]], [0.001, 0.005]
    )
    assert filters()[0] == "letters"


def test_pieces_find_every_edit_of_a_word(filters, retune):
    chance = random.Random(1)
    retune(piece_chance=0.3)
    items = [text(chance.choice([11, 12, 13]), chance, "abc") for _ in range(9000)]
    queries = [mistyped(item, chance, "abc", 3) for item in items[:300]]
    for metric in map(hf.metric, ["levenshtein", "indel", "osa", "damerau_levenshtein"]):
        scores = hf.pairwise(queries, items, metric)
        for edits in (0, 1, 2, 3):
            check_within(scores, queries, items, metric, edits)


@pytest.mark.parametrize(
    "metric",
    ["jaccard", "dice", "overlap", hf.Tversky(0.9, 0.1), hf.Tversky(0, 1), "tfidf_cosine"],
    ids=str,
)
@pytest.mark.slow
def test_prefixes(filters, metric):
    chance = random.Random(0)
    words = [f"w{n}" for n in range(400)]
    stems = [chance.choices(words, [1 / (n + 1) for n in range(400)], k=n % 23) for n in range(90)]
    items = [
        None if n % 97 == 5 else chance.choice(stems)[n % 3 :] + chance.sample(words, n % 4 // 2)
        for n in range(640)
    ]
    check_searches(items[:150], items[100:], metric, quantiles=[0.003, 0.05, 0.9])
    assert filters()[0] == "prefixes"


def test_prefixes_of_signed_sparse_rows(filters):
    chance = np.random.default_rng(0)
    rows = chance.normal(size=(500, 60)) ** 3 * (chance.random((500, 60)) < 0.06)
    rows[1::9], rows[4, 2], rows[2::50] = rows[0], np.nan, rows[3] * 1e40
    rows = sparse.csr_array(rows)
    metric = hf.Cosine()
    scores = (
        metric.compare(rows, rows, True)
        .score(*np.indices((500, 500)).reshape(2, -1))
        .reshape(500, 500)
    )
    for threshold in (1, 0.6, 0, -0.5):
        check_within(scores, rows, rows, metric, threshold, True)
    check_nearest(scores, rows, None, metric, 480, True)
    assert filters()[0] == "prefixes"


@pytest.mark.parametrize("length", [8, 40])
@pytest.mark.parametrize(
    "metric", ["hamming", "jaccard", "overlap", "cosine", "yule", "russellrao", "rogerstanimoto"]
)
@pytest.mark.slow
def test_popcounts(filters, metric, length):
    chance = np.random.default_rng(0)
    rows = np.packbits(chance.random((500, 8 * length)) < chance.random((500, 1)) ** 3, axis=1)
    rows[1::9], rows[7::40] = rows[0], 0
    check_searches(hf.Bits(rows[:150]), hf.Bits(rows[100:]), metric)
    assert filters()[0] == "popcounts"
