"""The steps of one round of Borůvka's method. A component goes by its first item, its *root*."""

from math import inf
from typing import Any, NamedTuple

import numpy as np

from howfar.compiler import Kernel
from howfar.search.loops.groups import root_of
from howfar.search.selection import NOBODY, is_worse
from howfar.simd.primitives import Array, get, put


class Edges(NamedTuple):
    """They rank by weight and then by their ends, so that no two tie."""

    weights: Array
    ends: Array

    @classmethod
    def empty(cls, count: int) -> Edges:
        return cls(np.empty(count), np.empty(count, np.int64))

    def first(self, count: int) -> Edges:
        return Edges(self.weights[:count], self.ends[:count])


def ends_of(a: int, b: int) -> int:
    return (min(a, b) << 32) | max(a, b)


def split_ends(ends: Any) -> Any:
    return ends >> 32, ends & 0xFFFFFFFF


def set_edge(edges: Edges, at: int, weight: float, ends: int) -> None:
    put(edges.weights, at, weight)
    put(edges.ends, at, ends)


def is_heavier(edges: Edges, at: int, weight: float, ends: int) -> bool:
    return is_worse(get(edges.weights, at), get(edges.ends, at), weight, ends)


class Found(NamedTuple):
    """What a search gave for some items."""

    items: Array
    neighbors: Array
    distances: Array
    limits: Array
    """A short row lacks only pairs that are farther than this."""


@Kernel
def list_edges(found: Found, cores: Array, horizons: Edges, out: Edges) -> None:
    """One for each neighbour, which may be a loop that joins nothing. Horizons move past them."""
    k = found.neighbors.shape[1]
    for row in range(found.items.size):
        item = get(found.items, row)
        for at in range(row * k, row * k + k):
            other = get(found.neighbors, at)
            weight = inf
            if other >= 0:
                weight = max(get(found.distances, at), get(cores, item), get(cores, other))
            if abs(weight) < inf:
                set_edge(out, at, weight, ends_of(item, other))
            else:
                set_edge(out, at, inf, ends_of(item, item))
        last, distance = found.neighbors[row, k - 1], found.distances[row, k - 1]
        if last < 0:
            set_edge(horizons, item, max(get(found.limits, row), get(cores, item)), NOBODY)
        elif distance < get(cores, item):
            set_edge(horizons, item, get(cores, item), ends_of(item, 0))
        else:  # a search gives ties in order
            set_edge(horizons, item, distance, ends_of(item, last + 1))


@Kernel
def find_lightest(edges: Edges, roots: Array, lightest: Edges) -> int:
    """Each component's lightest edge. It keeps those that join two, and gives their count."""
    for root in range(roots.size):
        set_edge(lightest, root, inf, 0)
    kept = 0
    for at in range(edges.ends.size):
        weight, ends = get(edges.weights, at), get(edges.ends, at)
        lower, higher = split_ends(ends)
        pair = get(roots, lower), get(roots, higher)
        if pair[0] == pair[1]:
            continue
        set_edge(edges, kept, weight, ends)
        kept += 1
        for root in pair:
            if is_heavier(lightest, root, weight, ends):
                set_edge(lightest, root, weight, ends)
    return kept


@Kernel
def find_doubts(
    horizons: Edges, roots: Array, lightest: Edges, is_doubtful: Array, doubts: Array
) -> None:
    """Marks the items that may have a lighter edge than their component's, and counts them."""
    for item in range(roots.size):
        root, weight = get(roots, item), get(horizons.weights, item)
        doubtful = (weight < inf) & is_heavier(lightest, root, weight, get(horizons.ends, item))
        put(is_doubtful, item, doubtful)
        put(doubts, item, 0)
        put(doubts, root, get(doubts, root) + doubtful)


@Kernel
def join_certain(lightest: Edges, doubts: Array, roots: Array, tree: Edges, size: int) -> int:
    """Adds each lightest edge that is beyond doubt to the tree, and gives its new size."""
    for root in range(roots.size):
        weight, ends = get(lightest.weights, root), get(lightest.ends, root)
        if weight == inf or get(doubts, root):
            continue
        lower, higher = split_ends(ends)
        a, b = root_of(roots, lower), root_of(roots, higher)
        if a != b:
            put(roots, max(a, b), min(a, b))
            set_edge(tree, size, weight, ends)
            size += 1
    return size
