"""Every pair within a threshold."""

from typing import Any

from howfar.engines.base import SearchRequest
from howfar.measures.catalogue import MetricLike, resolve
from howfar.operations.engine import EngineLike, handed_to
from howfar.operations.queries import all_passing
from howfar.operations.results import Pairs
from howfar.runtime.progress import Progress
from howfar.runtime.threads import Run


def within(
    left: Any,
    right: Any | None = None,
    metric: MetricLike = "euclidean",
    *,
    max_distance: float | None = None,
    min_similarity: float | None = None,
    by: Any = None,
    workers: int | None = None,
    progress: Progress = None,
    engine: EngineLike = "cpu",
) -> Pairs:
    """Every pair of a `left` item and a `right` item that meets the threshold.

    The threshold is `max_distance` or `min_similarity`. It is inclusive, and sets the unit of the
    scores. Without `right`, each pair of `left` comes once, lower index first; a metric that is not
    symmetric gives both orders. `by` gives each item a key, or is a pair of both sides' keys; only
    equal keys are compared.

    >>> import howfar as hf
    >>> hf.within(["cat", "dog", "cart"], metric="levenshtein", max_distance=1)
    Pairs(left=array([0]), right=array([2]), scores=array([1.]))
    """
    run, chosen = Run(workers, progress), resolve(metric)
    query = all_passing(chosen, max_distance, min_similarity, "within")
    query = query.of_one_collection(chosen.symmetric) if right is None else query
    searcher, request = handed_to(engine, SearchRequest(left, right, chosen, query, by, run))
    found, shape = searcher.within(request)
    return Pairs.of_search(found, shape, right is None, query.triangle)
