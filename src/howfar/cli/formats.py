"""Reads a file of any format as a table, with its cells as they are."""

import gzip
import io
import sys
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from howfar.cli import numbers
from howfar.cli.cells import read_json_lines
from howfar.cli.delimited import read_cells, titles
from howfar.cli.options import Reading
from howfar.cli.terminal import say
from howfar.items.vectors import as_vectors
from howfar.measures.base import suggestion

STANDARD_INPUT = Path("-")
_FORMATS = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".parquet": "parquet",
    ".npy": "npy",
} | dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], "xlsx")


class Table(NamedTuple):
    path: Path
    cells: pl.DataFrame
    separator: str = ","
    items: Any = None
    """An array's rows or a folder's files, which the cells only label."""

    def find(self, wanted: str) -> str:
        """A column's own name, from one in any letter case."""
        names, key = self.cells.columns, wanted.strip().casefold()
        by_key = {name.strip().casefold(): name for name in names}
        if key not in by_key:
            if "，" in key or "、" in key:
                raise ValueError(f"there is no column {wanted!r}. Separate names by an ASCII comma")
            hint = suggestion(key, by_key) or f" There are: {', '.join(names):.200}"
            raise ValueError(f"there is no column {wanted!r}.{hint}")
        return wanted if wanted in names else by_key[key]


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Starts a mistake's message with the file's name."""
    try:
        yield
    except (
        ValueError,
        TypeError,
        EOFError,
        gzip.BadGzipFile,
        zlib.error,
        pl.exceptions.PolarsError,
    ) as error:
        raise ValueError(f"{path}: {str(error).strip().splitlines()[0]}") from None


def files_in(folder: Path) -> list[Path]:
    """At any depth, without hidden ones."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def decoded(content: bytes, encoding: str) -> str:
    cure = "Name its encoding: --encoding cp1252, gb18030, cp932 or utf-16"
    try:
        text = content.decode(encoding)
    except UnicodeError:
        raise ValueError(f"this is not {encoding} text. {cure}") from None
    except LookupError:
        raise ValueError(f"unknown encoding {encoding!r}") from None
    if "\0" in text:
        raise ValueError("it has NUL characters. If it is UTF-16 text, pass --encoding utf-16")
    return text.removeprefix("\ufeff")


def read_table(path: Path, how: Reading, encoding: str, wanted: set[str]) -> Table:
    """`wanted` are the columns that options name, folded to lower case."""
    if path.is_dir():
        files = files_in(path)
        names = [
            file.relative_to(path).as_posix().encode(errors="replace").decode() for file in files
        ]
        return Table(path, pl.DataFrame({"file": names}, {"file": pl.String}), items=files)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    kind = how.format or _FORMATS.get(suffix, "lines" if suffix == ".txt" and not wanted else "csv")
    if kind == "npy" and path.suffix.lower() == ".npy":
        return _from_array(path, path)
    content = sys.stdin.buffer.read() if path == STANDARD_INPUT else path.read_bytes()
    if path.suffix.lower() == ".gz":
        content = gzip.decompress(content)
    if kind == "npy":
        return _from_array(path, io.BytesIO(content))
    if kind == "parquet":
        return Table(path, pl.read_parquet(content))
    if kind == "xlsx":
        return _from_workbook(path, content, how, wanted)
    text = decoded(content, encoding)
    if kind == "jsonl":
        return Table(path, read_json_lines(text))
    if kind == "csv":
        cells, separator, skipped = read_cells(text, wanted, how.header is not False)
        # Only a name such as .csv says that a single column starts with a header.
        if cells.width > 1 or wanted or how.header or how.format or suffix in (".csv", ".tsv"):
            return Table(path, _shaped(path, cells, skipped, how.header, wanted), separator)
    lines = [line.removesuffix("\n") for line in io.StringIO(text, newline=None)]
    return Table(path, _without_blanks(path, pl.DataFrame({"text": lines}, {"text": pl.String})))


def _from_array(path: Path, source: Any) -> Table:
    try:
        array = (
            np.lib.format.open_memmap(path, "r")
            if source is path
            else np.lib.format.read_array(source)
        )
    except ValueError:
        raise ValueError("this is not a whole .npy file of numbers") from None
    as_vectors(array)
    return Table(path, pl.DataFrame({"index": np.arange(len(array))}), items=array)


