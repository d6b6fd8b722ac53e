"""Warping, weighted edits and alignments: their inputs, their limits and their paths."""

import random
import tracemalloc
from itertools import groupby, pairwise

import numpy as np
import pandas as pd
import polars as pl
import pytest
from Bio.Align import substitution_matrices
from Bio.Seq import Seq
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

import howfar as hf
from tests import oracle
from tests.oracle import grids
from tests.oracle.grids import local_blosum_scores
from tests.specimens import mistyped, text

pytestmark = pytest.mark.xdist_group("dtw")
OCR = hf.WeightedEdit({"a": 0.5}, {"b": 0}, {("a", "b"): 0.1, ("中", "a"): 0.3, ("a", "中"): 2})
SERIES = np.random.default_rng(0).normal(size=(9, 6))


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        pd.DataFrame,
        pl.DataFrame,
        lambda rows: rows[..., None],
        lambda rows: pl.Series(rows.tolist()),
        lambda rows: pd.DataFrame({"series": list(rows)}),
        lambda rows: [pd.Series(row) for row in rows],
        iter,
    ],
)
def test_forms_of_series(form):
    assert_array_equal(hf.pairwise(form(SERIES), metric="dtw"), hf.pairwise(SERIES, metric="dtw"))


def test_frames_of_points_go_by_their_column_names():
    track = pd.DataFrame({"x": [0.0, 1, 2], "y": [5.0, 7, 9]})
    assert hf.pairwise([track, track[["y", "x"]]], metric="dtw")[0, 1] == 0
    assert hf.distance(track, track[["y", "x"]], "dtw") == 0


@pytest.mark.parametrize("name", ["dtw", "frechet", "hausdorff", "wasserstein"])
@pytest.mark.parametrize("scale", [1e-300, 1e-170, 1e170, 1e300])
def test_tiny_and_huge_scales(name, scale):
    items = [[1.0, *row] for row in SERIES * scale] if scale < 1 else list(SERIES * scale)
    truth = [[oracle.scores(hf.metric(name), a, b)[0] for b in items] for a in items]
    assert_allclose(hf.pairwise(items, metric=name), truth, rtol=1e-12)
    assert_allclose(hf.distance(items[0], items[1], name), truth[0][1], rtol=1e-12)


@pytest.mark.parametrize("odd", [[1, np.nan, 2], [np.inf], [], None, [None, 1]])
def test_an_undefined_series_gives_nan(small_tiles, odd):
    scores = hf.pairwise([*SERIES, odd], metric="dtw")
    assert np.isnan(scores[-1]).all()
    assert not np.isnan(scores[:-1, :-1]).any()
    assert np.isnan(hf.distance(odd, [1, 2], "dtw"))


def test_a_window_that_is_too_narrow():
    assert hf.DTW(1).distance([1, 2], [1, 1, 2, 2]) == np.inf
    assert hf.DTW(1).similarity([1, 2], [1, 1, 2, 2]) == 0
    assert hf.DTW(2).distance([1, 2], [1, 1, 2, 2]) == 0
    assert_allclose(hf.pairwise(SERIES, metric=hf.DTW(0)), hf.pairwise(SERIES), rtol=1e-10)


def test_a_search_skips_most_series():
    walks = np.random.default_rng(0).normal(size=(3000, 60)).cumsum(axis=1)
    estimates = hf.explain(hf.nearest, walks[:200], walks, hf.DTW(5), k=1).estimates
    assert [each.strategy for each in estimates] == ["envelopes", "scan"]
    assert estimates[0].seconds < estimates[1].seconds / 3


@pytest.mark.slow
@pytest.mark.parametrize("cost", [3, 4, 100, 300, 10**7, 10**12])
def test_integer_scores_never_wrap(no_shortcuts, cost):
    lengths = [*range(0, 44, 3), 110, 320, 330]
    metric = hf.NeedlemanWunsch(cost, -cost, cost, cost)
    for longest in (23, 34, 330):
        n = np.array([length for length in lengths if length <= longest] * 3)
        runs, others = ([letter * length for length in n] for letter in "ab")
        found = hf.pairwise(runs, runs, metric, similarity=True)
        assert_array_equal(found, cost * (np.minimum(n, n[:, None]) - abs(n - n[:, None])))
        found = hf.pairwise(runs, others, metric, similarity=True)
        assert_array_equal(found, -cost * np.maximum(n, n[:, None]))
    assert metric.similarity("a" * 1000, "a" * 1000) == 1000 * cost


@pytest.mark.slow
@pytest.mark.parametrize("similarity", [False, True])
def test_local_scores_that_outgrow_two_bytes(similarity):
    lengths = np.array([5, 326, 327, 328, 329, 656, 1500])
    runs = ["b" + "a" * length + "b" for length in lengths]
    metric = hf.SmithWaterman(100, -100, 100, 50)
    found = hf.paired(runs, ["a" * 1500] * len(runs), metric, similarity=similarity)
    assert_array_equal(found, 100 * lengths if similarity else 1 - 100 * lengths)


