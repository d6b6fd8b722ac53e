"""HDBSCAN's clusters, from the spanning tree by mutual reachability."""

from typing import NamedTuple

import numpy as np

from howfar.clustering import hierarchy_loops as loops
from howfar.search.found import ScoredPairs
from howfar.search.loops.groups import connected


class DensityClusters(NamedTuple):
    """What `hdbscan` finds."""

    labels: np.ndarray
    """Each item's cluster, from 0, or -1 for noise."""
    probabilities: np.ndarray
    """How firmly each item belongs to its cluster, from 0 to 1."""
    linkage: np.ndarray
    """The whole hierarchy in SciPy's format."""


def density_clusters(tree: ScoredPairs, count: int, min_cluster_size: int) -> DensityClusters:
    linkage = single_linkage(tree, count)
    size = 2 * count - 1
    nodes = loops.Nodes(
        formed=np.full(size, np.inf),
        clusters=np.zeros(size, np.int64),
        densities=np.zeros(size),
        queue=np.zeros(size, np.int64),
    )
    room = 2 * count // min_cluster_size + 1
    clusters = loops.Clusters(np.zeros(room, np.int64), *np.zeros((3, room)))
    made = loops.condense(linkage, min_cluster_size, nodes, clusters)
    chosen = np.zeros(made, np.int64)
    loops.select(clusters, np.zeros(made), chosen)

    numbers = np.cumsum(chosen == np.arange(made)) - 2  # the root stands for noise
    own = chosen[nodes.clusters[:count]]
    densities, deaths = nodes.densities[:count], clusters.deaths[own]
    probabilities = (own > 0).astype(float)
    np.divide(densities, deaths, out=probabilities, where=(own > 0) & (densities < deaths))
    return DensityClusters(numbers[own], probabilities, linkage)


def single_linkage(tree: ScoredPairs, count: int) -> np.ndarray:
    """A forest's trees merge at an infinite height. Heights are raised until none is negative."""
    roots = np.flatnonzero(connected(count, tree.left, tree.right) == np.arange(count))[1:]
    left, right = np.append(tree.left, np.zeros_like(roots)), np.append(tree.right, roots)
    heights = np.append(tree.scores - tree.scores.min(initial=0), np.full(len(roots), np.inf))
    linkage = np.empty((count - 1, 4))
    order = np.append(np.argsort(tree.scores, kind="stable"), np.arange(len(tree.left), count - 1))
    edges = ScoredPairs(*_outwards(left[order], right[order], count), heights[order])
    loops.merge_in_order(edges, np.arange(2 * count - 1), linkage)
    return linkage


def _outwards(left: np.ndarray, right: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each edge from its end nearer to item 0, so that clusters number as scikit-learn's."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order

    graph = csr_array((np.ones(len(left)), (left, right)), (count, count))
    is_outwards = breadth_first_order(graph, 0, directed=False)[1][right] == left
    return np.where(is_outwards, left, right), np.where(is_outwards, right, left)
