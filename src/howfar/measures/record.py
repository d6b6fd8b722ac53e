"""Rows of tables, column by column."""

from collections.abc import Callable, Mapping
from dataclasses import field
from math import inf
from typing import Any, Self

import numpy as np

from howfar.items.frames import table_column
from howfar.items.missing import is_missing
from howfar.items.mixed import in_days, is_blank, require_one_length
from howfar.measures import parameters
from howfar.measures.base import Metric, Prepared
from howfar.measures.catalogue import MetricLike, resolve
from howfar.measures.vector import VectorMetric
from howfar.search.comparison import Comparison
from howfar.shapes.records.comparison import MeanComparison


class Record(Metric):
    """s = the weighted mean of the columns' similarities, over the columns that both rows have

    `columns` gives each column's metric, and `weights` those that are not 1. Where the shared
    columns carry less than half of the weight, it is NaN, and so it is where a column's similarity
    is under its `thresholds`. Rows come as frames, dicts of columns or lists of dicts. A tuple of
    names as a key compares those columns as one vector, and dates count in days.

    >>> import howfar as hf
    >>> person = hf.Record({"name": "levenshtein", "city": "exact"}, weights={"name": 3})
    >>> person.similarity({"name": "Anna", "city": "Oslo"}, {"name": "Anne", "city": "Oslo"})
    0.8125
    """

    columns: Mapping[Any, MetricLike]
    weights: Mapping[Any, float] = field(default_factory=dict)
    thresholds: Mapping[Any, float] | None = None

    name = "record"
    compares = "records"

    def __post_init__(self) -> None:
        if not (isinstance(self.columns, Mapping) and self.columns):
            raise TypeError("Record needs a dict of metrics by column, such as {'name': 'jaro'}")
        given = self.weights or {}
        for name in given.keys() - self.columns.keys():
            raise ValueError(f"weights names {name!r}, which is not among {list(self.columns)}")
        weights = {
            name: parameters.number(
                f"the weight of {name!r}", given.get(name, 1), "from 0 up", lambda w: 0 <= w < inf
            )
            for name in self.columns
        }
        for name, least in (self.thresholds or {}).items():
            if not weights.get(name):
                raise ValueError(f"thresholds names {name!r}, which is no column with a weight")
            parameters.number(
                f"the threshold of {name!r}", least, "other than NaN", lambda s: s == s
            )
        if not any(weights.values()):
            raise ValueError("at least one weight must be above 0")
        self._set(
            columns={name: resolve(each) for name, each in self.columns.items()},
            weights=weights,
            thresholds=dict(self.thresholds) if self.thresholds else None,
        )

    @property
    def _metrics(self) -> dict[Any, Metric]:
        return {name: resolve(each) for name, each in self.columns.items() if self.weights[name]}

    @property
    def symmetric(self) -> bool:
        return all(metric.symmetric for metric in self._metrics.values())

    @property
    def best_similarity(self) -> float:
        return max(metric.best_similarity for metric in self._metrics.values())

    @property
    def needs_fit(self) -> bool:
        return any(metric.needs_fit for metric in self._metrics.values())

    def fit(self, data: Any) -> Self:
        return self._with(
            {name: m.fit(_column(data, name, m)) for name, m in self._metrics.items()}
        )

    def _with(self, metrics: dict[Any, Metric]) -> Self:
        return type(self)({**self.columns, **metrics}, self.weights, self.thresholds)

    def _compare(self, given: list[Any], similarity: bool) -> Comparison:
        parts = []
        for name, metric in self._metrics.items():
            columns = [_column(data, name, metric) for data in given]
            try:
                parts.append(_all_nan(*columns) or metric._compare(columns, True))
            except (TypeError, ValueError) as error:
                raise type(error)(f"column {name!r}: {error}") from None
        return self._mean(parts, similarity)

    def as_batch(self, items: Any, earlier: Any) -> dict[Any, list[Any]]:
        groups = (name if isinstance(name, tuple) else (name,) for name in self._metrics)
        columns = {name: table_column(items, name) for group in groups for name in group}
        require_one_length(map(len, columns.values()))
        return columns

    def _pack_once(self, items: Any) -> dict[Any, Prepared]:
        return {name: m.prepare(_column(items, name, m)) for name, m in self._metrics.items()}

    def compare_prepared(
        self, queries: Any, prepared: Prepared, items: Callable[[], Any], similarity: bool
    ) -> Comparison:
        def part(name: Any, metric: Metric) -> Comparison:
            own = _column(queries, name, metric)
            theirs = prepared.packed[name]
            if isinstance(metric, VectorMetric) and (all_nan := _all_nan(own, theirs.packed.rows)):
                return all_nan
            return metric.compare_prepared(
                own, theirs, lambda: _column(items(), name, metric), True
            )

        return self._mean([part(*each) for each in self._metrics.items()], similarity)

    def _mean(self, parts: list[Comparison], similarity: bool) -> Comparison:
        require_one_length(part.shape for part in parts)
        weights = [self.weights[name] for name in self._metrics]
        whole_weights = np.array(parameters.over_one_denominator(*weights)[:-1])
        thresholds = self.thresholds or {}
        floors = np.array([thresholds.get(name, -inf) for name in self._metrics], float)
        return MeanComparison(parts, whole_weights, floors, similarity, self.best_similarity <= 1)


def _column(table: Any, name: Any, metric: Metric) -> Any:
    if isinstance(name, tuple):
        arranged = metric.arranged(name) if isinstance(metric, VectorMetric) else None
        rows = zip(*(_cells(table, each) for each in arranged or name), strict=True)
        if isinstance(metric, VectorMetric):
            return [tuple(map(in_days, row)) for row in rows]
        return [row if any(cell is not None for cell in row) else None for row in rows]
    cells = _cells(table, name)
    present = next((cell for cell in cells if cell is not None), None)
    single = not hasattr(present, "__len__")
    if metric.name == "hamming" and single:
        return [None if cell is None else [cell] for cell in cells]
    if not isinstance(metric, VectorMetric):
        return cells
    column = np.fromiter(map(in_days, cells), object, len(cells))
    return column.reshape(-1, 1) if single else column


def _all_nan(*columns: Any) -> Comparison | None:
    """Every pair as NaN, if one side has only missing vectors, whose length nothing shows."""
    arrays = (column for column in columns if isinstance(column, np.ndarray))
    if not any(all(map(is_missing, array.flat)) for array in arrays):
        return None
    return resolve("exact")._compare([[None] * len(column) for column in columns], True)


def _cells(table: Any, name: Any) -> list[Any]:
    """A blank cell is missing: two of them are no evidence of likeness."""
    cells = table_column(table, name)
    return [None if is_blank(cell) else cell for cell in cells]
