"""The base of metrics on vectors, which supply only a formula."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import field
from typing import Any, Self

import numpy as np

from howfar.compiler import kernel_of
from howfar.items.arrays import is_half
from howfar.items.bits import BitRows, as_bits, is_bits
from howfar.items.sparse import SparseRows, as_sparse, densified, is_sparse
from howfar.items.vectors import (
    READABLE,
    Vectors,
    as_vector,
    as_vectors,
    by_label,
    require_same_length,
)
from howfar.measures.base import Metric, Prepared
from howfar.runtime.locks import cached_property
from howfar.runtime.threads import Run
from howfar.search.comparison import ACCURACY, DOUBLE, SINGLE, Comparison
from howfar.search.few_queries import FewQueries
from howfar.search.planner import OneCall, PlainJob
from howfar.search.query import Query
from howfar.shapes.calls import Calls
from howfar.shapes.dense.comparison import DenseComparison
from howfar.shapes.dense.formula import Formula
from howfar.shapes.dense.scorer import EXACT, Scorer
from howfar.shapes.dense.sketches import ByKeptSketches
from howfar.shapes.direct import Direct

_LONGEST_WITH_THE_GIL = 200_000  # nanoseconds
_SMALL_TABLE = 2000  # numbers: so few that transforming them in vain costs little


class Transformed(Vectors):
    """Rows as a formula gets them."""


class VectorMetric(Metric):
    compares = "vectors"

    _columns: tuple[Any, ...] | None = field(default=None, init=False)
    """The column names of the frame that the metric was fitted on."""

    @abstractmethod
    def formula(self, dimensions: int) -> Formula:
        """The metric's definition for vectors of this length."""

    def similarity_formula(self, dimensions: int) -> Formula:
        return self.formula(dimensions)

    def transform(self, rows: np.ndarray) -> np.ndarray:
        """What the formula gets of these rows."""
        return rows

    def arranged(self, names: Sequence[Any]) -> list[Any] | None:
        """These columns in the order that the formula needs, if their names show it."""
        return None

    @cached_property
    def needs_dense(self) -> bool:
        """Whether a column of two zeros counts, so that sparse rows must be filled in."""
        return self._transforms

    @property
    def _transforms(self) -> bool:
        return type(self).transform is not VectorMetric.transform

    def fit_rows(self, rows: np.ndarray) -> Self:
        """A new metric with the statistics of these rows, if it has any."""
        return self

    def fit_sparse(self, rows: SparseRows) -> Self:
        return self

    def fit(self, data: Any) -> Self:
        if is_bits(data):
            return self
        if is_sparse(data):
            (rows,) = as_sparse([data])
            fitted, columns = self.fit_sparse(rows), rows.names
        else:
            vectors = as_vectors(data)
            fitted, columns = self.fit_rows(vectors.rows), vectors.columns
        if fitted is not self:
            fitted._set(_columns=columns)
        return fitted

    def _compare(self, given: list[Any], similarity: bool) -> Comparison:
        if type(given[0]) is not np.ndarray or type(given[-1]) is not np.ndarray:
            if any(map(is_bits, given)):
                return self._compare_bits(as_bits(given), similarity)
            if any(map(is_sparse, given)) and self.needs_dense:
                given = densified(given)
            elif any(map(is_sparse, given)):
                return self._compare_sparse(as_sparse(given, self._columns), similarity)
        first, second = self._pack(given)
        comparison: Comparison
        if len(first.rows) and len(second.rows):
            dimensions = first.rows.shape[1]
            require_same_length(dimensions, second.rows.shape[1])
            fitted = self.fit_rows(second.rows) if self.needs_fit else self
            comparison = fitted.compare_rows(first.rows, second.rows, similarity)
        else:
            comparison = Calls(self, range(len(first.rows)), range(len(second.rows)))
        comparison.single = first.single and second.single
        return comparison

    def one_call(self, job: PlainJob) -> OneCall | None:
        if job.arrays is None or self.needs_fit:
            return None
        left, right, x, y = job.arrays
        alike = len(left) == len(right) == 2 and left[1] == right[1] and all(left + right)
        if not (alike and {x, y} <= READABLE):
            return None
        shape = left[0], right[0]
        dimensions = left[1]
        transforms = self.needs_dense
        dtype = job.dtype
        if dtype is None:
            dtype = SINGLE if x == y == SINGLE else DOUBLE
        if transforms:
            if max(shape) * dimensions >= _SMALL_TABLE:
                return None
            a, b = (self.transform(np.ones((1, dimensions), kind)) for kind in (x, y))
            dimensions, x, y = a.shape[1], a.dtype, b.dtype
        scorer = self._scorer(dimensions, job.similarity)
        tolerance = ACCURACY[dtype] if job.wanted == "matrix" else EXACT
        (write, context, _), cost = scorer.quickest_loop(
            shape, max(x.itemsize, y.itemsize), tolerance
        )

        def call(left: np.ndarray, right: np.ndarray, run: Run, query: Query) -> np.ndarray | None:
            a, b = np.ascontiguousarray(left), np.ascontiguousarray(right)
            out = np.empty(shape, dtype)
            if transforms:
                b = self.transform(b)
                a = b if left is right else self.transform(a)
            if not write(a, b, context, out, 0):
                return out
            # Some pairs were beyond the quick loop's accuracy. A search's loop is exact.
            by_the_scorer = self.picks("search", job.similarity, dtype, job.arrays)
            return by_the_scorer(left, right, run, query) if by_the_scorer else None

        return OneCall(call, cost, scorer.formula.tile_cost(*shape, dimensions))

    def as_batch(self, items: Any, earlier: Any) -> Any:
        if is_bits(items) or is_sparse(items):
            return super().as_batch(items, earlier)
        vectors = as_vectors(items, keep_halves=True)
        return vectors if vectors.columns else vectors.rows

    def _pack_once(self, items: Any) -> Transformed | BitRows | None:
        if is_sparse(items):
            return None
        if is_bits(items):
            return as_bits([items])[0]
        return self._packed(items, self._columns, keep_halves=not self._transforms)

    def few_queries(
        self, prepared: Prepared, dtype: np.dtype, shape: tuple[int, ...], similarity: bool
    ) -> list[FewQueries]:
        from howfar.shapes.dense.rows import by_rows

        packed, filters = prepared
        is_plain = type(packed) is Transformed and not self._transforms
        is_readable = dtype in READABLE or is_half(dtype)
        if not (is_plain and is_readable and shape == packed.rows.shape[1:]):
            return []
        scorer = self._scorer(shape[0], similarity)
        ways = [by_rows(packed.rows, dtype, scorer)]
        if embedding := scorer.formula.embedding(shape[0], similarity):
            ways.append(ByKeptSketches(packed.rows, scorer, embedding, filters))
        return [way for way in ways if way]

    def _compare_packed(self, queries: Any, packed: Any, similarity: bool) -> Comparison | None:
        if type(packed) is Transformed and (is_bits(queries) or is_sparse(queries)):
            return None
        return self._compare([queries, packed], similarity)

    def _pack(self, given: list[Any]) -> tuple[Vectors, Vectors]:
        # The items' columns set the order, so that no query changes a sum's rounding.
        second = self._packed(given[-1], self._columns)
        if len(given) == 1:
            return second, second
        return self._packed(given[0], self._columns or second.columns), second

    def _packed(
        self, data: Any, columns: tuple[Any, ...] | None, keep_halves: bool = False
    ) -> Transformed:
        if isinstance(data, Transformed):
            return data
        vectors = as_vectors(data, keep_halves)
        rows, single, names = vectors.ordered_like(self.arranged(vectors.columns or ()) or columns)
        return Transformed(self.transform(rows) if len(rows) else rows, single, names)

    def compare_rows(self, left: np.ndarray, right: np.ndarray, similarity: bool) -> Comparison:
        return DenseComparison(left, right, self._scorer(left.shape[1], similarity))

    def _compare_sparse(self, sides: list[SparseRows], similarity: bool) -> Comparison:
        from howfar.shapes.sparse.comparison import sparse_vectors

        fitted = self.fit_sparse(sides[-1]) if self.needs_fit else self
        scorer = fitted._scorer(sides[0].width, similarity)
        return sparse_vectors(sides[0], sides[-1], scorer.formula, similarity)

    def _compare_bits(self, sides: list[BitRows], similarity: bool) -> Comparison:
        from howfar.shapes.bits.comparison import BitsComparison

        plain = not (self.needs_fit or self.needs_dense)
        formula = self._scorer(sides[0].length, similarity).formula if plain else None
        if not (formula and (score := formula.on_bits(similarity))):
            raise TypeError(f"{self.name} does not compare Bits. Use hamming, jaccard or the like")
        return BitsComparison(sides[0], sides[-1], score, formula.constants)

    def _score(self, a: Any, b: Any, similarity: bool, direct: Direct) -> float:
        if any(is_sparse(item) or is_bits(item) for item in (a, b)):
            return super()._score(a, b, similarity, direct)
        x, y = map(as_vector, by_label(a, b, self._columns, self.arranged))
        require_same_length(len(x), len(y))
        if self.needs_dense:
            x, y = self.transform(x[None])[0], self.transform(y[None])[0]
        scorer = self._scorer(len(x), similarity)
        if x is a and y is b and scorer.cost < _LONGEST_WITH_THE_GIL:
            direct.aim_at_vectors(scorer.pair, x, y, scorer.context)
        return kernel_of(scorer.pair)(x, y, scorer.context)

    @cached_property
    def _scorers(self) -> dict[tuple[int, bool], Scorer]:
        return {}

    def _scorer(self, dimensions: int, similarity: bool) -> Scorer:
        key = dimensions, similarity
        if key not in self._scorers:
            formula = (self.similarity_formula if similarity else self.formula)(dimensions)
            scorer = Scorer(formula, dimensions, similarity)
            self._scorers.setdefault(key, scorer)  # never replaced, since `Direct` points into it
        return self._scorers[key]


class Given(VectorMetric):
    """A formula that has been made for the vectors at hand."""

    made: Formula
    name = "formula"

    def formula(self, dimensions: int) -> Formula:
        return self.made
