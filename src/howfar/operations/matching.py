"""Each item of one collection with its partner in another."""

from typing import Any

from howfar.engines.cpu import scored
from howfar.items.columns import rereadable
from howfar.items.keys import as_blocks
from howfar.measures.catalogue import MetricLike, resolve
from howfar.operations.assignment import heaviest_matching
from howfar.operations.engine import Engine, elsewhere
from howfar.operations.goal import Goal
from howfar.operations.joins import passing_pairs
from howfar.operations.keyed import without_keys
from howfar.operations.neighbors import best_items
from howfar.operations.results import Pairs
from howfar.runtime.progress import Progress
from howfar.runtime.threads import Run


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
    engine: Engine = "cpu",
) -> Pairs:
    """Each left item with its best right item, unless none meets the threshold.

    `one_to_one=True` uses each right item once, for the greatest total similarity over the pairs
    that meet the threshold. `by` is a pair of both sides' keys; only equal keys are compared.
    """
    if right is None:
        raise TypeError("match needs two collections. For duplicates within one, use groups")
    chosen, left, right = resolve(metric), rereadable(left), rereadable(right)
    run, goal = Run(workers, progress), Goal.of(chosen, max_distance, min_similarity, similarity)
    goal = goal if one_to_one else goal._replace(k=1)
    left, right, by = without_keys(chosen, left, right, by)
    if other := elsewhere(engine, "match", left, right):
        return other(left, right, chosen, goal, by, run)
    comparison = chosen.compare(left, right, goal.similarity)
    blocks = as_blocks(by, left, right, comparison.shape)
    if not one_to_one:
        return best_items(comparison, goal, run, blocks).as_pairs()
    pairs = passing_pairs(comparison, goal, run, blocks)
    weights = (
        pairs.scores if goal.similarity else scored(chosen.compare(left, right, True), *pairs[:2])
    )
    return heaviest_matching(pairs, weights, comparison.shape)
