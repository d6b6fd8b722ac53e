"""Wasserstein, Hausdorff and Gower, against SciPy and the `gower` package."""

from datetime import date

import gower
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial.distance import directed_hausdorff
from scipy.stats import wasserstein_distance

import howfar as hf


def every_pair(score, items):
    return [[score(a, b) for b in items] for a in items]


def test_samples():
    chance = np.random.default_rng(0)
    samples = [chance.normal(size=size).round(1) for size in (1, 2, 15, 16, 16, 17, 33, 33, 3000)]
    before = [sample.copy() for sample in samples]
    found = hf.pairwise(samples, metric="wasserstein")
    assert_allclose(found, every_pair(wasserstein_distance, samples), rtol=1e-12)
    np.testing.assert_equal(samples, before)


@pytest.mark.parametrize("form", [np.asarray, csr_array, np.float32])
def test_histograms(form):
    chance = np.random.default_rng(0)
    at, counts = chance.normal(size=20), chance.integers(4, size=(12, 20))
    truth = every_pair(lambda a, b: wasserstein_distance(at, at, a, b), counts)
    assert_allclose(hf.pairwise(form(counts), metric=hf.Wasserstein(at)), truth, atol=1e-12)
    assert np.isnan(hf.Wasserstein([0, 1]).distance([2, -1], [1, 1]))


@pytest.mark.parametrize("channels", [1, 3])
def test_sets_of_points(channels):
    chance = np.random.default_rng(0)
    sets = [chance.normal(size=(size, channels)) for size in (1, 2, 6, 16, 17, 32, 33, 210, 2000)]
    one_way = np.array(every_pair(lambda a, b: directed_hausdorff(a, b)[0], sets))
    assert_allclose(
        hf.pairwise(sets, metric="hausdorff"), np.maximum(one_way, one_way.T), rtol=1e-12
    )
    assert hf.distance({(0, 0), (3, 4)}, {(0, 0)}, "hausdorff") == 5


PEOPLE = {
    "income": [30_000.0, 31_000, 80_000, 55_000, 42_000],
    "city": ["Leeds", "York", "Leeds", "北京", "York"],
    "children": [0, 2, 1, 4, 0],
    "owner": [True, False, True, True, False],
}


@pytest.mark.parametrize(
    "form",
    [
        dict,
        pd.DataFrame,
        pl.DataFrame,
        lambda table: pl.DataFrame(table).to_arrow(),
        lambda table: pl.DataFrame(table).to_dicts(),
        lambda table: pl.DataFrame(table).rows(),
        lambda table: pd.DataFrame(table).to_numpy(object),
    ],
)
def test_mixed_rows(form, tmp_path):
    weights, cells = np.array([3, 1, 2, 0.5]), pd.DataFrame(PEOPLE).to_numpy(object)
    truth = gower.gower_matrix(cells, weight=weights, cat_features=[False, True, False, True])
    assert_allclose(hf.pairwise(form(PEOPLE), metric=hf.Gower(weights)), truth, atol=1e-6)
    index = hf.Index(form(PEOPLE), hf.Gower(weights))
    index.add(form(PEOPLE))
    index.save(tmp_path / "people")
    found = hf.Index.open(tmp_path / "people").nearest(form(PEOPLE), k=4)
    assert_allclose(found.scores, np.sort(truth)[:, [0, 0, 1, 1]], atol=1e-6)


def test_what_is_missing_or_beyond_the_range():
    metric = hf.Gower({"income": 3}).fit(PEOPLE)
    assert metric({"income": 30_000, "city": "Hull"}, {"city": "Bath", "income": 40_000}) == 0.4
    assert metric({"income": 0, "city": " "}, {"income": 1e9, "city": "York"}) == 1
    assert np.isnan(metric({"income": 1}, {"city": "York"}))
    frame = pd.DataFrame(PEOPLE)
    assert metric(frame.iloc[0], frame.iloc[1, ::-1]) == hf.pairwise(frame, metric=metric)[0, 1]


def test_dates_are_quantities_and_declared_categories_are_not():
    days = [date(2020, 1, 1), date(2020, 1, 2), date(2020, 1, 5)]
    for column in (days, pd.to_datetime(days), np.array(days, "M8[ns]"), pl.Series(days)):
        assert_array_equal(hf.pairwise(column, metric="gower")[0], [0, 0.25, 1])
    codes = pd.Series([1, 2, 5], dtype="category")
    for table in (codes, codes.to_frame("code")):
        assert_array_equal(hf.pairwise(table, metric="gower")[0], [0, 1, 1])


def test_a_record_scales_a_column_from_the_data():
    record = hf.Record({"income": "gower", "city": "exact"}, {"city": 0})
    assert hf.pairwise(PEOPLE, metric=record, similarity=True)[0, 1] == 0.98
    assert hf.Index(PEOPLE, record).nearest([{"income": 79_000}], k=1).indices == [[2]]


MISTAKES = {
    "not of points": lambda: hf.distance([[1, 2]], [[3, 4]], "wasserstein"),
    "positions for 2 columns": lambda: hf.Wasserstein([0, 1]).distance([1, 2, 3], [1, 2, 3]),
    r"Gower\(\).fit": lambda: hf.distance((1, "a"), (2, "b"), "gower"),
    "weights names 'age'": lambda: hf.pairwise(PEOPLE, metric=hf.Gower({"age": 2})),
    "must not be negative": lambda: hf.Gower({"age": -2}),
    "fitted on numbers": lambda: hf.pairwise([{"income": "high"}], PEOPLE, hf.Gower().fit(PEOPLE)),
    "only one of them has": lambda: hf.pairwise({"age": [1]}, PEOPLE, "gower"),
    "one length": lambda: hf.pairwise([(1, "a"), (2,)], metric="gower"),
    "holds a list": lambda: hf.pairwise({"a": [[1], [2]]}, metric="gower"),
    "dense table": lambda: hf.pairwise(csr_array(np.eye(2)), metric="gower"),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_mistakes(message):
    with pytest.raises((TypeError, ValueError), match=message):
        MISTAKES[message]()
