"""Searches that look at whole rows: small ones, and those for a fair share of the columns."""

from typing import Any

import numpy as np

from howfar.engines.cpu import scored
from howfar.kernels.ranking import as_neighbors, rank_listed, rank_scores, shortlist
from howfar.kernels.sink import Sink
from howfar.measures.base import Metric
from howfar.measures.comparison import SMALL_SEARCH, Comparison, Slack, Tiling, even_tiling
from howfar.operations.goal import Goal
from howfar.operations.results import Neighbors, Pairs
from howfar.operations.sieve import TOLERANCE
from howfar.runtime.memory import require_memory
from howfar.runtime.threads import Run, check_for_stop, cut

_TILED_SEARCH = 3_000_000  # nanoseconds of scoring
_TOO_SMALL_TO_TRIM = 256


def plain_scores(
    metric: Metric, left: Any, right: Any | None, goal: Goal, by: Any, run: Run
) -> np.ndarray | None:
    """Every score of a small search on plain arrays or lists."""
    if by is not None or run.progress:
        return None
    return metric.at_once(left, left if right is None else right, goal.similarity, run, None, True)


def _filled(tiling: Tiling, rows: range, width: int) -> np.ndarray:
    values = np.empty((len(rows), width), tiling.dtype)
    for part in cut(rows, tiling.height):
        fill = tiling.prepare(part)
        for columns in cut(range(width), tiling.width):
            fill(part, columns, values, part.start - rows.start, columns.start)
            check_for_stop()
    return values


def _scored(comparison: Comparison, tiling: Tiling, goal: Goal, rows: range) -> np.ndarray | Pairs:
    """Every score of these rows, or the shortlisted pairs with their keys."""
    width, slack = comparison.shape[1], tiling.slack
    if slack is None:
        return _filled(tiling, rows, width)
    if 2 * goal.k < width and len(rows) * width * comparison.cost > SMALL_SEARCH:
        i, j, _ = _shortlisted(_filled(tiling, rows, width), rows.start, goal, slack)
        if 2 * len(i) < len(rows) * width:
            return Pairs(i, j, scored(comparison, i, j) * goal.sign)
    return _filled(even_tiling(comparison.fill, comparison.shape, comparison.cost), rows, width)


def _shortlisted(
    values: np.ndarray, top: int, goal: Goal, slack: Slack | None
) -> tuple[np.ndarray, ...]:
    size = values.size
    rows, columns, keys = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size)
    how = (False, 0.0, 0.0) if slack is None else (True, *slack)
    count = shortlist(
        values, top, goal.sign, goal.limit, goal.skipped, goal.k, *how, rows, columns, keys
    )
    return rows[:count], columns[:count], keys[:count]


def _rank(
    found: Any, top: int, width: int, goal: Goal, keys: np.ndarray, indices: np.ndarray
) -> None:
    space = np.empty(6 * width + 1)  # in pieces, the allocator would give it back after each call
    room = space[: 2 * width], space[2 * width :].view(np.int64)
    if type(found) is Pairs:
        rank_listed(*found, top, goal.limit, *room, keys, indices)
    else:
        rank_scores(found, top, goal.sign, goal.limit, goal.skipped, *room, keys, indices)


def rank_rows(comparison: Comparison, tiling: Tiling, goal: Goal, rows: range, sink: Sink) -> None:
    """Leaves each of the sink's rows in order."""
    found = _scored(comparison, tiling, goal, rows)
    _rank(found, rows.start, comparison.shape[1], goal, sink.best_keys, sink.best_columns)


def small_search(comparison: Comparison, goal: Goal, run: Run) -> np.ndarray | Pairs | None:
    """What `best_of_all` or `passing_of_all` needs, unless there is time for filters or threads."""
    rows, columns = comparison.shape
    # An index has its filter already.
    longest = _TILED_SEARCH if comparison.memo is None else 4 * SMALL_SEARCH
    if run.progress or not (0 < rows * columns * comparison.cost < longest and comparison.compiled):
        return None
    comparison = goal.restricted(comparison)
    tiling = comparison.tiling(TOLERANCE, run)
    if run.threads_for(rows * columns * tiling.cost) > 1:
        return None
    return _scored(comparison, tiling, goal, range(rows))


def require_room(rows: int, k: int) -> None:
    require_memory(16.0 * rows * k, "the answer with so large a k", "Lower k, or use within")


def best_of_all(found: np.ndarray | Pairs, shape: tuple[int, ...], goal: Goal) -> Neighbors:
    rows, columns = shape
    require_room(rows, goal.k)
    indices, keys = np.empty((rows, goal.k), np.int64), np.empty((rows, goal.k))
    _rank(found, 0, columns, goal, keys, indices)
    as_neighbors(indices, keys, goal.sign)
    return Neighbors(indices, keys).of_search((rows, columns), goal.skipped > 0)


def passing_of_all(found: np.ndarray | Pairs, shape: tuple[int, ...], goal: Goal) -> Pairs:
    if isinstance(found, Pairs):
        passed = found.scores <= goal.limit
        rows, columns, keys = (column[passed] for column in found)
    else:
        rows, columns, keys = _shortlisted(found, 0, goal, None)
        if found.size > _TOO_SMALL_TO_TRIM:
            rows, columns, keys = rows.copy(), columns.copy(), keys.copy()
    pairs = Pairs(rows, columns, -keys if goal.similarity else keys)
    return pairs.of_search((shape[0], shape[1]), goal.skipped > 0, goal.triangle)
