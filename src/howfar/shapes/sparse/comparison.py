"""Two collections of sparse rows, and how the formulas of dense vectors carry over to them."""

from collections.abc import Iterator
from functools import cache, partial
from math import nan
from typing import Any, NamedTuple

import numpy as np
from numpy import float64

from howfar.compiler.foreign import address_of, array_at
from howfar.items.equals import first_equal_runs
from howfar.items.sparse import SparseRows
from howfar.runtime.threads import Run
from howfar.search.comparison import TILE_AREA, Comparison, ErrorBound, Fill, Tiling
from howfar.search.filters import Filter, FilterRequest
from howfar.shapes.dense.expansion import Squares, from_expansion
from howfar.shapes.dense.fold import FoldFormula
from howfar.shapes.dense.fold_loops import SUM, product
from howfar.shapes.dense.formula import Formula
from howfar.shapes.dense.overlap import ProductRatio, is_moderate, ratio_score
from howfar.shapes.dense.whitened import NEEDS_DENSE, Whitened
from howfar.shapes.sparse import scorer_loops as kernels
from howfar.shapes.sparse.prefixes import by_prefixes
from howfar.shapes.sparse.scorer_loops import (
    FINISHED_AT_ONCE,
    Noted,
    Shared,
    by_intersection,
    by_union,
)
from howfar.shapes.sparse.tile_loops import tile_kernel
from howfar.simd.primitives import Array, Function, Lanes, add, any_lane, get, put, splat, sqrt

_SUMS_BYTES = 2**15
_LONG_POSTINGS = 100
_SET_UP = 60_000  # nanoseconds
_NONE = np.empty(0)
_ANY_LENGTH = 1000
_TOLERANCE = 1e-10


