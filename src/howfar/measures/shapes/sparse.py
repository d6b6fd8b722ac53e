"""Two collections of sparse rows, and how the formulas of dense vectors carry over to them."""

from functools import cache, partial
from math import nan
from typing import Any, NamedTuple

import numpy as np
from numpy import float64

from howfar.items.sparse import SparseRows
from howfar.kernels import sparse as kernels
from howfar.kernels.folds import SUM
from howfar.kernels.foreign import address_of, array_at
from howfar.kernels.simd import Array, Function, Lanes, add, any_lane, get, put, splat, sqrt
from howfar.kernels.sparse import FINISHED_AT_ONCE, Shared, by_intersection, by_union
from howfar.measures.comparison import TILE_AREA, Comparison, Fill, Slack, Tiling
from howfar.measures.shapes.expansion import from_expansion
from howfar.measures.shapes.fold import Fold
from howfar.measures.shapes.formula import Formula
from howfar.measures.shapes.overlap import Overlap, is_moderate, ratio_score
from howfar.measures.shapes.plan import product
from howfar.measures.shapes.whitened import NEEDS_DENSE, Whitened
from howfar.runtime.threads import Run

_SUMS_BYTES = 2**15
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
    slack: Slack | None = None


class SparseComparison(Comparison):
    def __init__(
        self,
        left: SparseRows,
        right: SparseRows,
        formula: SparseFormula,
        missing: tuple[Any, Any] = ([], []),
    ) -> None:
        self._left, self._right, self._formula = left, right, formula
        self.shape, self.single = (left.size, right.size), left.single and right.single
        self._left_notes = self._notes(left, missing[0])
        self._right_notes = self._left_notes if right is left else self._notes(right, missing[-1])
        self._longest = int(left.lengths().max(initial=0) + right.lengths().max(initial=0))
        self.cost = 20 + 4 * sum(len(side.indices) / (side.size or 1) for side in (left, right))

    def _notes(self, rows: SparseRows, missing: Any) -> np.ndarray:
        formula, notes = self._formula, np.zeros(rows.size + FINISHED_AT_ONCE)
        if formula.shared is not None:
            summed = kernels.notes_kernel(formula.shared.note_term, bool(formula.weights.size))
            summed(*rows[:3], formula.weights, formula.constants, notes)
            notes[notes > 1e300] = nan  # a sum of two could overflow
            notes[: rows.size][missing] = nan
        return notes

    def score(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        formula, scores = self._formula, np.empty(len(rows))
        kernels.listed_pairs(formula.pair)(
            *(*self._left[:3], self._left_notes, *self._right[:3], self._right_notes),
            *(formula.weights, formula.constants, np.empty((3, self._longest + 4))),
            *(rows, columns, scores),
        )
        return scores

    def tiling(self, tolerance: float, run: Run) -> Tiling:
        (rows, columns), shared = self.shape, self._formula.shared
        indexing = _SET_UP + 4 * len(self._right.indices) + 2 * self._right.span
        if shared is None or rows * columns * self.cost < indexing:
            return super().tiling(tolerance, run)
        postings = self._right.transposed()
        meetings = postings.lengths()[self._left.indices].sum()
        cost = 1 + (meetings + 4 * len(self._left.indices)) / rows / columns
        width = min(columns, _SUMS_BYTES // 8)
        height = min(rows, max(1, min(TILE_AREA, int(2e7 / cost)) // width))
        sweep = partial(self._sweep, shared, postings, width)
        return Tiling(sweep, height, width, cost, slack=self._formula.slack)

    def _sweep(self, shared: Shared, postings: SparseRows, width: int, strip: range) -> Fill:
        formula, (starts, indices, values) = self._formula, self._left[:3]
        cursors = np.full(starts[strip.stop] - starts[strip.start], -1)
        sums, spill = (
            np.zeros((width + FINISHED_AT_ONCE) * shared.totals),
            np.empty(FINISHED_AT_ONCE),
        )
        doubts = np.empty(1 + len(strip) * width, np.int64)
        kernel = kernels.tile_kernel(shared, bool(formula.weights.size))

        def fill(rows: range, columns: range, out: np.ndarray, top: int, left: int) -> np.ndarray:
            count = kernel(
                *(
                    starts[rows.start : rows.stop + 1],
                    indices,
                    values,
                    self._left_notes[rows.start :],
                ),
                *(*postings[:3], self._right_notes, columns.start, len(columns)),
                *(formula.weights, formula.constants, cursors, sums, spill, doubts),
                *(out, top * out.shape[1] + left),
            )
            return doubts[1 : 1 + count]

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
    if isinstance(formula, Overlap) and formula.centred:
        cosine = Overlap(formula.ratio, directions=True).pair(_ANY_LENGTH, similarity)
        pair = by_union(_about_means(dense_pair, cosine), False)
        found = SparseFormula(pair, None, np.array([float(left.width)]))
    elif isinstance(formula, Overlap):
        shared = _of_moderate_rows(ratio_score(formula.ratio, similarity))
        found = found._replace(
            pair=by_intersection(shared, found.pair), shared=shared, slack=Slack()
        )
    elif isinstance(formula, Fold) and formula.combiner is SUM and formula.power <= 16:
        # Each of the expansion's sums is off by a rounding for each term, at most.
        longest = max(side.lengths().max(initial=0) for side in (left, right))
        share = 4 * formula.error_gain * (longest + 16) * 2.0**-53 / _TOLERANCE
        found = found._replace(
            shared=_expanded(formula.term, formula.finish_for(similarity)) if share < 0.5 else None,
            constants=np.array([*constants, share]),
            slack=formula.slack(_TOLERANCE, similarity),
        )
    return SparseComparison(left, right, found)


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
