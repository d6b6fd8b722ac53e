"""pandas, Polars and Arrow tables, through Narwhals."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from howfar.items.missing import is_missing

_LIBRARIES = ("pandas", "polars", "pyarrow")


def _from_native(data: object) -> Any:
    # Narwhals takes a while to import, and a table cannot exist without its library.
    if isinstance(data, list | tuple | np.ndarray) or not any(map(sys.modules.get, _LIBRARIES)):
        return None
    import narwhals

    return narwhals.from_native(data, pass_through=True, allow_series=True)


def as_frame(data: object) -> Any:
    """A Narwhals frame, or None if `data` is not a table."""
    table = None if type(data).__name__ == "Series" else _from_native(data)
    if table is None or table is data:
        return None
    import narwhals

    if isinstance(table, narwhals.LazyFrame):
        return table.collect()
    return table if isinstance(table, narwhals.DataFrame) else None


def column_order(have: Sequence[Any], wanted: Sequence[Any]) -> list[int]:
    """Where each wanted column is."""
    if set(have) != set(wanted):
        unshared = [name for name in (*wanted, *have) if (name in have) != (name in wanted)]
        raise ValueError(
            f"frames are compared by column name, but only one of them has {unshared}. "
            "Select the same columns in both"
        )
    position = {name: at for at, name in enumerate(have)}
    return [position[name] for name in wanted]


def table_column(table: Any, name: Any) -> list[Any]:
    """A column of a frame, a dict of columns or a list of rows, with None where it is missing."""
    frame = as_frame(table)
    if frame is None and not isinstance(table, Mapping):
        try:
            cells = [row[name] if name in row.keys() else None for row in table]  # noqa: SIM118
        except (AttributeError, TypeError):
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
