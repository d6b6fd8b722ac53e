"""Reads CSV and TSV as people save them, with every cell as text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import polars as pl

_SEPARATORS = "\t;,|"
_SAMPLE_ROWS = 100
_SAMPLE_LENGTH = 2_000_000


class Row(NamedTuple):
    lines_above: int
    cells: list[str]


class Cells(NamedTuple):
    table: pl.DataFrame
    """The header, if there is one, is its first row. Empty cells are null."""
    separator: str
    skipped: int
    """Rows of titles or notes above the table."""


def read_cells(text: str, wanted: set[str], titled: bool) -> Cells:
    """A row with all the `wanted` names is the header."""
    csv.field_size_limit(2**31 - 1)
    samples = {
        mark: list(islice(_rows(text[:_SAMPLE_LENGTH], mark), _SAMPLE_ROWS)) for mark in _SEPARATORS
    }
    # Ties go to the earlier separator, since commas also occur in numbers and labels.
    separator = max(_SEPARATORS, key=lambda mark: _fit(samples[mark], wanted))
    sample = samples[separator]
    if not sample:
        return Cells(pl.DataFrame(), ",", 0)
    skipped = titles([row.cells for row in sample], wanted) if titled else 0
    above, cells = sample[skipped]
    body = io.StringIO(text, newline="")
    for _ in range(above):
        body.readline()
    return Cells(_table(body.read(), separator, cells, above), separator, skipped)


def _table(text: str, separator: str, header: list[str], above: int) -> pl.DataFrame:
    schema = {f"column {n + 1}": pl.String for n in range(len(header))}
    if '"' not in text:
        try:
            plain = re.sub("\r\n?", "\n", text).encode()
            return pl.read_csv(plain, has_header=False, separator=separator, schema=schema)
        except pl.exceptions.PolarsError:
            pass  # the slower reader forgives trailing separators, and names the line otherwise
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    rows = _all_rows(text, separator, above, skipinitialspace=spaced)
    for lines_above, cells in rows:
        if "".join(cells[len(header) :]).strip():
            raise ValueError(
                f"line {above + lines_above + 1} has {len(cells)} cells, "
                f"but line {above + 1} has {len(header)}"
            )
        cells[len(header) :] = []
        cells += [""] * (len(header) - len(cells))
    return pl.DataFrame([row.cells for row in rows], schema, orient="row").select(
        pl.all().replace("", None)
    )


def _all_rows(text: str, separator: str, above: int, **dialect: Any) -> list[Row]:
    """In TSV, quotes are only text unless they all keep to the rules and swallow no whole row."""
    quoted: list[Row] = []
    literal = list(_rows(text, "\t", quoting=csv.QUOTE_NONE)) if separator == "\t" else []
    try:
        quoted.extend(_rows(text, separator, blanks=True, strict=True, **dialect))
    except csv.Error:
        if literal:
            return literal
        line = above + (quoted[-1].lines_above + 2 if quoted else 1)
        raise ValueError(
            f"a quotation mark is unmatched or out of place, from line {line} on"
        ) from None
    even = len({len(row.cells) for row in literal}) == 1 and len(literal[0].cells) > 1
    return literal if even and len(literal) > sum(map(_is_filled, quoted)) else quoted


def _rows(text: str, separator: str, blanks: bool = False, **dialect: Any) -> Iterator[Row]:
    reader, above = csv.reader(io.StringIO(text, newline=""), delimiter=separator, **dialect), 0
    for cells in reader:
        if blanks or _is_filled(Row(above, cells)):
            yield Row(above, cells)
        above = reader.line_num


def _is_filled(row: Row) -> bool:
    return bool("".join(row.cells).strip())


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it."""
    counts = Counter(map(len, reversed(rows)))
    return counts.most_common(1)[0] if counts else (0, 0)


def _names_all(cells: list[str], wanted: set[str]) -> bool:
    return bool(wanted) and wanted <= {cell.strip().casefold() for cell in cells}


def _fit(sample: list[Row], wanted: set[str]) -> tuple[bool, bool, bool]:
    rows = [row.cells for row in sample]
    width, count = _usual_width(rows)
    header = next((cells for cells in rows if _names_all(cells, wanted)), None)
    if header is not None:
        return True, len(header) > 1, len(header) == width
    # Under a first line without one, marks that a space follows are those of "Smith, John".
    prose = (
        bool(rows)
        and len(rows[0]) == 1
        and all(cell[:1] == " " for row in rows for cell in row[1:])
    )
    return (
        False,
        width > 1 and 2 * count >= len(rows) and not prose,
        bool(rows) and len(rows[0]) > 1,
    )


def titles(rows: list[list[str]], wanted: set[str]) -> int:
    """How many of these filled rows come before the table."""
    width, _ = _usual_width(rows)
    named = next((n for n, cells in enumerate(rows) if _names_all(cells, wanted)), None)
    if named is not None and not (len(rows[0]) == width > 1 and all(rows[0])):
        return named
    count = next((n for n, cells in enumerate(rows) if not _is_title(cells, width)), 0)
    # A spreadsheet pads a title to the table's width, but so is a row with only its first cell.
    padded = count and len(rows[count - 1]) == width
    return 0 if padded and not all(map(_has_words, filter(None, rows[count]))) else count


def _has_words(cell: str) -> bool:
    return any(letter.isalpha() for letter in cell)


def _is_title(cells: list[str], width: int) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    alone = len(filled) == 1 and bool(cells[0]) and width > 1
    return _has_words(filled[0]) and (len(cells) < width or alone)
