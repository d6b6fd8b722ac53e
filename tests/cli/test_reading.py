"""Each file gives the rows that a person would see in it, or a question."""

import csv
import gzip
import io
import json
import math
import random
import sys
import zipfile
from datetime import datetime
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from tests.cli.tables import column, lines, rows_of, sheet
from tests.platforms import on_posix


@pytest.fixture
def read(howfar, monkeypatch):
    """The header and rows that the command sees. With `asks`, its message."""

    def run(content=None, options="", name="in.csv", asks=False):
        content = content.encode() if isinstance(content, str) else content
        if name == "-":
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        elif content is not None:
            Path(name).write_bytes(content)
        found = howfar(f"dedupe {name} -m tfidf_cosine {options}", status=None if asks else 0)
        return found if asks else [row[:-3] for row in rows_of(found)]

    return run


def cells(text):
    return [row.split("|") for row in text.split(" / ")]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        (
            "name;city / Alder Bakery;Leeds; / Birch;York;",
            "",
            "name|city / Alder Bakery|Leeds / Birch|York",
        ),
        (
            "name;city / Alder;Leeds; / Birch;York;",
            "--header",
            "name|city / Alder|Leeds / Birch|York",
        ),
        ('"h"\t"w" / "1"\t170\t65 / "2"\t182\t80', "", "|h|w / 1|170|65 / 2|182|80"),
        ("name / Alder Ann / O&#039;Birch Bob / D&#039;Cedar Cy / M&amp;S", "", None),
        ("name / Alder, Ann / Birch, Bob", "", None),
        ("name / Alder,Ann / Birch,Bob", "--separator none", None),
        ("name / Alder,Ann / Birch,Bob", "--on name", None),
        ("name,city /  / Ann,7 / Bob,8", "", "name|city / Ann|7 / Bob|8"),
        ("a,b,c / d,e,f /  / g,h, / i,j,", "", "a|b|c / d|e|f / g|h| / i|j|"),
        ("Customer list / name,city / Ann,Rome", "", "name|city / Ann|Rome"),
        ("Stock,, / ,, / a,b,c / d,e,f", "", "a|b|c / d|e|f"),
        ("# Made: 2020 / # By: us / a,b / c,d", "", "a|b / c|d"),
        ("From,us /  / a,b,c / d,e,1", "", "a|b|c / d|e|1"),
        ("book / Emma / Eats, Shoots / Kim / October, 1917 / Paris, 1919", "", None),
        (",name / a,Ann / b,Bob", "", "|name / a|Ann / b|Bob"),
        ("name,city /  / Ann,Rome / Bob,Oslo", "", "name|city / Ann|Rome / Bob|Oslo"),
        ("name, / Ann,Rome / Bob,Oslo", "--header", "name|column 2 / Ann|Rome / Bob|Oslo"),
        ('a,b / Ann,"12" pizza" / "Big" TV,65"', "", 'a|b / Ann|"12" pizza" / "Big" TV|65"'),
        ('a\tb / "Heroes\tBowie / Low\t12" / Z', "", 'a|b / "Heroes|Bowie / Low|12" / Z|'),
        ("Group,,Values / a,b,c / d,e,f", "--on a,b,c", "a|b|c / d|e|f"),
        ("x,y / z,w / a,b / c,d", "--skip-rows 2", "a|b / c|d"),
        ("a:b,c / d:e,f", "--separator :", "a|b,c / d|e,f"),
        ("name,phone,phone / Ann,1,2", "--on name", "name|phone|phone / Ann|1|2"),
        ("ID,name,id / 1,Ann,2", "--on name --id ID", "ID|name|id / 1|Ann|2"),
        (
            'n,name / 1,"Rob "Red" Alder" / 2,"Big" Joe / 3,"a,b"',
            "",
            'n|name / 1|Rob "Red" Alder / 2|"Big" Joe / 3|a,b',
        ),
        ('n,size / 1,5" disk / 2,x / 3,7" disk', "", 'n|size / 1|5" disk / 2|x / 3|7" disk'),
        ('n\ttitle / 1\t"Heroes" / 2\tLow', "", 'n|title / 1|"Heroes" / 2|Low'),
        ("a\tb / c\td / e\tf\tg / h\ti", "", "a|b|column 3 / c|d| / e|f|g / h|i|"),
        ("a,b / c,d / e,f,g", "--ragged", "a|b|column 3 / c|d| / e|f|g"),
        ("x^2,y / 1,2", "", "x^2|y / 1|2"),
    ],
)
def test_a_text_file(read, content, options, expected):
    assert read(lines(content), options) == cells(expected or content)


