"""Sequences as people have them, tokens, thresholds and long texts."""

import random
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from rapidfuzz.distance import Indel, Levenshtein
from scipy.spatial.distance import cdist

import howfar as hf
from tests import oracle
from tests.reference import check_within
from tests.specimens import both_units, every_sequence_metric, mistyped, text

TEXTS = ["kitten", None, "", "sitting", "𠮷田 café"]
EXPECTED = [[oracle.scores(hf.Levenshtein(), a, b)[0] for b in TEXTS] for a in TEXTS]


def replacing_none(missing):
    return [missing if each is None else each for each in TEXTS]


FORMS = {
    "list": TEXTS,
    "NaN": replacing_none(np.nan),
    "pd.NA": replacing_none(pd.NA),
    "token lists": [each and list(each) for each in TEXTS],
    "object array": np.array(TEXTS, object),
    "StringDType": np.array(TEXTS, np.dtypes.StringDType(na_object=None)),
    "pandas": pd.Series(TEXTS, index=[9, 8, 7, 6, 5]),
    "pandas index": pd.Index(TEXTS),
    "pandas objects": pd.Series(TEXTS, dtype=object),
    "pandas arrow": pd.Series(TEXTS, dtype=pd.ArrowDtype(pa.string())),
    "pandas categories": pd.Series(TEXTS, dtype="category"),
    "pandas frame": pd.DataFrame({"name": TEXTS}),
    "polars": pl.Series(TEXTS),
    "polars categories": pl.Series(TEXTS, dtype=pl.Categorical),
    "arrow slice": pa.array(["ahead", *TEXTS, "behind"], pa.large_string())[1:-1],
    "arrow chunks": pa.chunked_array([TEXTS[:2], TEXTS[2:]]),
    "arrow views": pa.array(TEXTS, pa.string_view()),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_matrix(form):
    for other in (None, TEXTS, FORMS["polars"]):
        assert_array_equal(hf.pairwise(FORMS[form], other, "levenshtein"), EXPECTED)


def test_arrays_of_strings_bytes_and_numbers():
    for items in (np.array(["ab", "abcd"]), np.array([b"ab", b"abcd"]), np.array([[1, 2], [3, 4]])):
        assert hf.pairwise(items, metric="levenshtein", condensed=True).tolist() == [2]


@pytest.mark.parametrize("name", ["hamming", "levenshtein", "token_set", "jaccard", "tfidf_cosine"])
def test_an_iterator_is_read_once(name):
    assert_array_equal(hf.pairwise(iter(["a", "b"]), metric=name), [[0, 1], [1, 0]])


def test_tokens_are_compared_by_equality_not_by_hash():
    assert hash(-1) == hash(-2)
    assert hf.distance([-1, (1, 2), 1.0], [-2, (1, 2), 1], "levenshtein") == 1


def test_characters_bytes_and_cleaning():
    a, b = "艾伦 图灵传", "艾伦•图灵传"
    assert hf.distance(a, b, "levenshtein") == 1
    assert hf.distance(a.encode(), b.encode(), "levenshtein") == 3
    assert hf.Levenshtein(tokens=hf.Chars(clean=True)).distance(a, b) == 0


@pytest.mark.parametrize(
    ("tokens", "given", "expected"),
    [
        (hf.Chars(clean=True), " Ｓtraße,\tN°1! ", list("strasse n°1")),
        (hf.Chars(clean=True), "हिन्दी", list("हिन्दी")),
        (hf.Chars(clean=True, ignore="- "), "E-mail, me", list("emailme")),
        (hf.Chars(graphemes=True), "e\u0301👩‍👩‍👧🇯🇵", ["e\u0301", "👩‍👩‍👧", "🇯🇵"]),
        (hf.NGrams(2), "abc", ["ab", "bc"]),
        (hf.NGrams(4), "abc", ["abc"]),
        (hf.NGrams(2), "", []),
        (hf.Words(), " C++ isn't\u3000e-mail ", ["C++", "isn't", "e-mail"]),
        (hf.Words(["The"], clean=True), "THE cat, the hat", ["cat", "hat"]),
        (hf.Words(["的"]), "我的朋友，喜欢北京 a-b", ["我的", "朋友", "喜欢", "北京", "a-b"]),
        (hf.Words(language="ja"), "私は学生です。\ud800", ["私", "は", "学生", "です", "\ud800"]),
    ],
)
def test_cutting(tokens, given, expected):
    assert list(tokens(given)) == expected
    assert hf.Levenshtein(tokens=tokens).distance(given, expected) == 0


def test_text_that_cleaning_empties_is_missing():
    assert np.isnan(hf.Jaro(tokens=hf.Chars(clean=True)).similarity("?!", "..."))


def test_the_missing_segmenter_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "icu4py.breakers", None)
    assert hf.Words()("no need") == ["no", "need"]
    with pytest.raises(ImportError, match="cjk"):
        hf.Words()("北京大学")


def test_the_token_scorers_take_words_from_anywhere():
    assert hf.TokenSort(tokens=hf.Words()).similarity("北京大学", "大学北京") == 1
    assert hf.similarity(["b", "a"], "a\u2003b", "token_sort") == 1
    assert hf.similarity("à b".encode(), "b à".encode(), "token_set") == 1  # à ends in byte 0xA0


