"""The polynomial kernel k(a, b) = (γ a·b + c)ⁿ, whose distance is prone to cancel."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from math import inf
from typing import Any

import numpy as np

from howfar.search.comparison import DOUBLE, ErrorBound
from howfar.shapes.dense.expansion import root, squares
from howfar.shapes.dense.fold import SCORER_ERROR, unless_huge
from howfar.shapes.dense.fold_loops import SUM, lanes_for, row_fold
from howfar.shapes.dense.formula import DenseJob, Formula
from howfar.shapes.dense.overlap import is_moderate, scale_for
from howfar.shapes.dense.plan import FLOATS, Plan, rounding_bound
from howfar.shapes.scorer import Context
from howfar.simd.elementary import clip
from howfar.simd.primitives import Array, Function, Lanes, Product, fma, sqrt


@dataclass(frozen=True, eq=False)
class Polynomial(Formula):
    """`constants` are γ, c and n."""

    def pair(self, dimensions: int, similarity: bool) -> Function:
        if similarity:
            return _similarity(lanes_for(dimensions))
        return _distance(lanes_for(dimensions), squares(root).pair(dimensions, False))

    def cost(self, dimensions: int) -> float:
        return 8 * super().cost(dimensions)

    def exact_plan(self, job: DenseJob) -> None:
        """Its plans cancel, which only the scorer avoids."""

    def plans_as_given(self, job: DenseJob) -> Iterator[Plan]:
        gamma, _, degree = map(float, self.constants)
        dtypes = FLOATS if 1e-12 < gamma < 1e12 else (DOUBLE,)
        for dtype in dtypes:
            # Relative to k(a,a) + k(b,b), or to their geometric mean for the similarity.
            error = 2 * degree * rounding_bound(job.dimensions, dtype)
            share = error / job.tolerance
            if share < (1 if job.similarity else 0.5):
                relative = ErrorBound(job.tolerance + SCORER_ERROR.relative, SCORER_ERROR.absolute)
                yield Plan(
                    left=job.left,
                    right=job.right,
                    dtype=dtype,
                    note_finish=unless_huge,
                    finish=_tile_similarity if job.similarity else _tile_distance,
                    constants=np.array([*self.constants, share]),
                    error_bound=ErrorBound(absolute=2 * error) if job.similarity else relative,
                    cancels=True,
                )


def _raised(base: Lanes, degree: float) -> Lanes:
    result = base
    for _ in range(int(degree) - 1):
        result = result * base
    return result


def _normalized(ab: Lanes, aa: Lanes, bb: Lanes, degree: float) -> Lanes:
    return _raised(clip(ab / sqrt(aa * bb), -1.0, 1.0), degree)


def _tile_similarity(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
    gamma, offset = constants[0], constants[1]
    ab, aa, bb = fma(ab, gamma, offset), fma(aa, gamma, offset), fma(bb, gamma, offset)
    return _normalized(ab, aa, bb, constants[2]), is_moderate(aa) & is_moderate(bb)


def _tile_distance(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
    gamma, offset, degree = constants[0], constants[1], constants[2]
    size = _raised(fma(aa, gamma, offset), degree) + _raised(fma(bb, gamma, offset), degree)
    total = fma(_raised(fma(ab, gamma, offset), degree), -2.0, size)
    return sqrt(total), is_moderate(size) & (total > size * constants[3])


def _scaled_products(x: Lanes, y: Lanes, weight: Lanes, scales: Any) -> Any:
    a, b = x * scales[0], y * scales[1]
    return Product(a, b), Product(a, a), Product(b, b)


def _scale_with(a: Array, b: Array, extra: float) -> float:
    """`scale_for` the vectors with one more coordinate. The kernel is a power of their product."""
    scale = scale_for(a, b)
    return 1 / extra if extra * scale > 1.0 else scale


@cache
def _similarity(lanes: int) -> Function:
    products = row_fold(_scaled_products, lanes, SUM, 3)

    def pair(a: Array, b: Array, context: Context) -> float:
        constants = context.constants
        extra = sqrt(constants[1]) / sqrt(constants[0])
        a_scale, b_scale = _scale_with(a, a, extra), _scale_with(b, b, extra)
        ab, aa, bb = products(a, b, a, (a_scale, b_scale))
        x, y = extra * a_scale, extra * b_scale
        return _normalized(ab + x * y, aa + x * x, bb + y * y, constants[2])

    return pair


def _sum_terms(x: Lanes, y: Lanes, weight: Lanes, context: Any) -> Any:
    scale, gap = context
    both = x * scale + y * scale
    return Product(both, both), Product(both, (x - y) / gap)


@cache
def _distance(lanes: int, euclidean: Function) -> Function:
    sums = row_fold(_sum_terms, lanes, SUM, 2)

    def pair(a: Array, b: Array, context: Context) -> float:
        """With k(a,a), k(b,b) = (m ± h)ⁿ and k(a,b) = rⁿ, the squared distance has two parts
        that are never negative: (m + h)ⁿ + (m − h)ⁿ − 2mⁿ, and 2(mⁿ − rⁿ). Both are worked out
        in units of m and per unit of |a − b|², so that nothing cancels or overflows.
        """
        constants = context.constants
        gap = euclidean(a, b, context)
        if not 0.0 < gap < inf:
            return gap
        degree = int(constants[2])
        extra = sqrt(constants[1]) / sqrt(constants[0])
        scale = _scale_with(a, b, extra)
        sum_squared, along_gap = sums(a, b, a, (scale, gap))
        together = sum_squared / 4 + (extra * scale) * (extra * scale)
        apart = (gap * scale) * (gap * scale) / 4
        m = together + apart
        r = (together - apart) / m
        slope = along_gap * along_gap / (4 * m)
        h_squared = slope * 4 * apart / m

        even, odd, series = 0.0, 0.0, 0.0
        for _ in range(degree):
            even, odd = even + odd, odd + 1.0 + h_squared * even
            series = 1.0 + series * abs(r)
        if r < 0.0 and degree % 2:
            series = (1.0 + _raised(-r, degree)) / (1.0 - r)
        elif r < 0.0:
            series *= together / apart
        length = sqrt(constants[0] * m) / scale
        return sqrt(constants[0] * (2 * slope * even + series)) * gap * length ** (degree - 1.0)

    return pair
