"""The longest common subsequence of a pattern with every window of a text, at once.

This is Tiskin's seaweed combing. A strand enters the table of distances at the top of each column
and the left of each row. Two strands swap course at a cell if its codes match or they have crossed
before. A window's subsequence is its length less the strands that both enter and leave within it.
"""

from typing import Any

from numpy import int32

from howfar.compiler.foreign import spend
from howfar.shapes.alignment.workspace import Workspace
from howfar.simd.primitives import (
    Array,
    Function,
    get,
    lane_zero,
    load,
    put,
    slide,
    splat,
    store,
    where,
    zeros,
)

_FROM_THE_LEFT, _NEVER_SWAPS = -1, 2**31 - 1
_PAD = 32


def _combing(lanes: int) -> Function:
    """Takes the strands through some rows. The last lane has the first, and the others lag."""
    lag = lanes - 1

    def comb(rows: Array, codes: Array, strands: Array, spare: Array) -> None:
        for lane in range(lanes):
            put(spare, lag - lane, get(rows, lane) if lane < rows.size else -2)
        zero = zeros(int32, lanes)
        pattern = load(spare, 0, zero)
        across, down = splat(_FROM_THE_LEFT, zero), splat(_NEVER_SWAPS, zero)
        for j in range(_PAD - lag, codes.size - _PAD):
            down = slide(down, load(strands, j + lag, lane_zero(zero)))
            swap = (pattern == load(codes, j, zero)) | (across > down)
            across, down = where(swap, down, across), where(swap, across, down)
            store(strands, j, lane_zero(down))

    return comb


_comb_few, _comb_many = _combing(_PAD // 2), _combing(_PAD)


def best_window(pattern: Array, text: Array, work: Workspace) -> Any:
    """The fewest insertions and deletions, relative to both lengths, and those lengths' sum.

    Windows are as long as the pattern, or are cut short by an end of the text.
    """
    m, n = pattern.size, text.size
    padded = n + 2 * _PAD
    codes, strands = work.numbers[:padded], work.numbers[padded : 2 * padded]
    changes = work.numbers[2 * padded :]
    for j in range(padded):
        put(codes, j, -1)
        put(strands, j, _NEVER_SWAPS)
    for j in range(n):
        put(codes, j + _PAD, get(text, j))
        put(strands, j + _PAD, j)
    steps = 0
    for top in range(0, m, _PAD):
        if m - top > _PAD // 2:
            _comb_many(pattern[top:], codes, strands, changes)
        else:
            _comb_few(pattern[top:], codes, strands, changes)
        steps = spend(n, steps, work.check)

    # Window w ends after column w. It holds the strand from `start` to `j` if j <= w < start + m.
    for w in range(n + m):
        put(changes, w, 0)
    for j in range(n):
        start = get(strands, j + _PAD)
        held = (start >= 0) & (j < start + m)
        put(changes, j, get(changes, j) + held)
        put(changes, start + m, get(changes, start + m) - held)
    unmatched, best_edits, best_whole = 0, 1, 1
    for w in range(n + m - 1):
        unmatched += get(changes, w)
        length = min(w + 1, n) - max(0, w + 1 - m)
        edits, whole = m - length + 2 * unmatched, m + length
        better = edits * best_whole < best_edits * whole
        best_edits, best_whole = where(better, edits, best_edits), where(better, whole, best_whole)
    return best_edits, best_whole