@pytest.mark.parametrize("similarity", [False, True])
def test_local_scores_that_outgrow_a_byte(similarity):
    chance = random.Random(0)
    left, right = ([text(150, chance, "ARNDCQEGHILKMFPSTWYV") for _ in range(n)] for n in (20, 40))
    right[:20] = [a[: 14 + n] + b for n, (a, b) in enumerate(zip(left, right, strict=False))]
    truth = local_blosum_scores(left, right)
    assert truth.diagonal().min() < 110 < 130 < truth.max()
    metric = hf.SmithWaterman(gap_open=11, matrix="BLOSUM62")
    found = hf.pairwise(left, right, metric, similarity=similarity, dtype=np.float32)
    assert_array_equal(found, truth if similarity else 1 - truth)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_any_prices(no_shortcuts, seed):
    chance = random.Random(seed)
    letters = "ab" + "".join(chr(ord("a") + 128 * n) for n in (1, 2, 512))  # they share a slot

    def number(lowest=0):
        return chance.randint(lowest, 30) / 10 if seed % 3 else chance.uniform(lowest / 10, 3)

    pairs = [(x, y) for x in letters for y in letters]
    gaps = sorted([number(), number()], reverse=True)
    matrix = {pair: number(-30) for pair in pairs}
    some = dict.fromkeys(chance.sample(pairs, 6), number())
    items = [text(chance.randint(0, 24), chance, letters) for _ in range(12)]
    for metric in (
        hf.WeightedEdit({letters[2]: number()}, number(), some),
        hf.SmithWaterman(number(), number(-30), *gaps),
        hf.NeedlemanWunsch(gap_open=gaps[0], gap_extend=gaps[1], matrix=matrix),
    ):
        truth = [[oracle.scores(metric, a, b)[1] for b in items[:5]] for a in items]
        found = hf.pairwise(items * 9, items[:5], metric, similarity=True)[:12]
        assert_allclose(found, truth, rtol=0, atol=0 if seed % 3 else 1e-12)
        assert_array_equal(hf.pairwise(items[:1], items[:5], metric, similarity=True), found[:1])


def test_tenths_add_up_exactly():
    assert OCR.distance("a" * 10, "b" * 10) == 1
    assert hf.within(["aaa"], ["bbb"], OCR, max_distance=0.3).scores.tolist() == [0.3]


def test_a_pair_serves_both_orders_unless_both_are_listed():
    assert [OCR(*pair) for pair in ("ab", "中a", "a中")] == [0.1, 0.3, 2]
    assert hf.WeightedEdit(substitute={"0": {"O": 0.5}}).distance("O", "0") == 0.5
    assert hf.WeightedEdit(substitute={("0", "O"): 0.5}).symmetric
    assert not OCR.symmetric


def test_tokens_of_any_kind():
    costs = hf.WeightedEdit(delete={"the": 0.25}, substitute={("st", "street"): 0.5})
    assert costs.distance(["the", "high", "st"], ["high", "street"]) == 0.75
    of_words = hf.WeightedEdit(1, costs.delete, costs.substitute, tokens=hf.Words())
    assert hf.Index(["high street"], of_words).nearest(["the high st"], k=1).scores == [[0.75]]


@pytest.mark.parametrize("form", [str, str.encode, list, Seq])
def test_a_matrix_as_biopython_gives_it(form):
    blosum = substitution_matrices.load("BLOSUM62")
    triangle = {pair: score for pair, score in blosum.items() if pair[0] <= pair[1]}
    metrics = {
        hf.SmithWaterman(gap_open=11, matrix=each) for each in (blosum, triangle, "blosum62")
    }
    expected = local_blosum_scores(["HEAGAWGHEE"], ["PAWHEAE"]).item()
    assert [each.similarity(form("HEAGAWGHEE"), form("PAWHEAE")) for each in metrics] == [expected]


def test_memory_follows_the_lengths():
    chance = random.Random(0)
    a, b = text(20_000, chance, "ab"), text(20_000, chance, "ab")
    walks = np.random.default_rng(0).normal(size=(2, 200_000))
    calls = [lambda: hf.WeightedEdit(2, 3, 4)(a, b), lambda: len(hf.edits(*walks[:, :9000], "dtw"))]
    for call in [*calls, lambda: hf.DTW(50)(*walks)]:
        call()
        tracemalloc.start()
        call()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 60e6  # a byte for each cell would be more


@pytest.fixture(params=[2**27, 1], ids=["whole", "in parts"])
def any_room(request, retune):
    retune(scratch=request.param)


