"""Chooses a sketch's projection: how many of a sample's principal components repay it."""

from bisect import bisect_left
from math import inf

import numpy as np

from howfar.kernels.scorer import one_pair
from howfar.kernels.simd import Function
from howfar.kernels.tiles import panel_width
from howfar.measures.filters.demand import Demand

MOST_COMPONENTS = 256
# The projection keeps this share of a squared length at most, so the lost length is never so
# small that rounding could swamp it.
_KEPT = 0.99


def reach_of(floor: Function, constants: np.ndarray, radius: float, demand: Demand) -> float:
    """The threshold as a distance in the unit ball."""
    if demand.memo or demand.limit == inf:
        return inf
    kernel, steps = one_pair(floor), np.linspace(0, 2, 512).tolist()
    return (
        bisect_left(steps, demand.limit, key=lambda d: demand.sign * kernel(d * radius, constants))
        / 255
    )


def best_basis(queries: np.ndarray, items: np.ndarray, reach: float, demand: Demand) -> np.ndarray:
    """As many principal components as promise the shortest search, then a zero row. Or nothing."""
    (count, dimensions), columns, width = items.shape, demand.shape[1], panel_width(4)
    most = min(MOST_COMPONENTS, dimensions * 2 // 3, count // 4) // width * width
    if not (most and len(queries)):
        return np.empty((0, dimensions), np.float32)
    # The sample's own rows span a fair guess, which a step of the power method improves.
    guess = np.linalg.qr((items[:most] @ items.T @ items).T.astype(np.float64))[0]
    seen = items @ guess.astype(np.float32)
    basis = (guess @ np.linalg.eigh((seen.T @ seen).astype(np.float64))[1][:, ::-1]).T
    basis = (basis * _KEPT**0.5).astype(np.float32)

    norms = [np.einsum("ij,ij->i", side, side) for side in (queries, items)]
    sums = norms[0][:, None] + norms[1]
    limits, growth = np.full((len(queries), 1), reach**2), columns / count
    if k := 10 if demand.memo else demand.k:
        rank = min(k, count - 1)
        nearest = np.partition(sums - 2 * queries @ items.T, rank)[:, rank : rank + 1]
        if np.median(nearest) < reach**2:
            limits, growth = nearest, max(growth, 1) ** 0.7  # more items also bring a lower limit
    x, y = queries @ basis.T, items @ basis.T
    pairs = inf if demand.memo else demand.pairs / sum(demand.shape)
    reading = 0.05 if demand.memo else 0.016  # one query waits for memory

    def cost(kept: int) -> float:
        """The nanoseconds for a pair."""
        a, b = x[:, : kept - 1], y[:, : kept - 1]
        lost = [
            np.sqrt(np.abs(norm - np.einsum("ij,ij->i", side, side)))
            for norm, side in zip(norms, (a, b), strict=True)
        ]
        scored = (
            (sums - 2 * (a @ b.T + np.outer(*lost)) <= limits).mean() * count * growth / columns
        )
        return kept * (reading + 0.03 * dimensions / pairs) + scored * (120 + 0.17 * dimensions)

    costs = {kept: cost(kept) for kept in range(width, most + 1, width)} | {0: reading * dimensions}
    basis = basis[: min(costs, key=costs.__getitem__)]
    basis[-1:] = 0
    return basis
