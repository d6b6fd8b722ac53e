"""The promises on a GPU. `test_cuda.py` runs them in the simulator, `make gpu` on a real one."""

import os
import random
from functools import partial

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


needs_a_gpu = pytest.mark.skipif(not REAL, reason="the simulator is too slow, or lacks this")


@pytest.fixture(autouse=True)
def several_blocks(monkeypatch, request):
    if "whole_blocks" not in request.fixturenames:
        monkeypatch.setattr(arrays, "block_shape", lambda *_: (ROWS * 9 // 10, COLUMNS * 2 // 3))


@pytest.fixture(autouse=True)
def quick_barriers(monkeypatch):
    if not REAL:
        from tests.engines.simulator import TakingTurns

        monkeypatch.setattr("numba.cuda.simulator.kernel.BlockManager", TakingTurns)


@pytest.fixture
def whole_blocks():
    """Leaves the blocks as large as the engine likes."""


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
@pytest.mark.parametrize("name", ["hamming", "jaccard", "yule", "cosine", "russellrao"])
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
    for search in (hf.nearest, partial(hf.within, max_distance=2.3)):
        found, wanted = search(given, engine="cuda"), search(rows)
        assert_allclose(found.to_sparse().toarray(), wanted.to_sparse().toarray(), 1e-12)
        assert_allclose(found.to_frame(backend="pandas"), wanted.to_frame(backend="pandas"), 1e-12)


def check_as_on_the_processor(left, right, metric, k):
    found, wanted = (hf.nearest(left, right, metric, k=k, engine=e) for e in ("cuda", "cpu"))
    assert_array_equal(found.indices, wanted.indices)
    assert_allclose(found.scores, wanted.scores, 1e-12, 1e-14)


@pytest.mark.parametrize("k", [1, COLUMNS // 2, COLUMNS + 5])
def test_any_number_of_neighbours_among_ties(k):
    rows = np.random.default_rng(k).integers(2, size=(ROWS + COLUMNS, 3)).astype(np.float32)
    check_as_on_the_processor(rows[:ROWS], rows[ROWS:], "manhattan", k)


def test_more_pairs_pass_than_there_was_room_for(whole_blocks):
    found = hf.within(np.zeros((2, 1)), np.zeros((100, 1)), max_distance=0, engine="cuda")
    assert_array_equal(found[:2], np.indices((2, 100)).reshape(2, -1))


@needs_a_gpu
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation", "chebyshev"])
@pytest.mark.parametrize(
    ("shape", "clusters"),
    [((3001, 7003, 97), 0), ((2, 300_000, 33), 0), ((90_000, 3, 800), 0), ((2000, 5000, 800), 4)],
    ids=str,
)
def test_large_jobs(metric, shape, clusters, whole_blocks):
    (rows, columns, dimensions), chance = shape, np.random.default_rng(1)
    items = chance.standard_normal((rows + columns, dimensions), np.float32)
    if clusters:
        items += 50 * items[chance.integers(clusters, size=len(items))]
    left, right = items[:rows], items[rows:]
    check_as_on_the_processor(left, right, metric, 10)
    wanted = hf.pairwise(left, right, metric, dtype=float)
    found = hf.pairwise(left, right, metric, engine="cuda")
    assert_allclose(found, wanted, 1e-4, 1e-4 * is_bounded(hf.metric(metric)))


@needs_a_gpu
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_bits_that_tensor_cores_drop_decide_the_order(metric, whole_blocks):
    chance = np.random.default_rng(2)
    signs = chance.choice([-1, 1], (40, 256))
    items = (signs.repeat(100, 0) * (1 + chance.random((4000, 256)) / 1024)).astype(np.float32)
    queries = (signs * chance.choice([-1, 1, 1, 1], signs.shape) * 1.00097).astype(np.float32)
    check_as_on_the_processor(queries, items, metric, 5)


@needs_a_gpu
def test_cupys_setting_for_rough_products_changes_nothing(python):
    code = """
import numpy as np, howfar as hf
rows = np.float32(1 + np.random.default_rng(0).random((512, 64)) / 1024)
rows[::2, :32] *= -1
rows[::3, :16] *= -1
found, wanted = (hf.pairwise(rows, metric="cosine", engine=e) for e in ("cuda", "cpu"))
print(abs(found - wanted).max())
"""
    assert float(python("-c", code, CUPY_TF32=1)) < 1e-5


@needs_a_gpu
def test_ten_million_hashes_against_ten(whole_blocks):
    hashes = np.random.default_rng(0).integers(256, size=(10**7, 8), dtype=np.uint8)
    check_as_on_the_processor(hf.Bits(hashes), hf.Bits(hashes[:10]), "hamming", 1)


@needs_a_gpu
def test_the_longest_texts_take_little_memory(whole_blocks):
    import cupy

    chance = random.Random(0)
    texts = [text(2**14, chance) for _ in range(3)] + [text(70, chance) for _ in range(600)]
    hf.pairwise(["a"], metric="levenshtein", engine="cuda")
    taken = cupy.get_default_memory_pool().total_bytes()
    found = hf.pairwise(texts, metric="levenshtein", engine="cuda")
    assert_array_equal(found, hf.pairwise(texts, metric="levenshtein"))
    assert cupy.get_default_memory_pool().total_bytes() - taken < 2**29


@needs_a_gpu
def test_work_on_a_stream_of_the_users_own(whole_blocks):
    import cupy

    rows = np.random.default_rng(0).random((4000, 500), np.float32)
    for metric in ("manhattan", "euclidean"):
        hf.nearest(rows, metric=metric, engine="cuda")  # compiling would give the stream time
        with cupy.cuda.Stream(non_blocking=True):
            given, busy = cupy.asarray(rows), cupy.ones((8192, 8192))
            given = given * (busy @ busy).astype(np.float32)[0, 0]
            found = hf.nearest(given, metric=metric, engine="cuda").indices.get()
        assert_array_equal(found, hf.nearest(rows, metric=metric).indices)


@needs_a_gpu
@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "uint8", "int64", "bool", "float64"])
def test_tensors_of_any_type_and_layout(dtype):
    torch = pytest.importorskip("torch")
    rows = torch.arange(4000, device="cuda").reshape(40, 100) ** 2 % 97 // 30
    given = rows.to(getattr(torch, dtype)).T[::2]
    given.requires_grad_(given.is_floating_point())
    wanted = hf.pairwise(given.detach().cpu().double().numpy())
    assert_allclose(hf.pairwise(given, engine="cuda").cpu(), wanted, 1e-4)
