"""`cdist` and `pdist` as in `scipy.spatial.distance`."""

from collections.abc import Callable
from functools import lru_cache, partial
from math import e, inf, log, nan, sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from howfar.compat import weighted
from howfar.measures import catalogue, parameters
from howfar.measures.base import Metric, suggestion
from howfar.measures.hamming import OF_VECTORS
from howfar.measures.norms import Minkowski
from howfar.measures.standardized import Mahalanobis, SEuclidean
from howfar.measures.vector import Given
from howfar.operations.matrix import pairwise
from howfar.runtime.threads import Run
from howfar.search.comparison import DOUBLE
from howfar.search.planner import in_one_call
from howfar.shapes.dense.expansion import squares

__all__ = ["cdist", "pdist"]

_BOOLEAN = {"dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"}
_POWERS = {"cityblock": 1, "euclidean": 2, "chebyshev": inf, "minkowski": 2}
_ALIASES = {
    "braycurtis": "",
    "canberra": "",
    "chebyshev": "chebychev cheby cheb ch",
    "cityblock": "cblock cb c",
    "correlation": "co",
    "cosine": "cos",
    "euclidean": "euclid eu e",
    "hamming": "matching hamm ha h",
    "jaccard": "jacc ja j",
    "jensenshannon": "js",
    "mahalanobis": "mahal mah",
    "minkowski": "pnorm mi m",
    "seuclidean": "se s",
    "sqeuclidean": "sqeuclid sqe",
}
NAMES = {name: name for name in _BOOLEAN} | {
    alias: name for name, aliases in _ALIASES.items() for alias in [name, *aliases.split()]
}
_OPTIONS = {
    "minkowski": {"p", "w"},
    "seuclidean": {"V"},
    "mahalanobis": {"VI"},
    "jensenshannon": {"base"},
    "correlation": {"w", "centered"},
}

_SAME_AS_OURS = {*_POWERS, "braycurtis", "canberra", "correlation", "cosine", "sqeuclidean"}
_RUN = Run(progress=False)

# A metric keeps its loops, so calls in a row should share one.
_unweighted = lru_cache(Minkowski)


@lru_cache(1)
def _with_variances(variances: bytes) -> Metric:
    return SEuclidean(np.frombuffer(variances))


@lru_cache(1)
def _with_inverse(matrix: bytes, size: int) -> Metric:
    return weighted.with_inverse_covariance(np.frombuffer(matrix).reshape(size, size))


def cdist(
    XA: ArrayLike,
    XB: ArrayLike,
    metric: str | Callable[..., Any] = "euclidean",
    *,
    out: np.ndarray | None = None,
    **kwargs: Any,
) -> np.ndarray:
    """The distance of each row of XA to each row of XB.

    `metric` is one of SciPy's names, or a function of two rows. `kwargs` are its options, such as
    `p`, `w`, `V` and `VI`. `out` is a C-contiguous float64 array to fill.

    >>> from howfar.compat.scipy import cdist
    >>> cdist([[0, 0]], [[3, 4], [1, 1]], "cityblock")
    array([[7., 2.]])
    """
    if out is None and not kwargs and type(metric) is str and metric in _SAME_AS_OURS:
        found = in_one_call(catalogue.resolve(metric).picks, XA, XB, "matrix", False, DOUBLE, _RUN)
        if found is not None:
            return found
    return distances([XA, XB], metric, kwargs, out)


def pdist(
    X: ArrayLike,
    metric: str | Callable[..., Any] = "euclidean",
    *,
    out: np.ndarray | None = None,
    **kwargs: Any,
) -> np.ndarray:
    """The distances among the rows of X, in the condensed form.

    The other arguments are those of `cdist`.

    >>> from howfar.compat.scipy import pdist
    >>> pdist([[0, 0], [3, 4], [6, 8]])
    array([ 5., 10.,  5.])
    """
    return distances([X], metric, kwargs, out, condensed=True)


def distances(
    given: list[Any],
    metric: Any,
    options: dict[str, Any],
    out: np.ndarray | None = None,
    condensed: bool = False,
    workers: int | None = None,
) -> np.ndarray:
    sides = list(map(np.asarray, given))
    if sides[0].ndim != 2 or sides[-1].ndim != 2:
        raise ValueError(
            f"the arrays must be 2-dimensional, not of shape {[x.shape for x in sides]}"
        )
    if sides[0].shape[1] != sides[-1].shape[1]:
        raise ValueError("XA and XB must have the same number of columns")
    if out is not None and not (out.dtype == np.float64 and out.flags.c_contiguous):
        raise ValueError("out must be a C-contiguous array of float64")
    if getattr(metric, "__module__", None) == "scipy.spatial.distance":
        metric = metric.__name__
    if isinstance(metric, str) and not sides[0].shape[1]:
        recipe = _without_columns(_name(metric), sides)
    elif isinstance(metric, str):
        recipe = _recipe(_name(metric), sides, options)
    elif isinstance(metric, Metric) and not options:
        recipe = _Recipe(metric, sides)
    elif callable(metric):
        recipe = _Recipe(partial(metric, **options), sides)
    else:
        raise TypeError("metric must be a name or a function")
    found = pairwise(
        recipe.sides[0],
        recipe.sides[1] if len(sides) == 2 else None,
        recipe.metric,
        condensed=condensed,
        dtype=float,
        out=out,
        workers=workers,
        progress=False,
    )
    if recipe.divisor != 1:
        found /= recipe.divisor
    if recipe.special is not None:
        _overrule(found, recipe.special, sides)
    return found


