"""Collects every pair that passes a threshold, in order."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from howfar.items.keys import Blocks
from howfar.runtime.memory import require_memory
from howfar.runtime.threads import Run
from howfar.search.comparison import Comparison
from howfar.search.found import ScoredPairs
from howfar.search.planner import small_tiling
from howfar.search.query import Query
from howfar.search.ranking import passing_of_all, row_scores
from howfar.search.tasks import Search, Task

_BYTES_PER_PAIR = 24
_PEAK_BYTES_PER_PAIR = 32  # one column is held twice while its pieces are joined
_WORTH_A_FORECAST = 2**22


def passing_pairs(
    comparison: Comparison, query: Query, run: Run, blocks: Blocks | None
) -> ScoredPairs:
    if blocks is None and (small := small_tiling(comparison, query, run)):
        return passing_of_all(row_scores(*small, query, range(comparison.shape[0])), query)
    comparison.check_direction()
    return all_pairs_of(Search(comparison, query, run, blocks))


def all_pairs_of(search: Search) -> ScoredPairs:
    budget = _Budget(search)
    found = joined(search.map(lambda task: pairs_of(search, task, budget.spend)))
    return in_order(found, search.comparison.shape[1])


def pairs_of(search: Search, task: Task, count: Callable[[int], object] = int) -> ScoredPairs:
    """One task's pairs, in order if they are of its own rows. `count` gets each batch's size."""
    pieces = []

    def keep(rows: np.ndarray, columns: np.ndarray, keys: np.ndarray) -> None:
        count(len(rows))
        pieces.append(ScoredPairs(rows, columns, keys * search.query.sign))

    search.stream(task, keep)
    found = joined(pieces)
    scattered = task.rows is None and found.left.size and np.ptp(found.left) >= len(task.strip.rows)
    return found if scattered else in_order(found, search.comparison.shape[1])


def joined(pieces: list[Any]) -> ScoredPairs:
    """Empties `pieces`, a column at a time, so that the answer is never held twice."""
    empty = ScoredPairs(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
    columns = list(zip(empty, *pieces, strict=True))
    pieces.clear()
    return ScoredPairs(*(np.concatenate(columns.pop(0)) for _ in range(3)))


def in_order(pairs: ScoredPairs, columns: int) -> ScoredPairs:
    places = pairs.left * columns
    places += pairs.right
    if (places[1:] > places[:-1]).all():
        return pairs
    bits = len(places).bit_length()
    if int(places.max()).bit_length() + bits < 64:
        # Sorting numbers is several times quicker than sorting their positions.
        order = np.sort((places << bits) | np.arange(len(places))) & ((1 << bits) - 1)
    else:
        order = np.argsort(places)
    return ScoredPairs(*(column[order] for column in pairs))


class _Budget:
    """Stops a search once it is clear that its answer cannot fit."""

    def __init__(self, search: Search) -> None:
        self._forecast = search.forecast
        self._found = 0
        self._next_check = _WORTH_A_FORECAST
        self._lock = threading.Lock()

    def spend(self, count: int) -> None:
        with self._lock:
            self._found += count
            if self._found < self._next_check:
                return
            first = self._next_check == _WORTH_A_FORECAST
            self._next_check = self._found * 5 // 4
            expected = max(self._forecast(), self._next_check) if first else self._next_check
            require_memory(
                expected * _PEAK_BYTES_PER_PAIR - self._found * _BYTES_PER_PAIR,
                f"the answer, of about {expected:,.0f} pairs or more,",
                "Tighten the threshold, or use nearest",
            )
