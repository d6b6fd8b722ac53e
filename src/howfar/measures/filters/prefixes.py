"""The filter of sets, TF-IDF weights and other sparse rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from howfar.items.sparse import SparseRows
from howfar.kernels.filters import prefixes
from howfar.kernels.filters.prefixes import LEVELS, WORDS, Postings, Ranked, Room
from howfar.kernels.sink import Sink
from howfar.kernels.sparse import Noted
from howfar.measures.filters.demand import Demand, Filter
from howfar.runtime.threads import check_for_stop, cut

_ROWS_AT_ONCE = 1024


def by_prefixes(
    left: Noted, right: Noted, span: int, formula: Any, demand: Demand
) -> Iterator[Filter]:
    rows, columns = demand.shape
    counts = demand.keep("counts", lambda: np.bincount(right.indices, minlength=span))
    rival = 1 + counts[left.indices].sum() / rows / columns
    building = 1e6 + 70 * len(right.indices) + 30 * len(left.indices) + 20 * span
    if not demand.affords(building, rival):
        return
    ranks, postings = demand.keep("prefixes", lambda: _postings(right, columns, counts))
    kernel = prefixes.search_kernel(formula.pair, formula.bound)
    longest = left.longest + right.longest

    def find(part: range, sink: Sink) -> None:
        ranked, room = _ranked(left, part, ranks), Room.of(longest, columns)
        kernel(ranked, postings, left, right, formula.weights, formula.constants, room, sink)

    yield Filter(find, rival)


def _ranked(rows: Noted, part: range, ranks: np.ndarray) -> Ranked:
    starts = rows.starts[part.start : part.stop + 1]
    entries = slice(starts[0], starts[-1])
    owners = np.repeat(np.arange(part.start, part.stop), starts[1:] - starts[:-1])
    order = np.argsort(owners << 32 | ranks[rows.indices[entries]])
    masses, shares = rows.notes[owners], np.zeros(len(owners))
    np.divide(rows.values[entries][order] ** 2, masses, out=shares, where=masses > 0)
    return Ranked(starts - starts[0], rows.indices[entries][order], shares)


def _postings(items: Noted, size: int, counts: np.ndarray) -> tuple[np.ndarray, Postings]:
    ranks = np.empty(len(counts), np.int64)
    ranks[np.argsort(counts, kind="stable")] = np.arange(len(counts))
    columns, levels = np.empty_like(items.indices), np.empty_like(items.indices)
    signatures, lightest = np.empty((size, WORDS), np.int64), np.empty(size)
    for part in cut(range(size), _ROWS_AT_ONCE):
        ranked, first = _ranked(items, part, ranks), items.starts[part.start]
        columns[first : first + len(ranked.columns)] = ranked.columns
        own = slice(part.start, part.stop)
        prefixes.describe(ranked, levels[first:], signatures[own], lightest[own])
        check_for_stop()
    # Two counting sorts: by level, and then by column.
    by_level = SparseRows(items.starts, levels, columns, LEVELS).transposed()
    del columns, levels
    lists = SparseRows(by_level.starts, by_level.values, by_level.indices, len(counts)).transposed()
    empty = np.flatnonzero(items.notes[:size] == 0)
    return ranks, Postings(
        lists.starts, lists.values, lists.indices.astype(np.uint8), signatures, lightest, empty
    )
