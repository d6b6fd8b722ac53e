"""`nearest`, `within` and `Index` on vectors, against FAISS and SciPy's k-d tree."""

from collections.abc import Iterator

import faiss
import numpy as np
from scipy.spatial import cKDTree

import howfar as hf
from benchmarks import embeddings, images, texts
from benchmarks.harness import Case, close
from howfar.search.choices import FILTERS, STRATEGIES, only

K = 10


def _flat(items: np.ndarray, name: str) -> faiss.Index:
    index = (faiss.IndexFlatL2 if name == "sqeuclidean" else faiss.IndexFlatIP)(items.shape[1])
    index.add(_for_faiss(items, name))
    return index


def _for_faiss(rows: np.ndarray, name: str) -> np.ndarray:
    rows = rows.astype(np.float32, copy=False)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True) if name == "cosine" else rows


def _many(
    kind: str, target: float, queries: np.ndarray, items: np.ndarray, name: str
) -> Iterator[Case]:
    similarity, size = name != "sqeuclidean", f"{len(items)}x{items.shape[1]}"
    yield Case(
        f"`nearest` of {kind} in float32",
        f"nearest {name} {kind} {len(queries)}x{size}",
        target,
        lambda n: hf.nearest(queries, items, name, k=K, similarity=similarity, workers=n).scores,
        {"FAISS": lambda n: _flat(items, name).search(_for_faiss(queries, name), K)[0]},
    )
    ours, theirs, few = hf.Index(items, name), _flat(items, name), queries[:40, None]
    yield Case(
        "`Index.nearest`, one vector among 18,000 to 200,000",
        f"Index {name} {kind} {size}",
        2,
        lambda n: [ours.nearest(query, K, similarity=similarity).scores for query in few],
        {"FAISS": lambda n: [theirs.search(_for_faiss(query, name), K)[0] for query in few]},
        threads=(1,),
        calls=len(few),
    )


def _few_dimensions(
    label: str, queries: np.ndarray, items: np.ndarray, radius: float
) -> Iterator[Case]:
    yield Case(
        "`nearest` and `within` in 2 or 3 dimensions",
        f"tree nearest {label}",
        0.8,
        lambda n: hf.nearest(queries, items, k=K, workers=n).scores,
        {"SciPy": lambda n: cKDTree(items).query(queries, K, workers=n)[0]},
    )
    yield Case(
        "`nearest` and `within` in 2 or 3 dimensions",
        f"tree within {label}",
        0.8,
        lambda n: len(hf.within(items, max_distance=radius, workers=n).left),
        {"SciPy": lambda n: len(cKDTree(items).query_pairs(radius, output_type="ndarray"))},
        close,
    )


def _in_vain() -> Iterator[Case]:
    """Searches that no filter can help, against the scan alone."""
    chance = np.random.default_rng(1)
    letters = ["".join(row) for row in chance.choice(list("ACGT"), (6000, 40))]
    searches = {
        "DNA": (letters, "levenshtein", {}),
        "DNA, with a threshold": (letters, "levenshtein", {"max_distance": 16}),
        "sets": (
            [set(row) for row in chance.integers(6000, size=(5000, 300)).tolist()],
            "jaccard",
            {},
        ),
        "bits": (hf.Bits(chance.integers(256, size=(20_000, 32), dtype=np.uint8)), "hamming", {}),
        "7 dimensions": (chance.random((20_000, 7), np.float32), "manhattan", {"k": 100}),
    }
    for label, (items, metric, options) in searches.items():

        def search(n: int, items=items, metric=metric, options=options) -> np.ndarray:
            return hf.nearest(items, metric=metric, workers=n, **options).scores

        def scan(n: int, search=search) -> np.ndarray:
            with only(*set(STRATEGIES) - set(FILTERS), forced=False):
                return search(n)

        yield Case(
            "Searches that no filter helps",
            f"in vain {label}",
            1 / 1.1,
            search,
            {"Our own scan": scan},
        )


def cases() -> Iterator[Case]:
    yield from _in_vain()
    chance = np.random.default_rng(0)
    for dimensions, count in ((16, 200_000), (100, 20_011), (500, 20_011)):
        noise = chance.standard_normal((count, dimensions), np.float32)
        yield from _many("noise", 1, noise[:2003], noise[2003:], "sqeuclidean")
    if images.FOLDER.exists():
        train, test = (images.load(part)[0].astype(np.float32) for part in ("train", "t10k"))
        yield from _many("images", 5, test, train, "cosine")
    if texts.DATA.exists():
        titles = embeddings.load()
        for name in ("sqeuclidean", "cosine"):
            yield from _many("embeddings", 2, titles[:5000], titles[5000:], name)
        factors = titles * chance.lognormal(0, 0.2, (len(titles), 1)).astype(np.float32)
        yield from _many("embeddings", 2, factors[:5000], factors[5000:], "inner_product")
    for dimensions, count, radius in ((2, 200_000, 0.003), (3, 50_000, 0.03)):
        points = chance.random((2 * count, dimensions))
        yield from _few_dimensions(f"uniform {dimensions}", points[:count], points[count:], radius)
        points = (
            points * 0.05 + chance.random((50, dimensions))[chance.integers(50, size=2 * count)]
        )
        yield from _few_dimensions(
            f"clusters {dimensions}", points[:5000], points[count:], radius / 4
        )
