"""`compat.rapidfuzz` against RapidFuzz itself."""

import pickle
import random
from functools import wraps
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import rapidfuzz
from numpy.testing import assert_allclose, assert_array_equal
from rapidfuzz.distance import Jaro, Levenshtein, Prefix

from howfar.compat.rapidfuzz import fuzz, process, utils
from howfar.compat.rapidfuzz.percentages import PERCENTAGES
from howfar.compat.rapidfuzz.scorers import scorer_for
from tests.specimens import mistyped, text

pytestmark = pytest.mark.xdist_group("wratio")
_chance = random.Random(0)
TEXTS = [text(_chance.choice([0, 1, 3, 5, 8, 12, 20, 70]), _chance, "aab中  ") for _ in range(150)]


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[] if n == "ratio" else pytest.mark.slow) for n in PERCENTAGES]
)
def test_every_scorer_to_the_last_bit(name):
    theirs = getattr(rapidfuzz.fuzz, name)
    expected = [[theirs(a, b) for b in TEXTS] for a in TEXTS]
    assert_array_equal(process.cdist(TEXTS, TEXTS[:], scorer=theirs, dtype=float), expected)
    assert (
        scorer_for(theirs, None).metric is scorer_for(getattr(fuzz, name), None).metric is not None
    )


@pytest.mark.parametrize(
    ("a", "b", "options"),
    [
        ("cat", "cart", {"score_cutoff": 600 / 7}),
        ("cat", "cart", {"score_cutoff": 86}),
        (None, "cat", {"processor": str.lower}),
        (np.nan, np.nan, {}),
        (b"caf\xe9", "café", {}),
        (["c", 97, "word", (1, 2)], ["c", "a", (1, 2)], {}),
        ("A.b", "a b", {"processor": utils.default_process}),
    ],
)
def test_one_pair(a, b, options):
    ours = pickle.loads(pickle.dumps(fuzz.ratio))
    assert ours(a, b, **options) == rapidfuzz.fuzz.ratio(a, b, **options)


@wraps(rapidfuzz.fuzz.ratio)
def by_length(a, b, **options):
    return len(b)


RATIO = {"scorer": rapidfuzz.fuzz.ratio}
OPTIONS = [
    RATIO,
    RATIO | {"score_cutoff": 50, "processor": rapidfuzz.utils.default_process},
    {"scorer": Levenshtein.distance, "score_cutoff": 4},
    {"scorer": Levenshtein.distance, "scorer_kwargs": {"weights": (1, 1, 2)}},
    {"scorer": Prefix.similarity},
    {"scorer": Levenshtein.normalized_distance, "score_cutoff": 0.5},
    {"scorer": by_length},
]


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("form", [list, iter, pd.Series, lambda items: dict(enumerate(items, 7))])
def test_searches(options, form):
    choices = [None, *TEXTS, np.nan]
    for query in ("ab a中", None):
        for name, more in [("extract", {}), ("extract", {"limit": None}), ("extractOne", {})]:
            ours, theirs = (getattr(module, name) for module in (process, rapidfuzz.process))
            expected = theirs(query, form(choices), **options, **more)
            assert ours(query, form(choices), **options, **more) == expected
        expected = list(rapidfuzz.process.extract_iter(query, form(choices), **options))
        assert list(process.extract_iter(query, form(choices), **options)) == expected


@pytest.mark.parametrize(
    "options", [*OPTIONS, {"scorer": Jaro.distance}, RATIO | {"dtype": "u1", "score_multiplier": 2}]
)
@pytest.mark.parametrize("name", ["cdist", "cpdist"])
def test_matrices(name, options):
    items = [*TEXTS[:40], *[None] * (options["scorer"] is RATIO["scorer"])]
    for other in (items, items[::-1]):
        expected = getattr(rapidfuzz.process, name)(items, other, **options)
        assert_allclose(
            getattr(process, name)(items, other, **options), expected, 1e-6, strict=True
        )


def test_the_default_processor():
    samples = ["", " A_b-C! ", "İΣ ß²", "北京，大学。", b"Caf\xc9", *map(chr, range(0x300))]
    assert list(map(utils.default_process, samples)) == list(
        map(rapidfuzz.utils.default_process, samples)
    )


def test_mistakes():
    with pytest.raises(TypeError, match="not 1"):
        process.extract("a", [1])
    with pytest.raises(ValueError, match="2 queries, but 1"):
        process.cpdist("ab", "a")
    with pytest.raises(ValueError, match="None"):
        process.cdist(["a"], [None], scorer=Levenshtein.distance)


@pytest.mark.parametrize(
    "options", [RATIO, {"scorer": Levenshtein.distance}, {"scorer": by_length}]
)
def test_a_matcher(options):
    ours, theirs = (
        module.Matcher([None, *TEXTS], **options) for module in (process, rapidfuzz.process)
    )
    searches = {"topk": {"k": 3}, "best": {}, "within": {"score_cutoff": 5}}
    for name, more in searches.items():
        for asked in ({"queries": ["ab a", None]}, {"exclude_self": True}):
            found, expected = (getattr(each, name)(**asked, **more) for each in (ours, theirs))
            np.testing.assert_equal(tuple(found), tuple(expected))


