"""The tile loop of sparse rows, which meets only the columns that two rows share."""

from functools import cache
from typing import Any

from numpy import float64

from howfar.compiler import Kernel
from howfar.shapes.dense.formula import Shared
from howfar.shapes.dense.tile_loops import finishing
from howfar.shapes.sparse.scorer_loops import (
    FINISHED_AT_ONCE,
    READERS,
    Noted,
    first_from,
    stepper,
)
from howfar.simd.primitives import Array, Function, Lanes, get, load, put, store, zeros


@cache
def _scatterer(step: Function, totals: int) -> Function:
    """Adds one entry's terms to the sums of the items that share its column."""

    def added(at: int, given: Any) -> tuple[int, Lanes]:
        x, column, items, values, left, sums, weights, constants = given
        place = (get(items, at) - left) * totals
        total = load(sums, place, zeros(float64, totals))
        return place, step(total, x, get(values, at), column, weights, constants)

    def four_added(at: int, given: Any) -> Any:
        return added(at, given), added(at + 1, given), added(at + 2, given), added(at + 3, given)

    def store_four(sums: Array, found: Any) -> None:
        (i, a), (j, b), (k, c), (m, d) = found
        store(sums, i, a)
        store(sums, j, b)
        store(sums, k, c)
        store(sums, m, d)

    def scatter(at: int, stop: int, given: Any) -> None:
        # The items differ, so all loads can go first. One after a store may have to wait for it.
        sums = given[5]
        while at + 8 <= stop:
            first, second = four_added(at, given), four_added(at + 4, given)
            store_four(sums, first)
            store_four(sums, second)
            at += 8
        while at < stop:
            last = stop - 1  # a repeat stores the same sum again
            a, b = added(at, given), added(min(at + 1, last), given)
            c, d = added(min(at + 2, last), given), added(min(at + 3, last), given)
            store_four(sums, (a, b, c, d))
            at += 4

    return scatter


@cache
def tile_kernel(shared: Shared, weighted: bool) -> Kernel:
    """Rows against the items from `left` on, through the *postings*: the items of each column.

    `cursors` hold, for each of the rows' entries, where its postings were left off, or -1.
    `sums` start as zeros. Pairs to rescore are listed as by the dense tiles.
    """
    term, _, finish, totals = shared
    scatter = _scatterer(stepper(term, weighted), totals)
    read = READERS[totals]
    write = finishing(finish, FINISHED_AT_ONCE)
    cleared = FINISHED_AT_ONCE * totals

    def sparse_tile(
        rows: Noted, postings: Noted, span: Any, numbers: Any, room: Any, out: Array, corner: int
    ) -> int:
        starts, indices, values, row_notes, _ = rows
        posting_starts, items, item_values, item_notes, _ = postings
        left, width = span
        weights, constants = numbers
        cursors, sums, spill, needs_rescore = room
        target = out, spill, needs_rescore
        like = zeros(float64, FINISHED_AT_ONCE)
        item_count = item_notes.size - FINISHED_AT_ONCE
        put(needs_rescore, 0, 0)
        for row in range(starts.size - 1):
            for entry in range(get(starts, row), get(starts, row + 1)):
                column, x = get(indices, entry), get(values, entry)
                at = get(cursors, entry - get(starts, 0))
                stop = get(posting_starts, column + 1)
                if at < 0:
                    at = first_from(items, get(posting_starts, column), stop, left)
                if left + width < item_count:
                    stop = first_from(items, at, min(stop, at + width), left + width)
                put(cursors, entry - get(starts, 0), stop)
                scatter(at, stop, (x, column, items, item_values, left, sums, weights, constants))
            for j in range(0, width, FINISHED_AT_ONCE):
                found, notes = read(sums, j, like), load(item_notes, left + j, like)
                store(sums, j * totals, zeros(float64, cleared))
                at = corner + row * out.shape[1] + j
                write(found, get(row_notes, row), notes, constants, width - j, target, at)
        return get(needs_rescore, 0)

    return Kernel(sparse_tile)