@pytest.mark.parametrize(
    ("name", "content", "option"),
    [
        ("-", "Alder, Ann / Birch, Bob / Alder, Anne / Cedar, Cy", "--format lines"),
        ("in.csv", "name / Alder,Ann / Birch,Bob", "--separator none"),
        ("in.csv", "name, / Ann,Rome / Bob,Oslo", "--skip-rows 0"),
        ("in.csv", "From,us /  / name,age / Ann,3 / Bob,4", "--skip-rows 2"),
        ("in.csv", "a,b, / c,d, / ,, / e,f,moved / g,h,2019 / i,j,2020", "--skip-rows 0"),
        ("in.csv", "name,city / Ann,Leeds,UK / Bob,Leeds,UK", "--ragged"),
        ("in.csv", "address / High Street,Leeds,UK / Low Road,York,UK", "--separator none"),
        ("in.csv", "company name / Acme,Inc / Birch,Ltd", "--separator none"),
        ("in.csv", "Who,,What / a,b,c / d,e,1 / f,g,2", "--skip-rows 1"),
        ("in.csv", "price / 1,5 / 2,25", "--separator none"),
        ("in.csv", "Ann,2024-03-04 / Bob,2024-04-03", "--no-header"),
        ("in.csv", "Ann,ann@example.org / Bob,bob@example.org", "--no-header"),
        ("in.csv", "Ann,Rome / Bob,Rome", "--no-header"),
        ("in.csv", "a,b / c,d / e,f,g", "--ragged"),
        ("in.csv", 'a,b / c,"d / e,f', "from line 2"),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(read, name, content, option):
    assert option in read(lines(content), name=name, asks=True)


WORDS = ["Alder", "Birch Ltd", "O&#039;Neil", "Smith, Jo", 'the "Red"', "a;b", "東京", "x|y", "Sum"]


def saved_table(chance):
    """Random rows, and the same as a person or a program might save them."""
    width = chance.randint(1, 4)
    makers = [
        chance.choice([lambda: chance.choice(WORDS), lambda: str(chance.randint(0, 999) / 4)])
        for _ in range(width)
    ]
    rows = [["name", "home town", "size", "备注"][:width]] + [
        [make() if n == 0 or chance.random() < 0.85 else "" for n, make in enumerate(makers)]
        for _ in range(chance.randint(2, 8))
    ]
    saved, mark = [row.copy() for row in rows], chance.choice(",;\t|")
    ending = chance.choice(["", "", "data", "all", "short"]) if width > 1 else ""
    for row in saved[ending != "all" :]:
        row += [""] * (ending in ("data", "all"))
        while ending == "short" and not row[-1]:
            row.pop()
    for _ in range(chance.choice([0, 0, 2])):
        saved.insert(chance.randint(0, len(saved)), chance.choice([[], [""] * width]))
    if width > 1 and chance.random() < 0.4:
        title = [chance.choice(["Sales in 2024", "Report", "客户名单"])]
        saved[:0] = [title + [""] * chance.choice([0, width - 1])] + [[]] * chance.randint(0, 1)
    text = io.StringIO()
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    line_end = chance.choice(["\n", "\r\n", "\r", "\r\r\n"])
    csv.writer(text, delimiter=mark, quoting=quoting, lineterminator=line_end).writerows(saved)
    return rows, text.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))


@pytest.mark.parametrize("options", ["", "--on name"])
def test_random_tables_give_their_rows_or_a_question(read, howfar, options):
    questions, count = 0, 200
    for seed in range(count):
        rows, content = saved_table(random.Random(seed))
        found = read(content, options, asks=True)
        if found.startswith("error") or "\nerror" in found:
            assert "Pass --" in found, (seed, content)
            questions += 1
        else:
            assert [row[:-3] for row in rows_of(found)] == rows, (seed, content)
    assert questions < count / 8


def test_units_and_totals_among_records_are_kept_and_named(read, howfar):
    content = "name,mass / ,kg / Ann,3 / Bob,4 / Total,7"
    assert read(lines(content)) == cells(content.replace(",", "|"))
    assert "may hold units" in howfar.messages
    assert "may hold totals" in howfar.messages


def test_row_names_label_the_rows(howfar):
    found = howfar("matrix in.csv", lines("h\tw / 1\t170\t65 / 2\t182\t80"))
    assert float(column(found, "1")[1]) == math.hypot(12, 15)


