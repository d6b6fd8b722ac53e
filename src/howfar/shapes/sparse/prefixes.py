"""The filter of sets, TF-IDF weights and other sparse rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from howfar.items.sparse import SparseRows
from howfar.runtime.threads import check_for_stop, cut
from howfar.search.filters import Filter, FilterRequest
from howfar.search.loops.collector import Collector
from howfar.shapes.sparse import prefix_loops
from howfar.shapes.sparse.prefix_loops import LEVELS, WORDS, Postings, Ranked, Room
from howfar.shapes.sparse.scorer_loops import Noted

_ROWS_AT_ONCE = 1024


def by_prefixes(
    left: Noted, right: Noted, span: int, formula: Any, request: FilterRequest
) -> Iterator[Filter]:
    rows, columns = request.shape
    counts = request.keep("counts", lambda: np.bincount(right.indices, minlength=span))
    scan_cost = 1 + counts[left.indices].sum() / rows / columns
    building = 1e6 + 70 * len(right.indices) + 30 * len(left.indices) + 20 * span
    if not request.wants("prefixes", building, scan_cost):
        return
    ranks, postings = request.keep("prefixes", lambda: _postings(right, columns, counts))
    kernel = prefix_loops.search_kernel(formula.pair, formula.bound)
    longest = left.longest + right.longest

    def find(part: range, collector: Collector) -> None:
        ranked, room = _ranked(left, part, ranks), Room.of(longest, columns)
        kernel(ranked, postings, left, right, formula.context(left, right), room, collector)

    yield Filter("prefixes", find, scan_cost)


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
        prefix_loops.describe(ranked, levels[first:], signatures[own], lightest[own])
        check_for_stop()
    # Two counting sorts: by level, and then by column.
    by_level = SparseRows(items.starts, levels, columns, LEVELS).transposed()
    del columns, levels
    lists = SparseRows(by_level.starts, by_level.values, by_level.indices, len(counts)).transposed()
    empty = np.flatnonzero(items.notes[:size] == 0)
    return ranks, Postings(
        lists.starts, lists.values, lists.indices.astype(np.uint8), signatures, lightest, empty
    )
