"""Every one of SciPy's metrics through `howfar.compat`, and users' own formulas."""

import os
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.spatial import distance
from sklearn.metrics import pairwise_distances

import howfar as hf
from benchmarks.harness import Case, Work
from howfar.compat import scipy, sklearn

BOOLEAN = {"dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"}


def on_cores(function: Callable[..., Any], *arguments: Any) -> Work:
    """The stand-ins have no option for threads, and use the cores that the process may."""
    cores = sorted(os.sched_getaffinity(0))

    def work(threads: int) -> np.ndarray:
        os.sched_setaffinity(0, cores[:threads])
        try:
            return function(*arguments)
        finally:
            os.sched_setaffinity(0, cores)

    return work


def cases() -> Iterator[Case]:
    numbers = np.random.default_rng(0).random((2, 1000, 100))
    for name in distance._METRICS_NAMES:
        a, b = (
            numbers > 0.5
            if name in BOOLEAN
            else (numbers * 4).round()
            if name == "hamming"
            else numbers
        )
        for function, sides in (("cdist", (a, b)), ("pdist", (a,))):
            ours, theirs = (
                on_cores(getattr(each, function), *sides, name) for each in (scipy, distance)
            )
            yield Case(
                "`cdist` and `pdist`, all metrics, 1,000 × 100",
                f"{function} {name}",
                2,
                ours,
                {"SciPy": theirs},
                threads=(1,),
            )
    for name in ("euclidean", "manhattan", "cosine", "nan_euclidean", "haversine"):
        a, b = numbers[:, :, :2] if name == "haversine" else numbers
        ours, theirs = (
            on_cores(each, a, b, name) for each in (sklearn.pairwise_distances, pairwise_distances)
        )
        yield Case(
            "`pairwise_distances`",
            f"pairwise_distances {name}",
            1,
            ours,
            {"scikit-learn": theirs},
            threads=(1,),
        )
    for dtype in (np.float32, np.float64):
        a, b = numbers.astype(dtype)
        metric = hf.Fold(lambda x, y: abs(x - y))
        yield Case(
            "`Fold(lambda x, y: abs(x - y))`",
            f"Fold abs(x - y) {dtype.__name__}",
            0.3,
            lambda n, a=a, b=b, metric=metric: hf.pairwise(a, b, metric, workers=n),
            {"Our own `manhattan`": lambda n, a=a, b=b: hf.pairwise(a, b, "manhattan", workers=n)},
        )
