"""Packed bits, molecule fingerprints and sparse rows."""

import csv
from collections.abc import Iterator
from pathlib import Path

import faiss
import numkong
import numpy as np
from rdkit import Chem, DataStructs, RDConfig, RDLogger
from rdkit.Chem import rdFingerprintGenerator
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import pairwise_distances

import howfar as hf
from benchmarks import texts
from benchmarks.harness import Case

K = 10


def _lowest(matrix: np.ndarray) -> np.ndarray:
    return np.sort(np.partition(matrix, K - 1)[:, :K])


def _packed_bits(length: int, queries: int, count: int) -> Case:
    random = np.random.default_rng(length)
    a, b = (random.integers(256, size=(n, length // 8), dtype=np.uint8) for n in (queries, count))

    def with_faiss(n: int) -> np.ndarray:
        index = faiss.IndexBinaryFlat(length)
        index.add(b)
        return index.search(a, K)[0]

    def with_numkong(n: int) -> np.ndarray:
        return _lowest(np.asarray(numkong.cdist(a, b, "hamming", dtype="uint1", threads=n)))

    lopsided = queries < 10
    return Case(
        "`nearest` of 64 to 2,048 bits" + ", one query" * lopsided,
        f"nearest hamming {queries}x{count} of {length} bits",
        1 if lopsided else 2,
        lambda n: hf.nearest(hf.Bits(a), hf.Bits(b), "hamming", k=K, workers=n).scores,
        {"FAISS": with_faiss, "NumKong": with_numkong},
    )


def _molecules() -> Case:
    RDLogger.DisableLog("rdApp.*")
    with Path(RDConfig.RDDataDir, "NCI", "first_5K.smi").open() as file:
        molecules = [Chem.MolFromSmiles(row[0]) for row in csv.reader(file, delimiter="\t")]
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=2048)
    prints = [generator.GetFingerprint(molecule) for molecule in molecules if molecule]

    def ours(n: int) -> hf.Neighbors:
        bits = hf.Bits([DataStructs.BitVectToBinaryText(each) for each in prints])
        return hf.nearest(bits[:1000], bits, "tanimoto", k=K, similarity=True, workers=n)

    def agree(found: hf.Neighbors, rows: list[list[float]]) -> bool:
        best = np.argsort(-np.array(rows), kind="stable")[:, :K]
        scores = np.take_along_axis(np.array(rows), best, axis=1)
        return np.array_equal(found.indices, best) and np.array_equal(found.scores, scores)

    peers = {
        "RDKit": lambda n: [
            DataStructs.BulkTanimotoSimilarity(each, prints) for each in prints[:1000]
        ]
    }
    return Case(
        "`nearest` molecules",
        f"nearest tanimoto 1000x{len(prints)} molecules",
        1,
        ours,
        peers,
        agree,
    )


def _sparse_rows(name: str, kind: str, rows: sparse.csr_array) -> Case:
    a, b = rows[: rows.shape[0] // 2], rows[rows.shape[0] // 3 :]
    return Case(
        f"`pairwise` of sparse rows, {name}",
        f"pairwise {name} {kind} {a.shape[0]}x{b.shape[0]}",
        2,
        lambda n: hf.pairwise(a, b, name, workers=n),
        {"scikit-learn": lambda n: pairwise_distances(a, b, name, n_jobs=n)},
    )


def cases() -> Iterator[Case]:
    for length in (64, 256, 2048):
        yield _packed_bits(length, 1003, 50_021)
        yield _packed_bits(length, 1, 200_000)
    yield _molecules()
    random = np.random.default_rng(0)
    matrices = {
        "a million columns": sparse.random_array((3000, 10**6), density=5e-5, rng=random).tocsr()
    }
    if titles := texts.collections().get("titles"):
        trigrams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3))
        matrices["trigrams"] = trigrams.fit_transform(titles)
        matrices["words"] = TfidfVectorizer().fit_transform(titles)
    for kind, rows in matrices.items():
        for name in ("cosine", "euclidean", "manhattan"):
            yield _sparse_rows(name, kind, rows)
