"""The best few items for each query."""

from typing import Any

from howfar.engines.base import SearchRequest
from howfar.measures.catalogue import MetricLike, resolve
from howfar.operations.engine import EngineLike, handed_to
from howfar.operations.queries import best_of
from howfar.operations.results import Neighbors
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
    by: Any = None,
    workers: int | None = None,
    progress: Progress = None,
    engine: EngineLike = "cpu",
) -> Neighbors:
    """The `k` best items for each query. Ties go to the lowest index.

    Without `items`, each query is compared with the other queries. Scores are distances, unless
    `similarity=True`. A threshold, `max_distance` or `min_similarity`, leaves out worse items and
    sets the unit of the scores. Short rows are padded with -1 and NaN. `by` gives each item a key,
    or is a pair of both sides' keys; only equal keys are compared.

    >>> import howfar as hf
    >>> hf.nearest(["cot"], ["dog", "cat", "horse"], "levenshtein", k=2)
    Neighbors(indices=array([[1, 0]]), scores=array([[1., 2.]]))
    """
    run, chosen = Run(workers, progress), resolve(metric)
    query = best_of(chosen, k, max_distance, min_similarity, similarity)
    query = query.of_one_collection(chosen.symmetric) if items is None else query
    searcher, request = handed_to(engine, SearchRequest(queries, items, chosen, query, by, run))
    found, shape = searcher.nearest(request)
    return Neighbors.of_search(found, shape, items is None)
