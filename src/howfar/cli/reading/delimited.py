"""Reads CSV and TSV as people save them, with every cell as text."""

import io
import re
from collections import Counter
from itertools import dropwhile, islice
from pathlib import Path

import polars as pl

from howfar.cli.options import ONE_COLUMN, Source
from howfar.cli.reading import grid, layout, limits, records
from howfar.cli.reading.numbers import are_numbers
from howfar.cli.reading.records import Dialect, Record
from howfar.cli.reading.table import Table
from howfar.cli.terminal import say

# Ties go to the earlier one, since commas also occur in numbers and labels.
_SEPARATORS = "\t;,|"
_SAMPLE_LENGTH = 4_000_000
_ENTITY = re.compile(r"&(#\d+|#x[0-9a-fA-F]+|amp|quot|apos|nbsp|[lg]t|\w(acute|grave|uml));")


def without_lines(text: str, count: int | None) -> str:
    if not count:
        return text
    lines = io.StringIO(text, newline="")
    for _ in islice(iter(lines.readline, ""), count):
        pass
    return lines.read()


def read_lines(path: Path, text: str, source: Source) -> Table:
    lines = io.StringIO(without_lines(text, source.skip_rows), newline=None)
    body = pl.Series([line.removesuffix("\n") for line in lines], dtype=pl.String).to_frame()
    return Table(path, grid.named(path, body, ["text"]), is_lines=True)


def read_delimited(path: Path, whole: str, source: Source, declared_table: bool) -> Table:
    """Text that is not a `declared_table` and has one column is read as lines."""
    line = source.skip_rows or 0
    separator = source.separator
    text = without_lines(whole, line)
    if text.startswith("```"):
        raise ValueError("it starts with a Markdown fence, ```. Remove that and the closing one")
    if hint := re.match(r'"?sep=(.)"?[,;]*(\r\n?|\n)', text):  # as Excel reads it
        text = text[hint.end() :]
        line += 1
        separator = separator or hint[1]
    separator = separator or _separator(text, source, declared_table)
    if separator == ONE_COLUMN and not (declared_table or source.wanted or source.header):
        return read_lines(path, whole, source)

    sample = _sample(text, separator)
    start = grid.start_of([cells for _, cells in sample], source)
    if not any(layout.filled(cells) for _, cells in sample):
        return Table(path, pl.DataFrame())
    grid.note_titles(path, [cells for _, cells in sample[:start]])
    text = without_lines(text, sample[start].line)
    line += sample[start].line
    top = [cells for _, cells in sample[start:]]
    limits.check_shape(1, len(top[0]))
    headed = grid.is_headed(top, source, declared_table)

    quoted = '"' in text and (separator != "\t" or records.is_quoted_tsv(text))
    spaced = quoted and len(top[0]) > 1 and layout.is_prose(top[0])
    dialect = Dialect(separator, quoted, spaced)
    cells = None if dialect.spaced else records.by_polars(text, dialect, len(top[0]))
    overflow = None
    if cells is None:
        rows = list(records.records(text, dialect, line))
        if headed and not source.ragged and _has_row_names(rows, text.startswith('"'), separator):
            say(f"{path}: the header has no cell for the first column, so that labels the rows")
            rows[0].cells.insert(0, "")
        overflow = _aligned(path, rows, source.ragged or separator == "\t")
        cells = records.as_cells([row.cells for row in rows], len(text))
    header = [name or "" for name in cells.row(0)] if headed else None
    body = cells.slice(1) if headed else cells
    return Table(path, grid.named(path, body, header), separator, overflow=overflow)


def _has_row_names(rows: list[Record], quoted: bool, separator: str) -> bool:
    """As R writes them: under no name, and quoted, or counting, or before numbers in a TSV."""
    body = [cells for _, cells in rows[1:] if layout.filled(cells)]
    width = len(rows[0].cells) + 1
    names = [cells[0] for cells in body if len(cells) == layout.extent(cells) == width]
    if not body or len(set(names)) < len(body):
        return False
    before_numbers = separator == "\t" and are_numbers(body[0][1:])
    return quoted or before_numbers or names == [str(n + 1) for n in range(len(body))]


def _aligned(path: Path, rows: list[Record], ragged: bool) -> str | None:
    """Deals with rows that are longer than the first. Gives a description if they stay so."""
    first = rows[0]
    body = [row for row in rows[1:] if layout.filled(row.cells)]
    width = len(first.cells)
    longer = [row for row in body if layout.extent(row.cells) > width]
    if not longer:
        for row in body:
            del row.cells[width:]
        return None
    overflow = (
        f"line {longer[0].line + 1} has {layout.extent(longer[0].cells)} cells, "
        f"but line {first.line + 1} has {width}"
    )
    if not ragged:
        raise ValueError(
            f"{overflow}. Quote the cell that holds a separator, "
            "or pass --ragged to keep extra cells in columns of their own"
        )
    say(f"{path}: {overflow}. The extra cells of {len(longer):,} row(s) get columns of their own")
    return overflow


def _sample(text: str, separator: str) -> list[Record]:
    """From the first filled row on, however many blank ones come before it."""
    blank = len(text) - len(text.lstrip())
    rows = records.roughly(text[: blank + _SAMPLE_LENGTH], Dialect(separator))
    return list(islice(rows, text.count("\n", 0, blank) + layout.SAMPLED_ROWS))


def _separator(text: str, source: Source, declared_table: bool) -> str:
    text = _ENTITY.sub("", text.lstrip()[:_SAMPLE_LENGTH])
    present = [mark for mark in _SEPARATORS if mark in text]
    samples = {mark: [cells for _, cells in _sample(text, mark)] for mark in present}
    samples = {mark: rows for mark, rows in samples.items() if any(map(layout.filled, rows))}
    headers = {
        mark: next((row for row in rows if layout.names_all(row, source.wanted)), ())
        for mark, rows in samples.items()
    }
    if any(headers.values()):
        best = max(headers, key=lambda mark: len(headers[mark]))
        return best if len(headers[best]) > 1 else ONE_COLUMN
    fits = {mark: _fit(rows, declared_table) for mark, rows in samples.items()}
    return max([ONE_COLUMN, *fits], key=lambda mark: fits.get(mark, (0.0, 0.0)))


def _fit(sample: list[list[str]], declared_table: bool) -> tuple[float, float]:
    """The shares of the rows that it cuts, and that it cuts alike. 0 if it is only in the text."""
    rows = list(dropwhile(layout.is_comment, filter(layout.filled, sample)))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0.0, 0.0
    cut = widths.total() / len(rows)
    alike = max(widths.values()) / len(rows)
    start = next(n for n, row in enumerate(rows) if len(row) > 1)
    table = rows[start:]
    if start == 0:
        is_table = declared_table or cut > 0.5
    elif (start == 1 or not layout.is_prose(table[0])) and layout.is_surely_header(table):
        is_table = widths.total() > len(table) / 2
    else:
        is_table = not layout.is_prose(table[0]) and (cut >= 0.5 or start == 1)
    return (cut, alike) if is_table else (0.0, 0.0)
