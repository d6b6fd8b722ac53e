"""The primitives that each processor has its own form of, and one job of each shape.

`make test-arm` runs this under QEMU, where compiling is slow, so it stays small.
"""

import os
import random

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from rapidfuzz import process
from rapidfuzz.distance import Jaro, Levenshtein
from scipy.spatial.distance import cdist

import howfar as hf
from howfar.compiler import Kernel
from howfar.simd import primitives
from howfar.simd.cpu import cpu, lanes_per_register
from howfar.simd.primitives import load, store, zeros
from tests import oracle
from tests.specimens import text

SIZE = 2 * cpu().register_bytes
BYTES = np.random.default_rng(0).integers(256, size=(2, SIZE), dtype=np.uint8)


def applied(function, dtype):
    """To two registers of `BYTES` on each side."""
    lanes = 2 * lanes_per_register(dtype().itemsize)

    def apply(x, y, out):
        like = zeros(dtype, lanes)
        store(out, 0, function(load(x, 0, like), load(y, 0, like)))

    out = np.empty(lanes, dtype)
    Kernel(apply)(*BYTES.view(dtype), out)
    return out


@pytest.mark.skipif("QEMU_CPU" not in os.environ, reason="it checks the emulator's set-up")
def test_the_emulated_processor_is_recognised():
    assert cpu().has("neon")
    assert cpu().byte_dot == ("" if os.environ["QEMU_CPU"] == "cortex-a72" else "dotprod")


@pytest.mark.skipif(not cpu().byte_dot, reason="this processor has no such instruction")
def test_byte_dots():
    add_byte_dots = primitives.add_byte_dots
    x, y = BYTES[0].view(np.int8), BYTES[1].view(np.int8 if cpu().has("neon") else np.uint8)
    found = applied(lambda x, y: add_byte_dots(x >> 8, x, y), np.int32)
    assert_array_equal(found, (x.view(np.int32) >> 8) + (x * y.astype(int)).reshape(-1, 4).sum(1))


def test_byte_distances():
    expected = abs(BYTES[0].astype(int) - BYTES[1]).reshape(-1, 8).sum(axis=1)
    assert_array_equal(applied(primitives.byte_distances, np.int64), expected)


def test_paired_products():
    expected = BYTES.view(np.int16).prod(axis=0).reshape(-1, 2).sum(axis=1)
    assert_array_equal(applied(primitives.paired_products, np.int32), expected)


def test_every_float16_is_widened():
    every = np.arange(2**16, dtype=np.uint16).view(np.float16)

    def widen(halves, out):
        for at in range(0, out.size, 8):
            store(out, at, load(halves, at, zeros(out.dtype, 8)))

    Kernel(widen)(every, out := np.empty(len(every), np.float32))
    assert_array_equal(out, every)


@pytest.mark.parametrize(
    ("metric", "dtype"),
    [
        ("cityblock", np.float32),
        ("jensenshannon", np.float64),
        ("euclidean", np.int8),
        ("cityblock", np.uint8),
        ("jaccard", bool),
    ],
)
def test_tiles_of_vectors(small_tiles, metric, dtype):
    rows = np.random.default_rng(0).integers(2 if dtype is bool else 256, size=(70, 37))
    rows = rows.astype(dtype)
    expected = cdist(rows[:50], rows, metric)
    assert_allclose(hf.pairwise(rows[:50], rows, metric), expected, 1e-6, 1e-7)


def test_a_search_by_sketches(filters):
    rows = np.random.default_rng(0).standard_normal((400, 48)).astype(np.float16)
    found = hf.nearest(rows[:50], rows, "cosine")
    assert filters()
    assert_array_equal(found.indices, cdist(rows[:50], rows, "cosine").argsort()[:, :5])


@pytest.mark.parametrize(("metric", "peer"), [("levenshtein", Levenshtein), ("jaro", Jaro)])
def test_strings(metric, peer):
    texts = [text(length, random.Random(length)) for length in range(0, 150, 5)]
    expected = process.cdist(texts, texts, scorer=peer.distance, dtype=float)
    assert_allclose(hf.pairwise(texts, texts, metric), expected, atol=1e-15)


def test_series():
    series = np.random.default_rng(0).random((9, 12))
    expected = [[oracle.scores(hf.DTW(), a, b)[0] for b in series] for a in series]
    assert_allclose(hf.pairwise(series, series, "dtw"), expected)
