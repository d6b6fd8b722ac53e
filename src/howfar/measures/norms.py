"""Distances that add up the columns' differences."""

from functools import cache
from math import inf, nan

import numpy as np
from numpy.typing import ArrayLike

from howfar.measures import parameters
from howfar.measures.vector import VectorMetric
from howfar.shapes.dense.expansion import absolutes, difference, root, scaled_difference, squares
from howfar.shapes.dense.fold import FoldFormula, Second, total_itself
from howfar.shapes.dense.fold_loops import MAX
from howfar.simd.primitives import Array, Function, Lanes, Product, by_precision, splat, sqrt, where


class Euclidean(VectorMetric, name="euclidean", aliases=["l2"]):
    """d = √Σ(x−y)²

    >>> import howfar as hf
    >>> hf.Euclidean().distance([0, 0], [3, 4])
    5.0
    """

    def formula(self, dimensions: int) -> FoldFormula:
        return squares(root)


class SqEuclidean(VectorMetric, name="sqeuclidean"):
    """d = Σ(x−y)²

    >>> import howfar as hf
    >>> hf.SqEuclidean().distance([0, 0], [3, 4])
    25.0
    """

    def formula(self, dimensions: int) -> FoldFormula:
        return squares()


class Manhattan(VectorMetric, name="manhattan", aliases=["cityblock", "l1"]):
    """d = Σ|x−y|

    >>> import howfar as hf
    >>> hf.Manhattan().distance([0, 0], [3, 4])
    7.0
    """

    def formula(self, dimensions: int) -> FoldFormula:
        return absolutes()


class Chebyshev(VectorMetric, name="chebyshev"):
    """d = max|x−y|

    >>> import howfar as hf
    >>> hf.Chebyshev().distance([0, 0], [3, 4])
    4.0
    """

    def formula(self, dimensions: int) -> FoldFormula:
        return FoldFormula(difference, combiner=MAX, grows=True)


class Minkowski(VectorMetric, name="minkowski"):
    """d = (Σ w·|x−y|ᵖ)^(1/p)

    `p` is above 0 and may be infinite; below 1 it breaks the triangle inequality. `weights` are
    at least 0 and used as given.

    >>> import howfar as hf
    >>> hf.Minkowski(p=1, weights=[2, 1]).distance([0, 0], [3, 4])
    10.0
    """

    p: float = 2.0
    weights: ArrayLike | None = None

    def __post_init__(self) -> None:
        self._set(p=parameters.number("p", self.p, "above 0", lambda p: p > 0))
        if self.weights is not None:
            self._set(weights=parameters.per_column("weights", self.weights))

    def formula(self, dimensions: int) -> FoldFormula:
        p, weighted = self.p, self.weights is not None
        weights = np.asarray(self.weights) if weighted else np.empty(0)
        if weighted:
            parameters.require_columns("weights", len(weights), dimensions)
        if p > 1:
            # Inside the power, a weight cannot make the scorer's rescaling overflow.
            weights = np.where(weights > 0, weights ** (1 / p), 0.0)
        size = scaled_difference if weighted else difference
        if p == 1 and not weighted:
            return absolutes()
        if p == 1:
            return FoldFormula(size, weights=weights, grows=True, degree=1)
        if p == inf:
            return FoldFormula(size, combiner=MAX, weights=weights, grows=True, degree=1)
        if p == 2:
            return squares(root, weights if weighted else None)
        halves = int(2 * p) if 2 * p in range(1, 17) else 0
        return FoldFormula(
            _power_term(halves, weight_inside=p > 1),
            _pth_root,
            power=p,
            grows=True,
            magnitude=size if p > 1 else None,
            degree=None if p > 1 else 1,
            weights=weights,
            constants=np.array([p, 1 / p]),
            # A root below 1 magnifies errors, and a power loses up to 200 roundings in float32.
            error_gain=max(1, 1 / p) + 400 / (min(dimensions, 128) + 8),
        )


@cache
def _power_term(halves: int, weight_inside: bool) -> Function:
    """|x−y|ᵖ: by multiplying if p is this many halves, and by `**` if `halves` is 0."""
    raised = _half_power(halves) if halves else _any_power

    def term(x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Lanes:
        if weight_inside:
            return raised(abs(x - y) * weight, constants)
        return raised(abs(x - y), constants) * weight

    return term


def _any_power(size: Lanes, constants: Array) -> Lanes:
    return size ** constants[0]


@cache
def _half_power(halves: int) -> Function:
    if halves <= 2:
        return root if halves == 1 else total_itself
    lower = _half_power(halves - 2)
    return lambda size, constants: size * lower(size, constants)


def _pth_root(total: Lanes, constants: Array) -> Lanes:
    return total ** constants[1]


class Canberra(VectorMetric, name="canberra"):
    """d = Σ|x−y| / (|x|+|y|)

    0/0 counts 0.

    >>> import howfar as hf
    >>> hf.Canberra().distance([1, 0], [3, 4])
    1.5
    """

    def formula(self, dimensions: int) -> FoldFormula:
        return FoldFormula(_canberra_at_any_scale, tile_term=_canberra)


def _canberra(x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Lanes:
    size = abs(x) + abs(y)
    return where(size == 0.0, 0.0, abs(x - y) / size) * weight


def _canberra_at_any_scale(x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Lanes:
    scale = where(abs(x) > by_precision(x, 1e30, 1e290), 0.5, 1.0)
    return _canberra(x * scale, y * scale, weight, constants)


class BrayCurtis(VectorMetric, name="braycurtis"):
    """d = Σ|x−y| / Σ|x+y|

    Two zero vectors give NaN.

    >>> import howfar as hf
    >>> hf.BrayCurtis().distance([1, 0], [3, 4])
    0.75
    """

    def formula(self, dimensions: int) -> FoldFormula:
        return FoldFormula(scaled_difference, second=_OVER_THE_SIZES, error_gain=2, degree=0)


_OVER_THE_SIZES = Second(
    lambda x, y, weight, _: abs(x + y) * weight,
    lambda d, sizes, _: where(sizes < inf, d / sizes, nan),
)


class NanEuclidean(VectorMetric, name="nan_euclidean"):
    """d = √(n/m · Σ(x−y)²), over the m of n columns where neither is NaN

    Without such a column it is NaN.

    >>> import howfar as hf
    >>> hf.NanEuclidean().distance([0, float("nan")], [3, 4])
    4.242...
    """

    def formula(self, dimensions: int) -> FoldFormula:
        return FoldFormula(
            _squared_if_known,
            root,
            power=2,
            magnitude=_gap_if_known,
            skips_nan=True,
            second=_SCALED_UP,
            constants=np.array([float(dimensions)]),
        )


def _gap_if_known(x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Lanes:
    return where((x == x) & (y == y), abs(x - y), 0.0)


def _squared_if_known(x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Product:
    gap = _gap_if_known(x, y, weight, constants)
    return Product(gap, gap)


_SCALED_UP = Second(
    lambda x, y, weight, _: where((x == x) & (y == y), splat(0.0, x), 1.0),
    lambda d, unknown, constants: d * sqrt(constants[0] / (constants[0] - unknown)),
)
