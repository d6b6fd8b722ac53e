"""Counting sorts that build sparse rows."""

from howfar.compiler import Kernel
from howfar.simd.primitives import Array, get, put, where


@Kernel
def transpose(
    starts: Array,
    indices: Array,
    values: Array,
    out_starts: Array,
    out_indices: Array,
    out_values: Array,
) -> None:
    """A counting sort, so its rows ascend whatever the input's order. `out_starts` is two longer
    than there are columns, and starts as zeros."""
    for at in range(indices.size):
        put(out_starts, get(indices, at) + 2, get(out_starts, get(indices, at) + 2) + 1)
    for column in range(2, out_starts.size):
        put(out_starts, column, get(out_starts, column) + get(out_starts, column - 1))
    for row in range(starts.size - 1):
        for at in range(get(starts, row), get(starts, row + 1)):
            place = get(out_starts, get(indices, at) + 1)
            put(out_starts, get(indices, at) + 1, place + 1)
            put(out_indices, place, row)
            put(out_values, place, get(values, at))


@Kernel
def count_distinct(
    starts: Array, codes: Array, places: Array, out_starts: Array, indices: Array, counts: Array
) -> None:
    """Each row's distinct codes, in order of appearance. `places` starts as -1 for each code."""
    size = 0
    put(out_starts, 0, 0)
    for row in range(starts.size - 1):
        first = size
        for at in range(get(starts, row), get(starts, row + 1)):
            code = get(codes, at)
            place = where(get(places, code) < first, size, get(places, code))
            put(counts, size, 0.0)
            put(counts, place, get(counts, place) + 1.0)
            put(indices, place, code)
            put(places, code, place)
            size += place == size
        put(out_starts, row + 1, size)
