"""Every vector metric of SciPy, through every operation, on inputs of odd shapes and types."""

from collections.abc import Iterator
from typing import Any

import faiss
import numpy as np
import pandas as pd
from scipy.spatial import distance
from sklearn.metrics.pairwise import PAIRED_DISTANCES, paired_distances, pairwise_distances
from sklearn.neighbors import NearestNeighbors

import howfar as hf
from benchmarks.compat import BOOLEAN, on_cores
from benchmarks.harness import Case, Work, close
from benchmarks.vectors import FAISS
from howfar.compat import scipy

IN_SKLEARN = {"euclidean", "cityblock", "cosine"}
# SciPy's definitions of these differ from ours, so only `compat` answers the same question.
ONLY_THROUGH_COMPAT = {"hamming"}
SLOW = {"mahalanobis", "jensenshannon", "minkowski"}


def _inputs() -> dict[str, tuple[Any, Any]]:
    random = np.random.default_rng(7)

    def pair(rows: int, columns: int, dimensions: int, dtype: type = np.float64) -> Any:
        return [random.random((n, dimensions)).astype(dtype) for n in (rows, columns)]

    pool = random.random((30, 40), np.float32)
    return {
        "ten items": pair(10, 10, 5),
        "ten items, float32": pair(10, 10, 24, np.float32),
        "seventy items": pair(71, 67, 11),
        "one against many": pair(1, 30_011, 7),
        "one against many, float32": pair(1, 20_011, 96, np.float32),
        "many against three": pair(30_011, 3, 4),
        "many against three, float32": pair(10_007, 3, 70, np.float32),
        "odd sizes": pair(397, 509, 33, np.float32),
        "1 dimension": pair(701, 809, 1),
        "10,000 dimensions": pair(37, 43, 10_000, np.float32),
        "Fortran order": list(map(np.asfortranarray, pair(301, 607, 45))),
        "uint8": [random.integers(256, size=(n, 90), dtype=np.uint8) for n in (301, 607)],
        "float16": pair(301, 607, 45, np.float16),
        "frames": list(map(pd.DataFrame, pair(301, 607, 14))),
        "many duplicates": [pool[random.integers(30, size=n)] for n in (401, 907)],
    }


def _lowest(matrix: np.ndarray, k: int) -> np.ndarray:
    chosen = np.argpartition(matrix, k - 1)[:, :k]
    scores = np.take_along_axis(matrix, chosen, 1)
    return np.take_along_axis(scores, scores.argsort(), 1)


def _metric(name: str, a: Any) -> tuple[Any, dict[str, Any]]:
    """Ours, and SciPy's options for the same."""
    sample = np.random.default_rng(0).random((3 * a.shape[1] + 9, a.shape[1]))
    if name == "seuclidean":
        return (metric := hf.SEuclidean().fit(sample)), {"V": metric.variances}
    if name == "mahalanobis":
        return (metric := hf.Mahalanobis().fit(sample)), {"VI": np.linalg.inv(metric.covariance)}
    return (hf.Minkowski(3), {"p": 3}) if name == "minkowski" else (hf.metric(name), {})


def _cases(name: str, kind: str, a: Any, b: Any) -> Iterator[Case]:
    metric, options = _metric(name, a)

    def case(operation: str, ours: Work, peers: dict[str, Work], agree: Any = close) -> Case:
        return Case(
            f"Odd vectors: {operation}", f"{operation} {name}: {kind}", 1, ours, peers, agree
        )

    def cdist(n: int) -> np.ndarray:
        return distance.cdist(a, b, name, **options)

    yield case(
        "compat",
        on_cores(lambda: scipy.cdist(a, b, name, **options)),
        {"SciPy": on_cores(lambda: cdist(1))},
    )
    if name in ONLY_THROUGH_COMPAT:
        return
    matrices: dict[str, Work] = {"SciPy": cdist}
    if name in IN_SKLEARN:
        matrices["scikit-learn"] = lambda n: pairwise_distances(a, b, name)
    kernel = FAISS.get(metric.name) if name != "minkowski" and np.asarray(a).dtype == "f4" else None
    if kernel is not None:
        matrices["FAISS"] = lambda n: faiss.pairwise_distances(a, b, kernel)
    yield case("pairwise", lambda n: hf.pairwise(a, b, metric, workers=n), matrices)

    if 10 <= len(a) <= 1000:
        yield case(
            "condensed",
            lambda n: hf.pairwise(a, None, metric, condensed=True, workers=n),
            {"SciPy": lambda n: distance.pdist(a, name, **options)},
        )
        if name in PAIRED_DISTANCES:
            part = b[: len(a)] if len(b) >= len(a) else a[::-1]
            peers = {"scikit-learn": lambda n: paired_distances(a, part, metric=name)}
            yield case("paired", lambda n: hf.paired(a, part, metric, workers=n), peers, None)

    for operation, k in {"nearest": min(5, len(b) - 1), "large k": len(b) // 3}.items():
        if operation == "large k" and k < 100:
            continue
        peers = {peer: lambda n, f=f, k=k: _lowest(f(n), k) for peer, f in matrices.items()}
        if kernel is not None:
            peers["FAISS"] = lambda n, k=k: faiss.knn(a, b, k, kernel)[0]
        if name in IN_SKLEARN:
            model = NearestNeighbors(n_neighbors=k, metric=name)
            peers["scikit-learn: NearestNeighbors"] = lambda n, model=model: model.fit(
                b
            ).kneighbors(a)[0]
        yield case(operation, lambda n, k=k: hf.nearest(a, b, metric, k=k, workers=n).scores, peers)

    limit = max(float(np.quantile(cdist(1), 0.02)), 0.0)

    def passing(matrix: np.ndarray) -> Any:
        found = np.nonzero(matrix <= limit)
        return found, matrix[found]

    peers = {peer: lambda n, f=f: passing(f(n)) for peer, f in matrices.items()}
    yield case(
        "within", lambda n: hf.within(a, b, metric, max_distance=limit, workers=n), peers, None
    )


def cases() -> Iterator[Case]:
    inputs = _inputs()
    for name in distance._METRICS_NAMES:
        for kind, (a, b) in inputs.items():
            if name in BOOLEAN and kind in ("uint8", "float16", "1 dimension", "ten items"):
                continue  # they would be booleans anyway, or rows without a single one
            if name in SLOW and a.shape[1] > 1000:
                continue
            if name in ("correlation", "jensenshannon") and a.shape[1] == 1:
                continue  # SciPy gives NaN
            if name in BOOLEAN:
                a, b = (np.hstack([side > 0.5, np.ones((len(side), 1), bool)]) for side in (a, b))
            yield from _cases(name, kind, a, b)
