"""A formula of sets on dense rows, whose numbers are zero or a column's whole weight."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from howfar.shapes.dense.expansion import itself, lesser
from howfar.shapes.dense.fold_loops import SUM, lanes_for, row_fold
from howfar.shapes.dense.formula import DenseJob, Formula
from howfar.shapes.dense.plan import FLOATS, Plan
from howfar.shapes.scorer import Context
from howfar.simd.primitives import Array, Function, Lanes, lesser_size


@dataclass(frozen=True, eq=False)
class Counts(Formula):
    score: Function

    def pair(self, dimensions: int, similarity: bool) -> Function:
        return _parts(self.score, lanes_for(dimensions))[0]

    def plans_as_given(self, job: DenseJob) -> Iterator[Plan]:
        finish = _parts(self.score, lanes_for(job.dimensions))[1]
        yield Plan(
            left=job.left,
            right=job.right,
            dtype=FLOATS[1],
            term=lesser,
            note_term=itself,
            finish=finish,
            constants=self.constants,
            error_bound=None,
        )


@cache
def _parts(score: Function, lanes: int) -> tuple[Function, Function]:
    counts = row_fold(lambda x, y, weight, constants: (lesser_size(x, y), x, y), lanes, SUM, 3)

    def pair(a: Array, b: Array, context: Context) -> float:
        ab, aa, bb = counts(a, b, context.weights, context.constants)
        return score(ab, aa, bb, context.constants)

    def finish(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
        return score(ab, aa, bb, constants), ab == ab

    return pair, finish
