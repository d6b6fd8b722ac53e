"""Loops that put items together: equal ones, connected ones, and followers with their leaders."""

from howfar.kernels.foreign import word_in
from howfar.kernels.jit import Kernel
from howfar.kernels.scratch import MIXER
from howfar.kernels.simd import Array, get, put


def _hashed(content: Array, seed: int) -> int:
    mixed = seed * MIXER
    for at in range(0, content.size - 7, 8):
        mixed = (mixed ^ mixed >> 29 ^ word_in(content, at)) * MIXER
    for at in range(content.size & -8, content.size):
        mixed = (mixed ^ get(content, at)) * MIXER
    return (mixed ^ mixed >> 29) * MIXER >> 24


def _equal(a: Array, b: Array) -> bool:
    unequal = a.size != b.size
    for at in range(min(a.size, b.size)):
        unequal |= get(a, at) != get(b, at)
    return not unequal


@Kernel
def first_equals(data: Array, starts: Array, labels: Array, table: Array, out: Array) -> None:
    """For each item, the first with its label and its bytes. `table` starts as -1."""
    for n in range(out.size):
        content, label = data[get(starts, n) : get(starts, n + 1)], get(labels, n)
        slot = _hashed(content, label) & table.size - 1
        while get(table, slot) >= 0:
            other = get(table, slot)
            theirs = data[get(starts, other) : get(starts, other + 1)]
            if get(labels, other) == label and _equal(content, theirs):
                break
            slot = slot + 1 & table.size - 1
        if get(table, slot) < 0:
            put(table, slot, n)
        put(out, n, get(table, slot))


def _root(parents: Array, n: int) -> int:
    while get(parents, n) != n:
        put(parents, n, get(parents, get(parents, n)))
        n = get(parents, n)
    return n


@Kernel
def unite(parents: Array, left: Array, right: Array) -> None:
    """Union-find, in which a group's root is its first item."""
    for n in range(left.size):
        a, b = _root(parents, get(left, n)), _root(parents, get(right, n))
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
