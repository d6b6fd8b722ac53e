"""The operations on a real Dask cluster of two processes, on loopback."""

import os
from collections import Counter

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_equal
from scipy import sparse

import howfar as hf
from tests.operations.test_searches import keys_for
from tests.reference import threshold_on_a_score
from tests.specimens import CORPUS, SPECIMENS

# One of each shape.
SHAPES = [
    "manhattan",
    "euclidean",
    "cosine",
    "mahalanobis",
    "fold",
    "levenshtein",
    "dtw-6",
    "smith_waterman-2-3",
    "gower-[1, 2, 0.5",
    "wasserstein",
    "hausdorff",
    "token_set",
    "tversky-0.9-0",
    "yule",
    "tfidf_cosine",
    "adjusted_cosine",
    "ncd",
]
pytestmark = [
    pytest.mark.xdist_group("cluster"),
    pytest.mark.filterwarnings("ignore::ResourceWarning"),
]


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def searches(left, right, metric, threshold, by=(None, None), **engine):
    limit, both = {"max_distance": threshold, **engine}, None if by[0] is None else by
    found = [
        hf.nearest(left, right, metric, by=both, **engine),
        hf.nearest(right, metric=metric, k=40, similarity=True, by=by[1], **engine),
        hf.within(left, right, metric, by=both, **limit),
        hf.within(right, metric=metric, by=by[1], **limit),
        *(
            hf.match(left, right, metric, one_to_one=unique, by=both, **limit)
            for unique in (False, True)
        ),
    ]
    groups = [
        hf.groups(right, metric, linkage=how, by=by[1], **limit) for how in ("single", "leader")
    ]
    return [*map(tuple, found), *groups]


def check_everything(left, right, metric, client, **options):
    for items in (right, None):
        expected = hf.pairwise(left, items, metric)
        assert_equal(hf.pairwise(left, items, metric, engine=client), expected, strict=True)
    threshold = threshold_on_a_score(hf.pairwise(left, right, metric))
    assert_equal(
        searches(left, right, metric, threshold, engine=client, **options),
        searches(left, right, metric, threshold, **options),
    )


@pytest.mark.parametrize(
    "specimen", [each for each in SPECIMENS if str(each) in SHAPES or each.name == "ngd"], ids=str
)
@pytest.mark.slow
def test_results_equal_the_local_ones(client, specimen):
    left, right = specimen.items(150, seed=1), specimen.items(170, seed=2)
    unfitted = specimen.metric_for(right) if specimen.parameters else specimen.name
    check_everything(left, right, unfitted, client)


@pytest.mark.slow
def test_other_inputs_and_keys(client):
    rows = np.random.default_rng(0).integers(3, size=(60, 8), dtype=np.uint8)
    table = pd.DataFrame({"a": rows[:, 0], "b": rows[:, 1].astype(str)})
    check_everything(hf.Bits(rows[:20]), hf.Bits(rows), "hamming", client)
    check_everything(sparse.coo_array(rows[:20]), sparse.csc_array(rows), "cosine", client)
    check_everything(table[:20], table, hf.Record({"a": "manhattan", "b": "jaro"}), client)
    check_everything(
        rows[:20],
        rows,
        lambda a, b: float(abs(int(a[0]) - int(b[0]))),
        client,
        by=(keys_for(20, 1), keys_for(60, 2)),
    )
    assert_equal(
        hf.pairwise(rows, condensed=True, engine=client), hf.pairwise(rows, condensed=True)
    )
    assert_equal(searches([], ["a"], "jaro", 1, engine=client), searches([], ["a"], "jaro", 1))


def test_counts_are_fetched_once_and_here(client):
    asked, terms = [], ["red", "big", "apple", "tree", "none"]
    metric = hf.NGD(lambda terms: asked.append(terms) or CORPUS.count(*terms), total=300)
    assert_equal(
        tuple(hf.nearest(terms, metric=metric, engine=client)),
        tuple(hf.nearest(terms, metric=hf.NGD(CORPUS))),
    )
    assert set(Counter(asked).values()) == {1}


def test_a_dask_frames_key_column_is_not_compared(client):
    frame = pd.DataFrame({"x": [1, 0, 2, 1], "y": [0, 1, 0, 0], "shop": [900, 900, 900, 5]})
    found = hf.groups(
        dd.from_pandas(frame, 2), "cosine", min_similarity=0.99, by="shop", engine=client
    )
    assert found.tolist() == [0, 1, 0, 2]


@pytest.mark.slow
def test_dask_collections_stay_on_the_workers(client):
    rows, here = np.random.default_rng(0).random((300, 6), np.float32), os.getpid()

    def on_a_worker(block):
        assert os.getpid() != here or not len(block)
        return block

    array = da.from_array(rows, (70, 4)).map_blocks(on_a_worker, meta=rows[:0, :0])
    frame = dd.from_pandas(pd.DataFrame(rows, columns=list("abcdef")), 4)
    for data in (array, frame):
        lazy = hf.pairwise(data, metric="seuclidean", engine=client)
        assert isinstance(lazy, da.Array)
        assert_allclose(
            lazy.compute(scheduler=client),
            hf.pairwise(rows, metric="seuclidean"),
            2e-4,
            strict=True,
        )
        assert_equal(
            searches(data, data, "seuclidean", 1.2, engine=client),
            searches(rows, rows, "seuclidean", 1.2),
        )


@pytest.mark.parametrize("on_cluster", [False, True])
@pytest.mark.parametrize("form", ["frame", "values", "delayed"])
def test_lazy_inputs_are_computed_once(client, tmp_path, form, on_cluster):
    table = pd.DataFrame(np.random.default_rng(0).random((40, 3)), columns=list("abc"))
    table["shop"] = np.arange(40) % 2

    def noted(part):
        (tmp_path / os.urandom(8).hex()).touch()
        return part

    frame = dd.from_pandas(table, 4).map_partitions(noted, meta=table[:0])
    lazy = {"frame": frame, "values": frame.values, "delayed": dask.delayed(noted)(table)}[form]
    options = {"metric": "seuclidean", "by": None if form == "values" else "shop"}
    found = hf.nearest(lazy, engine=client if on_cluster else "cpu", **options)
    assert_equal(found.indices, hf.nearest(table, **options).indices)
    assert len(list(tmp_path.iterdir())) == (1 if form == "delayed" else 4)


def test_the_command_takes_a_scheduler(client, python, tmp_path):
    (tmp_path / "in.txt").write_text("apple\npear\napple\n")
    found = python(
        "-m", "howfar", "dedupe", tmp_path / "in.txt", "--scheduler", client.scheduler.address
    )
    assert found.splitlines()[-1] == "apple,0,0,1.0"


@pytest.mark.slow
def test_the_answer_is_whole_when_a_worker_is_killed(client):
    rows, killed = np.random.default_rng(0).random((12_000, 60)), []
    victim = next(iter(client.run(os.getpid).values()))

    def kill(done, total):
        if not killed:
            killed.append(done / total)
            psutil.Process(victim).kill()

    found = hf.nearest(rows, rows, "canberra", engine=client, progress=kill)
    assert killed[0] < 0.5
    assert_equal(tuple(found), tuple(hf.nearest(rows, rows, "canberra")))
