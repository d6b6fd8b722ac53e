"""Searches among only some of the columns."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from howfar.items.keys import Blocks
from howfar.runtime.threads import Run
from howfar.search.comparison import Comparison, Cover, Fill, Tiling
from howfar.search.filters import Filter, FilterRequest
from howfar.search.loops.collector import Collector

_COST_OF_A_COPY = 30
"""An item's, in pairs that the filter of an index would get through."""


def without_columns(
    comparison: Comparison, blocks: Blocks | None, excluded: np.ndarray
) -> tuple[Comparison, Blocks | None, np.ndarray | slice]:
    """What to search instead, and which of the columns its own are.

    Few columns are copied out. Many stay where they are, with their filter.
    """
    rows, columns = comparison.shape
    allowed = columns - np.count_nonzero(excluded)
    if comparison.compiled and allowed * (2 * rows + _COST_OF_A_COPY) > rows * columns:
        return _Excluding(comparison, excluded), blocks, slice(None)
    chosen = np.arange(rows), np.flatnonzero(~excluded)
    return comparison.subset(*chosen), blocks and blocks.subset(*chosen), chosen[1]


class _Excluding(Comparison):
    """The excluded columns score NaN, which never matches."""

    def __init__(self, whole: Comparison, excluded: np.ndarray) -> None:
        self._whole, self._excluded = whole, excluded
        self.shape, self.cost, self.kept_filters = whole.shape, whole.cost, whole.kept_filters

    def score(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        scores, allowed = np.full(len(rows), np.nan), np.flatnonzero(~self._excluded[columns])
        scores[allowed] = self._whole.score(rows[allowed], columns[allowed])
        return scores

    def least_cost(self) -> float:
        return self._whole.least_cost()

    def restricted(self, cutoff: float) -> Comparison:
        return _Excluding(self._whole.restricted(cutoff), self._excluded)

    def subset(self, rows: np.ndarray, columns: np.ndarray) -> Comparison:
        return _Excluding(self._whole.subset(rows, columns), self._excluded[columns])

    def first_equals(self, labels: np.ndarray, side: int = 0) -> np.ndarray:
        return self._whole.first_equals(2 * labels + self._excluded if side else labels, side)

    def covers(self, threshold: float) -> Iterator[Cover]:
        return self._whole.covers(threshold)

    def filters(self, request: FilterRequest) -> Iterator[Filter]:
        for offered in self._whole.filters(request):
            yield offered._replace(find=partial(self._find, offered), mirrored=None)

    def _find(self, offered: Filter, rows: range, collector: Collector) -> None:
        offered.find(rows, collector._replace(excluded=self._excluded.view(np.uint8)))

    def tiling(self, tolerance: float, run: Run) -> Tiling:
        tiling = self._whole.tiling(tolerance, run)
        return tiling._replace(prepare=lambda rows: partial(self._fill_by, tiling.prepare(rows)))

    def _fill_by(
        self, fill: Fill, rows: range, columns: range, out: np.ndarray, top: int, left: int
    ) -> np.ndarray:
        needs_rescore = fill(rows, columns, out, top, left)
        places = left + np.flatnonzero(self._excluded[columns.start : columns.stop])
        out[top : top + len(rows), places] = np.nan
        return needs_rescore
