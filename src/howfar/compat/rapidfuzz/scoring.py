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
from howfar.search.found import Ranked
from howfar.search.planner import in_one_call
from howfar.search.query import Query
from howfar.search.ranking import best_of_all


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


def of_present(left: list[Any], right: list[Any], how: Scorer, cutoff: Any, workers: int) -> Any:
    """As `of_all`, but a function too gives NaN for what is missing, which meets no cutoff."""
    if how.metric is not None:
        return of_all(left, right, how, cutoff, workers)
    i, j = ([n for n, x in enumerate(side) if not is_missing(x)] for side in (left, right))
    scores = np.full((len(left), len(right)), np.nan)
    present = [left[n] for n in i], [right[n] for n in j]
    scores[np.ix_(i, j)] = of_all(*present, how, how.worst if cutoff is None else cutoff, workers)
    return scores


def passing(scores: np.ndarray, how: Scorer, cutoff: Any) -> np.ndarray:
    """The places of a row's scores that meet the cutoff."""
    return np.flatnonzero(scores * how.sign <= _limit(how, cutoff))


def best_first(scores: np.ndarray, how: Scorer, cutoff: Any, most: int) -> Ranked:
    """Each row's best that meet the cutoff, padded with -1."""
    if not most:
        return Ranked(np.empty((len(scores), 0), np.int64), scores[:, :0])
    return best_of_all(scores, scores.shape, Query(how.sign < 0, _limit(how, cutoff), most))


def _limit(how: Scorer, cutoff: Any) -> float:
    return float(how.sign * (how.worst if cutoff is None else cutoff))
