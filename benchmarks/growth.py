"""Whether ten times the items take more than ten times the time or the memory."""

import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import howfar as hf
from benchmarks import texts
from benchmarks.harness import Figure

QUERIES = 200


def _collections() -> Iterator[tuple[str, Any, dict[str, float]]]:
    chance = np.random.default_rng(0)
    vectors = chance.standard_normal((300_000, 40), np.float32)
    yield "euclidean", vectors, {"max_distance": 5.5}
    yield "manhattan", vectors, {"max_distance": 27}
    yield "cosine", vectors, {"min_similarity": 0.6}
    bits = hf.Bits(chance.integers(256, size=(1_000_000, 32), dtype=np.uint8))
    yield "hamming", bits, {"max_distance": 95}
    if texts.WORD_LIST.exists():
        words = texts.words(600_000)
        names = list(map(" ".join, zip(words[::2], words[1::2], strict=True)))
        for name in ("levenshtein", "jaro_winkler", "jaccard", "tfidf_cosine"):
            yield name, names, {"min_similarity": 0.9}


def _operations(name: str, items: Any, limit: dict[str, float]) -> dict[str, Callable[[], Any]]:
    """Only the second side grows, so each needs linear time."""
    few, metric = items[:QUERIES], hf.metric(name).fit(items[:5000])
    return {
        "pairwise": partial(hf.pairwise, few[:20], items, metric),
        "paired": partial(hf.paired, items, items[::-1], metric),
        "nearest": partial(hf.nearest, few, items, metric),
        "within": partial(hf.within, few, items, metric, **limit),
        "match": partial(hf.match, few, items, metric, one_to_one=True, **limit),
    }


def _cost(work: Callable[..., Any]) -> np.ndarray:
    """Seconds and bytes."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work(workers=1)
        times.append(time.perf_counter() - start)
    tracemalloc.start()
    work(workers=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([min(times), peak])


def cases() -> Iterator[Figure]:
    growths = {}
    for name, items, limit in _collections():
        small = _operations(name, items[: len(items) // 10], limit)
        for operation, work in _operations(name, items, limit).items():
            growths[f"`{operation}` by {name}"] = _cost(work) / _cost(small[operation])
    for n, what in enumerate(("Time", "Memory")):
        times = {job: growth[n] for job, growth in growths.items()}
        worst = max(times, key=times.get)
        median = np.median(list(times.values()))
        yield Figure(
            f"{what} at ten times the items on one side, in {len(times)} jobs",
            f"{median:.1f} times in the median, {times[worst]:.1f} for {worst}",
        )
