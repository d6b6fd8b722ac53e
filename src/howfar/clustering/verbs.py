"""The public functions."""

from typing import Any

import numpy as np

from howfar.clustering.arguments import cluster_numbers, require_items
from howfar.clustering.boruvka import minimum_spanning_tree
from howfar.clustering.distances import distances_among
from howfar.clustering.hierarchy import DensityClusters, density_clusters
from howfar.clustering.medoids import MedoidClusters, medoid_clusters
from howfar.clustering.silhouettes import cohesion_of
from howfar.measures.catalogue import MetricLike, resolve
from howfar.measures.parameters import whole_number
from howfar.operations.results import Pairs
from howfar.runtime.progress import Progress
from howfar.runtime.threads import Run
from howfar.search.found import ScoredPairs


def spanning_tree(
    items: Any,
    metric: MetricLike = "euclidean",
    *,
    min_samples: int = 1,
    workers: int | None = None,
    progress: Progress = None,
) -> Pairs:
    """The exact minimum spanning tree. Of edges that tie, those with lower indices come first.

    With `min_samples` above 1, an edge weighs at least the core distances of both its items: how
    far each must reach to have that many items, itself included. NaN and infinite distances are
    no edges, so the result may be a forest.

    >>> import howfar as hf
    >>> hf.spanning_tree(["cat", "dog", "cot", "dot"], "levenshtein")
    Pairs(left=array([0, 1, 2]), right=array([2, 3, 3]), scores=array([1., 1., 1.]))
    """
    run = Run(workers, progress)
    min_samples = whole_number("min_samples", min_samples, 1)
    tree, count = _tree(items, metric, min_samples, run, "spanning_tree")
    return Pairs.of_search(tree, (count, count), one_collection=True, mirrored=True)


def hdbscan(
    items: Any,
    metric: MetricLike = "euclidean",
    *,
    min_cluster_size: int = 5,
    min_samples: int | None = None,
    workers: int | None = None,
    progress: Progress = None,
) -> DensityClusters:
    """Clusters of any shape and number, by exact HDBSCAN. Items in none get the label -1.

    A cluster has at least `min_cluster_size` items. `min_samples` sets the core distances, as in
    `spanning_tree`, and is `min_cluster_size` by default. A higher one leaves more items as noise.

    >>> import howfar as hf
    >>> hf.hdbscan([[0], [1], [2], [50], [51], [52], [200]], min_cluster_size=3).labels
    array([ 0,  0,  0,  1,  1,  1, -1])
    """
    run = Run(workers, progress)
    min_cluster_size = whole_number("min_cluster_size", min_cluster_size, 2)
    if min_samples is None:
        reach, name = min_cluster_size, "min_cluster_size"
    else:
        reach, name = whole_number("min_samples", min_samples, 1), "min_samples"
    tree, count = _tree(items, metric, reach, run, "hdbscan", name)
    require_items(name, reach, count)
    return density_clusters(tree, count, min_cluster_size)


def _tree(
    items: Any,
    metric: MetricLike,
    min_samples: int,
    run: Run,
    operation: str,
    name: str = "min_samples",
) -> tuple[ScoredPairs, int]:
    chosen = resolve(metric)
    comparison = distances_among(items, chosen, operation)
    count = comparison.shape[0]
    if min_samples > 1:
        require_items(name, min_samples, count)
    return minimum_spanning_tree(comparison, chosen.best_similarity == 1, min_samples, run), count


def kmedoids(
    items: Any,
    metric: MetricLike = "euclidean",
    *,
    k: int = 8,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress = None,
) -> MedoidClusters:
    """`k` of the items, chosen so that the sum of all distances to the nearest of them is low.

    It is FasterPAM, from three random starts that `seed` fixes. Beyond about 2,000 items it starts
    on a sample, and then tries only the likeliest of the other items as medoids. Labels and cost
    are always exact.

    >>> import howfar as hf
    >>> hf.kmedoids(["cat", "cart", "carts", "bird", "bard", "birds"], "levenshtein", k=2)
    MedoidClusters(labels=array([0, 0, 0, 1, 1, 1]), medoids=array([1, 3]), cost=4.0)
    """
    run = Run(workers, progress)
    k = whole_number("k", k, 1)
    seed = whole_number("seed", seed, 0)
    comparison = distances_among(items, metric, "kmedoids")
    require_items("k", k, comparison.shape[0])
    return medoid_clusters(comparison, k, seed, run)


def silhouette(
    items: Any,
    labels: Any,
    metric: MetricLike = "euclidean",
    *,
    workers: int | None = None,
    progress: Progress = None,
) -> np.ndarray:
    """For each item, from -1 to 1: how much nearer it is to its own cluster than to the next.

    `labels` names each item's cluster. An item that is alone in its cluster gets 0. One whose label
    is -1 or missing is in no cluster, and gets NaN. Distances that are NaN are left out of the
    means.

    >>> import howfar as hf
    >>> hf.silhouette([[0], [1], [4], [50]], ["low", "low", "high", None])
    array([0.75      , 0.66666667, 0.        ,        nan])
    """
    run = Run(workers, progress)
    comparison = distances_among(items, metric, "silhouette")
    return cohesion_of(comparison, cluster_numbers(labels, comparison.shape[0]), run).silhouettes
