"""Folds: a distance that combines one term for each column."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from math import inf, nan
from typing import Any, NamedTuple

import numpy as np
from numpy import float32, float64

from howfar.search.comparison import ACCURACY, DOUBLE, ErrorBound
from howfar.shapes.dense.fold_loops import (
    MAX,
    ROUGH_LANES,
    SHORT,
    SUM,
    Combiner,
    lanes_for,
    row_fold,
)
from howfar.shapes.dense.formula import DenseJob, Formula, Shared, SparseForm
from howfar.shapes.dense.plan import FLOATS, Plan, rounding_bound
from howfar.shapes.scorer import Context, similarity_at
from howfar.simd.primitives import Array, Function, Lanes, add, by_precision, fma, splat, where

# Covers the scorer's own rounding, and values too small for float32.
SCORER_ERROR = ErrorBound(relative=1e-11, absolute=1e-37)
_SMALLEST_SOUND_TOTAL = 1e-290
_SMALLER = 2.0**-32


def total_itself(total: Lanes, constants: Array) -> Lanes:
    return total


class Second(NamedTuple):
    """Another sum over the columns, which adjusts the distance."""

    term: Function
    adjust: Function
    """Of `(distance, this sum, constants)`."""


@dataclass(frozen=True, eq=False)
class FoldFormula(Formula):
    term: Function
    """Of `(x, y, weight, constants)`. It is never negative."""
    finish: Function = total_itself
    """The distance, from `(total, constants)`."""
    combiner: Combiner = SUM
    similarity: Function | None = None
    """The similarity from `(total, constants)`, if it is not `1 / (1 + distance)`.

    With a `second` sum it gets the adjusted distance."""
    power: float = 1.0
    """Terms shrink like this power of the difference, which says when they underflow."""
    magnitude: Function | None = None
    """For a norm: a term that gives the size of a weighted difference. When the total overflows
    or underflows, the scorer divides these by the largest and starts again."""
    tile_term: Function | None = None
    """A faster `term` that need only be right while `|x| + |y|` does not overflow."""
    error_gain: float = 1.0
    """How many times a plain sum's rounding error the distance may have."""

    degree: float | None = None
    """The distance grows like this power of the items' scale. If it is set and a sum overflows,
    the scorer starts again on a smaller scale. A `magnitude` does that for norms."""
    second: Second | None = None
    skips_nan: bool = False
    """Whether the terms deal with NaN, which otherwise makes an item undefined."""

    @property
    def rounding(self) -> float:
        return 1e-10 * self.error_gain

    def pair(self, dimensions: int, similarity: bool) -> Function:
        if self.degree is not None:
            distance = _at_any_scale(
                replace(self, degree=None).pair(dimensions, False),
                self._on_a_smaller_scale().pair(dimensions, False),
                _SMALLER**-self.degree,
            )
            return as_similarity(distance) if similarity else distance
        weighted = bool(self.weights.size)
        fold = row_fold(self.term, lanes_for(dimensions), self.combiner, 1, weighted)
        if self.magnitude is None and self.second is None:
            return _finished(fold, self.finish_for(similarity))
        distance = _finished(fold, self.finish)
        if self.magnitude is not None:
            distance = _norm(
                fold, self.finish, self.term, self.magnitude, weighted, lanes_for(dimensions)
            )
        if self.second is not None:
            second = row_fold(self.second.term, lanes_for(dimensions), SUM, 1, weighted)
            return _adjusted(distance, second, self.second.adjust, self._in_unit(similarity))
        return as_similarity(distance) if similarity else distance

    def _on_a_smaller_scale(self) -> FoldFormula:
        second = self.second._replace(term=_of_smaller(self.second.term)) if self.second else None
        return replace(self, degree=None, term=_of_smaller(self.term), second=second)

    def rough_pair(self, similarity: bool) -> Function | None:
        if self.second:
            return None
        fold = row_fold(self.term, ROUGH_LANES, self.combiner, 1, bool(self.weights.size), float32)
        return _finished_if_moderate(fold, self.finish_for(similarity))

    def cost(self, dimensions: int) -> float:
        return super().cost(dimensions) * (1 if self.combiner is SUM and not self.second else 2)

    def on_sparse_rows(self, similarity: bool, width: int, longest: int) -> SparseForm:
        form = super().on_sparse_rows(similarity, width, longest)
        tolerance = ACCURACY[DOUBLE]
        # Each of the expansion's sums is off by a rounding for each term, at most.
        share = 4 * self.error_gain * (longest + 16) * 2.0**-53 / tolerance
        if self.combiner is not SUM or self.power > 16 or self.second or share >= 0.5:
            return form
        shared = _expanded(self.term, self.finish_for(similarity))
        constants = np.array([*self.constants, share])
        return SparseForm(form.pair, constants, shared, self.error_bound(tolerance, similarity))

    def _tile_finish(self, similarity: bool) -> Function:
        if self.second is None:
            return _if_sound(self.finish_for(similarity))
        return _adjusted_if_sound(self.finish, self.second.adjust, self._in_unit(similarity))

    def _in_unit(self, similarity: bool) -> Function:
        """The score of an adjusted distance."""
        return replace(self, finish=total_itself).finish_for(similarity)

    def finish_for(self, similarity: bool) -> Function:
        if not similarity:
            return self.finish
        return self.similarity or _reciprocal(self.finish)

    def error_bound(self, error: float, similarity: bool) -> ErrorBound:
        if similarity and self.similarity:
            return ErrorBound(absolute=error + SCORER_ERROR.relative)
        return ErrorBound(error + SCORER_ERROR.relative, SCORER_ERROR.absolute)

    def plans_as_given(self, job: DenseJob) -> Iterator[Plan]:
        for dtype in FLOATS:
            if dtype.itemsize < max(job.left.itemsize, job.right.itemsize):
                continue  # rounding the inputs would spoil small differences
            error = self.error_gain * rounding_bound(job.dimensions, dtype)
            if error <= job.tolerance and self.suits(dtype):
                yield Plan(
                    left=job.left,
                    right=job.right,
                    dtype=dtype,
                    term=self.tile_term or self.term,
                    combiner=self.combiner,
                    weights=self.weights,
                    second_term=self.second.term if self.second else None,
                    finish=self._tile_finish(job.similarity),
                    constants=np.array([*self.constants, *self._range_of(job.dimensions, dtype)]),
                    cancels=self.power > 4,
                    error_bound=self.error_bound(error, job.similarity),
                    **self._notes(),
                )

    def _notes(self) -> dict[str, Any]:
        if self.skips_nan:
            return {"note_term": _least_sound_total_without_nan}
        if self.power > 1 or self.weights.size:
            return {"note_term": _least_sound_total}
        return {"note_term": _size, "note_finish": _zero_unless_huge}

    def suits(self, dtype: np.dtype) -> bool:
        """Whether the parameters keep their precision in this type, with room to multiply."""
        if dtype == np.float64 or not (self.weights.size or self.constants.size):
            return True
        sizes = np.abs(np.concatenate([self.weights, self.constants]))
        return bool(((sizes == 0) | (sizes == inf) | ((sizes > 1e-12) & (sizes < 1e12))).all())

    def _range_of(self, dimensions: int, dtype: np.dtype) -> tuple[float, float, float]:
        """The numbers that `_least_sound_total` needs."""
        info = np.finfo(dtype)
        root = 1 / max(self.power, 1)
        sound = float(info.tiny) * 2**20
        # No total of numbers up to `huge` overflows.
        huge = (float(info.max) / 2 / dimensions) ** root / 2
        if self.weights.size:
            return huge / self.weights.max(initial=1.0, where=self.weights < inf), inf, sound
        # Numbers from `fine` up differ by nothing, or by enough to give a sound term.
        fine = 2 * sound**root / float(info.eps) if self.power > 1 else 0.0
        return huge, fine, sound


