"""One heavy job each, against the library that is made for it."""

import random
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from timeit import timeit
from typing import Any

import faiss
import numkong
import numpy as np
from rapidfuzz.distance import Levenshtein
from sklearn.feature_extraction.text import TfidfVectorizer
from sparse_dot_topn import sp_matmul_topn
from threadpoolctl import threadpool_limits

import howfar as hf
from benchmarks import embeddings, harness, texts
from benchmarks.harness import Case, Elsewhere, Result, close, one_at_a_time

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
    return Result(
        harness.on_threads(f"the neighbour graph of embeddings, against {recipe}", threads),
        f"graph {count} t={threads}",
        target,
        theirs / ours,
        f"howfar {ours:.3g} s, FAISS {theirs:.3g} s at {name} = {setting}",
    )


def _numkong(function: Any, a: np.ndarray, b: np.ndarray, threads: int) -> np.ndarray:
    packed, out = numkong.dots_pack(b), numkong.empty((len(a), len(b)), dtype="float32")
    edges = np.linspace(0, len(a), threads + 1).astype(int).tolist()

    def part(n: int) -> None:
        function(a, packed, out=out, start_row=edges[n], end_row=edges[n + 1])

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(part, range(threads)))
    return np.asarray(out)


def _bytes(kind: type, dimensions: int) -> Iterator[Case]:
    a, b = np.random.default_rng(0).integers(256, size=(2, 2003, dimensions)).astype(kind)
    size = f"{kind.__name__} {dimensions}"
    for name, peer in ("euclidean", numkong.euclideans_packed), ("cosine", numkong.angulars_packed):
        yield Case(
            f"pairwise on bytes, {'from' if dimensions >= 512 else 'under'} 512 dimensions",
            f"bytes {name} {size}",
            2 if dimensions >= 512 else 1.5,
            lambda n, name=name: hf.pairwise(a, b, name, dtype=np.float32, workers=n),
            {"NumKong": lambda n, peer=peer: _numkong(peer, a, b, n)},
        )
    x, y = a.astype(np.float32), b.astype(np.float32)
    yield Case(
        "Manhattan on bytes, against float32",
        f"bytes manhattan {size}",
        3,
        lambda n: hf.pairwise(a, b, "manhattan", dtype=np.float32, workers=n),
        {"float32": lambda n: hf.pairwise(x, y, "manhattan", workers=n)},
    )


def _tfidf_peer(titles: list[str], threads: int) -> Any:
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
    rows = vectorizer.fit_transform(titles)
    return sp_matmul_topn(rows, rows.T.tocsr(), top_n=K + 1, n_threads=threads)


def _edits(kind: str, items: list[str]) -> Iterator[Case]:
    chance, items = random.Random(0), items[:300]
    others = {"unlike": items[::-1], "alike": [texts.mistyped(item, chance) for item in items]}
    for likeness, second in others.items():
        yield Case(
            "edits",
            f"edits {kind} {likeness}",
            1,
            one_at_a_time(hf.edits, items, second),
            {"RapidFuzz": one_at_a_time(Levenshtein.editops, items, second)},
            lambda ours, theirs: close(list(map(len, ours)), list(map(len, theirs))),
            threads=(1,),
            calls=len(items),
        )


def cases() -> Iterator[Case | Elsewhere]:
    for kind in (np.int8, np.uint8):
        for dimensions in (64, 200, 512, 1536):
            yield from _bytes(kind, dimensions)
    if not (texts.DATA.exists() and texts.WORD_LIST.exists()):
        print("specialists: skipped; see docs/performance.md for the data", file=sys.stderr)
        return
    for kind, items in texts.collections().items():
        yield from _edits(kind, items)
    titles = texts.citations()[:30_000]
    yield Case(
        "TF-IDF nearest",
        "tfidf nearest",
        10,
        lambda n: hf.nearest(titles, metric="tfidf_cosine", k=K, workers=n),
        {"sparse_dot_topn": lambda n: _tfidf_peer(titles, n)},
        None,
    )
    yield Elsewhere("graph 100000", _graph, (100_000, "PQ128x4fs,RFlat", 0.99, 2))
    yield Elsewhere("graph 400000", _graph, (400_000, "PQ128x4fs,RFlat", 0.99, 2))
    yield Elsewhere("graph 1000000", _graph, (1_000_000, "HNSW32", 0.98, 1))