@pytest.mark.parametrize(
    ("last", "count"),
    [
        ("Sumter,11,0", 4),
        ("Sumatra,52,3", 4),
        ("Total,52,9", 4),
        ("Total,52,3", 3),
        ("合计,52,", 3),
    ],
)
def test_only_a_true_row_of_totals_is_left_out(howfar, last, count):
    content = lines(f"county,farms,mines / Alder,10,1 / Birch,12,0 / Cedar,30,2 / {last}")
    assert len(column(howfar("matrix in.csv --id county", content), "county")) == count


@pytest.mark.parametrize("names", ["lon,lat", "Longitude,y", "pickup_lng,pickupLat", "经度,纬度"])
def test_longitude_may_come_first(howfar, names):
    content = lines(f"name,{names} / London,-0.1278,51.5074 / Paris,2.3522,48.8566")
    found = howfar("nearest in.csv --id name -m haversine", content)
    assert float(column(found, "score")[0]) == pytest.approx(343.56, abs=0.01)


@pytest.mark.parametrize("spelling", ["[{}, {}]", "[{} {}]", "({},{})"])
def test_text_that_spells_vectors_is_read_as_vectors(howfar, spelling):
    vectors = spelling.format(1.5, 2), spelling.format(-1.5, -2), ""
    pl.DataFrame({"id": ["a", "b", "c"], "v": vectors}).write_csv("in.csv")
    assert column(howfar("matrix in.csv --id id"), "a") == ["0.0", "5.0", ""]


def test_spreadsheet_errors_among_numbers_are_missing(howfar):
    found = howfar("matrix in.csv --id n", lines("n,x / a,1 / b,#DIV/0! / c,1 234"))
    assert column(found, "a") == ["0.0", "", "1233.0"]


def test_a_workbook_is_read_as_it_is_shown(read, howfar):
    def dress(sheet):
        sheet.merge_cells("A1:D1")
        sheet.merge_cells("A3:A4")
        sheet["B3"].number_format = sheet["B4"].number_format = "00000"
        sheet["B5"].number_format = r"000\-00"
        sheet.parent.create_sheet("macros").sheet_state = "veryHidden"
        sheet.parent["macros"].append(["name", "zip"])

    rows = [
        ["Our shops"],
        ["name", "zip", "x", "at"],
        ["Alder", 2035, "#N/A", datetime(2020, 1, 2)],
    ]
    sheet([*rows, [None, 94105, 1.5, datetime(2020, 1, 2, 3)], ["Elm", 1234, 2]], dress)
    found = read(name="in.xlsx")
    assert [row[:3] for row in found] == cells(
        "name|zip|x / Alder|02035|#N/A / Alder|94105|1.5 / Elm|012-34|2"
    )
    howfar("dedupe in.xlsx -o out.parquet")
    assert pl.read_parquet("out.parquet")["at"][0] == datetime(2020, 1, 2)
    assert column(howfar("matrix in.xlsx --on x"), "1") == ["", "0.0", "0.5"]
    found = howfar("match in.csv in.xlsx --on zip --min-similarity 1", lines("zip / 02035"))
    assert column(found, "right_name") == ["Alder"]


def test_a_formula_without_a_value_is_named(read):
    sheet([["a", "b"], ["x", 1], ["y", "=B2+1"]])
    assert "cell B3 has a formula" in read(name="in.xlsx", asks=True)
    for value, expected in (0, "cell A2 has a formula"), (7, "7"), ("", "y"):
        with xlsxwriter.Workbook("in.xlsx") as book:
            own = book.add_worksheet()
            own.write_row(0, 0, ["a", "b"])
            own.write_formula(1, 0, "=3+4", None, value or 0)
            own.write(1, 1, "y")
            own.write_formula(2, 0, "=1+1", None, 2) if value == "" else None
        assert expected in read(name="in.xlsx", asks=True)


