"""What each command finds."""

import io
import random
import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from rapidfuzz.distance import Levenshtein
from scipy.spatial.distance import cdist

import howfar as hf
from howfar.cli.app import app
from tests.cli.tables import table


@pytest.fixture
def shops(howfar):
    Path("left.csv").write_text("id,title,town\na,abcd,x\nb,abcx,x\nc,zzzz,x\nd,abcd,\n")
    Path("right.csv").write_text("id,name,town\n1,abcd,x\n2,xbcd,x\n3,zzzz,y\n")
    return lambda options: howfar(
        f"match left.csv right.csv --on title=name -m levenshtein {options}"
    )


def test_match(shops):
    def found(options):
        return table(shops(f"--max-distance 1 {options}"))[
            "left_id", "right_id", "score", "margin"
        ].rows()

    assert found("--by town") == [("a", "1", "0.0", "1.0"), ("b", "1", "1.0", "1.0")]
    assert found("--by town --one-to-one --keep-unmatched") == [
        ("a", "2", "1.0", "-1.0"),
        ("b", "1", "1.0", "1.0"),
        ("c", None, None, None),
        ("d", None, None, None),
    ]
    assert [a + b for a, b, *_ in found("--all-pairs")] == ["a1", "a2", "b1", "c3", "d1", "d2"]
    assert shops("").startswith(
        "left_id,left_title,left_town,right_id,right_name,right_town,score,margin,score_is\n"
    )


def test_drop_keeps_a_match_for_every_row_that_it_drops(howfar):
    invoices = [f"INV-{n:06}" for n in range(2000)]
    content, line = "\n".join(["code", *invoices]), "dedupe in.csv -m levenshtein --drop"
    assert "needs --min-similarity" in howfar(line, content, status=1)
    kept = table(howfar(f"{line} --max-distance 1"))["code"].to_list()
    assert all(min(Levenshtein.distance(code, other) for other in kept) <= 1 for code in invoices)
    assert f"{2000 - len(kept):,} dropped" in howfar.messages
    assert set(table(howfar("dedupe in.csv -m levenshtein --max-distance 1 --chain"))["group"]) == {
        "0"
    }


def test_dedupe_keeps_keys_blanks_and_the_users_columns_apart(howfar):
    content = "name,group\nann,x\nann,y\n,x\n,x\nn/a,x\nn/a,x\nAnn,x\n"
    found = table(howfar("dedupe in.csv --on name --by group --na n/a", content))
    assert found["group_"].to_list() == list("0123450")
    assert found["group"].to_list() == list("xyxxxxx")
    assert found["duplicate_of"].to_list() == [None] * 6 + ["0"]


def test_tune_measures_against_the_truth(shops, howfar):
    Path("truth.csv").write_text("left,right\na,1\nb,2\nc,3\n")
    line = "tune left.csv right.csv --on title=name --id id -m levenshtein"
    found = table(howfar(f"{line} --truth truth.csv --plot scores.png"))
    assert found.row(5) == ("levenshtein", "0.8", "3", *[str(2 / 3)] * 3, None)
    assert Path("scores.png").read_bytes().startswith(b"\x89PNG")
    assert table(howfar(line)).row(0)[2:5] == ("4", "abcx", "abcd")
    found = table(howfar("tune left.csv --on title --truth town -m levenshtein"))
    assert found.row(4)[3:5] == (
        str(1 / 3),
        str(1 / 3),
    )  # a, b and d are joined, and a, b and c are one


def test_outliers(howfar):
    rows = np.random.default_rng(0).normal(size=(30, 3))
    pl.DataFrame(rows).with_columns(name=pl.lit("x")).write_csv("in.csv")
    expected = cdist(rows, [rows.mean(axis=0)], "mahalanobis", VI=np.linalg.inv(np.cov(rows.T)))[
        :, 0
    ]
    assert_allclose(table(howfar("outliers in.csv"))["distance"].cast(float), expected)
    assert_allclose(
        table(howfar("outliers in.csv --top 2 --plot o.svg"))["distance"].cast(float),
        np.sort(expected)[:-3:-1],
    )
    assert "--pseudo-inverse" in howfar("outliers in.csv", "x,y\n1,2\n2,4\n3,6\n", status=1)


def test_a_folder_as_a_tree(howfar):
    Path("texts/deep").mkdir(parents=True)
    for name, seed in {"a": 0, "deep/b's": 1, "c": 0, ".hidden": 2}.items():
        Path("texts", name).write_bytes(random.Random(seed).randbytes(500))
    howfar("matrix texts -o tree.nwk --plot tree.pdf")
    assert re.fullmatch(
        r"\('deep/b''s':(0\.(49|5)\d*),\(a:0,c:0\):\1\);\n", Path("tree.nwk").read_text()
    )
    assert "is an input" in howfar("corpus texts -o texts/a", status=1)


def test_ratings(howfar):
    content = "user,film,stars\n" + "".join(
        f"{user},{film},{stars}\n"
        for user in range(3)
        for film, stars in (("10", 5), ("2", 1), ("007", 5), ("x", 1))
    )
    found = table(howfar("nearest in.csv --long film,user,stars -k 1 --similarity", content))
    assert found.drop("score_is").rows()[:2] == [
        ("10", "007", str(3 / 28)),
        ("2", "x", str(3 / 28)),
    ]


