"""Groups of items that match each other."""

import threading
from typing import Any, Literal

import numpy as np

from howfar.engines.cpu import scored
from howfar.items.keys import Blocks, as_blocks
from howfar.kernels.grouping import flatten, follow, unite
from howfar.measures.catalogue import MetricLike, resolve
from howfar.measures.comparison import Comparison
from howfar.operations.engine import Engine, elsewhere
from howfar.operations.goal import Goal
from howfar.operations.joins import pairs_of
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
    goal = Goal.required(max_distance, min_similarity, "groups").of_one_collection(chosen.symmetric)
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
        blocks = blocks and blocks.subset(distinct)
    if linkage == "single":
        roots = components(Search(comparison, goal, run, blocks))
    else:
        roots = _leaders(Search(comparison, goal, run, blocks, _tallest(comparison, goal)))

    # An item need not match itself. Its copies then go only where another item takes it.
    places, copies = distinct.searchsorted(firsts), np.flatnonzero(firsts != everyone)
    copied = np.unique(places[copies])
    joins = np.bincount(roots)[roots] > 1 if linkage == "single" else roots != np.arange(len(roots))
    joins[copied] |= scored(comparison, copied, copied) * goal.sign <= goal.limit
    return np.where(joins[places], distinct[roots[places]], everyone)


def components(search: Search, apart: bool = False) -> np.ndarray:
    """With `apart`, the columns are other items than the rows, and are numbered after them."""
    height, width = search.comparison.shape
    parents, lock = np.arange(height + width * apart), threading.Lock()

    def consume(rows: np.ndarray, columns: np.ndarray, keys: np.ndarray) -> None:
        with lock:
            unite(parents, rows, columns + height * apart)

    search.map(lambda task: search.stream(task, consume))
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


def _leaders(search: Search) -> np.ndarray:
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
