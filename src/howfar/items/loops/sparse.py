"""Loops that build sparse rows."""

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
def count_columns(indices: Array, counts: Array) -> None:
    """Like `np.bincount`, without its copy in 64 bits."""
    for at in range(indices.size):
        put(counts, get(indices, at), get(counts, get(indices, at)) + 1)


@Kernel
def row_keys(starts: Array, codes: Array, columns: Array, keys: Array) -> None:
    """Each entry's row above its code's column, so that one sort orders many rows."""
    for row in range(starts.size - 1):
        for at in range(get(starts, row), get(starts, row + 1)):
            column = get(columns, get(codes, at)) if columns.size else get(codes, at) + 1
            put(keys, at - get(starts, 0), row << 32 | column)


@Kernel
def count_distinct(
    starts: Array, keys: Array, out_starts: Array, indices: Array, counts: Array
) -> None:
    """From sorted keys. It goes on from the first of `out_starts`."""
    last = get(out_starts, 0) - 1
    for row in range(starts.size - 1):
        earlier, count = -1, 0
        for at in range(get(starts, row) - get(starts, 0), get(starts, row + 1) - get(starts, 0)):
            is_new = get(keys, at) != earlier
            earlier = get(keys, at)
            last += is_new
            count = where(is_new, 1, count + 1)
            put(indices, last, earlier)
            put(counts, last, count)
        put(out_starts, row + 1, last + 1)
