"""Users' own formulas."""

import math
import pickle
from math import sqrt

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import howfar as hf
from tests.reference import check_nearest, every_score

ROWS = np.random.default_rng(0).normal(size=(40, 150)).round(1)
LIMIT = 0.5


def huber(x, y):
    gap = abs(x - y)
    if gap < LIMIT:
        return gap * gap / 2
    return LIMIT * (gap - LIMIT / 2)


@pytest.mark.usefixtures("small_tiles")
@pytest.mark.parametrize(
    ("term", "combine", "finish"),
    [
        (lambda x, y: abs(x - y), "sum", None),
        (lambda x, y: (x - y) ** 2, "sum", math.sqrt),
        (huber, "sum", lambda total: total**0.3),
        (lambda x, y: x * x - y * y, "sum", lambda total: 1 if total > 3 else 0),
        (lambda x, y: hf.where((x > 0) & ~(y > 0), (x - y) ** 3, 0) + (x != y), "sum", None),
        (
            lambda x, y: max(x, y) - min(x, y, 0) + sqrt(abs(y)) * (0 < x < 1 or y == 0),
            "max",
            np.log2,
        ),
        (
            lambda x, y: math.exp(-x) + np.tanh(y) * 2**x + np.expm1(y) + (1 + abs(x)) ** -1.5,
            "sum",
            None,
        ),
    ],
)
def test_a_formula_gives_what_python_gives(term, combine, finish):
    metric, combined = hf.Fold(term, combine, finish), {"sum": math.fsum, "max": max}[combine]
    expected = [
        [(finish or float)(combined(map(term, a, b, strict=True))) for b in ROWS] for a in ROWS[:5]
    ]
    assert_allclose(hf.pairwise(ROWS[:5], ROWS, metric), expected, rtol=1e-10, atol=1e-12)
    assert_allclose(hf.pairwise(sparse.csr_array(ROWS[:5]), ROWS, metric), expected, atol=1e-9)
    check_nearest(every_score(metric, ROWS, ROWS), ROWS, None, metric, 3)
    assert np.isnan(metric([1, np.nan], [1, 2]))


def test_it_keeps_the_values_that_it_was_made_with():
    metrics = []
    for scale in (1, 2):
        metrics.append(hf.Fold(lambda x, y: abs(x - y) * scale))  # noqa: B023
    assert [pickle.loads(pickle.dumps(metric))([0], [3]) for metric in metrics] == [3, 6]
    assert repr(metrics[1]) == "Fold(term=lambda x, y: abs(x - y) * 2)"


def test_symmetry_is_found_out():
    assert hf.Fold(lambda x, y: (x - y) * np.log(x / y), is_symmetric=True).symmetric
    lopsided = hf.Fold(lambda x, y: abs(x - y) * (2 if x > 1e6 else 1))
    assert_array_equal(hf.pairwise([[0], [2e6]], metric=lopsided), [[0, 2e6], [4e6, 0]])


def forever(x, y):
    while x > y:
        x -= 1
    return x


@pytest.mark.parametrize(
    ("term", "cause"),
    [
        (lambda x, y: np.sin(x), "sin is not among"),
        (lambda x, y: x[0], "not subscriptable"),
        (lambda x, y: "far", "single numbers"),
        (lambda x: x, "argument"),
        (forever, "loops"),
    ],
)
def test_what_cannot_be_compiled_is_explained(term, cause):
    with pytest.raises(TypeError, match=f"function of .x, y. that can be compiled: .*{cause}"):
        hf.Fold(term)
