"""Searches among only some of the pairs: without some columns, or across groups."""

from abc import abstractmethod
from collections.abc import Iterator
from copy import copy
from functools import partial
from typing import Any

import numpy as np

from howfar.items.keys import Blocks
from howfar.runtime.threads import Run
from howfar.search.comparison import Comparison, Cover, Fill, Tiling
from howfar.search.filters import Filter, FilterRequest
from howfar.search.loops.collector import Collector

_COST_OF_A_COPY = 30
"""Copying an item takes as long as an index's filter takes for so many pairs."""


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
    everyone, kept = np.arange(rows), np.flatnonzero(~excluded)
    return comparison.subset(everyone, kept), blocks and blocks.subset(everyone, kept), kept


class _Masked(Comparison):
    """A comparison in which some pairs get a score that never matches."""

    _blank: float

    def __init__(self, whole: Comparison) -> None:
        self._whole = whole
        self.shape, self.cost, self.kept_filters = whole.shape, whole.cost, whole.kept_filters
        self.compiled = whole.compiled

    @abstractmethod
    def _is_masked(self, rows: Any, columns: Any) -> np.ndarray:
        """The two are indices, which broadcast."""

    @abstractmethod
    def _find(self, offered: Filter, rows: range, collector: Collector) -> None:
        """Runs a filter of the whole, with the mask in its collector."""

    def score(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        scores = np.full(len(rows), self._blank)
        allowed = np.flatnonzero(~self._is_masked(rows, columns))
        scores[allowed] = self._whole.score(rows[allowed], columns[allowed])
        return scores

    def least_cost(self) -> float:
        return self._whole.least_cost()

    def restricted(self, cutoff: float) -> Comparison:
        result = copy(self)
        result._whole = self._whole.restricted(cutoff)
        return result

    def covers(self, threshold: float) -> Iterator[Cover]:
        return self._whole.covers(threshold)

    def filters(self, request: FilterRequest) -> Iterator[Filter]:
        for offered in self._whole.filters(request):
            yield offered._replace(find=partial(self._find, offered), mirrored=None, reordered=None)

    def tiling(self, tolerance: float, run: Run) -> Tiling:
        tiling = self._whole.tiling(tolerance, run)
        return tiling._replace(prepare=lambda rows: partial(self._fill_by, tiling.prepare(rows)))

    def _fill_by(
        self, fill: Fill, rows: range, columns: range, out: np.ndarray, top: int, left: int
    ) -> np.ndarray:
        needs_rescore = fill(rows, columns, out, top, left)
        tile = out[top : top + len(rows), left : left + len(columns)]
        places = np.s_[rows.start : rows.stop, None], np.s_[columns.start : columns.stop]
        np.copyto(tile, self._blank, where=self._is_masked(*places))
        return needs_rescore


class _Excluding(_Masked):
    _blank = np.nan

    def __init__(self, whole: Comparison, excluded: np.ndarray) -> None:
        super().__init__(whole)
        self._excluded = excluded

    def _is_masked(self, rows: Any, columns: Any) -> np.ndarray:
        return self._excluded[columns]

    def _find(self, offered: Filter, rows: range, collector: Collector) -> None:
        offered.find(rows, collector._replace(excluded=self._excluded.view(np.uint8)))

    def subset(self, rows: np.ndarray, columns: np.ndarray) -> Comparison:
        return _Excluding(self._whole.subset(rows, columns), self._excluded[columns])

    def first_equals(self, labels: np.ndarray, side: int = 0) -> np.ndarray:
        if side:  # an excluded column cannot stand for one that is not
            labels = 2 * labels + self._excluded
        return self._whole.first_equals(labels, side)


class AcrossGroups(_Masked):
    """Distances that are infinite within a group, for a search of each row's k best."""

    _blank = np.inf

    def __init__(
        self,
        whole: Comparison,
        row_groups: np.ndarray,
        column_groups: np.ndarray,
        limits: np.ndarray,
    ) -> None:
        """A row may miss the pairs beyond its limit, which is the same throughout a group."""
        super().__init__(whole)
        self._groups, self._limits = (row_groups, column_groups), limits

    def _is_masked(self, rows: Any, columns: Any) -> np.ndarray:
        return self._groups[0][rows] == self._groups[1][columns]

    def filters(self, request: FilterRequest) -> Iterator[Filter]:
        return super().filters(request._replace(column_groups=self._groups[1]))

    def _find(self, offered: Filter, rows: range, collector: Collector) -> None:
        collector.best_keys[:] = self._limits[rows.start : rows.stop, None]
        row_groups, column_groups = self._groups
        offered.find(rows, collector._replace(row_groups=row_groups, column_groups=column_groups))

    def subset(self, rows: np.ndarray, columns: np.ndarray) -> Comparison:
        groups = self._groups[0][rows], self._groups[1][columns]
        return AcrossGroups(self._whole.subset(rows, columns), *groups, self._limits[rows])

    def first_equals(self, labels: np.ndarray, side: int = 0) -> np.ndarray:
        groups = self._groups[side]
        return self._whole.first_equals(labels * (groups.max(initial=0) + 1) + groups, side)
