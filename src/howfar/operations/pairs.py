"""One pair, and collections pair by pair."""

from typing import Any

import numpy as np

from howfar.measures.catalogue import MetricLike, resolve
from howfar.operations.engine import Engine, elsewhere
from howfar.runtime.progress import Progress
from howfar.runtime.threads import Run, cut


def distance(a: Any, b: Any, metric: MetricLike = "euclidean") -> float:
    """How far apart two items are: 0 for equal ones, NaN if undefined."""
    return resolve(metric).distance(a, b)


def similarity(a: Any, b: Any, metric: MetricLike = "euclidean") -> float:
    """How alike two items are: 1 for equal ones, NaN if undefined."""
    return resolve(metric).similarity(a, b)


def paired(
    left: Any,
    right: Any,
    metric: MetricLike = "euclidean",
    *,
    similarity: bool = False,
    workers: int | None = None,
    progress: Progress = None,
    engine: Engine = "cpu",
) -> np.ndarray:
    """The score of `left[i]` against `right[i]`, for each i."""
    run, chosen = Run(workers, progress), resolve(metric)
    elsewhere(engine, "paired", left, right)  # no other engine has it, and that says so
    chosen.require_fitted()
    if right is None:
        raise TypeError("paired needs two collections. For one against itself, use pairwise")
    if not progress and (scores := chosen.paired_at_once(left, right, similarity, run)) is not None:
        return scores
    comparison = chosen.compare(left, right, similarity)
    count, other = comparison.shape
    if count != other:
        raise ValueError(
            f"paired needs collections of one length, not {count} and {other}. "
            "For every pair, use pairwise"
        )
    scores = np.empty(count)

    def score(part: range) -> None:
        indices = np.arange(part.start, part.stop)
        scores[part.start : part.stop] = comparison.score(indices, indices)
        run.advance(len(part))

    threads = run.threads_for(count * comparison.cost) if comparison.compiled else 1
    step = min(comparison.pairs_per_step() // 8, count // threads) + 1
    run.map(score, cut(range(count), step), threads, count)
    return scores
