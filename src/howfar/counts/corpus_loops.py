"""Reads the numbers of documents from SQLite's text."""

from howfar.compiler import Kernel
from howfar.simd.primitives import Array, get, put

_ZERO = ord("0")


@Kernel
def read_numbers(text: Array, out: Array) -> int:
    """Whole numbers with commas between them. Returns how many there are."""
    count = number = 0
    for at in range(text.size):
        digit = get(text, at) - _ZERO  # negative for a comma
        put(out, count, number)
        count, number = (count, 10 * number + digit) if digit >= 0 else (count + 1, 0)
    put(out, count, number)
    return count + (text.size > 0)
