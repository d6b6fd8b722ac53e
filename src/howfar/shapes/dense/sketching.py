"""Makes the sketches of dense vectors. `sketch_loops` says what they are."""

from collections.abc import Callable
from math import inf, prod
from typing import NamedTuple

import numpy as np

from howfar.runtime.blas import one_blas_thread
from howfar.runtime.threads import Run, cut
from howfar.search.comparison import SINGLE
from howfar.search.filters import FilterRequest
from howfar.search.sampling import spaced_sample
from howfar.shapes.dense.components import (
    MOST_COMPONENTS,
    Design,
    best_design,
    reach_of,
)
from howfar.shapes.dense.expansion import central_point
from howfar.shapes.dense.fold_loops import lanes_for
from howfar.shapes.dense.formula import Embedding, Formula
from howfar.shapes.dense.integer_loops import BAND
from howfar.shapes.dense.lifting import Lift, squared_lengths
from howfar.shapes.dense.packing import Packing, packing_of
from howfar.shapes.dense.plan import rounding_bound
from howfar.shapes.dense.sketch_loops import (
    FINE_LANES,
    Level,
    Sketches,
    Space,
    sketch_kernel,
)
from howfar.shapes.dense.tile_loops import ROWS, panel_width, row_kernel
from howfar.simd.scratch import aligned_empty

_SHARE_OF_THE_ITEMS = 0.85
"""An index keeps its sketches, so they should take less room than its items."""
_SAMPLE, _SMALL_SAMPLE, _SAMPLED_QUERIES = 2048, 128, 48
_PROJECTED_FROM, _DESIGNED_FROM = 48, 24  # dimensions


def aligned_zeros(*shape: int) -> np.ndarray:
    words = aligned_empty(prod(shape), np.dtype(np.int32)).reshape(shape)
    words.fill(0)
    return words


