"""What workers do with blocks, and how their results are put together."""

from typing import Any, NamedTuple

import numpy as np

from howfar.engines.cpu import CpuEngine
from howfar.engines.prepared import PreparedItems
from howfar.items.keys import as_blocks
from howfar.measures.base import Metric
from howfar.runtime.threads import Run
from howfar.search.comparison import Comparison
from howfar.search.found import Ranked
from howfar.search.groups import components, grouped
from howfar.search.loops.groups import connected
from howfar.search.nearest import best_items
from howfar.search.query import Query
from howfar.search.scan import scored
from howfar.search.selection import Skip
from howfar.search.tasks import Search
from howfar.search.within import passing_pairs


class BlockPair(NamedTuple):
    """A block of queries and a block of items, which may be the same one."""

    query: Query
    top: int
    first: int
    """Where the queries start in their collection, and where the items do."""
    workers: int

    @property
    def run(self) -> Run:
        return Run(self.workers, progress=False)

    def search_arguments(
        self, queries: Any, keys: Any, index: PreparedItems
    ) -> tuple[Comparison, Query, Run, Any]:
        query = self.query if self.top == self.first else self.query._replace(skipped=Skip.NOTHING)
        comparison, blocks = index.compare(queries, query.similarity, keys)
        return comparison, query, self.run, blocks


def best(pair: BlockPair, *given: Any) -> Ranked:
    indices, scores = best_items(*pair.search_arguments(*given))
    return Ranked(np.where(indices < 0, -1, indices + pair.first), scores)


def passing(
    pair: BlockPair, queries: Any, keys: Any, index: PreparedItems, weighed: bool
) -> list[np.ndarray]:
    """Rows, columns and scores, and with `weighed` the similarities too."""
    left, right, scores = passing_pairs(*pair.search_arguments(queries, keys, index))
    weights = [scored(index.compare(queries, True, keys)[0], left, right)] if weighed else []
    return [left + pair.top, right + pair.first, scores, *weights]


def in_order(*found: list[np.ndarray]) -> list[np.ndarray]:
    """The pieces' columns ascend, so sorting by rows is enough."""
    columns = list(map(np.concatenate, zip(*found, strict=True)))
    order = np.argsort(columns[0], kind="stable")
    return [column[order] for column in columns]


def links(pair: BlockPair, queries: Any, keys: Any, index: PreparedItems) -> np.ndarray:
    """No more pairs than items, which connect just what the blocks' pairs do."""
    comparison, query, run, blocks = pair.search_arguments(queries, keys, index)
    rows, columns = comparison.shape
    items = np.arange(rows) + pair.top
    if pair.top == pair.first:
        comparison = index.metric.compare(queries, None, query.similarity)
        blocks = as_blocks(keys, queries, None, comparison.shape)
        roots = grouped(comparison, query, run, blocks, "single")
    else:
        items = np.append(items, np.arange(columns) + pair.first)
        roots = components(Search(comparison, query, run, blocks), apart=True)
    return np.stack([items, items[roots]])[:, roots != np.arange(len(roots))]


def links_of_all(*found: np.ndarray) -> np.ndarray:
    items, places = np.unique(np.hstack(found), return_inverse=True)
    roots = connected(len(items), *places.reshape(2, -1))
    return np.stack([items, items[roots]])[:, roots != np.arange(len(roots))]


def matrix(
    left: Any, right: Any, metric: Metric, similarity: bool, dtype: Any, workers: int
) -> Any:
    run = Run(workers, progress=False)
    return CpuEngine().pairwise(left, right, metric, similarity, False, dtype, None, run)
