"""Files of index format 1 open, whole. `built` made those in `indexes/`, which never change."""

import datetime as dt
from pathlib import Path

import ml_dtypes
import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_equal
from scipy import sparse

import howfar as hf

NUMBERS = np.arange(60).reshape(12, 5) ** 2 % 17 - 6
NAMES = ["Café Olé", "Hotel Central", "北京烤鸭店", "Central Hotel", None, "Hôtel du Nord"] * 2
PEOPLE = {"name": NAMES, "born": [dt.date(1990, 1, 1 + n) for n in range(12)]}
KEYS = [("x", n % 2) for n in range(12)]
CASES = {
    "halves": (NUMBERS.astype(ml_dtypes.bfloat16), "inner_product"),
    "frame": (pl.DataFrame(NUMBERS, list("abcde"), orient="row"), "mahalanobis"),
    "sparse": (sparse.csr_array(NUMBERS.clip(0)), "adjusted_cosine"),
    "bits": (hf.Bits(NUMBERS.astype(np.uint8)), "hamming"),
    "texts": (NAMES, hf.TfidfCosine(tokens=hf.NGrams(2, fold=True))),
    "records": (pl.DataFrame(PEOPLE), hf.Record({"name": "jaro", "born": "manhattan"})),
}


def built(name):
    items, metric = CASES[name]
    index = hf.Index(items[:10], metric, by=KEYS[:10])
    index.add(items[10:], by=KEYS[10:])
    index.remove([1, 11])
    return index


@pytest.mark.parametrize("name", CASES)
def test_it_is_the_index_that_was_saved(name):
    opened, fresh = (
        hf.Index.open(Path(__file__).with_name("indexes") / f"{name}.index"),
        built(name),
    )
    items, _ = CASES[name]
    assert (len(opened), repr(opened.metric)) == (10, repr(fresh.metric))
    for by in (None, KEYS):
        found, expected = (index.nearest(items, 4, by=by) for index in (opened, fresh))
        assert_equal(found.indices, expected.indices)
        np.testing.assert_allclose(found.scores, expected.scores, 1e-9, 1e-12)
    assert opened.add(items[:1], by=KEYS[:1]) == 12
