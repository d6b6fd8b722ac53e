"""Spares `nearest` the repeats of an item, which all tie and so would all be scored."""

from collections.abc import Callable
from math import isqrt

import numpy as np

from howfar.items.keys import Blocks
from howfar.search.comparison import Comparison
from howfar.search.query import Query
from howfar.search.selection import NOBODY, Skip

Best = tuple[np.ndarray, np.ndarray]
"""Each row's best columns and keys, with `NOBODY` where there are too few."""

_FEWEST_ITEMS = 1024
# A sample of 2√n items has about twice as many repeats as an item has copies in the whole.
_MANY_REPEATS = 24


def has_many_repeats(comparison: Comparison) -> bool:
    rows, columns = comparison.shape
    if min(rows, columns) < _FEWEST_ITEMS:
        return False
    random = np.random.default_rng(0)
    sample = comparison.subset(
        *(random.choice(size, 2 * isqrt(size), replace=False) for size in (rows, columns))
    )
    for side, size in enumerate(sample.shape):
        distinct = set(sample.first_equals(np.zeros(size, np.int64), side))
        if size - len(distinct) >= _MANY_REPEATS:
            return True
    return False


def best_without_repeats(
    comparison: Comparison,
    query: Query,
    blocks: Blocks | None,
    search: Callable[[Comparison, Query, Blocks | None], Best],
) -> Best:
    """Equal queries are searched once. Of equal items only the first k can be among the best."""
    labels = blocks.both_labels() if blocks else [np.zeros(n, np.int64) for n in comparison.shape]
    firsts, copied = (comparison.first_equals(labels[side], side) for side in (0, 1))
    k = query.k + bool(query.skipped)  # one more, in case it is the query itself
    rows = np.flatnonzero(firsts == np.arange(len(firsts)))
    columns = np.flatnonzero(_earlier_copies(copied) < k)
    indices, keys = search(
        comparison.subset(rows, columns),
        query._replace(k=k, skipped=Skip.NOTHING),
        blocks and blocks.subset(rows, columns),
    )
    found = indices != NOBODY
    indices[found] = columns[indices[found]]
    places = rows.searchsorted(firsts)
    indices, keys = indices[places], keys[places]
    if not query.skipped:
        return indices, keys
    # Each row drops itself, or else its last neighbour.
    unwanted = indices == np.arange(len(indices))[:, None]
    unwanted[:, -1] |= ~unwanted.any(axis=1)
    return indices[~unwanted].reshape(-1, query.k), keys[~unwanted].reshape(-1, query.k)


def _earlier_copies(firsts: np.ndarray) -> np.ndarray:
    order = np.argsort(firsts, kind="stable")
    counts = np.empty_like(order)
    counts[order] = np.arange(len(order)) - firsts[order].searchsorted(firsts[order])
    return counts
