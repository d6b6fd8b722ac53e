"""Reads Python strings into one array of code points."""

from numpy import int32, uint8

from howfar.compiler import Kernel
from howfar.compiler.foreign import address_of, array_at, call, copy_text, text_length, unwind
from howfar.simd.primitives import Array, get, load, prefetch, put, store, zeros

_AT_ONCE = 8
_AHEAD = 12


def _copy_ascii(text: int, codes: Array, size: Array) -> bool:
    """Copy a string if it is ASCII, which CPython then lends as bytes."""
    address = call("PyUnicode_AsUTF8AndSize", (text, address_of(size)))
    if not address:
        call("PyErr_Clear", ())  # a lone surrogate
    if not address or get(size, 0) != codes.size:
        return False
    letters = array_at(address, (codes.size,), uint8)
    like = zeros(int32, _AT_ONCE)
    if codes.size < _AT_ONCE:
        for n in range(codes.size):
            put(codes, n, get(letters, n))
        return True
    for start in range(0, codes.size, _AT_ONCE):
        at = min(start, codes.size - _AT_ONCE)
        store(codes, at, load(letters, at, like))
    return True


def copy_texts(
    texts: int,
    none: int,
    first: int,
    done: int,
    starts: Array,
    missing: Array,
    codes: Array,
    highest: Array,
) -> int:
    """Copy a list's strings from `first + done` on. Gives how many fit, or -1 at a non-string.

    `highest` is the highest code beyond ASCII so far, and a spare word.
    """
    # Asking for other text as bytes makes CPython keep a second copy, so that is soon given up.
    credit = 30
    for n in range(done, missing.size):
        if n + _AHEAD < missing.size:
            prefetch(call("PyList_GetItem", (texts, first + n + _AHEAD)))
        item = call("PyList_GetItem", (texts, first + n))
        start = get(starts, n)
        if not item:
            unwind()  # another thread has shortened the list
        length = 0 if item == none else text_length(item)
        if length < 0 or start + length > codes.size:
            return -1 if length < 0 else n
        put(missing, n, item == none)
        put(starts, n + 1, start + length)
        text = array_at(address_of(codes) + 4 * start, (length,), int32)
        if length and credit > 0 and _copy_ascii(item, text, highest[1:]):
            credit += 1
        elif length:
            credit -= 20
            copy_text(item, text)
            most = int32(get(highest, 0))
            for at in range(length):
                most = max(most, get(text, at))
            put(highest, 0, most)
    return missing.size


pack_texts = Kernel(copy_texts, keep_gil=True)


def item(codes: Array, starts: Array, n: int) -> Array:
    return array_at(
        address_of(codes) + 4 * get(starts, n), (get(starts, n + 1) - get(starts, n),), int32
    )


@Kernel
def copy_stretches(array: Array, firsts: Array, starts: Array, out: Array) -> None:
    for n in range(firsts.size):
        shift = get(firsts, n) - get(starts, n)
        for at in range(get(starts, n), get(starts, n + 1)):
            put(out, at, get(array, at + shift))
