"""Reads CSV and TSV as people save them, with every cell as text."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import polars as pl

_SEPARATORS = "\t;,|"
_SAMPLE_ROWS = 100


class Cells(NamedTuple):
    table: pl.DataFrame
    """The header, if there is one, is its first row. Blank cells are null."""
    separator: str
    skipped: int
    """Lines of titles or notes above the table."""


def read_cells(path: Path, encoding: str) -> Cells:
    try:
        text = path.read_text(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise ValueError(
            f"this is not {encoding} text. "
            "Name its encoding: --encoding cp1252, gb18030, cp932 or utf-16"
        ) from None
    except LookupError:
        raise ValueError(f"unknown encoding {encoding!r}") from None
    if "\0" in text:
        raise ValueError("this is not plain text. If it is UTF-16, pass --encoding utf-16")
    if not text.strip():
        return Cells(pl.DataFrame(), ",", 0)

    samples = {separator: _sample(text, separator) for separator in _SEPARATORS}
    separator = max(_SEPARATORS, key=lambda candidate: _fit(samples[candidate]))
    sample = samples[separator]
    width, _ = _usual_width(sample)
    first = next(row for row in sample if not _is_title(row.cells, width) or row is sample[-1])
    try:
        table = pl.read_csv(
            text.encode(),
            has_header=False,
            separator=separator,
            skip_lines=first.lines_above,
            schema={f"column {n + 1}": pl.String for n in range(len(first.cells))},
        )
    except pl.exceptions.PolarsError:
        raise ValueError(_fault(text, separator, first)) from None
    filled = pl.all().str.strip_chars().replace("", None).is_not_null()
    table = table.filter(pl.any_horizontal(filled))
    used = table.select(filled.any()).row(0)
    return Cells(table[:, list(used)], separator, sample.index(first))


class _Row(NamedTuple):
    lines_above: int
    cells: list[str]


def _rows(text: str, separator: str) -> Iterator[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator)
    numbered = (_Row(reader.line_num - 1 - "".join(cells).count("\n"), cells) for cells in reader)
    return filter(lambda row: "".join(row.cells).strip(), numbered)


def _sample(text: str, separator: str) -> list[_Row]:
    try:
        return list(islice(_rows(text[:2_000_000], separator), _SAMPLE_ROWS))
    except csv.Error:
        return []  # a whole row of many numbers is too long for one cell


def _usual_width(sample: list[_Row]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it."""
    counts = Counter(len(row.cells) for row in reversed(sample))
    return counts.most_common(1)[0] if counts else (0, 0)


def _fit(sample: list[_Row]) -> tuple[bool, bool]:
    """Ties go to the earlier separator, since commas also occur in numbers and labels."""
    width, rows = _usual_width(sample)
    return width > 1 and 2 * rows >= len(sample), width > 0


def _is_title(cells: list[str], width: int) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    words = any(letter.isalpha() for letter in filled[0])
    return words and (len(cells) < width or (len(filled) == 1 and bool(cells[0]) and width > 1))


def _fault(text: str, separator: str, first: _Row) -> str:
    for row in _rows(text, separator):
        if row.lines_above > first.lines_above and len(row.cells) > len(first.cells):
            return (
                f"line {row.lines_above + 1} has {len(row.cells)} cells, "
                f"but line {first.lines_above + 1} has {len(first.cells)}"
            )
    return "a quotation mark is unmatched or out of place"
