"""Swaps medoids for other rows of a matrix, until no swap lowers the cost."""

from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from howfar.clustering import swap_loops as loops
from howfar.runtime.threads import check_for_stop

_MOST_PASSES = 100
_DISTANCES_A_STEP = 2**18


class Choice(NamedTuple):
    cost: float
    rows: np.ndarray


def make_finite(matrix: np.ndarray) -> None:
    """In place, and a row's sum too. A point that no medoid reaches then outweighs all others."""
    most = np.finfo(matrix.dtype).max / matrix.shape[1]
    if -most < matrix.min() and matrix.max() < most:
        return
    is_finite = np.isfinite(matrix)
    matrix /= abs(matrix).max(initial=0, where=is_finite) or 1
    matrix[~is_finite] = 2 * matrix.shape[1]


def swapped(matrix: np.ndarray, farthest: float, rows: np.ndarray, order: np.ndarray) -> Choice:
    """It starts with these `rows` as the medoids, and tries candidates in this `order`."""
    candidates, points = matrix.shape
    is_medoid = np.zeros(candidates, np.uint8)
    is_medoid[rows] = 1
    losses, changes = np.empty((2, len(rows)))
    nearest = np.empty(points, np.int64)
    first, second = np.empty((2, points), matrix.dtype)
    medoids = loops.Medoids(
        rows.copy(), is_medoid, losses, changes, nearest, first, second, farthest
    )
    loops.assign_all(matrix, medoids)
    steps = np.array_split(order, min(matrix.size // _DISTANCES_A_STEP + 1, candidates))
    idle = 0
    for step in islice(cycle(steps), _MOST_PASSES * len(steps)):
        idle = 0 if loops.try_candidates(matrix, step, medoids) else idle + 1
        if idle == len(steps):
            break
        check_for_stop()
    return Choice(float(medoids.first.sum(dtype=float)), medoids.rows)
