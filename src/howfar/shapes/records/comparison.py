"""The weighted mean of several comparisons of the same two collections."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from howfar.runtime.threads import Run
from howfar.search.comparison import NONE_TO_RESCORE, Comparison, Cover, ErrorBound, Fill, Tiling
from howfar.shapes.records.loops import weighted_mean

_ROUNDING = 1e-12


class MeanComparison(Comparison):
    def __init__(
        self,
        parts: list[Comparison],
        weights: np.ndarray,
        floors: np.ndarray,
        similarity: bool,
        bounded: bool,
    ) -> None:
        """The parts give similarities, which are at most 1 if they are `bounded`.

        A pair that is under any part's floor is NaN.
        """
        self._parts, self._weights, self._floors = parts, weights, floors
        self._similarity, self._bounded = similarity, bounded
        self._has_floors = (floors > -np.inf).any()
        self.shape = parts[0].shape
        self.cost = 5 + sum(part.cost for part in parts)
        self.compiled = all(part.compiled for part in parts)

    def score(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self._mean(np.stack([part.score(rows, columns) for part in self._parts]))

    def _mean(self, similarities: np.ndarray) -> np.ndarray:
        mean = np.empty(similarities.shape[1:])
        parts = similarities.reshape(len(self._parts), -1)
        weighted_mean(parts, self._weights, self._similarity, mean.reshape(-1))
        if self._has_floors:
            mean.reshape(-1)[(parts < self._floors[:, None]).any(axis=0)] = np.nan
        return mean

    def subset(self, rows: np.ndarray, columns: np.ndarray) -> Comparison:
        parts = [part.subset(rows, columns) for part in self._parts]
        return MeanComparison(parts, self._weights, self._floors, self._similarity, self._bounded)

    def first_equals(self, labels: np.ndarray, side: int = 0) -> np.ndarray:
        for part in self._parts:
            labels = part.first_equals(labels, side)
        return labels

    def covers(self, threshold: float) -> Iterator[Cover]:
        """A mean reaches a threshold only if some column does.

        It also needs enough from each column even if all others are perfect, but that finds
        nothing for rows that lack the column.
        """
        least = threshold if self._similarity else 1 - threshold - _ROUNDING
        yield [(part, least) for part in self._parts]
        for part, weight, floor in zip(self._parts, self._weights, self._floors, strict=True):
            needed = 1 - (1 - least + _ROUNDING) * self._weights.sum() / weight
            needed = max(needed, floor) if self._bounded else floor
            if needed > 0 and part.is_total():
                yield [(part, float(needed))]

    def tiling(self, tolerance: float, run: Run) -> Tiling:
        # The error bound of tiles counts on scores from -1 to 1, and on no sudden step.
        if self._has_floors or not self._bounded:
            return super().tiling(tolerance, run)
        tilings = [part.tiling(tolerance, run) for part in self._parts]
        errors = [sum(tiling.error_bound) for tiling in tilings if tiling.error_bound is not None]
        return Tiling(
            lambda rows: partial(self._fill, [tiling.prepare(rows) for tiling in tilings]),
            min(tiling.height for tiling in tilings),
            min(tiling.width for tiling in tilings),
            sum(tiling.cost + 2 for tiling in tilings),
            error_bound=ErrorBound(absolute=2 * max(errors) + _ROUNDING) if errors else None,
        )

    def _fill(
        self, fills: list[Fill], rows: range, columns: range, out: np.ndarray, top: int, left: int
    ) -> np.ndarray:
        tiles = np.empty((len(fills), len(rows), len(columns)))
        for part, fill, tile in zip(self._parts, fills, tiles, strict=True):
            i, j = np.divmod(fill(rows, columns, tile, 0, 0), len(columns))
            tile[i, j] = part.score(i + rows.start, j + columns.start)
        out[top : top + len(rows), left : left + len(columns)] = self._mean(tiles)
        return NONE_TO_RESCORE
