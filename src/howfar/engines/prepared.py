"""Items that are packed once for many searches: those of an `Index`, or of a block on a worker."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from howfar.items.keys import Blocks, Keys, key_column
from howfar.measures.base import Metric, Prepared
from howfar.search.comparison import Comparison
from howfar.search.few_queries import FewQueries


@dataclass(frozen=True, eq=False)
class PreparedItems:
    metric: Metric
    given: Callable[[], tuple[Any, Any]]
    """The items and their keys, which may have to be read from a file."""
    prepared: Prepared
    keys: Keys | None
    _few_queries: dict[Any, list[FewQueries]] = field(default_factory=dict)

    @classmethod
    def of(cls, items: Any, metric: Metric, by: Any) -> PreparedItems:
        """Neither the items nor their keys may change afterwards."""
        metric = metric.fit(items) if metric.needs_fit else metric
        prepared = metric.prepare(items)
        size = metric.compare_prepared([], prepared, lambda: items, False).shape[1]
        keys = None if by is None else Keys.of(key_column(by, items), size)
        return cls(metric, lambda: (items, by), prepared, keys)

    def __reduce__(self) -> tuple[Any, ...]:
        items, by = self.given()
        return PreparedItems.of, (items, self.metric, by)

    def few_queries(self, queries: np.ndarray, similarity: bool) -> list[FewQueries]:
        kind = queries.dtype, queries.shape[1:], similarity
        if kind not in self._few_queries:
            self._few_queries[kind] = self.metric.few_queries(self.prepared, *kind)
        return self._few_queries[kind]

    def compare(self, queries: Any, similarity: bool, by: Any) -> tuple[Comparison, Blocks | None]:
        """What a search of these queries works on."""
        comparison = self.metric.compare_prepared(
            queries, self.prepared, lambda: self.given()[0], similarity
        )
        if self.keys is None or by is None:
            return comparison, None
        return comparison, self.keys.blocks(key_column(by, queries), comparison.shape[0])
