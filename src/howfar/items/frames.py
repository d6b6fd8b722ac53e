"""pandas, Polars and Arrow tables, through Narwhals."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from howfar.items.missing import is_missing

_CLASSES_BY_LIBRARY = {
    "pandas": ("DataFrame", "Series", "Index"),
    "polars": ("DataFrame", "Series", "LazyFrame"),
    "pyarrow": ("Table", "RecordBatch", "Array", "ChunkedArray"),
}


def library_of(data: object) -> str | None:
    """Whose frame or column this is, if it is one."""
    for name, classes in _CLASSES_BY_LIBRARY.items():
        library = sys.modules.get(name)
        if library and isinstance(data, tuple(getattr(library, each, ()) for each in classes)):
            return name
    return None


def _may_be_a_table(data: object) -> bool:
    # Narwhals takes a while to import, and a table cannot exist without its library.
    plain = isinstance(data, list | tuple | np.ndarray)
    return not plain and any(map(sys.modules.get, _CLASSES_BY_LIBRARY))


def as_frame(data: Any) -> Any:
    """A Narwhals frame, or None if `data` is not a table. A repeated name gets a number."""
    if type(data).__name__ == "Series" or not _may_be_a_table(data):
        return None
    import narwhals

    if type(data).__name__ == "RecordBatch":
        data = sys.modules["pyarrow"].table(data)
    if len(set(names := _own_names(data))) < len(names):
        rename = getattr(data, "rename_columns", None) or partial(data.set_axis, axis=1)
        data = rename(distinct_names(names))
    table = narwhals.from_native(data, pass_through=True, allow_series=True)
    if isinstance(table, narwhals.LazyFrame):
        return table.collect()
    return table if isinstance(table, narwhals.DataFrame) else None


def as_column(data: Any) -> Any:
    """A Narwhals series, or None if `data` is not a column."""
    if not _may_be_a_table(data):
        return None
    import narwhals

    pandas, arrow = sys.modules.get("pandas"), sys.modules.get("pyarrow")
    if pandas and isinstance(data, pandas.Index | pandas.api.extensions.ExtensionArray):
        data = pandas.Series(data)
    elif arrow and isinstance(data, arrow.Array):
        data = arrow.chunked_array([data])
    column = narwhals.from_native(data, pass_through=True, series_only=True)
    return column if isinstance(column, narwhals.Series) else None


def _own_names(data: Any) -> list[Any]:
    """The columns of pandas and Arrow, which allow a name twice."""
    match library_of(data):
        case "pandas":
            return list(getattr(data, "columns", ()))
        case "pyarrow":
            return list(getattr(data, "column_names", ()))
    return []


def distinct_names(names: Sequence[Any]) -> list[Any]:
    """A second `phone` becomes `phone_2`."""
    taken = set(names)
    counts = Counter[Any]()
    distinct = []
    for name in names:
        counts[name] += 1
        while counts[name] > 1 and f"{name}_{counts[name]}" in taken:
            counts[name] += 1
        distinct.append(name if counts[name] == 1 else f"{name}_{counts[name]}")
        taken.add(distinct[-1])
    return distinct


def column_order(have: Sequence[Any], wanted: Sequence[Any]) -> list[int]:
    """Where each wanted column is."""
    if set(have) != set(wanted):
        shared = set(have) & set(wanted)
        unshared = [name for name in (*wanted, *have) if name not in shared]
        raise ValueError(
            f"frames are compared by column name, but only one of them has {unshared!r:.200}. "
            "Select the same columns in both"
        )
    position = {name: at for at, name in enumerate(have)}
    return [position[name] for name in wanted]


def table_column(table: Any, name: Any) -> list[Any]:
    """A column of a frame, a dict of columns or a list of rows, with None where it is missing."""
    frame = as_frame(table)
    if (count := _own_names(table).count(name)) > 1:
        raise ValueError(
            f"{count} columns are named {name!r}. Rename all but the one that you mean"
        )
    if frame is None and not isinstance(table, Mapping):
        try:
            cells = [row[name] if name in row.keys() else None for row in table]  # noqa: SIM118
        except AttributeError, TypeError:
            raise TypeError(
                f"the column {name!r} needs a frame, a dict of columns or a list of dicts"
            ) from None
        if len(table) > 1 and not any(name in row.keys() for row in table):  # noqa: SIM118
            raise ValueError(f"no row has the column {name!r}")
    elif name not in (names := list(table if frame is None else frame.columns)):
        raise ValueError(f"there is no column {name!r}. There are: {names!r:.200}")
    else:
        cells = table[name] if frame is None else frame.get_column(name).to_list()
    if isinstance(cells, str) or not hasattr(cells, "__iter__"):
        raise TypeError(f"the column {name!r} is a single value. For one row, write [row]")
    return [None if is_missing(cell) else cell for cell in cells]


def is_dask_collection(data: Any) -> bool:
    return "dask" in sys.modules and hasattr(type(data), "__dask_graph__")