def test_clicks_are_compared_by_cosine(howfar):
    content = "page,user\na,1\na,2\na,2\nb,1\nb,3\nc,4\n"
    found = table(howfar("nearest in.csv --long page,user -k 1 --similarity", content))
    assert found.drop("score_is").rows()[:2] == [("a", "b", "0.5"), ("b", "a", "0.5")]


def test_compare(howfar):
    assert "levenshtein,3.0,0.5714" in howfar("compare kitten sitting")
    assert "hamming" not in howfar("compare kitten sitting")
    assert howfar("compare -3,0 0,4 -m euclidean").splitlines()[1].startswith("euclidean,5.0")
    assert howfar("compare in.csv in.csv", "abc").splitlines()[1:] == ["ncd,0.0,1.0"]
    assert "--as text" in howfar("compare in.csv in.cvs", status=1)


def test_corpus_and_related(howfar):
    Path("a.txt").write_text("New York is the Big Apple\nNew York to London\nLondon\n")
    howfar("corpus a.txt -o c.db")
    howfar("corpus in.csv --on body -o c.db --add", "id,body\n1,Paris\n")
    found = howfar("related 'big apple' Rome London 'New York' --corpus c.db")
    assert (
        found == "candidate,distance,hits,together\nNew York,0.5,2,1\nLondon,inf,2,0\nRome,,0,0\n"
    )
    assert "name one source" in howfar("related a b", status=1)


def test_help_has_examples_and_loads_nothing_heavy(howfar, python):
    for command in app.registered_commands:
        name = command.callback.__name__
        assert f"Example: howfar {name}" in howfar(f"{name} --help")
    assert (
        python(
            "-c",
            "import sys, howfar.cli.app; print({'numba', 'numpy', 'polars'} & set(sys.modules))",
        )
        == "set()"
    )
    assert len(howfar("dedupe in.csv --bogus", status=2).splitlines()) == 1


def test_labels_in_pictures_are_legible_and_only_text():
    labels = ["東京", "北京的街道", "$\\nonsense{$", "\x1b[2J", "한국"]
    distances = hf.pairwise([*labels[:4], None], metric="levenshtein")
    heat_map = hf.plot_matrix(distances, labels)
    for figure in (
        heat_map,
        hf.plot_outliers(range(5), labels),
        hf.plot_scores([0.5, np.nan], title=labels[2]),
    ):
        figure.savefig(io.BytesIO())  # a missing glyph would warn, which fails the test
    shown = {text.get_text() for text in heat_map.axes[1].get_xticklabels()}
    assert shown == {*labels, "\\x1b[2J"} - {"\x1b[2J"}
    with pytest.raises(ValueError, match="'한국' lacks"):
        hf.newick(distances, labels)


def test_long_codes_are_not_rounded_into_duplicates(howfar):
    content = "code\n110101199003070011\n110101199003070012\n"
    assert howfar("dedupe in.csv --drop --min-similarity 1", content) == content


def test_the_users_own_index_column_is_kept(howfar):
    found = howfar("nearest in.csv --on x", "index,x\na,0\nb,1\n")
    assert found == "left_index,right_index,score,score_is\na,b,1.0,distance\nb,a,1.0,distance\n"


@pytest.mark.parametrize("tags", [(["cat", "dog"], ["act", "god"]), ([12, 34], [13, 24])])
def test_lists_are_compared_by_their_members(howfar, tags):
    pl.DataFrame({"id": ["a", "b", "c"], "tags": [*tags, tags[0][::-1]]}).write_ndjson("in.jsonl")
    kept = howfar("dedupe in.jsonl --on tags -m jaccard --min-similarity 1 --drop")
    assert table(kept)["id"].to_list() == ["a", "b"]
    assert "0,0.0,1.0,0.0" in howfar("matrix in.jsonl --on tags -m jaccard")
    assert "--tokens words" in howfar("dedupe in.jsonl -m jaccard", status=1)


def test_repeated_options_add_up(howfar):
    rows = "name,city,a,b\nAcme,Rome,1,1\nBolt,Rome,1,1\nAcme,Rome,2,1\nAcme,Rome,1,1\n"
    found = howfar("dedupe in.csv --on name --on city --by a --by b --min-similarity 0.99", rows)
    assert table(found)["group"].to_list() == ["0", "1", "2", "0"]


def test_an_index_in_parquet_is_no_data(howfar):
    pd.DataFrame({"x": [1.0, 9, 1], "y": [1.0, 2, 1]}, [10, 200, 7]).to_parquet("in.parquet")
    found = table(howfar("dedupe in.parquet --max-distance 0"))
    assert found["duplicate_of"].to_list() == [None, None, "10"]


def test_what_is_ambiguous_is_asked_about(howfar):
    people = "Jane Doe,Paris\nJohn Smith,Rome\nJane Doe,Paris\n"
    assert "--no-header" in howfar("dedupe in.csv", people, status=1)
    phones = "name,phone\nAnn,5551234567\nBob,5551234568\n"
    assert "-m levenshtein" in howfar(
        "match in.csv in.csv --on phone --min-similarity 0.8", phones, status=1
    )


def test_a_heat_map_of_negative_distances_puts_the_closest_together():
    distances = hf.pairwise([[1, 2], [3, -4], [5, 5]], metric="inner_product")
    figure = hf.plot_matrix(distances, list("abc"))
    order = "".join(text.get_text() for text in figure.axes[1].get_xticklabels())
    assert order in ("bac", "bca", "acb", "cab")
