"""An index reads float16 and bfloat16 where they lie, and gives what their exact values give."""

import ml_dtypes
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_equal

import howfar as hf
from tests.operations.test_index import check
from tests.specimens import each_sketch, every_vector_metric

both_halves = pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])


def held_as(index):
    return index._state.segments[0].items.prepared.packed.rows.dtype


@every_vector_metric
@pytest.mark.parametrize("way", ["no_shortcuts", "small_tiles", "filters"])
def test_every_metric(specimen, way, request):
    request.getfixturevalue(way)
    dtype = np.float16 if way == "filters" else ml_dtypes.bfloat16
    items, queries = specimen.items(130, 2).astype(dtype), specimen.items(40, 1)
    index = hf.Index(items, specimen.metric_for(items))
    for count in (1, 40):
        check(index, queries[:count], items.astype(float), range(130))


@both_halves
@each_sketch
@pytest.mark.slow
def test_sketches(filters, dtype):
    rows = np.random.default_rng(0).normal(size=(700, 101)).astype(dtype)
    for metric in ("cosine", "inner_product"):
        check(hf.Index(rows, metric), rows[:9], rows.astype(float), range(700))


@both_halves
def test_the_tree(filters, dtype):
    rows = np.random.default_rng(0).normal(size=(700, 3)).astype(dtype)
    check(hf.Index(rows), rows[:9], rows.astype(float), range(700))
    assert filters()[-1] == "tree"


RANDOM = np.random.default_rng(0).random((6, 4)).astype(np.float16)


@pytest.mark.parametrize(
    "hold",
    [
        list,
        np.asfortranarray,
        pd.DataFrame,
        lambda rows: pd.Series(list(rows)),
        pl.Series,
        lambda rows: pl.DataFrame(rows, orient="row"),
        lambda rows: pl.DataFrame({"vector": rows}),
        lambda rows: pa.FixedSizeListArray.from_arrays(rows.ravel(), 4),
    ],
)
@pytest.mark.parametrize("rows", [RANDOM, (RANDOM * 99).astype(np.int8)], ids=["halves", "bytes"])
def test_each_library_keeps_the_type(hold, rows):
    index = hf.Index(hold(rows))
    assert held_as(index) == rows.dtype
    assert_equal(tuple(index.nearest(rows)), tuple(hf.nearest(rows, rows)))


def test_tensors_keep_the_type():
    torch = pytest.importorskip("torch")
    for dtype in (torch.float16, torch.bfloat16):
        rows = torch.rand((6, 4), requires_grad=True).to(dtype)
        index = hf.Index(rows)
        assert f"torch.{held_as(index)}" == str(dtype)
        assert_equal(tuple(index.nearest(rows)), tuple(hf.nearest(rows, rows)))
