"""What workers do with blocks, and how their results are put together."""

from typing import Any, NamedTuple

import numpy as np

from howfar.engines.cpu import scored
from howfar.items.keys import as_blocks
from howfar.kernels.grouping import flatten, unite
from howfar.measures.base import Metric
from howfar.measures.comparison import Comparison
from howfar.operations.goal import Goal
from howfar.operations.grouping import components, grouped
from howfar.operations.index import Index
from howfar.operations.joins import passing_pairs
from howfar.operations.neighbors import best_items
from howfar.operations.search import Search
from howfar.runtime.threads import Run


class Meeting(NamedTuple):
    """A block of queries and a block of items, which may be the same one."""

    goal: Goal
    top: int
    first: int
    workers: int

    @property
    def run(self) -> Run:
        return Run(self.workers, progress=False)

    def opened(self, queries: Any, keys: Any, index: Index) -> tuple[Comparison, Goal, Run, Any]:
        goal = self.goal if self.top == self.first else self.goal._replace(skipped=0)
        comparison, blocks = index.compare(queries, goal.similarity, keys)
        return comparison, goal, self.run, blocks


def indexed(items: Any, metric: Metric, keys: Any) -> Index:
    return Index(items, metric, by=keys)


def best(meeting: Meeting, *given: Any) -> tuple[np.ndarray, np.ndarray]:
    indices, scores = best_items(*meeting.opened(*given))
    return np.where(indices < 0, -1, indices + meeting.first), scores


def best_of_all(sign: float, *found: Any) -> tuple[np.ndarray, np.ndarray]:
    indices, scores = (np.hstack(column) for column in zip(*found, strict=True))
    order = np.lexsort((indices, scores * sign))[:, : found[0][0].shape[1]]
    return np.take_along_axis(indices, order, 1), np.take_along_axis(scores, order, 1)


def passing(
    meeting: Meeting, queries: Any, keys: Any, index: Index, weighed: bool
) -> list[np.ndarray]:
    """Rows, columns and scores, and with `weighed` the similarities too."""
    left, right, scores = passing_pairs(*meeting.opened(queries, keys, index))
    weights = [scored(index.compare(queries, True, keys)[0], left, right)] if weighed else []
    return [left + meeting.top, right + meeting.first, scores, *weights]


def in_order(*found: list[np.ndarray]) -> list[np.ndarray]:
    """The pieces' columns ascend, so sorting by rows is enough."""
    columns = list(map(np.concatenate, zip(*found, strict=True)))
    order = np.argsort(columns[0], kind="stable")
    return [column[order] for column in columns]


def links(meeting: Meeting, queries: Any, keys: Any, index: Index) -> np.ndarray:
    """No more pairs than items, which connect just what the blocks' pairs do."""
    comparison, goal, run, blocks = meeting.opened(queries, keys, index)
    rows, columns = comparison.shape
    items = np.arange(rows) + meeting.top
    if meeting.top == meeting.first:
        comparison = index.metric.compare(queries, None, goal.similarity)
        roots = grouped(
            comparison, goal, run, as_blocks(keys, queries, None, comparison.shape), "single"
        )
    else:
        items = np.append(items, np.arange(columns) + meeting.first)
        roots = components(Search(comparison, goal, run, blocks), apart=True)
    return np.stack([items, items[roots]])[:, roots != np.arange(len(roots))]


def links_of_all(*found: np.ndarray) -> np.ndarray:
    items, places = np.unique(np.hstack(found), return_inverse=True)
    roots = np.arange(len(items))
    unite(roots, *places.reshape(2, -1))
    flatten(roots)
    return np.stack([items, items[roots]])[:, roots != np.arange(len(roots))]
