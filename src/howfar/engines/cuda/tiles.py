"""A tile of pairs on the device, and the shapes of metric that make one."""

from abc import ABC, abstractmethod
from math import inf, isqrt
from typing import Any, NamedTuple

import numpy as np

from howfar.engines.cuda import finish_loops, search_loops
from howfar.engines.cuda.arrays import library
from howfar.search.comparison import ErrorBound
from howfar.search.query import Query
from howfar.search.selection import Skip
from howfar.shapes.dense.plan import round_up
from howfar.simd.primitives import Function

_GROUPS_A_NEIGHBOUR = 8
_WARP = 32


class Totals(NamedTuple):
    """A tile before its finish. See `finish_loops.tile_scores`."""

    sums: list[Any]
    """One matrix, or two."""
    row_notes: Any
    column_notes: Any
    finish: Function
    constants: Any
    slack: float = 0.0


class Shape(ABC):
    item_bytes: tuple[int, int]
    """What a row and a column take on the device."""
    error_bound: ErrorBound | None = None
    """None if a tile's values are the scores. Otherwise a NaN needs a rescore."""

    @abstractmethod
    def load(self, side: int, part: range) -> Any:
        """A block of the left or the right items."""

    @abstractmethod
    def totals(self, left: Any, right: Any) -> Totals: ...

    def scores(self, left: Any, right: Any, rows: Any, columns: Any) -> Any:
        """Of listed pairs, in float64. Only a shape with an error bound is asked."""
        raise NotImplementedError


class Tile(NamedTuple):
    shape: Shape
    rows: range
    columns: range
    left: Any
    right: Any
    """Those two as the shape has loaded them."""

    def write(self, out: Any) -> None:
        """Every score, into an array on the device."""
        _, floors, _ = self._keys(1.0, 0, out)
        if self.shape.error_bound is not None:
            none_pass = library().full(len(self.rows), -inf)
            i, j = self._wanted(out, floors, none_pass, Skip.NOTHING, 0)
            if len(i):
                out[i, j] = self.shape.scores(self.left, self.right, i, j)

    def candidates(self, query: Query, best_keys: Any) -> tuple[Any, Any, Any]:
        """The rows, columns and exact keys of pairs that may pass and beat a row's best so far.

        They are sorted, and count from the tile's corner.
        """
        xp, height = library(), len(self.rows)
        k = query.k + 1 if query.k and query.skipped else query.k  # a row's own column is in there
        keys, floors, ceilings = self._keys(query.sign, k)
        cutoffs, room = xp.empty(height), (height, max(k, 1))
        heaps = xp.empty(room), xp.empty(room, np.int64)
        error = map(float, self.shape.error_bound or ErrorBound())
        limit = float(query.limit)
        search_loops.set_cutoffs(height, ceilings, best_keys, k, limit, *error, *heaps, cutoffs)
        i, j = self._wanted(keys, floors, cutoffs, query.skipped, k)
        if self.shape.error_bound is None or not len(i):
            return i, j, keys[i, j].astype(float, copy=False)
        return i, j, self.shape.scores(self.left, self.right, i, j) * query.sign

    def _keys(self, sign: float, k: int, out: Any = None) -> tuple[Any, Any, Any]:
        """With their groups' floors and ceilings."""
        xp, (height, width) = library(), (len(self.rows), len(self.columns))
        sums, *notes, finish, constants, slack = self.shape.totals(self.left, self.right)
        real = constants.dtype
        if out is None:
            out = sums[0] if sums[0].dtype == real else xp.empty((height, width), real)
        groups = min(round_up(max(_GROUPS_A_NEIGHBOUR * k, isqrt(width)), _WARP), width)
        floors, ceilings = xp.empty((2, height, groups), real)
        kernel = finish_loops.tile_scores(finish, len(sums) == 2, real.type)
        kernel(
            floors.size, sums[0], sums[-1], *notes, constants, slack, sign, out, floors, ceilings
        )
        return out, floors, ceilings

    def _wanted(
        self, keys: Any, floors: Any, cutoffs: Any, skipped: Skip, k: int
    ) -> tuple[Any, Any]:
        xp, wants_nan = library(), self.shape.error_bound is not None
        how = wants_nan, self.rows.start, self.columns.start, int(skipped)
        room = min(len(self.rows) * (8 * k + 64), keys.size)
        while True:  # a second time if there were more than that
            count, found = xp.zeros(1, np.int64), xp.empty(room, np.int64)
            search_loops.list_wanted(floors.size, keys, floors, cutoffs, *how, count, found)
            room = count.item()
            if room <= len(found):
                return xp.divmod(xp.sort(found[:room]), len(self.columns))