class _SpecialCase(NamedTuple):
    """Pairs to which SciPy gives another value than howfar does."""

    flags: Callable[[np.ndarray], Any]
    combine: np.ufunc
    """Whether both rows must be flagged, or one."""
    value: float
    may_occur: Callable[[np.ndarray, list[np.ndarray]], Any]
    """A test of our result and the sides that is quicker than flagging every row."""


def _is_empty(rows: np.ndarray) -> Any:
    return ~rows.any(axis=1)


_NO_DISTRIBUTION = _SpecialCase(
    lambda rows: (rows < 0).any(axis=1) | _is_empty(rows),
    np.logical_or,
    inf,
    lambda found, sides: np.isnan(found).any(),
)
_BOTH_EMPTY = _SpecialCase(
    _is_empty, np.logical_and, nan, lambda found, sides: _is_empty(min(sides, key=len)).any()
)


def _overrule(found: np.ndarray, special: _SpecialCase, sides: list[np.ndarray]) -> None:
    if not special.may_occur(found, sides):
        return
    first, second = special.flags(sides[0]), special.flags(sides[-1])
    if first.any() or second.any():
        pairs = special.combine.outer(first, second)
        if found.ndim == 1:  # condensed
            pairs = pairs[np.triu_indices(len(pairs), 1)]
        found[pairs] = special.value


def _name(given: str) -> str:
    key = given.lower().removeprefix("test_")  # SciPy's name for its slow version of a metric
    if key not in NAMES:
        raise ValueError(f"Unknown Distance Metric: {given}.{suggestion(key, NAMES)}")
    return NAMES[key]


class _Recipe(NamedTuple):
    metric: Any
    sides: list[np.ndarray]
    divisor: float = 1
    special: _SpecialCase | None = None


def _recipe(name: str, sides: list[np.ndarray], options: dict[str, Any]) -> _Recipe:
    for unknown in options.keys() - _OPTIONS.get(name, {"w"}):
        raise TypeError(f"{name}() got an unexpected keyword argument {unknown!r}")
    if not options.get("centered", True):
        name = "cosine"
    weights, columns = options.get("w"), sides[0].shape[1]
    if weights is not None:
        weights = parameters.per_column("w", weights)
        parameters.require_columns("weights", len(weights), columns)
    if name in _BOOLEAN:
        sides = [side.astype(bool, copy=False) for side in sides]
        return _of_booleans(name, sides, weights)
    if name == "hamming":
        return _hamming(sides, weights)
    sides = [
        side.astype(float) if side.dtype.kind in "iuOUS" and side.itemsize > 1 else side
        for side in sides
    ]
    if name in _POWERS:
        p = float(options.get("p", _POWERS[name]))
        return _Recipe(_unweighted(p) if weights is None else Minkowski(p, weights), sides)
    if name in ("seuclidean", "mahalanobis"):
        return _Recipe(_standardized(name, sides, options), sides)
    metric: Any = catalogue.resolve(name)
    if name == "jensenshannon":
        return _Recipe(metric, sides, sqrt(log(options.get("base") or e)), _NO_DISTRIBUTION)
    if weights is None:
        return _Recipe(metric, sides)
    if name == "sqeuclidean":
        return _Recipe(Given(squares(scales=np.sqrt(weights))), sides)
    if name == "correlation":
        sides = [side - np.average(side, axis=1, weights=weights, keepdims=True) for side in sides]
    if name in ("cosine", "correlation"):
        return _Recipe("cosine", [side * np.sqrt(weights) for side in sides])
    return _Recipe(weighted.with_weights(metric, weights), sides)


def _without_columns(name: str, sides: list[np.ndarray]) -> _Recipe:
    """A sum of nothing is 0, and a ratio of such sums is NaN."""
    if name == "jensenshannon":
        return _recipe(name, [np.zeros((len(side), 1)) for side in sides], {})
    is_zero = name in (*_POWERS, "canberra", "sqeuclidean", "seuclidean", "jaccard", "yule")
    columns = [np.full((len(side), 1), 0 if is_zero else nan) for side in sides]
    return _Recipe("cityblock", columns)


def _of_booleans(name: str, sides: list[np.ndarray], weights: np.ndarray | None) -> _Recipe:
    metric: Any = catalogue.resolve(name)
    special = _BOTH_EMPTY if name in ("dice", "sokalsneath") else None
    if weights is not None:
        metric, whole = weighted.weighted_sets(metric, weights)
        sides = [side * whole for side in sides]
    return _Recipe(metric, sides, special=special)


def _hamming(sides: list[np.ndarray], weights: np.ndarray | None) -> _Recipe:
    if any(side.dtype.kind not in "biuf" for side in sides):
        codes = np.unique(np.concatenate(sides), return_inverse=True)[1]
        codes = codes.reshape(-1, sides[0].shape[1])
        sides = np.split(codes, [len(sides[0])])[: len(sides)]
    if weights is None:
        return _Recipe("hamming", sides, sides[0].shape[1])
    return _Recipe(weighted.with_weights(OF_VECTORS, weights), sides, weights.sum())


def _standardized(name: str, sides: list[np.ndarray], options: dict[str, Any]) -> Metric:
    if options.get("V") is not None:
        return _with_variances(parameters.per_column("V", options["V"]).tobytes())
    if options.get("VI") is not None:
        inverse = parameters.finite_array("VI", options["VI"], 2)
        if inverse.shape != (sides[0].shape[1],) * 2:
            raise ValueError(
                f"VI must have a row and a column for each column, not shape {inverse.shape}"
            )
        return _with_inverse(inverse.tobytes(), len(inverse))
    return (SEuclidean() if name == "seuclidean" else Mahalanobis()).fit(np.concatenate(sides))
