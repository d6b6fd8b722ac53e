"""Users' own formulas on vectors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from math import inf, nan
from typing import Any, Literal

import numpy as np

from howfar.measures import symmetry
from howfar.measures.expressions import Expression
from howfar.measures.vector import VectorMetric
from howfar.runtime.locks import cached_property
from howfar.shapes.dense.fold_loops import MAX, SHORT, SUM, Combiner, row_fold
from howfar.shapes.dense.formula import DenseJob, Formula
from howfar.shapes.dense.plan import FLOATS, Plan
from howfar.shapes.scorer import Context, similarity_at
from howfar.simd.expressions import Node, compiled, without_constants
from howfar.simd.primitives import Array, Function, Lanes, splat, where

_COMBINERS = {"sum": SUM, "max": MAX._replace(combine_numbers=MAX.combine)}


class Fold(VectorMetric):
    """d = `finish` of the sum, or the largest, of `term(x, y)` over the columns

    Both are compiled, with the values that their variables have now. They may use arithmetic,
    comparisons, `if`, `where`, `abs`, `min`, `max`, and `sqrt`, `log`, `exp` and the like from
    NumPy or `math`. The largest term is taken to be at least 0. It counts as symmetric where the
    term's form proves that, unless `is_symmetric` says.

    >>> import howfar as hf
    >>> hf.Fold(lambda x, y: abs(x - y) ** 3).distance([0, 0], [1, 2])
    9.0
    """

    term: Callable[[Any, Any], Any]
    combine: Literal["sum", "max"] = "sum"
    finish: Callable[[Any], Any] | None = None
    is_symmetric: bool | None = None

    name = "fold"

    def __post_init__(self) -> None:
        if self.combine not in _COMBINERS:
            raise ValueError(f"combine must be 'sum' or 'max', not {self.combine!r}")
        self._set(term=Expression.of(self.term, "term", "x", "y"))
        if self.finish is not None:
            self._set(finish=Expression.of(self.finish, "finish", "total"))

    @cached_property
    def symmetric(self) -> bool:
        if self.is_symmetric is not None:
            return bool(self.is_symmetric)
        return symmetry.is_symmetric(Expression.of(self.term, "term").node)

    @property
    def best_similarity(self) -> float:
        return inf

    @property
    def needs_dense(self) -> bool:
        return self.term(0.0, 0.0) != 0

    def formula(self, dimensions: int) -> Formula:
        term = Expression.of(self.term, "term").node
        finish = Expression.of(self.finish, "finish").node if self.finish else "total"
        constants: list[float] = []
        term, finish = without_constants(term, constants), without_constants(finish, constants)
        return AsWritten(term, _COMBINERS[self.combine], finish, constants=np.array(constants))


@dataclass(frozen=True, eq=False)
class AsWritten(Formula):
    """Nothing bounds its rounding, so the scorer adds in the tiles' order and the two agree."""

    term: Node
    combiner: Combiner
    finish: Node

    def pair(self, dimensions: int, similarity: bool) -> Function:
        return _parts(self.term, self.combiner, self.finish, similarity)[0]

    def cost(self, dimensions: int) -> float:
        return 3 + 1.5 * dimensions

    def plans_as_given(self, job: DenseJob) -> Iterator[Plan]:
        _, term, finish = _parts(self.term, self.combiner, self.finish, job.similarity)
        yield Plan(
            left=job.left,
            right=job.right,
            dtype=FLOATS[1],
            term=term,
            combiner=self.combiner,
            note_term=_nan_if_undefined,
            finish=finish,
            constants=self.constants,
            error_bound=None,
        )


def _nan_if_undefined(x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Lanes:
    return where(y == y, splat(0.0, y), nan)


@cache
def _parts(
    term_node: Node, combiner: Combiner, finish_node: Node, similarity: bool
) -> tuple[Function, ...]:
    """The scorer, and the tiles' term and finish."""
    of_pair, of_total = compiled(term_node), compiled(finish_node)

    def term(x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Lanes:
        return of_pair(x, y, constants)

    def finish(total: Lanes, row_note: Lanes, column_note: Lanes, constants: Array) -> Any:
        distance = of_total(total, total, constants) + (row_note + column_note)
        # Below 0 the similarity goes on rising, where 1 / (1 + d) would have a pole.
        alike = where(distance < 0.0, 1.0 - distance, similarity_at(distance))
        return alike if similarity else distance, total == total

    fold, note = row_fold(term, 1, combiner), row_fold(_nan_if_undefined, SHORT)

    def pair(a: Array, b: Array, context: Context) -> float:
        total = fold(a, b, context.weights, context.constants)
        return finish(total, note(a, a, a, 0), note(b, b, b, 0), context.constants)[0]

    return pair, term, finish
