"""Items that are prepared once and searched many times."""

from functools import partial
from typing import Any

from howfar.engines.prepared import PreparedItems
from howfar.items.columns import rereadable
from howfar.items.keys import Blocks
from howfar.items.snapshots import snapshot
from howfar.measures.catalogue import MetricLike, resolve
from howfar.operations.keyed import without_key
from howfar.operations.queries import all_passing, best_of
from howfar.operations.results import Neighbors, Pairs
from howfar.runtime.progress import Progress
from howfar.runtime.threads import Run
from howfar.search.comparison import Comparison
from howfar.search.nearest import best_items
from howfar.search.within import passing_pairs


class Index:
    """A copy of `items`, packed for `metric`, which is fitted on them if it needs that.

    Its searches give what `nearest` and `within` would, and may run on several threads at once.
    The first of them builds a filter for the rest. With `by`, each search needs its queries' keys.
    """

    def __init__(self, items: Any, metric: MetricLike = "euclidean", *, by: Any = None) -> None:
        items, chosen = snapshot(rereadable(items)), resolve(metric)
        items, by = without_key(chosen, items, by)
        self._prepared = PreparedItems(items, chosen, snapshot(rereadable(by)))
        self.metric = self._prepared.metric

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Index, by=self._prepared.by), (self._prepared.items, self.metric)

    def __len__(self) -> int:
        return self._prepared.size

    def __repr__(self) -> str:
        return f"<Index of {len(self):,} items under {self.metric!r}>"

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
        query = best_of(self.metric, k, max_distance, min_similarity, similarity)
        comparison, blocks = self._compared(queries, query.similarity, by)
        found = best_items(comparison, query, run, blocks)
        return Neighbors.of_search(found, comparison.shape, False)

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
        query = all_passing(self.metric, max_distance, min_similarity, "within")
        comparison, blocks = self._compared(queries, query.similarity, by)
        found = passing_pairs(comparison, query, run, blocks)
        return Pairs.of_search(found, comparison.shape, False)

    def _compared(
        self, queries: Any, similarity: bool, by: Any
    ) -> tuple[Comparison, Blocks | None]:
        queries, by = without_key(self.metric, rereadable(queries), by)
        return self._prepared.compare(queries, similarity, by)
