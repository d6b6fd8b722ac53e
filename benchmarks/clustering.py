"""Spanning trees, HDBSCAN, k-medoids and silhouettes."""

import sys
from collections.abc import Iterator
from typing import Any

import kmedoids
import numba
import numpy as np
import quitefastmst
from fast_hdbscan.hdbscan import compute_minimum_spanning_tree
from sklearn.metrics import pairwise_distances, silhouette_samples

import howfar as hf
from benchmarks import images, texts
from benchmarks.harness import Case, Work


def blobs(count: int, dimensions: int) -> np.ndarray:
    chance = np.random.default_rng(0)
    centres, spreads = chance.normal(size=(30, dimensions)) * 20, chance.uniform(0.3, 3, (30, 1))
    own = chance.integers(30, size=count)
    return centres[own] + spreads[own] * chance.normal(size=(count, dimensions))


def _tree(row: str, label: str, target: float, rows: np.ndarray, min_samples: int) -> Case:
    def by_quitefastmst(threads: int) -> np.ndarray:
        quitefastmst.omp_set_num_threads(threads)
        return quitefastmst.mst_euclid(rows, M=min_samples - 1)[0]

    def by_fast_hdbscan(threads: int) -> np.ndarray:
        numba.set_num_threads(threads)
        return compute_minimum_spanning_tree(rows, min_samples=max(min_samples - 1, 1))[0][:, 2]

    peers: dict[str, Work] = {"quitefastmst": by_quitefastmst}
    if min_samples > 1 and rows.shape[1] <= 3:  # it has no plain tree, and a k-d tree only
        peers["fast_hdbscan"] = by_fast_hdbscan
    return Case(
        f"`spanning_tree` of {row}",
        f"spanning_tree {label} min_samples={min_samples}",
        target,
        lambda n: hf.spanning_tree(rows, min_samples=min_samples, workers=n).scores,
        peers,
        lambda ours, theirs: np.isclose(ours.sum(), theirs.sum(dtype=float), rtol=1e-3),
    )


def _medoids(label: str, rows: np.ndarray, metric: str, k: int) -> Case:
    def by_fasterpam(threads: int) -> float:
        matrix = pairwise_distances(rows, metric=metric)
        return kmedoids.fasterpam(matrix, k, random_state=0, n_cpu=threads).loss

    def agree(ours: float, theirs: float) -> bool:
        print(f"  the cost is {ours / theirs:.4f} of FasterPAM's")
        return ours < 1.01 * theirs

    return Case(
        f"`kmedoids`, {'from 10,000' if len(rows) >= 10_000 else 'under 10,000'} items",
        f"kmedoids {label} {len(rows)} {metric} k={k}",
        10,
        lambda n: hf.kmedoids(rows, metric, k=k, workers=n).cost,
        {"kmedoids": by_fasterpam},
        agree,
    )


def _silhouette(label: str, rows: np.ndarray, labels: Any, metric: str) -> Case:
    return Case(
        "`silhouette`, 30 to 12,000 items",
        f"silhouette {label} {len(rows)} {metric}",
        3,
        lambda n: hf.silhouette(rows, labels, metric, workers=n),
        {"scikit-learn": lambda n: silhouette_samples(rows, labels, metric=metric)},
    )


def cases() -> Iterator[Case]:
    for count in (1000, 20_000, 200_000):
        for dimensions, min_samples in ((2, 1), (2, 5), (3, 1), (3, 10)):
            uniform = np.random.default_rng(0).random((count, dimensions))
            for name, rows in {"uniform": uniform, "blobs": blobs(count, dimensions)}.items():
                label = f"{name} {count}x{dimensions}"
                yield _tree(f"{count:,} points in 2 or 3 dimensions", label, 0.8, rows, min_samples)
    for count, dimensions, k in ((300, 5, 4), (3000, 20, 8), (12_000, 2, 20), (12_000, 50, 100)):
        rows = blobs(count, dimensions)
        yield _medoids(f"blobs x{dimensions}", rows, "euclidean", k)
        yield _silhouette(f"blobs x{dimensions}", rows, np.arange(count) % k, "euclidean")
    copies = blobs(200, 3)[np.random.default_rng(0).integers(200, size=6000)]
    for name, rows in {"30 points": blobs(30, 3), "200 points with 30 copies each": copies}.items():
        yield _tree(name, name, 1, rows, 1)
        yield _medoids(name, rows, "euclidean", 3)
        yield _silhouette(name, rows, np.arange(len(rows)) % 3, "euclidean")
    yield _medoids("blobs x20", blobs(10_000, 20), "manhattan", 10)
    yield _silhouette("blobs x20", blobs(5000, 20), np.arange(5000) % 10, "manhattan")
    if not (images.FOLDER.exists() and texts.WORD_LIST.exists()):
        print("clustering: images skipped; see docs/performance.md for the data", file=sys.stderr)
        return
    (train, _), (test, labels) = images.load("train"), images.load("t10k")
    floats = test.astype(np.float32)
    for name, rows in {"uint8 images": test, "float32 images": floats}.items():
        yield _medoids(name, rows, "euclidean", 10)
        yield _silhouette(name, rows, labels, "euclidean")
    yield _medoids("float32 images", floats, "cosine", 50)
    yield _tree("10,000 images", "images", 25, floats, 1)
    yield Case(
        "`hdbscan` of 60,000 images",
        "hdbscan images",
        0.25,
        lambda n: hf.hdbscan(train, workers=n),
        {"Our own `nearest`": lambda n: hf.nearest(train, k=10, workers=n)},
        None,
    )
