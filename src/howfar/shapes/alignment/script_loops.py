"""What it takes to list the edits themselves."""

from functools import cache
from typing import Any

import numpy as np

from howfar.compiler import Kernel
from howfar.shapes.alignment.edit_loops import Alignment, in_waves
from howfar.shapes.alignment.workspace import WAVE_LANES, WAVE_ROWS, Workspace
from howfar.simd.primitives import Array

REPLACE, DELETE, INSERT = range(3)


@Kernel
def trace_edits(a: Array, b: Array, table: Array, edits: Array) -> int:
    """Writes rows of (operation, place in a, place in b), last first, and returns how many."""
    for i in range(a.size + 1):
        for j in range(b.size + 1):
            table[i, j] = i + j
            if i and j:
                gapped = min(table[i - 1, j], table[i, j - 1]) + 1
                table[i, j] = min(gapped, table[i - 1, j - 1] + (a[i - 1] != b[j - 1]))
    i, j, count = a.size, b.size, 0
    while table[i, j]:
        cost = table[i, j]
        if i and j and cost == table[i - 1, j - 1] + (a[i - 1] != b[j - 1]):
            operation, i, j = REPLACE, i - 1, j - 1
        elif i and cost == table[i - 1, j] + 1:
            operation, i = DELETE, i - 1
        else:
            operation, j = INSERT, j - 1
        if cost > table[i, j]:
            edits[count, 0], edits[count, 1], edits[count, 2] = operation, i, j
            count += 1
    return count


def last_column(
    alignment: Alignment, a: Array, b: Array, band: tuple[int, int], work: Workspace
) -> Array:
    """The distance of each prefix of `a` to `b`: never too low, and exact for paths in the band."""
    _sweeper(alignment)(a, b, *band, *work)
    waves = -(-len(a) // WAVE_ROWS)
    slopes = work.words[: waves * 2 * WAVE_LANES].reshape(waves, 2, WAVE_LANES)
    by_row = np.ascontiguousarray(slopes.transpose(1, 0, 2)[..., ::-1], "<i8").reshape(2, -1)
    ups, downs = np.unpackbits(by_row.view(np.uint8), 1, len(a), "little").astype(np.int32)
    return np.cumsum(np.concatenate([[len(b)], ups - downs]))


@cache
def _sweeper(alignment: Alignment) -> Kernel:
    sweep = in_waves(alignment)

    def sweep_band(
        a: Array,
        b: Array,
        below: int,
        above: int,
        lookup: Array,
        table: Array,
        words: Array,
        numbers: Array,
        check: Any,
    ) -> None:
        sweep(a, b, below, above, Workspace(lookup, table, words, numbers, check))

    return Kernel(sweep_band)
