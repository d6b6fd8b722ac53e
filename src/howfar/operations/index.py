"""Items that are prepared once and searched many times."""

from functools import partial
from typing import Any

from howfar.items.columns import rereadable
from howfar.items.keys import Blocks, Keys, key_column
from howfar.items.snapshots import snapshot
from howfar.measures.catalogue import MetricLike, resolve
from howfar.measures.comparison import Comparison
from howfar.operations.goal import Goal
from howfar.operations.joins import passing_pairs
from howfar.operations.keyed import without_key
from howfar.operations.neighbors import best_items, best_of
from howfar.operations.results import Neighbors, Pairs
from howfar.runtime.progress import Progress
from howfar.runtime.threads import Run


class Index:
    """A copy of `items`, packed for `metric`, which is fitted on them if it needs that.

    Its searches give what `nearest` and `within` would, and may run on several threads at once.
    The first of them builds a filter for the rest. With `by`, each search needs its queries' keys.
    """

    def __init__(self, items: Any, metric: MetricLike = "euclidean", *, by: Any = None) -> None:
        items, chosen = snapshot(rereadable(items)), resolve(metric)
        items, by = without_key(chosen, items, by)
        self.metric = chosen.fit(items) if chosen.needs_fit else chosen
        self._compare = self.metric.prepare(items)
        self._size = self._compare([], False).shape[1]
        self._items, self._by = items, snapshot(rereadable(by))
        self._keys = None if self._by is None else Keys(key_column(self._by, items), self._size)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Index, by=self._by), (self._items, self.metric)

    def __len__(self) -> int:
        return self._size

    def __repr__(self) -> str:
        return f"<Index of {self._size:,} items under {self.metric!r}>"

    def nearest(
        self,
        queries: Any,
        k: int = 5,
        *,
        similarity: bool = False,
        max_distance: float | None = None,
        min_similarity: float | None = None,
        by: Any = None,
        workers: int | None = None,
        progress: Progress = None,
    ) -> Neighbors:
        """The `k` best items for each query."""
        run = Run(workers, progress)
        goal = best_of(self.metric, k, max_distance, min_similarity, similarity)
        comparison, blocks = self.compare(queries, goal.similarity, by)
        return best_items(comparison, goal, run, blocks)

    def within(
        self,
        queries: Any,
        *,
        max_distance: float | None = None,
        min_similarity: float | None = None,
        by: Any = None,
        workers: int | None = None,
        progress: Progress = None,
    ) -> Pairs:
        """Every pair of a query and an item that meets the threshold."""
        run = Run(workers, progress)
        goal = Goal.required(self.metric, max_distance, min_similarity, "within")
        comparison, blocks = self.compare(queries, goal.similarity, by)
        return passing_pairs(comparison, goal, run, blocks)

    def compare(self, queries: Any, similarity: bool, by: Any) -> tuple[Comparison, Blocks | None]:
        """What a search of these queries works on."""
        if (by is None) != (self._keys is None):
            raise ValueError("give by= both to the Index and to its searches, or to neither")
        queries, by = without_key(self.metric, rereadable(queries), by)
        comparison = self._compare(queries, similarity)
        if self._keys is None:
            return comparison, None
        return comparison, self._keys.blocks(key_column(by, queries, self._by), comparison.shape[0])
