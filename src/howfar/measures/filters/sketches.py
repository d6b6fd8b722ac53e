"""The filter of dense vectors whose score follows from a Euclidean distance."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

import numpy as np

from howfar.kernels.filters.sketches import (
    FINE_LANES,
    RADIUS,
    Job,
    Level,
    Progress,
    Sketches,
    Space,
    search_kernel,
    sketch_kernel,
)
from howfar.kernels.folds import lanes_for
from howfar.kernels.simd import Function
from howfar.kernels.sink import Sink
from howfar.kernels.tiles import ROWS, panel_width, row_kernel
from howfar.measures.filters.components import MOST_COMPONENTS, best_basis, reach_of
from howfar.measures.filters.demand import Demand, Filter
from howfar.measures.shapes.formula import Embedding, Formula
from howfar.measures.shapes.plan import FLOATS, aligned_empty, rounding_bound, spaced_sample
from howfar.runtime.threads import cut

_MOST_DIMENSIONS = 2**15
_DEFERRED = 1023
_SAMPLE, _SAMPLED_QUERIES = 2048, 48


class _Sketcher(NamedTuple):
    embedding: Embedding
    space: Space
    kept: int
    """The coordinates of a projected sketch, or 0 if there is no projection."""
    radius: float

    @property
    def pairs(self) -> int:
        return ((self.kept or len(self.space.centre)) + 1) // 2

    @property
    def error(self) -> float:
        """How far a sketch may be from where exact arithmetic would put it.

        A product is off by the rounding bound times the item's length. The lost length is a tenth
        of that length or more, which makes its error up to 11 times the projection's. Moving into
        the ball doubles the sum at most.
        """
        product = rounding_bound(len(self.space.centre), FLOATS[0])
        return 0.51 * (2 * self.pairs) ** 0.5 + RADIUS * product * (24 * self.kept**0.5 + 1)

    def whole(self) -> "_Sketcher":
        return self._replace(kept=0)

    def blank(self, count: int, lanes: int = 1) -> Sketches:
        pairs = np.zeros((count, self.pairs + -self.pairs % lanes), np.int32)
        return Sketches(pairs, np.zeros(count, np.int32))

    def __call__(self, items: np.ndarray, out: Sketches) -> Sketches:
        rows = np.empty((ROWS + 4, items.shape[1]), np.float32)
        kernel = sketch_kernel(*self.embedding[:2], lanes_for(items.shape[1]))
        kernel(items, self.space, rows, np.empty((ROWS, self.kept), np.float32), out)
        return out


def by_sketches(
    left: np.ndarray,
    right: np.ndarray,
    formula: Formula,
    pair: Function,
    rival: float,
    demand: Demand,
) -> Iterator[Filter]:
    (rows, columns), dimensions = demand.shape, right.shape[1]
    building = 5e5 + (rows + columns) * (30 + 1.5 * dimensions)
    if (
        dimensions > _MOST_DIMENSIONS
        or columns >= 2**31
        or not demand.affords(2 * building, rival, sure=True)
    ):
        return
    embedding = formula.embedding(dimensions, demand.sign < 0)
    if embedding is None:
        return

    def build() -> tuple[_Sketcher, Sketches, Sketches] | None:
        sketcher = _sketcher(
            right if demand.memo else left, right, embedding, formula, rival, demand
        )
        return sketcher and (sketcher, *_of_items(right, sketcher, demand))

    if (built := demand.keep("sketches", build)) is None:
        return
    (sketcher, coarse, fine), kernel = built, search_kernel(pair, embedding.floor)
    whole, unit = sketcher.whole(), sketcher.radius / RADIUS

    def find(part: range, sink: Sink) -> None:
        rows, heaps = left[part.start : part.stop], sink.best_keys.shape
        queries = sketcher(rows, sketcher.blank(len(rows) + -len(rows) % ROWS))
        exact = whole(rows, whole.blank(len(rows), FINE_LANES)) if sketcher.kept else queries
        levels = Level(queries, coarse, 2 * sketcher.error), Level(exact, fine, 2 * whole.error)
        ceilings = np.full(len(queries.notes), 2**31 - 1, np.int32)
        ceilings[len(part) :] = -(2**31)
        deferred = np.empty((len(part), 2 + 2 * _DEFERRED), np.int32)
        deferred[:, 0] = 0
        progress = Progress(ceilings, np.full(heaps, inf), np.zeros(heaps, np.int64), deferred)
        job = Job(*levels, left, right, formula.weights, formula.constants, unit, formula.rounding)
        kernel(job, progress, np.empty((ROWS, panel_width(4)), np.int32), sink)

    yield Filter(find, rival)


def _in_panels(rows: np.ndarray) -> np.ndarray:
    return rows.reshape(-1, panel_width(4), rows.shape[1]).transpose(0, 2, 1)


def _of_items(items: np.ndarray, sketcher: _Sketcher, demand: Demand) -> tuple[Sketches, Sketches]:
    """The coarse sketches in panels, and any fine ones."""
    width = panel_width(4)
    count = len(items) + -len(items) % width
    panels = aligned_empty(count * sketcher.pairs, np.dtype(np.int32)).reshape(
        -1, sketcher.pairs, width
    )
    notes = np.empty(count, np.int32)
    whole = sketcher.whole()
    fine = (
        whole.blank(len(items), FINE_LANES)
        if sketcher.kept
        else Sketches(np.empty((0, 0), np.int32), notes[:0])
    )

    def fill(part: range) -> None:
        rows = items[part.start : part.stop]
        if sketcher.kept:
            whole(rows, Sketches(fine.pairs[part.start :], fine.notes[part.start :]))
        made = sketcher(rows, sketcher.blank(len(part)))
        panels[part.start // width : part.stop // width] = _in_panels(made.pairs)
        notes[part.start : part.stop] = made.notes

    run = demand.run
    run.map(fill, cut(range(count), 64 * width), run.threads_for(items.size), 0)
    return Sketches(panels, notes), fine


def _sketcher(
    left: np.ndarray,
    right: np.ndarray,
    embedding: Embedding,
    formula: Formula,
    rival: float,
    demand: Demand,
) -> _Sketcher | None:
    dimensions = right.shape[1]
    explores = dimensions >= 48 and demand.affords(
        1.2 * _SAMPLE * dimensions * MOST_COMPONENTS, rival, sure=True
    )
    sample = spaced_sample(right, count=_SAMPLE if explores else 128)
    centre, scales = embedding.centre(sample), np.ones(dimensions) * embedding.scales

    def placed(rows: np.ndarray) -> np.ndarray:
        out = np.empty((len(rows) + 4, dimensions))
        row_kernel(*embedding[:2], lanes_for(dimensions))(rows, centre, scales, len(rows), out)
        return out[: len(rows)][(np.abs(out[: len(rows)]) < 1e100).all(axis=1)]

    sample = placed(sample)
    lengths = np.sort(np.linalg.norm(sample, axis=1))
    radius = (
        float(min(lengths[-1], 2 * lengths[len(lengths) * 9 // 10])) * 1.25 if len(lengths) else 0
    )
    if radius < 1e-100:
        return None
    basis = np.empty((0, dimensions), np.float32)
    if explores:
        queries = placed(spaced_sample(left, 0.003, _SAMPLED_QUERIES))
        queries, sample = (
            (side[np.linalg.norm(side, axis=1) <= radius] / radius).astype(np.float32)
            for side in (queries, sample)
        )
        reach = reach_of(embedding.floor, formula.constants, radius, demand)
        basis = best_basis(queries, sample, reach, demand)
    projection = _in_panels(basis).ravel()
    return _Sketcher(embedding, Space(centre, scales / radius, projection), len(basis), radius)