def test_hamming_on_vectors_tokens_and_frames():
    rows = np.random.default_rng(0).integers(0, 3, (300, 9))
    for form in (
        rows,
        rows.astype(np.float32),
        rows.tolist(),
        rows + 2**60,
        pd.DataFrame(rows).astype(str),
    ):
        assert_array_equal(
            hf.pairwise(form, metric="hamming"), np.round(cdist(rows, rows, "hamming") * 9)
        )
    assert hf.similarity([1, 2, 3, 4, 5], [1, 2, 3, 4, 0], "hamming") == 0.8
    assert np.isnan(hf.distance(np.array([1, np.nan]), np.array([1.0, 2]), "hamming"))
    assert hf.paired(["ab", "abc"], ["ax", "abc"], "hamming").tolist() == [1, 0]


@every_sequence_metric
@both_units
@pytest.mark.usefixtures("small_tiles")
def test_scores_are_correctly_rounded_and_pass_their_own_threshold(specimen, similarity):
    items = specimen.items(26, seed=3)
    metric = specimen.metric_for(items)
    truth = np.array([[oracle.scores(metric, a, b)[similarity] for b in items] for a in items])
    assert_array_equal(hf.pairwise(items, metric=metric, similarity=similarity), truth)
    for threshold in np.unique(truth[~np.isnan(truth)]):
        check_within(truth, items, None, metric, threshold, similarity)


def test_every_levenshtein_similarity_passes_itself_as_a_threshold():
    for length in range(1, 80):
        items = ["b" * edits + "a" * (length - edits) for edits in range(length + 1)]
        for edits in range(length + 1):
            found = hf.within(
                items[:1], items, "levenshtein", min_similarity=(length - edits) / length
            )
            assert len(found.right) == edits + 1


@pytest.mark.parametrize(("name", "peer"), [("levenshtein", Levenshtein), ("indel", Indel)])
@pytest.mark.parametrize("typos", [50, 3000, 40_000])
def test_long_texts_through_widening_bands(name, peer, typos):
    chance = random.Random(typos)
    a = text(40_000, chance)
    b = mistyped(a[700:] + a[:500], chance, edits=typos)
    assert hf.distance(a, b, name) == peer.distance(a, b)


LONG = """
import os, random, signal, threading, time, tracemalloc, howfar as hf
letters = [chr(0x4E00 + n) for n in range(5000)]
a, b = ("".join(random.choices(letters, k=1_000_000)) for _ in "ab")
"""


def test_a_million_characters_take_linear_memory(python):
    code = """
hf.distance(a[:999], b[:999], "levenshtein")
tracemalloc.start()
print(hf.distance(a, "x" + a[:-1], "levenshtein"), tracemalloc.get_traced_memory()[1] < 100e6)
"""
    assert python("-c", LONG + code) == "2 True"


@pytest.mark.parametrize(
    "call",
    [
        "hf.distance(a, b, 'levenshtein')",
        "hf.distance(a, b, 'partial_ratio')",
        "hf.distance(a, b, 'smith_waterman')",
        "hf.distance(*(list(map(ord, each[:500_000])) for each in (a, b)), 'dtw')",
        "len(hf.edits(a, b, 'needleman_wunsch'))",
        "len(hf.find(a[:len(a) // 4], b, len(a) // 8).start)",
        "hf.paired([a] * 4, [b] * 4, 'damerau_levenshtein', workers=2)",
    ],
)
def test_ctrl_c_stops_one_huge_pair(python, call):
    code = f"""
work = lambda a, b: {call}
work(a[:3000], b[:3000])
threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
try:
    work(a, b)
    print("finished")
except KeyboardInterrupt:
    print("stopped", threading.active_count(), work(a[:9], a[:9]))
"""
    assert python("-c", LONG + code).startswith("stopped 1")


MISTAKES = {
    r"Write \[x\]": lambda: hf.nearest("word", ["words"], "jaro"),
    "not int values such as 7": lambda: hf.pairwise(["a", 7], metric="levenshtein"),
    "not set values": lambda: hf.distance({1}, {2}, "levenshtein"),
    "must be hashable": lambda: hf.distance([[1]], [[2]], "levenshtein"),
    "strings and bytes": lambda: hf.distance("a", b"a", "levenshtein"),
    "one column": lambda: hf.pairwise(pd.DataFrame({"a": ["x"], "b": ["y"]}), metric="jaro"),
    "these have 2 and 3": lambda: hf.pairwise(["ab", "abc"] * 200, metric="hamming"),
    "these have 1 and 2": lambda: hf.distance([1], [1, 2], "hamming"),
    "tokens must be Chars": lambda: hf.Levenshtein(tokens="words"),
    "Decode the bytes": lambda: hf.Indel(tokens=hf.Words()).distance(b"a", b"b"),
    "tokens must be strings": lambda: hf.distance([1], [2], "token_sort"),
    "n must be": lambda: hf.NGrams(0),
    "list of words": lambda: hf.Words("the"),
    "no edits": lambda: hf.edits(None, "a"),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(message):
    with pytest.raises((ValueError, TypeError), match=message):
        MISTAKES[message]()
