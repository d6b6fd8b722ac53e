"""The eager swaps of FasterPAM (Schubert and Rousseeuw, 2021).

The matrix has a row for each candidate and a column for each point that a medoid must serve.
"""

from typing import NamedTuple

from numpy import float64

from howfar.compiler import Kernel
from howfar.simd.primitives import (
    Array,
    get,
    lane_bits,
    load_up_to,
    put,
    trailing_zeros,
    zeros,
)

_AT_ONCE = 32
_LEAST_GAIN = 1e-12
"""As a share of the medoid's loss. Less may be rounding, and could swap back and forth."""


class Medoids(NamedTuple):
    rows: Array
    """Each medoid's, in the matrix."""
    is_medoid: Array
    losses: Array
    """For each medoid: what its points would lose without it."""
    changes: Array
    """Room for the same, with a candidate added."""
    nearest: Array
    """For each point: the nearest medoid, and then the distances to it and to the second."""
    first: Array
    second: Array
    farthest: float
    """No distance is greater."""


def _assign(point: int, matrix: Array, medoids: Medoids) -> None:
    nearest, first, second = 0, medoids.farthest, medoids.farthest
    for medoid in range(medoids.rows.size):
        distance = float64(matrix[get(medoids.rows, medoid), point])
        nearest = medoid if distance < first else nearest
        first, second = min(first, distance), min(second, max(first, distance))
    put(medoids.nearest, point, nearest)
    put(medoids.first, point, first)
    put(medoids.second, point, second)


def _add_up_losses(medoids: Medoids) -> None:
    for medoid in range(medoids.rows.size):
        put(medoids.losses, medoid, 0)
    for point in range(medoids.first.size):
        medoid = get(medoids.nearest, point)
        loss = float64(get(medoids.second, point)) - get(medoids.first, point)
        put(medoids.losses, medoid, get(medoids.losses, medoid) + loss)


@Kernel
def assign_all(matrix: Array, medoids: Medoids) -> None:
    for point in range(matrix.shape[1]):
        _assign(point, matrix, medoids)
    _add_up_losses(medoids)


def _best_to_replace(distances: Array, medoids: Medoids) -> int:
    """The medoid whose swap for a candidate at these distances gains the most, or -1 if none."""
    changes = medoids.changes
    like = zeros(distances.dtype, _AT_ONCE)
    gain = 0.0
    for medoid in range(changes.size):
        put(changes, medoid, get(medoids.losses, medoid))
    for start in range(0, distances.size, _AT_ONCE):
        left = distances.size - start
        seconds = load_up_to(medoids.second, start, left, like)
        hits = lane_bits(load_up_to(distances, start, left, like) < seconds)
        while hits:
            point = start + trailing_zeros(hits)
            hits &= hits - 1
            distance, first = float64(get(distances, point)), float64(get(medoids.first, point))
            medoid = get(medoids.nearest, point)
            kept = max(distance, first)
            gain += kept - distance
            put(changes, medoid, get(changes, medoid) + (kept - get(medoids.second, point)))
    best = 0
    for medoid in range(changes.size):
        best = medoid if get(changes, medoid) < get(changes, best) else best
    return best if gain - get(changes, best) > _LEAST_GAIN * get(medoids.losses, best) else -1


def _swap(medoid: int, candidate: int, matrix: Array, medoids: Medoids) -> None:
    old, new = matrix[get(medoids.rows, medoid)], matrix[candidate]
    put(medoids.is_medoid, get(medoids.rows, medoid), 0)
    put(medoids.is_medoid, candidate, 1)
    put(medoids.rows, medoid, candidate)
    for point in range(new.size):
        if min(get(old, point), get(new, point)) <= get(medoids.second, point):
            _assign(point, matrix, medoids)
    _add_up_losses(medoids)


@Kernel
def try_candidates(matrix: Array, candidates: Array, medoids: Medoids) -> int:
    """Gives how many swaps it made."""
    swaps = 0
    for n in range(candidates.size):
        candidate = get(candidates, n)
        if get(medoids.is_medoid, candidate):
            continue
        medoid = _best_to_replace(matrix[candidate], medoids)
        if medoid >= 0:
            _swap(medoid, candidate, matrix, medoids)
            swaps += 1
    return swaps
