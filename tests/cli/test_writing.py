"""Every value comes out unchanged, or as text that holds it whole."""

import json
import os
import random
import signal
import subprocess
import sys
import time as clock
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from math import inf, nan
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import howfar as hf
from tests.cli.tables import column, lines
from tests.platforms import on_posix, on_windows

FORMATS = ["csv", "tsv", "csv.gz", "parquet", "jsonl", "xlsx"]
COPY = "dedupe {} --on key --drop --max-distance 0 -o {}"


def _json(cell):
    return json.loads(cell, parse_float=Decimal) if isinstance(cell, str) else cell


def _numbers(cell):
    return [str(float(each)) for each in _json(cell)]


def _moment(cell):
    return pd.Timestamp(cell)


def every_type(chance):
    """For each column: its cells, their type, and what brings any spelling of one to its value."""
    texts = [
        "007",
        "=1+1",
        "<r>a & b</r>",
        " a\tb ",
        'x\r\n"y"',
        "_x0041_",
        "\x1b[2J",
        "NA",
        "東京",
    ]
    floats = [0.30000000000000004, 5e-324, 1.7976931348623157e308, inf, chance.random(), 1e15]
    moments = [datetime(1900, 1, 1, 12), datetime(2020, 1, 2), datetime(2020, 1, 2, 3, 4, 5, 6)]
    return {
        "text": (texts, pl.String, str),
        "float": (floats, pl.Float64, float),
        "integer": ([0, -1, 2**53 + 1, -(2**63), chance.getrandbits(62)], pl.Int64, int),
        "decimal": (
            [Decimal(10**30 + 1) / 1, Decimal("0.1234567")],
            pl.Decimal(38, 7),
            lambda c: Decimal(str(c)),
        ),
        "flag": ([True, False], pl.Boolean, lambda cell: str(cell).lower()),
        "date": ([date(1850, 3, 4), date(1900, 2, 28), date(2020, 2, 29)], pl.Date, _moment),
        "moment": (moments, pl.Datetime("us"), _moment),
        "fine": ([1_600_000_000_123_456_789, 10**18], pl.Datetime("ns"), _moment),
        "zoned": ([datetime(2020, 1, 2, tzinfo=UTC)], pl.Datetime("us", "Asia/Tokyo"), _moment),
        "time": ([time(0), time(1, 2, 3, 4)], pl.Time, lambda cell: time.fromisoformat(str(cell))),
        "span": (
            [timedelta(2, 3, 4), timedelta(hours=2), timedelta(-1, 5)],
            pl.Duration,
            lambda c: pd.Timedelta(str(c).replace(",", "").replace("-1 day ", "-1 days +")),
        ),
        "bytes": (
            [b"\xff\0a"],
            pl.Binary,
            lambda c: c if isinstance(c, bytes) else bytes.fromhex(c),
        ),
        "vector": ([[0.1, nan], [inf], []], pl.List(pl.Float64), _numbers),
        "ids": ([[2**60 + 1, None]], pl.List(pl.Int64), lambda cell: list(_json(cell))),
        "record": ([{"a": 1, "b": ["x"]}], None, _json),
    }


def _by_another_library(path):
    """Columns of Python values."""
    if path.suffix == ".xlsx":
        return {
            cells[0]: cells[1:]
            for cells in openpyxl.load_workbook(path).active.iter_cols(values_only=True)
        }
    if path.suffix == ".jsonl":
        rows = [
            json.loads(line, parse_constant=pytest.fail)
            for line in path.read_text("utf-8").split("\n")[:-1]
        ]
        return {name: [row[name] for row in rows] for name in rows[0]}
    if path.suffix == ".parquet":
        import pyarrow.parquet

        return pyarrow.parquet.read_table(path).to_pydict()
    mark = "\t" if path.suffix == ".tsv" else ","
    frame = pd.read_csv(path, sep=mark, dtype=str, keep_default_na=False)
    return {name: [cell or None for cell in frame[name]] for name in frame}


