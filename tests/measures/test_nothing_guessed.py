"""What exactness rests on is proved or declared."""

import difflib
import pickle
import random
from fractions import Fraction
from math import inf

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

import howfar as hf


@pytest.mark.parametrize(
    ("term", "symmetric"),
    [
        (lambda x, y: (x - y) ** 2 / 2 if abs(x - y) < 1 else abs(y - x) - 0.5, True),
        (lambda x, y: x - y if x > y else y - x, True),
        (lambda x, y: max(x, y) - min(x, y), True),
        (lambda x, y: max(x - y, y - x), True),
        (lambda x, y: x - y if x - y > 0 else y - x, True),
        (lambda x, y: abs(x - y) / max(abs(x), abs(y), 1), True),
        (lambda x, y: (np.log(x) - np.log(y)) * (x - y), True),
        (lambda x, y: 1 if x > 0 and y > 0 else x != y, True),
        (lambda x, y: y - x if y >= x else inf, False),
        (lambda x, y: abs(x - y) * (2 if 123.4 < x * x < 123.5 else 1), False),
        (lambda x, y: abs(x - y) * (1 + 1e-12 * (x > y)), False),
        (lambda x, y: (x - y) ** 3, False),
    ],
)
def test_a_folds_symmetry_is_proved(term, symmetric):
    assert hf.Fold(term).symmetric == symmetric
    assert hf.Fold(term, is_symmetric=not symmetric).symmetric != symmetric


def random_term(chance, depth):
    if not depth:
        return chance.choice([lambda x, y: x, lambda x, y: y, lambda x, y: x - y, lambda x, y: 1.0])
    f, g = random_term(chance, depth - 1), random_term(chance, chance.randrange(depth))
    g = chance.choice([g, lambda x, y: f(y, x)])
    combine = chance.choice(
        [
            *(np.add, np.subtract, np.multiply, np.minimum, np.maximum),
            lambda a, b: abs(a) + np.tanh(b) ** 3,
            lambda a, b: np.where(a < b, a, -b),
            lambda a, b: np.where(np.log(a) >= b, b, a),
            lambda a, b: np.where((a == b) | (b > 0), a * a, b),
        ]
    )
    return lambda x, y: combine(f(x, y), g(x, y))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_no_random_term_is_wrongly_proved_symmetric():
    grid, proved = np.array([-inf, -3, -1, -0.3, 0, 0.3, 1, 2, 7.1, 1e308, inf]), 0
    for seed in range(1500):
        term = random_term(random.Random(seed), 1 + seed % 3)
        if hf.Fold(term).symmetric:
            with np.errstate(all="ignore"):
                values = np.broadcast_to(term(grid[:, None], grid), (len(grid),) * 2)
            assert_array_equal(values, values.T, f"seed {seed}")
            proved += 1
    assert proved > 200


def test_one_way_streets_give_both_orders():
    uphill = hf.Fold(lambda x, y: y - x if y >= x else inf)
    assert hf.pairwise([[1], [3]], metric=uphill).tolist() == [[0, 2], [inf, 0]]
    assert hf.within([[3], [1]], metric=uphill, max_distance=2).left.tolist() == [1]


@pytest.mark.parametrize("metric", [hf.Fold(lambda x, y: -x * y), lambda a, b: -a @ b])
def test_negative_distances_rank_alike_as_similarities(metric):
    rows = np.random.default_rng(0).normal(size=(30, 5))
    found = hf.nearest(rows[:4], rows, metric, k=30, similarity=True)
    assert_array_equal(found.indices, np.argsort(-rows[:4] @ rows.T))
    table = {"v": list(rows), "w": ["a"] * 30}
    record = hf.Record({"v": metric, "w": "levenshtein"})
    assert_array_equal(hf.nearest(table, table, record, k=30).indices[:4], found.indices)


