"""The best few items for each query."""

from math import inf
from numbers import Integral
from typing import Any

import numpy as np

from howfar.engines.cpu import Scan, Strip
from howfar.kernels import reducers
from howfar.measures.catalogue import MetricLike, resolve
from howfar.operations.results import Neighbors
from howfar.operations.sieve import TOLERANCE, Goal, Sieve
from howfar.runtime.memory import require_memory
from howfar.runtime.progress import Progress
from howfar.runtime.threads import Run


def nearest(
    queries: Any,
    items: Any | None = None,
    metric: MetricLike = "euclidean",
    *,
    k: int = 5,
    similarity: bool = False,
    max_distance: float | None = None,
    min_similarity: float | None = None,
    workers: int | None = None,
    progress: Progress = None,
) -> Neighbors:
    """The `k` best items for each query. Ties go to the lowest index.

    Without `items`, each query is compared with the other queries. A threshold leaves out worse
    items and sets the unit of the scores. Short rows are padded with -1 and NaN.
    """
    if not isinstance(k, Integral) or isinstance(k, bool):
        raise TypeError(f"k must be a whole number, not {k!r}")
    if k < 1:
        raise ValueError(f"k must be at least 1, not {k}")
    run, goal = Run(workers, progress), Goal.of(max_distance, min_similarity, similarity)
    comparison = goal.compare(resolve(metric), queries, items)
    rows, columns = comparison.shape
    require_memory(16.0 * rows * k, f"the answer with k={k:,}", "Lower k, or use within")
    if rows and columns:
        scan = Scan(comparison, TOLERANCE, run)
        indices, keys = _best(scan, goal, min(k, columns), skipped=int(items is None))
    else:
        indices, keys = np.empty((rows, 0), np.int64), np.empty((rows, 0))
    if indices.shape[1] < k:
        padding = (0, 0), (0, k - indices.shape[1])
        indices, keys = (
            np.pad(indices, padding, constant_values=reducers.NOBODY),
            np.pad(keys, padding),
        )
    keys *= goal.sign
    empty = indices == reducers.NOBODY
    indices[empty], keys[empty] = -1, np.nan
    return Neighbors(indices, keys).of_search(comparison.shape, items is None)


def _best(scan: Scan, goal: Goal, k: int, skipped: int) -> tuple[np.ndarray, np.ndarray]:
    shape = scan.parts, scan.comparison.shape[0], k
    indices, keys = np.full(shape, reducers.NOBODY), np.full(shape, inf)

    def search(strip: Strip) -> None:
        place = strip.part, slice(strip.rows.start, strip.rows.stop)
        sieve = Sieve(scan, strip, goal, skipped, k)
        for batch in sieve.batches():
            reducers.keep_best(*batch, keys[place], indices[place])
            sieve.tighten(keys[place])
        reducers.sort_heaps(keys[place], indices[place])

    scan.map(search)
    if scan.parts == 1:
        return indices[0], keys[0]
    indices, keys = np.concatenate(indices, axis=1), np.concatenate(keys, axis=1)
    order = np.lexsort((indices, keys))[:, :k]
    return np.take_along_axis(indices, order, 1), np.take_along_axis(keys, order, 1)
