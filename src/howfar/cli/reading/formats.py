"""Chooses the reader for a file or a folder."""

import io
import re
from pathlib import Path
from tokenize import TokenError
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
from howfar.items.arrays import LARGEST_EXACT_INTEGER
from howfar.items.vectors import as_vectors

_FORMATS: dict[str, Any] = {
    **dict.fromkeys([".csv", ".tsv"], "csv"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "xlsx"),
    **dict.fromkeys([".fasta", ".fa", ".fna", ".faa", ".ffn", ".fas"], "fasta"),
    **dict.fromkeys([".fastq", ".fq"], "fastq"),
    ".parquet": "parquet",
    ".npy": "npy",
}
# Spark, Dask and pandas write one table as a folder of parts.
_PART = re.compile(r"part[-.]\d.*\.(csv|json|jsonl)(\.gz)?$|.*\.parquet$")
_BESIDE_PARTS = re.compile("_(SUCCESS|metadata|common_metadata|committed|started)")


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def format_of(path: Path) -> Any:
    """If its name says."""
    return _FORMATS.get(_suffix(path))


def read_table(path: Path, source: Source) -> Table:
    """With its cells as they are."""
    if path.is_dir():
        return _from_folder(path, source)
    kind = source.format or format_of(path)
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
    if kind in ("fasta", "fastq"):
        from howfar.cli.reading.sequences import read_sequences

        return read_sequences(path, text, kind)
    asks_for_columns = source.wanted or source.separator or kind == "csv"
    if kind == "lines" or (_suffix(path) == ".txt" and not asks_for_columns):
        return read_lines(path, text, source)
    return read_delimited(path, text, source, declared_table=kind == "csv")


def _from_array(path: Path) -> Table:
    stream = None if path.suffix.lower() == ".npy" else io.BytesIO(content_of(path))
    array: Any
    try:
        array = np.lib.format.read_array(stream) if stream else np.lib.format.open_memmap(path, "r")
    except ValueError, SyntaxError, TokenError:  # its header is parsed as Python
        raise ValueError("this is not a whole .npy file of numbers") from None
    as_vectors(array if array.ndim < 3 else array.reshape(len(array), -1))  # only as a check
    return Table(path, pl.DataFrame({"index": np.arange(len(array))}), items=array)


def _from_folder(folder: Path, source: Source) -> Table:
    files = files_in(folder)
    parts = [file for file in files if not _BESIDE_PARTS.match(file.name)]
    kind = source.format or _FORMATS.get(folder.suffix.lower())
    if parts and (kind in ("csv", "jsonl", "parquet") or all(_PART.match(p.name) for p in parts)):
        return _from_parts(folder, parts, source._replace(format=kind))
    names = [
        file.relative_to(folder).as_posix().encode(errors="replace").decode() for file in files
    ]
    return Table(folder, pl.DataFrame({"file": names}, {"file": pl.String}), items=files)


def _from_parts(folder: Path, parts: list[Path], source: Source) -> Table:
    def numerically(part: Path) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(part))

    tables = [read_table(part, source) for part in sorted(parts, key=numerically)]
    frames = [_with_partition(table, folder) for table in tables if table.cells.width]
    first = next((table for table in tables if table.cells.width), tables[0])
    named_by_text = source.format == "csv" or ".csv" in first.path.suffixes
    for table in tables:
        if table.cells.width and named_by_text and table.cells.columns != first.cells.columns:
            raise ValueError(f"{table.path.name} has other column names. Try --no-header")
    types = _common_types(frames)
    frames = [frame.cast({n: types[n] for n in frame.columns if n in types}) for frame in frames]
    cells = pl.concat(frames, how="diagonal_relaxed") if frames else pl.DataFrame()
    return first._replace(path=folder, cells=cells)


def _common_types(frames: list[pl.DataFrame]) -> dict[Any, Any]:
    """A part in which a column is blank may not know its type, and one with blanks has floats."""
    types: dict[Any, Any] = {}
    for column in (c for frame in frames for c in frame if c.null_count() < len(c)):
        both = {types.setdefault(column.name, column.dtype), column.dtype}
        if both == {pl.Int64, pl.Float64} and all(
            (frame[column.name].abs() <= LARGEST_EXACT_INTEGER).all()
            for frame in frames
            if frame.schema.get(column.name) == pl.Int64
        ):
            types[column.name] = pl.Float64
        elif len(both) > 1:
            raise ValueError(f"column {column.name!r} has different types in its parts: {both}")
    return types


def _with_partition(part: Table, folder: Path) -> pl.DataFrame:
    """A subfolder such as `city=Leeds` holds a column's value."""
    cells = part.cells
    for subfolder in part.path.parent.relative_to(folder).parts:
        name, is_partition, value = map(unquote, subfolder.partition("="))
        if is_partition and name not in cells.columns:
            known = None if value == "__HIVE_DEFAULT_PARTITION__" else value
            cells = cells.with_columns(pl.lit(known, pl.String).alias(name))
    return cells
