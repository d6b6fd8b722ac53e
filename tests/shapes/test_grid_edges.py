"""Grids and scans at the lengths and counts where lanes, stripes and blocks begin and end."""

import random

import numpy as np
import pytest
from dtaidistance import dtw, dtw_ndim
from numpy.testing import assert_allclose, assert_array_equal
from rapidfuzz.distance import Levenshtein

import howfar as hf
from howfar.search.choices import only
from tests.oracle.grids import edits_by_stop, local_blosum_scores
from tests.specimens import text

LENGTHS = [1, 2, 3, 7, 14, 15, 16, 17, 31, 32, 33, 63, 64, 65, 100, 129]


def check_both_loops(items, metric, truth):
    """Panels, of both sides and of every filling, and single pairs."""
    for rows, columns in [(slice(None), slice(None)), (slice(None), slice(7))]:
        found = hf.pairwise(items[rows], items[columns], metric, similarity=False)
        assert_allclose(found, truth[rows, columns], rtol=1e-13)
    i, j = np.indices(truth.shape).reshape(2, -1)
    paired = hf.paired([items[n] for n in i], [items[n] for n in j], metric)
    assert_array_equal(paired.reshape(truth.shape), hf.pairwise(items, items, metric))


@pytest.mark.parametrize("window", [None, 0, 1, 17, 64])
def test_warping(small_tiles, window):
    chance = np.random.default_rng(0)
    items = [chance.normal(size=length).cumsum() for length in LENGTHS + [33] * 21]
    # dtaidistance widens a window by the difference of the lengths.
    truth = np.array([[_banded(a, b, window) for b in items] for a in items])
    check_both_loops(items, hf.DTW(window), truth)
    with only("envelopes"):
        found = hf.nearest(items, items, hf.DTW(window), k=3)
    assert_allclose(found.scores, np.sort(truth)[:, :3], rtol=1e-13)


def _banded(a, b, window):
    if window is None or len(a) == len(b):
        return dtw.distance_fast(
            a, b, window=None if window is None else window + 1, use_pruning=False
        )
    row = [0.0] + [np.inf] * len(b)
    for i, x in enumerate(a.tolist()):
        above, row = row, [np.inf] * (len(b) + 1)
        for j in range(max(0, i - window), min(len(b), i + window + 1)):
            row[j + 1] = min(above[j], above[j + 1], row[j]) + (x - b.item(j)) ** 2
    return row[-1] ** 0.5


def test_a_panel_reads_nothing_of_an_empty_series(small_tiles):
    found = hf.pairwise([[0.0, 3.0]] * 7, [[], *[[4.0]] * 6, []], "dtw")
    assert_array_equal(found, [[np.nan, *[17**0.5] * 6, np.nan]] * 7)


def test_several_channels(small_tiles):
    chance = np.random.default_rng(0)
    items = [chance.normal(size=(length, 3)) for length in LENGTHS]
    truth = np.array(
        [[dtw_ndim.distance_fast(a, b, use_pruning=False) for b in items] for a in items]
    )
    assert_allclose(hf.pairwise(items, items, "dtw"), truth, rtol=1e-13)


def test_costs_by_equality(small_tiles):
    items = [text(length, random.Random(n)) for n, length in enumerate([0, *LENGTHS] * 4)]
    truth = [[Levenshtein.distance(a, b, weights=(2, 3, 4)) for b in items] for a in items]
    check_both_loops(items, hf.WeightedEdit(2, 3, 4), np.array(truth))


def test_costs_by_table(small_tiles):
    letters = "ARNDCQEGHILKMFPSTWYV"
    items = [text(length, random.Random(n), letters) for n, length in enumerate(LENGTHS * 4)]
    truth = local_blosum_scores(items, items)
    check_both_loops(items, hf.SmithWaterman(gap_open=11, matrix="BLOSUM62"), 1 - truth)


@pytest.mark.parametrize(("length", "edits"), [(12, 1), (16, 3), (40, 7)])
@pytest.mark.parametrize("count", [1, 4, 5, 65])
def test_scans(length, edits, count):
    chance = random.Random(length)
    for size in (length, 127, 8191, 8192, 16_512):
        genome = text(size, chance, "ACGT")
        starts = [size - length, 0, *(chance.randint(0, size - length) for _ in range(count))]
        reads = ["N" + genome[start + 1 : start + length] for start in starts[:count]]
        hits = hf.find(reads, genome, edits)
        for n, read in enumerate(reads):
            truth = edits_by_stop(read, genome)
            own = (hits.pattern == n) & (hits.distance == truth.min())
            assert (truth[hits.stop[own]] == truth.min()).all()
            assert starts[n] + length in hits.stop[own]
