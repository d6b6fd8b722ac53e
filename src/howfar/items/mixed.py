"""Tables whose columns may hold quantities, dates or categories."""

from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, timedelta
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from howfar.items.arrays import in_numpy, of_column
from howfar.items.columns import as_list
from howfar.items.frames import as_column, as_frame, column_order, table_column
from howfar.items.missing import is_missing
from howfar.items.sparse import is_sparse
from howfar.items.vectors import as_numbers

_QUANTITIES = Number, np.bool_, date, timedelta, np.datetime64, np.timedelta64


class Columns(NamedTuple):
    cells: list[Any]
    """For each column: an array of numbers, or a list of values."""
    names: tuple[Any, ...] | None
    size: int
    categorical: frozenset[Any] = frozenset()
    """The names of those that a frame declares to be categories."""

    def ordered_like(self, names: tuple[Any, ...] | None, count: int) -> Columns:
        """By name if both have names, and otherwise by place. A dict may leave a cell out."""
        if not self.cells:
            return Columns([[None] * self.size] * count, names, self.size)
        if names and self.names:
            order = column_order(self.names, names)
            return self._replace(cells=[self.cells[n] for n in order], names=names)
        if len(self.cells) != count:
            raise ValueError(f"the rows have {len(self.cells)} cells, but {count} are expected")
        return self


def as_columns(table: Any, expected: tuple[Any, ...] | None = None) -> Columns:
    """A frame, a dict of columns, an array, a list of rows or dicts, or a single column.

    Dicts that lack one of the `expected` names have a missing cell there.
    """
    if is_sparse(table):
        raise TypeError("this metric needs a dense table. Convert the sparse array with toarray()")
    if (column := as_column(table)) is not None and _is_categorical(column):
        return Columns([column.to_list()], None, len(column), frozenset([0]))
    if (frame := as_frame(table)) is not None:
        declared = frozenset(each.name for each in frame.iter_columns() if _is_categorical(each))
        cells = list(map(of_column, frame.iter_columns()))
        return Columns(cells, tuple(frame.columns), len(frame), declared)
    if isinstance(table, Mapping):
        cells = [table_column(table, name) for name in table]
        require_one_length(map(len, cells))
        return Columns(cells, tuple(table), len(cells[0]))
    table = in_numpy(table)
    if isinstance(table, np.ndarray) and table.ndim in (1, 2) and table.dtype.kind in "biufmM":
        return Columns(list(np.atleast_2d(table.T)), None, len(table))
    return _of_rows(as_list(table), expected)


def require_one_length(lengths: Iterable[Any]) -> None:
    if len(set(lengths)) != 1:
        raise ValueError("the columns of a table must all have one length")


def _is_categorical(column: Any) -> bool:
    return type(column.dtype).__name__ in ("Categorical", "Enum", "Boolean")


def _of_rows(rows: list[Any], expected: tuple[Any, ...] | None) -> Columns:
    present = [row for row in rows if not is_missing(row)]
    if not present:
        return Columns([], None, len(rows))
    if hasattr(present[0], "keys"):
        records = [{} if is_missing(row) else dict(row) for row in rows]
        names = tuple(dict.fromkeys([*(expected or ()), *(key for row in records for key in row)]))
        return Columns([[row.get(name) for row in records] for name in names], names, len(rows))
    if not isinstance(present[0], list | tuple | np.ndarray):
        return Columns([rows], None, len(rows))
    if len(lengths := set(map(len, present))) > 1:
        raise ValueError(f"rows must have one length, but these have {sorted(lengths)!r:.60}")
    blank = [None] * lengths.pop()
    filled = (blank if is_missing(row) else row for row in rows)
    return Columns(list(map(list, zip(*filled, strict=True))), None, len(rows))


def distinct_cells(cells: Any) -> list[Any]:
    try:
        return [cell for cell in dict.fromkeys(cells) if not is_blank(cell)]
    except TypeError:
        raise TypeError("a cell holds a list. Give each of its values a column") from None


def is_blank(cell: Any) -> bool:
    return not cell.strip() if isinstance(cell, str | bytes) else is_missing(cell)


def as_quantities(cells: Any) -> np.ndarray | None:
    """Floats with NaN for the blank cells, or None if some cell is no number or date."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf":
        return as_numbers(cells).astype(float)
    numbers = np.full(len(cells), None)
    for n, cell in enumerate(cells):
        if not is_blank(cell):
            if not isinstance(cell, _QUANTITIES):
                return None
            numbers[n] = in_days(cell)
    return as_numbers(numbers)


def in_days(cell: Any) -> Any:
    if isinstance(cell, np.datetime64):
        cell = cell - np.datetime64(0, "D")
    if isinstance(cell, np.timedelta64):
        return cell / np.timedelta64(1, "D")
    if isinstance(cell, date):
        moment = cell if isinstance(cell, datetime) else datetime(cell.year, cell.month, cell.day)
        cell = moment - datetime(1970, 1, 1, tzinfo=moment.tzinfo and UTC)
    return cell / timedelta(days=1) if isinstance(cell, timedelta) else cell
