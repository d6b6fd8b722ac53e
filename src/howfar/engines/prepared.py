"""Items that are packed once for many searches: those of an `Index`, or of a block on a worker."""

from typing import Any

from howfar.items.keys import Blocks, Keys, key_column
from howfar.measures.base import Metric
from howfar.search.comparison import Comparison


class PreparedItems:
    def __init__(self, items: Any, metric: Metric, by: Any) -> None:
        """Neither the items nor their keys may change afterwards."""
        self.items, self.by = items, by
        self.metric = metric.fit(items) if metric.needs_fit else metric
        self._prepared = self.metric.prepare(items)
        self.size = self.metric.compare_prepared([], self._prepared, False).shape[1]
        self.is_packed = self._prepared.is_packed
        self._keys = None if by is None else Keys(key_column(by, items), self.size)

    def __reduce__(self) -> tuple[Any, ...]:
        return PreparedItems, (self.items, self.metric, self.by)

    def compare(self, queries: Any, similarity: bool, by: Any) -> tuple[Comparison, Blocks | None]:
        """What a search of these queries works on."""
        comparison = self.metric.compare_prepared(queries, self._prepared, similarity)
        if self._keys is None or by is None:
            return comparison, None
        return comparison, self._keys.blocks(key_column(by, queries, self.by), comparison.shape[0])
