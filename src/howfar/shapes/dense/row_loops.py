"""The nearest of an index's vectors for a few queries, in one call that packs nothing.

Four items at a time meet the query, with their numbers in the lanes. Totals and notes are
finished as in a tile, so its error bound holds.
"""

from functools import cache
from math import inf, nan
from typing import Any, NamedTuple

from numpy import float64, int16, int32

from howfar.compiler import Kernel
from howfar.compiler.foreign import address_of, array_at
from howfar.search.loops.ranking import Columns, best_of_row, space_to_rank
from howfar.shapes.dense.fold_loops import Combiner
from howfar.shapes.scorer import Context
from howfar.simd.cpu import lanes_per_register
from howfar.simd.primitives import (
    Array,
    Function,
    Lanes,
    first_lane,
    get,
    lane_numbers,
    load,
    load_up_to,
    paired_products,
    put,
    splat,
    store,
    sum_lanes,
    where,
    zeros,
)

AT_ONCE = 32
_COPIED = 8


class Rows(NamedTuple):
    items: Array
    notes: Array
    """With room for `AT_ONCE` more."""
    weights: Array
    constants: Array
    relative: float
    absolute: float
    context: Context
    """The scorer's."""


class Accumulator(NamedTuple):
    """How the terms of a query and an item add up."""

    add: Function
    """Of `(total, x, y, weight, constants)`."""
    add_last: Function
    """The same, with one more argument: how many of the lanes count."""
    across_lanes: Function
    lanes: int
    held: Any
    """The type in which the query is held, and the items are loaded."""
    summed: Any
    weighted: bool = False


