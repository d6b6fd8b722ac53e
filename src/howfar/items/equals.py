"""Finds the items that are equal. Each function gives, for each item, the first one that has the
same contents and the same label."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from howfar.items.loops import equals
from howfar.runtime.threads import check_for_stop

_AT_ONCE = 2**19
_MOST_KEYS = 2**31 - 1
_TEXTS_AND_PATHS = str, bytes, os.PathLike


def numbered(keys: Any, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Each key's number and each number's first key."""
    if size > _MOST_KEYS:
        raise ValueError(f"{size:,} tokens are beyond the limit of {_MOST_KEYS:,}")
    table = np.zeros(1 << (size * 3 // 2).bit_length(), np.uint32)
    out = equals.Numbering(table, np.empty(size, np.int32), np.empty(size, np.int32))
    count = 0
    for start in range(0, size, _AT_ONCE):
        count = equals.KERNELS[type(keys)](keys, start, min(start + _AT_ONCE, size), count, out)
        check_for_stop()
    return out.numbers, out.firsts[:count]


def first_equal_runs(data: np.ndarray, starts: np.ndarray, labels: np.ndarray) -> np.ndarray:
    keys = equals.Stretches(data.view(np.uint8), starts * data.itemsize, labels)
    numbers, firsts = numbered(keys, len(labels))
    return firsts[numbers].astype(np.int64)


def first_equal_rows(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    starts = np.arange(len(rows) + 1) * (rows.size // len(rows))
    return first_equal_runs(rows.ravel(), starts, labels)


def first_equal_objects(items: Sequence[Any], labels: np.ndarray) -> np.ndarray:
    """Only texts and paths count, since other objects can be equal and yet be told apart."""
    firsts: dict[Any, int] = {}
    found = [
        firsts.setdefault((item, label), n) if isinstance(item, _TEXTS_AND_PATHS) else n
        for n, (item, label) in enumerate(zip(items, labels.tolist(), strict=True))
    ]
    return np.array(found, np.int64)
