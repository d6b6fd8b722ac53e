"""Every edge of the loops on bits and sparse rows. `test_other_processors.py` reruns these."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

import howfar as hf
from tests.reference import check_nearest

pytestmark = pytest.mark.usefixtures("small_tiles")


@pytest.mark.parametrize("length", [8, 56, 64, 72, 256, 264, 1000])
def test_every_length_and_count_of_bits(length):
    chance = np.random.default_rng(length)
    rows = chance.random((600, length)) < np.linspace(0, 1.02, 600)[:, None]
    chance.shuffle(rows)
    bits = hf.Bits(np.packbits(rows, axis=1))
    expected = np.round(cdist(rows[:90], rows, "hamming") * length)
    for count in (1, 15, 16, 17, 127, 129, 255, 256, 257, 513, 600):
        assert_array_equal(hf.pairwise(bits[:90], bits[:count], "hamming"), expected[:, :count])
    check_nearest(expected, bits[:90], bits, hf.Hamming(), k=7)
    assert_array_equal(hf.paired(bits[:90], bits[90:180], "hamming"), expected.diagonal(90))


@pytest.mark.parametrize("name", ["cosine", "cityblock"])
def test_every_width_of_sparse_tile(name):
    chance = np.random.default_rng(0)
    rows = chance.normal(size=(90, 30)) * (chance.random((90, 30)) < 0.3)
    matrix = sparse.csr_array(rows)
    for count in range(1, 91):
        found = hf.pairwise(matrix[:count], metric=name)
        assert_allclose(found, cdist(rows[:count], rows[:count], name), atol=1e-12)


@pytest.mark.parametrize("tokens", [hf.NGrams(1), hf.NGrams(4), hf.Words(), hf.WordGrams()])
def test_vocabularies_of_every_size(tokens):
    for count in (0, 1, 15, 16, 17, 500):
        words = [chr(0x100 + n) for n in range(count)]
        assert hf.Jaccard(tokens=tokens).similarity(" ".join(words), " ".join(words)) == 1
