"""Every strategy of every metric gives what the scorer gives, and `explain` names the one taken."""

import random

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import howfar as hf
from howfar.measures.base import Prepared
from howfar.measures.vector import VectorMetric
from howfar.runtime.threads import Run
from howfar.search.choices import CHOSEN, STRATEGIES, only
from howfar.search.filters import KeptFilters
from howfar.search.nearest import best_items
from howfar.search.query import Query
from howfar.shapes.dense.fold import FoldFormula
from howfar.simd.primitives import where
from tests.reference import check_nearest, check_within, every_score, threshold_on_a_score
from tests.specimens import both_units, every_metric, text

# What a metric must offer at the least, so that no strategy goes untested unnoticed.
OFFERED = {
    "euclidean": {"small", "sketches"},
    "cosine": {"small", "sketches"},
    "haversine": {"small"},
    "levenshtein": {"small", "letters"},
    "dtw": {"envelopes"},
    "frechet": {"envelopes"},
    "jaro": {"letters"},
    "jaccard": {"prefixes"},
    "tfidf_cosine": {"prefixes", "weights"},
}


def strategies_checked(metric, left, right, similarity=False):
    """Forces each in turn. One that the metric does not have leaves a scan."""
    taken = set()
    for items in (right, None):
        scores = every_score(metric, left, left if items is None else items, similarity)
        threshold = threshold_on_a_score(scores, similarity)
        for strategy in STRATEGIES:
            with only(strategy) as estimates:
                check_nearest(scores, left, items, metric, 3, similarity)
                check_within(scores, left, items, metric, threshold, similarity)
            taken |= {each.strategy for each in estimates if each.verdict == CHOSEN}
    return taken


@every_metric
@both_units
def test_each_strategy_agrees_with_the_scorer(specimen, similarity):
    left, right = specimen.items(40, seed=1), specimen.items(90, seed=2)
    taken = strategies_checked(specimen.metric_for(right), left, right, similarity)
    assert taken >= {"scan", "ranking", *OFFERED.get(specimen.name, ())}


POINTS = np.random.default_rng(0).random((300, 2)) * 9


@pytest.mark.parametrize(
    ("metric", "items", "strategy"),
    [
        (hf.Manhattan(), POINTS, "tree"),
        (hf.Manhattan(), POINTS[:12], "one call"),
        (hf.Levenshtein(), ["kitten", "sitting", "", "mitten", "bitten"] * 8, "one call"),
        (hf.Jaccard(), [hf.Bits(row) for row in POINTS[:60].astype(np.uint8)], "popcounts"),
        (hf.Record({"x": "l1", "y": "l1"}), [{"x": x, "y": y} for x, y in POINTS[:40]], "columns"),
    ],
)
def test_the_strategies_of_other_items(metric, items, strategy):
    assert strategy in strategies_checked(metric, items[:30], items)


def _wrapping_term(x, y, weight, constants):
    return where(abs(x - y) > 6.0, 9.0 - abs(x - y), abs(x - y))


class WrongBound(VectorMetric):
    """It claims that no pair gets closer as a difference grows."""

    name = "wrong"

    def formula(self, dimensions):
        return FoldFormula(_wrapping_term, grows=True)


def test_a_wrong_bound_is_caught():
    with pytest.raises(AssertionError):
        strategies_checked(WrongBound(), POINTS[:30], POINTS)


def test_a_filter_is_used_only_where_a_sample_shows_that_it_helps():
    chance = random.Random(0)
    words = [text(chance.randint(8, 12), chance, "abcdefghijklmnop") for _ in range(6000)]
    assert hf.explain(hf.within, words, None, "levenshtein", max_distance=1).strategy == "deletions"
    with only("letters", forced=False):
        tight, loose = (
            hf.explain(hf.within, words, None, "levenshtein", max_distance=d) for d in (1, 6)
        )
    assert (tight.strategy, loose.strategy) == ("letters", "scan")
    assert [(each.strategy, each.verdict) for each in tight.estimates] == [
        ("letters", "chosen"),
        ("scan", "passed over"),
    ]
    assert tight.estimates[0].seconds < tight.estimates[1].seconds
    assert str(loose).splitlines()[1].split()[0] == "letters"


@pytest.mark.parametrize("size", [5, 200, 3000])
@pytest.mark.parametrize(
    "call",
    [
        lambda items: (hf.nearest, (items,), {"k": 3}),
        lambda items: (hf.within, (items,), {"max_distance": 0.01, "by": [0] * len(items)}),
        lambda items: (hf.groups, (items,), {"max_distance": 0.01}),
        lambda items: (hf.pairwise, (items,), {}),
        lambda items: (hf.paired, (items, items), {}),
        lambda items: (hf.Index(items).nearest, (items,), {}),
    ],
)
def test_explain_names_the_strategy_that_runs(call, size):
    operation, arguments, options = call(np.random.default_rng(0).random((size, 2)))
    with only(*STRATEGIES, forced=False) as estimates:
        operation(*arguments, **options)
    explained = hf.explain(operation, *arguments, **options)
    assert [explained.strategy] == [each.strategy for each in estimates if each.verdict == CHOSEN]


def test_explain_does_not_search():
    calls = []
    hf.explain(hf.nearest, range(5000), metric=hf.Function(calls.append, similarity=False))
    assert not calls
    assert hf.explain(hf.nearest, []).strategy is None
    with pytest.raises(TypeError, match=r"such as hf\.nearest"):
        hf.explain(len, [])


def leaves(state):
    if isinstance(state, KeptFilters):
        state = state.built
    if isinstance(state, dict):
        state = tuple(state.values())
    elif isinstance(state, Prepared):
        state = state.packed, state.filters
    if isinstance(state, tuple):
        return [leaf for part in state for leaf in leaves(part)]
    return [state]


@every_metric
def test_prepared_items_and_their_filters_are_plain_data(specimen, filters):
    items = specimen.items(90, seed=2)
    metric = specimen.metric_for(items)
    prepared = metric.prepare(items)
    comparison = metric.compare_prepared(items[:3], prepared, lambda: items, False)
    found = best_items(comparison, Query(False, np.inf, 3), Run(), None)
    np.testing.assert_equal(tuple(found), tuple(hf.nearest(items[:3], items, metric, k=3)))
    for leaf in leaves(prepared):
        assert isinstance(leaf, np.ndarray | np.number | int | float | str | None)


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("strategy", ["scan", "sketches"])
@pytest.mark.parametrize("values", [2, 1000], ids=["ties", "no ties"])
def test_a_pair_serves_both_of_its_items(small_tiles, retune, values, strategy, workers):
    retune(mirrored_from=0)
    items = np.random.default_rng(0).integers(values, size=(1001, 14)).astype(float)
    items[7::50, 0] = np.nan
    scores, counted = cdist(items, items, "sqeuclidean"), []
    for k, threshold in [(1, None), (12, None), (5, np.nanquantile(scores, 0.004))]:
        with only(strategy):
            options = {"workers": workers, "progress": lambda done, total: counted.append(total)}
            check_nearest(scores, items, None, "sqeuclidean", k, False, threshold, **options)
    assert max(counted) < 0.55 * scores.size


def test_a_metric_that_is_not_symmetric_is_not_mirrored(small_tiles):
    items = [set(range(n % 17, n % 17 + n % 23 + 1)) for n in range(150)]
    metric = hf.Tversky(1, 0)
    with only("scan"):
        check_nearest(every_score(metric, items, items), items, None, metric, 4)
