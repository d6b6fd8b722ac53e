"""Each item of one collection with its partner in another."""

from typing import Any

from howfar.engines.base import SearchRequest
from howfar.items.columns import rereadable
from howfar.measures.catalogue import MetricLike, resolve
from howfar.operations.engine import EngineLike, handed_to
from howfar.operations.queries import any_passing
from howfar.operations.results import Pairs
from howfar.runtime.progress import Progress
from howfar.runtime.threads import Run


def match(
    left: Any,
    right: Any,
    metric: MetricLike = "euclidean",
    *,
    max_distance: float | None = None,
    min_similarity: float | None = None,
    similarity: bool = False,
    one_to_one: bool = False,
    by: Any = None,
    workers: int | None = None,
    progress: Progress = None,
    engine: EngineLike = "cpu",
) -> Pairs:
    """Each `left` item with its best `right` item, unless none meets the threshold.

    The threshold is `max_distance` or `min_similarity`, and sets the unit of the scores. Without
    one they are distances, unless `similarity=True`. `one_to_one=True` uses each right item once,
    for the greatest total similarity over the pairs that meet the threshold. `by` is a pair of both
    sides' keys; only equal keys are compared.

    >>> import howfar as hf
    >>> hf.match(["aple", "kiwi"], ["pear", "apple"], "levenshtein", max_distance=2)
    Pairs(left=array([0]), right=array([1]), scores=array([1.]))
    """
    if right is None:
        raise TypeError("match needs two collections. For duplicates within one, use groups")
    chosen = resolve(metric)
    left, right = rereadable(left), rereadable(right)
    run = Run(workers, progress)
    query = any_passing(chosen, max_distance, min_similarity, similarity)
    query = query if one_to_one else query._replace(k=1)
    searcher, request = handed_to(engine, SearchRequest(left, right, chosen, query, by, run))
    found, shape = searcher.match(request)
    return Pairs.of_search(found, shape, False)
