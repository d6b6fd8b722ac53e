"""Groups of items that match each other."""

from typing import Any, Literal

import numpy as np

from howfar.engines.base import SearchRequest
from howfar.measures.catalogue import MetricLike, resolve
from howfar.operations.engine import EngineLike, handed_to
from howfar.operations.queries import all_passing
from howfar.runtime.progress import Progress
from howfar.runtime.threads import Run


def groups(
    items: Any,
    metric: MetricLike = "euclidean",
    *,
    max_distance: float | None = None,
    min_similarity: float | None = None,
    linkage: Literal["single", "leader", "average"] = "single",
    by: Any = None,
    workers: int | None = None,
    progress: Progress = None,
    engine: EngineLike = "cpu",
) -> np.ndarray:
    """A group number for each item, in order of first appearance.

    Groups are the connected components of the pairs that meet the threshold, which is
    `max_distance` or `min_similarity`. With `linkage="leader"` nothing chains: each item joins the
    first leader that it matches itself, or becomes one. `linkage="average"` merges the closest
    groups while the mean score across them meets the threshold. `by` gives each item a key; only
    equal keys are compared.

    >>> import howfar as hf
    >>> hf.groups(["cat", "dog", "cart", "dogs"], "levenshtein", max_distance=1)
    array([0, 1, 0, 1])
    """
    if linkage not in ("single", "leader", "average"):
        raise ValueError(f"linkage must be 'single', 'leader' or 'average', not {linkage!r}")
    run, chosen = Run(workers, progress), resolve(metric)
    if linkage == "average" and not chosen.symmetric:
        raise ValueError(f"average linkage needs a symmetric metric, which {chosen!r} is not")
    query = all_passing(chosen, max_distance, min_similarity, "groups")
    query = query.of_one_collection(chosen.symmetric)
    searcher, request = handed_to(engine, SearchRequest(items, None, chosen, query, by, run))
    heads = searcher.groups(request, linkage)
    return (np.cumsum(heads == np.arange(len(heads))) - 1)[heads]
