"""Vectors as people have them, and what is said about those that are wrong."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import howfar as hf

ROWS = np.random.default_rng(0).integers(0, 100, (12, 5)).astype(float)
COLUMNS = dict(zip("abcde", ROWS.T, strict=True))
EXPECTED = cdist(ROWS, ROWS, "cityblock")

FORMS = {
    "lists": ROWS.tolist(),
    "tuples of arrays": tuple(ROWS),
    "decimals": [[Decimal(x) for x in row] for row in ROWS],
    "fortran": np.asfortranarray(ROWS),
    "strided": np.repeat(ROWS, 2, axis=1)[:, ::2],
    "read-only": np.broadcast_to(ROWS, ROWS.shape),
    "unaligned": np.frombuffer(b"\0" + ROWS.tobytes(), offset=1).reshape(ROWS.shape),
    "masked": np.ma.masked_array(ROWS),
    "pandas": pd.DataFrame(COLUMNS),
    "pandas, mixed": pd.DataFrame(COLUMNS).astype({"a": "Int64", "b": "float32", "c": object}),
    "pandas, nullable": pd.DataFrame(ROWS).astype("Float64"),
    "pandas column of arrays": pd.Series(list(ROWS)),
    "polars": pl.DataFrame(COLUMNS),
    "polars, lazy": pl.LazyFrame(COLUMNS),
    "polars column of lists": pl.Series(ROWS.tolist()),
    "polars frame of arrays": pl.DataFrame({"embedding": ROWS}),
    "arrow": pa.table(COLUMNS),
    "arrow column of lists": pa.chunked_array([ROWS.tolist()]),
    **{code: ROWS.astype(code) for code in ["i1", "u1", "i2", "u4", "i8", "u8", ">f8", ">i2", "g"]},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_matrix(form):
    assert_array_equal(hf.pairwise(FORMS[form], metric="manhattan"), EXPECTED, strict=True)


@pytest.mark.parametrize(
    ("left", "right", "result"),
    [("f4", "f4", "f4"), ("f2", "f4", "f4"), ("f4", "f8", "f8"), ("f4", "i2", "f8")],
)
def test_the_result_type_follows_the_input(left, right, result):
    found = hf.pairwise(ROWS.astype(left), ROWS.astype(right), "manhattan")
    assert_array_equal(found, EXPECTED.astype(result), strict=True)


@pytest.mark.parametrize(
    "rows",
    [
        [[1, None], [2, 3]],
        np.ma.masked_equal([[1, 9], [2, 3]], 9),
        pd.DataFrame({"a": [1, 2], "b": pd.array([None, 3], "Int64")}),
        pl.DataFrame({"a": [1, 2], "b": [None, 3]}),
        pa.table({"a": [1.0, 2.0], "b": [None, True]}),
    ],
)
def test_missing_numbers_are_nan(rows):
    assert_array_equal(hf.pairwise(rows), [[np.nan, np.nan], [np.nan, 0]])


def test_frames_are_aligned_by_column_name():
    frame, shuffled = pd.DataFrame(COLUMNS), pl.DataFrame(COLUMNS).select(list("cabed"))
    assert_array_equal(hf.pairwise(frame, shuffled, "manhattan"), EXPECTED)
    assert_array_equal(hf.pairwise(frame, shuffled, lambda a, b: abs(a - b).sum()), EXPECTED)
    fitted = hf.SEuclidean().fit(frame)
    first, second = frame.iloc[0], frame.iloc[1]
    assert hf.distance(first, second[::-1], "manhattan") == EXPECTED[0, 1]
    assert fitted.distance(first[::-1], second[::-1]) == fitted.distance(ROWS[0], ROWS[1])
    assert_allclose(hf.pairwise(shuffled, metric=fitted), hf.pairwise(frame, metric=fitted))


def test_an_unfitted_metric_is_fitted_on_the_items_alone():
    expected = cdist(ROWS[:2] * 9, ROWS, "seuclidean", V=ROWS.var(0, ddof=1))
    assert_allclose(hf.pairwise(ROWS[:2] * 9, ROWS, "seuclidean"), expected)


@pytest.mark.usefixtures("small_tiles")
@pytest.mark.parametrize("right", [None, ROWS])
def test_out(tmp_path, right):
    mapped = np.lib.format.open_memmap(tmp_path / "out.npy", "w+", np.float32, (12, 12))
    for out in (mapped, np.empty((12, 12), order="F"), np.empty((12, 24))[:, ::2]):
        assert hf.pairwise(ROWS, right, "manhattan", out=out) is out
        assert_array_equal(out, EXPECTED)


def test_python_functions_take_any_items():
    words = ["a", "abc", "ab"]

    def growth(a, b):
        return max(len(b) - len(a), 0)

    assert hf.pairwise(words, metric=growth).tolist() == [[0, 2, 1], [0, 0, 0], [0, 1, 0]]
    assert hf.similarity("a", "abcd", growth) == 0.25
    assert hf.nearest(words, metric=growth, k=1).indices.tolist() == [[2], [0], [0]]
    ordered = hf.within(words, metric=hf.Function(growth, is_symmetric=False), max_distance=0)
    assert list(zip(ordered.left, ordered.right, strict=True)) == [(1, 0), (1, 2), (2, 0)]


SQUARE = np.eye(3)
TALL = np.zeros((3_000_000, 1), np.float32)
MISTAKES = {
    "row 1 has 1": lambda: hf.pairwise([[1, 2], [3]]),
    "these have 5 and 3": lambda: hf.nearest(ROWS, SQUARE),
    "not text": lambda: hf.pairwise([[1, "2"]]),
    "found 'x'": lambda: hf.pairwise([[None, "x"]]),
    "complex numbers": lambda: hf.distance([1j], [1]),
    "column 'name'": lambda: hf.pairwise(pd.DataFrame({"x": [1], "name": ["a"]})),
    "column 'day'": lambda: hf.pairwise(pd.DataFrame({"day": pd.to_datetime(["2020-01-01"])})),
    r"only one of them has \['e'\]": lambda: hf.pairwise(
        FORMS["pandas"], FORMS["polars"].drop("e")
    ),
    r"Write \[x\]": lambda: hf.nearest(ROWS[0], ROWS),
    "Flatten": lambda: hf.pairwise(np.ones((2, 2, 2))),
    "at least one number": lambda: hf.pairwise([[], []]),
    "one vector of numbers": lambda: hf.distance(ROWS, ROWS),
    r"beyond 2\*\*53": lambda: hf.distance([2**60], [2**60 + 1]),
    "close ones would seem equal": lambda: hf.pairwise([[2**60, 0.5], [2**60 + 1, 0.5]]),
    "Did you mean 'euclidean'": lambda: hf.pairwise(ROWS, metric="euclidian"),
    "no parameter 'q'. It takes p, weights": lambda: hf.metric("minkowski", q=1),
    "a name, a metric or a function": lambda: hf.pairwise(ROWS, metric=3),
    r"Write Cosine\(\)": lambda: hf.pairwise(ROWS, metric=hf.Cosine),
    "p must be a number above 0": lambda: hf.Minkowski(p=0),
    "weights must not be negative": lambda: hf.Minkowski(weights=[-1]),
    "weights for 1 columns": lambda: hf.pairwise(ROWS, metric=hf.Minkowski(weights=[1])),
    r"SEuclidean\(\).fit": lambda: hf.distance([1], [2], "seuclidean"),
    r"Mahalanobis\(\).fit": lambda: hf.paired(ROWS, ROWS, "mahalanobis"),
    "two rows": lambda: hf.SEuclidean().fit([[1, 2]]),
    "singular.*pseudo_inverse": lambda: hf.pairwise(SQUARE, metric="mahalanobis"),
    "column 1 is constant": lambda: hf.Mahalanobis().fit([[1, 5], [2, 5], [4, 5]]),
    "must be symmetric": lambda: hf.Mahalanobis([[1, 0], [0.5, 1]]),
    "no mean": lambda: hf.Mahalanobis(SQUARE).distance_to_mean(SQUARE),
    "not 'sigmoid'": lambda: hf.KernelDistance("sigmoid"),
    "coef0 must be": lambda: hf.KernelDistance("polynomial", coef0=-1),
    "gives no distance": lambda: hf.pairwise(
        ROWS, metric=hf.KernelDistance(lambda a, b: abs(a - b).sum())
    ),
    "must return one number": lambda: hf.pairwise(ROWS, metric=lambda a, b: a - b),
    "one length, not 12 and 2": lambda: hf.paired(ROWS, ROWS[:2]),
    "k must be at least 1": lambda: hf.nearest(ROWS, k=0),
    "k must be a whole": lambda: hf.nearest(ROWS, k=1.5),
    "needs a threshold": lambda: hf.within(ROWS),
    "by distance or by similarity": lambda: hf.within(ROWS, max_distance=1, min_similarity=1),
    "at most 1, not 85": lambda: hf.within(ROWS, min_similarity=85),
    "from 0 up, not nan": lambda: hf.within(ROWS, max_distance=np.nan),
    "workers must be": lambda: hf.pairwise(ROWS, workers=0),
    "one collection": lambda: hf.pairwise(ROWS, ROWS, condensed=True),
    "symmetric metric": lambda: hf.pairwise(ROWS, metric=hf.Function(max, False), condensed=True),
    "float32 or float64": lambda: hf.pairwise(ROWS, dtype=int),
    "must have shape": lambda: hf.pairwise(ROWS, out=SQUARE),
    "overlaps an input": lambda: hf.pairwise(SQUARE, out=SQUARE),
    "36,000.0 GB.*nearest or within.*out=": lambda: hf.pairwise(TALL),
    "Lower k": lambda: hf.nearest(TALL, k=10**6),
    "Tighten the threshold": lambda: hf.within(TALL, max_distance=1),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(message):
    with pytest.raises((ValueError, TypeError), match=message):
        MISTAKES[message]()
