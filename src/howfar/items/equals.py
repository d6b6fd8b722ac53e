"""Finds the items that are equal. Each function gives, for each item, the first one that has the
same contents and the same label."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from howfar.items.loops.equals import first_equals


def first_equal_runs(data: np.ndarray, starts: np.ndarray, labels: np.ndarray) -> np.ndarray:
    table, firsts = np.full(2 << len(labels).bit_length(), -1), np.empty(len(labels), np.int64)
    first_equals(data.view(np.uint8), starts * data.itemsize, labels, table, firsts)
    return firsts


def first_equal_rows(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return first_equal_runs(
        rows.ravel(), np.arange(len(rows) + 1) * (rows.size // len(rows)), labels
    )


def first_equal_objects(items: Sequence[Any], labels: np.ndarray) -> np.ndarray:
    """Only texts and paths count, since other objects can be equal and yet be told apart."""
    firsts: dict[Any, int] = {}
    return np.array(
        [
            firsts.setdefault((item, label), n)
            if isinstance(item, str | bytes | os.PathLike)
            else n
            for n, (item, label) in enumerate(zip(items, labels.tolist(), strict=True))
        ],
        np.int64,
    )
