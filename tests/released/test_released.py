"""What users stored with release 0.1.0 still opens, whole."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy.spatial.distance import cdist

import howfar as hf

HERE = Path(__file__).parent
POINTS = np.array([[170.0, 65], [182, 80], [165, 58], [175, 72], [160, 85]])
NAMES = ["Café Olé", "Hotel Central", "北京烤鸭店", "Central Hotel"]
ROWS = {"name": NAMES, "city": ["Lyon", None, "北京", "Lyon"]}


@pytest.fixture(scope="module")
def stored():
    return pickle.loads((HERE / "objects.pickle").read_bytes())


def test_the_corpus(tmp_path):
    corpus = hf.Corpus.open(shutil.copy(HERE / "corpus.db", tmp_path))
    assert [corpus.count(term) for term in ("new york", "北京大学", "C#", "C")] == [2, 1, 1, 0]
    corpus.add(["New York again"])
    assert (corpus.count("new york"), len(corpus)) == (3, 5)


def test_the_metrics(stored):
    assert len(stored["metrics"]) == 40
    assert all(metric == hf.metric(metric.name) for metric in stored["metrics"])
    for metric in stored["fitted"][:2]:
        expected = cdist(POINTS, POINTS, metric.name, **_statistics(metric.name))
        assert_allclose(hf.paired(POINTS, POINTS[::-1], metric), np.fliplr(expected).diagonal())
    assert stored["fitted"][2] == hf.TfidfCosine().fit(NAMES)
    record, fold, dice, osa = stored["others"]
    assert record == hf.Record(
        {"name": hf.Jaccard(tokens=hf.NGrams(2)), "city": "jaro"}, {"name": 2}
    )
    assert (fold([0], [4]), fold.symmetric, dice("a b", "b c"), osa("AB!", "ba")) == (
        8,
        True,
        0.5,
        1,
    )


def _statistics(name):
    if name == "seuclidean":
        return {"V": POINTS.var(0, ddof=1)}
    return {"VI": np.linalg.inv(np.cov(POINTS.T))}


def test_the_indexes(stored):
    bits = hf.Bits(np.uint8([[1], [3], [255]]))
    keys = None, None, [1, 2, 1, 2], None, None
    for index, items, by in zip(
        stored["indexes"], (POINTS, NAMES, NAMES, ROWS, bits), keys, strict=True
    ):
        expected = hf.nearest(items, items, index.metric, k=3, by=by and (by, by))
        assert_equal(tuple(index.nearest(items, k=3, by=by)), tuple(expected))


def test_the_results_sources_and_transformer(stored):
    distances = cdist(POINTS, POINTS)
    neighbors, pairs = stored["results"]
    assert_equal(neighbors.indices, distances.argsort()[:, 1:3])
    assert_allclose(pairs.to_sparse().toarray(), distances * (distances <= 10))
    wikipedia, corpus = stored["sources"]
    assert repr(wikipedia) == repr(hf.NGD(hf.Wikipedia("en")))
    assert corpus.count("new york") == 2
    graph = stored["transformer"].transform(POINTS)
    assert_equal(graph.data.reshape(5, 3), np.sort(cdist(POINTS, POINTS, "cityblock"))[:, :3])
