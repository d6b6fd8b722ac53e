"""Checks what a search asks for: its threshold, its unit and its `k`."""

from math import inf

from howfar.measures import parameters
from howfar.measures.base import Metric
from howfar.search.query import Query

_ANY = "other than NaN", lambda score: score == score
_FROM_ZERO = "from 0 up", lambda distance: distance >= 0
_UP_TO_ONE = "of at most 1", lambda similarity: similarity <= 1


def any_passing(
    metric: Metric,
    max_distance: float | None,
    min_similarity: float | None,
    similarity: bool,
    k: int = 0,
) -> Query:
    """The threshold may be left out."""
    bounded = metric.best_similarity < inf
    limit = inf
    if max_distance is not None:
        if min_similarity is not None or similarity:
            raise ValueError(
                "a search is by distance or by similarity. "
                "With max_distance, leave out min_similarity and similarity=True"
            )
        rule = _FROM_ZERO if bounded else _ANY
        limit = parameters.number("max_distance", max_distance, *rule)
    elif min_similarity is not None:
        rule = _UP_TO_ONE if bounded else _ANY
        similarity = True
        limit = -parameters.number("min_similarity", min_similarity, *rule)
    return Query(bool(similarity), limit, k, bounded=bounded)


def all_passing(
    metric: Metric, max_distance: float | None, min_similarity: float | None, operation: str
) -> Query:
    if max_distance is None and min_similarity is None:
        raise ValueError(f"{operation} needs a threshold: max_distance or min_similarity")
    return any_passing(metric, max_distance, min_similarity, False)


def best_of(
    metric: Metric,
    k: int,
    max_distance: float | None,
    min_similarity: float | None,
    similarity: bool,
) -> Query:
    k = parameters.whole_number("k", k, 1)
    return any_passing(metric, max_distance, min_similarity, similarity, k)
