"""pandas, Polars and Arrow tables, through Narwhals."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

_LIBRARIES = ("pandas", "polars", "pyarrow")


def _from_native(data: object) -> Any:
    # Narwhals takes a while to import, and a table cannot exist without its library.
    if isinstance(data, list | tuple | np.ndarray) or not any(map(sys.modules.get, _LIBRARIES)):
        return None
    import narwhals

    return narwhals.from_native(data, pass_through=True, allow_series=True)


def as_frame(data: object) -> Any:
    """A Narwhals frame, or None if `data` is not a table."""
    table = _from_native(data)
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
