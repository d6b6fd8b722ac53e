"""Picks a job's strategy. The longer the job, the more of a set-up it can pay for.

`in_one_call` needs none, `small_tiling` packs the items, and `best_strategy` may build filters.
"""

from collections.abc import Callable
from functools import lru_cache
from math import inf, nan
from typing import Any, Literal, NamedTuple

import numpy as np

from howfar.runtime.threads import Run
from howfar.runtime.tuning import TUNING
from howfar.search import choices
from howfar.search.comparison import TOLERANCE, Comparison, Cover, Tiling
from howfar.search.filters import Filter, FilterRequest
from howfar.search.loops.collector import SPENT
from howfar.search.query import Query
from howfar.search.sampling import random_pairs, spaced_sample
from howfar.search.scan import scored
from howfar.search.selection import Skip
from howfar.search.strategies import (
    TALLEST,
    Column,
    Strategy,
    by_columns,
    by_ranking,
    by_regions,
    by_rows,
    by_scan,
)

_ROWS_PER_PROBE = 64
_MOST_PROBES = 24
_COVER_SELECTIVITY = 50
"""A cover pays if it leaves fewer than one pair in so many."""
_COVER_MARGIN = 20
"""Sampled pairs by which a cover must beat an earlier one, whose thresholds are tighter."""

type Wanted = Literal["matrix", "search", "paired"]
"""A matrix may have the error of tiles. The others need the scorer's own values."""
type Call = Callable[[Any, Any, Run, Query], np.ndarray | None]
"""Scores the left and the right items. It gives None if they turn out not to suit it.

A pair that the query does not want may get any score that it does not want.
"""
_EVERY_PAIR = Query(False, inf)


class PlainJob(NamedTuple):
    """What can be seen of two NumPy arrays or two lists without looking into them."""

    wanted: Wanted
    similarity: bool
    dtype: np.dtype | None
    """Of the result, if the user has chosen it."""
    arrays: tuple[Any, Any, np.dtype, np.dtype] | None
    """The two shapes and the two types, or None for lists."""


class OneCall(NamedTuple):
    """A metric's offer to score plain items where they lie."""

    call: Call
    cost: float = 0.0
    tile_cost: float = inf
    """Roughly the nanoseconds of the call, and of tiles instead."""


def remembered(offer_for: Callable[[PlainJob], OneCall | None]) -> Callable[..., Call | None]:
    """The picks for one metric, which are kept by shape and type so that a tiny job stays cheap."""

    @lru_cache(256)
    def pick(*fields: Any) -> Call | None:
        job = PlainJob(*fields)
        if (offer := offer_for(job)) is None:
            return None
        if job.wanted == "matrix":
            return offer.call if offer.cost < min(offer.tile_cost, 2 * TUNING.thread) else None
        return offer.call if offer.cost < TUNING.set_up else None

    return pick


def in_one_call(
    picks: Callable[..., Call | None],
    left: Any,
    right: Any,
    wanted: Wanted,
    similarity: bool,
    dtype: np.dtype | None,
    run: Run,
    query: Query = _EVERY_PAIR,
) -> np.ndarray | None:
    """The scores of a small or lopsided job on plain arrays or lists, or else None."""
    if type(left) is type(right) is np.ndarray:
        arrays = left.shape, right.shape, left.dtype, right.dtype
    elif type(left) is type(right) is list:
        arrays = None
    else:
        return None
    choice = choices.current()
    if run.is_watched or "one call" not in choice.allowed:
        return None
    call = picks(wanted, similarity, dtype, arrays)
    if call is None or (scores := call(left, right, run, query)) is None:
        return None
    if choice.estimates is not None:
        choice.settle("one call")
    return scores


def small_tiling(
    comparison: Comparison, query: Query, run: Run
) -> tuple[Comparison, Tiling] | None:
    """For a search that has too little work for a filter or a thread."""
    rows, columns = comparison.shape
    choice = choices.current()
    allowed = "small" in choice.allowed and not run.is_watched
    if not (allowed and rows and columns and comparison.compiled):
        return None
    # An index has built its filter already, so that pays off sooner.
    longest = TUNING.short_job if comparison.kept_filters is None else 3 * TUNING.set_up
    pair_cost = comparison.least_cost() if rows * columns <= TUNING.tile_area else comparison.cost
    if rows * columns * pair_cost >= longest and not choice.forced:
        return None
    comparison = query.restricted(comparison)
    tiling = comparison.tiling(TOLERANCE, run)
    cost = rows * columns * tiling.cost
    if run.threads_for(cost) > 1 and cost >= tiling.shared_from and not choice.forced:
        return None
    choice.settle("small", cost)
    return comparison, tiling


