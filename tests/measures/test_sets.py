"""Sets in every form, TF-IDF, and what is refused as ambiguous."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.feature_extraction.text import TfidfVectorizer

import howfar as hf
from tests import oracle
from tests.reference import check_nearest, check_within, threshold_on_a_score
from tests.specimens import both_units, every_set_metric

CHANCE = np.random.default_rng(0)
ROWS = CHANCE.random((300, 21)) < np.linspace(0, 0.6, 300)[:, None]
SETS = [set(np.flatnonzero(row).tolist()) for row in ROWS]
FORMS = {
    "sets": SETS,
    "lists with repeats": [[*members, *members] for members in SETS],
    "strings": ["".join(chr(0x4E00 + n) for n in members) for members in SETS],
    "column of lists": pl.Series(
        [[f"tag {n}" for n in members] for members in SETS], dtype=pl.List(pl.String)
    ),
    "boolean lists": ROWS.tolist(),
    "booleans": ROWS,
    "0 and 1": ROWS.astype(np.float32),
    "frame": pd.DataFrame(ROWS),
    "sparse counts": sparse.csr_array(ROWS * 3),
    "bits": hf.Bits(np.packbits(ROWS, axis=1)),
    "bits from bytes": hf.Bits([row.tobytes() for row in np.packbits(ROWS, axis=1)]),
}


@every_set_metric
@both_units
@pytest.mark.usefixtures("small_tiles")
def test_every_form_gives_the_correctly_rounded_ratio(specimen, similarity, subtests):
    metric = specimen.metric_for(SETS)
    truth = np.array([[oracle.scores(metric, a, b)[similarity] for b in SETS] for a in SETS[:40]])
    for name, form in FORMS.items():
        with subtests.test(name):
            assert_array_equal(
                hf.pairwise(form, metric=metric, similarity=similarity)[:40], truth, strict=True
            )
            check_nearest(truth, form[:40], form, metric, 5, similarity)
            check_within(
                truth, form[:40], form, metric, threshold_on_a_score(truth, similarity), similarity
            )


def test_indicator_forms_mix_and_agree_with_scipy():
    forms = [FORMS[name] for name in ("booleans", "bits")]
    for left, right in [forms, (FORMS["sparse counts"], ROWS), (forms[1], forms[1])]:
        assert_allclose(hf.pairwise(left, right, "jaccard"), cdist(ROWS, ROWS, "jaccard"))
    assert_allclose(hf.pairwise(FORMS["bits"], metric="tanimoto"), cdist(ROWS, ROWS, "jaccard"))
    assert_allclose(
        hf.pairwise(FORMS["bits"], metric="cosine"), hf.pairwise(ROWS, metric="cosine"), atol=1e-12
    )


@pytest.mark.parametrize("form", ["booleans", "sparse counts", "bits", "sets"])
def test_one_pair(form):
    a, b = FORMS[form][200], FORMS[form][201]
    assert hf.similarity(a, b, "jaccard") == len(SETS[200] & SETS[201]) / len(SETS[200] | SETS[201])


def test_nan_makes_an_indicator_row_missing():
    rows = np.array([[1, np.nan], [1, 0]])
    for form in (rows, sparse.csr_array(rows)):
        assert_array_equal(hf.pairwise(form, metric="overlap"), [[np.nan, np.nan], [np.nan, 0]])


def test_tokens():
    assert (
        hf.Jaccard(tokens=hf.Words(clean=True)).similarity("The cat, the hat", "the hat") == 2 / 3
    )
    assert hf.Dice(tokens=hf.NGrams(2)).similarity("night", "nacht") == 0.25
    assert hf.WordGrams()("ab東京都c 山") == [" ab", "ab ", "東京", "京都", " c ", "山"]


TEXTS = ["a query optimizer", "query optimization", "the the data base", "databases", "x"]


@pytest.mark.parametrize(
    ("tokens", "options"),
    [
        ({}, {"analyzer": "char_wb", "ngram_range": (3, 3)}),
        ({"tokens": hf.Words()}, {"analyzer": str.split}),
    ],
)
def test_tfidf_agrees_with_scikit_learn(tokens, options):
    weights = TfidfVectorizer(**options).fit_transform(TEXTS)
    found = hf.pairwise(TEXTS, metric=hf.TfidfCosine(**tokens), similarity=True)
    assert_allclose(found, (weights @ weights.T).toarray(), atol=1e-14)


def test_tfidf_is_fitted_on_the_items_alone():
    queries = ["Query-Optimizers!", "zebra base"]
    fitted = hf.TfidfCosine().fit(TEXTS)
    assert_array_equal(
        hf.pairwise(queries, TEXTS, "tfidf_cosine"), hf.pairwise(queries, TEXTS, fitted)
    )
    assert fitted.distance(queries[1], TEXTS[2]) == pytest.approx(
        oracle.scores(fitted, queries[1], TEXTS[2], TEXTS)[0]
    )
    assert fitted != hf.TfidfCosine().fit(TEXTS[1:])


MISTAKES = {
    r"\{0, 1\}.*\[True, False\]": lambda: hf.pairwise([[1, 0, 1], [0, 0, 1]], metric="jaccard"),
    r"set\(row\).*rows != 0": lambda: hf.pairwise(np.array([[1, 2], [3, 0]]), metric="dice"),
    "members and the other indicator": lambda: hf.pairwise(SETS, ROWS, "jaccard"),
    "these have 21 and 5": lambda: hf.pairwise(ROWS, ROWS[:, :5], "jaccard"),
    "these have 24 and 8": lambda: hf.pairwise(FORMS["bits"], hf.Bits(b"a"), "hamming"),
    "packbits": lambda: hf.Bits(ROWS),
    "does not compare Bits": lambda: hf.pairwise(FORMS["bits"]),
    "one item on each side": lambda: hf.distance(FORMS["bits"], FORMS["bits"], "jaccard"),
    "alpha must be": lambda: hf.Tversky(alpha=-1),
    r"TfidfCosine\(\).fit": lambda: hf.distance("a", "b", "tfidf_cosine"),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(message):
    with pytest.raises((ValueError, TypeError), match=message):
        MISTAKES[message]()


def test_arrays_of_unequal_lengths_hold_members():
    baskets = [np.array([1, 2]), np.array([2])]
    assert hf.pairwise(baskets, metric="jaccard").tolist() == [[0, 0.5], [0.5, 0]]
