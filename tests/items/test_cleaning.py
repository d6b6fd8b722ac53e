"""Cleaning and runs of words, against their definitions in regular expressions and plain Python."""

import random
import re
import unicodedata

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import howfar as hf

SIGN = re.compile(
    r"""( (?<![\w-])-(?=[$£¥₠-₿]?\.?\d) | (?<=\d)-(?![\w-]) | (?<![\w.])\.(?=\d)
        | (?<=\d)% | (?<=[a-z])\#(?!\w) )""",
    re.VERBOSE,
)


def cleaned(text):
    text = re.sub("[\u2010-\u2013\u2212]", "-", unicodedata.normalize("NFKC", text).casefold())
    parts = SIGN.split(text)
    parts[::2] = [
        "".join(" " if unicodedata.category(c)[0] == "P" else c for c in part)
        for part in parts[::2]
    ]
    return " ".join("".join(parts).split()) or None


def runs(text, n):
    words = text.split()
    return [" ".join(words[at : at + n]) for at in range(max(len(words) - n + 1, bool(words)))]


def test_cleaning():
    chance, letters = random.Random(0), "aZ5 \t-.%#$_,+" * 2 + "é€–−٣。\u3000中Ａ"
    texts = ["".join(chance.choices(letters, k=chance.randrange(9))) for _ in range(20_000)]
    assert hf.Chars(clean=True).cut_all(texts) == list(map(cleaned, texts))


@pytest.mark.parametrize("n", [1, 2, 3, 50])
def test_runs_of_words(n):
    chance, tokens = random.Random(n), hf.Words(n=n)
    texts = [" ".join(chance.choices(["a", "b", "ab", "é"], k=size % 9)) for size in range(60)]
    assert [tokens(text) for text in texts] == [runs(text, n) for text in texts]
    sets = [set(runs(text, n)) for text in texts]
    expected = [[len(a & b) / len(a | b) if a | b else 1 for b in sets] for a in sets]
    metric = hf.Jaccard(tokens=tokens)
    assert_array_equal(hf.pairwise(texts, texts, metric, similarity=True), expected)
    best = hf.Index(texts[20:], metric).nearest(texts, k=1, similarity=True).scores[:, 0]
    assert_array_equal(best, np.array(expected)[:, 20:].max(axis=1))


def test_a_pair_of_runs_scores_alike_among_any_others():
    chance = random.Random(0)
    texts = [" ".join(chance.choices("abcde", k=size + 1)) for size in range(40)]
    metric = hf.TfidfCosine(tokens=hf.Words(n=2)).fit(texts)
    alone = [metric.distance(a, b) for a, b in zip(texts, texts[::-1], strict=True)]
    assert_array_equal(hf.paired(texts, texts[::-1], metric), alone)


def test_runs_leave_stop_words_out_first():
    assert hf.Words(["the"], n=2, clean=True)("Feed the cat, now") == ["feed cat", "cat now"]
    with pytest.raises(ValueError, match="whole number"):
        hf.Words(n=0)


def test_members_are_equal_as_keys_are():
    nan = float("nan")
    a, b = [1, "1", (1, 2), nan, -1, float("nan")], [1.0, True, (1, 2), nan, -2, b"1"]
    assert hf.Jaccard().similarity(a, b) == len({*a} & {*b}) / len({*a, *b})
