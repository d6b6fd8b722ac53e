"""Where a search puts its scored pairs: in each row's heap of the best, or in a list."""

from math import inf
from typing import Any, NamedTuple

import numpy as np

from howfar.compiler import Kernel
from howfar.compiler.foreign import check_in
from howfar.search.loops.heaps import replace_worst
from howfar.search.selection import Skip, is_skipped, is_worse
from howfar.simd.primitives import Array, get, put

LISTED, SPENT, _CHECKED = range(3)
NONE_EXCLUDED = np.empty(0, np.uint8)
NO_GROUPS = np.empty(0, np.int64)
_BETWEEN_CHECKS = 20_000_000  # nanoseconds


class Collector(NamedTuple):
    sign: float
    """A score times this is its key."""
    lowest: float
    """No key is lower."""
    limit: float
    """The highest key that passes."""
    top: int
    """The first row. Rows are counted from the comparison's first."""
    skipped: Skip
    best_keys: Array
    """A heap for each row. If they have no room, pairs are listed instead."""
    best_columns: Array
    listed: Array
    """Rows and columns, side by side."""
    keys: Array
    tally: Array
    """How many pairs are listed, and an estimate of the nanoseconds spent."""
    drain: Any
    """A Python function that empties the list, and raises if the work should stop."""
    excluded: Array
    """1 for each column that no row wants. It is empty if there are none."""
    row_groups: Array = NO_GROUPS
    """Unless these are empty, no row wants the columns of its own group."""
    column_groups: Array = NO_GROUPS


def limit_of(collector: Collector, row: int) -> float:
    """The highest key that the row still wants."""
    k = collector.best_keys.shape[1]
    return min(collector.limit, get(collector.best_keys, (row - collector.top) * k) if k else inf)


def first_column(collector: Collector, row: int) -> int:
    """The columns before it are below the diagonal of a search that leaves those out."""
    return row + 1 if collector.skipped > 1 else 0


def wants(collector: Collector, row: int, column: int, key: float) -> bool:
    """Whether the row has use for this key in this column. If not, it has none for higher ones."""
    k = collector.best_keys.shape[1]
    at = (row - collector.top) * k
    return key <= collector.limit and (
        not k
        or is_worse(get(collector.best_keys, at), get(collector.best_columns, at), key, column)
    )


def group_of(collector: Collector, row: int) -> int:
    """-1 in a search without groups."""
    return get(collector.row_groups, row) if collector.row_groups.size else -1


def is_left_out(collector: Collector, row: int, column: int) -> bool:
    if collector.excluded.size and get(collector.excluded, column):
        return True
    if group_of(collector, row) >= 0:
        return group_of(collector, row) == get(collector.column_groups, column)
    return is_skipped(row, column, collector.skipped)


def offer(collector: Collector, row: int, column: int, key: float) -> bool:
    """Take a pair with its exact key, if it is wanted. Says whether the row's limit has moved."""
    if not wants(collector, row, column, key) or is_left_out(collector, row, column):
        return False
    k = collector.best_keys.shape[1]
    count = get(collector.tally, LISTED)
    if k:
        at = row - collector.top
        replace_worst(collector.best_keys[at], collector.best_columns[at], k, key, column)
        return get(collector.best_keys, at * k) < collector.limit
    put(collector.listed, 2 * count, row)
    put(collector.listed, 2 * count + 1, column)
    put(collector.keys, count, key)
    put(collector.tally, LISTED, count + 1)
    if count + 1 == collector.keys.size:
        check_in(collector.drain)
    return False


def spend(collector: Collector, nanoseconds: float) -> None:
    """Count work, which tells a good filter from a bad one and when to let Ctrl-C in."""
    spent = get(collector.tally, SPENT) + int(nanoseconds)
    put(collector.tally, SPENT, spent)
    if spent - get(collector.tally, _CHECKED) > _BETWEEN_CHECKS:
        put(collector.tally, _CHECKED, spent)
        check_in(collector.drain)


@Kernel
def offer_all(collector: Collector, rows: Array, columns: Array, keys: Array) -> None:
    for n in range(rows.size):
        offer(collector, get(rows, n), get(columns, n), get(keys, n))
