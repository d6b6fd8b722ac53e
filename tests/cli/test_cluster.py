import io
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn.metrics import silhouette_samples

import howfar as hf
from howfar.clustering.maps import map_of
from howfar.plots.maps import plot_map
from howfar.runtime.threads import Run
from tests.clustering.test_spanning_tree import blobs

POINTS = "name,x\na,0\nb,1\nc,3\nfar,900\nd,50\ne,52\nf,53\nblank,\n"


def table(text):
    return pl.read_csv(io.StringIO(text))


def test_rows_get_their_cluster_its_name_and_their_silhouette(howfar):
    found = table(howfar("cluster in.csv --id name --min-cluster-size 3", POINTS))
    assert found["cluster"].to_list() == [0, 0, 0, -1, 1, 1, 1, -1]
    assert found["cluster_name"].to_list() == [*"bbb", None, *"eee", None]
    kept = found.drop_nulls()
    assert_allclose(kept["silhouette"], silhouette_samples(kept[["x"]], kept["cluster"]))
    assert "2 clusters, and 2 rows in none" in howfar.messages


def test_k_medoids_on_texts(howfar):
    words = "word\ncat\ncart\ncarts\nbird\nbard\nbirds\n"
    found = table(howfar("cluster in.csv -k 2 -m levenshtein", words))
    assert found["cluster_name"].to_list() == ["cart"] * 3 + ["bird"] * 3


def test_a_folder(howfar):
    Path("texts").mkdir()
    for n, line in enumerate(["the quick brown fox ", "日本語の文章です。"] * 3):
        Path("texts", f"{n}.txt").write_text(line * 20 + str(n), "utf-8")
    assert table(howfar("cluster texts -k 2 --plot map.svg"))["cluster"].n_unique() == 2
    assert Path("map.svg").stat().st_size


@pytest.mark.parametrize(
    ("options", "content", "clusters"),
    [
        ("", POINTS, {-1}),
        ("-k 1", POINTS, {-1, 0}),
        ("-k 8", POINTS, set(range(8))),
        ("-k 1", "name,x\na,1\n", {0}),
        ("-k 2", "name,x\na,1\nb,1\nc,1\n", {0, 1}),
        ("--min-cluster-size 2", "name,x\na,\nb,\n", {-1}),
    ],
)
def test_odd_results_have_a_picture_too(howfar, options, content, clusters):
    found = table(
        howfar(f"cluster in.csv --id name -m euclidean --plot map.png {options}", content)
    )
    assert set(found["cluster"]) == clusters
    assert Path("map.png").stat().st_size


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-k 9", "k is 9, but there are only 8 items"),
        ("--min-cluster-size 9", "--min-cluster-size is 9, but there are only 8"),
        ("-k 2 --min-samples 2", "-k goes with neither"),
        ("--seed 1", "--seed needs -k"),
        ("-m kl_divergence", "needs a symmetric metric"),
        ("--plot map.doc", "must end in one of .png"),
    ],
)
def test_mistakes(howfar, options, message):
    assert message in howfar(f"cluster in.csv --id name {options}", POINTS, status=1)


def chart_of(points, k):
    labels, medoids, _ = hf.kmedoids(points, k=k)
    comparison = hf.Euclidean().compare(points, None, False)
    return map_of(comparison, labels, medoids, hf.silhouette(points, labels), Run())


def test_a_flat_map_is_to_scale():
    points = blobs(300, 2)
    places = chart_of(points, 5).places
    ratios = pdist(np.c_[places.real, places.imag]) / pdist(points)
    assert_allclose(ratios, ratios[0], rtol=1e-6)


@pytest.mark.parametrize(("count", "k"), [(50, 6), (3000, 45)])
def test_discs_and_names_do_not_overlap(count, k):
    chart = chart_of(blobs(count, 30), k)
    assert not chart.is_to_scale
    assert pdist(np.c_[chart.places.real, chart.places.imag]).min() > 0.99
    figure = plot_map(chart, [f"$row {n}^$" for n in range(count)])
    figure.draw_without_rendering()
    boxes = [name.get_window_extent() for name in figure.axes[0].texts]
    assert len(boxes) >= 30
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_series_without_labels_go_by_their_numbers(howfar):
    series = "a,b,c\n1,2,2\n1,2,\n1,2,5\n"
    matrix = pl.read_csv(io.StringIO(howfar("matrix in.csv -m frechet", series)))
    assert matrix.rows() == [(0, 0, 0, 3), (1, 0, 0, 3), (2, 3, 3, 0)]
    clusters = pl.read_csv(io.StringIO(howfar("cluster in.csv -m frechet -k 2")))
    assert clusters["cluster_name"].to_list() == [0, 0, 2]


def test_a_long_text_is_cut_short_as_a_name(howfar):
    content = f"text\n{'ab' * 200}\n{'cd' * 50}\n"
    found = table(howfar("cluster in.csv --on text -k 2", content))
    assert found["cluster_name"].to_list() == ["ab" * 49 + "a…", "cd" * 50]