def test_an_open_document_sheet(read):
    def cell(text, more=""):
        kind = f'"float" office:value="{int(text)}"' if text.isdigit() else '"string"'
        return f"<table:table-cell office:value-type={kind} {more}><text:p>{text}</text:p></table:table-cell>"  # noqa: E501

    rows = [
        cell("name") + cell("zip"),
        cell("Alder", 'table:number-rows-spanned="2"') + cell("02035"),
        "<table:covered-table-cell/>" + cell("94105"),
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile("in.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="s">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert read(name="in.ods") == cells("name|zip / Alder|02035 / Alder|94105")


def test_a_json_array(read):
    content = json.dumps([{"a": "x", "b": 1}, {"b": 2}], indent=2)
    assert read(content, name="in.json") == cells("a|b / x|1 / |2")
    assert "item 2 of the array" in read('[{"a": 1}, 3]', name="in.json", asks=True)


def test_a_folder_of_parts_is_one_table(read):
    for part, (city, name) in enumerate(
        [("Rome", None), *[("Rome", "Ann")] * 9, ("New%20York", "Bob")]
    ):
        (folder := Path("x.parquet", f"city={city}")).mkdir(parents=True, exist_ok=True)
        pl.DataFrame({"n": [part], "name": [name]}).write_parquet(folder / f"part.{part}.parquet")
    Path("x.parquet/_SUCCESS").touch()
    found = read(name="x.parquet")
    assert found[:3] == cells("n|name|city / 10|Bob|New York / 0||Rome")
    assert [row[0] for row in found[3:]] == list("123456789")


def test_parts_that_do_not_fit_together_are_named(read):
    Path("out").mkdir()
    for n, content in enumerate(["Ann,Leeds / Bob,York", "Cy,Hull / Di,Bath"]):
        Path(f"out/part-0000{n}.csv").write_text(lines(content))
    assert "--no-header" in read(name="out", asks=True)
    assert len(read(name="out", options="--no-header")) == 5
    Path("y").mkdir()
    for n, cell in enumerate([1, 2.5, "x"]):
        pl.DataFrame({"v": [cell]}).write_parquet(f"y/{n}.parquet")
        assert ("v,group", "1.0,0", "column 'v' has different")[n] in read(name="y", asks=True)


def test_a_sheet_keeps_rows_with_one_cell_and_numbers_beside_errors(read, howfar):
    def dress(sheet):
        sheet["B30"], sheet["B31"] = "checked", 20240101

    sheet([["name"], *([f"name {n}"] for n in range(40))], dress)
    assert len(read(name="in.xlsx")) == 41

    def as_zip_codes(sheet):
        sheet["B3"].number_format = sheet["B4"].number_format = r"[<=99999]00000;00000\-0000"

    sheet([["=TODAY()"], ["x", "zip"], [1 / 3, 2035], ["#N/A", 20351234]], as_zip_codes)
    howfar("dedupe in.xlsx --on zip -o out.xlsx")
    rows = openpyxl.load_workbook("out.xlsx").active.values
    assert [row[:2] for row in rows][1:] == [(1 / 3, "02035"), ("#N/A", "02035-1234")]


def test_periods_are_read_as_pandas_shows_them(read):
    kinds = "M", "Q", "Q-MAR", "Y", "D", "W", "W-WED", "h", "min", "2M"
    frame = pd.DataFrame({f: pd.period_range("1969-11-30", periods=3, freq=f) for f in kinds})
    frame.to_parquet("in.parquet")
    assert read(name="in.parquet") == [list(kinds), *frame.astype(str).to_numpy().tolist()]


@on_posix
def test_links_in_a_folder_are_followed_or_named(howfar):
    for name in ("texts/a", "elsewhere/b"):
        Path(name).parent.mkdir()
        Path(name).write_text(name)
    for link, target in {"more": "elsewhere", "loop": "texts", "broken": "nothing"}.items():
        Path("texts", link).symlink_to(Path(target).absolute())
    assert column(howfar("matrix texts"), "file") == ["a", "more/b"]
    assert all(f"left out texts/{name}" in howfar.messages for name in ("loop", "broken"))


def test_input_past_a_limit_is_refused(read):
    own_keys = "".join(f'{{"k{n}": 1}}\n' for n in range(20_000))
    assert "nearly empty" in read(own_keys, name="in.jsonl", asks=True)
    for depth in (101, 2000, 100_000):
        nested = '{"a": ' + "[" * depth + "]" * depth + "}"
        assert "nested over 100" in read(nested, name="in.jsonl", asks=True)
    assert "limit is 100,000" in read("a," * 100_000 + "a\n", asks=True)
    assert "nearly empty" in read("a," * 9999 + "a\n" + "b\n" * 10_000, asks=True)
    bomb = gzip.compress(b"a,b\n" * 10_000_000) * 1000
    assert "Unzip it first" in read(bomb, name="in.csv.gz", asks=True)
    sheet([["a"], ["b"]], lambda sheet: sheet.cell(1_000_000, 16_000, "stray"))
    assert "stray cells" in read(name="in.xlsx", asks=True)
