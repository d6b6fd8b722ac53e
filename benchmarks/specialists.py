"""One heavy job each, against the library that is made for it."""

import random
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numkong
import numpy as np
from rapidfuzz.distance import Levenshtein
from sklearn.feature_extraction.text import TfidfVectorizer
from sparse_dot_topn import sp_matmul_topn

import howfar as hf
from benchmarks import texts
from benchmarks.harness import Case, close, one_at_a_time

K = 10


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
            f"Euclid and cosine on bytes, {'from' if dimensions >= 512 else 'under'} 512 columns",
            f"bytes {name} {size}",
            2 if dimensions >= 512 else 1.5,
            lambda n, name=name: hf.pairwise(a, b, name, dtype=np.float32, workers=n),
            {"NumKong": lambda n, peer=peer: _numkong(peer, a, b, n)},
        )
    x, y = a.astype(np.float32), b.astype(np.float32)
    yield Case(
        "Manhattan on bytes",
        f"bytes manhattan {size}",
        3,
        lambda n: hf.pairwise(a, b, "manhattan", dtype=np.float32, workers=n),
        {"Our own float32": lambda n: hf.pairwise(x, y, "manhattan", workers=n)},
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
            f"`edits` of {likeness} texts",
            f"edits {kind} {likeness}",
            1,
            one_at_a_time(hf.edits, items, second),
            {"RapidFuzz": one_at_a_time(Levenshtein.editops, items, second)},
            lambda ours, theirs: close(list(map(len, ours)), list(map(len, theirs))),
            threads=(1,),
            calls=len(items),
        )


def cases() -> Iterator[Case]:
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
        "TF-IDF `nearest`, 30,000 titles",
        "tfidf nearest",
        10,
        lambda n: hf.nearest(titles, metric="tfidf_cosine", k=K, workers=n),
        {"sparse_dot_topn": lambda n: _tfidf_peer(titles, n)},
        None,
    )
