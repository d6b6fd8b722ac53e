"""Gower's distance between rows that mix numbers and categories."""

from collections.abc import Mapping
from dataclasses import field
from typing import Any, NamedTuple, Self

import numpy as np

from howfar.items.batches import as_batch
from howfar.items.columns import rereadable
from howfar.items.mixed import Columns, as_columns, as_quantities, distinct_cells, is_blank
from howfar.measures import parameters
from howfar.measures.base import Metric
from howfar.measures.vector import Given
from howfar.runtime.locks import cached_property
from howfar.search.comparison import Comparison
from howfar.shapes.calls import Calls
from howfar.shapes.dense.fold import FoldFormula, Second
from howfar.simd.primitives import Array, Lanes, where

_FAR_OUTSIDE = 1e200


class Encoded(NamedTuple):
    rows: np.ndarray
    """Numbers in units of their range, and categories as whole numbers."""
    categories: dict[int, dict[Any, int]]
    """By column."""


def _share(x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Lanes:
    gap = abs(x - y)
    return where(gap == gap, where(gap < 1.0, gap, 1.0) * weight, 0.0)


_OVER_THE_KNOWN = Second(
    lambda x, y, weight, _: where((x == x) & (y == y), weight, 0.0),
    lambda total, known, _: total / known,
)


def _complement(distance: Lanes, constants: Array) -> Lanes:
    return 1.0 - distance


class Gower(Metric, name="gower"):
    """d = the weighted mean of |x−y| / range for numbers and dates, and of 0 or 1 for the rest

    `fit(data)` finds the ranges, and a larger difference counts as 1. Columns where either cell is
    missing are skipped, and without any other it is NaN. `weights` is a list, or a dict of those
    that are not 1. s = 1 − d.

    >>> import howfar as hf
    >>> rows = [(30_000, "Leeds"), (31_000, "York"), (50_000, "York")]
    >>> hf.pairwise(rows, metric="gower")[0]
    array([0.   , 0.525, 1.   ])
    """

    compares = "mixed rows"

    weights: Any = None
    _names: tuple[Any, ...] | None = field(default=None, init=False)
    _ranges: tuple[tuple[float, float] | None, ...] | None = field(default=None, init=False)
    """Each column's lowest and highest, or None if it is compared by equality."""

    def __post_init__(self) -> None:
        if isinstance(self.weights, Mapping):
            # The extra 1 lets an empty dict through the check.
            numbers = parameters.per_column("weights", [1, *self.weights.values()])[1:]
            self._set(weights=dict(zip(self.weights, numbers.tolist(), strict=True)))
        elif self.weights is not None:
            self._set(weights=parameters.per_column("weights", self.weights))

    @property
    def needs_fit(self) -> bool:
        return self._ranges is None

    def fit(self, data: Any) -> Self:
        return self._fitted(as_columns(rereadable(data)))

    def _fitted(self, table: Columns) -> Self:
        names = table.names or range(len(table.cells))
        ranges = tuple(
            None if name in table.categorical else _range_of(cells)
            for name, cells in zip(names, table.cells, strict=True)
        )
        fitted = type(self)(self.weights)
        fitted._set(_names=table.names, _ranges=ranges)
        return fitted

    def as_batch(self, items: Any, earlier: Any) -> Any:
        if isinstance(items, Mapping):
            return dict(zip(items, as_columns(items).cells, strict=True))
        return as_batch(items)

    def _compare(self, given: list[Any], similarity: bool) -> Comparison:
        table = as_columns(given[-1], self._names)
        fitted = self._fitted(table) if self.needs_fit else self
        if not fitted._ranges:
            queries = as_columns(given[0], self._names)
            return Calls(_undefined, range(queries.size), range(table.size))
        right = fitted._encoded(table)
        if len(given) > 1:
            return fitted._compare_packed(given[0], right, similarity)
        return fitted._compared(right, right, similarity)

    def _pack_once(self, items: Any) -> Encoded | None:
        return self._encoded(as_columns(items, self._names)) if self._ranges else None

    def _compare_packed(self, queries: Any, packed: Any, similarity: bool) -> Comparison:
        left = self._encoded(as_columns(queries, self._names), packed.categories)
        return self._compared(left, packed, similarity)

    def _compared(self, left: Encoded, right: Encoded, similarity: bool) -> Comparison:
        return self._of_vectors.compare_rows(left.rows, right.rows, similarity)

    def _encoded(self, table: Columns, known: dict[int, dict[Any, int]] | None = None) -> Encoded:
        """Categories that are not among the `known` ones match none of those."""
        assert self._ranges
        table = table.ordered_like(self._names, len(self._ranges))
        rows = np.empty((table.size, len(self._ranges)))
        categories = known or {}
        for n, (cells, limits) in enumerate(zip(table.cells, self._ranges, strict=True)):
            if limits is None:
                if known is None:
                    categories[n] = {cell: code for code, cell in enumerate(distinct_cells(cells))}
                rows[:, n] = _codes(cells, categories[n])
            elif (numbers := as_quantities(cells)) is not None:
                rows[:, n] = _scaled(numbers, *limits)
            else:
                name = table.names[n] if table.names else n
                raise TypeError(f"column {name!r} was fitted on numbers, but has other values here")
        return Encoded(rows, categories)

    @cached_property
    def _of_vectors(self) -> Given:
        count = len(self._ranges or ())
        weights = np.ones(count) if self.weights is None else self.weights
        if isinstance(weights, dict):
            names = list(self._names or range(count))
            for name in weights.keys() - set(names):
                raise ValueError(f"weights names {name!r}, which is not among {names!r:.200}")
            weights = np.array([weights.get(name, 1.0) for name in names])
        parameters.require_columns("weights", len(weights), count)
        if not weights.any():
            raise ValueError("at least one weight must be above 0")
        formula = FoldFormula(
            _share,
            similarity=_complement,
            second=_OVER_THE_KNOWN,
            skips_nan=True,
            weights=np.ldexp(weights, -np.frexp(weights.max())[1]),
            error_gain=2,
        )
        return Given(formula)


def _undefined(a: Any, b: Any) -> float:
    return np.nan


def _range_of(cells: Any) -> tuple[float, float] | None:
    numbers = as_quantities(cells)
    if numbers is None or not len(finite := numbers[np.isfinite(numbers)]):
        return None
    low, high = float(finite.min()), float(finite.max())
    return (low, high) if low < high else None


def _scaled(numbers: np.ndarray, low: float, high: float) -> np.ndarray:
    unit = 1.0 if high - low < np.inf else 0.5
    with np.errstate(over="ignore", under="ignore"):
        scaled = (numbers * unit - low * unit) / (high * unit - low * unit)
    return scaled.clip(-_FAR_OUTSIDE, _FAR_OUTSIDE)


def _codes(cells: Any, codes: dict[Any, int]) -> list[float]:
    """NaN for a blank cell, and -1 for a category that has no code."""
    return [codes[cell] if cell in codes else (np.nan if is_blank(cell) else -1) for cell in cells]
