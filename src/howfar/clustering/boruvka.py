"""The minimum spanning tree by Borůvka's method: each component takes its lightest outgoing edge.

Searches list a few edges for each item. The item's *horizon* is the least that any other could
weigh. A component's lightest listed edge is certain once all of its items' horizons lie beyond it.
Items that leave a doubt are searched again, among the other components only.
"""

from collections.abc import Iterator
from itertools import chain
from math import inf

import numpy as np

from howfar.clustering import boruvka_loops as loops
from howfar.clustering.boruvka_loops import Edges, Found
from howfar.runtime.threads import Run
from howfar.search.comparison import Comparison
from howfar.search.excluding import AcrossGroups
from howfar.search.filters import KeptFilters
from howfar.search.found import ScoredPairs
from howfar.search.loops.groups import flatten
from howfar.search.nearest import best_items
from howfar.search.query import Query

_NEIGHBORS, _BEYOND_THE_CORE = 8, 2
_MARGIN = 0.2
"""A search looks this much beyond its component's lightest edge, so that its horizons last."""
_ONE_SCOUT_IN = 64
_SHARES_OF_SEARCHES = [256, 32, 16, 8, 4, 2, 1]


def minimum_spanning_tree(
    comparison: Comparison, is_bounded: bool, min_samples: int, run: Run
) -> ScoredPairs:
    """Its edges, in order of their ends. `is_bounded` says that no distance is below 0."""
    parts = run.in_parts(_SHARES_OF_SEARCHES)
    forest = _Forest(comparison, Query(False, inf, bounded=is_bounded))
    if comparison.shape[0] > 1:
        forest.grow(min_samples, chain(parts, iter(run.quietly, None)))
    list(parts)  # completes the progress
    weights, ends = (column[: forest.size] for column in forest.tree)
    order = np.argsort(ends)
    lower, higher = loops.split_ends(ends[order])
    return ScoredPairs(lower, higher, weights[order])


def _room_for(count: int) -> Edges:
    return Edges(np.empty(count), np.empty(count, np.int64))


class _Forest:
    def __init__(self, comparison: Comparison, query: Query) -> None:
        count = comparison.shape[0]
        self._comparison, self._query, self._filters = comparison, query, KeptFilters()
        self._everyone, self._roots = np.arange(count), np.arange(count)
        self._cores = np.full(count, -inf)
        self._listed, self._horizons = _room_for(0), _room_for(count)
        self._lightest = _room_for(count)
        self.tree, self.size = _room_for(count), 0

    def grow(self, min_samples: int, runs: Iterator[Run]) -> None:
        usual_k = max(min_samples + _BEYOND_THE_CORE, _NEIGHBORS)
        self._search_all(min_samples, usual_k, next(runs))
        k, earlier_size = usual_k, -1
        while len(items := self._join_until_in_doubt()):
            # An item's nearest neighbours may all have large core distances, and hide a better one.
            k = 2 * k if self.size == earlier_size else usual_k
            earlier_size = self.size
            self._search_across(self._with_scouts(items), k, next(runs))

    def _search_all(self, min_samples: int, k: int, run: Run) -> None:
        query = self._query._replace(k=k).of_one_collection(True)
        neighbors, distances = best_items(self._comparison, query, run, None)
        if min_samples > 1:
            last = min_samples - 2
            self._cores = np.where(neighbors[:, last] < 0, inf, distances[:, last])
        self._list(Found(self._everyone, neighbors, distances, np.full(len(neighbors), inf)))

    def _search_across(self, items: np.ndarray, k: int, run: Run) -> None:
        groups = self._roots[items]
        lightest = self._lightest.weights[groups]
        limits = lightest + _MARGIN * abs(lightest)
        subset = self._comparison.subset(items, self._everyone)
        subset.kept_filters = self._filters
        across = AcrossGroups(subset, groups, self._roots, limits)
        query = self._query._replace(k=k, limit=float(limits.max()))
        self._list(Found(items, *best_items(across, query, run, None), limits))

    def _list(self, found: Found) -> None:
        known = len(self._listed.ends)
        edges = _room_for(known + found.neighbors.size)
        edges.weights[:known], edges.ends[:known] = self._listed
        new = Edges(edges.weights[known:], edges.ends[known:])
        self._keep(edges, known + loops.list_edges(found, self._cores, self._horizons, new))

    def _keep(self, edges: Edges, count: int) -> None:
        self._listed = Edges(edges.weights[:count], edges.ends[:count])

    def _join_until_in_doubt(self) -> np.ndarray:
        """Gives the items to search again."""
        roots, lightest, earlier_size = self._roots, self._lightest, -1
        is_doubtful, doubts = np.empty(len(roots), np.uint8), np.empty_like(roots)
        while self.size > earlier_size:
            earlier_size = self.size
            self._keep(self._listed, loops.find_lightest(self._listed, roots, lightest))
            loops.find_doubts(self._horizons, roots, lightest, is_doubtful, doubts)
            self.size = loops.join_certain(lightest, doubts, roots, self.tree, self.size)
            flatten(roots)
        # One component can wait for the others to find it.
        return np.flatnonzero(is_doubtful & (roots != doubts.argmax()))

    def _with_scouts(self, items: np.ndarray) -> np.ndarray:
        """Of a component without any edge, a few items go first and find a limit for the rest."""
        groups = self._roots[items]
        is_unlimited = self._lightest.weights[groups] == inf
        if np.count_nonzero(is_unlimited) < _ONE_SCOUT_IN**2:
            return items
        is_unlimited[::_ONE_SCOUT_IN] = False
        is_unlimited[np.unique(groups, return_index=True)[1]] = False
        return items[~is_unlimited]
