"""How each strategy runs, once the planner has picked it."""

from collections.abc import Callable
from functools import partial
from math import ceil, inf
from typing import NamedTuple

import numpy as np

from howfar.runtime.threads import Run, cut
from howfar.runtime.tuning import TUNING
from howfar.search.comparison import TOLERANCE, Comparison
from howfar.search.loops.collector import Collector, offer_all
from howfar.search.mirroring import Region, Relay
from howfar.search.query import Query
from howfar.search.ranking import rank_rows
from howfar.search.scan import Scan, Strip, passes, scored
from howfar.search.tile_search import Ceilings, scan_both_ways, scan_strip

TALLEST = 4096
"""The most rows in a strip of a filter, whose kernels count them in 16 bits."""
_WIDEST_PANEL = 64


class Strategy(NamedTuple):
    strips: list[Strip]
    search: Callable[[Strip, Collector], None]
    """Offers the collector what it might want of a strip, and reports the progress."""
    cost: float
    """Roughly the nanoseconds that all strips take."""
    ranks: bool = False
    """Whether it leaves the collector's rows in order, and not as heaps."""
    rows: np.ndarray | None = None
    """Those that its strips count, if it has an order of its own."""


def by_scan(comparison: Comparison, query: Query, run: Run, tallest: int | None) -> Strategy:
    scan = Scan(comparison, TOLERANCE, run, query.triangle, tallest, query.mirrors)
    if not scan.mirrors:
        return Strategy(scan.strips, partial(scan_strip, scan), scan.cost)
    count = comparison.shape[0]
    shared = query.collector(range(count))
    ceilings = Ceilings.of(count, query.k, query.limit)
    relay = Relay()

    def search(strip: Strip, collector: Collector) -> None:
        scan_both_ways(scan, strip, shared, ceilings, relay)
        _hand_over(shared, strip.rows, relay, collector)

    return Strategy(scan.strips, search, scan.cost)


def by_regions(
    find: Callable[[Region, Collector], None], query: Query, count: int, cost: float, run: Run
) -> Strategy:
    """For a filter that serves both items of each pair."""
    threads = run.threads_for(cost)
    height = _whole_panels(min(count / max(8 * threads, 16), TALLEST))
    worth_a_thread = TUNING.thread * count * count / height / cost  # columns
    width = _whole_panels(max(count / 16 / threads, worth_a_thread))
    shared = query.collector(range(count))
    relay = Relay()

    def search(strip: Strip, collector: Collector) -> None:
        own = shared._replace(tally=collector.tally)
        for region in relay.regions(strip.rows, cut(range(strip.rows.stop, count), width)):
            find(region, own)
            run.advance(len(strip.rows) * (region.right - region.left))
        _hand_over(shared, strip.rows, relay, collector)

    strips = [Strip(rows, range(rows.start, count), 0) for rows in cut(range(count), height)]
    return Strategy(strips, search, cost)


def _whole_panels(count: float) -> int:
    return ceil(count / _WIDEST_PANEL) * _WIDEST_PANEL


def _hand_over(shared: Collector, rows: range, relay: Relay, collector: Collector) -> None:
    """A strip's rows are settled once all the strips above it have ended."""
    relay.wait(rows, inf)
    relay.report(rows, inf)
    collector.best_keys[:] = shared.best_keys[rows.start : rows.stop]
    collector.best_columns[:] = shared.best_columns[rows.start : rows.stop]


def by_rows(
    find: Callable[[range, Collector], None],
    shape: tuple[int, int],
    cost: float,
    run: Run,
    tallest: int | None,
    fewest: int = 64,
) -> Strategy:
    rows, columns = shape
    threads = run.threads_for(cost)
    strip_count = max(cost / TUNING.strip, 8 * threads if threads > 1 else 1)
    height = min(max(int(rows / strip_count), fewest), TALLEST, tallest or rows)

    def search(strip: Strip, collector: Collector) -> None:
        find(strip.rows, collector)
        run.advance(len(strip.rows) * columns)

    strips = [Strip(part, range(columns), 0) for part in cut(range(rows), height)]
    return Strategy(strips, search, cost)


def by_ranking(comparison: Comparison, query: Query, run: Run, tallest: int | None) -> Strategy:
    rows, columns = comparison.shape
    tiling = comparison.tiling(TOLERANCE, run)
    most = TUNING.ranked_area // columns
    height = max(min(most // 8, TALLEST), min(most, 64), 1)
    cost = rows * (columns * tiling.cost + query.k * (comparison.cost + 15))
    if cost < tiling.shared_from:
        cost = 0.0  # which keeps it on one thread
    find = partial(rank_rows, comparison, tiling, query)
    strategy = by_rows(find, comparison.shape, cost, run, min(height, tallest or height))
    return strategy._replace(ranks=True)


class Column(NamedTuple):
    """The search of one column of a cover."""

    comparison: Comparison
    query: Query
    strategy: Strategy


def by_columns(
    comparison: Comparison, columns: list[Column], query: Query, run: Run, tallest: int | None
) -> Strategy:
    def offer(
        collector: Collector, earlier: list[Column], i: np.ndarray, j: np.ndarray, keys: np.ndarray
    ) -> None:
        for column in earlier:  # these have offered their own pairs already
            new = ~passes(column.comparison, column.query, i, j)
            i, j = i[new], j[new]
        offer_all(collector, i, j, scored(comparison, i, j) * query.sign)

    def find(rows: range, collector: Collector) -> None:
        first = rows.start if query.triangle else 0
        strip = Strip(rows, range(first, comparison.shape[1]), 0)
        for n, column in enumerate(columns):
            inner = column.query.collector(rows, partial(offer, collector, columns[:n]))
            column.strategy.search(strip, inner)
            inner.drain()

    height = min(tallest or TALLEST, *(len(each.strategy.strips[0].rows) for each in columns))
    cost = sum(column.strategy.cost for column in columns)
    return by_rows(find, comparison.shape, cost, run, height)
