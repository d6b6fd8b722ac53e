"""The 5 nearest of Fashion-MNIST's 60,000 training images, for each of its 10,000 test images."""

import gzip
import sys
from collections.abc import Iterator
from pathlib import Path

import faiss
import numpy as np
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

import howfar as hf
from benchmarks.harness import Case, close

FOLDER = Path("/usr/share/datasets/fashion-mnist")
K = 5


def load(part: str) -> tuple[np.ndarray, np.ndarray]:
    images, labels = (
        np.frombuffer(gzip.decompress((FOLDER / f"{part}-{name}-ubyte.gz").read_bytes()), np.uint8)
        for name in ("images-idx3", "labels-idx1")
    )
    return images[16:].reshape(-1, 784), labels[8:]


def _case(name: str, faiss_metric: int, target: float, queries: int) -> Case:
    (train, train_labels), (test, test_labels) = load("train"), load("t10k")
    test, test_labels = test[:queries], test_labels[:queries]

    def with_faiss(n: int) -> np.ndarray:
        index = faiss.IndexFlat(784, faiss_metric)
        index.add(train.astype(np.float32))
        scores = index.search(test.astype(np.float32), K)[0]
        return np.sqrt(scores) if name == "euclidean" else scores

    def with_sklearn(n: int) -> np.ndarray:
        model = NearestNeighbors(n_neighbors=K, metric=name, algorithm="brute", n_jobs=n)
        return model.fit(train.astype(np.float32)).kneighbors(test.astype(np.float32))[0]

    def agree(found: hf.Neighbors, scores: np.ndarray) -> bool:
        votes = np.eye(10)[train_labels[found.indices]].sum(axis=1).argmax(axis=1)
        print(f"  the vote is right for {(votes == test_labels).mean():.2%}")
        exact = cdist(test[::500], train, name)
        expected = np.argsort(exact, kind="stable")[:, :K]
        return np.array_equal(found.indices[::500], expected) and close(found.scores, scores)

    return Case(
        f"`nearest` of {queries:,} among 60,000 images as bytes, {name}",
        f"nearest {name} Fashion-MNIST {queries}",
        target,
        lambda n: hf.nearest(test, train, name, k=K, workers=n),
        {"FAISS": with_faiss, "scikit-learn": with_sklearn},
        agree,
    )


def cases() -> Iterator[Case]:
    if not FOLDER.exists():
        print("images: skipped; install Debian's dataset-fashion-mnist", file=sys.stderr)
        return
    yield _case("euclidean", faiss.METRIC_L2, 5, 10_000)
    yield _case("cityblock", faiss.METRIC_L1, 2, 1000)  # scikit-learn takes minutes for them all
