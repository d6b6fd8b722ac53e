"""Two collections of sparse rows under a formula."""

from collections.abc import Iterator
from functools import cache, partial
from math import inf, nan
from typing import Any, NamedTuple

import numpy as np

from howfar.items.equals import first_equal_runs
from howfar.items.sparse import SparseRows
from howfar.runtime.threads import Run
from howfar.runtime.tuning import TUNING
from howfar.search import choices
from howfar.search.comparison import Comparison, ErrorBound, Fill, Tiling
from howfar.search.filters import Filter, FilterRequest
from howfar.search.sampling import spaced_sample
from howfar.shapes.dense.fold_loops import product
from howfar.shapes.dense.formula import Formula, Shared
from howfar.shapes.scorer import Context, listed_pairs
from howfar.shapes.sparse import scorer_loops as kernels
from howfar.shapes.sparse.prefixes import by_prefixes
from howfar.shapes.sparse.scorer_loops import (
    FINISHED_AT_ONCE,
    Noted,
    by_intersection,
    by_union,
)
from howfar.shapes.sparse.tile_loops import tile_kernel
from howfar.shapes.sparse.weights import by_weights, cost_by_weights
from howfar.simd.primitives import Array, Function, Lanes, splat

_LONG_POSTINGS = 100
_FEW_MEETINGS = 0.05
_NONE = np.empty(0)


class SparseFormula(NamedTuple):
    pair: Function
    shared: Shared | None
    """What tiles sum, if there are any."""
    constants: np.ndarray = _NONE
    weights: np.ndarray = _NONE
    error_bound: ErrorBound | None = None
    bound: Function | None = None
    """The score of `(a·b, a·a, b·b, constants)`, if `shapes.sparse.prefix_loops` can bound it."""
    is_cosine: bool = False
    """Whether that depends on the rows' directions alone."""

    def context(self, left: Noted, right: Noted) -> Context:
        scratch = np.empty((3, left.longest + right.longest + 4))
        return Context(self.constants, self.weights, scratch)

    def side(self, rows: SparseRows, missing: Any = ()) -> Side:
        notes = np.zeros(rows.size + FINISHED_AT_ONCE)
        if self.shared is not None:
            summed = kernels.notes_kernel(self.shared.note_term, bool(self.weights.size))
            summed(*rows[:3], self.weights, self.constants, notes)
            notes[notes > 1e300] = nan  # a sum of two could overflow
            notes[np.flatnonzero(missing)] = nan
        return Side(rows, Noted(*rows[:3], notes, int(rows.lengths().max(initial=0))))


class Side(NamedTuple):
    rows: SparseRows
    noted: Noted

    def take(self, chosen: np.ndarray) -> Side:
        rows = self.rows.take(chosen)
        notes = np.pad(self.noted.notes[chosen], (0, FINISHED_AT_ONCE))
        return Side(rows, Noted(*rows[:3], notes, self.noted.longest))


class KeptBags(NamedTuple):
    side: Side
    columns: dict[Any, int]
    """Each token's column."""


def of_products(
    score: Function, constants: np.ndarray = _NONE, bounded: bool = True
) -> SparseFormula:
    """For a score of `(a·b, a·a, b·b, constants)`, on rows whose products cannot overflow."""
    shared = exactly(score)
    return SparseFormula(
        by_intersection(shared), shared, constants, bound=score if bounded else None
    )


