"""Groups where each item matches hundreds of others, so that the pairs are too many to list."""

from dataclasses import dataclass

import numpy as np

from howfar.items.keys import Blocks
from howfar.runtime.threads import Run
from howfar.search.comparison import Comparison
from howfar.search.loops.groups import flatten, unite
from howfar.search.query import Query
from howfar.search.sampling import random_pairs
from howfar.search.scan import passes
from howfar.search.selection import NOBODY, Skip
from howfar.search.tasks import Search

CROWDED = 256
"""The matches of an average item from which listing them is the slower way."""

_FEWEST_ITEMS, _SMALLEST_SAMPLE = 1024, 2048
# So many pivots match an average item, and it joins the nearest few of them.
_PIVOTS_IN_REACH, _PIVOTS_JOINED = 12, 3


@dataclass(frozen=True)
class Crowd:
    """One collection's search, of which parts can be run."""

    comparison: Comparison
    query: Query
    run: Run
    blocks: Blocks | None

    def search(self, rows: np.ndarray, columns: np.ndarray, k: int = 0) -> Search:
        """Each pair comes once if the two are the same array."""
        skipped = self.query.skipped if rows is columns else Skip.NOTHING
        query = self.query._replace(k=k, skipped=skipped)
        blocks = self.blocks and self.blocks.subset(rows, columns)
        return Search(self.comparison.subset(rows, columns), query, self.run, blocks)

    def matches_each(self, items: np.ndarray) -> float:
        """Roughly how many of these items an average one matches. It is 0 if they are few."""
        if len(items) < _FEWEST_ITEMS:
            return 0
        size = max(len(items) // 8, _SMALLEST_SAMPLE)
        i, j = items[random_pairs((len(items), len(items)), size)]
        if self.blocks:
            together = self.blocks.are_together(i, j)
            i, j = i[together], j[together]
        hits = passes(self.query.restricted(self.comparison), self.query, i, j)
        return np.count_nonzero(hits) / size * len(items)


def crowded_components(crowd: Crowd, matches_each: float) -> np.ndarray:
    """Random pivots join most of each component. Then only pairs across components are searched."""
    count = crowd.comparison.shape[0]
    everyone = np.arange(count)
    parents = everyone.copy()
    wanted = min(int(_PIVOTS_IN_REACH * count / matches_each) + _PIVOTS_JOINED, count)
    pivots = np.sort(np.random.default_rng(0).choice(count, wanted, replace=False))
    nearest, _ = crowd.search(everyone, pivots, _PIVOTS_JOINED).best()
    rows, places = np.nonzero(nearest != NOBODY)
    unite(parents, rows.copy(), pivots[nearest[rows, places]])

    waiting = [everyone]
    while waiting:
        flatten(parents)
        items = waiting.pop()
        halves = _halves(items, parents[items])
        if halves is None:
            continue
        if len(items) < _FEWEST_ITEMS:
            crowd.search(items, items).connect(parents, items, items)
            continue
        orders = [halves] if crowd.query.triangle else [halves, halves[::-1]]
        for rows, columns in orders:
            crowd.search(rows, columns).connect(parents, rows, columns)
        waiting += halves
    flatten(parents)
    return parents


def _halves(items: np.ndarray, roots: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Two parts that share no component, or None if there is only one."""
    middle = np.partition(roots, len(roots) // 2)[len(roots) // 2]
    first = roots < middle if (roots < middle).any() else roots == middle
    return None if first.all() else (items[first], items[~first])
