"""`find`, and `partial_ratio` on texts long enough to use its scan."""

import random

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

import howfar as hf
from tests.oracle.grids import edits_by_stop
from tests.reference import check_within
from tests.specimens import ODD_LETTERS, mistyped, text

pytestmark = pytest.mark.xdist_group("find")


def by_the_rule(pattern, haystack, max_distance):
    """From the distance of every stretch that could be close enough."""
    ends = [
        min(
            (Levenshtein.distance(pattern, haystack[start:stop]), start)
            for start in range(max(stop - 2 * len(pattern), 0), stop + 1)
        )
        for stop in range(len(haystack) + 1)
    ]
    by_start = {}
    for stop, (distance, start) in enumerate(ends):
        beside = min(each for each, _ in ends[max(stop - 1, 0) : stop + 2])
        if distance <= min(max_distance, len(pattern) - 1, beside):
            by_start.setdefault(start, []).append((distance, -stop))
    return [(start, -min(own)[1], min(own)[0]) for start, own in sorted(by_start.items())]


def rows(hits):
    return list(zip(*(column.tolist() for column in hits), strict=True))


@pytest.mark.parametrize("seed", range(12))
def test_it_follows_its_rule(retune, seed):
    retune(scanned=[2**20, 150, 16][seed % 3], thread=1)
    chance, letters = random.Random(seed), ["ab", "ACGT", ODD_LETTERS, "abcdé"][seed % 4]
    patterns = [text(length, chance, letters) for length in (1, 2, 5, 16, 17, 32, 33, 64, 65, 130)]
    parts = (mistyped(each, chance, letters, 6) for each in chance.choices(patterns, k=14))
    haystack = "".join(part + text(chance.randint(0, 9), chance, letters) for part in parts)
    most = [0, 1, 2, 3, 4, 7, 9, 10, 22, 23, 50, 999][seed]
    expected = [
        (n, *hit) for n, each in enumerate(patterns) for hit in by_the_rule(each, haystack, most)
    ]
    assert rows(hf.find(patterns, haystack, most, workers=3)) == expected


def test_overlapping_occurrences():
    assert rows(hf.find("aa", "aaaa", 0)) == [(0, 0, 2, 0), (0, 1, 3, 0), (0, 2, 4, 0)]
    assert rows(hf.find("needle", "a needle here", 2)) == [(0, 2, 8, 0)]
    assert rows(hf.find("needle", "a needlx here", 2)) == [(0, 2, 8, 1)]


@pytest.mark.parametrize("form", [str, str.encode, list, lambda each: bytearray(each.encode())])
def test_forms(form):
    patterns = (each and form(each) for each in ["cat", None, "dog"])
    assert rows(hf.find(patterns, form("a dig, a cat"), 1)) == [(0, 9, 12, 0), (2, 2, 5, 1)]
    assert rows(hf.find([form("cat")], form(""), 1)) == rows(hf.find([], form("cat"))) == []


@pytest.mark.parametrize(("length", "edits"), [(23, 3), (150, 15), (2000, 150)])
def test_reads_in_a_genome(retune, length, edits):
    retune(scanned=70_000)
    chance = random.Random(length)
    genome = text(200_000, chance, "ACGT")
    starts = [0, 70_000 - length // 2, 200_000 - length, *chance.sample(range(190_000), 6)]
    reads = [mistyped(genome[at : at + length], chance, "ACGT", edits // 2) for at in starts]
    # Only a short read can match elsewhere by chance, and the oracle is slow.
    reach = len(genome) if length < 100 else 2 * length
    fewest = {
        read: edits_by_stop(read, genome[max(at - reach, 0) : at + reach]).min()
        for read, at in zip(reads, starts, strict=True)
    }
    for some in (reads, reads[1:2]):
        hits = rows(hf.find(some, genome, edits))
        assert all(Levenshtein.distance(some[n], genome[a:b]) == d for n, a, b, d in hits)
        for n, read in enumerate(some):
            best = fewest[read]
            assert min((hit[3] for hit in hits if hit[0] == n), default=edits + 1) == min(
                best, edits + 1
            )


@pytest.mark.parametrize("letters", ["ACGT", "ACGT中"])
def test_partial_ratio_in_a_long_text(letters):
    chance = random.Random(0)
    genomes = [text(size, chance, letters) for size in (9000, 20_000)]
    cuts = [genomes[0][:70], genomes[0][-70:], genomes[1][500:700], genomes[1][900:920]]
    reads = [mistyped(cut, chance, letters, edits) for cut in cuts for edits in (0, 3, 9, 20, 60)]
    reads += ["AAAA" + cuts[0], cuts[1] + "AAAA", "N" * 30, "ACG"]
    truth = np.array([[fuzz.partial_ratio(a, b) / 100 for b in genomes] for a in reads])
    found = hf.pairwise(reads, genomes, "partial_ratio", similarity=True)
    assert_allclose(found, truth, atol=1e-12)
    assert_allclose(hf.pairwise(genomes, reads, "partial_ratio"), 1 - truth.T, atol=1e-12)
    for threshold in (1, found[2, 0], 0.8):
        check_within(found, reads, genomes, "partial_ratio", threshold, similarity=True)


@pytest.mark.parametrize(
    ("message", "arguments"),
    [
        ("pattern 1 is empty", (["a", ""], "abc")),
        ("at least 0", ("a", "abc", -1)),
        ("whole number", ("a", "abc", 0.5)),
        ("strings and bytes", ("a", b"abc")),
        ("list of tokens", ("cat", ["a cat", "a dog"])),
    ],
)
def test_mistakes(message, arguments):
    with pytest.raises((TypeError, ValueError), match=message):
        hf.find(*arguments)
