"""Chooses the reader for a file or a folder."""

import io
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import polars as pl

from howfar.cli.options import Source
from howfar.cli.reading.delimited import read_delimited, read_lines
from howfar.cli.reading.files import content_of, decoded, files_in
from howfar.cli.reading.json_rows import read_json
from howfar.cli.reading.parquet import read_parquet
from howfar.cli.reading.table import Table
from howfar.items.vectors import as_vectors

_FORMATS: dict[str, Any] = {
    **dict.fromkeys([".csv", ".tsv"], "csv"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "xlsx"),
    ".parquet": "parquet",
    ".npy": "npy",
}


def read_table(path: Path, source: Source) -> Table:
    """With its cells as they are."""
    if path.is_dir():
        return _from_folder(path, source)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    kind = source.format or _FORMATS.get(suffix)
    if kind == "npy":
        return _from_array(path)
    content = content_of(path)
    if kind == "parquet":
        return Table(path, read_parquet(content))
    if kind == "xlsx":
        from howfar.cli.reading.workbooks import read_workbook

        return read_workbook(path, content, source)
    text = decoded(content, source.encoding)
    del content
    if kind == "jsonl":
        return Table(path, read_json(text))
    asks_for_columns = source.wanted or source.separator or kind == "csv"
    if kind == "lines" or (suffix == ".txt" and not asks_for_columns):
        return read_lines(path, text, source)
    return read_delimited(path, text, source, declared_table=kind == "csv")


def _from_array(path: Path) -> Table:
    mapped = path.suffix.lower() == ".npy"
    stream = None if mapped else io.BytesIO(content_of(path))
    try:
        array: Any = (
            np.lib.format.read_array(stream) if stream else np.lib.format.open_memmap(path, "r")
        )
    except ValueError:
        raise ValueError("this is not a whole .npy file of numbers") from None
    as_vectors(array)
    return Table(path, pl.DataFrame({"index": np.arange(len(array))}), items=array)


def _from_folder(folder: Path, source: Source) -> Table:
    files = files_in(folder)
    # Spark and Dask write one table as parts, beside files such as _SUCCESS and _metadata.
    parts = [file for file in files if not file.name.startswith("_")]
    named_as_table = folder.suffix.lower() in _FORMATS.keys() - {".npy"} or source.format
    if parts and (named_as_table or all(re.fullmatch(r"part.*\.parquet", p.name) for p in parts)):
        return _from_parts(
            folder,
            parts,
            source._replace(format=source.format or _FORMATS.get(folder.suffix.lower())),
        )
    names = [
        file.relative_to(folder).as_posix().encode(errors="replace").decode() for file in files
    ]
    return Table(folder, pl.DataFrame({"file": names}, {"file": pl.String}), items=files)


def _from_parts(folder: Path, parts: list[Path], source: Source) -> Table:
    def numerically(part: Path) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(part))

    tables = [read_table(part, source) for part in sorted(parts, key=numerically)]
    frames = [_with_partition(table, folder) for table in tables if table.cells.width]
    # A part in which a column is blank may not know its type.
    types = {
        column.name: column.dtype
        for frame in frames
        for column in frame
        if column.null_count() < len(column)
    }
    frames = [
        frame.cast(
            {c.name: types[c.name] for c in frame if c.null_count() == len(c) and c.name in types}
        )
        for frame in frames
    ]
    cells = pl.concat(frames, how="diagonal") if frames else pl.DataFrame()
    return tables[0]._replace(path=folder, cells=cells)


def _with_partition(part: Table, folder: Path) -> pl.DataFrame:
    """A subfolder such as `city=Leeds` holds a column's value."""
    cells = part.cells
    for subfolder in part.path.parent.relative_to(folder).parts:
        name, is_partition, value = map(unquote, subfolder.partition("="))
        if is_partition and name not in cells.columns:
            known = None if value == "__HIVE_DEFAULT_PARTITION__" else value
            cells = cells.with_columns(pl.lit(known, pl.String).alias(name))
    return cells
