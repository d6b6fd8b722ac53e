"""Vectors so short that they get loops of their own, which the compiler unrolls."""

from howfar.simd.primitives import Array, assume


def known_length(dimensions: int) -> int:
    """The length, if it is so short that it gets loops of its own, and otherwise 0."""
    return dimensions if dimensions <= 4 else 0


def expect(rows: Array, length: int) -> None:
    """Tells the compiler the rows' `known_length`."""
    assume((length == 0) | (rows.shape[1] == length))
