"""The command's formats: what goes in comes out."""

import gzip
import io
import json
import subprocess
import sys
from datetime import date, datetime, timedelta
from pathlib import Path

import openpyxl
import polars as pl
import pytest

from tests.platforms import on_posix

ROWS = [
    ["id", "name", "note"],
    ["007", "Café Müller", "NA"],
    ["1e3", "cafe müller", "=1+1"],
    ["9", "東京タワー", None],
]
CLEAN = "".join(",".join(cell or "" for cell in row) + "\n" for row in ROWS)
DEDUPE = "dedupe {} --on name --id id -m levenshtein --clean --max-distance 1"
GROUPED = """id,name,note,group,duplicate_of,score
007,Café Müller,NA,0,,
1e3,cafe müller,=1+1,0,007,1.0
9,東京タワー,,1,,
"""


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(path)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Exported, by hand, today, at noon\n\n" + CLEAN.replace("9,", "\n,,\n9,"),
        CLEAN.replace(",", "\t").replace("name", '" name "'),
        CLEAN.replace("NA", '"NA"').replace("ー,", "ー").replace("+1", "+1,"),
    ],
)
def test_text_tables_as_people_save_them(howfar, content):
    assert howfar(DEDUPE.format("in.csv").replace("--on name", "--on NAME"), content) == GROUPED


@pytest.mark.parametrize("suffix", ["csv", "tsv", "csv.gz", "tsv.gz", "parquet", "jsonl", "xlsx"])
def test_each_format_is_written_and_read_back(howfar, suffix):
    howfar(f"dedupe in.csv --on name --drop --max-distance 0 -o out.{suffix}", CLEAN)
    assert howfar(DEDUPE.format(f"out.{suffix}")) == GROUPED


def test_other_readers_see_the_same_cells(howfar):
    for suffix in ("xlsx", "jsonl", "csv.gz"):
        howfar(DEDUPE.format("in.csv") + f" -o out.{suffix}", CLEAN)
    row = openpyxl.load_workbook("out.xlsx").active[3]
    assert [(cell.value, cell.data_type) for cell in row[2:]] == [
        ("=1+1", "s"),
        (0, "n"),
        ("007", "s"),
        (1, "n"),
    ]
    assert json.loads(Path("out.jsonl").read_text("utf-8").splitlines()[1])["id"] == "1e3"
    assert gzip.decompress(Path("out.csv.gz").read_bytes()).decode() == GROUPED


def test_a_workbook_keeps_its_numbers_and_dates(howfar):
    rows = [
        ["Stock"],
        [],
        ["name", "count", "day", "code"],
        ["a", 3, date(2020, 1, 2), 12],
        ["b", 4.5, None, "x"],
    ]
    workbook("in.xlsx", notes=[["read me"]], data=rows)
    howfar("dedupe in.xlsx --on name -o out.xlsx")
    name, count, day, code = list(openpyxl.load_workbook("out.xlsx").active.values)[1][:4]
    assert (name, count, day.date(), code) == ("a", 3, date(2020, 1, 2), "12")
    workbook("in.xlsx", first=rows, second=ROWS)
    assert "--sheet: first, second" in howfar("dedupe in.xlsx --on name", status=1)
    assert howfar(DEDUPE.format("in.xlsx --sheet second")) == GROUPED


@pytest.mark.parametrize(
    ("cells", "written"),
    [
        (['"5 inch', 'disk"', "x"], ['"5 inch', 'disk"', "x"]),
        (['"a" b', 'c "d', "x"], ['"a" b', 'c "d', "x"]),
        (['"a ""b"""', '"c\nd"', "x"], ['a "b"', "c\nd", "x"]),
    ],
)
def test_quotes_in_a_tsv_swallow_no_row(howfar, cells, written):
    content = "id\tname\n" + "".join(f"{n}\t{cell}\n" for n, cell in enumerate(cells))
    found = pl.read_csv(howfar("dedupe in.csv --on name", content).encode())
    assert found["name"].to_list() == written


def test_lines_standard_input_and_encodings(howfar, monkeypatch):
    Path("left.txt").write_bytes("北京市, 朝阳\n\n上海\n".encode("gb18030"))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("上海\n北京\n".encode())))
    found = howfar("match left.txt - --encoding gb18030,utf-8 --min-similarity 1")
    assert found == "left_text,right_text,score,margin,score_is\n上海,上海,1.0,1.0,similarity\n"
    assert "skipped 1 empty row" in howfar.messages
    assert "--encoding cp1252, gb18030" in howfar("dedupe left.txt", status=1)


