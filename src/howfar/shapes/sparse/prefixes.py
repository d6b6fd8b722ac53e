"""The filter of sets, TF-IDF weights and other sparse rows."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from howfar.compiler import kernel_of
from howfar.items.packed import starts_of
from howfar.items.sparse import SparseRows
from howfar.runtime.threads import cut
from howfar.search.filters import Filter, FilterRequest
from howfar.search.loops.collector import Collector
from howfar.shapes.sparse import prefix_loops
from howfar.shapes.sparse.prefix_loops import LEVELS, WORDS, ByRarity, Postings, Room
from howfar.shapes.sparse.scorer_loops import Noted

_ROWS_AT_ONCE = 1024


class _Ranking(NamedTuple):
    """Which of the rows' columns count, and in what order."""

    counts: np.ndarray
    fewest: int = 0
    """A column that fewer items have is shared by no pair."""
    least_share: float = 0.0
    """Of either row's mass, that a passing pair has in common."""

    def of(self, rows: Noted, part: range) -> ByRarity:
        own = rows.part(part)
        starts = np.empty_like(own.starts)
        keys = np.empty(own.starts[-1] - own.starts[0], np.int64)
        prefix_loops.rarity_keys(own, *self, starts, keys)
        keys = keys[: starts[-1]]
        keys.sort()
        ranked = ByRarity(starts, np.empty(len(keys), np.int32), np.empty(len(keys)))
        prefix_loops.in_order(own, keys, ranked)
        return ranked


def by_prefixes(
    left: Noted,
    right: Noted,
    counts: np.ndarray,
    formula: Any,
    scan_cost: float,
    request: FilterRequest,
) -> Iterator[Filter]:
    """`counts` says how many items have each column."""
    columns = request.shape[1]
    building = 1e6 + 25 * len(right.indices) + 15 * len(left.indices) + 5 * len(counts)
    if not request.wants("prefixes", building, scan_cost):
        return
    ranking = _Ranking(counts)
    if request.kept_filters is None:
        alone = left is right and request.triangle
        ranking = _Ranking(counts, 2 if alone else 1, _least_share(formula, request))
    postings = request.keep("prefixes", lambda: _postings(right, ranking, request))
    kernel = prefix_loops.search_kernel(formula.pair, formula.bound)
    longest = left.longest + right.longest

    def find(part: range, collector: Collector) -> None:
        ranked = ranking.of(left, part)
        room = Room.of(longest, columns)
        kernel(ranked, postings, left, right, formula.context(left, right), room, collector)

    yield Filter("prefixes", find, scan_cost)


def _least_share(formula: Any, request: FilterRequest) -> float:
    floor = kernel_of(prefix_loops.floor_of(formula.bound))

    def may_pass(level: int) -> bool:
        either = (level / LEVELS, 1.0), (1.0, level / LEVELS)
        return any(
            floor(*each, request.sign, formula.constants) <= request.limit for each in either
        )

    lowest_passing = bisect_left(range(LEVELS + 1), True, key=may_pass)
    return max(lowest_passing - 2, 0) / LEVELS


def _postings(items: Noted, ranking: _Ranking, request: FilterRequest) -> Postings:
    size = request.shape[1]
    last_level = int((1 - ranking.least_share) * LEVELS)
    signatures, lightest = np.empty((size, WORDS), np.int64), np.empty(size)

    def prefixes(part: range) -> tuple[np.ndarray, ...]:
        ranked = ranking.of(items, part)
        own = slice(part.start, part.stop)
        levels = np.empty_like(ranked.columns)
        prefix_loops.describe(ranked, levels, signatures[own], lightest[own])
        entries = SparseRows(ranked.starts, levels, ranked.columns, LEVELS)
        kept = entries.keeping(levels <= last_level)
        return kept.lengths(), kept.indices, kept.values

    threads = request.run.threads_for(10 * len(items.indices))
    parts = request.run.map(prefixes, cut(range(size), _ROWS_AT_ONCE), threads, 0)
    lengths, levels, columns = map(np.concatenate, zip(*parts, strict=True))
    del parts
    # Two counting sorts: by level, and then by column.
    by_level = SparseRows(starts_of(lengths), levels, columns, LEVELS).transposed()
    del columns, levels
    span = len(ranking.counts)
    lists = SparseRows(by_level.starts, by_level.values, by_level.indices, span).transposed()
    empty = np.flatnonzero(items.notes[:size] == 0)
    return Postings(
        lists.starts, lists.values, lists.indices.astype(np.uint8), signatures, lightest, empty
    )
