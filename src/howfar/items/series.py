"""Series of numbers or of points, of any lengths, end to end in one array."""

from collections.abc import Mapping, Set
from itertools import pairwise
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy import float64

from howfar.compiler import Kernel
from howfar.compiler.foreign import address_of, array_at
from howfar.items.arrays import in_numpy
from howfar.items.batches import in_order, names_of
from howfar.items.columns import as_list
from howfar.items.equals import first_equal_runs
from howfar.items.frames import as_frame, column_order
from howfar.items.missing import is_missing
from howfar.items.packed import starts_of, stretches
from howfar.items.sparse import is_sparse
from howfar.items.vectors import as_numbers, as_vectors
from howfar.simd.primitives import Array, get, put

_TINY, _HUGE = 1e-130, 1e140


class Series(NamedTuple):
    values: np.ndarray
    """A row for each step, and a column for each channel."""
    starts: np.ndarray
    """Item n is `values[starts[n]:starts[n + 1]]`."""
    missing: np.ndarray
    """1 for an item that is missing or empty, or has a NaN or an infinity."""
    longest: int
    extremes: int
    """How many values are so tiny or so huge that a difference's square may not fit a float."""
    names: list[Any] | None = None
    """Of the channels, if the items are frames."""

    @property
    def size(self) -> int:
        return len(self.missing)

    @property
    def channels(self) -> int:
        return self.values.shape[1]

    def first_equals(self, labels: np.ndarray) -> np.ndarray:
        """For each item, the first equal one with its label."""
        return first_equal_runs(self.values.ravel(), self.starts * self.channels, labels)

    def take(self, chosen: np.ndarray) -> Series:
        starts, values = stretches(self.starts * self.channels, chosen, self.values.ravel())
        return _packed(values.reshape(-1, self.channels), starts // self.channels)

    def ordered_like(self, names: list[Any] | None) -> Series:
        if not (names and self.names) or names == self.names:
            return self
        return self._replace(
            values=self.values.take(column_order(self.names, names), 1), names=names
        )

    def sorted(self) -> Series:
        """Each item's numbers, ascending."""
        if self.channels == 1 and len(self.values) == self.size * self.longest:
            rows = self.values.reshape(self.size, self.longest)
            return self._replace(values=np.sort(rows).reshape(-1, 1))
        values = self.values.copy()
        for start, stop in pairwise(self.starts.tolist()):
            values[start:stop].sort(axis=0)
        return self._replace(values=values)


def series_at(items: Series, n: int) -> Array:
    """In compiled code."""
    first, channels = get(items.starts, n), items.values.shape[1]
    shape = get(items.starts, n + 1) - first, channels
    return array_at(address_of(items.values) + 8 * first * channels, shape, float64)


def as_series(data: Any, unordered: bool = False) -> Series:
    """An array of (items, steps) or (items, steps, channels), a frame, or a list of series.

    `unordered` lets an item be a set.
    """
    if is_sparse(data):
        raise TypeError("this metric needs dense series. Convert the sparse array with toarray()")
    if (frame := as_frame(data)) is not None:
        is_column = len(frame.columns) == 1 and not frame.schema.dtypes()[0].is_numeric()
        data = frame[:, 0].to_native() if is_column else as_vectors(data).rows
    data = in_numpy(data)
    if isinstance(data, np.ndarray) and data.ndim in (2, 3) and data.size:
        count, length = data.shape[:2]
        values = as_numbers(data).astype(float, copy=False).reshape(count * length, -1)
        return _packed(values, np.arange(count + 1) * length)
    items = as_list(data)
    names = names_of(next((item for item in items if item is not None), None))
    arrays = [as_steps(in_order(item, names), unordered) for item in items]
    filled = [array for array in arrays if len(array)] or [np.empty((0, 1))]
    require_same_channels(*(array.shape[1] for array in filled))
    series = _packed(np.concatenate(filled), starts_of(list(map(len, arrays))))
    return series._replace(names=list(names)) if names and len(names) > 1 else series


def as_steps(item: Any, unordered: bool = False) -> np.ndarray:
    if type(item) is not np.ndarray:
        if is_missing(item):
            return np.empty((0, 1))
        if isinstance(item, Set) and unordered:
            item = list(item)
        if isinstance(item, Set | Mapping):
            raise TypeError(f"a series is a list or an array, not a {type(item).__name__}")
    array = as_numbers(item)
    if array.ndim not in (1, 2):
        raise ValueError(
            f"a series has the shape (steps,) or (steps, channels), not {array.shape}. "
            "Write [x] for one series"
        )
    if not array.size:
        return np.empty((0, 1))
    return array.astype(float, copy=False).reshape(len(array), -1)


def require_same_channels(*counts: int) -> None:
    if len(distinct := sorted(set(counts))) > 1:
        raise ValueError(
            f"all steps must have the same number of channels, but these have {distinct[0]} "
            f"and {distinct[1]}. A series has the shape (steps, channels)"
        )


def _packed(values: np.ndarray, starts: np.ndarray) -> Series:
    missing = np.empty(len(starts) - 1, np.uint8)
    extremes = _inspect_all(Series(values, starts, missing, 0, 0))
    return Series(values, starts, missing, int(np.diff(starts).max(initial=0)), extremes)


def inspected(item: Array) -> tuple[bool, int]:
    """Whether it counts as missing, and how many extremes it has."""
    finite = extremes = 0
    for n in range(item.size):
        size = abs(get(item, n))
        finite += size < inf
        extremes += (size > _HUGE) | ((size < _TINY) & (size > 0.0))
    is_undefined = finite < max(item.size, 1)
    return is_undefined, 0 if is_undefined else extremes


@Kernel
def _inspect_all(items: Series) -> int:
    total = 0
    for n in range(items.missing.size):
        is_undefined, extremes = inspected(series_at(items, n))
        put(items.missing, n, is_undefined)
        total += extremes
    return total
