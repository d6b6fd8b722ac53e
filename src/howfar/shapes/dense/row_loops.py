"""The nearest of an index's vectors for a few queries, in one call that packs nothing.

A *measure* gives a query's total with one item, whose numbers lie in the lanes. Totals and notes
are finished as in a tile, so its error bound holds.
"""

from functools import cache
from math import inf, nan
from typing import Any, NamedTuple

from numpy import float64, int16, int32

from howfar.compiler import Kernel
from howfar.compiler.foreign import address_of, array_at
from howfar.search.loops.ranking import Columns, best_of_row
from howfar.shapes.scorer import Context
from howfar.simd.primitives import (
    Array,
    Function,
    Lanes,
    first_lane,
    get,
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
_SUMS, _COPIED = AT_ONCE // 2, 8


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


@cache
def by_fold(fold: Function) -> Function:
    def measure(query: Array, column: int, rows: Rows) -> float:
        return fold(query[: rows.items.shape[1]], rows.items[column], rows.weights, rows.constants)

    return measure


def by_byte_products(query: Array, column: int, rows: Rows) -> Any:
    """The query ends in zeros, so the last lanes may reach into the next item."""
    items, like, total = rows.items, zeros(int16, AT_ONCE), zeros(int32, _SUMS)
    start = column * items.shape[1]
    if start + query.size <= items.size:
        for k in range(0, query.size, AT_ONCE):
            total += paired_products(load(query, k, like), load(items, start + k, like))
        return sum_lanes(total)
    last = 0
    for k in range(items.shape[1]):
        last += get(query, k) * get(items, start + k)
    return int32(last)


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
    return dimensions + count + 2 * AT_ONCE + 6 * (count + k) + 1


@cache
def search_kernel(
    measure: Function, note: Function, finish: Function, pair: Function, held: Any, real: Any
) -> Kernel:
    """The query is copied into the type `held`, and the values have the type `real`."""

    def score(column: int, job: Any) -> float:
        return pair(job[0], job[1].items[column], job[1].context)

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
        indices: Array,
        scores: Array,
        earlier: int,
    ) -> None:
        """`earlier` is how many of each row's places hold neighbours from another search."""
        (count, dimensions), like = rows.items.shape, zeros(real, AT_ONCE)
        own = array_at(address_of(space), (dimensions + -dimensions % AT_ONCE,), held)
        values = array_at(address_of(space[dimensions + AT_ONCE :]), (count + AT_ONCE,), real)
        rest = space[dimensions + count + 2 * AT_ONCE :]
        how = (sign, limit, rows.relative, rows.absolute)
        for n in range(len(queries)):
            copy_query(queries[n], own)
            for column in range(count):
                is_wanted = not (excluded.size and get(excluded, column))
                put(values, column, measure(own, column, rows) if is_wanted else 0)
            own_note = splat(note(queries[n], rows.constants), like)
            for at in range(0, count, AT_ONCE):
                totals, notes = load(values, at, like), load(rows.notes, at, like)
                found, sound = finish(totals, own_note, notes, rows.constants)
                found = where(sound, found, nan)
                if excluded.size:
                    found = where(load_up_to(excluded, at, count - at, like) > 0, sign * inf, found)
                store(values, at, found)
            best, columns = (indices[n], scores[n]), Columns(numbers, excluded)
            rank_row(values[:count], how, columns, (queries[n], rows), rest, best, earlier)

    return Kernel(search_rows)
