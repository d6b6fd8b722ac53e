"""Groups of items that match each other."""

import threading
from typing import Any, Literal

import numpy as np

from howfar.engines.cpu import scored
from howfar.items.keys import Blocks, as_blocks
from howfar.kernels.grouping import flatten, follow
from howfar.measures.catalogue import MetricLike, resolve
from howfar.measures.comparison import Comparison
from howfar.operations.crowds import CROWDED, Crowd, crowded_components
from howfar.operations.engine import Engine, elsewhere
from howfar.operations.goal import Goal
from howfar.operations.joins import all_pairs_of, pairs_of
from howfar.operations.keyed import without_key
from howfar.operations.results import Pairs
from howfar.operations.search import Search, Task
from howfar.runtime.progress import Progress
from howfar.runtime.threads import Run

# Leaders are settled in order, so a task's pairs wait for their turn. It may have this many.
_MOST_WAITING = 2**23
_SAMPLE = 20_000


def groups(
    items: Any,
    metric: MetricLike = "euclidean",
    *,
    max_distance: float | None = None,
    min_similarity: float | None = None,
    linkage: Literal["single", "leader"] = "single",
    by: Any = None,
    workers: int | None = None,
    progress: Progress = None,
    engine: Engine = "cpu",
) -> np.ndarray:
    """A group number for each item, in order of first appearance.

    Groups are the connected components of the pairs that meet the threshold. With
    `linkage="leader"` nothing chains: each item joins the first leader that it matches itself, or
    becomes one. `by` gives each item a key; only equal keys are compared.
    """
    if linkage not in ("single", "leader"):
        raise ValueError(f"linkage must be 'single' or 'leader', not {linkage!r}")
    run, chosen = Run(workers, progress), resolve(metric)
    goal = Goal.required(chosen, max_distance, min_similarity, "groups")
    goal = goal.of_one_collection(chosen.symmetric)
    items, by = without_key(chosen, items, by)
    if other := elsewhere(engine, "groups", items):
        heads = other(items, chosen, goal, by, run, linkage)
    else:
        comparison = chosen.compare(items, None, goal.similarity)
        heads = grouped(
            comparison, goal, run, as_blocks(by, items, None, comparison.shape), linkage
        )
    return (np.cumsum(heads == np.arange(len(heads))) - 1)[heads]


def grouped(
    comparison: Comparison, goal: Goal, run: Run, blocks: Blocks | None, linkage: str
) -> np.ndarray:
    """Each item's group's first item."""
    comparison.check_direction()
    count = comparison.shape[0]
    everyone = np.arange(count)

    # Equal items match the same others, so the first of them stands for all.
    firsts = everyone
    if count and (goal.triangle or linkage == "single"):
        firsts = comparison.first_equals(
            np.zeros(count, np.int64) if blocks is None else blocks.labels()
        )
    distinct = np.flatnonzero(firsts == everyone)
    if len(distinct) < count:
        comparison = comparison.subset(distinct, distinct)
        blocks = blocks and blocks.subset(distinct, distinct)
    crowd = Crowd(comparison, goal, run, blocks)
    if linkage == "single":
        roots = _roots(crowd)
    else:
        roots = np.arange(len(distinct))
        _settle(crowd, roots.copy(), roots)

    # An item need not match itself. Its copies then go only where another item takes it.
    places, copies = distinct.searchsorted(firsts), np.flatnonzero(firsts != everyone)
    copied = np.unique(places[copies])
    joins = np.bincount(roots)[roots] > 1 if linkage == "single" else roots != np.arange(len(roots))
    joins[copied] |= scored(comparison, copied, copied) * goal.sign <= goal.limit
    return np.where(joins[places], distinct[roots[places]], everyone)


def _roots(crowd: Crowd) -> np.ndarray:
    matches_each = crowd.matches_each(np.arange(crowd.comparison.shape[0]))
    if matches_each > CROWDED:
        return crowded_components(crowd, matches_each)
    return components(Search(crowd.comparison, crowd.goal, crowd.run, crowd.blocks))


def components(search: Search, apart: bool = False) -> np.ndarray:
    """With `apart`, the columns are other items than the rows, and are numbered after them."""
    height, width = search.comparison.shape
    parents = np.arange(height + width * apart)
    search.connect(parents, np.arange(height), np.arange(width) + height * apart)
    flatten(parents)
    return parents


def _tallest(comparison: Comparison, goal: Goal) -> int:
    """The rows that a task may have. At worst, the pairs that pass are all of one clique."""
    count = comparison.shape[0]
    if count * count <= _MOST_WAITING:
        return count + 1
    sample = np.random.default_rng(0).integers(count, size=(2, _SAMPLE))
    hits = np.count_nonzero(scored(comparison, *sample) * goal.sign <= goal.limit)
    return int(_MOST_WAITING / (count * ((hits + 1) / _SAMPLE) ** 0.5)) + 1


def _settle(crowd: Crowd, items: np.ndarray, leaders: np.ndarray) -> None:
    """Finds the leaders of these free items. In a crowd, the first few take most of the rest."""
    if crowd.goal.triangle and crowd.matches_each(items) > CROWDED:
        first, rest = np.split(items, [len(items) // 4])
        _settle(crowd, first, leaders)
        first = first[leaders[first] == first]
        pairs = all_pairs_of(crowd.search(first, rest))
        follow(leaders, first[pairs.left], rest[pairs.right], True)
        _settle(crowd, rest[leaders[rest] == rest], leaders)
        return
    comparison, goal, blocks = crowd.comparison, crowd.goal, crowd.blocks
    if len(items) < len(leaders):
        comparison = comparison.subset(items, items)
        blocks = blocks and blocks.subset(items, items)
    search = Search(comparison, goal, crowd.run, blocks, _tallest(comparison, goal))
    leaders[items] = items[_in_turn(search)]


def _in_turn(search: Search) -> np.ndarray:
    everyone, symmetric = np.arange(search.comparison.shape[0]), search.goal.triangle
    leaders, lock = everyone.copy(), threading.Lock()
    waiting: dict[int, Pairs | None] = {}
    turns = [id(task) for task in reversed(search.tasks)]

    def settle(task: Task) -> None:
        can_lead = not symmetric or (leaders[task.own_rows] == everyone[task.own_rows]).any()
        found = pairs_of(search, task) if can_lead else None
        with lock:
            waiting[id(task)] = found
            while turns and turns[-1] in waiting:
                if (pairs := waiting.pop(turns.pop())) is not None:
                    follow(leaders, pairs.left, pairs.right, symmetric)

    search.map(settle)
    return leaders
