"""What the loops' hash tables and working arrays share."""

from howfar.simd.primitives import Array, put

MIXER = 0x2545F4914F6CDD1D
"""An odd number whose products carry each bit into all the higher ones."""


def wipe(array: Array, count: int) -> None:
    for n in range(count):
        put(array, n, 0)
