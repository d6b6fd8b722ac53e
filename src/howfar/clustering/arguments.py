"""Checks counts and labels against the items."""

from typing import Any

import numpy as np

from howfar.items.columns import as_list
from howfar.items.missing import is_missing


def require_items(name: str, wanted: int, count: int) -> None:
    if wanted > count:
        raise ValueError(f"{name} is {wanted:,}, but there are only {count:,} items")


def cluster_numbers(labels: Any, count: int) -> np.ndarray:
    """From 0, or -1 for an item in no cluster."""
    given = as_list(labels)
    if len(given) != count:
        raise ValueError(f"there are {len(given):,} labels for {count:,} items. Give one for each")
    try:
        distinct = dict.fromkeys(given)
    except TypeError as error:
        raise TypeError(f"labels must be hashable, such as numbers or strings: {error}") from None
    numbers: dict[Any, int] = {}
    for label in distinct:
        if not is_missing(label) and label != -1:
            numbers[label] = len(numbers)
    if len(numbers) < 2:
        raise ValueError(
            f"a silhouette needs at least 2 clusters, and the labels have {len(numbers)}. "
            "A label that is -1 or missing stands for no cluster"
        )
    return np.array([numbers.get(label, -1) for label in given], np.int64)