def _from_workbook(path: Path, content: bytes, how: Reading, wanted: set[str]) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if how.sheet not in (None, *book.sheet_names):
            raise ValueError(
                f"there is no sheet {how.sheet!r}. There are: {', '.join(book.sheet_names)}"
            )
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            for name in ([how.sheet] if how.sheet else book.sheet_names)
        }
    except CalamineError as error:
        raise ValueError(f"this is not a whole workbook: {error}") from None
    filled = {
        name: [[_typed(cell) for cell in row] for row in rows if "".join(map(str, row)).strip()]
        for name, rows in sheets.items()
    }
    tops = {
        name: [["" if cell is None else str(cell) for cell in row] for row in rows[:100]]
        for name, rows in filled.items()
        if rows
    }
    fitting = [
        name
        for name, top in tops.items()
        if wanted <= {cell.strip().casefold() for row in top for cell in row}
    ] or list(tops)
    if len(fitting) > 1:
        raise ValueError(f"it has several sheets. Choose with --sheet: {', '.join(fitting)}")
    if not fitting:
        return Table(path, pl.DataFrame())
    skipped = 0 if how.header is False else titles(tops[fitting[0]], wanted)
    columns = list(zip(*filled[fitting[0]][skipped:], strict=True))
    texts = {
        f"column {n + 1}": [None if cell is None else str(cell) for cell in column]
        for n, column in enumerate(columns)
    }
    table = _shaped(
        path, pl.DataFrame(texts, dict.fromkeys(texts, pl.String)), skipped, how.header, wanted
    )
    # A column of numbers or of dates keeps its type.
    for name, column in zip(
        table.columns, filter(lambda column: set(column) != {None}, columns), strict=False
    ):
        cells = column[len(column) - table.height :]
        kinds = set(map(type, cells)) - {type(None)}
        if str not in kinds and (len(kinds) == 1 or kinds == {int, float}):
            table = table.with_columns(pl.Series(name, cells, strict=False))
    return Table(path, table)


def _typed(cell: Any) -> Any:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if isinstance(cell, str) and not cell else cell


def _without_blanks(path: Path, cells: pl.DataFrame) -> pl.DataFrame:
    kept = cells.filter(pl.any_horizontal(pl.all().str.strip_chars() != ""))
    if kept.height < cells.height:
        say(f"{path}: skipped {cells.height - kept.height:,} empty row(s)")
    return kept


def _shaped(
    path: Path, cells: pl.DataFrame, skipped: int, header: bool | None, wanted: set[str]
) -> pl.DataFrame:
    """Without its empty rows and columns, and with its names."""
    if cells.is_empty():
        return cells
    if skipped:
        say(f"{path}: skipped {skipped} line(s) above the table")
    cells = _without_blanks(path, cells)
    cells = cells[[column.name for column in cells if column.null_count() < cells.height]]
    if not (bool(wanted) or _has_header(cells) if header is None else header):
        return cells
    names = [
        (cell or "").strip() or (own if n else "")
        for n, (own, cell) in enumerate(zip(cells.columns, cells.row(0), strict=True))
    ]
    name, count = Counter(map(str.casefold, names)).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{count} columns are named {name!r}. Give each its own name")
    return cells.slice(1).rename(dict(zip(cells.columns, names, strict=True)))


def _has_header(table: pl.DataFrame) -> bool:
    cells = [cell for cell in table.row(0) if cell]
    text_on_top = np.array(table.head(1).select(numbers.is_text(pl.all())).row(0))
    recurs = table.select(pl.all_horizontal(pl.all().eq_missing(pl.all().first())).sum()).item() > 1
    if text_on_top.sum() == len(cells) and not recurs:
        return True
    counting = len(cells) > 1 and cells == [str(n) for n in range(len(cells))]
    if counting or text_on_top.any():
        raise ValueError(
            f"the first row, {', '.join(cells):.60}, may be names or data. "
            "Pass --header or --no-header"
        )
    return False
