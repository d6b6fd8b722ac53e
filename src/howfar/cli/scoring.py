"""A job's searches. Under a metric that the command chose, only equal rows score perfectly.

TF-IDF knows no order of words or columns, and floats have only so many digits. So rows that differ
can come out as equal, and `--drop` would lose one.
"""

from dataclasses import asdict
from typing import Any, Literal

import numpy as np
import polars as pl

from howfar.cli.job import Job
from howfar.cli.options import Threshold
from howfar.operations import grouping, joins, matching, matrix, neighbors, pairs
from howfar.operations.results import Neighbors, Pairs
from howfar.search import assignment
from howfar.search.found import ScoredPairs
from howfar.search.selection import best_of_lists

_LEAST_DISTANCE = 0.0001
"""Of texts that are not equal."""
_BEST_SIMILARITY = 0.9999


def _taken(items: Any, places: np.ndarray) -> Any:
    """Some of a side's texts, files or vectors."""
    return [items[n] for n in places] if isinstance(items, list) else items[places]


def _keys(job: Job, threshold: Threshold, rows: Any) -> Any:
    """For `by=`. A threshold that only equal rows meet makes their identity a key."""
    keys = [side.keys() for side in job.sides]
    if _wants_equal_rows(job, threshold):
        identities = (pl.Series("identity", numbers) for numbers in job.identities)
        keys = [pl.DataFrame([*key, own]) for key, own in zip(keys, identities, strict=True)]
    if not keys[0].width:
        return None
    return (keys[0][rows], keys[1]) if len(keys) > 1 else keys[0]


def _wants_equal_rows(job: Job, threshold: Threshold) -> bool:
    least, most = threshold.min_similarity, threshold.max_distance
    if job.chose == "texts":
        return (least or 0) > _BEST_SIMILARITY or (most is not None and most < _LEAST_DISTANCE)
    return job.chose == "numbers" and (least == 1 or most == 0)


def _options(job: Job, threshold: Threshold, rows: Any = slice(None)) -> dict[str, Any]:
    return {"by": _keys(job, threshold, rows), **job.running, **asdict(threshold)}


def _capped(job: Job, rows: Any, columns: Any, scores: np.ndarray, similarity: bool) -> np.ndarray:
    """Unequal texts fall just short of a perfect score. `rows` and `columns` broadcast."""
    if job.chose != "texts":
        return scores
    perfect = scores > _BEST_SIMILARITY if similarity else scores < _LEAST_DISTANCE
    if not perfect.any():
        return scores
    rows, columns = (np.broadcast_to(each, scores.shape)[perfect] for each in (rows, columns))
    perfect[perfect] = ~job.are_equal(rows, columns)
    if not perfect.any():
        return scores
    return np.where(perfect, _BEST_SIMILARITY if similarity else _LEAST_DISTANCE, scores)


def pairwise(job: Job, similarity: bool) -> np.ndarray:
    scores = matrix.pairwise(job.items[0], None, job.metric, similarity=similarity, **job.running)
    everyone = np.arange(len(scores))
    return _capped(job, everyone[:, None], everyone, scores, similarity)


def paired(job: Job, rows: np.ndarray, others: np.ndarray, similarity: bool) -> np.ndarray:
    """Of one side."""
    (items,) = job.items
    left, right = _taken(items, rows), _taken(items, others)
    metric = job.metric.fit(items)
    scores = pairs.paired(
        left, right, metric, similarity=similarity, workers=job.running["workers"]
    )
    return _capped(job, rows, others, scores, similarity)


def groups(job: Job, threshold: Threshold, linkage: Literal["single", "leader"]) -> np.ndarray:
    return grouping.groups(job.items[0], job.metric, linkage=linkage, **_options(job, threshold))


def within(job: Job, threshold: Threshold) -> Pairs:
    found = joins.within(*job.pair, job.metric, **_options(job, threshold))
    return found._replace(scores=_capped(job, *found, threshold.by_similarity))


def one_to_one(job: Job, threshold: Threshold) -> ScoredPairs:
    if job.chose != "texts":
        return matching.match(*job.pair, job.metric, one_to_one=True, **_options(job, threshold))
    found = within(job, threshold)
    weights = found.scores if threshold.by_similarity else 1 - found.scores
    return assignment.heaviest_matching(found, weights, (len(job.sides[0]), len(job.sides[1])))


def nearest(
    job: Job, k: int, threshold: Threshold, similarity: bool, rows: np.ndarray | None = None
) -> Neighbors:
    """With two sides, `rows` chooses among the queries."""
    queries, items = job.pair if rows is None else (_taken(job.items[0], rows), job.items[1])
    own = np.arange(len(job.sides[0])) if rows is None else rows

    def search(threshold: Threshold) -> Neighbors:
        options = _options(job, threshold, own)
        return neighbors.nearest(queries, items, job.metric, k=k, similarity=similarity, **options)

    indices, scores = search(threshold)
    capped = _capped(job, own[:, None], indices, scores, similarity)
    if capped is scores:
        return Neighbors(indices, scores)

    # Rows that only seemed equal may have crowded out those that are, which must come first.
    equals = search(Threshold(min_similarity=1) if similarity else Threshold(max_distance=0))
    perfect = 1.0 if similarity else 0.0
    capped[capped == perfect] = np.nan  # `equals` has these
    sign = -1.0 if similarity else 1.0
    keys = np.hstack([equals.scores, capped]) * sign
    indices, keys = best_of_lists(np.hstack([equals.indices, indices]), keys, k)
    return Neighbors(np.where(np.isnan(keys), -1, indices), keys * sign)
