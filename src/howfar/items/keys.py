"""The keys of `by=`, which split a search into blocks of the items that share one."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime
from itertools import count, filterfalse
from typing import Any, NamedTuple

import numpy as np

from howfar.items.columns import as_list
from howfar.items.frames import as_frame, table_column
from howfar.items.missing import is_missing
from howfar.items.packed import spread, starts_of

_PAIRS_AT_ONCE = 2**17


class Blocks(NamedTuple):
    left: np.ndarray
    """Each row's block. The last block has no columns, and takes the keys that equal nothing."""
    starts: np.ndarray
    columns: np.ndarray
    """Block after block, each ascending."""

    @property
    def unmatched(self) -> int:
        """The number of that last block."""
        return len(self.starts) - 2

    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    def pair_counts(self) -> np.ndarray:
        return np.bincount(self.left, minlength=len(self.starts) - 1) * self.sizes()

    def members(self, chosen: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The rows and the columns of each of the chosen blocks."""
        starts, rows = _grouped(self.left, len(chosen))
        for n in np.flatnonzero(chosen):
            yield rows[starts[n] : starts[n + 1]], self.columns[self.starts[n] : self.starts[n + 1]]

    def rows_outside(self, chosen: np.ndarray) -> np.ndarray:
        return np.flatnonzero(~chosen[self.left])

    def pairs(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """These rows' pairs, some at a time: places among the rows, and columns."""
        firsts = self.starts[self.left[rows]]
        sizes = self.starts[self.left[rows] + 1] - firsts
        batches = np.flatnonzero(np.diff(np.cumsum(sizes) // _PAIRS_AT_ONCE)) + 1
        for places in np.split(np.arange(len(rows)), batches):
            yield (
                np.repeat(places, sizes[places]),
                self.columns[spread(firsts[places], sizes[places])],
            )

    def sample(self, size: int, random: np.random.Generator) -> np.ndarray:
        sizes = self.sizes()[self.left]
        rows = random.choice(len(sizes), size, p=sizes / sizes.sum())
        places = self.starts[self.left[rows]] + random.integers(sizes[rows])
        return np.stack([rows, self.columns[places]])

    def labels(self) -> np.ndarray:
        """Of one collection: numbers that are equal where the keys are."""
        return np.where(self.left == self.unmatched, -1 - np.arange(len(self.left)), self.left)

    def both_labels(self) -> list[np.ndarray]:
        """The block of each row, and of each column."""
        right = np.full(len(self.columns), self.unmatched)
        blocks = np.repeat(np.arange(len(self.starts) - 1), self.sizes())
        right[self.columns[: self.starts[-1]]] = blocks
        return [self.left, right]

    def are_together(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Of one collection."""
        return (self.left[rows] == self.left[columns]) & (self.left[rows] < self.unmatched)

    def subset(self, rows: np.ndarray, columns: np.ndarray) -> Blocks:
        left, right = self.both_labels()
        return _blocks(left[rows], right[columns], self.unmatched)


def _grouped(labels: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    return starts_of(np.bincount(labels, minlength=size)), np.argsort(labels, kind="stable")


def _blocks(left: np.ndarray, right: np.ndarray, unmatched: int) -> Blocks:
    starts, columns = _grouped(right, unmatched + 1)
    starts[-1] = starts[-2]
    return Blocks(left, starts, columns)


class Keys(NamedTuple):
    """The keys of the items that are searched."""

    numbers: dict[Any, int]
    """Each key's block."""
    own: Blocks

    @classmethod
    def of(cls, keys: list[Any], size: int) -> Keys:
        numbers: dict[Any, int] = defaultdict(count().__next__)
        labels = _numbered(keys, size, numbers.__getitem__)
        unmatched = len(numbers)
        numbers = {key: n for key, n in numbers.items() if not _is_blank(key)}
        renumbered = np.full(unmatched, unmatched)
        renumbered[list(numbers.values())] = list(numbers.values())
        return cls(numbers, _blocks(renumbered[labels], renumbered[labels], unmatched))

    def blocks(self, keys: list[Any], size: int) -> Blocks:
        unmatched = self.own.unmatched
        labels = _numbered(keys, size, lambda key: self.numbers.get(key, unmatched))
        return self.own._replace(left=labels)


def require_one_each(keys: list[Any], size: int) -> None:
    if len(keys) != size:
        raise ValueError(
            f"by has {len(keys):,} keys for {size:,} items. It needs one for each; "
            "for several columns, pass a frame of them"
        )


def _numbered(keys: list[Any], size: int, number: Any) -> np.ndarray:
    require_one_each(keys, size)
    try:
        return np.fromiter(map(number, keys), np.int64, size)
    except TypeError as error:
        raise TypeError(f"keys must be hashable, such as strings or tuples: {error}") from None


def _is_blank(key: Any) -> bool:
    return any(map(is_missing, key)) if isinstance(key, tuple) else is_missing(key)


def key_column(by: Any, items: Any, like: Any = None) -> list[Any]:
    """Keys as given, the rows of a frame or an array, or the items' column of that name.

    A frame's columns follow the order of those of `like`, if the two have the same names.
    """
    if isinstance(by, str):
        return _named_keys(items, by)
    if (frame := as_frame(by)) is not None:
        order = getattr(as_frame(like), "columns", [])
        names = order if set(order) == set(frame.columns) else frame.columns
        return list(zip(*(_named_keys(by, name) for name in names), strict=True))
    if isinstance(by, np.ndarray) and by.ndim == 2:
        return list(zip(*(key_column(column, None) for column in by.T), strict=True))
    is_times = isinstance(by, np.ndarray) and by.dtype.kind == "M"
    # Finer units would become plain integers.
    keys = as_list(by.astype("M8[us]") if is_times else by)
    return _to_the_nanosecond(_comparable(keys), by)


def _named_keys(table: Any, name: Any) -> list[Any]:
    keys, frame = _comparable(table_column(table, name)), as_frame(table)
    return keys if frame is None else _to_the_nanosecond(keys, frame.get_column(name))


def _to_the_nanosecond(keys: list[Any], column: Any) -> list[Any]:
    """Python's times end at microseconds, so a finer one is replaced by its spelling."""
    if not isinstance(next(filterfalse(is_missing, keys), None), datetime):
        return keys
    times = np.asarray(column)
    if times.dtype.kind != "M":
        return keys
    is_finer = (times != times.astype("M8[us]")) & ~np.isnat(times)
    return [str(times[n]) if finer else keys[n] for n, finer in enumerate(is_finer.tolist())]


def _comparable(keys: list[Any]) -> list[Any]:
    """A date equals its midnight."""
    if date not in set(map(type, keys)):
        return keys
    return [datetime(key.year, key.month, key.day) if type(key) is date else key for key in keys]


def both_keys(by: Any) -> Any:
    both = (by, by) if isinstance(by, str) else by
    is_pair = isinstance(both, tuple | list) and len(both) == 2
    if not (is_pair and all(hasattr(side, "__len__") for side in both)):
        raise TypeError("with two collections, write by=(left_keys, right_keys)")
    return both


def as_blocks(by: Any, left: Any, right: Any | None, shape: tuple[int, int]) -> Blocks | None:
    if by is None:
        return None
    if right is None:
        return Keys.of(key_column(by, left), shape[0]).own
    by_left, by_right = both_keys(by)
    keys = Keys.of(key_column(by_right, right), shape[1])
    return keys.blocks(key_column(by_left, left, like=by_right), shape[0])
