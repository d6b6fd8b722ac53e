"""Tables with very many columns, with a name twice, or with an empty name."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

_REPEAT = "\u2063"  # an invisible separator, between a repeated name and its number


def numbered_repeats(names: Sequence[str]) -> list[str]:
    """Polars needs distinct names, and a file may have one twice."""
    counts = Counter[str]()
    distinct = []
    for name in names:
        counts[name] += 1
        distinct.append(name if counts[name] == 1 else f"{name}{_REPEAT}{counts[name]}")
    return distinct


def own_name(name: str) -> str:
    """As the file has it."""
    return name.partition(_REPEAT)[0]


def table_of(columns: Iterable[pl.Series]) -> pl.DataFrame:
    """Their names must differ. From a list, Polars would rename a column whose name is empty."""
    return pl.DataFrame({column.name: column for column in columns})


def stacked(columns: Sequence[pl.Series]) -> pl.Series:
    """Polars takes as long to start on a column as to do thousands of its cells."""
    return pl.concat(columns, rechunk=len(columns) > 100).rename("cells")


def cellwise(table: pl.DataFrame, change: Callable[[pl.Series], pl.Series]) -> pl.DataFrame:
    """Applies a function of single cells to all the columns of each type together."""
    by_type = defaultdict(list)
    for column in table:
        by_type[column.dtype].append(column)
    changed = dict.fromkeys(table.columns)
    height = table.height
    for columns in by_type.values():
        cells = change(stacked(columns))
        for n, column in enumerate(columns):
            changed[column.name] = cells.slice(n * height, height)
    return pl.DataFrame(changed)


def flags_of(table: pl.DataFrame, test: Callable[[pl.Series], pl.Series]) -> Any:
    """An array of whether each cell of text passes. Other cells pass unless they are null."""
    flags = np.zeros((table.width, table.height), bool)
    columns = table.get_columns()
    written = [n for n, column in enumerate(columns) if column.dtype == pl.String]
    if written and table.height:
        passed = test(stacked([columns[n] for n in written])).fill_null(False)
        flags[written] = passed.to_numpy().reshape(len(written), -1)
    for n in set(range(table.width)).difference(written):
        flags[n] = columns[n].is_not_null().to_numpy()
    return flags.T
