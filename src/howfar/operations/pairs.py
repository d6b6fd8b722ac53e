"""One pair, and collections pair by pair."""

from typing import Any

import numpy as np

from howfar.measures.catalogue import MetricLike, resolve
from howfar.operations.engine import EngineLike, engine_for
from howfar.runtime.progress import Progress
from howfar.runtime.threads import Run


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
    engine: EngineLike = "cpu",
) -> np.ndarray:
    """The score of `left[i]` against `right[i]`, for each i."""
    run, chosen = Run(workers, progress), resolve(metric)
    chosen.require_fitted()
    if right is None:
        raise TypeError("paired needs two collections. For one against itself, use pairwise")
    return engine_for(engine, left, right).paired(left, right, chosen, similarity, run)
