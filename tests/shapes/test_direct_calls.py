"""`m.distance` is compiled code that reads Python objects, so nothing may crash it or leak."""

import gc
import pickle
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_equal

import howfar as hf


class Shouting(str):
    __slots__ = ()

    def __len__(self):
        return 99


VECTOR = np.array([3.0, 1.0, 2.0])
# fmt: off
THINGS = [
    "", "abc", "a𠮷\ud800", "x" * 2048, "y" * 2049, Shouting("abd"), np.str_("cab"), b"abc", None,
    float("nan"), 7, 2**70, object(), [], ["a", "b", "c"], [1.0, 5.0, 2.0], {"a": 1}, str, VECTOR,
    VECTOR * 2, VECTOR[::-1], VECTOR.astype("f4"), VECTOR.astype(">f8"), VECTOR.view("i8"),
    VECTOR[:2], VECTOR[:0], VECTOR[None], np.array(1.0), np.ma.masked_less(VECTOR, 2),
    np.ones(6)[::2],
]
# fmt: on
METRICS = pytest.mark.parametrize(
    ("metric", "usual"),
    [
        (hf.Levenshtein(), "abc"),
        (hf.TokenSet(), "abc"),
        (hf.Hamming(), "abc"),
        (hf.WeightedEdit(2, 3, {("a", "b"): 0.5}), "abc"),
        (hf.Hamming(), VECTOR),
        (hf.Minkowski(1, weights=[1, 2, 3]), VECTOR),
        (hf.Mahalanobis(np.eye(3) + 1), VECTOR),
    ],
    ids=lambda value: getattr(value, "name", ""),
)


def outcome(function, *arguments):
    try:
        return float(function(*arguments))
    except TypeError, ValueError:
        return "refused"


@METRICS
def test_any_arguments_give_what_the_general_way_gives(metric, usual):
    for a, b in product(THINGS, repeat=2):
        fresh = pickle.loads(pickle.dumps(metric))
        metric.distance(usual, usual)  # so that the compiled entry sees the next call
        assert_equal(outcome(metric.distance, a, b), outcome(fresh.distance, a, b))
    for count in (0, 1, 3):
        with pytest.raises(TypeError, match="distance"):
            metric.distance(*[usual] * count)


@METRICS
@pytest.mark.slow
def test_no_reference_leaks(metric, usual):
    def exercise(rounds):
        for _, thing in product(range(rounds), THINGS):
            for pair in ((usual, usual), (thing, usual), (usual, thing)):
                outcome(metric.similarity, *pair)
        gc.collect()
        mortal = [each for each in THINGS if type(each) not in (type, int, type(None), str)]
        watched = *mortal, *THINGS[2:5], metric
        return [sys.getrefcount(each) for each in watched], sys.getallocatedblocks()

    (references, blocks), (references_after, blocks_after) = exercise(50), exercise(500)
    assert references_after == references
    # The interpreter's own caches grow a little. One object leaked for one kind of argument is 500.
    assert blocks_after - blocks < 400


def test_the_method_pickles_and_outlives_its_metric():
    metric = hf.Minkowski(1, weights=[1, 2, 3])
    distance, alive = metric.distance, weakref.ref(metric)
    assert distance(VECTOR, VECTOR * 2) == 11
    del metric
    gc.collect()
    assert (
        distance(VECTOR, VECTOR * 2)
        == pickle.loads(pickle.dumps(distance))(VECTOR, VECTOR * 2)
        == 11
    )
    del distance
    gc.collect()
    assert alive() is None


def test_threads_may_aim_it_at_different_lengths():
    distance = hf.KernelDistance("laplacian").distance

    def repeat(length):
        return {round(distance(np.zeros(length), np.ones(length)), 12) for _ in range(2000)}

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(repeat, (2, 5, 40, 41))) == [{round((2 - 2 / np.e) ** 0.5, 12)}] * 4


def test_counts_are_ints():
    metric = hf.Levenshtein()
    assert [repr(metric.distance("kitten", "sitting")) for _ in range(2)] == ["3", "3"]
