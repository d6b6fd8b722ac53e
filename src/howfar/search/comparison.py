"""What operations ask of a metric, whatever its shape and whatever its items are."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from howfar.runtime.threads import Run
from howfar.runtime.tuning import TUNING
from howfar.search.filters import Filter, FilterRequest, KeptFilters

SINGLE, DOUBLE = np.dtype(np.float32), np.dtype(np.float64)
ACCURACY = {SINGLE: 1e-4, DOUBLE: 1e-10}
TOLERANCE = 1e-3
"""How rough a search's tiles may be. They only choose which pairs are scored."""

NONE_TO_RESCORE = np.empty(0, np.int64)

type Fill = Callable[[range, range, np.ndarray, int, int], np.ndarray]
"""`fill(rows, columns, out, top, left)` writes a tile into `out`, with its corner at (top, left).

It leaves NaN for the pairs that it cannot vouch for, and returns their flat positions in `out`.
"""

type Cover = list[tuple["Comparison", float]]
"""Similarities of the same pairs, with thresholds of which a passing pair meets at least one."""


class ErrorBound(NamedTuple):
    """A tile's value v is within `relative * |v| + absolute` of the score."""

    relative: float = 0.0
    absolute: float = 0.0


class Tiling(NamedTuple):
    """A way to get values for many pairs at once."""

    prepare: Callable[[range], Fill]
    """Readies at most `height` rows. Its result fills tiles of the first so many of them."""
    height: int
    width: int
    cost: float
    """Roughly the nanoseconds that one pair takes."""
    dtype: np.dtype = DOUBLE
    error_bound: ErrorBound | None = None
    """None if the values are the scores themselves."""
    shared_from: float = 0.0
    """In work of fewer nanoseconds, threads would mostly wait for each other's Python."""
    narrows: bool = True
    """Whether a narrower tile is quicker in proportion."""


class Comparison(ABC):
    """Two packed collections under one metric, as distances or as similarities."""

    shape: tuple[int, int]
    cost: float
    """Roughly the nanoseconds that scoring one pair takes."""
    single: bool = False
    """Whether the items call for a float32 matrix."""
    compiled: bool = True
    """Whether scoring is our own code: free of the GIL, and symmetric if the metric says so."""
    kept_filters: KeptFilters | None = None
    """Set if the right side is an index's, and so the same next time."""

    @abstractmethod
    def score(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The scores of the listed pairs, which define every result."""

    def least_cost(self) -> float:
        """For a pair in a tile, as far as that is known without setting any up."""
        return self.cost

    def restricted(self, cutoff: float) -> Comparison:
        """A comparison that may give any key above `cutoff` to a pair whose true key is."""
        return self

    def check_direction(self) -> None:  # noqa: B027
        """Before a search: raise if what should be distances are evidently similarities."""

    def subset(self, rows: np.ndarray, columns: np.ndarray) -> Comparison:
        return _Subset(self, rows, columns)

    def first_equals(self, labels: np.ndarray, side: int = 0) -> np.ndarray:
        """For each item of a side, the first with its label that is known to score alike."""
        return np.arange(len(labels))

    def is_total(self) -> bool:
        """Whether it is known that no pair is NaN."""
        return False

    def filters(self, request: FilterRequest) -> Iterator[Filter]:
        """Ways to skip most pairs, the most promising first."""
        return iter(())

    def covers(self, threshold: float) -> Iterator[Cover]:
        """Sets of cheaper searches, each of which finds every pair that passes."""
        return iter(())

    def fill(self, rows: range, columns: range, out: np.ndarray, top: int, left: int) -> np.ndarray:
        """A `Fill` that writes the scores themselves."""
        i, j = np.empty((2, len(rows), len(columns)), np.int64)
        i[:] = np.arange(rows.start, rows.stop)[:, None]
        j[:] = np.arange(columns.start, columns.stop)
        scores = self.score(i.ravel(), j.ravel())
        out[top : top + len(rows), left : left + len(columns)] = scores.reshape(len(rows), -1)
        return NONE_TO_RESCORE

    def tiling(self, tolerance: float, run: Run) -> Tiling:
        """The fastest tiles whose values are within `tolerance` of the truth."""
        return even_tiling(self.fill, self.shape, self.cost)

    def pairs_per_step(self) -> int:
        return _area(self.cost)


def _area(cost: float) -> int:
    return max(1, min(TUNING.tile_area, int(TUNING.step / cost)))


def even_tiling(
    fill: Fill, shape: tuple[int, int], cost: float, error_bound: ErrorBound | None = None
) -> Tiling:
    """For a fill that prepares nothing."""
    area = _area(cost)
    height = min(shape[0], max(area // shape[1], int(area**0.5) // 2, 1))
    return Tiling(lambda rows: fill, height, area // height, cost, error_bound=error_bound)


class _Subset(Comparison):
    def __init__(self, whole: Comparison, rows: np.ndarray, columns: np.ndarray) -> None:
        self._whole, self._rows, self._columns = whole, rows, columns
        self.shape, self.cost, self.compiled = (len(rows), len(columns)), whole.cost, whole.compiled

    def score(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self._whole.score(self._rows[rows], self._columns[columns])

    def first_equals(self, labels: np.ndarray, side: int = 0) -> np.ndarray:
        chosen = (self._rows, self._columns)[side]
        among_all = np.full(self._whole.shape[side], labels.min(initial=0) - 1)
        among_all[chosen] = labels
        places = np.empty_like(among_all)
        places[chosen] = np.arange(len(chosen))
        return places[self._whole.first_equals(among_all, side)[chosen]]