@cache
def term_accumulator(term: Function, combiner: Combiner, weighted: bool, real: Any) -> Accumulator:
    combine = combiner.combine_numbers

    def add(total: Lanes, x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Lanes:
        return combine(total, term(x, y, weight, constants))

    def add_last(total: Lanes, x: Lanes, y: Lanes, weight: Lanes, constants: Any, n: int) -> Lanes:
        return where(lane_numbers(x) < n, add(total, x, y, weight, constants), total)

    lanes = min(2 * lanes_per_register(real().itemsize), AT_ONCE)
    return Accumulator(add, add_last, combiner.across_lanes, lanes, real, real, weighted)


def _add_products(total: Lanes, x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Lanes:
    return total + paired_products(x, y)


def _add_last_products(total: Lanes, x: Lanes, y: Lanes, w: Lanes, constants: Any, n: int) -> Lanes:
    """The query ends in zeros."""
    return total + paired_products(x, y)


BYTE_ACCUMULATOR = Accumulator(_add_products, _add_last_products, sum_lanes, AT_ONCE, int16, int32)


@cache
def _four_totals(accumulator: Accumulator) -> Function:
    add, add_last, across_lanes, lanes, held, summed, weighted = accumulator
    sums = lanes * held().itemsize // summed().itemsize

    def totals(query: Array, columns: Any, rows: Rows) -> Any:
        items, weights, constants = rows.items, rows.weights, rows.constants
        like = zeros(held, lanes)
        size = items.shape[1]
        whole = size & -lanes
        p, q, r, s = columns[0] * size, columns[1] * size, columns[2] * size, columns[3] * size
        a = b = c = d = zeros(summed, sums)
        for k in range(0, whole, lanes):
            x = load(query, k, like)
            weight = load(weights, k, like) if weighted else splat(1, like)
            a = add(a, x, load(items, p + k, like), weight, constants)
            b = add(b, x, load(items, q + k, like), weight, constants)
            c = add(c, x, load(items, r + k, like), weight, constants)
            d = add(d, x, load(items, s + k, like), weight, constants)
        if whole < size:  # these lanes may reach into the next item, which is quicker than a mask
            x = load(query, whole, like)
            n, end = size - whole, items.size - whole
            weight = load_up_to(weights, whole, n, like) if weighted else splat(1, like)
            a = add_last(a, x, load_up_to(items, p + whole, end - p, like), weight, constants, n)
            b = add_last(b, x, load_up_to(items, q + whole, end - q, like), weight, constants, n)
            c = add_last(c, x, load_up_to(items, r + whole, end - r, like), weight, constants, n)
            d = add_last(d, x, load_up_to(items, s + whole, end - s, like), weight, constants, n)
        return across_lanes(a), across_lanes(b), across_lanes(c), across_lanes(d)

    return totals


def _next_wanted(column: int, count: int, excluded: Array) -> int:
    """From this column on, or else the last."""
    while excluded.size and column < count - 1 and get(excluded, column):
        column += 1
    return min(column, count - 1)


@cache
def of_byte_products(score: Function, squares: bool) -> Function:
    def finish(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
        values = score(aa + bb - 2.0 * ab if squares else ab, aa, bb, constants)
        return values, values == values

    return finish


@cache
def noting(fold: Function, note_finish: Function, real: Any) -> Function:
    def note(item: Array, constants: Array) -> float:
        total = fold(item, item, constants, constants)
        return first_lane(note_finish(splat(total, zeros(real, 1))))

    return note


@cache
def notes_kernel(note: Function) -> Kernel:
    def note_rows(items: Array, constants: Array, notes: Array) -> None:
        for n in range(len(items)):
            put(notes, n, note(items[n], constants))

    return Kernel(note_rows)


def space_for(count: int, dimensions: int, k: int) -> int:
    """In float64: for the query, a value for each item, and the ranking."""
    return dimensions + count + 2 * AT_ONCE + space_to_rank(count, k)


@cache
def search_kernel(
    accumulator: Accumulator, note: Function, finish: Function, pair: Function, real: Any
) -> Kernel:
    """The notes and the finish are in the type `real`."""
    four_totals, held = _four_totals(accumulator), accumulator.held

    def write_totals(query: Array, rows: Rows, excluded: Array, out: Array) -> None:
        count = len(rows.items)
        last = -1
        while last < count - 1:
            first = _next_wanted(last + 1, count, excluded)
            second = _next_wanted(first + 1, count, excluded)
            third = _next_wanted(second + 1, count, excluded)
            last = _next_wanted(third + 1, count, excluded)
            a, b, c, d = four_totals(query, (first, second, third, last), rows)
            put(out, first, a)
            put(out, second, b)
            put(out, third, c)
            put(out, last, d)

    def score(column: int, job: Any) -> float:
        query, rows = job
        return pair(query, rows.items[column], rows.context)

    rank_row = best_of_row(score)

    def copy_query(query: Array, own: Array) -> None:
        like = zeros(float64, _COPIED)
        for k in range(0, own.size, _COPIED):
            store(own, k, load_up_to(query, min(k, query.size), max(query.size - k, 0), like))

    def search_rows(
        queries: Array,
        rows: Rows,
        numbers: Array,
        excluded: Array,
        sign: float,
        limit: float,
        space: Array,
        out: Any,
        earlier: int,
    ) -> None:
        """`earlier` is how many of each row's places hold neighbours from another search."""
        count, dimensions = rows.items.shape
        like = zeros(real, AT_ONCE)
        own = array_at(address_of(space), (dimensions + -dimensions % AT_ONCE,), held)
        values = array_at(address_of(space[dimensions + AT_ONCE :]), (count + AT_ONCE,), real)
        rest = space[dimensions + count + 2 * AT_ONCE :]
        how = (sign, limit, rows.relative, rows.absolute)
        for n in range(len(queries)):
            copy_query(queries[n], own)
            write_totals(own, rows, excluded, values)
            own_note = splat(note(queries[n], rows.constants), like)
            for at in range(0, count, AT_ONCE):
                totals, notes = load(values, at, like), load(rows.notes, at, like)
                found, sound = finish(totals, own_note, notes, rows.constants)
                found = where(sound, found, nan)
                if excluded.size:
                    found = where(load_up_to(excluded, at, count - at, like) > 0, sign * inf, found)
                store(values, at, found)
            best = out[0][n], out[1][n]
            columns = Columns(numbers, excluded)
            rank_row(values[:count], how, columns, (queries[n], rows), rest, best, earlier)

    return Kernel(search_rows)
