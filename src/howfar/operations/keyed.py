"""A column that `by=` names is a key, and no part of what is compared."""

from typing import Any

from howfar.items.frames import as_frame, is_dask_collection
from howfar.items.keys import both_keys, key_column
from howfar.measures.base import Metric


def without_key(metric: Metric, items: Any, by: Any) -> tuple[Any, Any]:
    """The items and their keys. A record names its own columns, and a function gets them all."""
    if not isinstance(by, str) or metric.compares in ("records", "anything"):
        return items, by
    lazy = is_dask_collection(items)
    frame = items if lazy else as_frame(items)
    names = list(getattr(frame, "columns", ()))
    if by not in names or len(names) == 1:
        return items, by
    if lazy:
        return frame.drop(columns=by), frame[by]
    return frame.drop(by).to_native(), key_column(by, items)


def without_keys(metric: Metric, left: Any, right: Any | None, by: Any) -> tuple[Any, Any, Any]:
    """The same for one collection or two."""
    if right is None or by is None:
        left, by = without_key(metric, left, by)
        return left, right, by
    first, second = both_keys(by)
    left, first = without_key(metric, left, first)
    right, second = without_key(metric, right, second)
    return left, right, (first, second)
