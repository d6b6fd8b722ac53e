"""The unrestricted Damerau-Levenshtein distance, in linear space.

A swap with other edits on both sides never beats substituting (Zhao and Sahni, 2019), so it is
enough to remember, for each row and each column, the cost before its last match.
"""

from howfar.kernels.sequences.workspace import Workspace, spend
from howfar.kernels.simd import Array, get, put, where

_FAR = 2**30


def swap_distance(long: Array, short: Array, bound: int, work: Workspace) -> int:
    """Exact if the distance is at most `bound`, and otherwise some number above that."""
    n = short.size
    size = n + 2
    # Cell j of a row is at j + 1, so that a column before the first exists.
    before, above, row = (
        work.numbers[:size],
        work.numbers[size : 2 * size],
        work.numbers[2 * size : 3 * size],
    )
    column_swaps = work.numbers[3 * size : 4 * size]
    for j in range(4 * size):
        put(work.numbers, j, _FAR)
    for j in range(n + 1):
        put(row, j + 1, j)
    gap = long.size - n
    spare, steps, previous = (bound - gap) // 2 + 1, 0, -1
    for i in range(1, long.size + 1):
        before, above, row = above, row, before
        code = get(long, i - 1)
        first, last = max(1, i - gap - spare), min(n, i + spare)
        cell = i if first == 1 else _FAR
        put(row, first, cell)
        row_swap, matched_last = _FAR, False
        for j in range(first, last + 1):
            other = get(short, j - 1)
            match = code == other
            best = min(get(above, j) + (not match), get(above, j + 1) + 1)
            best = min(best, where(matched_last, get(column_swaps, j) + i, _FAR))
            best = min(best, where(previous == other, row_swap + j, _FAR))
            cell = min(best, cell + 1)
            put(row, j + 1, cell)
            put(column_swaps, j, where(match, get(above, j - 1) - i, get(column_swaps, j) + 0))
            row_swap = where(match, get(before, j) - j, row_swap)
            matched_last = match
        previous = code
        steps = spend(last - first, steps, work.check)
    return get(row, n + 1)
