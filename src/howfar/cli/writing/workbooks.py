"""Writes .xlsx cell by cell, since the library's own choice makes formulas and links of text."""

from datetime import date, datetime, time, timedelta
from io import BytesIO
from typing import Any

import polars as pl
from xlsxwriter import Workbook

from howfar.cli.columns import cellwise, own_name
from howfar.items.cells import MIXED, whole_text

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH = 2**20 - 1, 2**14, 32_767
_EXACT_BELOW = 1e15
_TIME_FORMATS = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


class _AllDigits(float):
    """XlsxWriter formats a number to 16 digits, and a float may need 17."""

    def __format__(self, specification: str) -> str:
        return float.__repr__(self).removesuffix(".0")


def workbook(table: pl.DataFrame) -> bytes:
    if table.height > _SHEET_ROWS or table.width > _SHEET_COLUMNS:
        raise ValueError(
            f"a sheet holds {_SHEET_ROWS:,} rows of {_SHEET_COLUMNS:,} cells. "
            "Choose .csv or .parquet"
        )
    values, texts = cellwise(table, _native), cellwise(table, _text_of_the_rest)
    file = BytesIO()  # the library hides a full disk behind an error of its own
    with Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        styles = {
            kind: book.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()
        }
        sheet.freeze_panes(1, 0)
        for column, (native, text) in enumerate(zip(values, texts, strict=True)):
            for row, cell in enumerate([own_name(text.name), *text.to_list()]):
                is_cut_short = cell is not None and sheet.write_string(row, column, cell) != 0
                if is_cut_short:
                    raise ValueError(
                        f"row {row} has a cell of over {_CELL_LENGTH:,} characters. "
                        "Choose .csv or .parquet"
                    )
            for row, value in enumerate(native.to_list(), 1):
                if type(value) is float:
                    sheet.write_number(row, column, _AllDigits(value))
                elif value is not None:
                    sheet.write(row, column, value, styles.get(type(value)))
    return file.getvalue()


def _native(column: pl.Series) -> pl.Series:
    """The values that a spreadsheet holds exactly, and null for the rest."""
    fits = _fits(column)
    if fits is None:
        return pl.Series([None] * len(column))
    if column.dtype == MIXED:
        column = column.struct[0].cast(pl.Float64, strict=False)
    return column.set(~fits.fill_null(False), None)


def _text_of_the_rest(column: pl.Series) -> pl.Series:
    fits = _fits(column)
    if fits is None:
        return whole_text(column)
    return whole_text(column).set(fits.fill_null(False), None)


def _is_exact_number(spelled: str | None) -> bool:
    if not (spelled and spelled[-1].isdigit() and abs(float(spelled)) < _EXACT_BELOW):
        return False
    return repr(float(spelled)) in (spelled, f"{spelled}.0")


def _fits(column: pl.Series) -> pl.Series | None:
    """A spreadsheet has 15 digits, whole milliseconds, no time zones, and a 29 February 1900."""
    dtype: Any = column.dtype
    if dtype == pl.Boolean:
        return column.is_not_null()
    if dtype == MIXED:
        return pl.Series(list(map(_is_exact_number, column.struct[0])), dtype=pl.Boolean)
    if dtype.is_float():
        return column.is_finite()
    if dtype.is_integer():
        return column.cast(pl.Float64).abs() < _EXACT_BELOW
    if dtype == pl.Duration:
        whole = column.dt.cast_time_unit("ms").dt.cast_time_unit(dtype.time_unit)
        return (column == whole) & column.dt.total_milliseconds().is_between(0, 10**13)
    if dtype == pl.Time:
        return column.dt.nanosecond() % 10**6 == 0
    if dtype == pl.Date or (dtype == pl.Datetime and not dtype.time_zone):
        in_range = column.cast(pl.Date).is_between(date(1900, 3, 1), date(9999, 12, 31))
        return in_range if dtype == pl.Date else in_range & (column.dt.nanosecond() % 10**6 == 0)
    return None
