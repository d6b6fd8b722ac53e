"""Loops that put items together: connected ones, and followers with their leaders."""

import numpy as np

from howfar.compiler import Kernel
from howfar.simd.primitives import Array, get, put


def root_of(parents: Array, n: int) -> int:
    while get(parents, n) != n:
        put(parents, n, get(parents, get(parents, n)))
        n = get(parents, n)
    return n


@Kernel
def unite(parents: Array, left: Array, right: Array) -> None:
    """Union-find, in which a group's root is its first item."""
    for n in range(left.size):
        a, b = root_of(parents, get(left, n)), root_of(parents, get(right, n))
        put(parents, max(a, b), min(a, b))


@Kernel
def flatten(parents: Array) -> None:
    for n in range(parents.size):
        put(parents, n, get(parents, get(parents, n)))


@Kernel
def follow(leaders: Array, left: Array, right: Array, symmetric: bool) -> None:
    """A pair's later item, if it is still free, joins the earlier, unless that follows another.

    If the metric is not symmetric, only the later item's score against the earlier counts.
    """
    for n in range(left.size):
        a, b = (get(left, n), get(right, n)) if symmetric else (get(right, n), get(left, n))
        if a < b and get(leaders, a) == a and get(leaders, b) == b:
            put(leaders, b, a)


def connected(count: int, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """For each item, the first that these pairs connect it with."""
    roots = np.arange(count)
    unite(roots, np.ascontiguousarray(left), np.ascontiguousarray(right))
    flatten(roots)
    return roots
