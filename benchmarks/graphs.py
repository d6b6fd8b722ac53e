"""The neighbour graph of embeddings, against FAISS's approximate indexes. It takes over an hour."""

import sys
from collections.abc import Callable, Iterator
from timeit import timeit
from typing import Any

import faiss
import numpy as np
from threadpoolctl import threadpool_limits

import howfar as hf
from benchmarks import embeddings, texts
from benchmarks.harness import Elsewhere, Result

K = 10
_QUERIES = 1000
_TIMED_QUERIES = 100_000


def _lowest_setting(search: Any, settings: list[int], items: np.ndarray, recall: float) -> int:
    """The first that reaches the recall on a sample. An item as near as the k-th counts."""
    queries = items[:: len(items) // _QUERIES]
    kth = hf.nearest(queries, items, "cosine", k=K + 1, similarity=True).scores[:, -1:]
    for setting in settings:
        if (search(queries, setting)[0][:, 1:] >= kth - 1e-5).mean() >= recall:
            break
    return setting


def _graph(count: int, recipe: str, recall: float, target: float, threads: int) -> Result:
    """Each side runs once, since that takes minutes. Choosing FAISS's setting is not counted."""
    items = embeddings.load(count)
    name, settings = ("k_factor_rf", [1, 2, 3, 4, 6, 8, 12, 16, 32])
    if "HNSW" in recipe:
        name, settings = "efSearch", [16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512]
    index = faiss.index_factory(items.shape[1], recipe, faiss.METRIC_INNER_PRODUCT)

    def search(queries: np.ndarray, setting: int) -> Any:
        faiss.ParameterSpace().set_index_parameter(index, name, setting)
        return index.search(queries, K + 1)

    def seconds(work: Callable[[], Any]) -> float:
        return timeit(work, number=1)

    hf.nearest(items[:30_000], metric="cosine", k=K)  # compiles
    ours = seconds(lambda: hf.nearest(items, metric="cosine", k=K, workers=threads))
    with threadpool_limits(threads):
        theirs = seconds(lambda: index.train(items)) + seconds(lambda: index.add(items))
        setting = _lowest_setting(search, settings, items, recall)
        # Its queries are independent, so an even share of them shows the time for all.
        queries = items[:: count // _TIMED_QUERIES].copy()
        theirs += seconds(lambda: search(queries, setting)) * count / len(queries)
    row = f"The 10 nearest of {count:,} embeddings, against `{recipe}` at {recall:.0%} recall"
    detail = f"howfar {ours:.3g} s, FAISS {theirs:.3g} s at {name} = {setting}"
    return Result(row, f"graph {count}", target, theirs / ours, "FAISS", threads, detail)


def cases() -> Iterator[Elsewhere]:
    if not texts.DATA.exists():
        print("graphs: skipped; see docs/performance.md for the data", file=sys.stderr)
        return
    yield Elsewhere("graph 100000", _graph, (100_000, "PQ128x4fs,RFlat", 0.99, 2))
    yield Elsewhere("graph 400000", _graph, (400_000, "PQ128x4fs,RFlat", 0.99, 2))
    yield Elsewhere("graph 1000000", _graph, (1_000_000, "HNSW32", 0.98, 1))
