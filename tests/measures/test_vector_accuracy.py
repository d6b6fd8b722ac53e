"""Vector metrics on data made to hurt them, and against SciPy and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_kernels

import howfar as hf
from tests import oracle
from tests.reference import (
    assert_within_a_share_of_the_lengths,
    check_nearest,
    check_within,
    every_score,
    threshold_on_a_score,
)
from tests.specimens import every_vector_metric, is_bounded


def _nearly_equal(rows, single):
    return rows[0] + rows * (1e-5 if single else 1e-12)


HARD = {
    "far from the origin": lambda rows, single: rows + (1e5 if single else 1e13),
    "nearly equal": _nearly_equal,
    "two tight clusters": lambda rows, single: np.sign(rows[:, :1]) * 1e3 + rows / 10,
    "tiny": lambda rows, single: rows * (1e-25 if single else 1e-170),
    "huge": lambda rows, single: rows * (1e25 if single else 1e170),
    "mixed scales": lambda rows, single: rows * np.logspace(-15, 15, len(rows))[:, None],
    "one outlier": lambda rows, single: np.vstack([rows[:-1], rows[-1:] * 1e4]),
}


def assert_accurate(found, truth, metric, *sides):
    info = np.finfo(found.dtype)
    tolerance = 1e-4 if found.dtype == np.float32 else 1e-10
    with np.errstate(over="ignore"):
        representable = np.where(np.abs(truth) > info.max, np.inf, truth)
    if metric == hf.InnerProduct():
        assert_within_a_share_of_the_lengths(found, truth, tolerance, *sides)
    elif is_bounded(metric):
        assert_allclose(found, representable, rtol=0, atol=tolerance)
    else:
        assert_allclose(found, representable, rtol=tolerance, atol=float(info.tiny))


@every_vector_metric
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.usefixtures("each_way")
@pytest.mark.slow
def test_hard_data(specimen, dtype, subtests):
    plain = np.random.default_rng(0).normal(size=(45, 13))
    for name, distort in HARD.items():
        with subtests.test(name):
            rows = specimen.suited(distort(plain, dtype == np.float32)).astype(dtype)
            # Fitted statistics count as given, so they come from data that is kind to them.
            metric, queries = specimen.metric_for(plain), rows[::15]
            truth = np.array([[oracle.scores(metric, a, b)[0] for b in rows] for a in queries])
            scores = every_score(metric, queries, rows)
            assert_accurate(scores, truth, metric, queries, rows)
            assert_accurate(hf.pairwise(queries, rows, metric), truth, metric, queries, rows)
            check_nearest(scores, queries, rows, metric, k=3)
            check_within(scores, queries, rows, metric, threshold_on_a_score(scores))


@every_vector_metric
@pytest.mark.usefixtures("each_way")
def test_small_integers_do_not_wrap(specimen):
    rows = np.random.default_rng(0).integers(0, 256, (30, 13)).astype(np.uint8)
    rows = rows[:, :2] // [3, 1] if specimen.name == "haversine" else rows
    rows = rows.astype(np.uint8)
    metric = specimen.metric_for(rows)
    truth = np.array([[oracle.scores(metric, a, b)[0] for b in rows] for a in rows[:3]])
    assert_accurate(hf.pairwise(rows[:3], rows, metric), truth, metric, rows[:3], rows)


@pytest.mark.parametrize("name", ["euclidean", "manhattan", "cosine", "tanimoto"])
@pytest.mark.parametrize("dimensions", [30_000, 400_000])
@pytest.mark.usefixtures("each_way")
@pytest.mark.slow
def test_very_many_dimensions(name, dimensions):
    # Every term is the same, so that rounding errors pile up instead of cancelling.
    pattern = np.array([[0.1, 0.7], [0.3, 0.2], [0.9, 0.4]], np.float32)
    metric, repeats = hf.metric(name), dimensions // 2
    growth = {"euclidean": repeats**0.5, "manhattan": repeats}.get(name, 1)
    truth = growth * np.array([[oracle.scores(metric, a, b)[0] for b in pattern] for a in pattern])
    for dtype in (np.float32, np.float64):
        assert_accurate(
            hf.pairwise(np.tile(pattern, repeats), metric=metric, dtype=dtype), truth, metric
        )


@pytest.mark.parametrize("name", ["seuclidean", "mahalanobis"])
@pytest.mark.parametrize("scale", [1e-200, 1e200, np.logspace(-100, 100, 5)])
def test_standardized_metrics_ignore_units(name, scale):
    rows = np.random.default_rng(0).normal(size=(200, 5))
    assert_allclose(
        hf.pairwise(rows * scale, metric=name), hf.pairwise(rows, metric=name), rtol=1e-10
    )


def test_canberra_at_the_ends_of_the_range():
    assert hf.distance([1.5e308, 5e-324], [-1e308, 0], "canberra") == 2
    assert hf.distance([1.5e308], [0.5e308], "canberra") == 0.5


@pytest.mark.usefixtures("each_way")
def test_a_constant_column_counts_nothing_or_infinity():
    rows = np.random.default_rng(0).normal(size=(40, 13))
    rows[:, 4] = 0.1
    queries = rows[:5].copy()
    queries[0, 4] = 0.2
    found = hf.pairwise(queries, rows, "seuclidean")
    varying = np.delete(rows, 4, axis=1)
    assert np.isinf(found[0]).all()
    assert_allclose(found[1:], cdist(varying[1:5], varying, "seuclidean", V=varying.var(0, ddof=1)))


@pytest.mark.usefixtures("each_way")
def test_the_pseudo_inverse_is_moore_and_penroses():
    random = np.random.default_rng(0)
    rows = random.normal(size=(60, 3)) @ random.normal(size=(3, 5)) * [1, 10, 0, 3, 1]
    queries = np.vstack([rows[:9], random.normal(size=(9, 5)) * 1e3])
    inverse = np.linalg.pinv(np.cov(rows.T), rcond=1e-10)
    found = hf.pairwise(queries, rows, hf.Mahalanobis(pseudo_inverse=True))
    assert_allclose(found, cdist(queries, rows, "mahalanobis", VI=inverse), rtol=1e-8)


def test_distance_to_mean():
    rows = np.random.default_rng(0).normal(size=(50, 4)) + 7
    expected = cdist(rows, [rows.mean(0)], "mahalanobis", VI=np.linalg.inv(np.cov(rows.T)))[:, 0]
    assert_allclose(hf.Mahalanobis().distance_to_mean(rows), expected)
    assert_allclose(hf.Mahalanobis().fit(rows).distance_to_mean(rows[:1]), expected[:1])
    given = hf.Mahalanobis(np.cov(rows.T), mean=rows.mean(0))
    assert_allclose(given.distance_to_mean(rows), expected)


@pytest.mark.parametrize("name", ["tanimoto", "soft_dice"])
def test_ratios_of_counts_are_correctly_rounded(name):
    rows = np.tri(120)
    counts = np.arange(1, 121)
    low, high = np.minimum.outer(counts, counts), np.maximum.outer(counts, counts)
    shared, whole = (low, high) if name == "tanimoto" else (2 * low, low + high)
    assert_array_equal(hf.pairwise(rows, metric=name, similarity=True), shared / whole)
    check_within((whole - shared) / whole, rows, None, hf.metric(name), 0.3)
    check_within(shared / whole, rows, None, hf.metric(name), 0.8, similarity=True)


@pytest.mark.parametrize("dimensions", [3, 150])
@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        *(
            (name, {})
            for name in ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "canberra"]
        ),
        *((name, {}) for name in ["seuclidean", "mahalanobis", "cosine", "correlation"]),
        *(("minkowski", {"p": p}) for p in [1, 1.5, np.inf]),
    ],
)
def test_agrees_with_scipy_at_full_size(name, parameters, dimensions):
    rows = np.random.default_rng(0).random((420, dimensions))
    found = hf.pairwise(rows, metric=hf.metric(name, **parameters))
    fitted = {
        "seuclidean": {"V": rows.var(0, ddof=1)},
        "mahalanobis": {"VI": np.linalg.inv(np.cov(rows.T))},
    }
    expected = cdist(rows[::7], rows, name, **parameters, **fitted.get(name, {}))
    assert_allclose(found[::7], expected, rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "polynomial", "linear"])
def test_kernels_agree_with_scikit_learn(kernel):
    rows = np.random.default_rng(0).normal(size=(25, 13))
    gram = pairwise_kernels(rows, metric=kernel)
    own = gram.diagonal()

    def as_function(a, b):
        return gram[(rows == a).all(1).argmax(), (rows == b).all(1).argmax()]

    for metric in (hf.KernelDistance(kernel), hf.KernelDistance(as_function)):
        assert_allclose(
            hf.pairwise(rows, metric=metric) ** 2, own + own[:, None] - 2 * gram, atol=1e-9
        )
        similarity = gram / np.sqrt(own * own[:, None])
        assert_allclose(hf.pairwise(rows, metric=metric, similarity=True), similarity)
        assert metric.similarity(rows[0], rows[1]) == pytest.approx(similarity[0, 1])
