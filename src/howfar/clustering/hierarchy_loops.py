"""From a spanning tree to a dendrogram, and on to HDBSCAN's clusters.

As in SciPy, the items are the first nodes of a dendrogram, and merge n makes node `count + n`.
"""

from math import inf
from typing import NamedTuple

from howfar.compiler import Kernel
from howfar.search.found import ScoredPairs
from howfar.search.loops.groups import root_of
from howfar.simd.primitives import Array, get, put


def _size_of(node: int, linkage: Array) -> float:
    count = len(linkage) + 1
    return 1.0 if node < count else linkage[node - count, 3]


@Kernel
def merge_in_order(edges: ScoredPairs, parents: Array, linkage: Array) -> None:
    """`parents` has every node as its own."""
    count = len(linkage) + 1
    for n in range(len(linkage)):
        a, b = root_of(parents, get(edges.left, n)), root_of(parents, get(edges.right, n))
        put(parents, a, count + n)
        put(parents, b, count + n)
        linkage[n, 0], linkage[n, 1], linkage[n, 2] = a, b, get(edges.scores, n)
        linkage[n, 3] = _size_of(a, linkage) + _size_of(b, linkage)


class Nodes(NamedTuple):
    formed: Array
    """The lowest height at which a part of the node is large enough for a cluster."""
    clusters: Array
    """The last cluster that the node is in, on the way down."""
    densities: Array
    """At which it leaves that cluster, or -1 if it is the cluster itself."""
    queue: Array


class Clusters(NamedTuple):
    """The condensed tree. Its root is 0, and a parent comes before its children."""

    parents: Array
    births: Array
    deaths: Array
    stabilities: Array


@Kernel
def condense(linkage: Array, min_cluster_size: int, nodes: Nodes, clusters: Clusters) -> int:
    """Gives how many clusters there are. `formed` starts infinite, and all else as zeros."""
    count = len(linkage) + 1
    for n in range(count - 1):
        own = linkage[n, 2] if linkage[n, 3] >= min_cluster_size else inf
        below = min(get(nodes.formed, int(linkage[n, 0])), get(nodes.formed, int(linkage[n, 1])))
        put(nodes.formed, count + n, min(own, below))

    put(nodes.queue, 0, 2 * count - 2)
    put(nodes.densities, 2 * count - 2, -1)
    queued, made = 1, 1
    for turn in range(2 * count - 1):
        node = get(nodes.queue, turn)
        if node < count:
            continue
        cluster, left_at = get(nodes.clusters, node), get(nodes.densities, node)
        merge = linkage[node - count]
        children, height = (int(merge[0]), int(merge[1])), merge[2]
        density = 1 / height if height > 0 else inf
        # Where heights tie, a part that is large enough only at this very height is no cluster.
        splits = max(get(nodes.formed, children[0]), get(nodes.formed, children[1])) < height
        for child in children:
            put(nodes.queue, queued, child)
            queued += 1
            put(nodes.clusters, child, made if splits else cluster)
            lasts = get(nodes.formed, child) < height
            leaves_at = left_at if left_at >= 0 else density
            put(nodes.densities, child, -1 if lasts else leaves_at)
            if splits:
                put(clusters.parents, made, cluster)
                put(clusters.births, made, density)
                made += 1
            if splits or not (lasts or left_at >= 0):
                gain = (density - get(clusters.births, cluster)) * _size_of(child, linkage)
                put(clusters.stabilities, cluster, get(clusters.stabilities, cluster) + gain)
                put(clusters.deaths, cluster, density)
    return made


@Kernel
def select(clusters: Clusters, of_children: Array, chosen: Array) -> None:
    """By excess of mass. Each cluster gets itself, the chosen one that it is in, or else 0."""
    for cluster in range(chosen.size - 1, 0, -1):
        own, below = get(clusters.stabilities, cluster), get(of_children, cluster)
        put(chosen, cluster, 0 if below > own else cluster)
        parent = get(clusters.parents, cluster)
        put(of_children, parent, get(of_children, parent) + max(own, below))
    for cluster in range(1, chosen.size):
        above = get(chosen, get(clusters.parents, cluster))
        if above:
            put(chosen, cluster, above)
