"""Joins at a few edits, against RapidFuzz. `test_other_processors.py` runs these again."""

import random

import numpy as np
import pytest
from numpy.testing import assert_equal
from rapidfuzz import distance, process

import howfar as hf
from howfar.search.choices import CHOSEN, only
from howfar.shapes.alignment import deletions
from tests.reference import check_nearest, check_within
from tests.specimens import mistyped, text

ORACLES = {
    "levenshtein": distance.Levenshtein,
    "indel": distance.Indel,
    "osa": distance.OSA,
    "damerau_levenshtein": distance.DamerauLevenshtein,
    "hamming": distance.Hamming,
}


def families(metric, letters, lengths, start=""):
    chance = random.Random(0)
    stems = [start + text(chance.choice(lengths), chance, letters) for _ in range(25)]
    items = [mistyped(chance.choice(stems), chance, letters, 2) for _ in range(400)]
    size = len(start) + max(lengths)
    items = [item.ljust(size)[:size] for item in items] if metric == "hamming" else items
    return [None if n % 97 == 5 else item for n, item in enumerate(items)]


def distances(left, right, metric):
    missing = np.logical_or.outer(*([item is None for item in side] for side in (left, right)))
    sides = ([item or "" for item in side] for side in (left, right))
    return np.where(missing, np.nan, process.cdist(*sides, scorer=ORACLES[metric].distance))


@pytest.mark.parametrize(
    "shape",
    [
        ("ab", [0, 1, 2, 3, 6]),
        ("ACGT", [9]),
        ("中文𠮷abc", [5, 30, 70]),
        ("012", [5], "ORDER-2024-"),
    ],
    ids=["short", "barcodes", "mixed", "shared start"],
)
@pytest.mark.parametrize("metric", ORACLES)
def test_every_pair_within_a_few_edits(filters, retune, metric, shape):
    retune(scratch=20_000, collisions=500, thread=1)
    items = families(metric, *shape)
    for left, right in [(items[:150], items[100:]), (items[:200], None)]:
        scores = distances(left, right or left, metric)
        for edits in (0, 1, 2):
            check_within(scores, left, right, hf.metric(metric), edits)
            check_nearest(scores, left, right, metric, 3, False, edits)
    assert filters()[0] == "deletions"


@pytest.mark.parametrize("backwards", [0, 1])
@pytest.mark.parametrize("metric", ORACLES)
def test_any_window_finds_them(filters, monkeypatch, metric, backwards):
    items = families(metric, "abc", [4, 5, 6, 7, 8])
    scores = distances(items, items, metric)
    for edits, width in [(1, 2), (1, 5), (2, 3), (2, 5), (2, 6), (2, 8), (2, 31)]:
        design = deletions._Design(deletions.Window(edits, width, backwards, 9), 0, 0)
        monkeypatch.setattr(deletions, "_best_design", lambda *_, design=design: design)
        monkeypatch.setattr(deletions, "_most_pairs", lambda size: 10**6)
        check_within(scores, items, None, hf.metric(metric), edits)
    assert set(filters()) == {"deletions"}


@pytest.mark.parametrize("metric", ["levenshtein", "hamming"])
def test_an_index_and_a_similarity(filters, metric):
    items = families(metric, "ACGT", [12])
    index, queries = hf.Index(items, metric), items[3:40]
    for limit in ({"max_distance": 1}, {"max_distance": 2}, {"min_similarity": 0.85}):
        found = tuple(index.within(queries, **limit))
        with only("scan"):
            assert_equal(found, tuple(hf.within(queries, items, metric, **limit)))
    assert set(filters()) == {"deletions"}


def test_too_many_pairs_go_to_another_strategy(retune):
    retune(scratch=800)
    items = [f"{n:03}" for n in range(600)]
    with only("deletions") as estimates:
        check_within(distances(items, items, "osa"), items, None, hf.OSA(), 2)
    assert [(each.strategy, each.verdict) for each in estimates] == [
        ("deletions", "too many pairs to hold"),
        ("scan", CHOSEN),
    ]


def test_hamming_still_refuses_unequal_lengths(filters):
    with pytest.raises(ValueError, match="one length"):
        hf.within(["abcd", "wxyz", "abcde"], metric="hamming", max_distance=1)
