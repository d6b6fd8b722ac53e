"""A table as the model sees it: distinct rows of numbered values, in an order of their own."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from howfar.linking.spelling import Kind, are_serial, kind_of, quantities, respelled
from howfar.runtime.threads import Run

MOST_COLUMNS = 32
"""The loops keep a bit for each."""
UNSEEN_ROWS = 20
"""Frequencies are taken as if the table had so many more, since a few rows say little."""


class Column(NamedTuple):
    name: Any
    kind: Kind
    values: pl.Series
    """Distinct and in order, as they are compared."""
    cells: np.ndarray
    """Each row's place among the values, or -1."""

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.cells + 1, minlength=len(self.values) + 1)[1:]


class Records(NamedTuple):
    """Rows that are spelled alike are one record. With two tables, the left one's come first."""

    columns: list[Column]
    """Those that are compared, with a cell for each record."""
    kinds: dict[Any, Kind]
    of_row: np.ndarray
    blocks: np.ndarray
    """Only records of one block are compared, and none of a negative one."""
    lefts: int | None
    """How many are the left table's."""
    other_cells: np.ndarray
    """A number for what each record has in the columns beyond `MOST_COLUMNS`."""

    @property
    def size(self) -> int:
        return len(self.blocks)


def as_records(
    tables: list[dict[Any, pl.Series]],
    chosen: bool,
    blocks: np.ndarray,
    apart: np.ndarray,
    run: Run,
) -> Records:
    """The tables have texts. Columns that were `chosen` are never taken for identifiers.

    `blocks` and `apart` have a number for each row. Rows that differ there are never one record.
    """
    names = list(tables[0])

    def read(name: Any) -> Column:
        sides = [table[name] for table in tables]
        if not chosen and len(names) > 1 and _are_identifiers(sides):
            return Column(name, Kind.IDENTIFIER, sides[0][:0], np.empty(0, np.int32))
        return _column(name, pl.concat(sides))

    every = run.map(read, names, run.threads_for(500 * len(blocks) * len(names)), 0)
    columns = [column for column in every if len(column.values)]
    # The order of the rows must not matter, so records go by their values.
    first_side = len(tables[0][names[0]])
    is_right = np.arange(len(blocks)) >= first_side
    of_row = _ranks([is_right, *(column.cells for column in columns), blocks, apart])
    rows = np.empty(of_row.max(initial=-1) + 1, np.int64)
    rows[of_row] = np.arange(len(of_row))
    columns = [column._replace(cells=column.cells[rows]) for column in columns]
    other_cells = np.zeros(len(rows), np.int64)
    if len(columns) > MOST_COLUMNS:
        columns.sort(key=lambda column: -len(column.values))
        other_cells = _ranks([column.cells for column in columns[MOST_COLUMNS:]])
    kinds = {column.name: column.kind for column in every}
    lefts = int(np.count_nonzero(rows < first_side)) if len(tables) == 2 else None
    return Records(columns[:MOST_COLUMNS], kinds, of_row, blocks[rows], lefts, other_cells)


def _are_identifiers(sides: list[pl.Series]) -> bool:
    """Two tables may share a real key, unless both just count their rows."""
    if not all(map(are_serial, sides)):
        return False
    if len(sides) == 1 or not sides[0].is_in(sides[1].implode()).any():
        return True
    numbers = [
        side.str.extract(r"(\d+)$").cast(pl.Int64, strict=False).to_numpy() for side in sides
    ]
    return all(np.ptp(side) < 1.5 * len(side) for side in numbers)


def _column(name: Any, cells: pl.Series) -> Column:
    given, places = _numbered(cells, in_order=False)
    kind = kind_of(given)
    if kind is Kind.NUMBER:
        numbers = quantities(given) + 0.0  # which makes -0.0 equal to 0.0
        values, renumbered = _numbered(numbers)
        # Words among the numbers still tell rows apart.
        words = numbers.is_null().arg_true().to_numpy()
        words = words[given[words].arg_sort().to_numpy()]
        renumbered[words] = len(values) + np.arange(len(words))
        values = pl.concat([values.cast(pl.String), given[words]])
        values = values.str.replace_all(r"\s", "_")
    else:
        values, renumbered = _numbered(respelled(given))
    places = np.append(renumbered, np.int32(-1))[places]  # -1 stays -1
    return Column(name, kind if len(values) else Kind.BLANK, values, places)


def _numbered(cells: pl.Series, in_order: bool = True) -> tuple[pl.Series, np.ndarray]:
    """The distinct values, and each cell's place among them or -1."""
    values = cells.drop_nulls().unique()
    values = values.sort() if in_order else values
    known = values.to_frame("cell").with_row_index("place")
    places = cells.to_frame("cell").join(known, "cell", "left", maintain_order="left")["place"]
    return values, places.cast(pl.Int32).fill_null(-1).to_numpy(writable=True)


def _ranks(columns: list[np.ndarray]) -> np.ndarray:
    """Numbers the distinct rows in order."""
    ranks, span = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        digits = column.astype(np.int64) - column.min(initial=0)
        base = int(digits.max(initial=0)) + 1
        if span * base >= 2**63:
            ranks, span = np.unique(ranks, return_inverse=True)[1], len(ranks)
        ranks, span = ranks * base + digits, span * base
    return np.unique(ranks, return_inverse=True)[1]
