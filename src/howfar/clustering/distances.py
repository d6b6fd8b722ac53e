"""The distances among one collection's items."""

from typing import Any

import numpy as np

from howfar.engines.cpu import write_matrix
from howfar.measures.catalogue import MetricLike, resolve
from howfar.runtime.memory import require_memory
from howfar.runtime.threads import Run
from howfar.search.comparison import DOUBLE, SINGLE, Comparison


def distances_among(items: Any, metric: MetricLike, operation: str) -> Comparison:
    chosen = resolve(metric)
    if not chosen.symmetric:
        raise ValueError(f"{operation} needs a symmetric metric, which {chosen!r} is not")
    comparison = chosen.compare(items, None, False)
    comparison.check_direction()
    return comparison


def matrix_of(
    comparison: Comparison, rows: np.ndarray, columns: np.ndarray, run: Run
) -> np.ndarray:
    """Some of them, as `pairwise` would give them."""
    shape = len(rows), len(columns)
    dtype = SINGLE if comparison.single else DOUBLE
    size = shape[0] * shape[1] * dtype.itemsize
    require_memory(size, "a sample of the distances", "Ask for fewer clusters")
    matrix = np.empty(shape, dtype)
    if matrix.size:
        write_matrix(comparison.subset(rows, columns), matrix, rows is columns, run)
    return matrix
