"""Makes the sketches of dense vectors. `sketch_loops` says what they are."""

from collections.abc import Callable
from math import inf, prod
from typing import NamedTuple

import numpy as np

from howfar.runtime.blas import one_blas_thread
from howfar.runtime.threads import Run, cut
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
from howfar.shapes.dense.plan import FLOATS, rounding_bound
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
_SAMPLE, _SAMPLED_QUERIES = 2048, 48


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
        size, in_a_word = kept or len(centre), packing_of(design.in_bytes).in_a_word
        space = Space(centre, scales / radius, _in_panels(design.basis).ravel(), zoom, steps)
        # A product is off by the rounding bound times the item's length. The lost length is a tenth
        # of that length or more, which makes its error up to 11 times the projection's. Moving into
        # the ball doubles the sum at most.
        error = steps * rounding_bound(len(centre), FLOATS[0]) * (24 * kept**0.5 + 2)
        words = -(-size // in_a_word)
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
        kernel = sketch_kernel(*embedding[:2], lanes_for(items.shape[1]), self.packing)
        rows = np.empty((ROWS + 4, items.shape[1]), np.float32)
        projected = np.empty((ROWS, self.kept), np.float32)
        return self.error + kernel(items, self.space, rows, projected, out)


class Sketched(NamedTuple):
    sketcher: _Sketcher
    items: Sketches
    error: float

    def level(self, embedding: Embedding, queries: np.ndarray, lanes: int = 1) -> Level:
        count = len(queries)
        own = self.sketcher.blank(count + -count % ROWS if count > 1 else 1, lanes)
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
    sample, lift = right if request.kept_filters else left, None
    if embedding.is_lifted:
        if (lift := Lift.of(squares := squared_lengths(right))) is None:
            return None
        sample = lift.queries(spaced_sample(sample, count=_SAMPLE))[0]
    coarse, fine = _sketchers(sample, right, embedding, lift, formula, scan_cost, request)
    if coarse is None:
        return None
    levels = (
        _in_item_panels(right, coarse, embedding, request.run),
        fine and _in_item_rows(right, fine, embedding, request.run),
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
    panels = aligned_empty(len(notes) * sketcher.words, notes.dtype).reshape(
        -1, sketcher.words, width
    )

    def fill(part: slice) -> float:
        rows = items[part]
        made = sketcher.blank(len(rows) + -len(rows) % width)
        error = sketcher.fill(embedding, rows, made)
        if bias := sketcher.packing.bias:
            made.words.view(np.uint8)[:] += bias
        panels[part.start // width :][: len(made.notes) // width] = _in_panels(made.words)
        notes[part.start :][: len(made.notes)] = made.notes
        sums[part.start :][: len(made.notes)] = made.sums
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
    projects = dimensions >= 48 and request.affords(
        1.2 * _SAMPLE * dimensions * MOST_COMPONENTS, scan_cost, sure=True
    )
    explores = projects or (
        dimensions >= 24 and request.affords(1e7 + 5e4 * dimensions, scan_cost, sure=True)
    )

    def placed(rows: np.ndarray, centre: np.ndarray, scales: np.ndarray) -> np.ndarray:
        out = np.empty((len(rows) + 4, dimensions))
        row_kernel(*embedding[:2], lanes_for(dimensions))(rows, centre, scales, len(rows), out)
        return out[: len(rows)][(np.abs(out[: len(rows)]) < 1e100).all(axis=1)]

    sample = spaced_sample(right, count=_SAMPLE if explores else 128)
    if not len(usual := placed(spaced_sample(right), np.zeros(dimensions), np.ones(dimensions))):
        return None, None
    frame = central_point(usual), np.ones(dimensions) * embedding.scales
    sample = placed(sample, *frame)
    lengths = np.sort(np.linalg.norm(sample, axis=1))
    radius = (
        float(min(lengths[-1], 2 * lengths[len(lengths) * 9 // 10])) * 1.25 if len(lengths) else 0
    )
    if radius < 1e-100:
        return None, None
    whole = _Sketcher.of(*frame, radius, Design(np.empty((0, dimensions), np.float32)))
    # An index keeps its sketches, so they should take less room than its items.
    room = _SHARE_OF_THE_ITEMS * right[0].nbytes if request.kept_filters else inf
    if not explores:
        return whole if right.itemsize > 2 or room == inf else None, None
    queries, sample = (
        (side[np.linalg.norm(side, axis=1) <= radius] / radius).astype(np.float32)
        for side in (placed(spaced_sample(left, 0.003, _SAMPLED_QUERIES), *frame), sample)
    )
    if lift:  # each query then has a reach of its own
        heights = lift.squared_heights(squared_lengths(sample * radius + frame[0]))
        lifts, reach = heights.clip(0) / radius**2, inf
    else:
        lifts, reach = np.zeros(1), reach_of(embedding.floor, formula.constants, radius, request)
    with one_blas_thread():
        design = best_design(queries, sample, lifts, reach, projects, room, request)
    if design is None:
        return None, None
    coarse = _Sketcher.of(*frame, radius, design)
    is_refined = design.is_rough and 4 * (coarse.words + whole.words) <= room
    return coarse, whole if is_refined else None