class SparseComparison(Comparison):
    def __init__(self, left: Side, right: Side, formula: SparseFormula) -> None:
        self._sides, self._formula = (left, right), formula
        self._left, self._right = left.rows, right.rows
        self._noted = left.noted, right.noted
        self.shape = left.rows.size, right.rows.size
        self.cost = 20 + 4 * sum(
            len(side.rows.indices) / (side.rows.size or 1) for side in self._sides
        )

    def score(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        left, right = self._noted
        scores = listed_pairs(self._formula.pair, kernels.row_at)
        return scores(left, right, self._formula.context(left, right), rows, columns)

    def subset(self, rows: np.ndarray, columns: np.ndarray) -> Comparison:
        first, second = self._sides
        left = first.take(rows)
        right = left if rows is columns and first is second else second.take(columns)
        return SparseComparison(left, right, self._formula)

    def first_equals(self, labels: np.ndarray, side: int = 0) -> np.ndarray:
        starts, indices, values, notes, _ = self._noted[side]
        labels = first_equal_runs(indices, starts, 2 * labels + np.isnan(notes[: len(labels)]))
        return first_equal_runs(values, starts, labels)

    def is_total(self) -> bool:
        notes = (side.noted.notes[: side.rows.size] for side in self._sides)
        return self._formula.bound is not None and all((each > 0).all() for each in notes)

    def filters(self, request: FilterRequest) -> Iterator[Filter]:
        left, right = self._noted
        formula = self._formula
        if formula.bound is None:
            return
        rows, columns = self.shape
        counts = request.keep("counts", self._right.column_counts)
        shares = counts[spaced_sample(left.indices, count=4096)] / columns
        entries = len(left.indices) / rows
        meetings = entries * shares.sum() / max(len(shares), 1)  # the columns that a pair shares
        given = left, right, counts, formula
        if not formula.is_cosine:
            yield from by_prefixes(*given, 1 + meetings, request)
            return
        # Without a threshold, prefixes help only where few rows share anything.
        if request.limit < inf or meetings < _FEW_MEETINGS or choices.current().forced:
            weights_cost = (
                cost_by_weights(shares, entries) + 15 * len(right.indices) / request.pairs
            )
            yield from by_prefixes(*given, min(weights_cost, 1 + meetings), request)
        yield from by_weights(*given, 1 + meetings, request)

    def tiling(self, tolerance: float, run: Run) -> Tiling:
        rows, columns = self.shape
        shared = self._formula.shared
        indexing = TUNING.set_up
        if not self.kept_filters:
            indexing += 4 * len(self._right.indices) + 2 * self._right.span
        if shared is None or rows * columns * self.cost < indexing:
            return super().tiling(tolerance, run)
        if self.kept_filters:
            postings = self.kept_filters.get("postings", self._right.transposed)
        else:
            postings = self._right.transposed()
        meetings = postings.lengths()[self._left.indices].sum()
        cost = 1 + (meetings + 4 * len(self._left.indices)) / rows / columns
        width = min(columns, TUNING.first_cache // 8)
        height = min(rows, max(1, min(TUNING.tile_area, int(TUNING.step / cost)) // width))
        prepare = partial(self._prepare, shared, postings, width)
        # Each tile looks up all of its rows' columns again, which only long postings make up for.
        narrows = bool(meetings > _LONG_POSTINGS * len(self._left.indices))
        return Tiling(
            prepare, height, width, cost, error_bound=self._formula.error_bound, narrows=narrows
        )

    def _prepare(self, shared: Shared, postings: SparseRows, width: int, strip: range) -> Fill:
        formula = self._formula
        own, other = self._noted
        numbers = formula.weights, formula.constants
        lists = Noted(*postings[:3], other.notes, other.longest)
        cursors = np.full(own.starts[strip.stop] - own.starts[strip.start], -1)
        sums = np.zeros((width + FINISHED_AT_ONCE) * shared.totals)
        needs_rescore = np.empty(1 + len(strip) * width, np.int64)
        room = cursors, sums, np.empty(FINISHED_AT_ONCE), needs_rescore
        kernel = tile_kernel(shared, bool(formula.weights.size))

        def fill(rows: range, columns: range, out: np.ndarray, top: int, left: int) -> np.ndarray:
            span = columns.start, len(columns)
            corner = top * out.shape[1] + left
            count = kernel(own.part(rows), lists, span, numbers, room, out, corner)
            return needs_rescore[1 : 1 + count]

        return fill


@cache
def exactly(score: Function, term: Function = product, totals: int = 1) -> Shared:
    """A score of `(totals, a·a, b·b, constants)` that is always sound."""

    def finish(total: Any, aa: Lanes, bb: Lanes, constants: Array) -> Any:
        return score(total, aa, bb, constants), splat(0.0, aa) == 0.0

    return Shared(term, product, finish, totals)


def sparse_vectors(
    left: SparseRows, right: SparseRows, formula: Formula, similarity: bool
) -> Comparison:
    """A column that neither row stores adds nothing to these formulas, so it is left out."""
    longest = int(max(side.lengths().max(initial=0) for side in (left, right)))
    form = formula.on_sparse_rows(similarity, left.width, longest)
    weights = formula.weights
    if weights.size and left.used is not None:
        weights = np.append(weights[left.used], 0.0)
    pair = by_union(form.pair, bool(weights.size))
    if form.shared and form.error_bound == ErrorBound():
        pair = by_intersection(form.shared, pair)
    bound = form.bound if form.bound and _is_moderate(left) and _is_moderate(right) else None
    found = SparseFormula(
        pair, form.shared, form.constants, weights, form.error_bound, bound, is_cosine=True
    )
    second = found.side(right)
    comparison = SparseComparison(second if left is right else found.side(left), second, found)
    comparison.single = left.single and right.single
    return comparison


def _is_moderate(rows: SparseRows) -> bool:
    """Whether no square overflows or underflows."""
    sizes = np.abs(rows.values)
    return not ((sizes > 1e60) | ((sizes < 1e-60) & (sizes > 0))).any()
