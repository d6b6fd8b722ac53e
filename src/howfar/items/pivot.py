"""Long tables of ratings as sparse rows."""

from typing import Any, NamedTuple

import numpy as np

from howfar.items.frames import as_frame
from howfar.items.vectors import as_numbers


class LabelledRows(NamedTuple):
    """Sparse `rows`, with their labels in `items` and those of the columns in `features`.

    Every operation takes this as a collection, and aligns two of them by their features.

    >>> import howfar as hf, polars as pl
    >>> clicks = hf.pivot(pl.DataFrame({"page": ["a", "b"], "user": [7, 8]}), "page", "user")
    >>> clicks.items.tolist(), clicks.features.tolist()
    (['a', 'b'], [7, 8])
    """

    rows: Any
    """A SciPy `csr_array`, with a row for each item and a column for each feature."""
    items: np.ndarray
    features: np.ndarray


def pivot(frame: Any, item: str, feature: str, value: str | None = None) -> LabelledRows:
    """A row for each `item`, which are the things compared, and a column for each `feature`.

    `item`, `feature` and `value` name columns of `frame`. Items and features come in sorted order.
    A value of 0 is stored and a missing one is not. Without a `value`, as for clicks, each pair
    that occurs gets 1, however often it does.

    >>> import howfar as hf, polars as pl
    >>> clicks = pl.DataFrame({"page": ["a", "a", "b"], "user": [7, 7, 8]})
    >>> hf.pivot(clicks, "page", "user").rows.toarray()
    array([[1., 0.],
           [0., 1.]])
    """
    from scipy.sparse import csr_array

    table = as_frame(frame)
    if table is None:
        raise TypeError(f"pivot needs a pandas, Polars or Arrow frame, not {type(frame).__name__}")
    for name in (item, feature, value):
        if name is not None and name not in table.columns:
            raise ValueError(f"there is no column {name!r}. There are: {table.columns!r:.200}")
    if value is None:
        table = table.unique([item, feature])
    elif not table.get_column(value).dtype.is_numeric():
        raise TypeError(f"column {value!r} does not hold numbers")
    (items, rows), (features, columns) = (
        _numbered(table.get_column(name)) for name in (item, feature)
    )
    values = np.ones(len(table))
    if value is not None:
        values = as_numbers(table.get_column(value).to_numpy()).astype(np.float64)
    given = ~np.isnan(values)
    rows, columns, values = rows[given], columns[given], values[given]
    matrix = csr_array((values, (rows, columns)), shape=(len(items), len(features)))
    if matrix.nnz < len(values):
        cells, counts = np.unique(rows * len(features) + columns, return_counts=True)
        row, column = divmod(cells[counts.argmax()], len(features))
        raise ValueError(
            f"{item} {items[row]} has {counts.max()} values for {feature} {features[column]}. "
            "Keep one, or combine them first"
        )
    return LabelledRows(matrix, items, features)


def _numbered(column: Any) -> tuple[np.ndarray, np.ndarray]:
    if column.null_count():
        raise ValueError(f"column {column.name!r} has missing labels. Drop those rows")
    labels = column.unique().sort().to_numpy()
    position = {label: n for n, label in enumerate(labels.tolist())}
    return labels, np.fromiter(map(position.__getitem__, column.to_numpy().tolist()), np.int64)
