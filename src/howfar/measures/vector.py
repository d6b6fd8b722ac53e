"""The base of metrics on vectors, which supply only a formula."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import field
from functools import lru_cache
from typing import Any, Self

import numpy as np

from howfar.compiler import kernel_of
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
from howfar.measures.base import Metric, Prepared, remembering
from howfar.runtime.locks import cached_property
from howfar.runtime.threads import ONE_THREAD, Run
from howfar.search.comparison import ACCURACY, DOUBLE, SINGLE, SMALL_SEARCH, Comparison
from howfar.shapes.calls import Calls
from howfar.shapes.dense.comparison import DenseComparison
from howfar.shapes.dense.formula import Formula
from howfar.shapes.dense.scorer import EXACT, Scorer
from howfar.shapes.direct import Direct

_LONGEST_WITH_THE_GIL = 200_000  # nanoseconds
_SMALL_TABLE = 2000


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

    def at_once(
        self,
        left: Any,
        right: Any,
        similarity: bool,
        run: Run,
        dtype: np.dtype | None,
        exact: bool = False,
    ) -> np.ndarray | None:
        if not type(left) is type(right) is np.ndarray:
            return None
        if dtype is None:
            dtype = SINGLE if left.dtype == right.dtype == SINGLE and not exact else DOUBLE
        if self.needs_dense:
            if not (_is_small_table(left) and _is_small_table(right)):
                return None
            items = self.transform(np.ascontiguousarray(right))
            left = items if left is right else self.transform(np.ascontiguousarray(left))
            right = items
        return self._in_one_call(left, right, similarity, dtype, exact)

    def _in_one_call(
        self, left: np.ndarray, right: np.ndarray, similarity: bool, dtype: np.dtype, exact: bool
    ) -> np.ndarray | None:
        job = self._small_job(
            left.shape, right.shape, left.dtype, right.dtype, similarity, dtype, exact
        )
        if job is None:
            return None
        (write, weights, constants, _), shape = job
        left, right = np.ascontiguousarray(left), np.ascontiguousarray(right)
        out = np.empty(shape, dtype)
        if write(left, right, weights, constants, out, 0):  # some pair needs a rescore
            return self._in_one_call(left, right, similarity, dtype, exact=True)
        return out

    @cached_property
    def _small_job(self) -> Callable[..., Any]:
        @lru_cache(256)
        def job(
            left: Any,
            right: Any,
            x: np.dtype,
            y: np.dtype,
            similarity: bool,
            dtype: Any,
            exact: bool,
        ) -> Any:
            alike = len(left) == len(right) == 2 and left[1] == right[1] and all(left + right)
            if not (alike and {x, y} <= READABLE) or self.needs_fit:
                return None
            shape, tolerance = (left[0], right[0]), EXACT if exact else ACCURACY[dtype]
            scorer = self._scorer(left[1], similarity)
            loop, time = scorer.quickest_loop(shape, max(x.itemsize, y.itemsize), tolerance)
            longest = (
                SMALL_SEARCH
                if exact
                else min(scorer.formula.tile_cost(*shape, left[1]), ONE_THREAD)
            )
            return (loop, shape) if time < longest else None

        return job

    def prepare(self, items: Any) -> Prepared:
        if is_sparse(items):
            return super().prepare(items)
        kept: Any = as_bits([items])[0] if is_bits(items) else self._packed(items, self._columns)

        def compare(queries: Any, similarity: bool) -> Comparison:
            return self._compare([queries, kept], similarity)

        # Queries of another kind make the items change theirs, and filters would not carry over.
        def alike(queries: Any, similarity: bool) -> Comparison | None:
            converted = not is_bits(kept) and (is_bits(queries) or is_sparse(queries))
            return None if converted else compare(queries, similarity)

        return remembering(alike, compare)

    def _pack(self, given: list[Any]) -> tuple[Vectors, Vectors]:
        # The items' columns set the order, so that no query changes a sum's rounding.
        second = self._packed(given[-1], self._columns)
        if len(given) == 1:
            return second, second
        return self._packed(given[0], self._columns or second.columns), second

    def _packed(self, data: Any, columns: tuple[Any, ...] | None) -> Vectors:
        if isinstance(data, Vectors):
            return data
        vectors = as_vectors(data)
        rows, single, names = vectors.ordered_like(self.arranged(vectors.columns or ()) or columns)
        return Vectors(self.transform(rows) if len(rows) else rows, single, names)

    def compare_rows(self, left: np.ndarray, right: np.ndarray, similarity: bool) -> Comparison:
        return DenseComparison(left, right, self._scorer(left.shape[1], similarity))

    def _compare_sparse(self, sides: list[SparseRows], similarity: bool) -> Comparison:
        from howfar.shapes.sparse.comparison import sparse_vectors

        fitted = self.fit_sparse(sides[-1]) if self.needs_fit else self
        scorer = fitted._scorer(sides[0].width, similarity)
        return sparse_vectors(sides[0], sides[-1], scorer.formula, similarity)

    def _compare_bits(self, sides: list[BitRows], similarity: bool) -> Comparison:
        from howfar.shapes.bits.comparison import BitsComparison
        from howfar.shapes.dense.overlap import ProductRatio

        plain = not (self.needs_fit or self.needs_dense)
        formula = self._scorer(sides[0].length, similarity).formula if plain else None
        if not isinstance(formula, ProductRatio) or formula.centred:
            raise TypeError(f"{self.name} does not compare Bits. Use hamming, jaccard or the like")
        return BitsComparison(sides[0], sides[-1], formula.on_counts(similarity), formula.constants)

    def _score(self, a: Any, b: Any, similarity: bool, direct: Direct) -> float:
        if any(is_sparse(item) or is_bits(item) for item in (a, b)):
            return super()._score(a, b, similarity, direct)
        x, y = map(as_vector, by_label(a, b, self._columns, self.arranged))
        require_same_length(len(x), len(y))
        if self.needs_dense:
            x, y = self.transform(x[None])[0], self.transform(y[None])[0]
        scorer = self._scorer(len(x), similarity)
        formula, pair = scorer.formula, scorer.pair
        if x is a and y is b and scorer.cost < _LONGEST_WITH_THE_GIL:
            direct.aim_at_vectors(pair, x, y, formula.weights, formula.constants)
        return kernel_of(pair)(x, y, formula.weights, formula.constants)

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


def _is_small_table(rows: np.ndarray) -> bool:
    """Whether transforming it costs little, should that turn out to be in vain."""
    return rows.ndim == 2 and 0 < rows.size < _SMALL_TABLE and rows.dtype in READABLE


class Given(VectorMetric):
    """A formula that has been made for the vectors at hand."""

    made: Formula
    name = "formula"

    def formula(self, dimensions: int) -> Formula:
        return self.made
