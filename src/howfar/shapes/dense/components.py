"""Chooses, from a sample, how many principal components a sketch keeps and how finely."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from math import inf
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from howfar.compiler import kernel_of
from howfar.search import choices
from howfar.search.filters import FilterRequest
from howfar.shapes.dense.packing import SHORTS, byte_packing, packing_of
from howfar.shapes.dense.tile_loops import panel_width
from howfar.simd.primitives import Function

MOST_COMPONENTS = 256
_MOST_BYTES = 4096
# The projection keeps this share of a squared length at most, so the lost length is never so
# small that rounding could swamp it.
_KEPT = 0.99
_USUAL_K = 10  # for an index, whose later searches are not known
_SLIGHT = 0.03  # a share of the distance that matters


def reach_of(
    floor: Function, constants: np.ndarray, radius: float, request: FilterRequest
) -> float:
    """The threshold as a distance in the unit ball."""
    if request.kept_filters or request.limit == inf:
        return inf
    kernel = kernel_of(floor)

    def key_at(distance: float) -> float:
        return request.sign * kernel(distance * radius, constants)

    distances = np.linspace(0, 2, 512).tolist()
    return bisect_left(distances, request.limit, key=key_at) / 255  # a little over each step


class Design(NamedTuple):
    basis: np.ndarray
    """Components and then a zero row, or nothing."""
    in_bytes: bool = False
    zoom: float = 1.0
    """Bytes have too few values to spend any on rare long items."""
    steps: float = float(SHORTS.radius)
    """The radius that the zoomed ball gets."""
    is_rough: bool = False
    """Whether it lets so many pairs through that a finer sketch should come before the scorer."""


def _components(items: np.ndarray, count: int) -> np.ndarray:
    # The sample's own rows span a fair guess, which a step of the power method improves.
    guess = np.linalg.qr((items[:count] @ items.T @ items).T.astype(np.float64))[0]
    seen = items @ guess.astype(np.float32)
    _, eigenvectors = np.linalg.eigh((seen.T @ seen).astype(np.float64))
    basis = (guess @ eigenvectors[:, ::-1]).T  # the largest eigenvalue first
    return (basis * _KEPT**0.5).astype(np.float32)


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


def _squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return _squares(a)[:, None] + _squares(b) - 2 * a @ b.T


def _designs(dimensions: int, most: int) -> Iterator[tuple[int, bool]]:
    """How many components to keep, or 0 for the vector itself, and whether in bytes."""
    if variant := choices.current().variant:
        yield (most if "projected" in variant else 0), "bytes" in variant
        return
    width = panel_width(4)
    for kept in sorted({min(n * width, most) for n in (0, 1, 2, 3, 4, 6, 8, 12, 16, 32)}):
        yield kept, False
        if byte_packing() and (kept or dimensions) <= _MOST_BYTES:
            yield kept, True


def best_design(
    queries: np.ndarray,
    items: np.ndarray,
    lifts: np.ndarray,
    reach: float,
    projects: bool,
    room: float,
    request: FilterRequest,
) -> Design | None:
    """The one that promises the shortest search. Each item adds its lift to a squared distance.

    A sketch takes `room` bytes at most.
    """
    count, dimensions = items.shape
    columns = request.shape[1]
    most = min(MOST_COMPONENTS, dimensions * 2 // 3, count // 4) if projects else 0
    most -= most % panel_width(4)
    basis = _components(items, most) if most else np.empty((0, dimensions), np.float32)
    if not (len(queries) and count):
        return Design(basis[:0]) if 2 * dimensions <= room else None

    apart = _squared_distances(queries, items) + lifts
    limits = np.full((len(queries), 1), reach)
    growth = columns / count
    k = _USUAL_K if request.kept_filters else request.k
    if k:
        rank = min(k, count - 1)
        nearest = np.sqrt(np.abs(np.partition(apart, rank)[:, rank : rank + 1]))
        if np.median(nearest) < reach:
            limits = nearest
            growth = max(growth, 1) ** 0.7  # more items also bring a lower limit
    fitting = 1.0 if lifts.any() else 0.97  # the highest products are those of the longest items
    zoom = 1 / max(float(np.quantile(_squares(items), fitting)) ** 0.5, 0.25)
    projected = [(side @ basis.T, _squares(side)) for side in (queries, items)]
    pairs = inf if request.kept_filters else request.pairs / sum(request.shape)

    @cache
    def placed(kept: int) -> list[np.ndarray]:
        if not kept:
            return [queries, items]
        sketches = []
        for components, squared_length in projected:
            head = components[:, : kept - 1]
            lost_length = np.sqrt(abs(squared_length - _squares(head)))
            sketches.append(np.c_[head, lost_length])
        return sketches

    def priced(kept: int, in_bytes: bool) -> tuple[float, Design]:
        """With the nanoseconds for a pair."""
        size = kept or dimensions
        sides = placed(kept)
        packing = packing_of(in_bytes)
        design = Design(basis[:kept], is_rough=bool(kept))
        margin = 0.0
        if in_bytes:
            steps = min(packing.box / zoom / _usual_size(sides[1], kept), packing.radius)
            steps -= 0.5 * size**0.5  # which rounding may add
            if not kept:
                edge = packing.box / steps / zoom
                sides = [side.clip(-edge, edge) for side in sides]
            margin = 0.64 * size**0.5 / steps / zoom
            is_rough = bool(kept) or margin > _SLIGHT * float(np.median(limits))
            design = Design(design.basis, True, zoom, steps, is_rough)
        share = (_squared_distances(*sides) + lifts <= (limits + margin) ** 2).mean()
        # An index often gets a lone query, whose speed is that of the memory.
        reading = 0.1 / packing.in_a_word if request.kept_filters else packing.cost
        building = (0.03 * kept + design.is_rough) * dimensions / pairs
        passing = share * count * growth / columns * (120 + 0.17 * dimensions)
        if design.is_rough and not kept:
            passing /= 2  # these pass by the margin alone, and most drop out while they wait
        return size * reading / (2 if request.mirrors else 1) + building + passing, design

    fitting_designs = [
        priced(kept, in_bytes)
        for kept, in_bytes in _designs(dimensions, most)
        if (kept or dimensions) * (1 if in_bytes else 2) <= room
    ]
    if not fitting_designs:
        return None
    _, design = min(fitting_designs, key=itemgetter(0))
    basis, kept = design.basis, len(design.basis)
    if kept and design.in_bytes:  # rotated, so that no coordinate is much larger than the rest
        rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(kept - 1, kept - 1)))[0]
        basis[:-1] = rotation @ basis[:-1]
    basis[-1:] = 0
    return design


def _usual_size(sketches: np.ndarray, kept: int) -> float:
    """What few coordinates exceed, once any components are rotated."""
    if not kept:
        return max(float(np.quantile(np.abs(sketches[::8]), 0.9997)), 1e-6)
    rotated = 3.6 * float(_squares(sketches[:, :-1]).mean() / kept) ** 0.5
    return max(rotated, float(np.quantile(sketches[:, -1], 0.9)), 1e-6)
