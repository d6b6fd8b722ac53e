"""Chooses the strategy for one comparison's pairs: a filter, its columns, ranking or a scan."""

from collections.abc import Callable
from functools import partial
from math import inf, nan
from typing import NamedTuple

import numpy as np

from howfar.runtime.threads import Run, cut
from howfar.search import choices
from howfar.search.comparison import Comparison, Cover
from howfar.search.filters import Filter, FilterRequest
from howfar.search.loops.collector import SPENT, Collector, offer_all
from howfar.search.query import Query
from howfar.search.ranking import rank_rows
from howfar.search.sampling import spaced_sample
from howfar.search.scan import Scan, Strip, scored
from howfar.search.selection import Skip
from howfar.search.tile_search import TOLERANCE, TileSearch

TALLEST = 4096
"""The most rows in a strip of a filter, whose kernels count them in 16 bits."""

_STRIP_TIME = 100_000_000
_ROWS_A_PROBE, _MOST_PROBES = 64, 24
_SAMPLED_PAIRS = 20_000
_WORTH_A_COVER = 1_000_000
# Columns for each one that is wanted. With fewer, heaps take longer than scoring does.
_FILTERED_FROM, _RANKED_UP_TO = 40, 400
_RANKED_AREA, _FEWEST_RANKED_ROWS = 2**20, 4


class Strategy(NamedTuple):
    strips: list[Strip]
    search: Callable[[Strip, Collector], None]
    """Offers the collector what it might want of a strip, and reports the progress."""
    cost: float
    """Roughly the nanoseconds that all strips take."""
    ranks: bool = False
    """Whether it leaves the collector's rows in order, and not as heaps."""


def best_strategy(
    comparison: Comparison, query: Query, run: Run, tallest: int | None = None
) -> Strategy:
    """With `tallest`, strips have so many rows at most, and all of their columns."""
    rows, columns = comparison.shape
    pairs = rows * columns / (2 if query.triangle else 1)
    request = FilterRequest(
        query.sign,
        query.limit,
        query.k,
        comparison.shape,
        pairs,
        query.triangle and not tallest,
        run.quietly(),
        comparison.kept_filters,
    )
    choice = choices.current()
    if choice.forced or columns > _FILTERED_FROM * query.k:
        for offered in comparison.filters(request):
            cost = 0.0 if choice.forced else _probed(offered, query, comparison.shape)
            if cost < offered.scan_cost:
                choice.note(offered.name, cost * pairs)
                choice.note("scan", offered.scan_cost * pairs, "passed over")
                return by_rows(offered.find, comparison.shape, cost * pairs, run, tallest)
            choice.note(offered.name, cost * pairs, "too slow on a sample")
    widest = _RANKED_AREA // _FEWEST_RANKED_ROWS if rows > 1 else inf
    ranks = query.k and (choice.forced or columns <= min(_RANKED_UP_TO * query.k, widest))
    if "columns" in choice.allowed and (cover := _best_cover(comparison, query, choice.forced)):
        name, strategy = "columns", _by_cover(comparison, cover, query, run, tallest)
    elif "ranking" in choice.allowed and ranks:
        name, strategy = "ranking", _by_ranking(comparison, query, run, tallest)
    else:
        name, strategy = "scan", _by_scan(comparison, query, run, tallest)
    choice.note(name, strategy.cost or nan)
    return strategy


def _by_scan(comparison: Comparison, query: Query, run: Run, tallest: int | None) -> Strategy:
    scan = Scan(comparison, TOLERANCE, run, query.triangle, tallest)

    def search(strip: Strip, collector: Collector) -> None:
        TileSearch(scan, strip, collector).run()

    return Strategy(scan.strips, search, scan.cost)


