"""Distances between distributions."""

from dataclasses import dataclass
from functools import cache
from math import inf, nan
from typing import Any

import numpy as np
from numpy import float64

from howfar.compiler import Kernel
from howfar.measures.vector import VectorMetric
from howfar.shapes.dense.expansion import root
from howfar.shapes.dense.fold import FoldFormula, as_similarity
from howfar.shapes.dense.fold_loops import SHORT, SUM, lanes_for, row_fold
from howfar.shapes.dense.formula import Formula
from howfar.shapes.dense.overlap import scale_for
from howfar.shapes.scorer import Context
from howfar.simd.elementary import log
from howfar.simd.primitives import Array, Function, Lanes, fma, get, polynomial, put, where

# Where two shares are close, their logarithms would cancel, and these series take over.
_CLOSE = 0.05
_JENSEN_SERIES = tuple(1 / ((n + 1) * (2 * n + 1)) for n in range(7))
_KULLBACK_SERIES = tuple((-1) ** n / ((n + 1) * (n + 2)) for n in range(12))


class JensenShannon(VectorMetric, name="jensenshannon"):
    """d = √((KL(p, m) + KL(q, m)) / 2), where m = (p + q)/2, after scaling each to sum 1

    A vector with a negative number, or with only zeros, gives NaN.

    >>> import howfar as hf
    >>> hf.JensenShannon().distance([1, 0], [0, 1])
    0.832...
    """

    def transform(self, rows: np.ndarray) -> np.ndarray:
        shares = np.empty(rows.shape)
        _as_shares(rows, shares)
        return shares

    def formula(self, dimensions: int) -> FoldFormula:
        return FoldFormula(_jensen, root, error_gain=1 + 2000 / (min(dimensions, 128) + 8))


def _scaled_pair(x: Lanes, y: Lanes, weight: Lanes, scales: Any) -> Any:
    return where(x < 0.0, nan, x * scales[0]), where(y < 0.0, nan, y * scales[1])


_sums = row_fold(_scaled_pair, SHORT, SUM, 2)


@Kernel
def _as_shares(rows: Array, shares: Array) -> None:
    for n in range(len(rows)):
        row, scale = rows[n], 1.0
        total = _sums(row, row, row, (1.0, 1.0))[0]
        if not total < inf:
            scale = scale_for(row, row)
            total = _sums(row, row, row, (scale, scale))[0]
        for k in range(row.size):
            put(shares, n * row.size + k, float64(get(row, k)) * scale / total)


def _jensen(x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Lanes:
    both = x + y
    scale = 2.0 / where(both < 1e-300, 1.0, both)
    tilt = (x - y) * scale * 0.5
    apart = x * log(x * scale + 1e-300) + y * log(y * scale + 1e-300)
    close = (x - y) * tilt * polynomial(tilt * tilt, _JENSEN_SERIES) * 0.5
    return where(abs(tilt) < _CLOSE, close, apart) * 0.5


class KLDivergence(VectorMetric, name="kl_divergence"):
    """d = Σ p·ln(p/q), after scaling each to sum 1

    It is not symmetric, and is infinite where q is 0 and p is not. A vector with a negative number,
    or with only zeros, gives NaN.

    >>> import howfar as hf
    >>> hf.KLDivergence().distance([1, 0], [1, 1])
    0.693...
    """

    @property
    def symmetric(self) -> bool:
        return False

    def formula(self, dimensions: int) -> Formula:
        return _Divergence()


@dataclass(frozen=True, eq=False)
class _Divergence(Formula):
    def pair(self, dimensions: int, similarity: bool) -> Function:
        distance = _divergence(lanes_for(dimensions))
        return as_similarity(distance) if similarity else distance

    def cost(self, dimensions: int) -> float:
        return 30 + 2.0 * dimensions


def _kullback(x: Lanes, y: Lanes, weight: Lanes, scales: Any) -> Any:
    """`p·ln(p/q) − p + q`, which is never negative, and `p − q`, which is rounded only once."""
    p, q = x * scales[0] * scales[2], y * scales[1]
    gap = fma(x * scales[0], scales[2], -q)
    close = gap * (gap / q) * polynomial(gap / q, _KULLBACK_SERIES)
    apart = p * log(where(p < 1e300 * q, p / q, 1e300)) - gap
    is_close = abs(gap) < _CLOSE * q
    apart_or_limit = where(p == 0.0, q, where(q == 0.0, inf, apart))
    return where(is_close, close, apart_or_limit), gap


@cache
def _divergence(lanes: int) -> Function:
    sums, terms = row_fold(_scaled_pair, lanes, SUM, 2), row_fold(_kullback, lanes, SUM, 2)

    def pair(a: Array, b: Array, context: Context) -> float:
        a_sum, b_sum = sums(a, b, a, (1.0, 1.0))
        scales = 1.0, 1.0
        if not (1e-100 < a_sum < 1e100 and 1e-100 < b_sum < 1e100):
            scales = scale_for(a, a), scale_for(b, b)
            a_sum, b_sum = sums(a, b, a, scales)
        if not (0 < a_sum < inf and 0 < b_sum < inf):
            return nan
        total, excess = terms(a, b, a, (scales[0], scales[1], b_sum / a_sum))
        # The rounded ratio leaves the sums a little unequal, which adds this much to the total.
        rest = total - excess * excess / (2 * b_sum)
        return 0.0 if rest < 1e-13 * total else rest / b_sum

    return pair
