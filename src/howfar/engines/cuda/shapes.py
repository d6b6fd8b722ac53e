"""Each shape of metric as the device's blocks of values."""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from howfar.engines.cuda import loops
from howfar.engines.cuda.arrays import library, on_host
from howfar.runtime.threads import Run
from howfar.search.comparison import Comparison, ErrorBound
from howfar.search.sampling import spaced_sample
from howfar.shapes.alignment.comparison import SequenceComparison
from howfar.shapes.bits.comparison import BitsComparison
from howfar.shapes.dense.comparison import DenseComparison
from howfar.shapes.dense.expansion import central_point
from howfar.shapes.dense.fold_loops import SUM, product
from howfar.shapes.dense.formula import DenseJob
from howfar.shapes.dense.plan import Plan, rounding_bound, unchanged
from howfar.simd.primitives import Array, Function, Lanes, popcount

_LONGEST_TEXT = 2**14


class Shape(ABC):
    item_bytes: tuple[int, int]
    """What a row and a column take on the device."""
    error_bound: ErrorBound | None = None
    """None if a tile's values are the scores."""

    @abstractmethod
    def load(self, side: int, part: range) -> Any:
        """A block of the left or the right items."""

    @abstractmethod
    def tile(self, left: Any, right: Any) -> Any:
        """With an error bound, a NaN needs a rescore."""

    def scores(self, left: Any, right: Any, rows: Any, columns: Any) -> Any:
        """Of listed pairs, in float64. Only a shape with an error bound is asked."""
        raise NotImplementedError


def shape_of(comparison: Comparison, tolerance: float) -> Shape | None:
    if isinstance(comparison, DenseComparison):
        job = DenseJob(comparison.left, comparison.right, comparison.similarity, tolerance, Run())
        exact = comparison.formula.uncentred().exact_plan(job)
        return _Dense(comparison, job, exact) if exact else None
    if isinstance(comparison, BitsComparison):
        return _Bits(comparison)
    if isinstance(comparison, SequenceComparison) and comparison.formula.alignment:
        return _Alignments(comparison) if comparison.formula.alignment.carries <= 2 else None
    return None