def by_rows(
    find: Callable[[range, Collector], None],
    shape: tuple[int, int],
    cost: float,
    run: Run,
    tallest: int | None,
) -> Strategy:
    (rows, columns), threads = shape, run.threads_for(cost)
    strips = max(cost / _STRIP_TIME, 8 * threads if threads > 1 else 1)
    height = min(max(int(rows / strips), 64), TALLEST, tallest or rows)

    def search(strip: Strip, collector: Collector) -> None:
        find(strip.rows, collector)
        run.advance(len(strip.rows) * columns)

    return Strategy(
        [Strip(part, range(columns), 0) for part in cut(range(rows), height)], search, cost
    )


def _by_ranking(comparison: Comparison, query: Query, run: Run, tallest: int | None) -> Strategy:
    (rows, columns), tiling = comparison.shape, comparison.tiling(TOLERANCE, run)
    height = max(min(_RANKED_AREA // 8 // columns, TALLEST), min(64, _RANKED_AREA // columns), 1)
    cost = rows * (columns * tiling.cost + query.k * (comparison.cost + 15))
    cost = cost if cost >= tiling.shared_from else 0.0
    find = partial(rank_rows, comparison, tiling, query)
    strategy = by_rows(find, comparison.shape, cost, run, min(height, tallest or height))
    return strategy._replace(ranks=True)


def _probed(offered: Filter, query: Query, shape: tuple[int, int]) -> float:
    """The nanoseconds for a pair, as a few rows from all over show them."""
    rows, columns = shape
    count, spent = min(rows // _ROWS_A_PROBE, _MOST_PROBES), 0
    if not count:
        return offered.scan_cost / 2  # only an index has a filter for so few rows
    for row in spaced_sample(np.arange(rows), count=count).tolist():
        collector = query._replace(skipped=min(query.skipped, Skip.DIAGONAL)).collector(
            range(row, row + 1)
        )
        offered.find(range(row, row + 1), collector)
        spent += int(collector.tally[SPENT])
        if spent > offered.scan_cost * columns * count:
            return inf
    return spent / columns / count


def _best_cover(comparison: Comparison, query: Query, forced: bool) -> Cover | None:
    """The one that leaves the fewest of some random pairs to be scored, if those are few."""
    rows, columns = comparison.shape
    worthwhile = forced or rows * columns >= _WORTH_A_COVER
    if query.limit == inf or not (worthwhile and comparison.compiled):
        return None
    best, fewest = None, inf if forced else _SAMPLED_PAIRS // 50
    for cover in comparison.covers(query.limit * query.sign):
        i, j = np.random.default_rng(0).integers([[rows], [columns]], size=(2, _SAMPLED_PAIRS))
        left = sum(int((scored(part, i, j) >= least).sum()) for part, least in cover)
        if left < fewest:
            best, fewest = cover, left - 20  # the first has the tightest thresholds
    return best


def _by_cover(
    comparison: Comparison, cover: Cover, query: Query, run: Run, tallest: int | None
) -> Strategy:
    queries = [Query(True, -least, 0, query.skipped) for _, least in cover]
    parts = [own.restricted(part) for own, (part, _) in zip(queries, cover, strict=True)]
    strategies = [
        best_strategy(part, own, run.quietly(), TALLEST)
        for part, own in zip(parts, queries, strict=True)
    ]
    height = min(tallest or TALLEST, *(len(strategy.strips[0].rows) for strategy in strategies))

    def find(rows: range, collector: Collector) -> None:
        for n, (strategy, own) in enumerate(zip(strategies, queries, strict=True)):

            def consume(i: np.ndarray, j: np.ndarray, keys: np.ndarray, n: int = n) -> None:
                for earlier, (_, least) in zip(parts[:n], cover, strict=False):
                    new = ~(scored(earlier, i, j) >= least)
                    i, j = i[new], j[new]
                offer_all(collector, i, j, scored(comparison, i, j) * query.sign)

            inner = own.collector(rows, consume)
            strategy.search(
                Strip(rows, range(rows.start * query.triangle, comparison.shape[1]), 0), inner
            )
            inner.drain()

    return by_rows(
        find, comparison.shape, sum(strategy.cost for strategy in strategies), run, height
    )
