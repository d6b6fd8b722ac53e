"""Users' own formulas on vectors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from math import nan
from typing import Any, Literal

import numpy as np

from howfar.kernels.expressions import Node, compiled
from howfar.kernels.folds import MAX, SHORT, SUM, Combiner, row_fold
from howfar.kernels.simd import Array, Function, Lanes, splat, where
from howfar.measures import norms
from howfar.measures.expressions import Expression
from howfar.measures.shapes.formula import Formula, Job
from howfar.measures.shapes.plan import FLOATS, Plan
from howfar.measures.vector import VectorMetric
from howfar.runtime.locks import cached_property

_COMBINERS = {"sum": SUM, "max": MAX._replace(combine_numbers=MAX.combine)}
_GAP = "subtract", "x", "y"
_SQUARES = ("square", _GAP), ("power", _GAP, 2.0), ("multiply", _GAP, _GAP)
_ROOTS = ("sqrt", "total"), ("power", "total", 0.5)
# Formulas whose rounding is understood, so that they may have float32 tiles and filters.
_KNOWN: dict[tuple[Node, str, Node], VectorMetric] = {
    (("absolute", _GAP), "sum", "total"): norms.Manhattan(),
    (("absolute", _GAP), "max", "total"): norms.Chebyshev(),
    **{(square, "sum", "total"): norms.SqEuclidean() for square in _SQUARES},
    **{(square, "sum", root): norms.Euclidean() for square in _SQUARES for root in _ROOTS},
}


class Fold(VectorMetric):
    """d = `finish` of the sum, or the largest, of `term(x, y)` over the columns

    Both are compiled, with the values that their variables have now. They may use arithmetic,
    comparisons, `if`, `where`, `abs`, `min`, `max`, and `sqrt`, `log`, `exp` and the like from
    NumPy or `math`. The largest term is taken to be at least 0.
    """

    term: Callable[[Any, Any], Any]
    combine: Literal["sum", "max"] = "sum"
    finish: Callable[[Any], Any] | None = None

    name = "fold"

    def __post_init__(self) -> None:
        if self.combine not in _COMBINERS:
            raise ValueError(f"combine must be 'sum' or 'max', not {self.combine!r}")
        self._set(term=Expression.of(self.term, "term", "x", "y"))
        if self.finish is not None:
            self._set(finish=Expression.of(self.finish, "finish", "total"))

    @cached_property
    def _terms(self) -> np.ndarray:
        """On pairs of plain numbers, and of numbers around the term's own constants."""
        sizes = np.array([0, 0.3, 1, 7, 1e3, *Expression.of(self.term, "term").constants()])
        with np.errstate(invalid="ignore"):
            probes = np.outer(sizes, [-2.1, -1, 0.4, 1, 2.1]).ravel()
        return np.broadcast_to(self.term(probes[:, None], probes), (len(probes),) * 2)

    @property
    def symmetric(self) -> bool:
        finite = np.isfinite(self._terms) & np.isfinite(self._terms.T)
        return np.allclose(self._terms[finite], self._terms.T[finite], rtol=1e-9, atol=0)

    @property
    def zero_for_equal_items(self) -> bool:
        return not (
            np.nan_to_num(self._terms.diagonal()).any() or (self.finish and self.finish(0.0))
        )

    @property
    def needs_dense(self) -> bool:
        return self.term(0.0, 0.0) != 0

    def formula(self, dimensions: int) -> Formula:
        term = Expression.of(self.term, "term").node
        finish = Expression.of(self.finish, "finish").node if self.finish else "total"
        if known := _KNOWN.get((term, self.combine, finish)):
            return known.formula(dimensions)
        return AsWritten(term, _COMBINERS[self.combine], finish)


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

    def plans_as_given(self, job: Job) -> Iterator[Plan]:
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
            slack=None,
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
        return of_pair(x, y)

    def finish(total: Lanes, row_note: Lanes, column_note: Lanes, constants: Array) -> Any:
        distance = of_total(total, total) + (row_note + column_note)
        return 1.0 / (1.0 + distance) if similarity else distance, total == total

    fold, note = row_fold(term, 1, combiner), row_fold(_nan_if_undefined, SHORT)

    def pair(a: Array, b: Array, weights: Array, constants: Array) -> float:
        return finish(
            fold(a, b, weights, constants), note(a, a, a, 0), note(b, b, b, 0), constants
        )[0]

    return pair, term, finish
