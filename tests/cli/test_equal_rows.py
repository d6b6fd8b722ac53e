"""No row is dropped, or scored 1, unless it is equal to another."""

import os
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest

from tests.cli.tables import column, lines, rows_of

DIFFERENT = [
    "from,to,amount / Alice,Bob,100 / Bob,Alice,100 / Alice,Bob,-100",
    "who,date / Ann,2024-03-04 / Ann,2024-04-03",
    "title / C# primer / C primer / primer C / C primer? / C primer C primer",
    "a,b / x y,z / x,y z / x y z, / ,x y z",
    "size / 10⁵ m / 105 m / 1.5 m / 1,5 m / (105) m",
    "id,x / -1001234567890123401,1.5 / -1001234567890123402,1.5",
    "id,x / 12345678901234.5671,1.5 / 12345678901234.5672,1.5",
    "x,y / 1e-30,0 / 2e-30,0",
    "first,note / Ana,N/A / Ana,None / Ana,",
]


@pytest.mark.parametrize("threshold", ["--min-similarity 1", "--max-distance 0"])
@pytest.mark.parametrize("table", DIFFERENT)
def test_rows_that_differ_are_kept_and_their_copies_dropped(howfar, table, threshold):
    header, *rows = table.split(" / ")
    copies = [row.upper().replace(" ", "  ") for row in rows if "N" not in row]
    content = lines(" / ".join([header, *rows, *copies]))
    kept = rows_of(howfar(f"dedupe in.csv --header --drop {threshold}", content))
    assert [",".join(row) for row in kept] == [header, *rows]


def test_the_members_of_lists_tell_rows_apart(howfar):
    lists = [["New York", "Leeds"], ["New", "York Leeds"], ["new york", "leeds"]]
    pl.DataFrame({"tags": lists}).write_parquet("in.parquet")
    assert column(howfar("dedupe in.parquet --min-similarity 1"), "group") == list("010")


def test_a_superscript_is_no_digit(howfar):
    content = lines("a,b / 10²,1 / 102,1")
    assert "'10²'" in howfar("dedupe in.csv --drop --max-distance 0", content, status=1)


def test_width_does_not_tell_rows_apart(howfar):
    content = lines("name / ＡＢＣ　ｶﾞｽ / abc ガス / Café / Cafe\u0301")
    assert column(howfar("dedupe in.csv --min-similarity 1", content), "group") == list("0011")


@pytest.mark.parametrize("dtype", [pl.Decimal(38, 0), pl.Int64, pl.UInt64])
def test_long_ids_in_parquet_are_not_rounded(howfar, dtype):
    ids = pl.Series([Decimal(2**60), Decimal(2**60 + 1), Decimal(2**60)]).cast(dtype)
    pl.DataFrame({"id": ids, "x": [1.5] * 3}).write_parquet("in.parquet")
    kept = howfar("dedupe in.parquet --drop --max-distance 0")
    assert column(kept, "id") == [str(2**60), str(2**60 + 1)]
    assert "2**53" in howfar("nearest in.parquet -m euclidean", status=1)
    assert "too many digits" in howfar("nearest in.csv -m euclidean", kept, status=1)


@pytest.mark.parametrize("job", ["match", "match --one-to-one", "nearest -k 1 --similarity"])
def test_the_equal_row_beats_one_with_the_same_words(howfar, job):
    Path("right.csv").write_text(lines("a,b / Bob,Alice / Bob,Alice / Bob,Alice / alice,bob"))
    found = howfar(f"{job} in.csv right.csv", lines("a,b / Alice,Bob"))
    assert (column(found, "right_a"), column(found, "score")) == (["alice"], ["1.0"])


def test_every_command_scores_only_equal_rows_perfectly(howfar):
    content = lines("id,a,b / p,Alice,Bob / q,Bob,Alice / r,ALICE,bob")
    assert column(howfar("dedupe in.csv --id id --min-similarity 0.7", content), "score") == [
        "",
        "0.9999",
        "1.0",
    ]
    assert column(howfar("matrix in.csv --id id"), "p") == ["0.0", "0.0001", "0.0"]
    assert column(howfar("nearest in.csv --id id"), "right_id") == list("rqprpq")
    found = howfar("match in.csv in.csv --id id --all-pairs --min-similarity 0.3")
    assert column(found, "score")[:3] == ["1.0", "0.9999", "1.0"]
    assert column(howfar("dedupe in.csv --id id -m tfidf_cosine"), "score")[1] == "1.0"


@pytest.mark.parametrize("word", ["N/A", "NULL", "NA", "nan", "#N/A", "None"])
def test_words_for_missing_are_no_evidence_and_pass_through(howfar, word):
    content = lines("first,last,city,phone / Ana,@,@,@ / Bob,@,@,@".replace("@", word))
    assert howfar("dedupe in.csv --drop --min-similarity 0.3", content) == content
    assert len(rows_of(howfar("dedupe in.csv --drop --min-similarity 0.3 --no-na-words"))) == 2


def test_a_corpus_counts_the_words_for_missing(howfar):
    howfar("corpus in.csv -o c.db", lines("text / None / null / none of it"))
    assert "c.db has 3" in howfar.messages


def test_standard_input_is_not_overwritten(tmp_path):
    (path := tmp_path / "d.csv").write_text(content := lines("name,city / Ann,Rome / Ann,Rome"))
    command = [sys.executable, "-m", "howfar", "dedupe", "-", "--drop", "--max-distance", "0"]
    with path.open() as file:
        done = subprocess.run([*command, "-o", path], stdin=file, capture_output=True, text=True)
    assert "is an input" in done.stderr
    assert (os.listdir(tmp_path), path.read_text()) == (["d.csv"], content)


def test_dedupe_leaves_out_the_columns_that_it_added(howfar):
    content = lines("name,score / Ann Alder,7 / Ann Alder,7 / Bob Birch,1")
    for _ in range(3):
        content = howfar("dedupe in.csv --min-similarity 1", content)
        assert [row[-3] for row in rows_of(content)[1:]] == list("001")
        assert "on name, score," in howfar.messages


def test_keys_are_equal_as_people_read_them(howfar):
    keys = ["NY", "ny ", "ＮＹ", "10115", "10115.0", "010115", "", "N/A", "Işık", "IŞIK"]
    content = "name,key\n" + "".join(f"Ann,{key}\n" for key in keys)
    assert column(howfar("dedupe in.csv --by key", content), "group") == list("0001123455")
    assert "2 row(s) have a blank --by key" in howfar.messages


def test_duplicate_of_names_one_row(howfar):
    assert "--id 'x7'" in howfar("dedupe in.csv --id id", lines("id,a / x7,p / y,q / x7,q"), 1)
    assert "blank 'id'" in howfar("dedupe in.csv --id id", lines("id,a / ,pq / y,pq"), 1)
    found = howfar("dedupe in.csv", lines(",a / 0,pq / 0,rs / 1,rs"))
    assert column(found, "duplicate_of") == ["", "", "1"]
