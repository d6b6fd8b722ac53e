"""Scores in float64, by a metric or by calling a scorer. A metric gives NaN for what is missing."""

from collections.abc import Iterable
from operator import index
from typing import Any

import numpy as np

from howfar.compat.rapidfuzz.scorers import Scorer
from howfar.compat.rapidfuzz.texts import as_texts
from howfar.items.missing import is_missing
from howfar.operations.matrix import pairwise
from howfar.operations.pairs import paired
from howfar.runtime.threads import Run
from howfar.search.comparison import DOUBLE
from howfar.search.planner import in_one_call


def _running(how: Scorer, workers: int) -> dict[str, Any]:
    threads = None if index(workers) < 0 else max(index(workers), 1)
    return {"similarity": how.similarity, "workers": threads, "progress": False}


def _called(pairs: Iterable[Any], how: Scorer, cutoff: Any) -> np.ndarray:
    scores = (how.function(a, b, score_cutoff=cutoff, **how.options) for a, b in pairs)
    return np.fromiter(scores, float)


def of_pairs(left: list[Any], right: list[Any], how: Scorer, cutoff: Any, workers: int) -> Any:
    running = _running(how, workers)
    if how.metric is None:
        return _called(zip(left, right, strict=True), how, cutoff)
    a, b = as_texts(left, right)
    return paired(a, b, how.metric, **running)


def of_all(left: list[Any], right: list[Any], how: Scorer, cutoff: Any, workers: int) -> Any:
    running = _running(how, workers)
    if how.metric is None:
        pairs = ((a, b) for a in left for b in right)
        return _called(pairs, how, cutoff).reshape(len(left), len(right))
    # It checks the strings as it reads them, which spares a pass over the lists.
    run = Run(running["workers"], progress=False)
    found = in_one_call(how.metric.picks, left, right, "matrix", how.similarity, DOUBLE, run)
    if found is not None:
        return found
    a, b = as_texts(left, right)
    return pairwise(a, None if left is right else b, how.metric, **running)


def passing(
    left: list[Any], right: list[Any], how: Scorer, cutoff: Any, workers: int
) -> tuple[np.ndarray, np.ndarray]:
    """All scores, and which meet the cutoff. What is missing never does."""
    cutoff = how.worst if cutoff is None else cutoff
    if how.metric is not None:
        scores = of_all(left, right, how, cutoff, workers)
    else:
        i, j = ([n for n, x in enumerate(side) if not is_missing(x)] for side in (left, right))
        scores = np.full((len(left), len(right)), np.nan)
        present = [left[n] for n in i], [right[n] for n in j]
        scores[np.ix_(i, j)] = of_all(*present, how, cutoff, workers)
    return scores, scores >= cutoff if how.sign < 0 else scores <= cutoff


def best_first(scores: np.ndarray, passes: np.ndarray, how: Scorer, most: int) -> np.ndarray:
    """The places of a row's best that pass."""
    places = np.flatnonzero(passes)
    ranks = scores[places] * how.sign
    if 0 < most < len(places):
        good = np.flatnonzero(ranks <= np.partition(ranks, most - 1)[most - 1])
        places, ranks = places[good], ranks[good]
    return places[ranks.argsort(kind="stable")[:most]]
