"""The promises that hold for every metric and operation, whatever the items are."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

import howfar as hf
from tests import oracle
from tests.reference import (
    check_nearest,
    check_within,
    remembered_scores,
    threshold_on_a_score,
)
from tests.specimens import both_units, every_metric, every_metric_in_quick_runs_too, is_bounded

pytestmark = pytest.mark.usefixtures("each_way")


@every_metric
@both_units
def test_searches_give_what_scoring_every_pair_gives(specimen, similarity):
    left, right = specimen.items(70, seed=1), specimen.items(130, seed=2)
    metric = specimen.metric_for(right)
    for items in (right, None):
        scores = remembered_scores(metric, left, left if items is None else items, similarity)
        threshold = threshold_on_a_score(scores, similarity)
        for k in (1, 6, 200):
            check_nearest(scores, left, items, metric, k, similarity)
        check_nearest(scores, left, items, metric, 4, similarity, threshold)
        check_within(scores, left, items, metric, threshold, similarity)
    paired = hf.paired(left, right[:70], metric, similarity=similarity)
    assert_array_equal(paired, remembered_scores(metric, left, right[:70], similarity).diagonal())


@every_metric_in_quick_runs_too
def test_scores_are_right(specimen):
    items = specimen.items(20, seed=2)
    metric = specimen.metric_for(items)
    for similarity in (False, True):
        truth = [
            oracle.scores(metric, a, b, items)[similarity]
            for a, b in zip(items, items[::-1], strict=True)
        ]
        found = hf.paired(items, items[::-1], metric, similarity=similarity)
        assert_allclose(found, truth, rtol=1e-10, atol=1e-10 * (similarity or is_bounded(metric)))


@every_metric
@both_units
def test_matrices_are_accurate(specimen, similarity):
    left, right = specimen.items(9, seed=1), specimen.items(40, seed=2)
    metric = specimen.metric_for(right)
    truth = [[oracle.scores(metric, a, b, right)[similarity] for b in right] for a in left]
    absolute = similarity or is_bounded(metric)
    for dtype, tolerance in ((np.float64, 1e-10), (np.float32, 1e-4)):
        found = hf.pairwise(left, right, metric, similarity=similarity, dtype=dtype)
        assert found.dtype == dtype
        assert_allclose(found, truth, rtol=tolerance * (not absolute), atol=tolerance * absolute)


@every_metric
def test_equal_items_are_exactly_alike(specimen):
    items = specimen.items(60)
    metric = specimen.metric_for(items)
    for similarity in (False, True):
        for other in (None, copy.deepcopy(items)):
            diagonal = hf.pairwise(items, other, metric, similarity=similarity).diagonal()
            exact = set(diagonal[~np.isnan(diagonal)]) == {float(similarity)}
            assert exact == (
                specimen.name
                not in ("russellrao", "inner_product", "smith_waterman", "needleman_wunsch")
                and not specimen.parameters.get("shrinkage")
            )


@every_metric
def test_a_collection_against_itself_is_exactly_symmetric(specimen):
    items = specimen.items(150)
    metric = specimen.metric_for(items)
    square = hf.pairwise(items, metric=metric)
    assert_allclose(square, hf.pairwise(items, items, metric), atol=1e-10)
    assert np.array_equal(square, square.T, equal_nan=True) == metric.symmetric
    if not metric.symmetric:
        return
    condensed = hf.pairwise(items, metric=metric, condensed=True)
    assert_array_equal(condensed, square[np.triu_indices(150, 1)])


def every_operation(left, right, metric, **options):
    matrix = hf.pairwise(left, right, metric, **options)
    return [
        matrix,
        hf.pairwise(right, metric=metric, **options),
        hf.paired(right, right[::-1], metric, **options),
        tuple(hf.nearest(left, right, metric, k=7, **options)),
        tuple(hf.within(left, right, metric, max_distance=threshold_on_a_score(matrix), **options)),
    ]


@every_metric
@pytest.mark.parametrize("queries", [5, 200])
def test_results_depend_on_neither_workers_nor_other_threads(specimen, queries):
    left, right = specimen.items(queries, seed=1), specimen.items(170, seed=2)
    metric, before = specimen.metric_for(right), copy.deepcopy((left, right))
    expected = every_operation(left, right, metric, workers=1)
    with ThreadPoolExecutor(3) as pool:
        for found in pool.map(lambda n: every_operation(left, right, metric, workers=n), (1, 2, 5)):
            assert_equal(found, expected)
    assert_equal((left, right), before)


@every_metric
def test_undefined_is_nan_and_never_matches(specimen):
    items = specimen.items(40)
    metric, undefined = specimen.metric_for(items), specimen.undefined_item()
    assert np.isnan(
        [metric.distance(undefined, items[0]), metric.similarity(items[0], undefined)]
    ).all()
    assert np.isnan(hf.pairwise(items, [undefined] * 20, metric)).all()
    assert (hf.nearest([undefined], items, metric).indices == -1).all()
    assert not len(hf.within(items, [undefined], metric, max_distance=np.inf).left)


@every_metric
def test_empty_collections_give_empty_results(specimen):
    items = specimen.items(30)
    metric = specimen.metric_for(items)
    assert hf.pairwise([], items, metric).shape == (0, 30)
    assert hf.pairwise(items, items[:0], metric).shape == (30, 0)
    if specimen.name in hf.metrics() and hf.metric(specimen.name).symmetric:
        assert hf.pairwise([], metric=specimen.name, condensed=True).shape == (0,)
    assert hf.paired([], [], metric).shape == (0,)
    assert hf.nearest([], items, metric, k=2).indices.shape == (0, 2)
    assert (hf.nearest(items, [], metric).indices == -1).all()
    assert [len(part) for part in hf.within([], metric=metric, max_distance=1)] == [0, 0, 0]


@every_metric
def test_metrics_are_frozen_values_that_survive_pickling(specimen):
    items = specimen.items(30)
    metric = specimen.metric_for(items)
    expected = metric(items[0], items[3])
    restored = pickle.loads(pickle.dumps(metric))
    assert (restored, hash(restored), repr(restored)) == (metric, hash(metric), repr(metric))
    assert_equal(restored.distance(items[0], items[3]), expected)
    assert getattr(hf, type(metric).__name__) is type(metric)
    for name in metric.parameters():
        with pytest.raises(AttributeError):
            setattr(metric, name, 1)