@pytest.mark.parametrize(
    "function", [fuzz.WRatio, lambda a, b: difflib.SequenceMatcher(None, a, b).ratio()]
)
def test_a_function_that_gives_similarities_must_say_so(function):
    words = ["zzzzz", "apple"]
    for call in (
        lambda: hf.nearest(["", "appel"], words, function, k=1),
        lambda: hf.Index(words, function).within(["apple"], max_distance=0.5),
        lambda: hf.within(words, metric=function, min_similarity=0.8),
        lambda: hf.within(words, metric=function, max_distance=0.2),
        lambda: hf.groups(words, function, max_distance=0.5),
        lambda: hf.match(["apple"], words, function, one_to_one=True),
    ):
        with pytest.raises(ValueError, match=r"hf\.Function\(f, similarity=True\)"):
            call()
    declared, top = hf.Function(function, similarity=True), function("a", "a")
    assert hf.nearest(["appel"], words, declared, k=1).indices.tolist() == [[1]]
    assert hf.within(["apple"], words, declared, min_similarity=top).scores.tolist() == [top]
    trusted = hf.Function(function, similarity=False)
    assert hf.nearest(["apple"], words, trusted, k=1).indices.tolist() == [[0]]
    assert pickle.loads(pickle.dumps(hf.Function(fuzz.ratio, similarity=True))).gives_similarity


def test_an_index_keeps_its_filters_apart_by_unit():
    rows, metric = np.random.default_rng(0).normal(size=(20_000, 16)), hf.KernelDistance("linear")
    index, queries = hf.Index(rows, metric), rows[:20] + 0.1
    index.nearest(queries)
    cosines = queries @ rows.T / np.linalg.norm(rows, axis=1)
    assert_array_equal(index.nearest(queries, similarity=True).indices, np.argsort(-cosines)[:, :5])


@pytest.mark.parametrize("weights", [[1], [1, 1], [2, 1, 1], [0.3, 2.5]])
def test_a_records_ratio_of_counts_is_correctly_rounded(weights):
    chance, names = random.Random(0), "abc"[: len(weights)]
    rows = [
        {n: "".join(chance.choices("xy", k=chance.randint(1, 19))) for n in names}
        for _ in range(25)
    ]
    shares = dict(zip(names, (Fraction(str(weight)) for weight in weights), strict=True))

    def distance(a, b):
        parts = (
            w * Fraction(Levenshtein.distance(a[n], b[n]), max(len(a[n]), len(b[n])))
            for n, w in shares.items()
        )
        return sum(parts) / sum(shares.values())

    exact = np.array([[distance(a, b) for b in rows] for a in rows])
    metric = hf.Record(dict.fromkeys(names, "levenshtein"), dict(zip(names, weights, strict=True)))
    assert_array_equal(hf.pairwise(rows, metric=metric), exact.astype(float))
    for threshold in exact[0, 1:6]:
        expected = np.nonzero(exact <= threshold)
        assert_equal(hf.within(rows, rows, metric, max_distance=float(threshold))[:2], expected)
        found = hf.within(rows, rows, metric, min_similarity=float(1 - threshold))
        assert_equal(found[:2], expected)


def test_blank_cells_of_a_record_are_missing():
    metric = hf.Record(dict.fromkeys("abc", "levenshtein"))
    assert np.isnan(metric.similarity({"a": "x", "b": "", "c": " "}, {"a": "y", "b": "", "c": " "}))
    assert metric.similarity({"a": "x", "b": "p", "c": ""}, {"a": "y", "b": "p", "c": ""}) == 0.5


@pytest.mark.parametrize("scale", [1e-310, 1.7e308])
@pytest.mark.parametrize(
    ("metric", "degree"),
    [
        ("seuclidean", 0),
        ("braycurtis", 0),
        *((hf.Minkowski(p, [0, 1e-4, 1e-3]), 1) for p in (0.5, 1, 2, inf)),
    ],
)
def test_the_ends_of_the_range(metric, degree, scale):
    rows = np.random.default_rng(0).uniform(-1, 1, (9, 3))
    found = hf.pairwise(rows * scale, metric=metric)
    with np.errstate(over="ignore"):
        expected = hf.pairwise(rows, metric=metric) * scale**degree
    assert_allclose(found, expected, rtol=1e-10, atol=1e-320)
