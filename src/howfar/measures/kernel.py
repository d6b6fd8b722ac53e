"""Distances in the feature space of a kernel."""

from collections.abc import Callable
from functools import partial
from math import inf, isnan, nan
from math import sqrt as real_root
from typing import Any

import numpy as np

from howfar.items.sparse import SparseRows
from howfar.items.vectors import as_vector
from howfar.measures import parameters
from howfar.measures.angles import Cosine
from howfar.measures.base import Metric
from howfar.measures.function import as_score
from howfar.measures.vector import VectorMetric
from howfar.search.comparison import Comparison
from howfar.search.few_queries import FewQueries
from howfar.search.planner import OneCall, PlainJob
from howfar.search.sampling import spaced_sample
from howfar.shapes.calls import Calls
from howfar.shapes.dense.expansion import absolutes, root, squares
from howfar.shapes.dense.formula import Formula
from howfar.shapes.dense.polynomial import Polynomial
from howfar.shapes.direct import Direct
from howfar.simd.elementary import exp, one_minus_decay
from howfar.simd.primitives import Array, Lanes, sqrt

_KERNELS = ("rbf", "laplacian", "polynomial", "linear")
_NOT_A_KERNEL = "the kernel is not symmetric and positive semi-definite, so it gives no distance"
_ROUNDING = 1e-9


class KernelDistance(VectorMetric, name="kernel"):
    """d = √(k(a,a) + k(b,b) − 2k(a,b)); s = k(a,b) / √(k(a,a)·k(b,b))

    `kernel` is "rbf", "laplacian", "polynomial", "linear" or a function of two vectors, and must
    be positive semi-definite. `gamma` (one over the dimensions), `degree` and `coef0` are as in
    scikit-learn.

    >>> import howfar as hf
    >>> hf.KernelDistance("rbf", gamma=0.5).similarity([0, 0], [1, 1])
    0.367...
    """

    kernel: str | Callable[[np.ndarray, np.ndarray], float] = "rbf"
    gamma: float | None = None
    degree: int = 3
    coef0: float = 1.0

    def __post_init__(self) -> None:
        if not callable(self.kernel):
            name = str(self.kernel).lower()
            self._set(kernel="polynomial" if name == "poly" else name)
            if self.kernel not in _KERNELS:
                raise ValueError(
                    f"kernel must be positive semi-definite: one of {', '.join(_KERNELS)} "
                    f"or a function, not {name!r}"
                )
        why = "for the kernel to be positive semi-definite"
        if self.gamma is not None:
            parameters.number("gamma", self.gamma, f"above 0 {why}", lambda g: 0 < g < inf)
        parameters.number(
            "degree", self.degree, f"among 1, 2, 3... {why}", lambda n: n >= 1 and n.is_integer()
        )
        parameters.number("coef0", self.coef0, f"from 0 up {why}", lambda c: 0 <= c < inf)

    def formula(self, dimensions: int) -> Formula:
        constants = np.array([self.gamma or 1 / dimensions, self.coef0, self.degree], np.float64)
        match self.kernel:
            case "rbf":
                return squares(_decay_distance, similarity=_decay, constants=constants[:1])
            case "laplacian":
                return absolutes(_decay_distance, similarity=_decay, constants=constants[:1])
            case "polynomial":
                return Polynomial(constants=constants)
        return squares(root)

    def similarity_formula(self, dimensions: int) -> Formula:
        return (Cosine() if self.kernel == "linear" else self).formula(dimensions)

    def one_call(self, job: PlainJob) -> OneCall | None:
        return None if callable(self.kernel) else super().one_call(job)

    def few_queries(self, *arguments: Any) -> list[FewQueries]:
        return [] if callable(self.kernel) else super().few_queries(*arguments)

    def compare_rows(self, left: np.ndarray, right: np.ndarray, similarity: bool) -> Comparison:
        if not callable(self.kernel):
            return super().compare_rows(left, right, similarity)
        kernel = self.kernel
        _require_semi_definite(kernel, spaced_sample(right).astype(np.float64))
        first, second = (
            [(x, as_score(kernel(x, x))) for x in side.astype(np.float64)] for side in (left, right)
        )
        return Calls(partial(_by_function, kernel, similarity), first, second)

    def _compare_sparse(self, sides: list[SparseRows], similarity: bool) -> Comparison:
        if callable(self.kernel):
            raise TypeError("a kernel function gets dense vectors. Convert with toarray()")
        return super()._compare_sparse(sides, similarity)

    def _score(self, a: Any, b: Any, similarity: bool, direct: Direct) -> float:
        if callable(self.kernel):
            return Metric._score(self, as_vector(a), as_vector(b), similarity, direct)
        return super()._score(a, b, similarity, direct)


def _decay(total: Lanes, constants: Array) -> Lanes:
    return exp(total * -constants[0])


def _decay_distance(total: Lanes, constants: Array) -> Lanes:
    return sqrt(2.0 * one_minus_decay(total * constants[0]))


def _by_function(kernel: Any, similarity: bool, first: Any, second: Any) -> float:
    (a, aa), (b, bb) = first, second
    ab = as_score(kernel(a, b))
    if isnan(ab + aa + bb):
        return nan
    if min(aa, bb) < 0 or abs(ab) > real_root(aa) * real_root(bb) * (1 + _ROUNDING):
        raise ValueError(_NOT_A_KERNEL)
    if not similarity:
        return real_root(max(aa + bb - 2 * ab, 0.0))
    return max(-1.0, min(ab / real_root(aa * bb), 1.0)) if aa * bb else nan


def _require_semi_definite(kernel: Any, sample: np.ndarray) -> None:
    gram = np.array([[as_score(kernel(a, b)) for b in sample] for a in sample])
    defined = np.isfinite(gram.diagonal())
    gram = gram[defined][:, defined]
    if gram.size and np.isfinite(gram).all():
        noise = _ROUNDING * len(gram) * np.abs(gram).max()
        if np.abs(gram - gram.T).max() > noise or np.linalg.eigvalsh(gram)[0] < -noise:
            raise ValueError(_NOT_A_KERNEL)
