"""A filter for warped series: lower bounds choose the few that get a grid."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from howfar.search.filters import Filter, FilterRequest
from howfar.search.loops.collector import Collector
from howfar.shapes.grids.envelope_loops import Shortlist, searcher
from howfar.shapes.grids.tiles import LONGEST_IN_PANELS, GridComparison
from howfar.simd.primitives import Function

_LEADING_PANELS = 4


def by_envelopes(
    comparison: GridComparison, bound: Function, request: FilterRequest
) -> Iterator[Filter]:
    left, right = comparison.left, comparison.right
    is_wanted = request.wants("envelopes", 0.0, comparison.tile_cost, sure=True)
    if not is_wanted or right.longest > 8 * LONGEST_IN_PANELS:
        return

    def find(rows: range, collector: Collector) -> None:
        context, layout = comparison.panel_context(left.longest, right.longest)
        width = layout.items
        leaders = _LEADING_PANELS * width if request.k else 0
        shortlist = Shortlist(
            np.empty((2, right.longest * right.channels)),
            np.empty(right.size),
            np.empty(leaders),
            np.empty(leaders, np.int64),
            np.empty(width, np.int64),
        )
        search: Any = searcher(comparison.grid, bound, layout)
        search(left, right, rows.start, rows.stop, shortlist, context, collector)

    yield Filter("envelopes", find, comparison.tile_cost, fewest_rows=1)
