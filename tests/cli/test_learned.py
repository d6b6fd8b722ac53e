"""`dedupe`, `match` and `tune` without a metric or a threshold, and the options for columns."""

from pathlib import Path

import polars as pl
import pytest

from benchmarks.people import people
from tests.cli.tables import rows_of, table

CUSTOMERS = """id,name,born,street,phone
a,Peter Jones,1980-02-17,7 Elm Road,
b,Ann Walker,1971-03-09,4 Mill Lane,01904 555218
c,Peter Jones,1980-02-17,,01482 555760
d,Omar Haddad,1990-11-23,220 Canal Street,0113 5550977
e,Petr Jones,1980-02-17,7 Elm Road,N/A
f,Omar Hadad,1990-11-28,22 Canal St,0113 5550977
"""


def test_groups_with_their_evidence(howfar):
    found = table(howfar("dedupe in.csv --id id --explain", CUSTOMERS))
    assert found["duplicate_of"].to_list() == [None, None, "a", None, "a", "d"]
    assert found["evidence_street"][2] == "0.0"
    assert float(found["evidence_born"][2]) > 0.2
    assert "evidence: " in howfar.messages
    again = table(howfar("dedupe in.csv --id id", found.write_csv()))
    assert again["score_"].to_list() == found["score"].to_list()
    assert table(howfar("dedupe in.csv --id id --min-probability 1"))["duplicate_of_"].count() == 0


def test_merging_loses_no_value(howfar):
    found = table(howfar("dedupe in.csv --id id --merge", CUSTOMERS))
    assert found.row(0) == (
        "a",
        "Peter Jones",
        "1980-02-17",
        "7 Elm Road",
        "01482 555760",
        "0",
        "a;c;e",
    )
    assert found["members"].to_list()[1:] == ["b", "d;f"]
    by_metric = howfar("dedupe in.csv --id id --on name --merge -m levenshtein --max-distance 1")
    assert table(by_metric).equals(found)


def test_one_column_gives_canonical_forms(howfar):
    found = table(howfar("dedupe in.csv --header --merge", "firm\nI.B.M.\nIBM\nZenith\nIBM\nibm\n"))
    assert found.select("firm", "canonical", "rows").rows() == [
        ("I.B.M.", "IBM", "1"),
        ("IBM", "IBM", "2"),
        ("Zenith", "Zenith", "1"),
        ("ibm", "IBM", "1"),
    ]


@pytest.mark.parametrize("label", ["--id id", "--on name,born,street,phone"])
def test_a_review_comes_back_as_decisions(howfar, label):
    howfar(f"dedupe in.csv {label} --review r.csv --min-probability 1", CUSTOMERS)
    review = table(Path("r.csv").read_text())
    assert review["same"].count() == 0 < len(review)
    no = pl.when(left_id="d", right_id="f").then(pl.lit(" No"))
    review.with_columns(same=no).write_csv("r.csv", separator=";")
    found = table(howfar(f"dedupe in.csv {label} --decisions r.csv"))
    assert found["duplicate_of"].is_null().to_list()[4:] == [False, True]
    assert "has answers" in howfar(f"dedupe in.csv {label} --review r.csv", status=1)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,b,yes\nb,d,yes\na,d,no", "contradict each other: rows a and d"),
        ("a,z,yes", "no row with the id 'z'"),
        ("a,b,perhaps", "not 'perhaps'"),
    ],
)
def test_bad_decisions_are_named(howfar, rows, message):
    Path("r.csv").write_text(f"left_id,right_id,same\n{rows}\n")
    assert message in howfar("dedupe in.csv --id id --decisions r.csv", CUSTOMERS, status=1)


def test_matches_obey_decisions(howfar):
    header, *rows = CUSTOMERS.splitlines()
    Path("left.csv").write_text("\n".join([header, *rows[4:], rows[1]]))
    job = "match left.csv in.csv --id id --keep-unmatched --explain --review r.xlsx"
    found = table(howfar(job, "\n".join([header, rows[0], rows[3]])))
    assert found["right_id"].to_list() == ["a", "d", None]
    assert found["score_is"][0] == "probability"
    assert found["evidence_name"].count() == 2
    Path("r.csv").write_text("left_id,right_id,same\nb,a,yes\nf,d,no\n")
    found = table(howfar(f"{job} --decisions r.csv --one-to-one"))
    assert found["right_id"].to_list() == [None, None, "a"]


@pytest.mark.parametrize("label", ["--id id", ""])
@pytest.mark.parametrize("start", [0, 5, 400])
def test_earlier_rows_keep_their_groups(howfar, label, start):
    """The file has all earlier rows, all but a few, or none."""
    everyone = people(440, seed=1).with_row_index("id")
    rows = everyone.drop("person") if label else everyone.drop("person", "id")
    howfar(f"dedupe in.csv {label} -o old.parquet", rows[:400].write_csv())
    found = table(howfar(f"dedupe in.csv {label} --previous old.parquet", rows[start:].write_csv()))
    assert found["email"].fill_null("").to_list() == rows["email"].to_list()
    groups = found["group"].cast(int)
    assert groups[:-40].to_list() == pl.read_parquet("old.parquet")["group"].to_list()
    both = pl.DataFrame([everyone["person"], groups])
    assert both.n_unique() <= min(groups.n_unique(), both["person"].n_unique()) + 2


