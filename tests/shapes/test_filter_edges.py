"""Every edge of the filters' loops. `test_other_processors.py` runs these again."""

import random

import numpy as np
import pytest
from numpy.testing import assert_equal
from scipy import sparse
from scipy.spatial.distance import cdist

import howfar as hf
from howfar.search.choices import only
from tests.reference import check_nearest, check_within
from tests.specimens import each_sketch, mistyped, text


def check(left, right, metric, **limit):
    def searches():
        found = [hf.nearest(left, right, metric, k=3), hf.within(left, right, metric, **limit)]
        return list(map(tuple, [*found, hf.within(right, metric=metric, **limit)]))

    filtered = searches()
    with only("scan"):
        assert_equal(filtered, searches())


@pytest.mark.parametrize("dimensions", [1, 2, 11, 17, 130])
def test_every_number_of_vectors(filters, dimensions):
    chance = np.random.default_rng(0)
    rows = chance.normal(size=(700, 3)) @ chance.normal(size=(3, dimensions))
    for count in [*range(1, 70), 127, 128, 129, 700]:
        check(rows[: count % 7 + 1], rows[-count:], "euclidean", max_distance=dimensions**0.5 / 2)
    assert filters()


@each_sketch
def test_every_length_of_a_sketch(filters):
    chance = np.random.default_rng(0)
    for dimensions in [*range(24, 34), 97, 130]:
        rows = chance.normal(size=(300, 3)) @ chance.normal(size=(3, dimensions))
        check(rows[: dimensions % 5 + 1], rows, "euclidean", max_distance=dimensions**0.5 / 2)
    assert filters()


@pytest.mark.parametrize("filters", ["bytes"], indirect=True)
@pytest.mark.parametrize("dimensions", [61, 64, 150])
def test_every_number_of_bands_of_sketches(filters, dimensions):
    rows = np.random.default_rng(0).normal(size=(333, dimensions))
    apart = cdist(rows, rows)
    for count in [31, 32, 33, 63, 64, 100]:
        found = hf.nearest(rows[:count], rows, k=4)
        assert_equal(found.indices, apart[:count].argsort()[:, :4])
    assert_equal(hf.nearest(rows, k=4).indices, apart.argsort()[:, 1:5])
    assert set(filters()) == {"sketches"}


def test_more_deferred_pairs_than_there_is_room_for(filters, retune):
    retune(deferred=5)
    rows = np.random.default_rng(0).integers(2, size=(400, 12)).astype(float)
    check(rows[:9], rows, "euclidean", max_distance=1)


def test_every_number_of_texts(filters):
    chance = random.Random(0)
    items = [mistyped(text(9, chance, "abcdefghijkl"), chance, "ab中", 1) for _ in range(900)]
    for count in [*range(1, 36), 900]:
        check(["", None, "𠮷" * 200, *items[:4]], items[:count], "levenshtein", max_distance=1)
        check(["", None, "unseen", *items[:4]], items[:count], "jaccard", min_similarity=0.8)


def test_every_length_of_compressed_text():
    items = [text(length, random.Random(length // 3), "abc") for length in range(40)]
    alone = [[hf.distance(a, b, "ncd") for b in items] for a in items[::5]]
    assert_equal(hf.pairwise(items[::5], items, "ncd"), alone)


@pytest.mark.parametrize("workers", [1, 3])
def test_weights_of_signed_sparse_rows(retune, workers):
    retune(deferred=0, thread=1)
    chance = np.random.default_rng(0)
    rows = chance.normal(size=(2200, 300)) ** 3
    rows *= chance.random(rows.shape) < 0.5 / np.arange(1, 301)
    rows[1::90], rows[4, 2], rows[2::500] = rows[0], np.nan, rows[3] * 1e40
    rows[6], rows[7], metric = 1, -1, hf.Cosine()
    for count in [1, 127, 128, 129, 2200]:
        items = sparse.csr_array(rows[:count])
        every = np.indices((count, count)).reshape(2, -1)
        scores = metric.compare(items, None, True).score(*every).reshape(count, count)
        with only("weights") as estimates:
            check_nearest(scores, items, None, metric, 5, True, workers=workers)
            check_nearest(scores[:9], items[:9], items, metric, 200, True)
            for threshold in (1, 0.6, 0)[: 2 + (count < 200)]:
                check_within(scores, items, None, metric, threshold, True)
        assert estimates[0].strategy == "weights"


def test_weights_of_empty_and_missing_texts():
    chance = random.Random(0)
    items = [[None, ""][n % 2] if n % 7 == 0 else text(n % 9, chance, "abc ") for n in range(300)]
    metric = hf.TfidfCosine(tokens=hf.NGrams(2)).fit(items)
    scores = hf.pairwise(items, items, metric)
    with only("weights"):
        check_nearest(scores, items, None, metric, 4)
        check_within(scores, items, items, metric, 0.3)
