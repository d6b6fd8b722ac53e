"""The promises on a GPU. `test_gpu.py` runs them in the simulator, and `make gpu` on a real one."""

import os
import random

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import howfar as hf
from howfar.engines.cuda import arrays
from tests.reference import check_nearest, check_within, every_score
from tests.specimens import SPECIMENS, both_units, is_bounded, mistyped, text

REAL = bool(os.environ.get("HOWFAR_GPU"))
ROWS, COLUMNS = (150, 330) if REAL else (7, 30)
WITHOUT_A_LOOP = {
    "mahalanobis",
    "kl_divergence",
    "haversine",
    "kernel-polynomial",
    "kernel-polynomial-2-0",
}
VECTORS = [
    each for each in SPECIMENS if each.compares == "vectors" and str(each) not in WITHOUT_A_LOOP
]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # the simulator's NumPy scalars


@pytest.fixture(autouse=True)
def several_blocks(monkeypatch):
    monkeypatch.setattr(arrays, "block_shape", lambda *_: (ROWS * 9 // 10, COLUMNS * 2 // 3))


def check_searches(left, right, metric, similarity):
    """A last bit may differ, so the threshold lies between two scores and near ties may swap."""
    scores = every_score(metric, left, right, similarity)
    found = hf.nearest(left, right, metric, k=3, similarity=similarity, engine="cuda")
    assert_allclose(
        found.scores,
        hf.nearest(left, right, metric, k=3, similarity=similarity).scores,
        1e-10,
        1e-13,
    )
    rows, columns, values = found.as_pairs()
    assert_allclose(values, scores[rows, columns], 1e-10, 1e-13)
    middle = np.nanquantile(scores, 0.7 if similarity else 0.3, method="nearest") - 1e-7
    limit = {"min_similarity" if similarity else "max_distance": abs(middle)}
    ours, expected = (
        hf.within(right, metric=metric, engine=engine, **limit) for engine in ("cuda", "cpu")
    )
    assert_array_equal(ours[:2], expected[:2])


@pytest.mark.parametrize("specimen", VECTORS, ids=str)
@pytest.mark.parametrize(("dtype", "similarity"), [(np.float32, False), (np.float64, True)])
def test_vectors(specimen, dtype, similarity):
    left, right = (specimen.items(count, count).astype(dtype) for count in (ROWS, COLUMNS))
    metric = specimen.metric_for(right)
    found = hf.pairwise(left, right, metric, similarity=similarity, engine="cuda")
    tolerance = 1e-4 if dtype == np.float32 else 1e-10
    absolute = tolerance * (similarity or is_bounded(metric))
    assert found.dtype == dtype
    assert_allclose(found, every_score(metric, left, right, similarity), tolerance, absolute)
    check_searches(left, right, metric, similarity)


@pytest.mark.parametrize(
    "metric",
    ["euclidean", "cosine", "manhattan", hf.Fold(lambda x, y: abs(x * x - y * y))],
    ids=str,
)
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1, 1e4), (1e-25, 0), (1e25, 0)])
def test_hard_data_equal_items_and_ties(metric, scale, shift):
    rows = (np.random.default_rng(0).normal(size=(COLUMNS, 40)) * scale + shift).astype(np.float32)
    rows[3::4] = rows[0]
    found, expected = (
        hf.pairwise(rows, metric=metric, dtype=float if scale > 1 else None, engine=e)
        for e in ("cuda", "cpu")
    )
    assert_allclose(found, expected, 2e-4, 2e-4 * (metric == "cosine") + 1e-44)
    assert_array_equal(found, found.T)
    assert not found[0, 3::4].any()
    if not shift:
        assert hf.nearest(rows, metric=metric, k=3, engine="cuda").indices[7].tolist() == [0, 3, 11]


def check_exactly(left, right, metric, similarity):
    for items in (right, None):
        scores = every_score(metric, left, left if items is None else items, similarity)
        assert_array_equal(
            hf.pairwise(left, items, metric, similarity=similarity, engine="cuda"), scores
        )
        check_nearest(scores, left, items, metric, 3, similarity, engine="cuda")
        threshold = np.nanquantile(scores, 0.5, method="nearest")
        check_within(scores, left, items, metric, threshold, similarity, engine="cuda")


@both_units
@pytest.mark.parametrize("name", ["hamming", "jaccard", "yule"])
def test_bits(name, similarity):
    rows = np.random.default_rng(0).integers(256, size=(ROWS + COLUMNS, 20), dtype=np.uint8)
    rows[::5], rows[1] = rows[2], 0
    check_exactly(hf.Bits(rows[:ROWS]), hf.Bits(rows[ROWS:]), hf.metric(name), similarity)


@both_units
@pytest.mark.parametrize("name", ["levenshtein", "indel"])
def test_strings(name, similarity):
    chance = random.Random(0)
    stems = [text(length, chance) for length in (0, 5, 64, 65, 9, 130)]
    items = [mistyped(stems[n % 6], chance) if n % 11 else None for n in range(ROWS + COLUMNS)]
    check_exactly(items[:ROWS], [*items[ROWS:], "unseen"], hf.metric(name), similarity)


def test_what_has_no_loop_is_refused():
    for metric, items in (("jaro", ["a"]), ("jaccard", [{1}]), (hf.Mahalanobis([[1]]), [[1.0]])):
        with pytest.raises(TypeError, match="no GPU loop"):
            hf.pairwise(items, metric=metric, engine="cuda")
    with pytest.raises(ValueError, match="groups does not run"):
        hf.groups([[1]], max_distance=1, engine="cuda")


@pytest.mark.parametrize("library", ["cupy", "torch"] if REAL else ["numpy"])
def test_the_devices_arrays_come_back_as_they_came(library, monkeypatch):
    rows = np.random.default_rng(0).random((COLUMNS, 40), np.float32)
    module = pytest.importorskip(library)
    given = module.asarray(rows, **({"device": "cuda"} if library == "torch" else {}))
    if not REAL:
        monkeypatch.setattr(arrays, "is_on_device", lambda data: data is given)
    results = [
        hf.pairwise(given, engine="cuda"),
        *hf.nearest(given, engine="cuda"),
        *hf.within(given, max_distance=2.3, engine="cuda"),
    ]
    expected = [hf.pairwise(rows), *hf.nearest(rows), *hf.within(rows, max_distance=2.3)]
    for found, wanted in zip(results, expected, strict=True):
        assert type(found) is type(given)
        assert_allclose(found.tolist(), wanted, 2e-4)
