"""A similarity that is a ratio made of `a·b`, `a·a` and `b·b`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from math import inf, nan
from typing import Any

import numpy as np
from numpy import float32, float64

from howfar.compiler.foreign import address_of, array_at
from howfar.search.comparison import ErrorBound
from howfar.shapes.dense.fold_loops import (
    MAX,
    ROUGH_LANES,
    SHORT,
    SUM,
    lanes_for,
    product,
    row_fold,
)
from howfar.shapes.dense.formula import (
    ANY_LENGTH,
    ByteForm,
    DenseJob,
    Embedding,
    Formula,
    Shared,
    SparseForm,
)
from howfar.shapes.dense.plan import FLOATS, Plan, rounding_bound
from howfar.shapes.scorer import Context
from howfar.simd.elementary import clip
from howfar.simd.primitives import (
    Array,
    Function,
    Lanes,
    Product,
    any_lane,
    by_precision,
    get,
    power_of_two,
    put,
    splat,
    split_exponent,
    sqrt,
    where,
)


@dataclass(frozen=True, eq=False)
class ProductRatio(Formula):
    ratio: Function
    """The similarity's numerator and denominator, from `(ab, aa, bb, constants)`.

    Dividing once keeps a ratio of counts correctly rounded, as a distance too.
    """
    directions: bool = False
    """Whether the vectors' lengths are ignored. If so a zero vector is undefined."""
    centred: bool = False
    """Whether each vector's own mean is subtracted first."""

    def pair(self, dimensions: int, similarity: bool) -> Function:
        products = _products(lanes_for(dimensions), self.centred)
        return _pair(products, ratio_score(self.ratio, similarity), self.directions)

    def rough_pair(self, similarity: bool) -> Function | None:
        return _rough_pair(ratio_score(self.ratio, similarity))

    def plans(self, job: DenseJob) -> Iterator[Plan]:
        if not self.directions:
            return self.plans_as_given(job)
        finish = _on_unit_vectors(ratio_score(self.ratio, job.similarity))
        summary = _direction(_products(lanes_for(job.dimensions), self.centred))
        return self._plans(job, finish=finish, summary=summary, transform=_to_unit)

    def plans_as_given(self, job: DenseJob) -> Iterator[Plan]:
        if not self.centred:
            finish = _on_vectors_as_given(ratio_score(self.ratio, job.similarity))
            yield from self._plans(job, finish=finish, note_finish=if_moderate)

    def _plans(self, job: DenseJob, **how: Any) -> Iterator[Plan]:
        for dtype in FLOATS:
            # Each product is off by γ(a·a + b·b)/2 at most, and no denominator is below that half.
            error = 4 * rounding_bound(job.dimensions, dtype)
            if error <= job.tolerance:
                yield Plan(
                    left=job.left,
                    right=job.right,
                    dtype=dtype,
                    constants=self.constants,
                    error_bound=ErrorBound(absolute=2 * error),
                    **how,
                )

    def embedding(self, dimensions: int, similarity: bool) -> Embedding | None:
        if not self.directions:
            return None
        summary = _direction(_products(lanes_for(dimensions), self.centred))
        floor = _at_chord(ratio_score(self.ratio, similarity))
        return Embedding(summary, _to_scale, floor)

    def on_counts(self, similarity: bool) -> Function:
        """`score(ab, aa, bb, constants)` for vectors of 0 and 1, given their counts of ones."""
        score = ratio_score(self.ratio, similarity)
        return score if self.directions else _allowing_empty(self.ratio, similarity)

    def on_bits(self, similarity: bool) -> Function | None:
        return None if self.centred else self.on_counts(similarity)

    def on_bytes(self, similarity: bool, dtype: np.dtype) -> ByteForm | None:
        if self.centred:
            return None
        error_bound = ErrorBound(absolute=8 * rounding_bound(1, dtype))
        return ByteForm(ratio_score(self.ratio, similarity), error_bound, "products", dtype)

    def on_sparse_rows(self, similarity: bool, width: int, longest: int) -> SparseForm:
        pair = self.pair(ANY_LENGTH, similarity)
        score = ratio_score(self.ratio, similarity)
        if self.centred:
            cosine = self.uncentred().pair(ANY_LENGTH, similarity)
            return SparseForm(_about_means(pair, cosine), np.array([float(width)]))
        bound = score if self.directions else None
        return SparseForm(pair, self.constants, _of_moderate_rows(score), ErrorBound(), bound)

    def uncentred(self) -> Formula:
        return replace(self, centred=False) if self.centred else self

    def cost(self, dimensions: int) -> float:
        return super().cost(dimensions) * (3 if self.centred else 1.5)


