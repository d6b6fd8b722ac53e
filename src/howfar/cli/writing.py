"""Sends a result to a terminal, a pipe or a file."""

import gzip
import sys
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from io import BytesIO
from math import isfinite
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from howfar.cli import terminal
from howfar.cli.cells import MIXED, flat, json_lines, plain
from howfar.cli.formats import about, files_in
from howfar.plots import require_matplotlib
from howfar.runtime.files import replacing

TABLES = ".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".jsonl", ".xlsx", ".npy"
PICTURES = ".png", ".svg", ".pdf"

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH = 2**20 - 1, 2**14, 32_767
_TIME_FORMATS = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


def check_output(
    output: Path | None, inputs: Sequence[Path], formats: Sequence[str] = TABLES
) -> None:
    """Fail before the work is done, not after."""
    if output is None:
        return
    if not output.name.lower().endswith(tuple(formats)):
        raise ValueError(f"{output}: the name must end in one of {', '.join(formats)}")
    if not output.parent.is_dir():
        raise ValueError(f"{output}: the folder {output.parent} does not exist")
    files = (file for path in inputs for file in (files_in(path) if path.is_dir() else [path]))
    if output.exists() and any(file.exists() and output.samefile(file) for file in files):
        raise ValueError(f"{output} is an input. Choose another name for the output")


def with_added(table: pl.DataFrame, **columns: Any) -> pl.DataFrame:
    """The user's own columns keep their names, and ours give way."""
    taken = {name.casefold() for name in table.columns}
    for name, values in columns.items():
        free = name
        while free in taken:
            free += "_"
        if free != name:
            terminal.say(f"there is a column {name!r} already, so the new one is {free!r}")
        table = table.with_columns(pl.Series(values, nan_to_null=True).rename(free))
    return table


def write_table(table: pl.DataFrame, output: Path | None) -> None:
    if output is None and sys.stdout.isatty():
        terminal.show(table)
    elif output is None:
        # Through Python's own stream, so that a closed pipe raises the error that Typer hushes.
        sys.stdout.buffer.writelines(_delimited(table, ","))
        sys.stdout.buffer.flush()
    else:
        with about(output), replacing(output) as draft, draft.open("wb") as file:
            _write(table, output.name.lower(), file)


def _write(table: pl.DataFrame, name: str, file: IO[bytes]) -> None:
    if name.endswith(".gz"):
        with gzip.GzipFile("", "wb", 6, file, mtime=0) as zipped:
            _write(table, name.removesuffix(".gz"), zipped)  # type: ignore[arg-type]
    elif name.endswith(".parquet"):
        table.with_columns(plain(each) for each in table if each.dtype == MIXED).write_parquet(file)
    elif name.endswith(".jsonl"):
        file.writelines(json_lines(table))
    elif name.endswith(".xlsx"):
        file.write(_workbook(_flat(table, kept=[pl.Duration])))
    elif name.endswith(".npy"):
        if not all(dtype.is_numeric() for dtype in table.dtypes):
            raise ValueError(
                "this result has text, which .npy cannot hold. Choose .csv or .parquet"
            )
        np.save(file, table.to_numpy())
    else:
        file.writelines(_delimited(table, "\t" if name.endswith(".tsv") else ","))


def _flat(table: pl.DataFrame, kept: Any = ()) -> pl.DataFrame:
    return pl.DataFrame({each.name: each if each.dtype in kept else flat(each) for each in table})


def _delimited(table: pl.DataFrame, separator: str) -> Iterator[bytes]:
    table = _flat(table)
    yield table.clear().write_csv(separator=separator).encode()
    for part in table.iter_slices(1 + 1_000_000 // table.width):
        yield part.write_csv(include_header=False, separator=separator).encode()


def _workbook(table: pl.DataFrame) -> bytes:
    """Cell by cell, since the library's own choice makes formulas and links of text."""
    from xlsxwriter import Workbook

    if table.height > _SHEET_ROWS or table.width > _SHEET_COLUMNS:
        raise ValueError(
            f"a sheet holds {_SHEET_ROWS:,} rows of {_SHEET_COLUMNS:,} cells. "
            "Choose .csv or .parquet"
        )
    file = BytesIO()  # the library hides a full disk behind an error of its own
    with Workbook(file, {"remove_timezone": True, "in_memory": True}) as book:
        sheet = book.add_worksheet()
        styles = {
            kind: book.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()
        }
        sheet.freeze_panes(1, 0)
        for row, cells in enumerate([table.columns, *table.iter_rows()]):
            for column, cell in enumerate(cells):
                if (
                    isinstance(cell, bool)
                    or (isinstance(cell, float) and isfinite(cell))
                    or (isinstance(cell, int) and abs(cell) < 1e15)
                ):
                    sheet.write(row, column, cell)
                elif type(cell) in styles:
                    sheet.write_datetime(row, column, cell, styles[type(cell)])
                elif cell is not None and sheet.write_string(row, column, str(cell)):
                    raise ValueError(
                        f"row {row} has a cell of over {_CELL_LENGTH:,} characters. "
                        "Choose .csv or .parquet"
                    )
    return file.getvalue()


def write_picture(figure: Any, output: Path) -> None:
    with replacing(output) as draft:
        figure.savefig(draft, format=output.suffix.lower()[1:], dpi=150, bbox_inches="tight")


def check_picture(output: Path | None, inputs: Sequence[Path]) -> None:
    check_output(output, inputs, PICTURES)
    if output:
        require_matplotlib()
