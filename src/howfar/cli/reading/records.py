"""Cuts delimited text into rows of cells, whatever its quoting."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import polars as pl

from howfar.cli.reading import limits

_QUOTED = '"(?:[^"]|"")*"'

csv.field_size_limit(2**31 - 1)


class Dialect(NamedTuple):
    separator: str
    quoted: bool = True
    spaced: bool = False
    """Whether a space follows each separator."""

    def options(self) -> dict[str, Any]:
        quoting = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        return {"delimiter": self.separator, "quoting": quoting, "skipinitialspace": self.spaced}


class Record(NamedTuple):
    line: int
    """How many lines are above it."""
    cells: list[str]


def roughly(text: str, dialect: Dialect) -> Iterator[Record]:
    """Enough to see the layout, and never an error."""
    reader = csv.reader(io.StringIO(text, newline=""), **dialect.options())
    line = 0
    for cells in reader:
        yield Record(line, cells)
        line = reader.line_num


def records(text: str, dialect: Dialect, line: int) -> Iterator[Record]:
    """The text starts after so many lines. Stray quotes are text unless they leave a cell open."""
    lines = io.StringIO(text, newline="")
    offset = 0
    while True:
        reader = csv.reader(lines, strict=True, **dialect.options())
        first = line
        try:
            for cells in reader:
                yield Record(line, cells)
                line, offset = first + reader.line_num, lines.tell()
            return
        except csv.Error as error:
            unclosed = "end of data" in str(error) or first + reader.line_num > line + 1
            lines.seek(offset)
            faulty = lines.readline().rstrip("\r\n")
        if unclosed:
            raise ValueError(f"a quotation mark is unmatched, from line {line + 1} on")
        yield Record(line, _with_stray_quotes(faulty, dialect.separator))
        line, offset = line + 1, lines.tell()


def _with_stray_quotes(line: str, separator: str) -> list[str]:
    mark = re.escape(separator)
    # A quoted cell ends at a quote before a separator, once its inner quotes have paired up.
    cell = rf'"((?:[^"]*+"[^"]*+")*?[^"]*+)"{mark}|([^{mark}]*){mark}'
    return [
        quoted.replace('""', '"') or plain for quoted, plain in re.findall(cell, line + separator)
    ]


def is_quoted_tsv(text: str) -> bool:
    """Programs quote the header too, or the cells that need it. Other quotes are only text."""
    first_line = re.match(r"[^\r\n]*", text)
    in_header = first_line and re.search(r'(^|\t)"', first_line[0])
    if not (in_header or re.search(r'(?<![^\t\r\n])"[^"]*([\t\r\n,]|"")', text)):
        return False
    if not _consists_of(text.replace("\r", "\n"), rf'(?:{_QUOTED}|[^"\n@][^\n@]*|)', "\t"):
        return False
    # Two stray quotes can keep to the rules, and would swallow the rows between them.
    literal, quoted = (
        [row for _, row in roughly(text, Dialect("\t", quotes)) if "".join(row).strip('" ')]
        for quotes in (False, True)
    )
    width = len(quoted[0]) if quoted else 1
    return width == 1 or list(map(len, literal)).count(width) <= list(map(len, quoted)).count(width)


def _consists_of(text: str, cell: str, separator: str) -> bool:
    """`cell` is a pattern, in which @ stands for the separator."""
    pattern = rf"\A{cell}(?:(?:@|\r?\n){cell})*\z".replace("@", f"\\x{{{ord(separator):x}}}")
    return pl.Series([text]).str.contains(pattern).item()


def by_polars(text: str, dialect: Dialect, width: int) -> pl.DataFrame | None:
    """Many times as fast, but only for text that keeps to RFC 4180 and has no longer row."""
    if dialect.quoted:
        regular = _consists_of(text, rf'(?:{_QUOTED}|[^"\r\n@]*)', dialect.separator)
    else:
        regular = text.count("\r") == text.count("\r\n")
    if not (regular and dialect.separator.isascii()):
        return None
    limits.check_shape(text.count("\n"), width, len(text))
    try:
        cells = pl.read_csv(
            # With a byte-order mark in front, no text is taken for a compressed stream.
            text.encode("utf-8-sig"),
            has_header=False,
            separator=dialect.separator,
            quote_char='"' if dialect.quoted else None,
            schema={str(n): pl.String for n in range(width)},
        )
    except pl.exceptions.PolarsError:
        return None
    return cells.select(pl.all().replace("", None)) if '""' in text else cells


def as_cells(rows: list[list[str]], stored: int) -> pl.DataFrame:
    """Short rows are filled up, and empty cells are null."""
    width = max(map(len, rows))
    limits.check_shape(len(rows), width, stored)
    padded = chain.from_iterable(row + [""] * (width - len(row)) for row in rows)
    cells = pl.Series(list(padded), dtype=pl.String).replace("", None)
    return pl.DataFrame({str(n): cells.gather_every(width, n) for n in range(width)})
