"""A formula of sets on dense rows, whose numbers are zero or a column's whole weight."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from howfar.search.comparison import DOUBLE
from howfar.shapes.dense.expansion import itself, lesser
from howfar.shapes.dense.fold_loops import SUM, lanes_for, row_fold
from howfar.shapes.dense.formula import DenseJob, Formula
from howfar.shapes.dense.plan import Plan
from howfar.shapes.scorer import Context
from howfar.simd.primitives import Array, Function, Lanes, lesser_size


@dataclass(frozen=True, eq=False)
class Counts(Formula):
    score: Function

    def pair(self, dimensions: int, similarity: bool) -> Function:
        return _pair(self.score, lanes_for(dimensions))

    def plans_as_given(self, job: DenseJob) -> Iterator[Plan]:
        yield Plan(
            left=job.left,
            right=job.right,
            dtype=DOUBLE,
            term=lesser,
            note_term=itself,
            finish=_tile_finish(self.score),
            constants=self.constants,
            error_bound=None,
        )


@cache
def _pair(score: Function, lanes: int) -> Function:
    counts = row_fold(lambda x, y, weight, constants: (lesser_size(x, y), x, y), lanes, SUM, 3)

    def pair(a: Array, b: Array, context: Context) -> float:
        ab, aa, bb = counts(a, b, context.weights, context.constants)
        return score(ab, aa, bb, context.constants)

    return pair


@cache
def _tile_finish(score: Function) -> Function:
    def finish(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
        return score(ab, aa, bb, constants), ab == ab

    return finish