def best_strategy(
    comparison: Comparison, query: Query, run: Run, tallest: int | None = None
) -> Strategy:
    """With `tallest`, strips have so many rows at most, and all of their columns."""
    choice = choices.current()
    if strategy := _best_filter(comparison, query, run, tallest, choice):
        return strategy
    if "columns" in choice.allowed and (cover := _best_cover(comparison, query, choice)):
        parts = [_column(part, least, query, run) for part, least in cover]
        name, strategy = "columns", by_columns(comparison, parts, query, run, tallest)
    elif "ranking" in choice.allowed and _suits_ranking(comparison.shape, query.k, choice):
        name, strategy = "ranking", by_ranking(comparison, query, run, tallest)
    else:
        name, strategy = "scan", by_scan(comparison, query, run, tallest)
    choice.note(name, strategy.cost or nan)
    return strategy


def _best_filter(
    comparison: Comparison, query: Query, run: Run, tallest: int | None, choice: choices.Choices
) -> Strategy | None:
    """The first filter on offer that beats a scan."""
    rows, columns = shape = comparison.shape
    if columns <= TUNING.filtered_from * query.k and not choice.forced:
        return None
    pairs = rows * columns / (2 if query.triangle else 1)
    request = FilterRequest(
        sign=query.sign,
        limit=query.limit,
        k=query.k,
        shape=shape,
        pairs=pairs,
        any_order=query.triangle and not tallest,
        triangle=query.triangle,
        mirrors=query.mirrors,
        run=run.quietly(),
        kept_filters=comparison.kept_filters,
    )
    for offered in comparison.filters(request):
        if choice.forced:
            cost = 0.0
        elif offered.cost:
            cost = offered.cost
        else:
            cost = _probed(offered, query, shape)
        if offered.cost or cost < _scan_cost(offered, query):
            strategy = _by_filter(offered, query, shape, cost * pairs, run, tallest)
            choice.note(offered.name, strategy.cost)
            choice.note("scan", offered.scan_cost * pairs, "passed over")
            return strategy
        choice.note(offered.name, cost * pairs, "too slow on a sample")
    return None


def _suits_ranking(shape: tuple[int, int], k: int, choice: choices.Choices) -> bool:
    rows, columns = shape
    widest = TUNING.ranked_area // 4 if rows > 1 else inf  # tiles take four rows at a time
    return k > 0 and (choice.forced or columns <= min(TUNING.ranked_up_to * k, widest))


def _scan_cost(offered: Filter, query: Query) -> float:
    """A mirrored scan meets each pair once, and not every filter can do the same."""
    gains = query.mirrors and not offered.mirrored and offered.scan_cost > TUNING.mirrored_from
    return offered.scan_cost / 2 if gains else offered.scan_cost


def _by_filter(
    offered: Filter,
    query: Query,
    shape: tuple[int, int],
    cost: float,
    run: Run,
    tallest: int | None,
) -> Strategy:
    if query.mirrors and offered.mirrored:
        return by_regions(offered.mirrored(), query, shape[0], max(cost / 2, 1.0), run)
    if query.mirrors and offered.reordered:
        rows, find = offered.reordered
        return by_rows(find, (len(rows), shape[1]), cost, run, tallest)._replace(rows=rows)
    return by_rows(offered.find, shape, cost, run, tallest, offered.fewest_rows)


def _probed(offered: Filter, query: Query, shape: tuple[int, int]) -> float:
    """The nanoseconds for a pair, as a few rows from all over show them."""
    rows, columns = shape
    count = min(rows // _ROWS_PER_PROBE, _MOST_PROBES)
    if not count:
        return offered.scan_cost / 2  # only an index has a filter for so few rows
    # A probe meets all columns, even where the search takes only a triangle.
    whole_rows = query._replace(skipped=min(query.skipped, Skip.DIAGONAL))
    spent = 0
    for row in spaced_sample(np.arange(rows), count=count).tolist():
        probe = range(row, row + 1)
        collector = whole_rows.collector(probe)
        offered.find(probe, collector)
        spent += int(collector.tally[SPENT])
        if spent > offered.scan_cost * columns * count:
            return inf
    return spent / columns / count


def _best_cover(comparison: Comparison, query: Query, choice: choices.Choices) -> Cover | None:
    """The one that leaves the fewest of some random pairs to be scored, if those are few."""
    rows, columns = comparison.shape
    worthwhile = choice.forced or rows * columns >= TUNING.fewest_covered
    if query.limit == inf or not (worthwhile and comparison.compiled):
        return None
    best = None
    fewest = inf if choice.forced else TUNING.sample // _COVER_SELECTIVITY
    for cover in comparison.covers(query.limit * query.sign):
        variant = "any column" if len(cover) > 1 else "one column"
        if choice.variant not in (None, variant):
            continue
        i, j = random_pairs(comparison.shape)
        passing = sum(int((scored(part, i, j) >= least).sum()) for part, least in cover)
        if passing < fewest:
            best = cover
            fewest = passing - _COVER_MARGIN
    return best


def _column(part: Comparison, least: float, whole: Query, run: Run) -> Column:
    """The search for the pairs whose similarity in this part is at least `least`."""
    query = Query(similarity=True, limit=-least, skipped=whole.skipped)
    part = query.restricted(part)
    return Column(part, query, best_strategy(part, query, run.quietly(), TALLEST))
