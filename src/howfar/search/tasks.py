"""One search: its blocks of pairs, their strips, and the threads that take them."""

import threading
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from howfar.items.keys import Blocks
from howfar.runtime.threads import Run
from howfar.runtime.tuning import TUNING
from howfar.search import choices
from howfar.search.comparison import Comparison
from howfar.search.loops import heaps
from howfar.search.loops.collector import Collector, offer_all
from howfar.search.loops.groups import unite
from howfar.search.planner import best_strategy
from howfar.search.query import Consumer, Query
from howfar.search.sampling import random_pairs
from howfar.search.scan import Strip, passes, scored
from howfar.search.selection import NOBODY, Skip, best_of_lists, is_skipped
from howfar.search.strategies import Strategy, by_rows


class Task(NamedTuple):
    """A strip of a block. `rows` and `columns` are the block's items, or None for all."""

    strategy: Strategy
    strip: Strip
    rows: np.ndarray | None = None
    columns: np.ndarray | None = None

    @property
    def own_rows(self) -> slice | np.ndarray:
        part = slice(self.strip.rows.start, self.strip.rows.stop)
        return part if self.rows is None else self.rows[part]


class Search:
    def __init__(
        self,
        comparison: Comparison,
        query: Query,
        run: Run,
        blocks: Blocks | None = None,
        tallest: int | None = None,
    ) -> None:
        """With `tallest`, a task has so many rows at most, and a block's tasks are in row order."""
        self.comparison = query.restricted(comparison)
        self.query, self._run, self._blocks = query, run, blocks
        self.tasks: list[Task] = []
        self._cost = 0.0
        if 0 in comparison.shape:
            return
        if blocks is None:
            self._add(best_strategy(self.comparison, query, run, tallest))
        else:
            self._add_blocks(blocks, tallest or comparison.shape[0])
        choices.current().settle()

    def _add_blocks(self, blocks: Blocks, tallest: int) -> None:
        comparison, query, run = self.comparison, self.query, self._run
        large = blocks.pair_counts() * comparison.cost > TUNING.plan
        for rows, columns in blocks.members(large):
            strategy = best_strategy(comparison.subset(rows, columns), query, run, tallest)
            self._add(strategy, rows, columns)
        rest = blocks.rows_outside(large)
        cost = blocks.pair_counts()[~large].sum() * (comparison.cost + 10)
        if len(rest):
            choices.current().note("small", cost)
            find = partial(self._score_all, blocks, rest)
            self._add(by_rows(find, (len(rest), 1), cost, run, tallest), rest)

    def _add(
        self, strategy: Strategy, rows: np.ndarray | None = None, columns: np.ndarray | None = None
    ) -> None:
        if strategy.rows is not None:
            rows = strategy.rows if rows is None else rows[strategy.rows]
        self.tasks += [Task(strategy, strip, rows, columns) for strip in strategy.strips]
        self._cost += strategy.cost

    def _score_all(
        self, blocks: Blocks, rows: np.ndarray, part: range, collector: Collector
    ) -> None:
        collector = collector._replace(skipped=Skip.NOTHING)  # its rows are places in `rows`
        for places, j in blocks.pairs(rows[part.start : part.stop]):
            i = rows[places + part.start]
            wanted = ~is_skipped(i, j, self.query.skipped)
            keys = scored(self.comparison, i[wanted], j[wanted]) * self.query.sign
            offer_all(collector, places[wanted] + part.start, j[wanted], keys)

    def map[Result](self, work: Callable[[Task], Result]) -> list[Result]:
        threads = self._run.threads_for(self._cost) if self.comparison.compiled else 1
        total = sum(len(task.strip.rows) * len(task.strip.columns) for task in self.tasks)
        return self._run.map(work, self.tasks, threads, total)

    def stream(self, task: Task, consume: Consumer) -> None:
        """Hand over the task's pairs that pass."""

        def placed(rows: np.ndarray, columns: np.ndarray, keys: np.ndarray) -> None:
            if task.rows is not None:
                rows = task.rows[rows]
            if task.columns is not None:
                columns = task.columns[columns]
            consume(rows, columns, keys)

        collector = self.query.collector(task.strip.rows, placed)
        task.strategy.search(task.strip, collector)
        collector.drain()

    def connect(self, parents: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
        """Unites the pairs that pass, in a forest in which they have these numbers."""
        lock = threading.Lock()

        def consume(i: np.ndarray, j: np.ndarray, keys: np.ndarray) -> None:
            with lock:
                unite(parents, rows[i], columns[j])

        self.map(lambda task: self.stream(task, consume))

    def best(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's best columns and keys, with `NOBODY` where there are too few."""
        spans = 1 + max((task.strip.part for task in self.tasks), default=0)
        shape = self.comparison.shape[0], spans, self.query.k
        indices, keys = np.full(shape, NOBODY), np.full(shape, np.inf)

        def search(task: Task) -> None:
            collector = self.query.collector(task.strip.rows)
            task.strategy.search(task.strip, collector)
            if not task.strategy.ranks:
                heaps.sort_heaps(collector.best_keys, collector.best_columns)
            columns, found = collector.best_columns, collector.best_keys
            if task.columns is not None:
                filled = columns != NOBODY
                columns[filled] = task.columns[columns[filled]]
            place = task.own_rows, task.strip.part
            indices[place], keys[place] = columns, found

        self.map(search)
        if spans == 1:
            return indices[:, 0], keys[:, 0]
        return best_of_lists(
            indices.reshape(len(keys), -1), keys.reshape(len(keys), -1), self.query.k
        )

    def forecast(self) -> float:
        """A low estimate of how many pairs pass, from random ones."""
        rows, columns = self.comparison.shape
        size = TUNING.sample
        if self._blocks is None:
            pairs, sample = rows * columns, random_pairs((rows, columns))
        else:
            pairs = self._blocks.pair_counts().sum()
            sample = self._blocks.sample(size, np.random.default_rng(0))
        hits = np.count_nonzero(passes(self.comparison, self.query, *sample))
        share = (hits - 4 * hits**0.5) / size  # less four standard deviations
        return share * pairs / (2 if self.query.triangle else 1)
