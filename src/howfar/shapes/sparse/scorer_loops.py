"""Loops on sparse rows: `starts`, then ascending `indices` and their `values`."""

from functools import cache
from typing import Any, NamedTuple

from numpy import float64

from howfar.compiler import Kernel
from howfar.shapes.dense.formula import Shared
from howfar.shapes.scorer import Context
from howfar.simd.primitives import (
    Array,
    Function,
    Lanes,
    add,
    first_lane,
    gather,
    get,
    load,
    put,
    splat,
    store,
    zeros,
)

FINISHED_AT_ONCE = 8
_PAST_THE_END = 2**31  # above any column


class Noted(NamedTuple):
    """Rows with their notes, which are padded for the tiles."""

    starts: Array
    indices: Array
    values: Array
    notes: Array
    longest: int

    def part(self, rows: range) -> Noted:
        starts, notes = self.starts[rows.start : rows.stop + 1], self.notes[rows.start :]
        return Noted(starts, self.indices, self.values, notes, self.longest)


class Row(NamedTuple):
    indices: Array
    values: Array
    note: float


@cache
def stepper(term: Function, weighted: bool) -> Function:
    def step(
        total: Lanes, x: float, y: float, column: int, weights: Array, constants: Array
    ) -> Lanes:
        weight = splat(get(weights, column) if weighted else 1.0, total)
        return add(total, term(splat(x, total), splat(y, total), weight, constants))

    return step


@cache
def notes_kernel(note_term: Function, weighted: bool) -> Kernel:
    step = stepper(note_term, weighted)

    def sum_rows(
        starts: Array, indices: Array, values: Array, weights: Array, constants: Array, notes: Array
    ) -> None:
        for row in range(starts.size - 1):
            total = zeros(float64, 1)
            for at in range(get(starts, row), get(starts, row + 1)):
                x = get(values, at)
                total = step(total, x, x, get(indices, at), weights, constants)
            store(notes, row, total)

    return Kernel(sum_rows)


def _one_total(sums: Array, column: int, like: Lanes) -> Lanes:
    return load(sums, column, like)


def _four_totals(sums: Array, column: int, like: Lanes) -> Any:
    at = 4 * column
    a, b = gather(sums, at, 4, like), gather(sums, at + 1, 4, like)
    return a, b, gather(sums, at + 2, 4, like), gather(sums, at + 3, 4, like)


READERS = {1: _one_total, 4: _four_totals}


@cache
def _shared_sum(term: Function, totals: int) -> Function:
    step = stepper(term, False)

    def summed(a: Row, b: Row, constants: Array) -> Lanes:
        total = zeros(float64, totals)
        i = j = 0
        while i < a.indices.size and j < b.indices.size:
            first, second = get(a.indices, i), get(b.indices, j)
            if first == second:
                total = step(total, get(a.values, i), get(b.values, j), first, constants, constants)
            i += first <= second
            j += second <= first
        return total

    return summed


@cache
def by_intersection(shared: Shared, otherwise: Function | None = None) -> Function:
    """The scorer that sums over the shared columns. Unsound pairs go to `otherwise`."""
    term, _, finish, totals = shared
    summed, read = _shared_sum(term, totals), READERS[totals]

    def finished(a: Row, b: Row, context: Context) -> Any:
        constants, _, scratch, _ = context
        store(scratch, 0, summed(a, b, constants))
        one = zeros(float64, 1)
        return finish(read(scratch, 0, one), splat(a.note, one), splat(b.note, one), constants)

    if otherwise is None:
        return lambda a, b, context: first_lane(finished(a, b, context)[0])

    def pair(a: Row, b: Row, context: Context) -> float:
        score, sound = finished(a, b, context)
        return first_lane(score) if first_lane(sound) else otherwise(a, b, context)

    return pair


@cache
def by_union(dense_pair: Function, weighted: bool) -> Function:
    """The scorer that lines up the columns either row has, and calls a scorer of dense rows."""

    def pair(a: Row, b: Row, context: Context) -> float:
        constants, weights, scratch, cutoff = context
        xs, ys, ws = scratch[0], scratch[1], scratch[2]
        xs[0], ys[0], ws[0] = 0.0, 0.0, 1.0  # two empty rows are two zeros
        i = j = size = 0
        while i < a.indices.size or j < b.indices.size:
            first = get(a.indices, i) if i < a.indices.size else _PAST_THE_END
            second = get(b.indices, j) if j < b.indices.size else _PAST_THE_END
            put(xs, size, get(a.values, i) if first <= second else 0.0)
            put(ys, size, get(b.values, j) if second <= first else 0.0)
            if weighted:
                put(ws, size, get(weights, min(first, second)))
            i += first <= second
            j += second <= first
            size += 1
        size = max(size, 1)
        return dense_pair(xs[:size], ys[:size], Context(constants, ws[:size], None, cutoff))

    return pair


def row_at(rows: Noted, n: int) -> Row:
    start, stop = get(rows.starts, n), get(rows.starts, n + 1)
    return Row(rows.indices[start:stop], rows.values[start:stop], get(rows.notes, n))


def first_from(items: Array, low: int, high: int, wanted: int) -> int:
    """The first place in an ascending stretch whose value is not below `wanted`."""
    while low < high and get(items, low) < wanted:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if get(items, middle) < wanted else (low, middle)
    return low
