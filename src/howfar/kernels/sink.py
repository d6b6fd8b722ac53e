"""Where a search puts its scored pairs: in each row's heap of the best, or in a list."""

from math import inf
from typing import Any, NamedTuple

from howfar.kernels.foreign import check_in
from howfar.kernels.jit import Kernel
from howfar.kernels.reducers import is_worse, replace_worst
from howfar.kernels.simd import Array, get, put

LISTED, SPENT, _CHECKED = range(3)
_BETWEEN_CHECKS = 20_000_000


class Sink(NamedTuple):
    sign: float
    """A score times this is its key."""
    limit: float
    """The highest key that passes."""
    top: int
    """The first row. Rows are counted from the comparison's first."""
    skipped: int
    """So many columns, ending at a row's own, are left out: none, one or all."""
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


def limit_of(sink: Sink, row: int) -> float:
    """The highest key that the row still wants."""
    k = sink.best_keys.shape[1]
    return min(sink.limit, get(sink.best_keys, (row - sink.top) * k) if k else inf)


def first_column(sink: Sink, row: int) -> int:
    return row + 1 if sink.skipped > 1 else 0


def wants(sink: Sink, row: int, column: int, key: float) -> bool:
    """Whether the row has use for this key in this column. If not, it has none for higher ones."""
    k = sink.best_keys.shape[1]
    at = (row - sink.top) * k
    return key <= sink.limit and (
        not k or is_worse(get(sink.best_keys, at), get(sink.best_columns, at), key, column)
    )


def offer(sink: Sink, row: int, column: int, key: float) -> bool:
    """Take a pair with its exact key, if it is wanted. Says whether the row's limit has moved."""
    if not wants(sink, row, column, key) or 0 <= row - column < sink.skipped:
        return False
    k, count = sink.best_keys.shape[1], get(sink.tally, LISTED)
    if k:
        at = row - sink.top
        replace_worst(sink.best_keys[at], sink.best_columns[at], k, key, column)
        return get(sink.best_keys, at * k) < sink.limit
    put(sink.listed, 2 * count, row)
    put(sink.listed, 2 * count + 1, column)
    put(sink.keys, count, key)
    put(sink.tally, LISTED, count + 1)
    if count + 1 == sink.keys.size:
        check_in(sink.drain)
    return False


def spend(sink: Sink, nanoseconds: float) -> None:
    """Count work, which tells a good filter from a bad one and when to let Ctrl-C in."""
    spent = get(sink.tally, SPENT) + int(nanoseconds)
    put(sink.tally, SPENT, spent)
    if spent - get(sink.tally, _CHECKED) > _BETWEEN_CHECKS:
        put(sink.tally, _CHECKED, spent)
        check_in(sink.drain)


@Kernel
def offer_all(sink: Sink, rows: Array, columns: Array, keys: Array) -> None:
    for n in range(rows.size):
        offer(sink, get(rows, n), get(columns, n), get(keys, n))
