"""Compiled code's access to CPython: its stable C interface, with objects as addresses."""

from typing import Any

from numpy import int64

from howfar.simd.primitives import Array, first_lane, get, load_joined, prefetch, primitive, rarely

HEADER_WORDS = object.__basicsize__ // 8
"""Of any object. The last is its type."""


@primitive
def call(function: str | int, arguments: tuple[Any, ...]) -> Any:
    """Call a C function, by its name or address, that returns a pointer or a 64-bit integer."""


@primitive
def array_at(address: int, shape: tuple[int, ...], dtype: Any) -> Array:
    """An array over memory that something else owns."""


@primitive
def address_of(array: Array) -> Any:
    """Where the array's first element is."""


@primitive
def unwind() -> None:
    """Leave the kernel at once, with the Python error that is set."""


def word_at(address: int, index: int) -> int:
    return get(array_at(address, (index + 1,), int64), index)


def type_of(item: int) -> int:
    return word_at(item, HEADER_WORDS - 1)


def word_in(content: Array, at: int) -> int:
    """Eight bytes from any place of an array of bytes, which must have that many after it."""
    return first_lane(load_joined(array_at(address_of(content) + at, (1,), int64), 0, 1))


def prefetch_all(array: Array) -> None:
    """Start bringing the array's first few thousand bytes into the cache."""
    for offset in range(0, min(array.size * array.itemsize, 2048), 64):
        prefetch(address_of(array) + offset)


def check_in(check: int) -> None:
    """Call a Python function from a kernel that has released the GIL, and stop if it raises."""
    if check:
        state = call("PyGILState_Ensure", ())
        result = call("PyObject_CallNoArgs", (check,))
        call("Py_DecRef", (result,))
        call("PyGILState_Release", (state,))
        if not result:
            unwind()


def text_length(item: int) -> int:
    """A string's length, or -1 for any other object."""
    length = call("PyUnicode_GetLength", (item,))
    if length < 0:
        call("PyErr_Clear", ())
    return length


def copy_text(text: int, codes: Array) -> None:
    call("PyUnicode_AsUCS4", (text, address_of(codes), codes.size, 0))


_STEPS_BETWEEN_CHECKS = 2**22


def spend(steps: int, so_far: int, check: int) -> int:
    """The steps taken since Python last had a chance to stop the work."""
    if rarely(so_far + steps >= _STEPS_BETWEEN_CHECKS):
        check_in(check)
        return 0
    return so_far + steps
