"""One pair, and collections pair by pair."""

from collections.abc import Set
from numbers import Number
from typing import Any

import numpy as np

from howfar.measures.base import Metric
from howfar.measures.catalogue import MetricLike, resolve
from howfar.operations.engine import EngineLike, engine_for
from howfar.runtime.progress import Progress
from howfar.runtime.threads import Run

_OF_NUMBERS = "vectors", "series", "samples"


def distance(a: Any, b: Any, metric: MetricLike = "euclidean") -> float:
    """How far apart the items `a` and `b` are: 0 for equal ones, NaN if undefined.

    >>> import howfar as hf
    >>> hf.distance("kitten", "sitting", "levenshtein")
    3
    """
    return resolve(metric).distance(a, b)


def similarity(a: Any, b: Any, metric: MetricLike = "euclidean") -> float:
    """How alike the items `a` and `b` are: 1 for equal ones, NaN if undefined.

    >>> import howfar as hf
    >>> hf.similarity("cart", "cat", "levenshtein")
    0.75
    """
    return resolve(metric).similarity(a, b)


def paired(
    left: Any,
    right: Any,
    metric: MetricLike = "euclidean",
    *,
    similarity: bool = False,
    workers: int | None = None,
    progress: Progress = None,
    engine: EngineLike = "cpu",
) -> np.ndarray:
    """The score of `left[i]` against `right[i]`, for each i. One side may be a single item.

    Scores are distances, unless `similarity=True`.

    >>> import howfar as hf
    >>> hf.paired("cat", ["cart", "dog"], "levenshtein")
    array([1., 3.])
    """
    run, chosen = Run(workers, progress), resolve(metric)
    chosen.require_fitted()
    if right is None:
        raise TypeError("paired needs two collections. For one against itself, use pairwise")
    if isinstance(right, str) and chosen.compares in _OF_NUMBERS:
        raise TypeError(f"{right!r:.40} is no item for {chosen.name}. Write metric= before a name")
    left_is_one, right_is_one = _is_one_item(left, chosen), _is_one_item(right, chosen)
    if left_is_one != right_is_one:  # two rows of numbers may as well be meant number by number
        left, right = ([left], right) if left_is_one else (left, [right])
    return engine_for(engine, left, right).paired(left, right, chosen, similarity, run)


def _is_one_item(data: Any, metric: Metric) -> bool:
    """Whether it cannot be a collection of the metric's items."""
    if isinstance(data, str | bytes):
        return True
    if isinstance(data, Set):
        return metric.compares == "sets"
    if metric.compares not in _OF_NUMBERS:
        return False
    if isinstance(data, np.ndarray):
        return data.ndim == 1 and data.size > 0 and data.dtype.kind in "biuf"
    return isinstance(data, list | tuple) and bool(data) and all(map(_is_number, data))


def _is_number(cell: Any) -> bool:
    return isinstance(cell, Number) and cell == cell  # NaN may stand for a missing item