class SparseFormula(NamedTuple):
    pair: Function
    shared: Shared | None
    """What tiles sum, if there are any."""
    constants: np.ndarray = _NONE
    weights: np.ndarray = _NONE
    error_bound: ErrorBound | None = None
    bound: Function | None = None
    """The score of `(a·b, a·a, b·b, constants)`, if `shapes.sparse.prefix_loops` can bound it."""

    def side(self, rows: SparseRows, missing: Any = ()) -> "Side":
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

    def take(self, chosen: np.ndarray) -> "Side":
        rows = self.rows.take(chosen)
        notes = np.pad(self.noted.notes[chosen], (0, FINISHED_AT_ONCE))
        return Side(rows, Noted(*rows[:3], notes, self.noted.longest))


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
        self.shape = left.rows.size, right.rows.size
        self.cost = 20 + 4 * sum(
            len(side.rows.indices) / (side.rows.size or 1) for side in self._sides
        )

    def score(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        (_, left), (_, right) = self._sides
        formula, scores = self._formula, np.empty(len(rows))
        scratch = np.empty((3, left.longest + right.longest + 4))
        kernels.listed_pairs(formula.pair)(
            left, right, formula.weights, formula.constants, scratch, rows, columns, scores
        )
        return scores

    def subset(self, rows: np.ndarray, columns: np.ndarray) -> Comparison:
        first, second = self._sides
        left = first.take(rows)
        return SparseComparison(
            left,
            left if rows is columns and first is second else second.take(columns),
            self._formula,
        )

    def first_equals(self, labels: np.ndarray, side: int = 0) -> np.ndarray:
        starts, indices, values, notes, _ = self._sides[side].noted
        labels = first_equal_runs(indices, starts, 2 * labels + np.isnan(notes[: len(labels)]))
        return first_equal_runs(values, starts, labels)

    def is_total(self) -> bool:
        notes = (side.noted.notes[: side.rows.size] for side in self._sides)
        return self._formula.bound is not None and all((each > 0).all() for each in notes)

    def filters(self, request: FilterRequest) -> Iterator[Filter]:
        if self._formula.bound is not None:
            (_, left), (_, right) = self._sides
            yield from by_prefixes(left, right, self._right.span, self._formula, request)

    def tiling(self, tolerance: float, run: Run) -> Tiling:
        (rows, columns), shared = self.shape, self._formula.shared
        indexing = _SET_UP + (
            0 if self.kept_filters else 4 * len(self._right.indices) + 2 * self._right.span
        )
        if shared is None or rows * columns * self.cost < indexing:
            return super().tiling(tolerance, run)
        transposed = self._right.transposed
        postings = (
            self.kept_filters.get("postings", transposed) if self.kept_filters else transposed()
        )
        meetings = postings.lengths()[self._left.indices].sum()
        cost = 1 + (meetings + 4 * len(self._left.indices)) / rows / columns
        width = min(columns, _SUMS_BYTES // 8)
        height = min(rows, max(1, min(TILE_AREA, int(2e7 / cost)) // width))
        sweep = partial(self._sweep, shared, postings, width)
        # Each tile looks up all of its rows' columns again, which only long postings make up for.
        narrows = bool(meetings > _LONG_POSTINGS * len(self._left.indices))
        return Tiling(
            sweep, height, width, cost, error_bound=self._formula.error_bound, narrows=narrows
        )

    def _sweep(self, shared: Shared, postings: SparseRows, width: int, strip: range) -> Fill:
        formula, ((_, own), (_, other)) = self._formula, self._sides
        numbers, lists = (formula.weights, formula.constants), Noted(*postings[:3], *other[3:])
        cursors = np.full(own.starts[strip.stop] - own.starts[strip.start], -1)
        sums = np.zeros((width + FINISHED_AT_ONCE) * shared.totals)
        room = cursors, sums, np.empty(FINISHED_AT_ONCE), np.empty(1 + len(strip) * width, np.int64)
        kernel = tile_kernel(shared, bool(formula.weights.size))

        def fill(rows: range, columns: range, out: np.ndarray, top: int, left: int) -> np.ndarray:
            span, corner = (columns.start, len(columns)), top * out.shape[1] + left
            return room[-1][1 : 1 + kernel(own.part(rows), lists, span, numbers, room, out, corner)]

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
    if isinstance(formula, Whitened):
        raise TypeError(NEEDS_DENSE)
    weights, constants = formula.weights, formula.constants
    if weights.size and left.used is not None:
        weights = np.append(weights[left.used], 0.0)
    dense_pair = formula.pair(_ANY_LENGTH, similarity)
    found = SparseFormula(by_union(dense_pair, bool(weights.size)), None, constants, weights)
    if isinstance(formula, ProductRatio) and formula.centred:
        cosine = ProductRatio(formula.ratio, directions=True).pair(_ANY_LENGTH, similarity)
        pair = by_union(_about_means(dense_pair, cosine), False)
        found = SparseFormula(pair, None, np.array([float(left.width)]))
    elif isinstance(formula, ProductRatio):
        score = ratio_score(formula.ratio, similarity)
        shared = _of_moderate_rows(score)
        found = found._replace(
            pair=by_intersection(shared, found.pair),
            shared=shared,
            error_bound=ErrorBound(),
            bound=score if formula.directions and all(map(_is_tame, (left, right))) else None,
        )
    elif (
        isinstance(formula, FoldFormula)
        and formula.combiner is SUM
        and formula.power <= 16
        and not formula.second
    ):
        # Each of the expansion's sums is off by a rounding for each term, at most.
        longest = max(side.lengths().max(initial=0) for side in (left, right))
        share = 4 * formula.error_gain * (longest + 16) * 2.0**-53 / _TOLERANCE
        shared = _expanded(formula.term, formula.finish_for(similarity))
        if isinstance(formula, Squares) and not weights.size:
            shared = shared._replace(term=product, note_term=product)
        found = found._replace(
            shared=shared if share < 0.5 else None,
            constants=np.array([*constants, share]),
            error_bound=formula.error_bound(_TOLERANCE, similarity),
        )
    second = found.side(right)
    comparison = SparseComparison(second if left is right else found.side(left), second, found)
    comparison.single = left.single and right.single
    return comparison


def _is_tame(rows: SparseRows) -> bool:
    """Whether no square overflows or underflows."""
    sizes = np.abs(rows.values)
    return not ((sizes > 1e60) | ((sizes < 1e-60) & (sizes > 0))).any()


@cache
def _of_moderate_rows(score: Function) -> Shared:
    def finish(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
        sound = is_moderate(aa) & is_moderate(bb)
        if any_lane(ab != 0.0):
            return score(ab, aa, bb, constants), sound
        # Rows that share nothing score alike whatever their lengths, so no division is needed.
        return score(splat(0.0, ab), splat(1.0, ab), splat(1.0, ab), constants), sound

    return Shared(product, product, finish)


@cache
def _expanded(term: Function, finish: Function) -> Shared:
    """A fold is each row's terms against zero, less twice what a shared column saves on those."""

    def alone(x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Lanes:
        zero = splat(0.0, x)
        return add(zero, term(x, zero, weight, constants))

    def saving(x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Lanes:
        together = add(splat(0.0, x), term(x, y, weight, constants))
        return (alone(x, x, weight, constants) + alone(y, y, weight, constants) - together) * 0.5

    return Shared(saving, alone, from_expansion(finish))


@cache
def _about_means(correlation: Function, cosine: Function) -> Function:
    """The columns that neither row stores all deviate alike, so one more column stands for them."""

    def centred(values: Array, length: float) -> Array:
        mean = 0.0
        for n in range(values.size):
            mean += get(values, n) / length
        longer = array_at(address_of(values), (values.size + 1,), float64)
        for n in range(values.size):
            put(longer, n, get(values, n) - mean)
        put(longer, values.size, -mean * sqrt(length - values.size))
        return longer

    def pair(a: Array, b: Array, weights: Array, constants: Array) -> float:
        if a.size == constants[0]:
            return correlation(a, b, weights, constants)
        return cosine(centred(a, constants[0]), centred(b, constants[0]), weights, constants)

    return pair
