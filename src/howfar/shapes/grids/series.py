"""Two collections of series, under a scorer or under a grid."""

from collections.abc import Callable, Iterator
from copy import copy
from math import inf
from typing import Any, Self

import numpy as np

from howfar.items.series import Series, require_same_channels, series_at
from howfar.search.filters import Filter, FilterRequest
from howfar.shapes.grids.envelopes import by_envelopes
from howfar.shapes.grids.grid import NO_BAND, ONE_CELL, Grid, Layout, for_one_pair, for_panels
from howfar.shapes.grids.paths import best_path
from howfar.shapes.grids.score_loops import pair_score
from howfar.shapes.grids.series_steps import root_of_total, series_room, series_steps
from howfar.shapes.grids.short_pairs import SHORT, in_one_room, of_series
from howfar.shapes.grids.tiles import GridComparison
from howfar.shapes.ragged import RaggedComparison, listed_items
from howfar.shapes.scorer import Context
from howfar.simd.primitives import Function

_MAY_HAVE_UNDERFLOWED = 1e-140
_RESCALE = 2.0**600


class SeriesComparison(RaggedComparison):
    """Its scorer gets a `series_room`, and as constants a scale for differences and the unit."""

    left: Series
    right: Series

    def __init__(
        self, left: Series, right: Series, pair: Function, similarity: bool, cost: float
    ) -> None:
        require_same_channels(*(side.channels for side in (left, right) if side.longest))
        self.left, self.right = left, right
        self.shape = left.size, right.size
        self.cost = cost
        self._pair, self._similarity, self._cutoff = pair, similarity, inf
        self.band = NO_BAND
        self.is_well_scaled = not (left.extremes or right.extremes)

    def _with(self, left: Series, right: Series) -> Self:
        result = copy(self)
        result.left, result.right = left, right
        result.shape = left.size, right.size
        result.kept_filters = None
        vars(result).pop("transposed", None)
        return result

    def subset(self, rows: np.ndarray, columns: np.ndarray) -> Self:
        return self._with(self.left.take(rows), self.right.take(columns))

    def restricted(self, cutoff: float) -> Self:
        result = self._with(self.left, self.right)
        result._cutoff, result.kept_filters = cutoff, self.kept_filters
        return result

    def context(self, layout: Layout, columns: int, scale: float = 1.0) -> Context:
        channels = max(self.left.channels, self.right.channels)
        room = series_room(layout, columns, channels, self.band)
        cutoff = self._cutoff if self.is_well_scaled else inf
        return Context(np.array([scale, self._similarity], float), scratch=room, cutoff=cutoff)

    def score(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        scores = self._at_scale(1.0, rows, columns)
        if not (self.is_well_scaled or self._similarity):
            tiny, huge = (
                np.flatnonzero(scores < _MAY_HAVE_UNDERFLOWED),
                np.flatnonzero(scores == inf),
            )
            scores[tiny] = self._at_scale(_RESCALE, rows[tiny], columns[tiny])
            scores[huge] = self._at_scale(1 / _RESCALE, rows[huge], columns[huge])
        return scores

    def of_short_pairs(self) -> Callable[[Any, Any], float]:
        """Of arrays with these sides' channels."""
        context = self.context(for_one_pair(float), SHORT // self.left.channels)
        return in_one_room(of_series(self._pair), context)

    def _at_scale(self, scale: float, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        longest = max(self.left.longest, self.right.longest)
        context = self.context(for_one_pair(float), longest, scale)
        return listed_items(self._pair, series_at)(self.left, self.right, context, rows, columns)


def mean_length(items: Series) -> float:
    return len(items.values) / (items.size or 1)


class WarpComparison(SeriesComparison, GridComparison):
    def __init__(
        self,
        left: Series,
        right: Series,
        cell: Function,
        band: int,
        bound: Function,
        similarity: bool,
    ) -> None:
        """`bound` is `lb_keogh` or `lb_kim`."""
        grid = Grid(cell, series_steps(max(left.channels, right.channels) > 1), root_of_total)
        a, b = mean_length(left), mean_length(right)
        width = for_one_pair(float).rows
        across, each = min(b, 2 * band + 1), 0.6 + 0.4 * right.channels
        cost = 40 + 0.3 * each * (a + width) * (across + 2 * width)
        super().__init__(left, right, pair_score(grid, for_one_pair(float)), similarity, cost)
        self.grid, self.band, self.bound = grid, band, bound
        self.tile_cost = 6 + 0.17 * each * a * (across + 2) if self.is_well_scaled else cost

    def _transpose(self) -> Self:
        return self._with(self.right, self.left)

    def panel_context(self, rows: int, columns: int) -> tuple[Context, Layout]:
        return self.context(for_panels(float), columns), for_panels(float)

    def path(self) -> np.ndarray:
        if abs(self.left.longest - self.right.longest) > self.band:
            raise ValueError(
                f"no path joins series of {self.left.longest:,} and {self.right.longest:,} steps "
                f"within a window of {self.band:,}"
            )
        scale, first = 1.0, np.zeros(1, np.int64)
        if not self.is_well_scaled:
            distance = self._at_scale(scale, first, first)[0]
            if distance < _MAY_HAVE_UNDERFLOWED:
                scale = _RESCALE
            elif distance == inf:
                scale = 1 / _RESCALE
        context = self.context(ONE_CELL, self.right.longest, scale)
        return best_path(self.grid, self.left.values, self.right.values, context)

    def filters(self, request: FilterRequest) -> Iterator[Filter]:
        if self.is_well_scaled:
            yield from by_envelopes(self, self.bound, request)
