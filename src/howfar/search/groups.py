"""Joins the pairs that pass into groups, without holding them."""

import threading

import numpy as np

from howfar.items.keys import Blocks
from howfar.runtime.memory import require_memory
from howfar.runtime.threads import Run
from howfar.runtime.tuning import TUNING
from howfar.search.averages import average_merges, pairs_within
from howfar.search.comparison import Comparison
from howfar.search.crowds import CROWDED, Crowd, crowded_components
from howfar.search.found import ScoredPairs
from howfar.search.loops.groups import connected, flatten, follow
from howfar.search.query import Query
from howfar.search.sampling import random_pairs
from howfar.search.scan import passes, scored
from howfar.search.tasks import Search, Task
from howfar.search.within import all_pairs_of, pairs_of

_BYTES_PER_AVERAGED_PAIR = 120


def grouped(
    comparison: Comparison, query: Query, run: Run, blocks: Blocks | None, linkage: str
) -> np.ndarray:
    """Each item's group's first item."""
    comparison.check_direction()
    count = comparison.shape[0]
    everyone = np.arange(count)

    # Equal items match the same others, so the first of them stands for all.
    firsts = everyone
    if count and (query.triangle or linkage != "leader"):
        labels = np.zeros(count, np.int64) if blocks is None else blocks.labels()
        firsts = comparison.first_equals(labels)
    distinct = np.flatnonzero(firsts == everyone)
    if len(distinct) < count:
        comparison = comparison.subset(distinct, distinct)
        blocks = blocks and blocks.subset(distinct, distinct)
    crowd = Crowd(comparison, query, run, blocks)
    places = distinct.searchsorted(firsts)
    if linkage == "leader":
        roots = np.arange(len(distinct))
        _find_leaders(crowd, roots.copy(), roots)
    else:
        roots = _component_roots(crowd)
    if linkage == "average" and query.limit < np.inf:
        roots = _by_average(crowd, roots, np.bincount(places))

    # An item need not match itself. Its copies then go only where another item takes it.
    copied = np.unique(places[firsts != everyone])
    joins = roots != np.arange(len(roots)) if linkage == "leader" else np.bincount(roots)[roots] > 1
    joins[copied] |= passes(comparison, query, copied, copied)
    return np.where(joins[places], distinct[roots[places]], everyone)


def _component_roots(crowd: Crowd) -> np.ndarray:
    matches_each = crowd.matches_each(np.arange(crowd.comparison.shape[0]))
    if matches_each > CROWDED:
        return crowded_components(crowd, matches_each)
    return components(Search(crowd.comparison, crowd.query, crowd.run, crowd.blocks))


def _by_average(crowd: Crowd, roots: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """A mean passes only if some pair does, so no group spans two connected components."""
    sizes = np.bincount(roots)
    require_memory(
        _BYTES_PER_AVERAGED_PAIR * int(sizes @ (sizes - 1)) / 2,
        f"average linkage among {sizes.max(initial=0):,} connected items",
        "Tighten the threshold, or choose another linkage",
    )
    left, right = pairs_within(roots, len(roots))
    # Measured from the threshold, so that a mean of scores that just meet it does too.
    spare = crowd.query.limit - scored(crowd.comparison, left, right) * crowd.query.sign
    sums = np.where(np.isnan(spare), -np.inf, spare) * copies[left] * copies[right]
    merges = average_merges(
        ScoredPairs(left, right, sums), np.arange(len(roots)), 0.0, copies=copies
    )
    return connected(len(roots), merges.left, merges.right)


def components(search: Search, apart: bool = False) -> np.ndarray:
    """With `apart`, the columns are other items than the rows, and are numbered after them."""
    height, width = search.comparison.shape
    parents = np.arange(height + width if apart else height)
    first_column = height if apart else 0
    search.connect(parents, np.arange(height), first_column + np.arange(width))
    flatten(parents)
    return parents


def _tallest(comparison: Comparison, query: Query) -> int:
    """The rows that a task may have. At worst, the pairs that pass are all of one clique."""
    count = comparison.shape[0]
    if count * count <= TUNING.waiting:
        return count + 1
    hits = np.count_nonzero(passes(comparison, query, *random_pairs(comparison.shape)))
    clique = count * ((hits + 1) / TUNING.sample) ** 0.5
    return int(TUNING.waiting / clique) + 1


def _find_leaders(crowd: Crowd, items: np.ndarray, leaders: np.ndarray) -> None:
    """Finds the leaders of these free items. In a crowd, the first few take most of the rest."""
    if crowd.query.triangle and crowd.matches_each(items) > CROWDED:
        first, rest = np.split(items, [len(items) // 4])
        _find_leaders(crowd, first, leaders)
        first = first[leaders[first] == first]
        pairs = all_pairs_of(crowd.search(first, rest))
        follow(leaders, first[pairs.left], rest[pairs.right], True)
        _find_leaders(crowd, rest[leaders[rest] == rest], leaders)
        return
    comparison, query, blocks = crowd.comparison, crowd.query, crowd.blocks
    if len(items) < len(leaders):
        comparison = comparison.subset(items, items)
        blocks = blocks and blocks.subset(items, items)
    search = Search(comparison, query, crowd.run, blocks, _tallest(comparison, query))
    leaders[items] = items[_leaders_in_order(search)]


def _leaders_in_order(search: Search) -> np.ndarray:
    """Each item's leader. Tasks run in parallel, and their pairs are applied in row order."""
    symmetric = search.query.triangle
    everyone = np.arange(search.comparison.shape[0])
    leaders = everyone.copy()
    lock = threading.Lock()
    waiting: dict[int, ScoredPairs | None] = {}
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
