"""Folds that tiles can get in fewer instructions by expanding them to `f(a) + f(b) - 2 g(a, b)`."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from howfar.runtime.tuning import TUNING
from howfar.search.comparison import DOUBLE
from howfar.search.sampling import spaced_sample
from howfar.shapes.dense.fold import FoldFormula, from_expansion, total_itself, unless_huge
from howfar.shapes.dense.fold_loops import product
from howfar.shapes.dense.formula import ByteForm, DenseJob, Embedding, SparseForm
from howfar.shapes.dense.plan import FLOATS, Plan, no_summary, rounding_bound
from howfar.simd.primitives import (
    Array,
    Function,
    Lanes,
    Product,
    lesser_size,
    sqrt,
    where,
)

# Below this, expanding saves less than it takes to shift the items and to rescore close pairs.
_FEWEST_DIMENSIONS = 12
_TERMS_PER_NANOSECOND = 60


@dataclass(frozen=True, eq=False)
class _Expandable(FoldFormula):
    @abstractmethod
    def expansion(self, job: DenseJob) -> dict[str, Any]:
        """Fields of a `Plan` whose notes are f and whose total is g, with `|g| <= (f + f)/2`."""

    def plans(self, job: DenseJob) -> Iterator[Plan]:
        direct = list(self.plans_as_given(job))
        if (
            job.dimensions >= _FEWEST_DIMENSIONS
            and job.size >= _TERMS_PER_NANOSECOND * TUNING.set_up
            and min(len(job.left), len(job.right)) >= TUNING.fewest_expanded
        ):
            for plan in self.expanded_plans(job, **self.expansion(job)):
                # The direct fold in float32 beats an expansion in float64, and never cancels.
                if not direct or plan.dtype.itemsize <= direct[0].dtype.itemsize:
                    yield plan
        yield from direct

    def _byte_form(self, total: Any, similarity: bool, dtype: np.dtype) -> ByteForm:
        dtype = dtype if self.suits(dtype) else DOUBLE
        error_bound = self.error_bound(rounding_bound(1, dtype), similarity)
        return ByteForm(_of_total(self.finish_for(similarity)), error_bound, total, dtype)

    def expanded_plans(self, job: DenseJob, least_share: float = 0.0, **how: Any) -> Iterator[Plan]:
        """An expansion is off by at most `2γ(f(a) + f(b))`, for the rounding bound γ.

        So it is within the tolerance wherever it is a large enough share of `f(a) + f(b)`.
        """
        for dtype in FLOATS:
            # A square root halves the relative error.
            allowed = job.tolerance * (1.8 if self.finish is root else 0.9)
            share = max(2 * rounding_bound(job.dimensions, dtype) / allowed, least_share)
            if share < 0.5 and self.suits(dtype):
                yield Plan(
                    left=job.left,
                    right=job.right,
                    dtype=dtype,
                    note_finish=unless_huge,
                    finish=from_expansion(self.finish_for(job.similarity)),
                    constants=np.array([*self.constants, share]),
                    error_bound=self.error_bound(job.tolerance, job.similarity),
                    cancels=True,
                    **how,
                )


class _Squares(_Expandable):
    def embedding(self, dimensions: int, similarity: bool) -> Embedding | None:
        if not np.isfinite(self.weights).all():
            return None
        floor = _at_distance(self.finish_for(similarity))
        return Embedding(no_summary, scaled, floor, self.weights if self.weights.size else 1.0)

    def on_sparse_rows(self, similarity: bool, width: int, longest: int) -> SparseForm:
        form = super().on_sparse_rows(similarity, width, longest)
        if form.shared is None or self.weights.size:
            return form
        return form._replace(shared=form.shared._replace(term=product, note_term=product))

    def on_bytes(self, similarity: bool, dtype: np.dtype) -> ByteForm | None:
        return None if self.weights.size else self._byte_form("squares", similarity, dtype)

    def plans_of_products(self, job: DenseJob) -> Iterator[Plan]:
        return iter(()) if self.weights.size else self.expanded_plans(job)

    def expansion(self, job: DenseJob) -> dict[str, Any]:
        """(x − y)² = x² + y² − 2xy, about a centre that keeps the squares small."""
        if self.weights.size:
            return {
                "transform": scaled,
                "centre": central_point(job.right),
                "scales": self.weights,
            }
        return {"transform": _shifted, "centre": central_point(job.right)}


class _Absolutes(_Expandable):
    def on_bytes(self, similarity: bool, dtype: np.dtype) -> ByteForm:
        return self._byte_form("absolutes", similarity, dtype)

    def expansion(self, job: DenseJob) -> dict[str, Any]:
        """|x − y| = x + y − 2 min(x, y), after a shift that leaves no number negative."""
        lowest = np.fmin(np.fmin.reduce(job.left), np.fmin.reduce(job.right)).astype(np.float64)
        return {"transform": _shifted, "centre": lowest, "term": lesser, "note_term": itself}


def absolutes(finish: Function = total_itself, **more: Any) -> FoldFormula:
    """`finish(Σ |x − y|)`. The finish must not magnify the sum's relative error."""
    return _Absolutes(difference, finish, grows=True, **more)


