"""Scores in float64, by a metric or by calling a scorer. A metric gives NaN for what is missing."""

from collections.abc import Iterable
from math import inf
from operator import index
from typing import Any

import numpy as np

from howfar.compat.rapidfuzz.scorers import Scorer
from howfar.compat.rapidfuzz.texts import as_texts
from howfar.engines.cpu import write_matrix
from howfar.engines.matrices import matrix_for
from howfar.items.missing import is_missing
from howfar.operations.pairs import paired
from howfar.runtime.threads import Run
from howfar.search.comparison import DOUBLE
from howfar.search.found import Ranked
from howfar.search.planner import in_one_call
from howfar.search.query import Query
from howfar.search.ranking import best_of_all


def _threads(workers: int) -> int | None:
    return None if index(workers) < 0 else max(index(workers), 1)


def _called(pairs: Iterable[Any], how: Scorer, cutoff: Any) -> np.ndarray:
    scores = (how.function(a, b, score_cutoff=cutoff, **how.options) for a, b in pairs)
    return np.fromiter(scores, float)


def of_pairs(left: list[Any], right: list[Any], how: Scorer, cutoff: Any, workers: int) -> Any:
    threads = _threads(workers)
    if how.metric is None:
        return _called(zip(left, right, strict=True), how, cutoff)
    a, b = as_texts(left, right)
    return paired(a, b, how.metric, similarity=how.similarity, workers=threads, progress=False)


def of_all(
    left: list[Any], right: list[Any], how: Scorer, cutoff: Any, workers: int, most: int = 0
) -> Any:
    """A pair that misses the cutoff, or a row's `most` best, may get any such score."""
    run = Run(_threads(workers), progress=False)
    if how.metric is None:
        pairs = ((a, b) for a in left for b in right)
        return _called(pairs, how, cutoff).reshape(len(left), len(right))
    limits = cutoff is not None and how.sign * cutoff >= how.sign * how.best
    query = Query(how.sign < 0, float(how.sign * cutoff) if limits else inf, most)
    # It checks the strings as it reads them, which spares a pass over the lists.
    found = in_one_call(how.metric.picks, left, right, "matrix", how.similarity, DOUBLE, run, query)
    if found is not None:
        return found
    a, b = as_texts(left, right)
    comparison = how.metric.compare(a, None if left is right else b, how.similarity)
    scores = matrix_for(comparison.shape, False, None)
    if scores.size:
        write_matrix(
            query.restricted(comparison), scores, left is right and how.metric.symmetric, run
        )
    return scores


def of_present(
    left: list[Any], right: list[Any], how: Scorer, cutoff: Any, workers: int, most: int = 0
) -> Any:
    """As `of_all`, but a function too gives NaN for what is missing, which meets no cutoff."""
    if how.metric is not None:
        return of_all(left, right, how, cutoff, workers, most)
    i, j = ([n for n, x in enumerate(side) if not is_missing(x)] for side in (left, right))
    scores = np.full((len(left), len(right)), np.nan)
    present = [left[n] for n in i], [right[n] for n in j]
    scores[np.ix_(i, j)] = of_all(*present, how, how.or_worst(cutoff), workers)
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
    return float(how.sign * how.or_worst(cutoff))
