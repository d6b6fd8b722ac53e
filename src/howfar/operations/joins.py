"""Every pair within a threshold."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from howfar.items.keys import Blocks, as_blocks
from howfar.measures.catalogue import MetricLike, resolve
from howfar.measures.comparison import Comparison
from howfar.operations.engine import Engine, elsewhere
from howfar.operations.goal import Goal
from howfar.operations.keyed import without_keys
from howfar.operations.ranking import passing_of_all, plain_scores, small_search
from howfar.operations.results import Pairs
from howfar.operations.search import Search, Task
from howfar.runtime.memory import require_memory
from howfar.runtime.progress import Progress
from howfar.runtime.threads import Run

# The answer's 24 bytes, and one column again while its pieces are joined.
_BYTES_A_PAIR = 32
_WORTH_A_FORECAST = 2**22


def within(
    left: Any,
    right: Any | None = None,
    metric: MetricLike = "euclidean",
    *,
    max_distance: float | None = None,
    min_similarity: float | None = None,
    by: Any = None,
    workers: int | None = None,
    progress: Progress = None,
    engine: Engine = "cpu",
) -> Pairs:
    """Every pair that meets the threshold, which is inclusive and sets the unit of the scores.

    Without `right`, each pair of `left` comes once, lower index first; a metric that is not
    symmetric gives both orders. `by` gives each item a key, or is a pair of both sides' keys; only
    equal keys are compared.
    """
    run, chosen = Run(workers, progress), resolve(metric)
    goal = Goal.required(chosen, max_distance, min_similarity, "within")
    goal = goal.of_one_collection(chosen.symmetric) if right is None else goal
    if by is not None:
        left, right, by = without_keys(chosen, left, right, by)
    if other := elsewhere(engine, "within", left, right):
        return other(left, right, chosen, goal, by, run)
    if (scores := plain_scores(chosen, left, right, goal, by, run)) is not None:
        return passing_of_all(scores, scores.shape, goal)
    comparison = chosen.compare(left, right, goal.similarity)
    return passing_pairs(comparison, goal, run, as_blocks(by, left, right, comparison.shape))


def passing_pairs(comparison: Comparison, goal: Goal, run: Run, blocks: Blocks | None) -> Pairs:
    if blocks is None and (small := small_search(comparison, goal, run)) is not None:
        return passing_of_all(small, comparison.shape, goal)
    comparison.check_direction()
    found = all_pairs_of(Search(comparison, goal, run, blocks))
    return found.of_search(comparison.shape, bool(goal.skipped), goal.triangle)


def all_pairs_of(search: Search) -> Pairs:
    budget = _Budget(search)
    found = _joined(search.map(lambda task: pairs_of(search, task, budget.spend)))
    return _in_order(found, search.comparison.shape[1])


def pairs_of(search: Search, task: Task, count: Callable[[int], object] = int) -> Pairs:
    """One task's pairs, in order if they are of its own rows. `count` hears how many come."""
    pieces = []

    def keep(rows: np.ndarray, columns: np.ndarray, keys: np.ndarray) -> None:
        count(len(rows))
        pieces.append(Pairs(rows, columns, keys * search.goal.sign))

    search.stream(task, keep)
    found = _joined(pieces)
    scattered = task.rows is None and found.left.size and np.ptp(found.left) >= len(task.strip.rows)
    return found if scattered else _in_order(found, search.comparison.shape[1])


def _joined(pieces: list[Any]) -> Pairs:
    """Empties `pieces`, a column at a time, so that the answer is never held twice."""
    columns = list(
        zip(Pairs(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)), *pieces, strict=True)
    )
    pieces.clear()
    return Pairs(*(np.concatenate(columns.pop(0)) for _ in range(3)))


def _in_order(pairs: Pairs, columns: int) -> Pairs:
    places = pairs.left * columns
    places += pairs.right
    if (places[1:] > places[:-1]).all():
        return pairs
    bits = len(places).bit_length()
    if int(places.max()).bit_length() + bits < 64:
        # Sorting numbers is several times quicker than sorting their positions.
        order = np.sort(places << bits | np.arange(len(places))) & (1 << bits) - 1
    else:
        order = np.argsort(places)
    return Pairs(*(column[order] for column in pairs))


class _Budget:
    """Stops a search once it is clear that its answer cannot fit."""

    def __init__(self, search: Search) -> None:
        self._forecast = search.forecast
        self._found, self._next_check = 0, _WORTH_A_FORECAST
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
                expected * _BYTES_A_PAIR - self._found * 24,
                f"the answer, of about {expected:,.0f} pairs or more,",
                "Tighten the threshold, or use nearest",
            )
