"""Chooses, from a sample, how many principal components a sketch keeps and how finely."""

from bisect import bisect_left
from collections.abc import Iterator
from math import inf
from typing import NamedTuple

import numpy as np

from howfar.compiler import kernel_of
from howfar.search import choices
from howfar.search.filters import FilterRequest
from howfar.shapes.dense.sketch_loops import BYTE_RADIUS
from howfar.shapes.dense.tile_loops import panel_width
from howfar.simd.cpu import multiplies_bytes
from howfar.simd.primitives import Function

MOST_COMPONENTS = 256
_MOST_BYTES = 4096
# The projection keeps this share of a squared length at most, so the lost length is never so
# small that rounding could swamp it.
_KEPT = 0.99


def reach_of(
    floor: Function, constants: np.ndarray, radius: float, request: FilterRequest
) -> float:
    """The threshold as a distance in the unit ball."""
    if request.kept_filters or request.limit == inf:
        return inf
    kernel, steps = kernel_of(floor), np.linspace(0, 2, 512).tolist()
    return (
        bisect_left(
            steps, request.limit, key=lambda d: request.sign * kernel(d * radius, constants)
        )
        / 255
    )


class Design(NamedTuple):
    basis: np.ndarray
    """Components and then a zero row, or nothing."""
    zoom: float = 0.0
    """Set for a sketch of bytes, which has too few values to spend any on rare long items."""


def byte_radius(coordinates: int) -> float:
    return BYTE_RADIUS - 0.5 * coordinates**0.5


def _components(items: np.ndarray, count: int) -> np.ndarray:
    # The sample's own rows span a fair guess, which a step of the power method improves.
    guess = np.linalg.qr((items[:count] @ items.T @ items).T.astype(np.float64))[0]
    seen = items @ guess.astype(np.float32)
    basis = (guess @ np.linalg.eigh((seen.T @ seen).astype(np.float64))[1][:, ::-1]).T
    return (basis * _KEPT**0.5).astype(np.float32)


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


def _squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return _squares(a)[:, None] + _squares(b) - 2 * a @ b.T


def _designs(dimensions: int, most: int) -> Iterator[tuple[int, bool]]:
    """How many components to keep, or 0 for the vector itself, and whether in bytes."""
    if variant := choices.current().variant:
        yield most * ("projected" in variant), "bytes" in variant
        return
    width = panel_width(4)
    for kept in sorted({min(n * width, most) for n in (0, 1, 2, 3, 4, 6, 8, 12, 16, 32)}):
        yield kept, False
        if multiplies_bytes() and (kept or dimensions) <= _MOST_BYTES:
            yield kept, True


def best_design(
    queries: np.ndarray, items: np.ndarray, reach: float, projects: bool, request: FilterRequest
) -> Design:
    """The one that promises the shortest search."""
    (count, dimensions), columns, width = items.shape, request.shape[1], panel_width(4)
    most = min(MOST_COMPONENTS * projects, dimensions * 2 // 3, count // 4) // width * width
    basis = _components(items, most) if most else np.empty((0, dimensions), np.float32)
    if not (len(queries) and count):
        return Design(basis[:0])

    apart = _squared_distances(queries, items)
    limits, growth = np.full((len(queries), 1), reach), columns / count
    if k := 10 if request.kept_filters else request.k:
        rank = min(k, count - 1)
        nearest = np.sqrt(np.abs(np.partition(apart, rank)[:, rank : rank + 1]))
        if np.median(nearest) < reach:
            limits, growth = nearest, max(growth, 1) ** 0.7  # more items also bring a lower limit
    zoom = 1 / max(float(np.quantile(_squares(items), 0.97)) ** 0.5, 0.25)
    projected = [(side @ basis.T, _squares(side)) for side in (queries, items)]
    pairs = inf if request.kept_filters else request.pairs / sum(request.shape)
    reading = 0.05 if request.kept_filters else 0.016  # one query waits for memory

    def cost(kept: int, narrow: bool) -> float:
        """The nanoseconds for a pair."""
        size, sides = kept or dimensions, [queries, items]
        if kept:
            lost = (
                np.sqrt(np.abs(whole - _squares(side[:, : kept - 1]))) for side, whole in projected
            )
            sides = [
                np.c_[side[:, : kept - 1], rest]
                for (side, _), rest in zip(projected, lost, strict=True)
            ]
        elif narrow:
            sides = [side.clip(-0.5 / zoom, 0.5 / zoom) for side in sides]
        margin = narrow * 0.64 * size**0.5 / byte_radius(size) / zoom
        share = (_squared_distances(*sides) <= (limits + margin) ** 2).mean()
        building = (0.03 * kept + narrow) * dimensions / pairs
        return (
            size * reading / (1 + narrow)
            + building
            + share * count * growth / columns * (120 + 0.17 * dimensions)
        )

    kept, narrow = min(_designs(dimensions, most), key=lambda design: cost(*design))
    basis = basis[:kept]
    if kept and narrow:  # turned, so that no coordinate is much larger than the rest
        basis[:-1] = (
            np.linalg.qr(np.random.default_rng(0).normal(size=(kept - 1, kept - 1)))[0] @ basis[:-1]
        )
    basis[-1:] = 0
    return Design(basis, zoom * narrow)
