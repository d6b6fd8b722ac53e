"""Searches that look at whole rows: small ones, and those for a fair share of the columns."""

from typing import Any

import numpy as np

from howfar.runtime.memory import require_memory
from howfar.runtime.threads import check_for_stop, cut
from howfar.runtime.tuning import TUNING
from howfar.search.comparison import Comparison, ErrorBound, Tiling, even_tiling
from howfar.search.found import Ranked, ScoredPairs
from howfar.search.loops.collector import Collector
from howfar.search.loops.ranking import rank_listed, rank_scores, shortlist, space_to_rank
from howfar.search.query import Query
from howfar.search.scan import scored

_TOO_SMALL_TO_TRIM = 256


def _filled(tiling: Tiling, rows: range, width: int) -> np.ndarray:
    values = np.empty((len(rows), width), tiling.dtype)
    for part in cut(rows, tiling.height):
        fill = tiling.prepare(part)
        for columns in cut(range(width), tiling.width):
            fill(part, columns, values, part.start - rows.start, columns.start)
            check_for_stop()
    return values


def row_scores(
    comparison: Comparison, tiling: Tiling, query: Query, rows: range
) -> np.ndarray | ScoredPairs:
    """Every score of these rows, or the shortlisted pairs with their keys."""
    width = comparison.shape[1]
    error_bound = tiling.error_bound
    if error_bound is None:
        return _filled(tiling, rows, width)
    if 2 * query.k < width and len(rows) * width * comparison.cost > TUNING.set_up:
        i, j, _ = _shortlisted(_filled(tiling, rows, width), rows.start, query, error_bound)
        if 2 * len(i) < len(rows) * width:
            return ScoredPairs(i, j, scored(comparison, i, j) * query.sign)
    return _filled(even_tiling(comparison.fill, comparison.shape, comparison.cost), rows, width)


def _shortlisted(
    values: np.ndarray, top: int, query: Query, error_bound: ErrorBound | None
) -> tuple[np.ndarray, ...]:
    space = np.empty((3, values.size), np.int64)  # three arrays would need new pages in each call
    rows, columns, keys = space[0], space[1], space[2].view(np.float64)
    errors = (False, 0.0, 0.0) if error_bound is None else (True, *error_bound)
    count = shortlist(
        values, top, query.sign, query.limit, query.skipped, query.k, *errors, rows, columns, keys
    )
    return rows[:count], columns[:count], keys[:count]


def _rank(found: Any, top: int, width: int, query: Query, best: Any, as_result: bool) -> None:
    """`best` is the keys and the columns to write."""
    space, (keys, columns) = np.empty(space_to_rank(width, 0)), best
    sign, limit = query.sign, query.limit
    if type(found) is ScoredPairs:
        rank_listed(*found, top, sign, limit, space, keys, columns, as_result)
    else:
        rank_scores(found, top, sign, limit, query.skipped, space, keys, columns, as_result)


def rank_rows(
    comparison: Comparison, tiling: Tiling, query: Query, rows: range, collector: Collector
) -> None:
    """Leaves each of the collector's rows in order."""
    found = row_scores(comparison, tiling, query, rows)
    best = collector.best_keys, collector.best_columns
    _rank(found, rows.start, comparison.shape[1], query, best, False)


def require_room(rows: int, k: int) -> None:
    require_memory(16.0 * rows * k, "the answer with so large a k", "Lower k, or use within")


def best_of_all(found: np.ndarray | ScoredPairs, shape: tuple[int, ...], query: Query) -> Ranked:
    rows, columns = shape
    if query.k > columns:
        require_room(rows, query.k)
    indices, keys = np.empty((rows, query.k), np.int64), np.empty((rows, query.k))
    _rank(found, 0, columns, query, (keys, indices), True)
    return Ranked(indices, keys)


def passing_of_all(found: np.ndarray | ScoredPairs, query: Query) -> ScoredPairs:
    if isinstance(found, ScoredPairs):
        passed = found.scores <= query.limit
        rows, columns, keys = (column[passed] for column in found)
    else:
        rows, columns, keys = _shortlisted(found, 0, query, None)
        if found.size > _TOO_SMALL_TO_TRIM:
            rows, columns, keys = rows.copy(), columns.copy(), keys.copy()
    return ScoredPairs(rows, columns, -keys if query.similarity else keys)
