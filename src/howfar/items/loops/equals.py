"""Finds equal runs of bytes with a hash table."""

from howfar.compiler import Kernel
from howfar.compiler.foreign import word_in
from howfar.simd.primitives import Array, get, put
from howfar.simd.scratch import MIXER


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
