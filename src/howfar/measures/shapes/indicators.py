"""A formula of sets on dense rows, whose numbers are zero or a column's whole weight."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from howfar.kernels.folds import SUM, lanes_for, row_fold
from howfar.kernels.simd import Array, Function, Lanes, lesser_size
from howfar.measures.shapes.expansion import itself, lesser
from howfar.measures.shapes.formula import Formula, Job
from howfar.measures.shapes.plan import FLOATS, Plan


@dataclass(frozen=True, eq=False)
class Counts(Formula):
    score: Function

    def pair(self, dimensions: int, similarity: bool) -> Function:
        return _parts(self.score, lanes_for(dimensions))[0]

    def plans_as_given(self, job: Job) -> Iterator[Plan]:
        finish = _parts(self.score, lanes_for(job.dimensions))[1]
        yield Plan(
            left=job.left,
            right=job.right,
            dtype=FLOATS[1],
            term=lesser,
            note_term=itself,
            finish=finish,
            constants=self.constants,
            slack=None,
        )


@cache
def _parts(score: Function, lanes: int) -> tuple[Function, Function]:
    counts = row_fold(lambda x, y, weight, constants: (lesser_size(x, y), x, y), lanes, SUM, 3)

    def pair(a: Array, b: Array, weights: Array, constants: Array) -> float:
        ab, aa, bb = counts(a, b, weights, constants)
        return score(ab, aa, bb, constants)

    def finish(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
        return score(ab, aa, bb, constants), ab == ab

    return pair, finish