def _grid(rows: int, columns: int) -> tuple[int, int]:
    return -(-columns // loops.TILE), -(-rows // loops.TILE)


def _finish(finish: Function, totals: list[Any], notes: tuple[Any, Any], constants: Any) -> Any:
    first, width = totals[0], totals[0].shape[1] if totals[0].ndim == 2 else 0
    kernel = loops.finished(finish, first.dtype.type, len(totals) == 2)
    kernel(
        loops.strided_grid(first.size),
        first.ravel(),
        totals[1].ravel() if totals[1:] else constants,
        *notes,
        width,
        constants,
    )
    return first


@cache
def _always_sound(score: Function) -> Function:
    return lambda total, a, b, constants: (score(total, a, b, constants), True)


class _Block(NamedTuple):
    given: Any
    rows: Any
    """In the tiles' type, and moved as they need."""
    notes: Any


class _Dense(Shape):
    def __init__(self, comparison: DenseComparison, job: DenseJob, exact: Plan) -> None:
        self._comparison, self._exact = comparison, exact
        formula, dimensions = comparison.formula.uncentred(), job.dimensions
        self._centred, self._centre = formula is not comparison.formula, None
        self.item_bytes = (24 * dimensions,) * 2
        # The device adds all terms in one run, which may round more than the plans allow for.
        growth = max((dimensions + 8) * 2.0**-53 / rounding_bound(dimensions, np.dtype(float)), 1.0)
        job = job._replace(tolerance=job.tolerance / growth)
        self._plan = next(formula.plans_as_given(job), exact)
        if self._plan.term is product:
            self._plan = replace(self._plan, finish=_unless_nearly_equal(self._plan.finish))
        elif dimensions >= 32 and (expanded := next(formula.plans_of_products(job), None)):
            self._centre = library().asarray(central_point(on_host(spaced_sample(job.right))))
            self._plan = expanded
        error_bound = self._plan.error_bound or ErrorBound()
        self.error_bound = ErrorBound(error_bound.relative * growth, error_bound.absolute * growth)

    def load(self, side: int, part: range) -> _Block:
        xp, items = library(), (self._comparison.left, self._comparison.right)[side]
        given = xp.ascontiguousarray(xp.asarray(items[part.start : part.stop]))
        rows = self._moved(given)
        if self._centre is not None:
            rows = rows - self._centre
        rows, every = rows.astype(self._plan.dtype, copy=False), xp.arange(len(part))
        return _Block(given, rows, self._notes(self._plan, rows, every))

    def _moved(self, rows: Any) -> Any:
        if not self._centred:
            return rows
        rows = rows.astype(float) - rows[:, :1]
        return rows - rows.mean(axis=1, keepdims=True)

    def _numbers(self, plan: Plan) -> tuple[Any, Any]:
        weights = plan.weights if plan.weights.size else np.ones(plan.left.shape[1])
        constants = plan.constants if plan.constants.size else np.zeros(1)
        return library().asarray(weights.astype(plan.dtype)), library().asarray(
            constants.astype(plan.dtype)
        )

    def _listed(self, plan: Plan, term: Function, combine: Function, *pairs: Any) -> Any:
        left, right, rows, columns = map(library().ascontiguousarray, pairs)
        out, real = library().empty(len(rows), plan.dtype), _real(plan)
        kernel = loops.listed_totals(term, combine, real, real)
        kernel(loops.strided_grid(len(rows)), left, right, *self._numbers(plan), rows, columns, out)
        return out

    def _notes(self, plan: Plan, items: Any, chosen: Any) -> Any:
        notes = self._listed(plan, plan.note_term, SUM.combine, items, items, chosen, chosen)
        if plan.note_finish is not unchanged:
            loops.mapped(plan.note_finish, _real(plan))(loops.strided_grid(len(notes)), notes)
        return notes

    def tile(self, left: _Block, right: _Block) -> Any:
        plan, real, totals = self._plan, _real(self._plan), []
        for term, combine in _terms(plan):
            if term is product:
                totals.append(left.rows @ right.rows.T)
                continue
            totals.append(library().empty((len(left.rows), len(right.rows)), real))
            kernel = loops.tile_totals(term, combine, real, real)
            kernel(
                _grid(*totals[-1].shape), left.rows, right.rows, *self._numbers(plan), totals[-1]
            )
        return _finish(plan.finish, totals, (left.notes, right.notes), self._numbers(plan)[1])

    def scores(self, left: _Block, right: _Block, rows: Any, columns: Any) -> Any:
        plan, a, b = self._exact, self._moved(left.given), self._moved(right.given)
        totals = [self._listed(plan, *how, a, b, rows, columns) for how in _terms(plan)]
        notes = self._notes(plan, a, rows), self._notes(plan, b, columns)
        scores = _finish(plan.finish, totals, notes, self._numbers(plan)[1])
        # Only the processor's scorer rescales what overflows or underflows, and explains a NaN.
        if len(needs_rescore := library().flatnonzero(scores != scores)):
            (i, at), (j, to) = (
                library().unique(side[needs_rescore], return_inverse=True)
                for side in (rows, columns)
            )
            host = DenseComparison(
                on_host(left.given[i]), on_host(right.given[j]), self._comparison.scorer
            )
            scores[needs_rescore] = library().asarray(host.score(on_host(at), on_host(to)))
        return scores


def _real(plan: Plan) -> Any:
    return plan.dtype.type


def _terms(plan: Plan) -> list[tuple[Function, Function]]:
    second = [] if plan.second_term is None else [(plan.second_term, SUM.combine)]
    return [(plan.term, plan.combiner.combine_numbers), *second]


@cache
def _unless_nearly_equal(finish: Function) -> Function:
    """The vendor's product rounds otherwise than the notes, and equal items must give exactly 0."""

    def checked(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
        score, sound = finish(ab, aa, bb, constants)
        return score, sound & (ab + ab < (aa + bb) * 0.9995)

    return checked


def _shared_bits(x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Lanes:
    return popcount(x & y)


class _Bits(Shape):
    def __init__(self, comparison: BitsComparison) -> None:
        self._comparison = comparison
        self.item_bytes = (8 * comparison.left.words.shape[1] + 8,) * 2

    def load(self, side: int, part: range) -> Any:
        items = (self._comparison.left, self._comparison.right)[side]
        return [library().asarray(array[part.start : part.stop]) for array in items[:2]]

    def tile(self, left: Any, right: Any) -> Any:
        xp, comparison = library(), self._comparison
        shared = xp.empty((len(left[0]), len(right[0])))
        constants = xp.asarray(np.append(comparison.constants, 0))
        kernel = loops.tile_totals(_shared_bits, SUM.combine, np.float64, np.int64)
        kernel(
            _grid(*shared.shape), left[0], right[0], xp.ones(left[0].shape[1]), constants, shared
        )
        return _finish(
            _always_sound(comparison.of_counts), [shared], (left[1], right[1]), constants
        )


class _Alignments(Shape):
    def __init__(self, comparison: SequenceComparison) -> None:
        self._comparison, left, right = comparison, comparison.left, comparison.right
        longest = [int(side.lengths().max()) for side in (left, right)]
        if max(longest) > _LONGEST_TEXT:
            raise ValueError(
                f'engine="cuda" takes sequences of up to {_LONGEST_TEXT:,}, not {max(longest):,}'
            )
        # Codes that no pattern has share the first place of a table.
        letters = np.flatnonzero(np.bincount(left.codes))
        self._places = np.zeros(max(left.alphabet, right.alphabet), np.int32)
        self._places[letters] = np.arange(1, len(letters) + 1)
        self._table_shape = longest[0] // 64 + 1, len(letters) + 1
        self._carried = 1 << longest[1].bit_length() if longest[0] > 64 else 1
        self.item_bytes = 8 * self._table_shape[0] * self._table_shape[1], 4 * longest[1] + 16

    def load(self, side: int, part: range) -> Any:
        items = (self._comparison.left, self._comparison.right)[side].take(
            np.arange(part.start, part.stop)
        )
        codes, lengths = self._places[items.codes], items.lengths()
        arrays = [np.append(codes, np.int32(0)), items.starts]
        if not side:
            owners = np.repeat(np.arange(items.size), lengths)
            places = np.arange(len(codes)) - items.starts[owners]
            matches = np.zeros((items.size, *self._table_shape), np.int64)
            np.bitwise_or.at(matches, (owners, places >> 6, codes), 1 << (places & 63))
            arrays = [matches, lengths]
        return list(map(library().asarray, [*arrays, np.where(items.missing, np.nan, lengths)]))

    def tile(self, left: Any, right: Any) -> Any:
        comparison, edits = self._comparison, library().empty((len(left[2]), len(right[2])))
        kernel = loops.edit_counts(comparison.formula.alignment, self._carried)
        kernel(loops.strided_grid(edits.size), *left[:2], *right[:2], edits)
        score = _unless_missing(comparison.formula.score(comparison.similarity))
        return _finish(score, [edits], (left[2], right[2]), library().zeros(1))


@cache
def _unless_missing(score: Function) -> Function:
    return lambda edits, a, b, constants: (score(edits, a, b, constants), (a == a) & (b == b))