class _Sketcher(NamedTuple):
    space: Space
    kept: int
    """How many components, or 0 for the vector itself."""
    in_bytes: bool
    words: int
    unit: float
    error: float

    @classmethod
    def of(cls, centre: np.ndarray, scales: np.ndarray, radius: float, design: Design) -> _Sketcher:
        """`radius` is that of a ball around the centre that holds most items, once scaled."""
        kept, steps, zoom = len(design.basis), design.steps, design.zoom
        size = kept or len(centre)
        space = Space(centre, scales / radius, _in_panels(design.basis).ravel(), zoom, steps)
        # A product is off by the rounding bound times the item's length. The lost length is a tenth
        # of that length or more, which makes its error up to 11 times the projection's. Moving into
        # the ball doubles the sum at most.
        error = steps * rounding_bound(len(centre), SINGLE) * (24 * kept**0.5 + 2)
        words = -(-size // packing_of(design.in_bytes).in_a_word)
        return cls(space, kept, design.in_bytes, words, radius / zoom / steps, error)

    @property
    def packing(self) -> Packing:
        return packing_of(self.in_bytes)

    def blank(self, count: int, lanes: int = 1) -> Sketches:
        shape = count, self.words + -self.words % lanes
        words = aligned_zeros(*shape) if count >= BAND else np.zeros(shape, np.int32)
        return Sketches(words, np.zeros(count, np.int32), np.zeros(count, np.int32))

    def fill(self, embedding: Embedding, items: np.ndarray, out: Sketches) -> float:
        """Gives how far a sketch may be from where exact arithmetic would put it."""
        lanes = lanes_for(items.shape[1])
        kernel = sketch_kernel(embedding.summary, embedding.transform, lanes, self.packing)
        rows = np.empty((ROWS + 4, items.shape[1]), np.float32)
        projected = np.empty((ROWS, self.kept), np.float32)
        return self.error + kernel(items, self.space, rows, projected, out)


class Sketched(NamedTuple):
    sketcher: _Sketcher
    items: Sketches
    error: float

    def level(self, embedding: Embedding, queries: np.ndarray, lanes: int = 1) -> Level:
        count = len(queries)
        padded = count + -count % ROWS if count > 1 else 1
        own = self.sketcher.blank(padded, lanes)
        error = self.sketcher.fill(embedding, queries, own) + self.error
        return Level(own, self.items, error, self.sketcher.unit)

    def among_themselves(self, in_rows: Sketches) -> Level:
        return Level(in_rows, self.items, 2 * self.error, self.sketcher.unit)


class ItemSketches(NamedTuple):
    coarse: Sketched
    fine: Sketched | None
    lift: Lift | None


def sketches_of(
    left: np.ndarray,
    right: np.ndarray,
    embedding: Embedding,
    formula: Formula,
    scan_cost: float,
    request: FilterRequest,
) -> ItemSketches | None:
    sample = right if request.kept_filters else left
    lift = None
    if embedding.is_lifted:
        squares = squared_lengths(right)
        if (lift := Lift.of(squares)) is None:
            return None
        sample = lift.queries(spaced_sample(sample, count=_SAMPLE))[0]
    coarse, fine = _sketchers(sample, right, embedding, lift, formula, scan_cost, request)
    if coarse is None:
        return None
    levels = (
        _in_item_panels(right, coarse, embedding, request.run),
        _in_item_rows(right, fine, embedding, request.run) if fine else None,
    )
    if lift:
        for level in filter(None, levels):
            lift.raise_notes(level.items.notes, squares, level.sketcher.unit)
    return ItemSketches(*levels, lift)


def out_of_panels(sketched: Sketched) -> Sketches:
    panels, notes, sums = sketched.items
    words = aligned_zeros(len(notes), panels.shape[1])
    _in_panels(words)[:] = panels
    if bias := sketched.sketcher.packing.bias:
        words.view(np.uint8)[:] -= bias
    return Sketches(words, notes, sums)


def _in_panels(rows: np.ndarray) -> np.ndarray:
    return rows.reshape(-1, panel_width(4), rows.shape[1]).transpose(0, 2, 1)


def _in_parts(fill: Callable[[slice], float], items: np.ndarray, run: Run) -> float:
    parts = [slice(part.start, part.stop) for part in cut(range(len(items)), 64 * panel_width(4))]
    return max(run.map(fill, parts, run.threads_for(items.size), 0))


def _in_item_rows(
    items: np.ndarray, sketcher: _Sketcher, embedding: Embedding, run: Run
) -> Sketched:
    made = sketcher.blank(len(items), FINE_LANES)

    def fill(part: slice) -> float:
        return sketcher.fill(embedding, items[part], Sketches(*(each[part] for each in made)))

    return Sketched(sketcher, made, _in_parts(fill, items, run))


def _in_item_panels(
    items: np.ndarray, sketcher: _Sketcher, embedding: Embedding, run: Run
) -> Sketched:
    width = panel_width(4)
    notes, sums = np.empty((2, len(items) + -len(items) % width), np.int32)
    words = aligned_empty(len(notes) * sketcher.words, notes.dtype)
    panels = words.reshape(-1, sketcher.words, width)

    def fill(part: slice) -> float:
        rows = items[part]
        made = sketcher.blank(len(rows) + -len(rows) % width)
        error = sketcher.fill(embedding, rows, made)
        if bias := sketcher.packing.bias:
            made.words.view(np.uint8)[:] += bias
        start, stop = part.start, part.start + len(made.notes)
        panels[start // width : stop // width] = _in_panels(made.words)
        notes[start:stop] = made.notes
        sums[start:stop] = made.sums
        return error

    return Sketched(sketcher, Sketches(panels, notes, sums), _in_parts(fill, items, run))


def _sketchers(
    left: np.ndarray,
    right: np.ndarray,
    embedding: Embedding,
    lift: Lift | None,
    formula: Formula,
    scan_cost: float,
    request: FilterRequest,
) -> tuple[_Sketcher | None, _Sketcher | None]:
    """The coarse one if there can be any, and a fine one if that lets many pairs through."""
    dimensions = right.shape[1]
    projecting = 1.2 * _SAMPLE * dimensions * MOST_COMPONENTS  # nanoseconds
    designing = 1e7 + 5e4 * dimensions
    projects = dimensions >= _PROJECTED_FROM and request.affords(projecting, scan_cost, sure=True)
    designs = projects or (
        dimensions >= _DESIGNED_FROM and request.affords(designing, scan_cost, sure=True)
    )

    def placed(rows: np.ndarray, centre: np.ndarray, scales: np.ndarray) -> np.ndarray:
        """The rows as the embedding places them, without any that are huge or undefined."""
        out = np.empty((len(rows) + 4, dimensions))
        kernel = row_kernel(embedding.summary, embedding.transform, lanes_for(dimensions))
        kernel(rows, centre, scales, len(rows), out)
        out = out[: len(rows)]
        return out[(np.abs(out) < 1e100).all(axis=1)]

    usual = placed(spaced_sample(right), np.zeros(dimensions), np.ones(dimensions))
    if not len(usual):
        return None, None
    centre, scales = central_point(usual), np.ones(dimensions) * embedding.scales
    sample = placed(
        spaced_sample(right, count=_SAMPLE if designs else _SMALL_SAMPLE), centre, scales
    )
    radius = _radius_of(sample)
    if radius < 1e-100:
        return None, None
    whole = _Sketcher.of(centre, scales, radius, Design(np.empty((0, dimensions), np.float32)))
    room = _SHARE_OF_THE_ITEMS * right[0].nbytes if request.kept_filters else inf
    if not designs:
        fits = right.itemsize > 2 or room == inf
        return (whole if fits else None), None
    queries = placed(spaced_sample(left, phase=0.003, count=_SAMPLED_QUERIES), centre, scales)
    queries, sample = _in_unit_ball(queries, radius), _in_unit_ball(sample, radius)
    if lift:  # each query then has a reach of its own
        heights = lift.squared_heights(squared_lengths(sample * radius + centre))
        lifts, reach = heights.clip(0) / radius**2, inf
    else:
        lifts, reach = np.zeros(1), reach_of(embedding.floor, formula.constants, radius, request)
    with one_blas_thread():
        design = best_design(queries, sample, lifts, reach, projects, room, request)
    if design is None:
        return None, None
    coarse = _Sketcher.of(centre, scales, radius, design)
    is_refined = design.is_rough and 4 * (coarse.words + whole.words) <= room
    return coarse, whole if is_refined else None


def _radius_of(sample: np.ndarray) -> float:
    """Of a ball that holds most rows. A few outliers do not enlarge it."""
    if not len(sample):
        return 0.0
    lengths = np.sort(np.linalg.norm(sample, axis=1))
    ninth_decile = lengths[len(lengths) * 9 // 10]
    return 1.25 * float(min(lengths[-1], 2 * ninth_decile))


def _in_unit_ball(rows: np.ndarray, radius: float) -> np.ndarray:
    """The rows within the radius, divided by it."""
    return (rows[np.linalg.norm(rows, axis=1) <= radius] / radius).astype(np.float32)
