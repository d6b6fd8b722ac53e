"""The ways to hold several small integers in a lane and to multiply them, by processor."""

from functools import cache
from typing import Any, NamedTuple

from numpy import int8, int16

from howfar.simd.cpu import cpu, has_matrices
from howfar.simd.primitives import (
    Function,
    Lanes,
    add_byte_dots,
    add_halves,
    byte_products,
    paired_products,
)


class Packing(NamedTuple):
    integer: Any
    box: int
    """No number is farther from zero."""
    radius: int
    """No vector is longer."""
    bias: int
    """What is added to each number in a panel, where the instruction needs unsigned ones."""
    add: Function
    """Of `(total, x, y)`."""
    finish: Function
    """The dot product, from the total and what the bias has added to it."""
    instructions: int
    by_matrices: bool = False
    """Whether the matrix registers do most of the adding, where there are many rows."""

    @property
    def in_a_word(self) -> int:
        return 4 // self.integer().itemsize

    @property
    def cost(self) -> float:
        """Roughly the nanoseconds of one product."""
        instructions = 0.25 if self.by_matrices else self.instructions
        return 0.125 * instructions * self.integer().itemsize / cpu().register_bytes


def _add_pairs(total: Lanes, x: Lanes, y: Lanes) -> Lanes:
    return total + paired_products(x, y)


def _add_fours(total: Lanes, x: Lanes, y: Lanes) -> Lanes:
    return add_byte_dots(total, x, y)


def _add_to_halves(total: Lanes, x: Lanes, y: Lanes) -> Lanes:
    return add_halves(total, byte_products(x, y))


def _without(total: Lanes, excess: int) -> Lanes:
    return total - excess


def _of_halves(halves: Lanes, excess: int) -> Lanes:
    """The sums have wrapped, but the true one fits."""
    both = (halves + (halves << 16)) >> 16
    return ((both - excess) << 16) >> 16  # the low 16 bits, with their sign


_RADIUS = 22_000  # the square of the diameter, with some rounding, fits in 31 bits
SHORTS = Packing(
    int16, box=_RADIUS, radius=_RADIUS, bias=0, add=_add_pairs, finish=_without, instructions=2
)
# 16 bits hold a dot product, or two terms with one side made positive.
_SMALL_BYTES = Packing(
    int8, box=90, radius=181, bias=90, add=_add_to_halves, finish=_of_halves, instructions=2
)


@cache
def byte_packing() -> Packing | None:
    """None if bytes are no quicker than shorts."""
    if cpu().byte_dot:
        return Packing(
            int8,
            box=127,
            radius=_RADIUS,
            bias=0 if cpu().byte_dot == "dotprod" else 128,
            add=_add_fours,
            finish=_without,
            instructions=1,
            by_matrices=has_matrices(),
        )
    return _SMALL_BYTES if cpu().has("avx2") else None


def packing_of(in_bytes: bool) -> Packing:
    packing = byte_packing() if in_bytes else None
    return packing or SHORTS