def squares(
    finish: Function = total_itself, scales: np.ndarray | None = None, **more: Any
) -> _Expandable:
    """`finish(Σ (scale·(x − y))²)`. The finish must not magnify the sum's relative error."""
    magnitude: Function = difference
    if scales is not None:
        magnitude = scaled_difference if np.isfinite(scales).all() else _guarded_difference
        more["weights"] = scales
    rescue = magnitude if finish is root else None
    return _Squares(_squared(magnitude), finish, power=2, magnitude=rescue, grows=True, **more)


class _Untiled(FoldFormula):
    def plans_as_given(self, job: DenseJob) -> Iterator[Plan]:
        return iter(())


def squared_ratios(divisors: np.ndarray) -> FoldFormula:
    """`√Σ ((x − y) / divisor)²`, for divisors whose reciprocals overflow."""
    return _Untiled(_squared(_ratio), root, power=2, magnitude=_ratio, weights=divisors, grows=True)


def _ratio(x: Lanes, y: Lanes, divisor: Lanes, constants: Any) -> Lanes:
    return where(x == y, x - y, abs(x - y) / divisor)


def difference(x: Lanes, y: Lanes, weight: Lanes, constants: Any) -> Lanes:
    return abs(x - y)


def scaled_difference(x: Lanes, y: Lanes, scale: Lanes, constants: Any) -> Lanes:
    return abs(x - y) * scale


def _guarded_difference(x: Lanes, y: Lanes, scale: Lanes, constants: Any) -> Lanes:
    """An infinite scale counts nothing where the two agree."""
    return where(x == y, x - y, abs(x - y) * scale)


@cache
def _squared(magnitude: Function) -> Function:
    def term(x: Lanes, y: Lanes, scale: Lanes, constants: Any) -> Product:
        size = magnitude(x, y, scale, constants)
        return Product(size, size)

    return term


def root(total: Lanes, constants: Array) -> Lanes:
    return sqrt(total)


@cache
def _at_distance(finish: Function) -> Function:
    return lambda distance, constants: finish(distance * distance, constants)


@cache
def _of_total(finish: Function) -> Function:
    return lambda total, aa, bb, constants: finish(total, constants)


def central_point(rows: np.ndarray) -> np.ndarray:
    """A sample's median: unlike a mean, no outlier moves it and it equals a constant column."""
    sample = np.sort(spaced_sample(rows), axis=0)
    return np.nan_to_num(sample[len(sample) // 2].astype(np.float64), posinf=0.0, neginf=0.0)


def _shifted(x: Lanes, centre: Lanes, scale: Lanes, summary: Any) -> Lanes:
    return x - centre


def scaled(x: Lanes, centre: Lanes, scale: Lanes, summary: Any) -> Lanes:
    return where(x == centre, 0.0, (x - centre) * scale)


def lesser(x: Lanes, y: Lanes, weight: Lanes, constants: Any) -> Lanes:
    return lesser_size(x, y)


def itself(x: Lanes, y: Lanes, weight: Lanes, constants: Any) -> Lanes:
    return y
