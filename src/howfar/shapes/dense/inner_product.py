"""The plain product a·b, which has no best value and may cancel to nothing.

So its errors are shares of ‖a‖‖b‖, and not of the score.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from math import inf, nan
from typing import Any

import numpy as np

from howfar.search.comparison import ACCURACY, DOUBLE, SINGLE, ErrorBound
from howfar.search.sampling import spaced_sample
from howfar.shapes.dense.expansion import scaled
from howfar.shapes.dense.fold_loops import lanes_for, product, row_fold
from howfar.shapes.dense.formula import (
    ANY_LENGTH,
    ByteForm,
    DenseJob,
    Embedding,
    Formula,
    Shared,
    SparseForm,
)
from howfar.shapes.dense.overlap import if_moderate, scale_for
from howfar.shapes.dense.plan import FLOATS, Plan, no_summary, rounding_bound
from howfar.shapes.scorer import Context
from howfar.simd.primitives import Array, Function, Lanes, Product


@dataclass(frozen=True, eq=False)
class Dot(Formula):
    def pair(self, dimensions: int, similarity: bool) -> Function:
        return _pair(lanes_for(dimensions), _in_unit(similarity))

    def plans(self, job: DenseJob) -> Iterator[Plan]:
        return self._plans(job, inf if _is_matrix(job) else _usual_product_of_lengths(job))

    def plans_as_given(self, job: DenseJob) -> Iterator[Plan]:
        """Only for matrices, since a search needs a bound that holds for all pairs."""
        return self._plans(job, inf) if _is_matrix(job) else iter(())

    def plan_for_rows(self, job: DenseJob) -> Plan | None:
        """Most queries are about as long as the items."""
        return next(self.plans(job._replace(left=job.right)), None)

    def exact_plan(self, job: DenseJob) -> Plan:
        return _plan(job, DOUBLE, _usual_product_of_lengths(job))

    def _plans(self, job: DenseJob, longest: float) -> Iterator[Plan]:
        for dtype in FLOATS:
            fits = dtype == DOUBLE or longest == inf or 1e-15 < longest < 1e15
            if fits and 2 * rounding_bound(job.dimensions, dtype) <= job.tolerance:
                yield _plan(job, dtype, longest)

    def embedding(self, dimensions: int, similarity: bool) -> Embedding:
        return Embedding(no_summary, scaled, _floor(_in_unit(similarity)), is_lifted=True)

    def on_bits(self, similarity: bool) -> Function:
        return _of_counts(_in_unit(similarity))

    def on_bytes(self, similarity: bool, dtype: np.dtype) -> ByteForm:
        error = rounding_bound(1, dtype)
        return ByteForm(self.on_bits(similarity), ErrorBound(error, error), "products", dtype)

    def on_sparse_rows(self, similarity: bool, width: int, longest: int) -> SparseForm:
        pair = self.pair(ANY_LENGTH, similarity)
        shared = _shared(_in_unit(similarity))
        return SparseForm(pair, self.constants, shared, ErrorBound())


def _is_matrix(job: DenseJob) -> bool:
    return job.tolerance <= ACCURACY[SINGLE]


@cache
def _in_unit(similarity: bool) -> Function:
    return (lambda total: total) if similarity else lambda total: 1.0 - total


def _scaled_product(x: Lanes, y: Lanes, weight: Lanes, scales: Any) -> Product:
    return Product(x * scales[0], y * scales[1])


@cache
def _pair(lanes: int, in_unit: Function) -> Function:
    fold = row_fold(_scaled_product, lanes)

    def pair(a: Array, b: Array, context: Context) -> float:
        total = fold(a, b, a, (1.0, 1.0))
        if not abs(total) < inf:  # terms that overflow may yet cancel
            first, second = scale_for(a, a), scale_for(b, b)
            total = fold(a, b, a, (first, second))
            total = total / max(first, second) / min(first, second) if abs(total) < inf else nan
        return in_unit(total)

    return pair


def _usual_product_of_lengths(job: DenseJob) -> float:
    """What ‖a‖‖b‖ seldom exceeds."""
    longest = 4.0
    for side in job.left, job.right:
        with np.errstate(all="ignore"):
            squares = (spaced_sample(side).astype(float) ** 2).sum(axis=1)
        longest *= max([square for square in squares.tolist() if square < 1e140], default=0) ** 0.5
    return longest


def _plan(job: DenseJob, dtype: np.dtype, longest: float) -> Plan:
    """It leaves to the scorer the pairs whose ‖a‖‖b‖ is above `longest`."""
    error = 2 * rounding_bound(job.dimensions, dtype) * longest
    return Plan(
        left=job.left,
        right=job.right,
        dtype=dtype,
        note_finish=if_moderate,
        finish=_tile_finish(_in_unit(job.similarity)),
        constants=np.array([longest * longest]),
        error_bound=ErrorBound(rounding_bound(1, dtype), error),
    )


@cache
def _tile_finish(in_unit: Function) -> Function:
    return lambda ab, aa, bb, constants: (in_unit(ab), aa * bb <= constants[0])


@cache
def _of_counts(in_unit: Function) -> Function:
    """A missing row's count is NaN, and stays so."""
    return lambda ab, aa, bb, constants: in_unit(ab + (aa + bb) * 0.0)


@cache
def _shared(in_unit: Function) -> Shared:
    return Shared(product, product, lambda ab, aa, bb, constants: (in_unit(ab), aa + bb < inf))


@cache
def _floor(in_unit: Function) -> Function:
    """See `lifting`. A distance of 0 may stand for one that is unknown."""

    def floor(distance: float, constants: Array) -> float:
        return in_unit(constants[0] * (constants[1] - distance * distance) if distance else inf)

    return floor
