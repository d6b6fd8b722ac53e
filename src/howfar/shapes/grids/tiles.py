"""Tiles of any grid: each row's item against panels of the columns' items."""

from abc import abstractmethod

import numpy as np

from howfar.runtime.locks import cached_property
from howfar.runtime.threads import Run
from howfar.runtime.tuning import TUNING
from howfar.search.comparison import NONE_TO_RESCORE, Tiling
from howfar.shapes.grids.grid import Grid, Layout
from howfar.shapes.grids.score_loops import Target, tile_scores
from howfar.shapes.ragged import RaggedComparison
from howfar.shapes.scorer import Context

LONGEST_IN_PANELS = 3000
"""Longer ones would not fit the cache, and a pair of them fills the lanes by itself."""
_FEWEST_IN_PANELS = 6


class GridComparison(RaggedComparison):
    grid: Grid
    tile_cost: float

    @abstractmethod
    def _transpose(self) -> GridComparison:
        """The same scores, with the sides swapped."""

    @abstractmethod
    def panel_context(self, rows: int, columns: int) -> tuple[Context, Layout]:
        """For items of up to these lengths."""

    @abstractmethod
    def path(self) -> np.ndarray:
        """The `best_path` of the only pair."""

    @cached_property
    def transposed(self) -> GridComparison:
        return self._transpose()

    def least_cost(self) -> float:
        return self.tile_cost if max(self.shape) >= _FEWEST_IN_PANELS else self.cost

    def tiling(self, tolerance: float, run: Run) -> Tiling:
        (rows, columns), cost = self.shape, self.least_cost()
        if cost == self.cost or rows * columns * self.cost < 0.6 * TUNING.set_up:
            return super().tiling(tolerance, run)
        area = max(min(TUNING.tile_area, int(TUNING.strip / cost)), 64 * 64)
        width = min(columns, max(area // min(rows, 128) // 64, 2) * 64)
        height = min(rows, max(area // width, 32))
        threads = run.threads_for(rows * columns * cost)
        if columns < 128 * threads:  # sharing those out would leave panels half empty
            height = min(height, -(-rows // threads))
        return Tiling(lambda strip: self._fill_by_panels, height, width, cost)

    def _fill_by_panels(
        self, rows: range, columns: range, out: np.ndarray, top: int, left: int
    ) -> np.ndarray:
        width = out.shape[1]
        start = (top - rows.start) * width + left - columns.start
        tile = out[top : top + len(rows), left : left + len(columns)]
        with np.errstate(over="ignore", under="ignore"):
            if len(columns) < min(len(rows), 32):
                self.transposed.write(columns, rows, Target(out, start, 1, width), tile.T)
            else:
                self.write(rows, columns, Target(out, start, width, 1), tile)
        return NONE_TO_RESCORE

    def write(self, rows: range, columns: range, target: Target, tile: np.ndarray) -> None:
        """The `tile` is a view of the target."""
        lengths = np.diff(self.right.starts[columns.start : columns.stop + 1])
        # NumPy sorts 16 bits by radix.
        order = lengths.clip(max=LONGEST_IN_PANELS + 1).astype(np.int16).argsort(kind="stable")
        fitting = int(np.count_nonzero(lengths <= LONGEST_IN_PANELS))
        if fitting >= _FEWEST_IN_PANELS:
            tallest = int(np.diff(self.left.starts[rows.start : rows.stop + 1]).max())
            context, layout = self.panel_context(tallest, int(lengths[order[fitting - 1]]))
            where = (rows.start, rows.stop), order[fitting - 1 :: -1] + columns.start
            tile_scores(self.grid, layout)(self.left, self.right, *where, context, target)
            tile[self.left.missing[rows.start : rows.stop] > 0] = np.nan
            tile[:, self.right.missing[columns.start : columns.stop] > 0] = np.nan
            order = order[fitting:]
        if len(order):
            i = np.repeat(rows, len(order))
            j = np.tile(order + columns.start, len(rows))
            tile[:, order] = self.score(i, j).reshape(len(rows), -1)
