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
    """Every pair that meets the threshold, which is inclusive and sets the unit of the scores.

    Without `right`, each pair of `left` comes once, lower index first; a metric that is not
    symmetric gives both orders. `by` gives each item a key, or is a pair of both sides' keys; only
    equal keys are compared.
    """
    run, chosen = Run(workers, progress), resolve(metric)
    query = all_passing(chosen, max_distance, min_similarity, "within")
    query = query.of_one_collection(chosen.symmetric) if right is None else query
    searcher, request = handed_to(engine, SearchRequest(left, right, chosen, query, by, run))
    found, shape = searcher.within(request)
    return Pairs.of_search(found, shape, right is None, query.triangle)