@pytest.mark.parametrize("second", FORMATS)
@pytest.mark.parametrize("first", FORMATS)
def test_every_type_of_cell_through_every_pair_of_formats(howfar, first, second):
    from openpyxl.utils.escape import unescape

    chance = random.Random(first + second)
    types, columns = every_type(chance), {"key": pl.Series([f"row {n}" for n in range(12)])}
    for name, (cells, dtype, _) in types.items():
        cells = [None, *cells, *chance.choices(cells, k=11 - len(cells))]
        columns[name] = pl.Series(chance.sample(cells, 12), dtype=dtype)
    pl.DataFrame(columns).write_parquet("given.parquet")
    howfar(COPY.format("given.parquet", f"a.{first}"))
    howfar(COPY.format(f"a.{first}", f"b.{second}"))
    given, found = (_by_another_library(Path(name)) for name in ("given.parquet", f"b.{second}"))
    if second == "xlsx":  # openpyxl leaves the escapes of control characters
        found["text"] = [c if c in given["text"] else unescape(c) for c in found["text"]]
    for name, (_, _, value) in types.items():
        expected, ours = ([c if c is None else value(c) for c in t[name]] for t in (given, found))
        assert ours == expected, name


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet", "xlsx"])
@pytest.mark.parametrize(
    "value", ["[1234567890123456789,0.5]", "1E+400", f"[{10**42 + 1}]", "0.12345678901234567890123"]
)
def test_json_numbers_keep_all_their_digits(howfar, value, suffix):
    Path("in.jsonl").write_text(line := f'{{"key":"a","v":{value}}}\n')
    howfar(COPY.format("in.jsonl", path := Path(f"out.{suffix}")))
    if suffix == "jsonl":
        assert path.read_text() == line
    else:
        assert list(_by_another_library(path)["v"]) == [value]


def test_nanoseconds_inside_lists_and_records(howfar):
    spans = pl.Series([1, 10**9]).cast(pl.Duration("ns"))
    table = pl.DataFrame({"key": "a", "span": spans, "at": pl.Series([1, 2]).cast(pl.Time)})
    table.group_by("key").agg(pl.struct("span", "at")).write_parquet("in.parquet")
    howfar(COPY.format("in.parquet", "out.jsonl"))
    assert json.loads(Path("out.jsonl").read_text())["span"] == [
        {"span": "0:00:00.000000001", "at": "00:00:00.000000001"},
        {"span": "0:00:01", "at": "00:00:00.000000002"},
    ]


def test_an_array_rounds_no_id(howfar):
    pl.DataFrame({"key": [2**60, 2**60 + 1], "x": [0.5, 1]}).write_parquet("in.parquet")
    assert "'key' has text or other values" in howfar(COPY.format("in.parquet", "o.npy"), status=1)


def test_an_array_has_no_column_for_the_unit(howfar):
    howfar("match in.csv in.csv -o out.npy", lines("x,y / 0,0 / 3,4"))
    assert np.load("out.npy")[:, :3].tolist() == [[0, 0, 1], [1, 1, 1]]


def test_a_repeated_name_gets_a_number_where_a_format_needs_that(howfar):
    howfar(COPY.format("in.csv", "out.parquet"), lines("key,a,a,a_2 / k,x,y,z"))
    assert pl.read_parquet("out.parquet").columns == ["key", "a", "a_3", "a_2"]
    assert "2 columns are named 'a'" in howfar("dedupe in.csv --on a", status=1)


def test_a_saved_file_shows_what_its_scores_are(howfar):
    content = lines("name / Alder / Alders")
    for line, unit in [
        ("nearest in.csv", "distance"),
        ("nearest in.csv --min-similarity 0", "similarity"),
        ("match in.csv in.csv", "probability"),
        ("match in.csv in.csv --min-similarity 0.3", "similarity"),
        ("match in.csv in.csv --max-distance 0", "distance"),
    ]:
        howfar(f"{line} -o out.csv", content)
        assert column(Path("out.csv").read_text(), "score_is") == [unit] * 2


@pytest.mark.parametrize("label", ['a"b', "a=b", "{a}", "a\\b", "a_b", "a*", "<a>"])
def test_newick_quotes_what_a_parser_could_take_for_syntax(label):
    assert hf.newick(1 - np.eye(2), [label, "c"]) == f"('{label}':0.5,c:0.5);"


@on_posix
def test_sigterm_leaves_no_draft(tmp_path):
    command = [sys.executable, "-m", "howfar", "corpus", "texts", "-o", "out.db"]
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts/0").write_text(" ".join(map(str, range(300_000))))
    for n in range(1, 200):
        (tmp_path / f"texts/{n}").hardlink_to(tmp_path / "texts/0")
    with subprocess.Popen(command, cwd=tmp_path) as process:
        while len(os.listdir(tmp_path)) == 1 and process.poll() is None:
            clock.sleep(0.01)
        clock.sleep(0.05)
        process.terminate()
    assert (process.returncode, os.listdir(tmp_path)) == (128 + signal.SIGTERM, ["texts"])


@on_windows
def test_an_output_that_is_open_elsewhere_is_named_before_the_work(howfar):
    with open("out.csv", "w"):
        assert "out.csv cannot be replaced" in howfar("dedupe missing.csv -o out.csv", status=1)