def test_nested_and_typed_cells(howfar):
    frame = pl.DataFrame({"id": [1, 2], "vector": [[0.0, 0.0], [3.0, 4.0]], "tags": [["a"], None]})
    frame.write_parquet("in.parquet")
    assert (
        howfar("nearest in.parquet --on vector --id id").splitlines()[1]
        == '1,"[""a""]",2,,5.0,distance'
    )


def test_a_failed_output_leaves_the_earlier_file(howfar):
    Path("out.xlsx").write_text("earlier")
    assert "32,767" in howfar(
        "dedupe in.csv --on b -o out.xlsx", f"a,b\n{'x' * 40_000},y\n", status=1
    )
    assert Path("out.xlsx").read_text() == "earlier"
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "out.xlsx"]


@pytest.mark.parametrize("name", ["x.parquet", "x.xlsx", "x.jsonl", "x.csv.gz", "x.csv"])
def test_a_damaged_file_gets_one_line(howfar, name):
    Path(name).write_text('a,b\n"not what,it seems\n')
    (line,) = howfar(f"dedupe {name}", status=1).splitlines()
    assert line.startswith(f"error: {name}: ")


def test_no_row_is_taken_for_a_title(howfar, monkeypatch):
    assert "Acme,,0" in howfar("dedupe in.csv --no-header", "Acme,\nAcme,Paris\nBolt,Rome\n")
    assert "Acme,1,2,0" in howfar("dedupe in.csv --header", "name,,\nAcme,1,2\nBolt,3,4\n")
    assert "no column 'name'" in howfar(
        "dedupe in.csv --on name", "firm,city\nname,Oslo\nBolt,Rome\n", 1
    )
    assert "names or data" in howfar("outliers in.csv", "name,2019,2020\nA,1,2\nB,2,5\nC,7,1\n", 1)
    lines = b"Acme\nSmith, John\nSmith, Jon\nDoe, Jane\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines)))
    assert len(howfar("dedupe -").splitlines()) == 5


def test_json_values_come_back_as_they_were(howfar):
    values = [7, "007", True, 2.5, 2**53 + 1, [1], {"a": None}, None]
    rows = [
        {"name": str(n), "v": value, "n": [1, 2.5][n % 2], "e": [n, 0] if n else None}
        for n, value in enumerate(values)
    ]
    Path("in.jsonl").write_text(
        "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
    )
    howfar("dedupe in.jsonl --on name -m jaro --drop --max-distance 0 -o out.jsonl")
    assert Path("out.jsonl").read_text() == Path("in.jsonl").read_text()
    assert (
        howfar("nearest in.jsonl --on e -k 1").splitlines()[1]
        == "1,1,007,2.5,2,2,true,1,1.0,distance"
    )


@pytest.mark.parametrize("output", ["", "-o x.jsonl", "-o x.xlsx", "-o x.parquet"])
def test_durations_bytes_and_days(howfar, output):
    table = {
        "name": ["a", "a"],
        "took": [timedelta(hours=2)] * 2,
        "raw": [b"\xff", None],
        "day": [datetime(2020, 1, 1)] * 2,
    }
    pl.DataFrame(table).write_parquet("in.parquet")
    howfar(
        f"match in.csv in.parquet --on name --by day,took {output}",
        "name,day,took\na,2020-01-01,2:00:00\n",
    )
    assert "1 left rows have a match" in howfar.messages


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "jsonl", "parquet", "xlsx"])
@on_posix
def test_a_full_disk_gets_one_line_and_spares_the_earlier_file(tmp_path, suffix):
    import resource

    source, target = tmp_path / "in.txt", tmp_path / f"out.{suffix}"
    source.write_text("".join(f"{n * 7919**3:x}\n" for n in range(2000)))
    target.write_text("earlier")
    done = subprocess.run(
        [sys.executable, "-m", "howfar", "dedupe", source, "-o", target],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "too large" in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
    assert target.read_text() == "earlier"
    assert sorted(tmp_path.iterdir()) == [source, target]
