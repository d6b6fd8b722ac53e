"""The minimum spanning tree by Borůvka's method: each component takes its lightest outgoing edge.

Searches list a few edges for each item. The item's *horizon* is the least that any other could
weigh. A component's lightest listed edge is certain once all of its items' horizons lie beyond it.
Items that leave a doubt are searched again, among the other components only.
"""

from collections.abc import Iterator
from math import inf

import numpy as np

from howfar.clustering import boruvka_loops as loops
from howfar.clustering.boruvka_loops import Edges, Found
from howfar.clustering.points import edges_by_tree, point_tree
from howfar.runtime.threads import Run
from howfar.runtime.tuning import TUNING
from howfar.search.comparison import Comparison
from howfar.search.excluding import AcrossGroups
from howfar.search.filters import KeptFilters
from howfar.search.found import ScoredPairs
from howfar.search.loops.groups import flatten
from howfar.search.nearest import best_items
from howfar.search.query import Query
from howfar.search.selection import best_of_lists, is_worse

_NEIGHBORS, _BEYOND_THE_CORE = 8, 2
_MOST_KEPT = 32
"""Of an item's edges from one search."""
_MARGIN = 0.2
"""A search looks this much beyond its component's lightest edge, so that its horizons last."""
_ONE_SCOUT_IN = 64
_SHARES_OF_ROUNDS = [3, 3, 3, 2, 2, 1, 1, 1]
_SHARES_OF_SEARCHES = [256, 32, 16, 8, 4, 2, 1]


def minimum_spanning_tree(
    comparison: Comparison, is_bounded: bool, min_samples: int, run: Run
) -> ScoredPairs:
    """Its edges, in order of their ends. `is_bounded` says that no distance is below 0."""
    count = comparison.shape[0]
    query = Query(False, inf, bounded=is_bounded)
    if count < 2:
        edges = Edges.empty(0)
    elif points := point_tree(comparison, run):
        with run.in_steps(_SHARES_OF_ROUNDS) as runs:
            edges = edges_by_tree(points, count, query, min_samples, runs)
    else:
        with run.in_steps(_SHARES_OF_SEARCHES) as runs:
            edges = _Forest(comparison, query).grown(min_samples, runs)
    order = np.argsort(edges.ends)
    lower, higher = loops.split_ends(edges.ends[order])
    return ScoredPairs(lower, higher, edges.weights[order])


class _Forest:
    def __init__(self, comparison: Comparison, query: Query) -> None:
        count = comparison.shape[0]
        self._comparison, self._query = comparison, query
        self._filters = KeptFilters()
        self._everyone = np.arange(count)
        self._roots = np.arange(count)
        self._cores = np.full(count, -inf)
        self._listed = Edges.empty(0)
        self._horizons = Edges.empty(count)
        self._lightest = Edges.empty(count)
        self._tree, self._size = Edges.empty(count), 0

    def grown(self, min_samples: int, runs: Iterator[Run]) -> Edges:
        usual_k = max(min_samples + _BEYOND_THE_CORE, _NEIGHBORS)
        if usual_k <= _MOST_KEPT or usual_k * len(self._roots) <= TUNING.neighbors_at_once:
            self._search_all(min_samples, usual_k, next(runs))
        else:
            self._find_cores(min_samples, next(runs))
        k, earlier_size = usual_k, -1
        while len(items := self._join_until_in_doubt()):
            # An item's nearest neighbours may all have large core distances, and hide a better one.
            k = 2 * k if self._size == earlier_size else usual_k
            earlier_size = self._size
            for found in self._search_across(self._with_scouts(items), k, next(runs)):
                self._list(found)
        return self._tree.first(self._size)

    def _search_all(self, min_samples: int, k: int, run: Run) -> None:
        query = self._query._replace(k=k).of_one_collection(True)
        neighbors, distances = best_items(self._comparison, query, run, None)
        found = Found(self._everyone, neighbors, distances, np.full(len(neighbors), inf))
        if min_samples > 1:
            self._set_cores(found, min_samples)
        self._list(found)

    def _find_cores(self, min_samples: int, run: Run) -> None:
        """Where so many neighbours cannot all be held. Their edges then take another search."""
        self._lightest.weights[:] = inf
        for found in self._search_across(self._everyone, min_samples - 1, run):
            self._set_cores(found, min_samples)
        self._horizons = Edges(self._cores.copy(), np.zeros_like(self._everyone))

    def _set_cores(self, found: Found, min_samples: int) -> None:
        last = np.s_[:, min_samples - 2]  # the item itself counts, and is not listed
        self._cores[found.items] = np.where(found.neighbors[last] < 0, inf, found.distances[last])

    def _search_across(self, items: np.ndarray, k: int, run: Run) -> Iterator[Found]:
        """A batch of items at a time."""
        count = min(len(items) * k // TUNING.neighbors_at_once + 1, len(items))
        batches = np.array_split(items, count)
        for part, batch in zip(run.in_parts(list(map(len, batches))), batches, strict=True):
            groups = self._roots[batch]
            lightest = self._lightest.weights[groups]
            limits = lightest + _MARGIN * abs(lightest)
            subset = self._comparison.subset(batch, self._everyone)
            subset.kept_filters = self._filters
            across = AcrossGroups(subset, groups, self._roots, limits)
            query = self._query._replace(k=k, limit=float(limits.max()))
            yield Found(batch, *best_items(across, query, part, None), limits)

    def _list(self, found: Found) -> None:
        edges = Edges(np.empty_like(found.distances), np.empty_like(found.neighbors))
        loops.list_edges(found, self._cores, self._horizons, edges)
        if edges.ends.shape[1] > _MOST_KEPT:
            edges = self._lightest_few(found.items, edges)
        if len(self._listed.ends):
            edges = Edges(*map(np.append, self._listed, edges, strict=True))
        self._listed = Edges(edges.weights.ravel(), edges.ends.ravel())

    def _lightest_few(self, items: np.ndarray, edges: Edges) -> Edges:
        """Each item's horizon comes back to the first edge that it loses."""
        ends, weights = best_of_lists(edges.ends, edges.weights, _MOST_KEPT + 1)
        horizons = self._horizons
        lost = Edges(weights[:, -1], ends[:, -1])
        moves = is_worse(horizons.weights[items], horizons.ends[items], *lost)
        horizons.weights[items[moves]] = lost.weights[moves]
        horizons.ends[items[moves]] = lost.ends[moves]
        return Edges(weights[:, :-1], ends[:, :-1])

    def _join_until_in_doubt(self) -> np.ndarray:
        """Gives the items to search again."""
        roots, lightest = self._roots, self._lightest
        earlier_size = -1
        is_doubtful, doubts = np.empty(len(roots), np.uint8), np.empty_like(roots)
        while self._size > earlier_size:
            earlier_size = self._size
            kept = loops.find_lightest(self._listed, roots, lightest)
            self._listed = self._listed.first(kept)
            loops.find_doubts(self._horizons, roots, lightest, is_doubtful, doubts)
            self._size = loops.join_certain(lightest, doubts, roots, self._tree, self._size)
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
