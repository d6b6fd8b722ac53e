"""What the loops' hash tables and working arrays share."""

from typing import Any

import numpy as np

from howfar.simd.cpu import CACHE_LINE
from howfar.simd.primitives import Array, put

MIXER = 0x2545F4914F6CDD1D
"""An odd number whose products carry each bit into all the higher ones."""


def wipe(array: Array, count: int) -> None:
    for n in range(count):
        put(array, n, 0)


def aligned_empty(size: int, dtype: Any) -> np.ndarray:
    """An array that starts on a cache line, so that no load from it spans two."""
    space = np.empty(size + CACHE_LINE, dtype)
    start = (-space.ctypes.data % CACHE_LINE) // space.itemsize
    return space[start : start + size]
