"""The numbers of an index's items, as users choose some: by listing them or by a mask."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from howfar.items.arrays import in_numpy


def as_listed(chosen: Any, count: int) -> np.ndarray:
    """Ascending and distinct. `count` numbers have been given out."""
    array = _checked(chosen, count)
    return np.flatnonzero(array) if array.dtype == bool else np.unique(array)


def as_mask(chosen: Any, count: int) -> np.ndarray:
    array = _checked(chosen, count)
    if array.dtype == bool:
        return array
    mask = np.zeros(count, bool)
    mask[array] = True
    return mask


def _checked(chosen: Any, count: int) -> np.ndarray:
    chosen = in_numpy(chosen)
    is_listed = isinstance(chosen, Iterable) and not isinstance(chosen, np.ndarray | str | bytes)
    array = np.asarray(list(chosen) if is_listed else chosen)
    if array.dtype == bool:
        if array.shape != (count,):
            raise ValueError(
                f"a mask needs a flag for each of the {count:,} numbers so far, those of removed "
                f"items too, but this one has shape {array.shape}"
            )
        return array
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"items are chosen by whole numbers or a mask, not by {chosen!r:.60}")
    array = array.ravel()
    if len(unknown := array[(array < 0) | (array >= count)]):
        raise ValueError(f"there is no item {unknown[0]}: {count:,} have been numbered, from 0")
    return array.astype(np.int64)
