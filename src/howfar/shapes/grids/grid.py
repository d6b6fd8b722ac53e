"""What a metric on a grid supplies, and the room that the grid's loops work in.

One item runs down the rows and the other across the columns. A cell's *state* is a tuple, whose
first member is the least total cost of a path to it. Outside the grid and its band everything is
`far`, except for the first cell's corner, the `origin`.
"""

from typing import Any, NamedTuple

import numpy as np

from howfar.simd.cpu import lanes_per_register
from howfar.simd.primitives import Array, Function, Lanes, where

NO_BAND = 2**40


def _do_nothing(room: Room) -> None:
    pass


class Steps(NamedTuple):
    """How a kind of item gives the cells their costs."""

    item_at: Function
    count: Function
    """An item's rows or columns."""
    lay_out: Function
    """`(item, columns, place, stride, span, room)` writes a range of columns, padded if need be.

    `span` is the places that all of a panel's columns take together.
    """
    stripe: Function
    """`(item, top, span, one_row, all_rows, context)` gives what `costs` needs of a stripe's rows.

    The two are lanes, which lend their types.
    """
    costs: Function
    """`(stripe, place, span, room)` gives the last argument of a cell."""
    begin: Function = _do_nothing
    """`(room)`, once the columns are laid out and before the first stripe."""


class Layout(NamedTuple):
    """Lanes hold a *stripe* of rows against a *panel* of items: row by row, the last row first."""

    rows: int
    items: int

    @property
    def lanes(self) -> int:
        return self.rows * self.items

    def places(self, columns: int) -> int:
        """Room for the panel's columns, and for those that the rows lag by."""
        return (columns + 2 * self.rows) * self.items


ONE_CELL = Layout(1, 1)


class Grid(NamedTuple):
    cell: Function
    """The state from `(corner, up, left, costs)`, of which `corner` is only a total."""
    steps: Steps
    score: Function
    """From `(total, the two lengths, constants)`. The last constant is 1 for a similarity."""
    members: int = 1
    """Of a state. The row below gets only the first two."""
    grows: bool = True
    """Whether totals never fall along a path, so that a cutoff can end it early."""
    is_local: bool = False
    """Whether a path may end at any cell."""


class Room(NamedTuple):
    states: Array
    """Of the last row. Its type is that of the lanes."""
    columns: Array
    costs: Array
    tags: Array
    table: Any
    """Those three are for the `Steps`."""
    origin: float
    far: float
    band: int
    """The most that a cell's row and column may differ."""
    check: Any


def least(x: Lanes, y: Lanes) -> Lanes:
    """y, if x is NaN."""
    return where(x < y, x, y)


def copies(members: int) -> Function:
    """Makes a state of one value."""
    return {1: lambda x: (x,), 2: lambda x: (x, x), 3: lambda x: (x, x, x)}[members]


def first_members(count: int) -> Function:
    return lambda state: state[:count]


def for_one_pair(dtype: Any) -> Layout:
    return Layout(for_panels(dtype).lanes, 1)


def for_panels(dtype: Any) -> Layout:
    """Each cell waits for the last, and floats take longer, so more of them are kept in flight."""
    kind = np.dtype(dtype)
    return Layout(2, lanes_per_register(kind.itemsize) * (2 if kind.kind == "f" else 1))


def is_beyond(score: float, constants: Array, cutoff: float) -> bool:
    return (-score if constants[-1] else score) > cutoff
