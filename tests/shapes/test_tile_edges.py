"""Every edge of the loops. `test_other_processors.py` runs these again under other settings."""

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
