"""The best few items for each query."""

from numbers import Integral
from typing import Any

import numpy as np

from howfar.items.keys import Blocks, as_blocks
from howfar.kernels.ranking import as_neighbors
from howfar.kernels.reducers import NOBODY
from howfar.measures.base import Metric
from howfar.measures.catalogue import MetricLike, resolve
from howfar.measures.comparison import Comparison
from howfar.operations.engine import Engine, elsewhere
from howfar.operations.goal import Goal
from howfar.operations.keyed import without_keys
from howfar.operations.ranking import best_of_all, plain_scores, require_room, small_search
from howfar.operations.repeats import Best, best_without_repeats, has_many_repeats
from howfar.operations.results import Neighbors
from howfar.operations.search import Search
from howfar.runtime.progress import Progress
from howfar.runtime.threads import Run


def nearest(
    queries: Any,
    items: Any | None = None,
    metric: MetricLike = "euclidean",
    *,
    k: int = 5,
    similarity: bool = False,
    max_distance: float | None = None,
    min_similarity: float | None = None,
    by: Any = None,
    workers: int | None = None,
    progress: Progress = None,
    engine: Engine = "cpu",
) -> Neighbors:
    """The `k` best items for each query. Ties go to the lowest index.

    Without `items`, each query is compared with the other queries. A threshold leaves out worse
    items and sets the unit of the scores. Short rows are padded with -1 and NaN.
    `by` gives each item a key, or is a pair of both sides' keys; only equal keys are compared.
    """
    run, chosen = Run(workers, progress), resolve(metric)
    goal = best_of(chosen, k, max_distance, min_similarity, similarity)
    goal = goal.of_one_collection(False) if items is None else goal
    if by is not None:
        queries, items, by = without_keys(chosen, queries, items, by)
    if other := elsewhere(engine, "nearest", queries, items):
        return other(queries, items, chosen, goal, by, run)
    if (scores := plain_scores(chosen, queries, items, goal, by, run)) is not None:
        return best_of_all(scores, scores.shape, goal)
    comparison = chosen.compare(queries, items, goal.similarity)
    return best_items(comparison, goal, run, as_blocks(by, queries, items, comparison.shape))


def best_of(
    metric: Metric,
    k: int,
    max_distance: float | None,
    min_similarity: float | None,
    similarity: bool,
) -> Goal:
    if not isinstance(k, (int, Integral)) or isinstance(k, bool):
        raise TypeError(f"k must be a whole number, not {k!r}")
    if k < 1:
        raise ValueError(f"k must be at least 1, not {k}")
    return Goal.of(metric, max_distance, min_similarity, similarity, int(k))


def best_items(comparison: Comparison, goal: Goal, run: Run, blocks: Blocks | None) -> Neighbors:
    require_room(comparison.shape[0], goal.k)
    if blocks is None and (found := small_search(comparison, goal, run)) is not None:
        return best_of_all(found, comparison.shape, goal)
    comparison.check_direction()

    def search(comparison: Comparison, goal: Goal, blocks: Blocks | None) -> Best:
        found = min(goal.k, comparison.shape[1] or 1)
        indices, keys = Search(comparison, goal._replace(k=found), run, blocks).best()
        if found == goal.k:
            return indices, keys
        padding = (0, 0), (0, goal.k - found)
        return np.pad(indices, padding, constant_values=NOBODY), np.pad(keys, padding)

    if has_many_repeats(comparison):
        indices, keys = best_without_repeats(comparison, goal, blocks, search)
    else:
        indices, keys = search(comparison, goal, blocks)
    as_neighbors(indices, keys, goal.sign)
    return Neighbors(indices, keys).of_search(comparison.shape, bool(goal.skipped))
