"""One item in `paired`, clicks in `pivot`, and results in a notebook."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import howfar as hf


@pytest.mark.parametrize(
    ("metric", "one", "many", "expected"),
    [
        ("levenshtein", "cat", ["cart", None, "dog"], [1, np.nan, 3]),
        ("levenshtein", ["cat"], pl.Series(["cart", "dog"]), [1, 3]),
        ("euclidean", [0, 0], [[3, 4], [0, 1]], [5, 1]),
        ("euclidean", np.zeros(2), np.array([[3, 4], [0, 1]]), [5, 1]),
        ("jaccard", {1, 2}, [{1}, {3}], [0.5, 1]),
        ("levenshtein", "cat", [], []),
    ],
)
def test_paired_takes_one_item_on_either_side(metric, one, many, expected):
    assert_array_equal(hf.paired(one, many, metric), expected)
    assert_array_equal(hf.paired(many, one, metric), expected)


def test_paired_does_not_guess():
    with pytest.raises(ValueError, match="reshape"):
        hf.paired([1, 2], [3, 4])
    with pytest.raises(TypeError, match="metric="):
        hf.paired([[1, 2]], "cosine")


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_clicks_need_no_values(frame):
    clicks = frame({"page": ["b", "a", "a", "a"], "user": [8, 7, 7, 8]})
    rows, pages, users = hf.pivot(clicks, "page", "user")
    assert (list(pages), list(users)) == (["a", "b"], [7, 8])
    assert rows.toarray().tolist() == [[1, 1], [0, 1]]


def test_a_notebook_shows_a_table():
    page = hf.nearest([[0]], [[3], [0.5]], k=5)._repr_html_()
    assert "2 pair(s)" in page
    assert page.endswith("<tr><td>0<td>1<td>0.5<tr><td>0<td>0<td>3</table>")
    assert hf.within(np.zeros((9, 1)), max_distance=0)._repr_html_().count("<tr><td>") == 20


def test_a_result_without_pairs_is_false():
    assert not hf.within([[0], [5]], max_distance=1)
    assert not hf.nearest([[0]], [[5]], max_distance=1)
    assert hf.within([[0], [5]], max_distance=5)


def test_a_table_keeps_a_pandas_index():
    points = pd.DataFrame({"x": [0, 9, 1]}, index=pd.Index(["a", "b", "c"], name="id"))
    pairs = hf.within(points, max_distance=1)
    assert pairs.to_frame(points).to_numpy().tolist() == [["a", 0, "c", 1, 1.0]]
    assert list(pairs.to_frame(points.reset_index(drop=True))) == ["left_x", "right_x", "score"]
