"""Two collections of packed bits, under a formula of their counts."""

from collections.abc import Iterator

import numpy as np

from howfar.items.bits import BitRows
from howfar.items.equals import first_equal_rows
from howfar.runtime.threads import Run
from howfar.runtime.tuning import TUNING
from howfar.search.comparison import (
    DOUBLE,
    NONE_TO_RESCORE,
    SINGLE,
    Comparison,
    ErrorBound,
    Fill,
    Tiling,
)
from howfar.search.filters import Filter, FilterRequest
from howfar.shapes.bits import loops as kernels
from howfar.shapes.bits.popcounts import by_popcounts
from howfar.shapes.scorer import Context, listed_pairs
from howfar.simd.lengths import known_length
from howfar.simd.primitives import Function
from howfar.simd.scratch import aligned_empty

_MOST_TILED_WORDS = 4096
_LISTED_BITS = 2**21
# Up to here float32 holds counts exactly, and a ratio of them is within the tiles' error bound.
_MOST_IN_FLOAT32 = 2**16


class BitsComparison(Comparison):
    def __init__(
        self,
        left: BitRows,
        right: BitRows,
        score: Function,
        constants: np.ndarray,
        whole_numbers: bool = False,
    ) -> None:
        self.left, self.right, self.of_counts, self.constants = left, right, score, constants
        self._pair, self._context = kernels.pair_for(score), Context(constants)
        self._whole_numbers = whole_numbers
        self.shape = len(left.words), len(right.words)
        self.cost = 1.5 + 0.4 * left.words.shape[1]

    def score(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        scores = listed_pairs(self._pair, kernels.bits_at)
        return scores(self.left, self.right, self._context, rows, columns)

    def fill(self, rows: range, columns: range, out: np.ndarray, top: int, left: int) -> np.ndarray:
        down = self.left.take(slice(rows.start, rows.stop))
        across = self.right.take(slice(columns.start, columns.stop))
        kernel = kernels.all_pairs(self._pair, known_length(down.words.shape[1]))
        kernel(down, across, self._context, out, top * out.shape[1] + left)
        return NONE_TO_RESCORE

    def subset(self, rows: np.ndarray, columns: np.ndarray) -> Comparison:
        sides = self.left.take(rows), self.right.take(columns)
        return BitsComparison(*sides, self.of_counts, self.constants, self._whole_numbers)

    def first_equals(self, labels: np.ndarray, side: int = 0) -> np.ndarray:
        rows = (self.left, self.right)[side]
        return first_equal_rows(rows.words, 2 * labels + np.isnan(rows.counts))

    def filters(self, request: FilterRequest) -> Iterator[Filter]:
        scan_cost = self._tile_cost()[0]
        return by_popcounts(
            self.left, self.right, self.of_counts, self.constants, scan_cost, request
        )

    def _tile_cost(self) -> tuple[float, float]:
        """The nanoseconds for a pair, and the ones in a row."""
        rows, columns = self.shape
        words = self.left.words.shape[1]
        ones = float(np.nansum(self.left.counts)) / rows + 8
        emptiness = max(1, kernels.panel_width() / columns)
        return (0.3 + ones / 500 + (1 + 0.8 * words) / rows) * emptiness + ones / columns, ones

    def tiling(self, tolerance: float, run: Run) -> Tiling:
        rows, columns = self.shape
        if rows * columns * self.cost < TUNING.set_up:
            return super().tiling(tolerance, run)
        cost, ones = self._tile_cost()
        panel, words = kernels.panel_width(), self.left.words.shape[1]
        if rows * columns * (self.cost - cost) < TUNING.set_up or words > _MOST_TILED_WORDS:
            return super().tiling(tolerance, run)
        height = min(rows, int(np.clip(_LISTED_BITS / ones, 16, 256)))
        width = min(TUNING.tile_area // height, TUNING.second_cache // (8 * words))
        width = max(width // panel, 1) * panel
        rough = (
            tolerance > 1e-5
            and self.left.length <= _MOST_IN_FLOAT32
            and not (self.constants > 1e4).any()
        )
        dtype = SINGLE if rough else DOUBLE
        error_bound = ErrorBound(absolute=1e-6) if rough and not self._whole_numbers else None
        return Tiling(
            lambda strip: self._prepare(strip, width, dtype),
            height,
            width,
            cost,
            dtype,
            error_bound,
        )

    def _prepare(self, strip: range, width: int, dtype: np.dtype) -> Fill:
        panel, words = kernels.panel_width(), self.left.words.shape[1]
        lanes = panel // 64
        part = slice(strip.start, strip.stop)
        own, own_counts = self.left.words[part], self.left.counts[part]
        starts = np.empty(len(strip) + 1, np.int64)
        ones = int(np.bitwise_count(own.view(np.uint64)).sum())
        places = np.empty(ones + kernels.BITS_AT_ONCE * len(strip), np.int32)
        kernels.list_bits(own, lanes, starts, places)
        panels = aligned_empty(width // panel * (64 * words + 1) * lanes, np.dtype(np.int64))
        panels = panels.reshape(width // panel, -1)
        panels[:, -lanes:] = 0
        square, counts = np.empty(panel, np.int64), np.zeros(width, dtype)
        sums, spill = np.empty(panel, dtype), np.empty(kernels.FINISHED_AT_ONCE, dtype)
        room = square, sums, spill, np.empty(panel + 1, np.int64)
        kernel = kernels.tile_kernel(self.of_counts)

        def fill(rows: range, columns: range, out: np.ndarray, top: int, left: int) -> np.ndarray:
            items = self.right.words[columns.start : columns.stop]
            if len(items) % panel:
                items = np.concatenate([items, np.zeros((-len(items) % panel, words), np.int64)])
            kernels.panel_kernel()(items, square, panels)
            counts[: len(columns)] = self.right.counts[columns.start : columns.stop]
            sides = (starts[: len(rows) + 1], places, own_counts), (panels, counts, len(columns))
            kernel(*sides, self.constants, room, out, top * out.shape[1] + left)
            return NONE_TO_RESCORE

        return fill
