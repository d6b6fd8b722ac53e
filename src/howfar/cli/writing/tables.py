"""Writes a table in the format that a name asks for."""

import csv
import errno
import gzip
import io
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from howfar.cli import terminal
from howfar.cli.columns import cellwise, own_name
from howfar.cli.reading.files import about
from howfar.items.arrays import is_beyond_floats
from howfar.items.cells import MIXED, flat, json_text, json_values, plain
from howfar.items.frames import distinct_names
from howfar.runtime.files import replacing

_CELLS_AT_ONCE = 1_000_000


def with_added(table: pl.DataFrame, **columns: Any) -> pl.DataFrame:
    """The user's own columns keep their names, and ours give way."""
    taken = {name.casefold() for name in table.columns}
    added = []
    for name, values in columns.items():
        free = name
        while free in taken:
            free += "_"
        if free != name:
            terminal.say(f"there is a column {name!r} already, so the new one is {free!r}")
        added.append(pl.Series(values, nan_to_null=True).rename(free))
    return table.hstack(added)


def with_unit(table: pl.DataFrame, unit: str, output: Path | None) -> pl.DataFrame:
    """Lets a saved file show what its scores are, if it can hold text."""
    if output and output.suffix.lower() == ".npy":
        return table
    return with_added(table, score_is=pl.repeat(unit, len(table), dtype=pl.String, eager=True))


def _to_standard_output(table: pl.DataFrame) -> None:
    """Through Python's own stream, so that a closed pipe raises the error that Typer hushes."""
    try:
        sys.stdout.buffer.writelines(_delimited(table, ","))
        sys.stdout.buffer.flush()
    except OSError as error:
        if os.name == "nt" and error.errno == errno.EINVAL:  # its word for a closed pipe
            error.errno = errno.EPIPE
        raise


def write_table(table: pl.DataFrame, output: Path | None) -> None:
    if output is None and sys.stdout.isatty():
        terminal.show(_with_distinct_names(table))
    elif output is None:
        _to_standard_output(table)
    else:
        with about(output), replacing(output) as draft, draft.open("wb") as file:
            _write(table, output.name.lower(), file)


def _write(table: pl.DataFrame, name: str, file: IO[bytes]) -> None:
    if name.endswith(".gz"):
        with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as zipped:
            _write(table, name.removesuffix(".gz"), zipped)  # type: ignore[arg-type]
    elif name.endswith(".parquet"):
        columns = {each.name: plain(each) if each.dtype == MIXED else each for each in table}
        _with_distinct_names(pl.DataFrame(columns)).write_parquet(file)
    elif name.endswith(".jsonl"):
        file.writelines(_json_lines(_with_distinct_names(table)))
    elif name.endswith(".xlsx"):
        from howfar.cli.writing.workbooks import workbook

        file.write(workbook(table))
    elif name.endswith(".npy"):
        np.save(file, _as_array(table))
    else:
        file.writelines(_delimited(table, "\t" if name.endswith(".tsv") else ","))


def _with_distinct_names(table: pl.DataFrame) -> pl.DataFrame:
    renamed = table.clone()
    renamed.columns = distinct_names(list(map(own_name, table.columns)))
    return renamed


def _parts(table: pl.DataFrame) -> Iterator[pl.DataFrame]:
    return table.iter_slices(100 + _CELLS_AT_ONCE // table.width)


def _delimited(table: pl.DataFrame, separator: str) -> Iterator[bytes]:
    header = io.StringIO()
    csv.writer(header, delimiter=separator).writerow(map(own_name, table.columns))
    yield header.getvalue().removesuffix("\r\n").encode() + b"\n"
    for part in _parts(pl.DataFrame({column.name: flat(column) for column in table})):
        yield part.write_csv(include_header=False, separator=separator).encode()


def _json_lines(table: pl.DataFrame) -> Iterator[bytes]:
    def written(column: pl.Series) -> pl.Series:
        if column.dtype == MIXED:
            return column.struct[0].fill_null("null")
        return pl.Series(list(map(json_text, json_values(column))), dtype=pl.String)

    keys = list(map(json_text, table.columns))
    for part in _parts(table):
        for cells in cellwise(part, written).iter_rows():
            yield ("{" + ",".join(map("{}:{}".format, keys, cells, strict=True)) + "}\n").encode()


def _as_array(table: pl.DataFrame) -> np.ndarray:
    for column in table:
        exact = column.dtype.is_integer() and not is_beyond_floats(column.drop_nulls().to_numpy())
        if not (exact or column.dtype.is_float()):
            raise ValueError(
                f"column {own_name(column.name)!r} has text or other values that .npy cannot hold. "
                "Choose .csv or .parquet"
            )
    return table.to_numpy()


def write_picture(figure: Any, output: Path) -> None:
    with replacing(output) as draft:
        figure.savefig(draft, format=output.suffix.lower()[1:], dpi=150, bbox_inches="tight")
