"""Reads one sheet of a workbook. A column of numbers or of dates keeps its type."""

import io
from datetime import date, datetime
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from howfar.cli.options import Source
from howfar.cli.reading import grid, layout
from howfar.cli.reading.sheet_details import Details, WorkbookXml
from howfar.cli.reading.table import Table
from howfar.cli.terminal import say
from howfar.items.arrays import LARGEST_EXACT_INTEGER
from howfar.items.cells import AS_JSON, MIXED, json_text


class _Sheet:
    def __init__(self, book: CalamineWorkbook, xml: WorkbookXml, name: str, skip: int) -> None:
        # First, since it refuses a sheet that is too large.
        self.details: Details = xml.details(name)
        sheet = book.get_sheet_by_name(name, load_merged_cells=not xml.is_ods)
        self.merged = self.details.merged if xml.is_ods else sheet.merged_cell_ranges
        self.rows: list[list[Any]] = sheet.to_python(
            skip_empty_area=False, preserve_errors=True, empty_as_none=True
        )
        for (row, column), shown in self.details.padded.items():
            self.rows[row][column] = shown
        first_used, self.left = sheet.start or (0, 0)
        self.first = max(skip, first_used)
        rows = self.rows[self.first : self.first + layout.SAMPLED_ROWS]
        self.top: list[layout.Row] = [
            [_text(cell) or "" for cell in row[self.left :]] for row in rows
        ]

    def columns_from(self, first: int) -> list[tuple[Any, ...]]:
        """A merged cell's value is in each of its rows, unless nothing else is in that row."""
        used = [any(cell is not None for cell in row) for row in self.rows] if self.merged else []
        for (top, left), (bottom, _) in self.merged:
            for row in range(max(top, first), min(bottom + 1, len(used))):
                if used[row] and top >= first and left < len(self.rows[row]):
                    self.rows[row][left] = self.rows[top][left]
        return list(zip(*self.rows[first:], strict=True))[self.left :]


def read_workbook(path: Path, content: bytes, source: Source) -> Table:
    try:
        xml = WorkbookXml(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            name: _Sheet(book, xml, name, source.skip_rows or 0)
            for name in _candidates(book, source.sheet)
        }
    except (CalamineError, BadZipFile, ParseError, KeyError) as error:
        raise ValueError(f"this is not a whole workbook: {error}") from None
    tops = {name: sheet.top for name, sheet in sheets.items()}
    filled = [name for name, top in tops.items() if any(map(layout.filled, top))]
    fitting = (
        [name for name in filled if any(layout.names_all(row, source.wanted) for row in tops[name])]
        or [name for name in filled if not _is_a_note(tops[name])]
        or filled
    )
    if len(fitting) > 1:
        raise ValueError(f"it has several sheets. Choose with --sheet: {', '.join(fitting)}")
    if not fitting:
        return Table(path, pl.DataFrame())
    if len(book.sheet_names) > 1 and not source.sheet:
        say(f"{path}: read the sheet {fitting[0]!r}. --sheet chooses another")
    return Table(path, _table(path, sheets[fitting[0]], source))


def _is_a_note(top: list[layout.Row]) -> bool:
    """A few lines in one column, of which one is a sentence."""
    lines = [cells for cells in map(layout.filled, top) if cells]
    return (
        len(lines) < 10
        and all(len(cells) == 1 for cells in lines)
        and any(cells[0].count(" ") >= 2 for cells in lines)
    )


def _candidates(book: CalamineWorkbook, chosen: str | None) -> list[str]:
    if chosen is None:
        return [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if chosen not in book.sheet_names:
        raise ValueError(f"there is no sheet {chosen!r}. There are: {', '.join(book.sheet_names)}")
    return [chosen]


def _table(path: Path, sheet: _Sheet, source: Source) -> pl.DataFrame:
    top = sheet.top
    start = grid.start_of(top, source)
    for name in (name for row, name in sheet.details.uncalculated if row >= sheet.first + start):
        raise ValueError(
            f"cell {name} has a formula that was never calculated. "
            "Open the workbook in a spreadsheet program and save it"
        )
    grid.note_titles(path, top[:start])
    headed = grid.is_headed(top[start:], source)
    columns = sheet.columns_from(sheet.first + start)
    header_rows = 1 if headed else 0
    body = pl.DataFrame({str(n): _column(cells[header_rows:]) for n, cells in enumerate(columns)})
    return grid.named(path, body, top[start] if headed else None)


def _column(cells: tuple[Any, ...]) -> pl.Series:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds and kinds <= {int, float}:
        numbers = pl.Series(cells, dtype=pl.Float64, strict=False)
        whole = ((numbers == numbers.round()) & (numbers.abs() < LARGEST_EXACT_INTEGER)).all()
        return numbers.cast(pl.Int64) if whole else numbers
    if CellError in kinds and kinds <= {int, float, CellError}:  # so that its numbers stay numbers
        spelled = (json_text(c.value) if type(c) is CellError else _text(c) for c in cells)
        return pl.Series([{AS_JSON: text} if text else None for text in spelled], dtype=MIXED)
    if kinds == {date, datetime}:  # calamine gives a date for midnight
        return pl.Series(
            [datetime(c.year, c.month, c.day) if type(c) is date else c for c in cells]
        )
    if len(kinds) == 1 and kinds != {str}:
        return pl.Series(cells)
    return pl.Series(list(map(_text, cells)), dtype=pl.String)


def _text(cell: Any) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell or None
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < LARGEST_EXACT_INTEGER:
        return str(int(cell))
    return str(getattr(cell, "value", cell))  # an error, such as #N/A, is its text
