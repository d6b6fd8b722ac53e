"""Any input, through any entry point, gives a result or a plain error.

`make fuzz` makes a long run of it, with every access checked.
"""

import os
import random
from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import howfar as hf
from howfar.compat.rapidfuzz import fuzz, process
from howfar.compat.scipy import cdist
from howfar.compat.sklearn import NeighborsTransformer, pairwise_distances
from tests.specimens import CORPUS

ROUNDS = int(os.environ.get("HOWFAR_ROUNDS", 1500))
GRID = np.arange(24.0).reshape(6, 4) % 5


def read_only(array):
    array.flags.writeable = False
    return array


def malformed(**parts):
    matrix = sparse.csr_array(GRID)
    vars(matrix).update({name: np.array(part, np.int32) for name, part in parts.items()})
    return matrix


# fmt: off
INPUTS = [
    None, 7, "text", b"bytes", {}, [], [[]], [None], [[None]], [[1, 2], [3]], [object()], range(4),
    [date.today()], GRID, GRID[:1], GRID[:, :2], GRID[::-2, ::-1], GRID.T, GRID[:0], GRID[:, :0],
    GRID[0], GRID[None], GRID > 1,
    *(GRID.astype(kind) for kind in (">f8", ">i2", object, complex, str, np.longdouble, "m8[s]")),
    read_only(GRID.copy()), np.broadcast_to(1.0, (5, 4)),
    np.frombuffer(bytes(193), offset=1).reshape(6, 4),
    GRID * 4e307, GRID * 5e-324, np.where(GRID > 2, np.inf, np.nan), np.ma.masked_less(GRID, 1),
    sparse.coo_array(GRID), sparse.csr_array((3, 4)), sparse.csr_array((0, 4)),
    sparse.lil_matrix(GRID > 1), malformed(indices=[99] * 19), malformed(indices=[-1] * 19),
    malformed(indptr=[0, 9, 3, 3, 3, 3, 19]),
    pd.DataFrame(GRID), pl.DataFrame(GRID), pl.DataFrame({"a": ["x", None]}),
    pd.Series(["a", pd.NA]), ["", "a b", "a b", None], ["\ud800", "\0", "\U0010ffff" * 70],
    ["a", b"a"], [b"", b"\xff"], [{1}, set()], [["a"], ("b", 1)],
    hf.Bits(GRID.astype(np.uint8)), hf.Bits(np.zeros((0, 4), np.uint8)), hf.Bits(b"x"),
    {"a": ["x", "y"]}, [{"a": "x"}, {}], GRID.astype(np.float16), GRID.astype(np.int8),
    GRID.reshape(3, 4, 2), [[1.0], [], [2, 3, np.inf]], ["ACDE", "WY", "ACDE" * 70],
    pl.DataFrame({"a": ["x y", "x y", "", "z"], "b": [1.5, None, np.inf, 0], "c": [[1]] * 4}),
    pd.DataFrame({"a": pd.Categorical(["x", None]), "b": [date.min, date.max]}),
]
METRICS = [
    "euclidean", "cosine", "mahalanobis", "haversine", "kl_divergence", "spearman", "hamming",
    "levenshtein", "token_set", "jaccard", "yule", "tfidf_cosine", "adjusted_cosine", "ncd",
    hf.NGD(CORPUS), hf.Record({"a": "jaro"}), "inner_product", "exact", "wratio", "dtw",
    "hausdorff", "wasserstein", "gower", hf.WeightedEdit(1, 2, 3),
    hf.SmithWaterman(matrix="BLOSUM62"),
]
# fmt: on


def stored(items, more, metric):
    index = hf.Index(items, metric)
    index.remove(index.add(more)[:1])
    index.save("fuzzed.index")
    return hf.Index.open("fuzzed.index").within(more, max_distance=1, among=[0])


CALLS = [
    lambda a, b, metric: hf.distance(a, b, metric),
    lambda a, b, metric: hf.paired(a, b, metric),
    lambda a, b, metric: hf.pairwise(a, b, metric),
    lambda a, b, metric: hf.nearest(a, b, metric, k=2),
    lambda a, b, metric: hf.within(a, metric=metric, max_distance=1, by=b),
    lambda a, b, metric: hf.groups(a, metric, min_similarity=0.5),
    lambda a, b, metric: hf.groups(a, metric, max_distance=1, linkage="leader", by=b),
    lambda a, b, metric: hf.match(a, b, metric, one_to_one=True),
    lambda a, b, metric: hf.Index(b, metric).nearest(a),
    lambda a, b, metric: cdist(a, b, metric),
    stored,
    lambda a, b, metric: hf.groups(a, metric, max_distance=1, linkage="average"),
    lambda a, b, metric: hf.explain(hf.nearest, a, b, metric),
    lambda a, b, metric: hf.hdbscan(a, metric, min_cluster_size=2),
    lambda a, b, metric: hf.kmedoids(a, metric, k=2),
    lambda a, b, metric: hf.silhouette(a, b, metric),
    lambda a, b, metric: hf.edits(a, b, metric),
    lambda a, b, metric: hf.find(a, b, 1),
    lambda a, b, metric: hf.dedupe(a).merged(),
    lambda a, b, metric: hf.link(a, b).to_frame(),
    lambda a, b, metric: pairwise_distances(a, b, metric),
    lambda a, b, metric: NeighborsTransformer(metric, connected=True).fit_transform(a),
    lambda a, b, metric: process.extract(a, b, scorer=fuzz.ratio),
    lambda a, b, metric: process.cdist(a, b, scorer=fuzz.WRatio),
]


@pytest.mark.parametrize("way", ["small_tiles", "filters", None])
@pytest.mark.slow
def test_nothing_worse_than_a_plain_error(way, request, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    if way:
        request.getfixturevalue(way)
    chance, results, faults = random.Random(str(way)), 0, {}
    for _ in range(ROUNDS):
        a, b, metric, call = (
            chance.randrange(len(each)) for each in (INPUTS, INPUTS, METRICS, CALLS)
        )
        b = chance.choice([a, b])
        try:
            with suppress(ValueError, TypeError):
                CALLS[call](INPUTS[a], INPUTS[b], METRICS[metric])
                results += 1
        except Exception as error:
            faults.setdefault(repr(error)[:150], (call, METRICS[metric], a, b))
    assert not faults, "\n".join(f"{error} from {place}" for error, place in faults.items())
    assert results > ROUNDS / 20