@pytest.mark.slow
def test_an_alignment_has_its_score():
    for a, b in pairwise(TEXTS):
        score, a_start, a_end, b_start, b_end = fuzz.partial_ratio_alignment(a, b)
        assert score == rapidfuzz.fuzz.partial_ratio(a, b)
        assert not score or score == rapidfuzz.fuzz.ratio(a[a_start:a_end], b[b_start:b_end])


@pytest.mark.slow
def test_long_texts_have_room_for_their_sorted_words():
    items = [text(length, random.Random(length), "abcdefgh ") for length in (900, 5000, 5001)]
    items.append(items[1].translate(str.maketrans("abcdefgh", "stuvwxyz")) * 2)
    expected = rapidfuzz.process.cdist(items, items, scorer=rapidfuzz.fuzz.WRatio)
    assert_array_equal(process.cdist(items, items, scorer=fuzz.WRatio), expected)


@pytest.mark.parametrize("odd", ["", "a\0b", "\ud800", None])
@pytest.mark.parametrize(
    "form",
    [list, lambda items: pd.Series(items, dtype=object), lambda items: dict(enumerate(items, 5))],
)
def test_choices_are_processed_as_rapidfuzz_does(form, odd):
    choices = form(["Fish & Chips!", " É_té, ΟΔΟ-2 ", "\t", odd, "東京・タワー", "line\nbreak"])
    for query in ("fish chips", "été οδο", "東京 タワー"):
        options = {"scorer": rapidfuzz.fuzz.ratio, "limit": None}
        assert process.extract(query, choices, processor=utils.default_process, **options) == (
            rapidfuzz.process.extract(
                query, choices, processor=rapidfuzz.utils.default_process, **options
            )
        )


def phrases(count, chance):
    words = ["Ada", "ada,", "Adam", "of", "Love-lace", "lovelace", "Ltd.", "北京", "É", "x"]
    return [
        mistyped(" ".join(chance.choices(words, k=chance.choice([1, 2, 2, 3, 4, 14]))), chance)
        for _ in range(count)
    ]


@pytest.mark.parametrize("way", ["as small jobs", "on threads", "small_tiles"])
@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[] if n == "ratio" else pytest.mark.slow) for n in PERCENTAGES]
)
def test_a_cutoff_loses_nothing_that_meets_it(name, way, request, retune):
    if way == "on threads":
        retune(thread=1)
    elif way == "small_tiles":
        request.getfixturevalue(way)
    scorer, chance = getattr(rapidfuzz.fuzz, name), random.Random(name)
    queries, choices = phrases(12, chance), phrases(400, chance)
    scores = np.array([[scorer(a, b) for b in choices] for a in queries])
    options = {"scorer": scorer, "workers": 3}
    for cutoff in [*chance.sample(sorted(set(scores.ravel())), 20), 57, 60, 85.5, 90, 95, 100]:
        found = process.cdist(queries, choices, score_cutoff=cutoff, dtype=float, **options)
        assert_array_equal(found, np.where(scores >= cutoff, scores, 0))
    for query, row in zip(queries, scores, strict=True):
        ranked = [(choices[n], row[n], n) for n in np.argsort(-row, kind="stable")]
        for limit in (1, 5, 32, 33):
            assert process.extract(query, choices, limit=limit, **options) == ranked[:limit]


@pytest.mark.parametrize("cutoff", [-np.inf, -1, 200, np.inf])
def test_a_cutoff_beyond_all_scores(cutoff):
    scores = rapidfuzz.process.cdist(TEXTS[:9], TEXTS, **RATIO)
    found = process.cdist(TEXTS[:9], TEXTS, score_cutoff=cutoff, **RATIO)
    assert_array_equal(found, scores * (cutoff < 0))


@pytest.mark.parametrize("name", ["ratio", pytest.param("token_set_ratio", marks=pytest.mark.slow)])
def test_matrices_of_processed_texts(each_way, name):
    scorer, letters = getattr(rapidfuzz.fuzz, name), bytes(range(128)).decode()
    items = [letters[start : start + size] for start in range(128) for size in (3, 9)]
    items += [*phrases(40, random.Random(0)), "!?", "ΟΔΟΣ İ", b"A\xc9", None]
    for call, queries in (("cdist", items[::20]), ("cdist", items), ("cpdist", items[::-1])):
        ours, theirs = (getattr(module, call) for module in (process, rapidfuzz.process))
        assert_array_equal(
            ours(queries, items, scorer=scorer, processor=utils.default_process),
            theirs(queries, items, scorer=scorer, processor=rapidfuzz.utils.default_process),
        )
