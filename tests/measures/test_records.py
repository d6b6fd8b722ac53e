"""Rows of tables, compared column by column."""

import pickle
import random
from datetime import date, datetime
from decimal import Decimal
from math import nan

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_equal
from rapidfuzz.distance import JaroWinkler, Levenshtein

import howfar as hf
from tests.reference import check_nearest, check_within, every_score
from tests.specimens import both_units, mistyped, text

METRIC = hf.Record(
    {"name": "jaro_winkler", "city": "levenshtein", "age": "manhattan"}, weights={"name": 2.5}
)


def people(count, blanks=0.15):
    chance = random.Random(0)
    names, cities = ([text(9, chance, "abcdefghij") for _ in range(n)] for n in (count // 3, 9))
    rows = [
        {
            "name": mistyped(chance.choice(names), chance, "abc", 1),
            "city": chance.choice(cities),
            "age": chance.randint(20, 29),
        }
        for _ in range(count)
    ]
    return [
        {key: None if chance.random() < blanks else cell for key, cell in row.items()}
        for row in rows
    ]


def true_similarity(a, b):
    ways = {
        "name": (2.5, lambda x, y: JaroWinkler.similarity(x, y)),
        "city": (1, Levenshtein.normalized_similarity),
        "age": (1, lambda x, y: 1 / (1 + abs(x - y))),
    }
    shared = [
        (w, score(a[key], b[key]))
        for key, (w, score) in ways.items()
        if None not in (a[key], b[key])
    ]
    total = sum(weight for weight, _ in shared)
    return sum(w * s for w, s in shared) / total if total >= 4.5 / 2 else nan


@pytest.mark.usefixtures("small_tiles")
@pytest.mark.parametrize(
    "table", [list, pd.DataFrame, pl.DataFrame, lambda rows: pd.DataFrame(rows).to_dict("list")]
)
def test_the_similarity_is_the_weighted_mean_of_the_shared_columns(table):
    rows = people(40)
    expected = [[true_similarity(a, b) for b in rows] for a in rows]
    assert_allclose(hf.pairwise(table(rows), metric=METRIC, similarity=True), expected, atol=1e-10)
    assert_equal(
        hf.paired(table(rows), rows, METRIC), [nan if row["name"] is None else 0 for row in rows]
    )


@both_units
@pytest.mark.parametrize("blanks", [0, 0.15])
@pytest.mark.parametrize("filters", ["any column", "one column"], indirect=True)
@pytest.mark.slow
def test_searches_are_exact_through_each_cover(small_tiles, filters, blanks, similarity):
    rows = people(75, blanks)
    scores = every_score(METRIC, rows, rows, similarity)
    threshold = np.nanquantile(scores, 0.97 if similarity else 0.03, method="nearest")
    for right in (rows, None):
        check_within(scores, rows, right, METRIC, threshold, similarity)
        check_nearest(scores, rows, right, METRIC, 3, similarity, threshold)


def test_columns_are_fitted_indexed_and_pickled():
    table = pd.DataFrame(
        {"title": ["red apple", "green pear", "red pear"], "x": [0, 3, 1], "y": [0, 4, 1]}
    )
    metric = hf.Record({"title": "tfidf_cosine", ("x", "y"): "euclidean"})
    with pytest.raises(ValueError, match="fit"):
        metric.distance(table.iloc[0], table.iloc[1])
    fitted = pickle.loads(pickle.dumps(metric.fit(table)))
    assert fitted == metric.fit(table)
    assert fitted.similarity(table.iloc[0], table.iloc[1]) == pytest.approx(1 / 6 / 2, abs=0.05)
    assert_equal(
        tuple(hf.Index(table, metric).nearest(table[:2])),
        tuple(hf.nearest(table[:2], table, fitted)),
    )


def test_columns_that_all_meet_a_threshold_meet_it_together():
    metric = hf.Record(dict.fromkeys("abc", "levenshtein"), {"a": 0.7, "b": 1 / 3})
    assert (
        metric.similarity(dict.fromkeys("abc", "abcdefghij"), dict.fromkeys("abc", "abcdefg"))
        == 0.7
    )


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="no column 'city'"):
        hf.pairwise(pd.DataFrame({"name": ["a"], "town": ["b"]}), metric=METRIC)
    with pytest.raises(ValueError, match="'nmae'"):
        hf.Record({"name": "jaro"}, {"nmae": 2})
    with pytest.raises(TypeError, match="needs a frame"):
        hf.pairwise(["a", "b"], metric=METRIC)


def test_dates_decimals_and_flags():
    table = {
        "day": [date(2020, 1, 1), datetime(2020, 1, 4)],
        "price": [Decimal(1), None],
        "flag": [np.True_, np.False_],
    }
    metric = hf.Record({"day": "euclidean", "price": "euclidean", "flag": "hamming"})
    assert hf.pairwise(table, metric=metric, similarity=True)[0, 1] == (1 / 4 + 0) / 2
    with pytest.raises(TypeError, match="column 'day'"):
        hf.pairwise(table, metric=hf.Record({"day": "jaro"}))
