"""A best path through one pair's grid, without holding the whole grid."""

from collections.abc import Iterator

import numpy as np

from howfar.runtime.threads import cut
from howfar.runtime.tuning import TUNING
from howfar.shapes.grids.grid import Grid
from howfar.shapes.grids.path_loops import Rows, row_writer, traceback_kernel
from howfar.shapes.scorer import Context


def best_path(grid: Grid, a: np.ndarray, b: np.ndarray, context: Context) -> np.ndarray:
    """For each of its cells in order: the move into it, its row and its column.

    Rows that do not fit are cut into parts. Only the row above each is kept, and the parts are
    worked out again from the last to the first.
    """
    rows, columns = grid.steps.count(a), grid.steps.count(b)
    stride = (min(columns, 2 * context.scratch.band + 1) + 2) * grid.members
    at_once = min(max(TUNING.scratch // 32 // stride, 4), rows)
    states = np.empty((at_once + 1) * stride)
    context = context._replace(scratch=context.scratch._replace(states=states))
    write = row_writer(grid)
    best = np.array([np.inf, rows - 1, columns - 1])
    outside = np.r_[context.scratch.origin, np.full(stride - 1, np.inf)]
    if grid.is_local:
        states[:stride] = outside
        write(a, b, Rows(0, rows, 0), context, best)
    position = np.array([*best[1:], 0], np.int64)

    def back_through(part: range) -> Iterator[np.ndarray]:
        if len(part) <= at_once:
            kept = Rows(part.start, part.stop, stride)
            moves = np.empty((len(part) + columns, 3), int)
            write(a, b, kept, context, best)
            count = traceback_kernel(grid)(a, b, kept, context, position, moves)
            yield moves[:count].copy()
            return
        parts = cut(part, max(-(-len(part) // at_once), at_once))
        above = [states[:stride].copy()]
        for each in parts[:-1]:
            write(a, b, Rows(each.start, each.stop, 0), context, best)
            above.append(states[:stride].copy())
        while parts and position[0] >= part.start:
            states[:stride] = above.pop()
            yield from back_through(parts.pop())

    states[:stride] = outside
    return np.concatenate(list(back_through(range(position[0] + 1))))[::-1]
