"""Each item of one collection with its partner in another."""

from typing import Any

import numpy as np

from howfar.engines.cpu import scored
from howfar.items.columns import rereadable
from howfar.items.keys import as_blocks
from howfar.kernels.assignment import Graph, Market, assign
from howfar.measures.catalogue import MetricLike, resolve
from howfar.operations.goal import Goal
from howfar.operations.joins import passing_pairs
from howfar.operations.neighbors import best_items
from howfar.operations.results import Pairs
from howfar.runtime.progress import Progress
from howfar.runtime.threads import Run, check_for_stop


def match(
    left: Any,
    right: Any,
    metric: MetricLike = "euclidean",
    *,
    max_distance: float | None = None,
    min_similarity: float | None = None,
    similarity: bool = False,
    one_to_one: bool = False,
    by: Any = None,
    workers: int | None = None,
    progress: Progress = None,
) -> Pairs:
    """Each left item with its best right item, unless none meets the threshold.

    `one_to_one=True` uses each right item once, for the greatest total similarity over the pairs
    that meet the threshold. `by` is a pair of both sides' keys; only equal keys are compared.
    """
    if right is None:
        raise TypeError("match needs two collections. For duplicates within one, use groups")
    run, goal = Run(workers, progress), Goal.of(max_distance, min_similarity, similarity)
    chosen, left, right = resolve(metric), rereadable(left), rereadable(right)
    comparison = chosen.compare(left, right, goal.similarity)
    blocks = as_blocks(by, left, right, comparison.shape)
    if not one_to_one:
        indices, scores = best_items(comparison, goal._replace(k=1), run, blocks)
        rows = np.flatnonzero(indices >= 0)
        return Pairs(rows, indices[rows, 0], scores[rows, 0]).of_search(comparison.shape, False)
    pairs = passing_pairs(comparison, goal, run, blocks)
    weights = (
        pairs.scores if goal.similarity else scored(chosen.compare(left, right, True), *pairs[:2])
    )
    edges = heaviest_matching(pairs, weights, comparison.shape)
    return Pairs(*(column[edges] for column in pairs)).of_search(comparison.shape, False)


def heaviest_matching(pairs: Pairs, weights: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Which of the pairs, in order."""
    rows, columns = shape
    graph = Graph(pairs.left.searchsorted(np.arange(rows + 1)), pairs.left, pairs.right, weights)
    places = np.empty((2, columns + 1), np.int64)
    market = Market(np.full(columns, -1), np.zeros(columns), np.full(columns, np.inf), *places)
    heap, held = (np.empty(len(weights)), np.empty(len(weights), np.int64)), np.full(rows, -1)
    assign(graph, market, *heap, held, check_for_stop)
    return held[held >= 0]
