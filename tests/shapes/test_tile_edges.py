"""Every edge of the loops. `test_other_processors.py` runs these again under other settings."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, squareform

import howfar as hf
from tests.reference import check_nearest, check_within, every_score, threshold_on_a_score

pytestmark = pytest.mark.usefixtures("small_tiles")
each_loop = pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("euclidean", np.float32),
        ("chebyshev", np.float64),
        ("correlation", np.float64),
        ("cityblock", np.uint8),
    ],
)


def sample(count, dimensions, dtype, seed=0):
    return (np.random.default_rng(seed).random((count, dimensions)) * 200).astype(dtype)


@each_loop
def test_every_number_of_rows_and_columns(name, dtype):
    left, right = sample(70, 13, dtype), sample(135, 13, dtype, seed=1)
    expected = cdist(left, right, name)
    shapes = [(rows, 19) for rows in range(1, 71)] + [(5, columns) for columns in range(1, 136)]
    for rows, columns in shapes:
        framed = np.full((rows + 2, columns), -1.0, np.float32)
        hf.pairwise(left[:rows], right[:columns], name, out=framed[1:-1])
        assert_allclose(framed[1:-1], expected[:rows, :columns], rtol=1e-4, atol=1e-4)
        assert (framed[[0, -1]] == -1).all()


@each_loop
def test_every_number_of_dimensions(name, dtype):
    for dimensions in [3, *range(5, 35), 127, 128, 129, 257, 2047, 2048, 2049]:
        left, right = sample(6, dimensions, dtype), sample(21, dimensions, dtype, seed=1)
        expected = cdist(left, right, name)
        assert_allclose(hf.pairwise(left, right, name, dtype=float), expected, atol=1e-10)
        assert_allclose(hf.paired(left, right[:6], name), expected.diagonal(), atol=1e-10)


@pytest.mark.parametrize("dimensions", [1, 2, 4])
def test_the_shortest_vectors(dimensions):
    rows = sample(23, dimensions, float)
    assert_allclose(hf.pairwise(rows, metric="chebyshev"), cdist(rows, rows, "chebyshev"))


def test_every_size_of_triangle():
    rows = sample(140, 13, float)
    for size in [*range(1, 42), 139, 140]:
        expected = cdist(rows[:size], rows[:size], "chebyshev")
        assert_allclose(hf.pairwise(rows[:size], metric="chebyshev"), expected)
        assert_allclose(
            hf.pairwise(rows[:size], metric="chebyshev", condensed=True), squareform(expected)
        )


def test_every_width_of_search():
    rows, metric = sample(70, 13, np.float32), hf.Euclidean()
    scores = every_score(metric, rows, rows)
    threshold = threshold_on_a_score(scores)
    for size in range(1, 71):
        check_nearest(scores[:3, :size], rows[:3], rows[:size], metric, k=4)
        check_within(scores[:size, :size], rows[:size], None, metric, threshold)


BYTE_METRICS = {"euclidean": "euclidean", "cosine": "cosine", "manhattan": "cityblock"}


@pytest.mark.parametrize("metric", BYTE_METRICS)
@pytest.mark.parametrize("kinds", ["bb", "BB", "bB", "Bb"])
def test_integer_tiles(small_tiles, metric, kinds):
    chance = np.random.default_rng(0)
    for dimensions in [1, 3, 4, 5, 8, 9, 31, 32, 33, 70]:
        left, right = (
            chance.integers(256, size=(count, dimensions), dtype=np.uint8).view(kind)
            for count, kind in zip([dimensions % 7 + 38, dimensions + 62], kinds, strict=True)
        )
        left[3] = right[5] = 0
        with np.errstate(invalid="ignore"):
            expected = cdist(left.astype(float), right.astype(float), BYTE_METRICS[metric])
        np.testing.assert_allclose(hf.pairwise(left, right, metric), expected, 1e-12, 1e-14)
        rough = hf.pairwise(left, right, metric, dtype=np.float32)
        np.testing.assert_allclose(rough, expected, 1e-6, 1e-6)


@pytest.mark.parametrize("dimensions", [17, 64, 65, 200])
def test_integer_tiles_of_several_bands(retune, dimensions):
    retune(block_rows=101, tile_area=20_000, second_cache=30_000)
    left, right = np.random.default_rng(0).integers(256, size=(2, 270, dimensions), dtype=np.uint8)
    for rows in [31, 32, 33, 64, 65, 270]:
        expected = cdist(left[:rows], right, "sqeuclidean")
        np.testing.assert_array_equal(hf.pairwise(left[:rows], right, "sqeuclidean"), expected)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("dimensions", [1, 21])
def test_every_half_is_read_exactly(dtype, dimensions):
    every = np.arange(2**16, dtype=np.uint16).view(dtype)
    rows = np.zeros((len(every), dimensions), dtype)
    rows[:, -1] = every
    index = hf.Index(rows, "inner_product")
    found = index.within(np.ones((1, dimensions)), min_similarity=-np.inf)
    with np.errstate(invalid="ignore"):
        exact = every.astype(float)
    np.testing.assert_array_equal(found.right, np.flatnonzero(np.isfinite(exact)))
    np.testing.assert_array_equal(found.scores, exact[found.right])


@pytest.mark.parametrize("dimensions", [33_025, 33_026, 140_000])
@pytest.mark.parametrize("kind", [np.int8, np.uint8])
def test_sums_of_bytes_do_not_wrap(small_tiles, dimensions, kind):
    ends = np.iinfo(kind)
    rows = np.repeat(np.array([[ends.min], [ends.max]] * 20, kind), dimensions, axis=1)
    unlike = np.indices((40, 40)).sum(axis=0) % 2
    for metric, each in [("sqeuclidean", 255**2), ("manhattan", 255)]:
        np.testing.assert_array_equal(hf.pairwise(rows, rows, metric), unlike * each * dimensions)