@cache
def ratio_score(ratio: Function, similarity: bool) -> Function:
    def finish(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Lanes:
        shared, whole = ratio(ab, aa, bb, constants)
        shared = clip(shared, -whole, whole)
        return (shared if similarity else whole - shared) / whole

    return finish


@cache
def _allowing_empty(ratio: Function, similarity: bool) -> Function:
    def total_ratio(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
        shared, whole = ratio(ab, aa, bb, constants)
        # 0/0 is 1 for two empty sets and otherwise 0. A missing one stays NaN.
        size = aa + bb
        numerator = where(size + whole == 0.0, 1.0, shared)
        denominator = where(whole == 0.0, 1.0, whole) + size * 0.0
        return numerator, denominator

    return ratio_score(total_ratio, similarity)


def is_moderate(squared_norm: Lanes) -> Lanes:
    """Whether two of these can be multiplied, with nothing lost to overflow or underflow."""
    limit = by_precision(squared_norm, 1e18, 1e140)
    return (squared_norm > 1 / limit) & (squared_norm < limit)


def if_moderate(squared_norm: Lanes) -> Lanes:
    return where(is_moderate(squared_norm), squared_norm, nan)


def _placed(x: Lanes, frame: Any) -> Lanes:
    # Subtracting the first value before the mean keeps the mean's rounding small, however far
    # the vector is from the origin, and makes a constant vector exactly zero.
    scale, first, mean = frame
    return x * scale - first - mean


def _both_placed(x: Lanes, y: Lanes, weight: Lanes, frames: Any) -> Any:
    return _placed(x, frames[0]), _placed(y, frames[1])


def _three_products(x: Lanes, y: Lanes, weight: Lanes, frames: Any) -> Any:
    a, b = _both_placed(x, y, weight, frames)
    return Product(a, b), Product(a, a), Product(b, b)


@cache
def _products(lanes: int, centred: bool) -> Function:
    """`products(a, b, a's scale, b's scale)`, which gives `(ab, aa, bb)` and a's frame."""
    sums = row_fold(_both_placed, lanes, SUM, 2)
    fold = row_fold(_three_products, lanes, SUM, 3)

    def plain(a: Array, b: Array, a_scale: float, b_scale: float) -> Any:
        frames = (a_scale, 0.0, 0.0), (b_scale, 0.0, 0.0)
        return fold(a, b, a, frames), frames[0]

    def about_means(a: Array, b: Array, a_scale: float, b_scale: float) -> Any:
        a_first, b_first = get(a, 0) * a_scale, get(b, 0) * b_scale
        a_sum, b_sum = sums(a, b, a, ((a_scale, a_first, 0.0), (b_scale, b_first, 0.0)))
        frames = (a_scale, a_first, a_sum / a.size), (b_scale, b_first, b_sum / b.size)
        return fold(a, b, a, frames), frames[0]

    return about_means if centred else plain


def _larger_size(x: Lanes, y: Lanes, weight: Lanes, constants: Any) -> Lanes:
    return where(abs(x) > abs(y), abs(x), abs(y))


_largest = row_fold(_larger_size, SHORT, MAX)


def scale_for(a: Array, b: Array) -> float:
    """The power of two that brings the largest number near 1. Scaling by it is exact."""
    _, exponent = split_exponent(clip(_largest(a, b, a, 0), 1e-300, 1e300))
    return power_of_two(-exponent)


@cache
def _pair(products: Function, finish: Function, directions: bool) -> Function:
    def pair(a: Array, b: Array, context: Context) -> float:
        (ab, aa, bb), _ = products(a, b, 1.0, 1.0)
        if not (is_moderate(aa) and is_moderate(bb)):
            a_scale = scale_for(a, a if directions else b)
            b_scale = scale_for(b, b) if directions else a_scale
            (ab, aa, bb), _ = products(a, b, a_scale, b_scale)
            if not aa + bb < inf:
                return nan
            if aa + bb == 0.0 and not directions:
                ab = aa = bb = 1.0  # two zero vectors are equal items
        return finish(ab, aa, bb, context.constants)

    return pair


@cache
def _rough_pair(finish: Function) -> Function:
    fold = row_fold(_three_products, ROUGH_LANES, SUM, 3, False, float32)

    def pair(a: Array, b: Array, context: Context) -> float:
        ab, aa, bb = fold(a, b, a, ((1.0, 0.0, 0.0), (1.0, 0.0, 0.0)))
        sound = is_moderate(aa) and is_moderate(bb)
        return finish(float64(ab), float64(aa), float64(bb), context.constants) if sound else nan

    return pair


@cache
def _direction(products: Function) -> Function:
    def summary(item: Array) -> Any:
        (_, squared_norm, _), frame = products(item, item, 1.0, 1.0)
        return frame, 1.0 / sqrt(if_moderate(squared_norm))

    return summary


def _to_unit(x: Lanes, centre: Lanes, scale: Lanes, summary: Any) -> Lanes:
    frame, inverse_norm = summary
    return _placed(x, frame) * inverse_norm


def _to_scale(x: Lanes, centre: Lanes, scale: Lanes, summary: Any) -> Lanes:
    return (_to_unit(x, centre, scale, summary) - centre) * scale


@cache
def _at_chord(score: Function) -> Function:
    """Unit vectors that are d apart have the product 1 − d²/2. The rest covers its rounding."""
    return lambda distance, constants: score(
        1 + 1e-12 - distance * distance / 2, 1.0, 1.0, constants
    )


@cache
def _on_unit_vectors(finish: Function) -> Function:
    def tile_finish(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
        # The rounded norms are not quite 1, but equal items have a product equal to them.
        # Constant norms let the compiler drop the formula's root and division.
        one = splat(1.0, ab)
        return finish(where(ab + ab == aa + bb, one, ab), one, one, constants), ab == ab

    return tile_finish


@cache
def _on_vectors_as_given(finish: Function) -> Function:
    def tile_finish(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
        return finish(ab, aa, bb, constants), (aa == aa) & (bb == bb)

    return tile_finish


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

    def pair(a: Array, b: Array, context: Context) -> float:
        length = context.constants[0]
        if a.size == length:
            return correlation(a, b, context)
        return cosine(centred(a, length), centred(b, length), context)

    return pair
