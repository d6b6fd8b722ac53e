"""Every vector metric in the registry, on uniform random numbers."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import faiss
import numkong
import numpy as np
from scipy.spatial import distance as scipy
from sklearn.metrics import pairwise as sklearn

import howfar as hf
from benchmarks.harness import Case, Work, one_at_a_time

FOLDS = {"manhattan", "chebyshev", "canberra", "minkowski", "braycurtis"}
ONLY_THROUGH_COMPAT = {"haversine", "nan_euclidean", "jensenshannon", "kl_divergence", "spearman"}
VARIANTS = {"minkowski": [{"p": 3}, {"p": 2.7}]}
FAISS = {
    "manhattan": faiss.METRIC_L1,
    "chebyshev": faiss.METRIC_Linf,
    "canberra": faiss.METRIC_Canberra,
    "sqeuclidean": faiss.METRIC_L2,
    "minkowski": faiss.METRIC_Lp,
}
SCIPY_NAMES = {"manhattan": "cityblock"}

# Rows, columns and dimensions.
SQUARE = [(3001, 2999, 3), (2003, 1801, 17), (2001, 2203, 64), (1501, 1403, 200), (1001, 903, 1000)]
LOPSIDED = [
    (10, 10, 8),
    (100, 90, 20),
    (1, 200_000, 3),
    (1, 50_000, 128),
    (100_000, 3, 50),
    (12, 50_000, 64),
]


def _peers(metric: Any, a: np.ndarray, b: np.ndarray) -> dict[str, Work]:
    name, peers = SCIPY_NAMES.get(metric.name, metric.name), {}
    arguments = {"p": metric.p} if name == "minkowski" else {}
    if name == "seuclidean":
        arguments["V"] = metric.variances
    if name == "mahalanobis":
        if a.size * b.size > 2e9:
            return {}  # SciPy would take minutes
        arguments["VI"] = np.linalg.inv(metric.covariance)
    if hasattr(scipy, name):
        peers["SciPy"] = lambda n: scipy.cdist(a, b, name, **arguments)
        peers["scikit-learn"] = lambda n: sklearn.pairwise_distances(
            a, b, name, n_jobs=n, **arguments
        )
    if name == "kernel":
        peers["scikit-learn"] = lambda n: np.sqrt(2 - 2 * sklearn.rbf_kernel(a, b))
    if metric.name in FAISS and a.dtype == np.float32:
        p = arguments.get("p", 0)
        raw = partial(faiss.pairwise_distances, a, b, FAISS[metric.name], p)
        peers["FAISS"] = lambda n: raw() ** (1 / p) if p else raw()
    return peers


def _bare_product(metric: Any, a: np.ndarray, b: np.ndarray) -> Work:
    if metric.name != "mahalanobis":
        return lambda n: a @ b.T
    whitening = np.linalg.inv(np.linalg.cholesky(metric.covariance)).T.astype(a.dtype)
    return lambda n: (a @ whitening) @ (b @ whitening).T


def _matrices(unfitted: Any, shape: tuple[int, int, int], dtype: type) -> Iterator[Case]:
    rows, columns, dimensions = shape
    if unfitted.name == "minkowski" and shape in SQUARE:
        rows //= 8  # the peers call pow for every number
    random = np.random.default_rng(dimensions)
    a, b = (random.random((n, dimensions), dtype) for n in (rows, columns))
    metric = unfitted.fit(random.random((3 * dimensions + 10, dimensions)))
    label = f"pairwise {unfitted!r} {rows}x{columns}x{dimensions} {dtype.__name__}"

    def ours(n: int) -> np.ndarray:
        return hf.pairwise(a, b, metric, workers=n)

    peers = _peers(metric, a, b)
    if shape in LOPSIDED:
        if peers:
            yield Case(
                "`pairwise` of vectors, tiny or lopsided", f"{label} lopsided", 1, ours, peers
            )
    elif metric.name in FOLDS:
        yield Case("`pairwise`: Manhattan and other sums of differences", label, 2, ours, peers)
    else:
        if peers:
            yield Case("`pairwise`: Euclidean, cosine and other products", label, 1, ours, peers)
        if dimensions >= 64:
            bare = {"`A @ B.T`": _bare_product(metric, a, b)}
            yield Case(
                "Products from 64 dimensions, beside a bare one",
                f"{label} bare",
                0.8,
                ours,
                bare,
                None,
            )


def _paired(name: str, dimensions: int, dtype: type) -> Case:
    a, b = np.random.default_rng(0).random((2, 10_000_000 // (dimensions + 20), dimensions), dtype)
    return Case(
        "`paired` vectors",
        f"paired {name} {len(a)}x{dimensions} {dtype.__name__}",
        1.5,
        lambda n: hf.paired(a, b, name, workers=n),
        {"scikit-learn": lambda n: sklearn.paired_distances(a, b, metric=name)},
    )


def _one_pair(name: str, dimensions: int, dtype: type) -> Iterator[Case]:
    a, b = map(list, np.random.default_rng(0).random((2, 1000, dimensions), dtype))
    ours = one_at_a_time(hf.metric(name).distance, a, b)
    native = numkong.angular if name == "cosine" else getattr(numkong, name)
    for peer, function, target in (("NumKong", native, 1), ("SciPy", getattr(scipy, name), 10)):
        label = f"one pair {name} {dimensions} {dtype.__name__} {peer}"
        peers = {peer: one_at_a_time(function, a, b)}
        yield Case(
            f"One pair of vectors, against {peer}",
            label,
            target,
            ours,
            peers,
            threads=(1,),
            calls=1000,
        )


def cases() -> Iterator[Case]:
    floats = np.float32, np.float64
    for name in hf.metrics():
        for parameters in VARIANTS.get(name, [{}]):
            metric = hf.metric(name, **parameters)
            if metric.compares == "vectors" and name not in ONLY_THROUGH_COMPAT:
                for shape, dtype in product(SQUARE + LOPSIDED, floats):
                    yield from _matrices(metric, shape, dtype)
    for arguments in product(["euclidean", "manhattan", "cosine"], [3, 128], floats):
        yield _paired(*arguments)
    for arguments in product(["euclidean", "cosine"], [3, 128, 1536], floats):
        yield from _one_pair(*arguments)
