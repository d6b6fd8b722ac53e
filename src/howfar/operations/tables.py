"""Joins the user's labels or rows to the pairs that a search found."""

from typing import Any

import narwhals
import numpy as np

from howfar.items.columns import as_list
from howfar.items.frames import as_frame, library_of
from howfar.items.pivot import LabelledRows


def joined_table(
    sides: dict[str, tuple[Any, np.ndarray, int | None]], scores: np.ndarray, backend: Any
) -> Any:
    """`sides` has each side's labels, its pairs' positions and how many items it had."""
    sources = {side: _source(labels, side, count) for side, (labels, _, count) in sides.items()}
    libraries = (getattr(source, "implementation", None) for source in sources.values())
    backend = backend or next(filter(None, libraries), "polars")
    columns: dict[str, Any] = {}
    for side, (_, positions, _) in sides.items():
        source = sources[side]
        if isinstance(source, narwhals.DataFrame):
            for column in source.iter_columns():
                columns[f"{side}_{column.name}"] = _picked(column, positions, backend)
        else:
            columns[side] = positions if source is None else _picked(source, positions, backend)
    return narwhals.from_dict(columns | {"score": scores}, backend=backend).to_native()


def _source(labels: Any, side: str, count: int | None) -> Any:
    if labels is None:
        return None
    if isinstance(labels, LabelledRows):
        labels = labels.items
    source = as_frame(_with_its_index(labels))
    if source is None:
        source = narwhals.from_native(labels, series_only=True, pass_through=True)
        source = source if isinstance(source, narwhals.Series) else as_list(labels)
    if count not in (None, len(source)):
        raise ValueError(
            f"{side} has {len(source)} labels or rows, but the search had {count} items"
        )
    return source


def _with_its_index(labels: Any) -> Any:
    """A pandas frame's own row labels become columns."""
    if library_of(labels) != "pandas" or getattr(labels, "ndim", 1) != 2:
        return labels
    only_counts = labels.index.name is None and np.array_equal(labels.index, range(len(labels)))
    return labels if only_counts else labels.reset_index(allow_duplicates=True)


def _picked(column: Any, positions: np.ndarray, backend: Any) -> Any:
    if isinstance(column, list):
        return [column[at] for at in positions.tolist()]
    picked = column[positions]
    if picked.implementation is narwhals.Implementation.from_backend(backend):
        return narwhals.maybe_reset_index(picked).to_native()
    return [
        None if null else value
        for value, null in zip(picked.to_list(), picked.is_null().to_list(), strict=True)
    ]
