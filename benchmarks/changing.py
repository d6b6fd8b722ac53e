"""An `Index` that changes between its searches, or is searched among some of its items."""

import sys
from collections.abc import Iterator
from itertools import count, cycle

import faiss
import numpy as np

import howfar as hf
from benchmarks import embeddings, texts
from benchmarks.harness import Case

COUNT, K = 150_000, 10


def cases() -> Iterator[Case]:
    if not texts.DATA.exists():
        print("changing: skipped; see docs/performance.md for the data", file=sys.stderr)
        return
    items, later = np.split(embeddings.load(COUNT + 1000), [COUNT])
    index, flat = hf.Index(items, "cosine"), faiss.IndexFlatIP(items.shape[1])
    flat.add(items)
    query, own, theirs = later[:1], cycle(later[:, None]), cycle(later[:, None])

    def search(threads: int, among: np.ndarray | None = None) -> np.ndarray:
        return index.nearest(query, K, similarity=True, among=among, workers=threads).scores

    search(1)  # builds the filter
    for share in (0.001, 0.01, 0.05, 0.5):
        mask = np.random.default_rng(0).random(COUNT) < share
        yield Case(
            "`Index.nearest` with `among=` 0.1% to half of 150,000",
            f"among {share}",
            1,
            lambda n, mask=mask: search(n, mask),
            {"Our own, among all": search},
            None,
        )
    yield Case(
        "`Index.add`, then a search",
        "add and search",
        3,
        lambda n: (index.add(next(own)), search(n))[1],
        {"FAISS": lambda n: (flat.add(next(theirs)), flat.search(query, K))[1][0]},
    )
    removed = count()
    yield Case(
        "`Index.remove`, then a search",
        "remove and search",
        3,
        lambda n: (index.remove(next(removed)), search(n))[1],
        {"FAISS": lambda n: (flat.remove_ids(np.zeros(1, int)), flat.search(query, K))[1][0]},
        None,
    )
