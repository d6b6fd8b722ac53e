"""From a file and the user's options to vectors and their labels."""

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from howfar.cli import numbers, terminal
from howfar.cli.delimited import read_cells
from howfar.items.vectors import as_vectors
from howfar.measures.base import suggestion

_TOTALS = ("total", "grand total", "sum", "合计", "合計")


class Reading(NamedTuple):
    on: str | None
    label: str | None
    header: bool | None
    decimal: str | None
    encoding: str


class Rows(NamedTuple):
    vectors: Any
    """A frame if the columns have names, so that two files are aligned by them."""
    labels: pl.Series
    """The --id column, or else each row's index."""


def read_rows(path: Path, how: Reading) -> Rows:
    try:
        return _from_array(path, how) if path.suffix.lower() == ".npy" else _from_text(path, how)
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path}: {error}") from None


def _indices(count: int) -> pl.Series:
    return pl.Series("index", np.arange(count))


def _from_array(path: Path, how: Reading) -> Rows:
    if how.on or how.label:
        raise ValueError("--on and --id name columns, and a .npy file has no names")
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except ValueError:
        raise ValueError("this is not a whole .npy file of numbers") from None
    as_vectors(array)
    return Rows(array, _indices(len(array)))


def _from_text(path: Path, how: Reading) -> Rows:
    table, separator, skipped = read_cells(path, how.encoding)
    if table.is_empty():
        return Rows(np.empty((0, 0)), _indices(0))
    if skipped:
        terminal.say(f"{path}: skipped {skipped} line(s) above the table")
    named = bool(how.on or how.label) or _has_header(table) if how.header is None else how.header
    if named:
        table = _with_names(table)

    # pandas and R write their row labels under an empty name.
    label = (
        _find(how.label, table.columns) if how.label else "" if "" in table.columns[:1] else None
    )
    compared = [name for name in table.columns if name != label]
    if how.on:
        compared = list(dict.fromkeys(_find(name, table.columns) for name in how.on.split(",")))
    if not compared:
        raise ValueError("there is no column to compare")
    vectors = numbers.parse(table[compared], how.decimal, separator)
    labels = _indices(table.height) if label is None else table[label].rename(label or "id")
    if _ends_in_totals(vectors, labels):
        terminal.say(f"{path}: skipped the last row, which holds totals")
        vectors, labels = vectors[:-1], labels[:-1]
    return Rows(vectors.rename(str.casefold) if named else vectors.to_numpy(), labels)


def _has_header(table: pl.DataFrame) -> bool:
    cells = [cell for cell in table.row(0) if cell]
    text_on_top = np.array(table.head(1).select(numbers.is_text(pl.all())).row(0))
    text_below = np.array(table.slice(1, 20).select(numbers.is_text(pl.all()).any()).row(0))
    if text_on_top.sum() == len(cells):
        return True
    counting = len(cells) > 1 and cells == [str(n) for n in range(len(cells))]
    if counting or (text_on_top & ~text_below).any():
        raise ValueError(
            f"the first row, {', '.join(cells):.60}, may be names or data. "
            "Pass --header or --no-header"
        )
    return False


def _ends_in_totals(vectors: pl.DataFrame, labels: pl.Series) -> bool:
    if len(labels) < 3 or not str(labels[-1]).strip().casefold().startswith(_TOTALS):
        return False
    values = vectors.to_numpy()
    return bool(np.isclose(np.nansum(values[:-1], axis=0), values[-1], rtol=1e-3).any())


def _with_names(table: pl.DataFrame) -> pl.DataFrame:
    names = [(cell or "").strip() for cell in table.row(0)]
    name, count = Counter(map(str.casefold, names)).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{count} columns are named {name!r}. Give each its own name")
    return table.slice(1).rename(dict(zip(table.columns, names, strict=True)))


def _find(wanted: str, names: list[str]) -> str:
    by_key = {name.casefold(): name for name in names}
    key = wanted.strip().casefold()
    if key not in by_key:
        hint = suggestion(key, by_key) or f" There are: {', '.join(names):.200}"
        raise ValueError(f"there is no column {wanted!r}.{hint}")
    return by_key[key]
