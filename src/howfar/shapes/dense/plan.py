"""One way to run the dense tile loop: how items are transformed, what is summed, in which type."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from howfar.runtime.tuning import TUNING
from howfar.search.comparison import DOUBLE, NONE_TO_RESCORE, SINGLE, ErrorBound, Tiling
from howfar.search.sampling import spaced_sample
from howfar.shapes.dense.fold_loops import RUN, SUM, Combiner, lanes_for, product
from howfar.shapes.dense.tile_loops import (
    ROWS,
    panel_fold,
    panel_kernel,
    panel_width,
    row_kernel,
    side_by_side,
    tile_kernel,
)
from howfar.simd.lengths import known_length
from howfar.simd.primitives import Array, Function, Lanes, Product
from howfar.simd.scratch import aligned_empty

FLOATS = SINGLE, DOUBLE

_BLOCK_BYTES = 2**23


def rounding_bound(dimensions: int, dtype: np.dtype) -> float:
    """The error of a sum of rounded terms, relative to the sum of their magnitudes.

    No term passes through more additions than a run and the number of runs; eight more roundings
    cover the inputs, the term and the finish.
    """
    unit_roundoff = 2.0**-24 if dtype.itemsize == 4 else 2.0**-53
    return (min(dimensions, RUN) + dimensions // RUN + 8) * unit_roundoff


def pair_cost(row_bytes: float) -> float:
    """Roughly the nanoseconds that a tile takes for a pair."""
    return 0.4 + row_bytes / 150


def tile_shape(rows: int, columns: int, row_bytes: int, panel: int) -> tuple[int, int]:
    # Panels are read again for every few rows, so they should fit in the second cache.
    width = min(max(TUNING.second_cache // row_bytes, 1), columns)
    if columns <= min(width, TUNING.block_rows // 8):
        height = 2 * TUNING.second_cache // row_bytes  # few columns: the rows should stay in cache
    else:
        height = min(TUNING.block_rows, _BLOCK_BYTES // row_bytes)
    height = min(max(height, ROWS), rows, TUNING.tile_area // panel)
    return height, round_up(min(width, max(TUNING.tile_area // height, panel)), panel)


def square(x: Lanes, y: Lanes, weight: Lanes, constants: Any) -> Product:
    return Product(y, y)


def unchanged(value: Lanes) -> Lanes:
    return value


def no_summary(item: Array) -> float:
    return 0.0


def _as_given(x: Lanes, centre: Lanes, scale: Lanes, summary: Any) -> Lanes:
    return x


@dataclass(frozen=True, kw_only=True, eq=False)
class Plan:
    """The functions are those that the kernels of `tile_loops` take."""

    left: np.ndarray
    right: np.ndarray
    dtype: np.dtype
    finish: Function
    constants: np.ndarray
    error_bound: ErrorBound | None
    term: Function = product
    second_term: Function | None = None
    """If set, it is summed too, and the finish gets both totals."""
    combiner: Combiner = SUM
    weights: np.ndarray = field(default_factory=lambda: np.empty(0))
    note_term: Function = square
    note_finish: Function = unchanged
    summary: Function = no_summary
    transform: Function = _as_given
    centre: np.ndarray | None = None
    scales: np.ndarray | None = None
    cancels: bool = False
    """Whether close pairs are left to the scorer, which is slow if the data has many."""

    def tiling(self) -> Tiling:
        row_bytes = self.left.shape[1] * self.dtype.itemsize
        panel = panel_width(self.dtype.itemsize)
        height, width = tile_shape(len(self.left), len(self.right), row_bytes, panel)
        cost = pair_cost(row_bytes * (1 + panel / len(self.right) + 16 / len(self.left)))
        return Tiling(
            lambda rows: _PackedRows(self, rows, width).fill,
            height,
            width,
            cost,
            self.dtype,
            self.error_bound,
        )

    def rescores_few(self) -> bool:
        """Whether a sample of the pairs leaves few enough to the scorer."""
        left, right = spaced_sample(self.left), spaced_sample(self.right, phase=0.01)
        rows, columns = range(len(left)), range(len(right))
        width = round_up(len(right), panel_width(self.dtype.itemsize))
        out = np.empty((len(left), len(right)), self.dtype)
        block = _PackedRows(replace(self, left=left, right=right), rows, width)
        needs_rescore = block.fill(rows, columns, out, 0, 0)
        dimensions = left.shape[1]
        rescoring = len(needs_rescore) * (60 + dimensions / 5)  # nanoseconds
        slower_plan_adds = out.size * dimensions * self.dtype.itemsize / 220
        return rescoring <= slower_plan_adds


class _PackedRows:
    """One block of rows, with the scratch space to meet any number of tiles' columns."""

    def __init__(self, plan: Plan, rows: range, width: int) -> None:
        self._plan = plan
        self._dimensions = plan.left.shape[1]
        dtype = plan.dtype
        self._lanes = lanes_for(self._dimensions)
        self._panel = panel_width(dtype.itemsize)
        self._copy = row_kernel(plan.summary, plan.transform, self._lanes)
        self._interleave = panel_kernel(plan.note_term, plan.note_finish, dtype.itemsize)
        how = bool(plan.weights.size), self._panel, known_length(self._dimensions)
        fold = panel_fold(plan.term, plan.combiner, *how)
        if plan.second_term is not None:
            fold = side_by_side(fold, panel_fold(plan.second_term, SUM, *how))
        self._tile = tile_kernel(fold, plan.finish, self._panel)
        unused = np.empty(self._dimensions)
        self._centre = unused if plan.centre is None else plan.centre
        self._scales = unused if plan.scales is None else plan.scales

        height = round_up(len(rows), self._panel)
        self._rows, self._row_notes = self._scratch(height), np.empty(height, dtype)
        self._columns, self._column_notes = self._scratch(width), np.empty(width, dtype)
        in_cache = round_up(TUNING.second_cache // self._rows.strides[0] + 1, self._panel)
        step = max(width, min(height, in_cache))
        self._panels = aligned_empty(step * self._dimensions, dtype)
        self._spill = np.empty(self._panel, dtype)
        for at in range(0, len(rows), step):
            part = rows[at : at + step]
            self._pack(plan.left[part.start : part.stop], self._rows[at:], self._row_notes[at:])

    def _scratch(self, count: int) -> np.ndarray:
        spare = -(-self._lanes // self._dimensions)
        return np.empty((count + spare, self._dimensions), self._plan.dtype)

    def _pack(self, items: np.ndarray, rows: np.ndarray, notes: np.ndarray) -> None:
        self._copy(items, self._centre, self._scales, round_up(len(items), self._panel), rows)
        self._interleave(rows, len(items), self._plan.constants, self._panels, notes)

    def fill(self, rows: range, columns: range, out: np.ndarray, top: int, left: int) -> np.ndarray:
        plan = self._plan
        self._pack(plan.right[columns.start : columns.stop], self._columns, self._column_notes)
        own = self._rows, self._row_notes, len(rows)
        theirs = self._panels, self._column_notes, len(columns)
        fill = partial(self._tile, *own, *theirs, plan.weights, plan.constants, self._spill)
        return with_rescore_list(fill, len(rows) * len(columns), out, top * out.shape[1] + left)


_spare_lists: list[np.ndarray] = []


def with_rescore_list(fill: Function, pairs: int, out: np.ndarray, corner: int) -> np.ndarray:
    """Runs a `tile_kernel` that lacks its last three arguments. Gives the places to rescore.

    The list is reused. If it were freed together with a result as large, the allocator would give
    both back to the system, and the next call would wait longer for new pages than for its scores.
    """
    try:
        places = _spare_lists.pop()
    except IndexError:
        places = NONE_TO_RESCORE
    if len(places) <= pairs:
        places = np.empty(1 + pairs, np.int64)
    count = fill(places, out, corner)
    found = places[1 : 1 + count].copy()
    _spare_lists.append(places)
    return found


def round_up(count: int, step: int) -> int:
    return -(-count // step) * step
