"""Chooses the way through one comparison's pairs: a filter, other comparisons' pairs, or a scan."""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import NamedTuple

import numpy as np

from howfar.engines.cpu import Scan, Strip, scored
from howfar.kernels.sink import SPENT, Sink, offer_all
from howfar.measures.comparison import Comparison, Cover
from howfar.measures.filters.demand import Demand, Filter
from howfar.measures.shapes.plan import spaced_sample
from howfar.operations.goal import Goal
from howfar.operations.ranking import rank_rows
from howfar.operations.sieve import TOLERANCE, Sieve
from howfar.runtime.threads import Run, cut

TALLEST = 4096
"""The most rows in a strip of a filter, whose kernels count them in 16 bits."""

_STRIP_TIME = 100_000_000
_ROWS_A_PROBE, _MOST_PROBES = 64, 24
_SAMPLED_PAIRS = 20_000
_WORTH_A_COVER = 1_000_000
# Columns for each one that is wanted. With fewer, heaps take longer than scoring does.
_FILTERED_FROM, _RANKED_UP_TO = 40, 400
_RANKED_AREA, _FEWEST_RANKED_ROWS = 2**20, 4


class Walk(NamedTuple):
    strips: list[Strip]
    search: Callable[[Strip, Sink], None]
    """Offers the sink what it might want of a strip, and reports the progress."""
    cost: float
    """Roughly the nanoseconds that all strips take."""
    ranks: bool = False
    """Whether it leaves the sink's rows in order, and not as heaps."""


def best_walk(comparison: Comparison, goal: Goal, run: Run, tallest: int | None = None) -> Walk:
    """With `tallest`, strips have so many rows at most, and all of their columns."""
    rows, columns = comparison.shape
    pairs = rows * columns / (2 if goal.triangle else 1)
    demand = Demand(
        goal.sign,
        goal.limit,
        goal.k,
        comparison.shape,
        pairs,
        goal.triangle and not tallest,
        run.quietly(),
        comparison.memo,
    )
    for offered in comparison.filters(demand) if columns > _FILTERED_FROM * goal.k else ():
        if (cost := _probed(offered, goal, comparison.shape)) < offered.rival:
            return row_walk(offered.find, comparison.shape, cost * pairs, run, tallest)
    if cover := _best_cover(comparison, goal):
        return _covering_walk(comparison, cover, goal, run, tallest)
    widest = _RANKED_AREA // _FEWEST_RANKED_ROWS if rows > 1 else inf
    if columns <= min(_RANKED_UP_TO * goal.k, widest):
        return _ranking_walk(comparison, goal, run, tallest)
    scan = Scan(comparison, TOLERANCE, run, goal.triangle, tallest)
    return Walk(
        scan.strips, lambda strip, sink: Sieve(scan, strip, sink).run(), pairs * scan.tiling.cost
    )


def row_walk(
    find: Callable[[range, Sink], None],
    shape: tuple[int, int],
    cost: float,
    run: Run,
    tallest: int | None,
) -> Walk:
    (rows, columns), threads = shape, run.threads_for(cost)
    strips = max(cost / _STRIP_TIME, 8 * threads if threads > 1 else 1)
    height = min(max(int(rows / strips), 64), TALLEST, tallest or rows)

    def search(strip: Strip, sink: Sink) -> None:
        find(strip.rows, sink)
        run.advance(len(strip.rows) * columns)

    return Walk([Strip(part, range(columns), 0) for part in cut(range(rows), height)], search, cost)


def _ranking_walk(comparison: Comparison, goal: Goal, run: Run, tallest: int | None) -> Walk:
    (rows, columns), tiling = comparison.shape, comparison.tiling(TOLERANCE, run)
    height = max(min(_RANKED_AREA // 8 // columns, TALLEST), min(64, _RANKED_AREA // columns), 1)
    cost = rows * (columns * tiling.cost + goal.k * (comparison.cost + 15))
    cost = cost if cost >= tiling.shared_from else 0.0
    find = partial(rank_rows, comparison, tiling, goal)
    walk = row_walk(find, comparison.shape, cost, run, min(height, tallest or height))
    return walk._replace(ranks=True)


def _probed(offered: Filter, goal: Goal, shape: tuple[int, int]) -> float:
    """The nanoseconds for a pair, as a few rows from all over show them."""
    rows, columns = shape
    count, spent = min(rows // _ROWS_A_PROBE, _MOST_PROBES), 0
    if not count:
        return offered.rival / 2  # only an index has a filter for so few rows
    for row in spaced_sample(np.arange(rows), count=count).tolist():
        sink = goal._replace(skipped=min(goal.skipped, 1)).sink(range(row, row + 1))
        offered.find(range(row, row + 1), sink)
        spent += int(sink.tally[SPENT])
        if spent > offered.rival * columns * count:
            return inf
    return spent / columns / count


def _best_cover(comparison: Comparison, goal: Goal) -> Cover | None:
    """The one that leaves the fewest of some random pairs to be scored, if those are few."""
    rows, columns = comparison.shape
    if goal.limit == inf or rows * columns < _WORTH_A_COVER or not comparison.compiled:
        return None
    best, fewest = None, _SAMPLED_PAIRS // 50
    for cover in comparison.covers(goal.limit * goal.sign):
        i, j = np.random.default_rng(0).integers([[rows], [columns]], size=(2, _SAMPLED_PAIRS))
        left = sum(int((scored(part, i, j) >= least).sum()) for part, least in cover)
        if left < fewest:
            best, fewest = cover, left - 20  # the first has the tightest thresholds
    return best


def _covering_walk(
    comparison: Comparison, cover: Cover, goal: Goal, run: Run, tallest: int | None
) -> Walk:
    goals = [Goal(True, -least, 0, goal.skipped) for _, least in cover]
    parts = [own.restricted(part) for own, (part, _) in zip(goals, cover, strict=True)]
    walks = [
        best_walk(part, own, run.quietly(), TALLEST) for part, own in zip(parts, goals, strict=True)
    ]
    height = min(tallest or TALLEST, *(len(walk.strips[0].rows) for walk in walks))

    def find(rows: range, sink: Sink) -> None:
        for n, (walk, own) in enumerate(zip(walks, goals, strict=True)):

            def consume(i: np.ndarray, j: np.ndarray, keys: np.ndarray, n: int = n) -> None:
                for earlier, (_, least) in zip(parts[:n], cover, strict=False):
                    new = ~(scored(earlier, i, j) >= least)
                    i, j = i[new], j[new]
                offer_all(sink, i, j, scored(comparison, i, j) * goal.sign)

            inner = own.sink(rows, consume)
            walk.search(
                Strip(rows, range(rows.start * goal.triangle, comparison.shape[1]), 0), inner
            )
            inner.drain()

    return row_walk(find, comparison.shape, sum(walk.cost for walk in walks), run, height)
