"""Exact groups of alike documents, against rensa's approximate ones."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rensa import RMinHash, RMinHashLSH
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import howfar as hf
from benchmarks import harness, texts
from benchmarks.harness import Case, Elsewhere, Figure, Result

COUNT, THRESHOLD, HASHES = 100_000, 0.8, 128


def _shingles(text: str) -> list[str]:
    words = text.lower().split()
    return list(map(" ".join, zip(words, words[1:], words[2:], strict=False)))


def _peer(shingles: list[list[str]]) -> np.ndarray:
    hashes = RMinHash.from_token_sets(shingles, HASHES, 0)
    index = RMinHashLSH(THRESHOLD, HASHES, 16)
    index.insert_many(hashes)
    pairs = [
        (i, j)
        for i, others in enumerate(index.query_all(hashes))
        for j in others
        if i < j and hashes[i].jaccard(hashes[j]) >= THRESHOLD
    ]
    graph = coo_array((np.ones(len(pairs)), tuple(np.transpose(pairs))), (len(hashes),) * 2)
    return connected_components(graph, directed=False)[1]


def _groups(source: str, target: float, threads: int) -> Result:
    documents, metric = texts.documents(COUNT), hf.Jaccard(tokens=hf.Words(n=3, clean=True))
    items = documents if source == "text" else list(map(_shingles, documents))
    case = Case(
        f"Jaccard `groups` of 100,000 documents, from their {source}",
        f"documents from {source}",
        target,
        lambda n: hf.groups(items, metric, min_similarity=THRESHOLD, workers=n),
        {"rensa": lambda n: _peer(list(map(_shingles, items)) if source == "text" else items)},
        lambda ours, theirs: abs(len(set(ours)) - len(set(theirs))) < COUNT / 50,
    )
    return harness.run(case, threads)


def _folder(threads: int) -> Figure:
    with tempfile.TemporaryDirectory() as folder:
        for n, text in enumerate(texts.documents(COUNT)):
            Path(folder, f"{n}.txt").write_text(text)
        command = [sys.executable, "-m", "howfar", "dedupe", folder, "--workers", str(threads)]
        for _ in range(2):
            start = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
    seconds = time.perf_counter() - start
    label = f"`howfar dedupe` of a folder of {COUNT:,} documents, `--workers {threads}`"
    return Figure(label, f"{seconds:.1f} s")


def cases() -> Iterator[Elsewhere]:
    yield Elsewhere("documents from shingles", _groups, ("shingles", 1))
    yield Elsewhere("documents from text", _groups, ("text", 2))
    yield Elsewhere("dedupe of a folder", _folder, ())
