"""NCD: the project's own code, the stock compressors, and files."""

import bz2
import gzip
import lzma
import random
import tracemalloc
import zlib
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import howfar as hf
from tests.oracle import information
from tests.specimens import mistyped, text


def related_pair(seed):
    chance = random.Random(seed)
    letters = chance.choice(
        ["01", "ACGT", "etaoin shrdlu", "中文字 ab", ["alpha ", "beta ", "gamma "]]
    )
    first = text(chance.choice([0, 1, 7, 40, 300, 1500]), chance, letters) * chance.choice(
        [1, 1, 3]
    )
    second = mistyped(first[chance.randint(0, 9) :], chance, edits=30) + text(20, chance, letters)
    return [each.encode("utf-8", "surrogatepass") for each in (first, second)]


@pytest.mark.parametrize("seed", range(40))
def test_the_size_is_that_of_a_code_that_decodes(seed):
    a, b = related_pair(seed)
    metric = hf.NCD(symmetric=False)
    assert metric(a, b) == information.compression_scores(metric, a, b)[0]
    first, second = information.Part(a), information.Part(b)
    tokens, size = second.after(first)
    assert information.decoded(first.tokens) == a
    assert information.decoded(tokens, a) == b
    assert information.ideal_bits(tokens, b, a) <= size / 256


def test_the_model_keeps_in_step_when_it_forgets():
    a, b = (text(6000, random.Random(n), "abcdefghij").encode() for n in (0, 1))
    assert (
        hf.distance(a, b + a[:900], "ncd")
        == information.compression_scores(hf.NCD(), a, b + a[:900])[0]
    )


@pytest.mark.parametrize("symbols", [2, 4, 256])
def test_it_sees_across_large_inputs(symbols):
    a, b = np.random.default_rng(0).integers(symbols, size=(2, 5_000_000), dtype=np.uint8)
    a, b = a.tobytes(), b.tobytes()
    found = hf.pairwise([a], [a + b"!", b"!" + a, a[:2_500_000] + b[:2_500_000], b], "ncd")
    np.testing.assert_allclose(found[0], [0, 0, 0.5, 1], atol=0.02)


def test_it_sees_across_text_made_of_a_few_long_words():
    chance = random.Random(0)
    words = [text(12, chance, "abcdefghijklmnop") for _ in range(16)]
    log = text(100_000, chance, words)
    assert hf.distance(log, "!" + log, "ncd") < 0.02


STOCK = {"zlib": zlib.compress, "gzip": gzip.compress, "bz2": bz2.compress, "lzma": lzma.compress}


@pytest.mark.parametrize("name", STOCK)
def test_stock_compressors_give_their_own_sizes(name):
    a, b = b"the quick brown fox " * 9, b"the quick red fox " * 7
    ca, cb, cab = (len(STOCK[name](x)) for x in (a, b, a + b))
    assert hf.NCD(name)(a, b) == hf.NCD(name)(b, a) == (cab - min(ca, cb)) / max(ca, cb)


@pytest.mark.parametrize(
    ("name", "size"), [("zlib", 32_506), ("zstd", 5_000_000), ("bz2", 400_000)]
)
def test_stock_compressors_see_as_far_as_they_are_allowed_to(name, size):
    noise = random.Random(0).randbytes(size - 1)
    assert hf.NCD(name)(noise, noise + b"!") < 0.3


@pytest.mark.parametrize(
    ("compressor", "size", "message"),
    [
        ("zlib", 32_507, "32,506"),
        ("bz2", 500_000, "899,981"),
        ("lzma", 2**23 + 1, "8,388,608"),
        (zlib.compress, 40_000, "40,000 bytes back"),
    ],
)
def test_inputs_beyond_a_compressors_reach_are_refused(compressor, size, message):
    with pytest.raises(ValueError, match=message):
        hf.NCD(compressor)(bytes(size), b"1" * size)


@pytest.mark.usefixtures("small_tiles")
def test_each_item_and_pair_is_compressed_once():
    seen, items = [], [f"item {n:02}" for n in range(30)]

    def size(content):
        seen.append(content)
        return len(zlib.compress(content))

    found = hf.pairwise(items, metric=hf.NCD(size), workers=3)
    assert set(Counter(seen).values()) == {1}
    assert len(seen) == 30 + 30 * 29 // 2
    assert_array_equal(found, hf.pairwise(items, metric=hf.NCD("zlib")))


def test_a_folder_is_never_held_whole(tmp_path, retune):
    contents = [random.Random(n // 2).randbytes(20_000 + n) for n in range(60)]
    paths = [tmp_path / str(n) for n in range(60)]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    expected = hf.pairwise(contents, metric="ncd")
    retune(compressed_block=2**17, compressed_held=0)
    tracemalloc.start()
    found = hf.pairwise(paths, metric="ncd", workers=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(found, expected)
    assert peak < 2.5e6  # parsed, they take 26 MB together


def test_what_is_not_a_file_or_a_text_is_refused(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        hf.distance(tmp_path / "absent", "a", "ncd")
    with pytest.raises(ValueError, match="not a plain file"):
        hf.distance(tmp_path, "a", "ncd")
    with pytest.raises(TypeError, match="strings, bytes or Paths"):
        hf.distance(1, 2, "ncd")
    with pytest.raises(ValueError, match="zstd or a function"):
        hf.NCD("zip")
