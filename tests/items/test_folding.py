"""`fold=True`, `Sounds`, functions as tokens, and the `exact` metric that they serve."""

from datetime import date

import numpy as np
import pytest

import howfar as hf


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("José ÑÚÑEZ", "jose nunez"),
        ("Søren Łukasz Æsir Straße", "soren lukasz aesir strasse"),
        ("Việt", "viet"),
        ("ΟΔΌΣ", "οδοσ"),
        ("中國銀行", "中国银行"),
        ("مُحَمَّد", "محمد"),
        ("أحمـد تبريز كتاب ١٢۳", "احمد تبریز کتاب 123"),
        ("ガス 한국 हिंदी", "ガス 한국 हिंदी"),
    ],
)
def test_folding(text, plain):
    assert hf.Chars(fold=True)(text) == plain


@pytest.mark.parametrize("kind", [hf.Chars, hf.NGrams, hf.WordGrams, hf.Words, hf.Sounds])
def test_every_tokeniser_folds(kind):
    assert hf.similarity("Zoë Müller", "ZOE MULLER", hf.Jaccard(tokens=kind(fold=True))) == 1


def test_sounds():
    # The United States National Archives' examples.
    assert hf.Sounds("soundex")("Tymczak Ashcraft Pfister 北京") == ["T522", "A261", "P236", "北京"]
    for code in ("metaphone", "nysiis"):
        metric = hf.Levenshtein(tokens=hf.Sounds(code))
        assert hf.paired(["Philip Knight"] * 2, ["Filip Night", "Filip Day"], metric).tolist() == [
            0,
            1,
        ]
    with pytest.raises(ValueError, match="soundex"):
        hf.Sounds("cologne")


def test_a_function_cuts_strings():
    texts = ["a,b,c", "c,a", None]
    assert hf.distance(*texts[:2], hf.Levenshtein(tokens=lambda text: text.split(","))) == 3
    index = hf.Index(texts, hf.Jaccard(tokens=lambda text: text.split(",")))
    assert index.nearest(["a,c,d"], k=2, similarity=True).scores.tolist() == [[2 / 3, 1 / 2]]
    with pytest.raises(TypeError, match="must give a list"):
        hf.distance("a", "b", hf.Jaccard(tokens=len))
    with pytest.raises(TypeError, match="tokens must be"):
        hf.Jaccard(tokens=hf.Words)


def test_exact_takes_any_values():
    left = [1, "a", date(2020, 1, 1), (1, 2), np.nan, "A"]
    right = [1.0, "b", date(2020, 1, 1), [1, 2], np.nan, "a"]
    np.testing.assert_equal(
        hf.paired(left, right, "exact", similarity=True), [1, 0, 1, 1, np.nan, 0]
    )


def test_a_records_column_may_have_a_threshold():
    rows = {"name": ["anna", "anne", "anna", "anna"], "sex": ["f", "f", "m", None]}
    metric = hf.Record({"name": "levenshtein", "sex": "exact"}, thresholds={"sex": 1})
    np.testing.assert_equal(
        hf.pairwise(rows, None, metric, similarity=True)[0], [1, 0.875, np.nan, 1]
    )
    found = hf.within(rows, None, metric, min_similarity=0.4)
    assert np.transpose(found[:2]).tolist() == [[0, 1], [0, 3], [1, 3], [2, 3]]
