"""Around every lane and stripe. `test_other_processors.py` reruns these under other settings."""

import random
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rapidfuzz import distance, fuzz, process

import howfar as hf
from tests.reference import check_nearest, check_within, every_score
from tests.specimens import mistyped, text

pytestmark = pytest.mark.usefixtures("small_tiles")

PEERS = {
    "levenshtein": distance.Levenshtein.normalized_similarity,
    "indel": distance.Indel.normalized_similarity,
    "osa": distance.OSA.normalized_similarity,
    "damerau_levenshtein": distance.DamerauLevenshtein.normalized_similarity,
    "jaro": distance.Jaro.similarity,
    "token_sort": fuzz.token_sort_ratio,
    "token_set": fuzz.token_set_ratio,
    "partial_ratio": fuzz.partial_ratio,
}
EDGES = [1, 2, 3, *(edge + step for edge in (8, 16, 32, 64, 128, 256, 512) for step in (-1, 0, 1))]
HAN = [chr(0x4E00 + n) for n in range(3000)]


def peer_similarities(name, left, right):
    scores = process.cdist(left, right, scorer=PEERS[name], dtype=np.float64)
    return scores / 100 if PEERS[name].__name__.endswith("ratio") else scores


@pytest.mark.parametrize("name", PEERS)
@pytest.mark.parametrize(
    "letters", ["ab ", "abcde 𠮷\u0301\0\ud800", HAN], ids=["few", "odd", "many"]
)
@pytest.mark.slow
def test_every_length(name, letters):
    chance = random.Random(0)
    # Enough short ones to fill the groups of longer ones and reach every type of lane.
    lengths = [
        *EDGES,
        1025,
        2049,
        *(chance.randint(1, most) for most in (8, 16, 32) for _ in range(70)),
    ]
    right = ["x" + text(length - 1, chance, letters) for length in lengths]
    left = [mistyped(each, chance, letters) + "y" for each in right[:70]]
    expected = peer_similarities(name, left, right)
    for rows in (70, 3):
        assert_allclose(hf.pairwise(left[:rows], right, name, similarity=True), expected[:rows])
    assert_allclose(hf.pairwise(right, left[:26], name, similarity=True), expected[:26].T)
    assert_allclose(every_score(hf.metric(name), left[:26], right[:26], True), expected[:26, :26])


@pytest.mark.parametrize("name", ["levenshtein", "indel", "osa", "damerau_levenshtein"])
def test_bands_lose_no_pair(name):
    chance, metric = random.Random(1), hf.metric(name)
    stems = [text(length, chance, "abc") for length in (60, 128, 515, 2100)]
    items = [
        mistyped(stem[chance.randint(0, 9) :], chance, "abc", 12)
        for stem in stems
        for _ in range(6)
    ]
    similarities = every_score(metric, items, items, similarity=True)
    assert_allclose(similarities, peer_similarities(name, items, items))
    for threshold in np.unique(similarities[similarities > 0.8])[::4]:
        check_within(similarities, items, items, metric, threshold, similarity=True)
    distances = every_score(metric, items, items)
    for limit in (0, 3, 8, 13, 21, 70):
        check_within(distances, items, None, metric, limit)
        check_nearest(distances, items, items, metric, 3, threshold=limit)


@pytest.mark.parametrize("name", ["indel", "jaro"])
def test_a_few_long_texts_among_short_ones(name):
    chance = random.Random(2)
    lengths = (min(int(9 * chance.paretovariate(0.8)), 2500) for _ in range(400))
    items = [text(length, chance, "abc") for length in lengths]
    left, right = items[:150], items[150:]
    found = hf.pairwise(left, right, name, similarity=True)
    assert_allclose(found, peer_similarities(name, left, right))


def test_swaps_in_every_short_word():
    words = ["".join(letters) for size in range(6) for letters in product("abc", repeat=size)]
    found = hf.pairwise(words, words, "damerau_levenshtein")
    assert_allclose(found, process.cdist(words, words, scorer=distance.DamerauLevenshtein.distance))


@pytest.mark.parametrize("length", [6, 30, 70, 250, 600])
@pytest.mark.parametrize("between", [1, 2, 40, 70])
def test_a_swap_around_other_letters_at_every_place(length, between):
    word, metric = "".join(HAN[:length]), hf.DamerauLevenshtein()
    swapped = [
        f"<{word[:at]}{word[at + 1]}{'-' * between}{word[at]}{word[at + 2 :]}>"
        for at in range(length - 1)
    ]
    originals, edits = [f"({word})"] * 7, between + 3
    for sides in ((originals, swapped), (swapped, originals)):
        assert (hf.pairwise(*sides, metric) == edits).all()
        assert (every_score(metric, *sides) == edits).all()
        assert len(hf.within(*sides, metric, max_distance=edits).left) == 7 * len(swapped)


@pytest.mark.parametrize("length", [0, 1, 15, 16, 17, 129])
def test_hamming_at_every_length(length):
    chance = random.Random(length)
    items = [text(length, chance) for _ in range(37)]
    expected = process.cdist(items, items, scorer=distance.Hamming.distance)
    assert_allclose(hf.pairwise(items, metric="hamming"), expected)
    assert_allclose(hf.paired(items, items[::-1], "hamming"), np.fliplr(expected).diagonal())


@pytest.mark.parametrize(
    ("length", "typos"),
    [(0, 3), (9, 4), (64, 9), (300, 40), (1500, 3), (1500, 900), (9000, 60), (9000, 5000)],
)
def test_edits_are_fewest_and_turn_one_into_the_other(length, typos):
    chance = random.Random(length)
    for _ in range(5):
        a = text(length, chance)
        b = mistyped(a[chance.randint(0, length // 4) :], chance, edits=typos)
        for source, target in ((a, b), (b, a)):
            edits, result = hf.edits(source, target), list(source)
            for operation, i, j in reversed(edits):
                result[i : i + (operation != "insert")] = target[j : j + (operation != "delete")]
            assert "".join(result) == target
            assert len(edits) == distance.Levenshtein.distance(source, target)
            assert edits == hf.edits(list(source), list(target))
            assert set(edits) == set(map(tuple, edits))
