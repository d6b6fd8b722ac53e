"""The rules by which a search keeps a pair. They serve compiled code, NumPy and the GPU alike.

Searches rank by *keys*, where lower is better: distances, or negated similarities.
"""

from enum import IntEnum
from typing import Any

import numpy as np

NOBODY = 2**63 - 1
"""The column of an empty place among a row's best, which ranks after every real one."""


class Skip(IntEnum):
    """What a search within one collection leaves out: so many columns, ending at a row's own."""

    NOTHING = 0
    DIAGONAL = 1
    LOWER_TRIANGLE = NOBODY


def is_skipped(row: Any, column: Any, skipped: int) -> Any:
    return (column <= row) & (row - column < skipped)


def is_worse(key: Any, column: Any, other_key: Any, other_column: Any) -> Any:
    """Ties go to the lowest column."""
    return (key > other_key) | ((key == other_key) & (column > other_column))


def error_at(key: Any, relative: float, absolute: float) -> Any:
    """How far the true key may be from this approximate one."""
    return relative * abs(key) + absolute if relative else absolute


def widened(limit: Any, relative: float, absolute: float) -> Any:
    """An approximate key above this has a true key above the limit. Exactness rests on that.

    A relative error is measured from the approximate key and not from the limit. Twice the error
    at the limit covers that, for any relative error up to a half.
    """
    return limit + (2 * error_at(limit, relative, absolute) if relative else absolute)


def best_of_lists(columns: np.ndarray, keys: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's k best, from several lists side by side. NaN ranks last."""
    # Two sorts, since a GPU has no lexsort along rows. It would also tell −0 from 0.
    by_column = np.argsort(columns, 1, kind="stable")
    by_key = np.argsort(np.take_along_axis(keys + 0.0, by_column, 1), 1, kind="stable")
    order = np.take_along_axis(by_column, by_key[:, :k], 1)
    return np.take_along_axis(columns, order, 1), np.take_along_axis(keys, order, 1)
