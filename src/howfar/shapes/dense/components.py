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
_SLIGHT = 0.03  # a share of the distance that matters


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
    (count, dimensions), columns, width = items.shape, request.shape[1], panel_width(4)
    most = min(MOST_COMPONENTS * projects, dimensions * 2 // 3, count // 4) // width * width
    basis = _components(items, most) if most else np.empty((0, dimensions), np.float32)
    if not (len(queries) and count):
        return Design(basis[:0]) if 2 * dimensions <= room else None

    apart = _squared_distances(queries, items) + lifts
    limits, growth = np.full((len(queries), 1), reach), columns / count
    if k := 10 if request.kept_filters else request.k:
        rank = min(k, count - 1)
        nearest = np.sqrt(np.abs(np.partition(apart, rank)[:, rank : rank + 1]))
        if np.median(nearest) < reach:
            limits, growth = nearest, max(growth, 1) ** 0.7  # more items also bring a lower limit
    fitting = 1.0 if lifts.any() else 0.97  # the highest products are those of the longest items
    zoom = 1 / max(float(np.quantile(_squares(items), fitting)) ** 0.5, 0.25)
    projected = [(side @ basis.T, _squares(side)) for side in (queries, items)]
    pairs = inf if request.kept_filters else request.pairs / sum(request.shape)

    @cache
    def placed(kept: int) -> list[np.ndarray]:
        if not kept:
            return [queries, items]
        heads = [side[:, : kept - 1] for side, _ in projected]
        lost = [
            abs(whole - _squares(head)) for head, (_, whole) in zip(heads, projected, strict=True)
        ]
        return [np.c_[head, np.sqrt(rest)] for head, rest in zip(heads, lost, strict=True)]

    def priced(kept: int, in_bytes: bool) -> tuple[float, Design]:
        """With the nanoseconds for a pair."""
        size, sides, packing = kept or dimensions, placed(kept), packing_of(in_bytes)
        design, margin = Design(basis[:kept], is_rough=bool(kept)), 0.0
        if in_bytes:
            steps = min(packing.box / zoom / _usual_size(sides[1], kept), packing.radius)
            steps -= 0.5 * size**0.5  # which rounding may add
            if not kept:
                sides = [side.clip(-(edge := packing.box / steps / zoom), edge) for side in sides]
            margin = 0.64 * size**0.5 / steps / zoom
            is_rough = bool(kept) or margin > _SLIGHT * float(np.median(limits))
            design = Design(design.basis, True, zoom, steps, is_rough)
        share = (_squared_distances(*sides) + lifts <= (limits + margin) ** 2).mean()
        # One query waits for memory.
        reading = 0.1 / packing.in_a_word if request.kept_filters else packing.cost
        building = (0.03 * kept + design.is_rough) * dimensions / pairs
        passing = share * count * growth / columns * (120 + 0.17 * dimensions)
        if design.is_rough and not kept:
            passing /= 2  # these pass by the margin alone, and most drop out while they wait
        return size * reading / (1 + request.mirrors) + building + passing, design

    fitting_designs = [
        priced(kept, in_bytes)
        for kept, in_bytes in _designs(dimensions, most)
        if (kept or dimensions) * (1 if in_bytes else 2) <= room
    ]
    if not fitting_designs:
        return None
    _, design = min(fitting_designs, key=itemgetter(0))
    basis, kept = design.basis, len(design.basis)
    if kept and design.in_bytes:  # turned, so that no coordinate is much larger than the rest
        turn = np.linalg.qr(np.random.default_rng(0).normal(size=(kept - 1, kept - 1)))[0]
        basis[:-1] = turn @ basis[:-1]
    basis[-1:] = 0
    return design


def _usual_size(sketches: np.ndarray, kept: int) -> float:
    """What few coordinates exceed, once any components are turned."""
    if not kept:
        return max(float(np.quantile(np.abs(sketches[::8]), 0.9997)), 1e-6)
    turned = 3.6 * float(_squares(sketches[:, :-1]).mean() / kept) ** 0.5
    return max(turned, float(np.quantile(sketches[:, -1], 0.9)), 1e-6)