@pytest.mark.parametrize("metric", [hf.DTW(), hf.DTW(9), hf.Frechet()], ids=repr)
def test_a_warping_path_has_the_distance(any_room, metric):
    chance = np.random.default_rng(0)
    for length in (1, 2, 5, 12, 30, 90):
        a, b = (chance.integers(5, size=length + extra) for extra in chance.integers(9, size=2))
        path = [(i, j) for _, i, j in hf.edits(a, b, metric)]
        assert (path[0], path[-1]) == ((0, 0), (len(a) - 1, len(b) - 1))
        assert {(k - i, n - j) for (i, j), (k, n) in pairwise(path)} <= {(0, 1), (1, 0), (1, 1)}
        assert max(abs(i - j) for i, j in path) <= (getattr(metric, "window", None) or 999)
        total = (sum if metric.name == "dtw" else max)((a[i] - b[j]) ** 2 for i, j in path)
        assert total**0.5 == pytest.approx(oracle.scores(metric, a, b)[0])


def alike_pairs():
    chance = random.Random(0)
    for length in (0, 1, 3, 10, 25, 60):
        a = text(length, chance)
        yield from [(a, mistyped(a, chance, edits=9)), (a, text(12, chance)), (a, "")]


def test_weighted_edits_turn_one_into_the_other(any_room):
    substitute, delete, insert = grids.edit_costs(OCR)
    for a, b in alike_pairs():
        letters, cost = list(a), 0
        for operation, i, j in reversed(hf.edits(a, b, OCR)):
            old, new = a[i : i + (operation != "insert")], b[j : j + (operation != "delete")]
            letters[i : i + len(old)] = new
            cost += substitute(old, new) if old and new else delete(old) if old else insert(new)
        assert ("".join(letters), cost) == (b, grids.weighted_edit(OCR, a, b)[0])


@pytest.mark.parametrize(
    "metric", [hf.SmithWaterman(2, -1, 3, 0.5), hf.NeedlemanWunsch()], ids=repr
)
def test_an_alignment_has_the_score(any_room, metric):
    for a, b in alike_pairs():
        columns, total = hf.edits(a, b, metric), 0
        for operation, run in groupby(column.operation for column in columns):
            count, gap = len(list(run)), metric.gap_open - metric.gap_extend
            each = {"match": metric.match, "replace": metric.mismatch}.get(operation)
            total += -gap - count * metric.gap_extend if each is None else count * each
        assert total == oracle.scores(metric, a, b)[1]
        for (operation, i, j), after in pairwise([*columns, None]):
            moved = i + (operation != "insert"), j + (operation != "delete")
            assert after is None or after[1:] == moved
            assert operation in ("insert", "delete") or (a[i] == b[j]) == (operation == "match")
        if metric.name == "needleman_wunsch" and columns:
            assert (columns[0][1:], moved) == ((0, 0), (len(a), len(b)))


PROTEINS = hf.SmithWaterman(gap_open=11, matrix="BLOSUM62")
MISTAKES = {
    "insert must be a number from 0": lambda: hf.WeightedEdit(-1),
    "to 1e100": lambda: hf.WeightedEdit(1e308),
    r"substitute\[\('a', 'b'\)\] must": lambda: hf.WeightedEdit(substitute={("a", "b"): np.nan}),
    "takes pairs of tokens": lambda: hf.WeightedEdit(substitute={"ab": 1}),
    "since it is subtracted": lambda: hf.SmithWaterman(gap_open=-11),
    "must not be above gap_open": lambda: hf.SmithWaterman(gap_extend=2),
    "no scores for 'j'": lambda: PROTEINS.distance("AA", "Aj"),
    "It has the capital": lambda: hf.Index(["AA"], PROTEINS).nearest(["aa"]),
    "no scores for 7": lambda: PROTEINS.distance(["A"], [7]),
    "no score for the pair": lambda: hf.SmithWaterman(matrix={("a", "a"): 1, ("b", "b"): 1}),
    "There are: .*PAM250": lambda: hf.SmithWaterman(matrix="BLOSUM"),
    "must be a mapping": lambda: hf.SmithWaterman(matrix=np.eye(4)),
    "not both": lambda: hf.SmithWaterman(match=2, matrix="BLOSUM62"),
    "window must be at least 0": lambda: hf.DTW(-1),
    "window must be a whole": lambda: hf.DTW(0.1),
    "have 1 and 2": lambda: hf.distance([1, 2], [[1, 2]], "dtw"),
    "needs dense series": lambda: hf.pairwise(csr_array(SERIES), metric="frechet"),
    "dense series. Convert": lambda: hf.distance(*csr_array(SERIES[:2]), "dtw"),
    "cannot be sparse": lambda: hf.distance(*csr_array(SERIES[:2]), "smith_waterman"),
    "sequences cannot be": lambda: hf.pairwise(csr_array(SERIES), metric=OCR),
    "not a set": lambda: hf.distance({1, 2}, [1], "dtw"),
    "numbers, not text": lambda: hf.distance("ab", "abc", "dtw"),
    r"Write \[x\] for one series": lambda: hf.pairwise(np.arange(4.0), metric="dtw"),
    "within a window of 1": lambda: hf.edits([1], [1, 2, 3], hf.DTW(1)),
    "has no edits": lambda: hf.edits([1], [np.nan], "dtw"),
    "not jaro": lambda: hf.edits("a", "b", "jaro"),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_mistakes(message):
    with pytest.raises((TypeError, ValueError), match=message):
        MISTAKES[message]()
