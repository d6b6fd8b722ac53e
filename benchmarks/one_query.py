"""One query against an `Index` of each type, beside FAISS's and USearch's exact searches."""

import sys
from collections.abc import Iterator
from typing import Any

import faiss
import numpy as np
import usearch.index
from ml_dtypes import bfloat16

import howfar as hf
from benchmarks import embeddings, texts
from benchmarks.harness import Case

K, QUERIES = 10, 20
_QUANTIZERS = {
    "float16": "SQfp16",
    "bfloat16": "SQbf16",
    "int8": "SQ8_direct_signed",
    "uint8": "SQ8_direct",
}
_SCALARS = {"float32": "f32", "float16": "f16", "bfloat16": "bf16", "int8": "i8", "uint8": "u8"}
_METRICS = {
    "sqeuclidean": (faiss.METRIC_L2, "l2sq"),
    "inner_product": (faiss.METRIC_INNER_PRODUCT, "ip"),
}


def _as_type(rows: np.ndarray, dtype: Any) -> np.ndarray:
    if np.dtype(dtype).itemsize > 1:
        return rows.astype(dtype)
    return (np.round(rows * 500).clip(-127, 127) + 128 * (dtype is np.uint8)).astype(dtype)


def _case(rows: np.ndarray, name: str) -> Case:
    kind, (faiss_metric, usearch_metric) = rows.dtype.name, _METRICS[name]
    queries, items = rows[:QUERIES, None], rows[QUERIES:]
    index, floats = hf.Index(items, name), queries.astype(np.float32)
    options = {"similarity": name == "inner_product"}
    peers, raw = {}, rows.view(np.uint16) if kind == "bfloat16" else rows
    for recipe in filter(None, ["Flat", _QUANTIZERS.get(kind)]):
        flat = faiss.index_factory(items.shape[1], recipe, faiss_metric)
        flat.add(items.astype(np.float32))
        peers[f"FAISS: {recipe}"] = lambda n, flat=flat: [flat.search(q, K)[0] for q in floats]

    def by_usearch(threads: int) -> list[np.ndarray]:
        how = {"exact": True, "threads": threads, "dtype": _SCALARS[kind]}
        found = [
            usearch.index.search(raw[QUERIES:], q, K, usearch_metric, **how) for q in raw[:QUERIES]
        ]
        return [1 - each.distances if options["similarity"] else each.distances for each in found]

    return Case(
        f"`Index.nearest` in five types, {'up to 1,000' if len(items) <= 1000 else 'from 10,000'}",
        f"one query {name} {kind} {len(items)}",
        2,
        lambda n: [index.nearest(q, K, workers=n, **options).scores for q in queries],
        peers | {"USearch": by_usearch},
        lambda ours, theirs: np.allclose(np.ravel(ours), np.ravel(theirs), 1e-2, 1e-2),
        calls=QUERIES,
    )


def cases() -> Iterator[Case]:
    if not texts.DATA.exists():
        print("one_query: skipped; see docs/performance.md for the data", file=sys.stderr)
        return
    for count in (100, 1000, 10_000, 150_000):
        rows = embeddings.load(count + QUERIES)
        for dtype in (np.float32, np.float16, bfloat16, np.int8, np.uint8):
            for name in _METRICS:
                yield _case(_as_type(rows, dtype), name)
