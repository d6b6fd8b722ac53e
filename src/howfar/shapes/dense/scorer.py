"""The loops on dense vectors that need no setting up, and which of them suits a job."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from howfar.runtime.threads import Run
from howfar.search.comparison import DOUBLE, SINGLE, ErrorBound
from howfar.shapes.dense import unpacked_loops
from howfar.shapes.dense.formula import DenseJob, Formula
from howfar.shapes.dense.plan import Plan
from howfar.shapes.dense.scorer_loops import all_pairs
from howfar.shapes.scorer import Context
from howfar.simd.lengths import known_length
from howfar.simd.primitives import Function

EXACT = 0.0
"""The tolerance that only the scorer meets."""

_ROUGH_FROM = 48  # dimensions


class Loop(NamedTuple):
    write: Callable[..., int]
    """Of `(left, right, context, out, corner)`. Gives 0 unless a NaN needs a rescore."""
    context: Context
    error_bound: ErrorBound | None


class Loops:
    """For vectors of one length and given types, within a tolerance."""

    def __init__(self, formula: Formula, job: DenseJob) -> None:
        dimensions = job.dimensions
        context = Context(formula.constants, formula.weights)
        self._pair_cost = cost = formula.cost(dimensions)
        pair: Function | None = formula.pair(dimensions, job.similarity)
        self._by_pairs = Loop(all_pairs(pair, known_length(dimensions)), context, None)
        self._across: Loop | None = None
        plan = next(formula.plans_as_given(job), None) if job.tolerance else None
        if plan is None:
            return
        rough = plan.dtype == SINGLE and dimensions >= _ROUGH_FROM
        if rough and (pair := formula.rough_pair(job.similarity)):
            self._by_pairs = Loop(all_pairs(pair, 0, approximate=True), context, plan.error_bound)
            self._pair_cost = cost * 0.4 + 4
        if dimensions <= unpacked_loops.MOST_DIMENSIONS:
            self._across, self._down = _unpacked(plan, down=False), _unpacked(plan, down=True)
            self._width = unpacked_loops.unpacked_width(plan.dtype.itemsize)
            self._lane_cost = 0.3 + dimensions * 1.3 / self._width
            self._transpose_cost = 0.3 + 0.03 * dimensions * plan.dtype.itemsize

    def quickest(self, rows: int, columns: int) -> tuple[Loop, float]:
        """With roughly its nanoseconds."""
        loop, time = self._by_pairs, rows * columns * self._pair_cost
        if self._across is None:
            return loop, time
        if columns >= rows or columns >= self._width:
            other = self._across
            other_time = rows * (columns + -columns % self._width) * self._lane_cost
        else:
            other = self._down
            other_time = columns * (rows + -rows % self._width) * (self._lane_cost + 0.5)
        other_time += (rows + columns) * self._transpose_cost
        return (other, other_time) if other_time < time else (loop, time)


def _unpacked(plan: Plan, down: bool) -> Loop:
    kernel = unpacked_loops.unpacked_kernel(
        plan.term,
        plan.combiner,
        bool(plan.weights.size),
        plan.finish,
        plan.second_term,
        plan.note_term,
        plan.note_finish,
        plan.dtype,
        down,
    )
    write = (lambda left, right, *rest: kernel(right, left, *rest)) if down else kernel
    return Loop(write, Context(plan.constants, plan.weights), plan.error_bound)


class Scorer:
    """A formula on vectors of one length, as distances or as similarities."""

    def __init__(self, formula: Formula, dimensions: int, similarity: bool) -> None:
        self.formula, self.dimensions, self.similarity = formula, dimensions, similarity
        self.pair, self.cost = formula.pair(dimensions, similarity), formula.cost(dimensions)
        self.context = Context(formula.constants, formula.weights)
        self._loops: dict[tuple[int, float], Loops] = {}

    def quickest_loop(
        self, shape: tuple[int, int], itemsize: int, tolerance: float
    ) -> tuple[Loop, float]:
        """The `itemsize` is that of the side with the wider type."""
        single = itemsize < 8
        key = single, tolerance
        if (loops := self._loops.get(key)) is None:
            like = np.empty((0, self.dimensions), SINGLE if single else DOUBLE)
            job = DenseJob(like, like, self.similarity, tolerance, Run())
            loops = self._loops[key] = Loops(self.formula, job)
        return loops.quickest(*shape)