def _size(x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Lanes:
    return abs(y)


def _zero_unless_huge(size: Lanes) -> Lanes:
    """The note where nothing can underflow."""
    return unless_huge(size) * 0.0


def unless_huge(note: Lanes) -> Lanes:
    return where(note < by_precision(note, 1e36, 1e300), note, nan)


def _least_sound_total(x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Lanes:
    """Sums to an item's note: a total below it may have lost digits to underflow.

    That is 0 for most items, so equal ones stay in the tile, and NaN for huge or undefined ones.
    """
    huge, fine, sound = constants[-3], constants[-2], constants[-1]
    size = abs(y)
    return where(size <= huge, where((size < fine) & (size > 0.0), splat(sound, y), 0.0), nan)


def _least_sound_total_without_nan(x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Lanes:
    return where(y == y, _least_sound_total(x, y, weight, constants), 0.0)


@cache
def _of_smaller(term: Function) -> Function:
    return lambda x, y, weight, constants: term(x * _SMALLER, y * _SMALLER, weight, constants)


@cache
def _at_any_scale(as_given: Function, smaller: Function, factor: float) -> Function:
    def pair(a: Array, b: Array, context: Context) -> float:
        distance = as_given(a, b, context)
        return distance if distance < inf else smaller(a, b, context) * factor

    return pair


@cache
def _adjusted(
    distance: Function, second: Function, adjust: Function, in_unit: Function
) -> Function:
    def pair(a: Array, b: Array, context: Context) -> float:
        total = second(a, b, context.weights, context.constants)
        adjusted = adjust(distance(a, b, context), total, context.constants)
        return in_unit(adjusted, context.constants)

    return pair


@cache
def _adjusted_if_sound(finish: Function, adjust: Function, in_unit: Function) -> Function:
    def checked(totals: Any, row_note: Lanes, column_note: Lanes, constants: Array) -> Any:
        distance = adjust(finish(totals[0], constants), totals[1], constants)
        sound = (totals[0] >= row_note + column_note) & (distance < inf)
        return in_unit(distance, constants), sound

    return checked


@cache
def _if_sound(finish: Function) -> Function:
    def checked(total: Lanes, row_note: Lanes, column_note: Lanes, constants: Array) -> Any:
        return finish(total, constants), total >= row_note + column_note

    return checked


@cache
def _reciprocal(finish: Function) -> Function:
    return lambda total, constants: similarity_at(finish(total, constants))


@cache
def as_similarity(distance: Function) -> Function:
    return lambda a, b, context: similarity_at(distance(a, b, context))


@cache
def _finished(fold: Function, finish: Function) -> Function:
    def pair(a: Array, b: Array, context: Context) -> float:
        return finish(fold(a, b, context.weights, context.constants), context.constants)

    return pair


@cache
def _finished_if_moderate(fold: Function, finish: Function) -> Function:
    def pair(a: Array, b: Array, context: Context) -> float:
        total = float64(fold(a, b, context.weights, context.constants))
        return finish(total, context.constants) if 1e-30 < total < inf else nan

    return pair


@cache
def _norm(
    fold: Function,
    finish: Function,
    term: Function,
    magnitude: Function,
    weighted: bool,
    lanes: int,
) -> Function:
    def size(x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Lanes:
        """A weight can bring a difference that overflows back into range."""
        if not weighted:
            return magnitude(x, y, weight, constants)
        scale = where(abs(x - y) < inf, splat(1.0, x), 0.5)
        return magnitude(x * scale, y * scale, weight, constants) / scale

    def shrunk(x: Lanes, y: Lanes, weight: Lanes, context: Any) -> Lanes:
        constants, largest = context
        ratio = size(x, y, weight, constants) / largest
        return term(ratio, splat(0.0, x), splat(1.0, x), constants)

    largest_of = row_fold(size, SHORT, MAX, 1, weighted)
    shrunk_fold = row_fold(shrunk, lanes, SUM, 1, weighted)

    def pair(a: Array, b: Array, context: Context) -> float:
        constants, weights, _, _ = context
        total = fold(a, b, weights, constants)
        largest = 1.0
        if not _SMALLEST_SOUND_TOTAL < total < inf:
            largest = largest_of(a, b, weights, constants)
            if not 0.0 < largest < inf:
                return largest
            total = shrunk_fold(a, b, weights, (constants, largest))
        return largest * finish(total, constants)

    return pair


@cache
def from_expansion(finish: Function) -> Function:
    def checked(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
        size = aa + bb
        total = fma(ab, -2.0, size)
        sound = total > fma(size, constants[-1], by_precision(ab, 1e-30, 1e-290))
        return finish(total, constants), sound

    return checked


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