@pytest.mark.parametrize("option", ["--explain", "--min-probability 0.9", "--previous in.csv"])
def test_options_of_the_learned_job_go_with_no_metric(howfar, option):
    message = howfar(f"dedupe in.csv -m jaro {option}", CUSTOMERS, status=1)
    assert f"{option.split()[0]} goes with no metric" in message


def test_a_metric_a_weight_and_a_threshold_for_each_column(howfar):
    job = "match in.csv in.csv --id id --on name,born --all-pairs --min-similarity 0.6"
    job += " --column-metric name=levenshtein,born=exact --column-weight name=3"

    def scores(more=""):
        found = table(howfar(f"{job} {more}", CUSTOMERS)).filter(
            pl.col("left_id") < pl.col("right_id")
        )
        return {a + b: float(s) for a, b, s in found.select("left_id", "right_id", "score").rows()}

    typo = (3 * 10 / 11 + 1) / 4
    assert scores() == pytest.approx({"ac": 1, "ae": typo, "ce": typo, "df": 3 * 10 / 11 / 4})
    assert list(scores("--column-min born=1")) == ["ac", "ae", "ce"]
    assert "not compared" in howfar(f"{job} --column-min street=1", status=1)


def test_tune_reports_what_the_real_runs_give(howfar):
    content = people(300, repeated=0.6, seed=2).select("person", "surname", "street").write_csv()
    rows = table(howfar("tune in.csv --on surname,street --truth person", content))
    for row in rows.gather_every(6).iter_rows(named=True):
        options = f"-m {row['metric']} --min-similarity {row['min_similarity']}"
        if row["metric"] == "learned":
            options = f"--min-probability {row['min_probability']}"
        found = table(howfar(f"dedupe in.csv --on surname,street {options}"))
        both, ours, true = (
            sum(n * (n - 1) for n in found.group_by(by).len()["len"])
            for by in (["group", "person"], "group", "person")
        )
        assert float(row["f1"]) == pytest.approx(2 * both / (ours + true))
    howfar("tune in.csv --on surname,street")
    assert "start with no metric and no threshold" in howfar.messages
    howfar("tune in.csv --on surname,street -m levenshtein")
    assert "start with -m levenshtein --min-similarity 0." in howfar.messages


def test_rows_that_are_not_the_earlier_ones_are_refused(howfar):
    howfar("dedupe in.csv --id id -o old.csv", CUSTOMERS)
    job = "dedupe in.csv --id id --previous old.csv"
    assert "quite another row" in howfar(job, "id,name,born,street,phone\na,Zed,2001,Quay,1\n", 1)
    assert "lacks the column 'phone'" in howfar(job, "id,name,born,street\nz,Zed,2001,Quay\n", 1)
    howfar("dedupe in.csv --review r.csv", CUSTOMERS)
    table(Path("r.csv").read_text()).with_columns(same=pl.lit("no")).write_csv("r.csv")
    moved = table(CUSTOMERS).reverse().write_csv()
    assert "shows another row" in howfar("dedupe in.csv --decisions r.csv", moved, 1)


def test_a_yes_goes_before_a_key_and_a_value_before_a_dash(howfar):
    Path("r.csv").write_text("left_id,right_id,same\na,c,yes\n")
    content = (
        "id,name,zip,phone\na,Acme Trading Ltd,1,-\nb,Acme Trading Ltd,1,-\nc,Acme,2,555 1234\n"
    )
    found = table(howfar("dedupe in.csv --id id --by zip --decisions r.csv --merge", content))
    assert found.select("phone", "members").rows() == [("555 1234", "a;b;c")]


def test_pandas_row_labels_go_with_an_earlier_output(howfar):
    """Both files count from 0, so the labels repeat, and rows go by their places in the output."""
    howfar("dedupe in.csv -o old.csv", ",name,city\n0,Mary Smith,Leeds\n1,Jose Garcia,Madrid\n")
    new = ",name,city\n0,Olga Ivanova,Moscow\n1,Jose Garcia,MADRID\n"
    header, *rows = rows_of(howfar("dedupe in.csv --previous old.csv", new))
    assert header == ["", "name", "city", "group", "duplicate_of", "score"]
    assert [row[3:5] for row in rows] == [["0", ""], ["1", ""], ["2", ""], ["1", "1"]]


def test_a_merged_row_keeps_its_first_pandas_label(howfar):
    people = ",id,name,city\n0,,Jose Garcia,Madrid\n10,ab,Jose Garcia,Madrid\n"
    assert rows_of(howfar("dedupe in.csv --on name,city --merge", people)) == [
        ["", "id", "name", "city", "group", "members"],
        ["0", "ab", "Jose Garcia", "Madrid", "0", "0;10"],
    ]


def test_moved_rows_are_noticed_where_labels_repeat(howfar):
    Path("r.csv").write_text("left_index,right_index,left_name,right_name,same\n0,1,Ann,Anne,yes\n")
    moved = ",name\n0,Omar\n0,Ann\n1,Anne\n"
    assert "another row" in howfar("dedupe in.csv --decisions r.csv", moved, status=1)
