"""Cuts patterns into pieces, and joins the stretches of text that those bring."""

from typing import Any

from howfar.compiler import Kernel
from howfar.shapes.occurrences.scan_loops import Pieces
from howfar.simd.primitives import Array, get, put

_RARE_UP_TO = 3, 9, 22
"""With so many edits, 16, 32 or 64 letters seldom match by chance, even if there are only four."""


def _cheapest_cut(length: int, budget: int) -> tuple[int, int]:
    """The pieces' width in bits, and their count. The choice affects only the speed."""
    best, lowest = (64, max(length // 64, 1)), 2**62
    for kind in range(3):
        bits = 16 << kind
        count = min(budget // (_RARE_UP_TO[kind] + 1) + 1, max(length // bits, 1))
        is_selective = budget // count <= _RARE_UP_TO[kind] or length <= bits
        if is_selective and count * (bits + 16) < lowest:
            best, lowest = (bits, count), count * (bits + 16)
    return best


@Kernel
def cut_patterns(starts: Array, budgets: Array, bits: int, out: Pieces) -> int:
    """Cuts only the patterns whose pieces are `bits` wide. Gives the number of pieces."""
    total = 0
    for owner in range(budgets.size):
        length = get(starts, owner + 1) - get(starts, owner)
        budget = get(budgets, owner)
        own_bits, count = _cheapest_cut(length, budget)
        for n in range(count if length and own_bits == bits else 0):
            offset, size = n * (length // count), min(length, bits)
            put(out.owners, total, owner)
            put(out.firsts, total, get(starts, owner) + offset)
            put(out.lengths, total, size)
            put(out.budgets, total, budget // count)
            put(out.earliest, total, length - offset - size - budget)
            put(out.latest, total, length - offset - size + budget)
            total += 1
    return total


@Kernel
def join_stretches(owners: Array, lows: Array, highs: Array, order: Array, out: Any) -> int:
    """Joins those that overlap or touch. The `order` is by owner and then by low end."""
    count = 0
    for place in range(order.size):
        n = get(order, place)
        owner, low, high = get(owners, n), get(lows, n), get(highs, n)
        if count and out[count - 1, 0] == owner and low <= out[count - 1, 2] + 1:
            out[count - 1, 2] = max(out[count - 1, 2], high)
        elif low <= high:
            out[count, 0], out[count, 1], out[count, 2] = owner, low, high
            count += 1
    return count
