"""One pair at the cost of a C extension's call.

`m.distance` is a built-in function. It jumps to an entry made for the last kind of arguments it
saw, which checks them and scores them. Anything else goes to a Python function, which scores it
the general way and may aim the built-in at another entry. All of this runs under the GIL.
"""

import sys
from functools import cache
from math import inf
from typing import Any

import numpy as np
from numpy import float64, int32, int64

from howfar.compiler.cache import entry_address
from howfar.compiler.foreign import (
    HEADER_WORDS,
    array_at,
    call,
    type_of,
    word_at,
)
from howfar.compiler.loader import builtin
from howfar.shapes.scorer import Context
from howfar.simd.primitives import Array, Function, get

FASTCALL = (int, int, int)
SLOTS = 32
_ENTRY, _GENERAL, CONSTANTS, _CONSTANT_COUNT, OWN = range(5)
# NumPy's ABI fixes these words after the object's header: data, ndim, shape, strides, base, dtype.
_DATA, _NDIM, _SHAPE, _STRIDES, _BASE, _DTYPE = range(6)


class _Binding(tuple[Any, ...]):
    """A built-in's `self`. It pickles as the owner, so the built-in pickles as its method."""

    def __reduce__(self) -> tuple[Any, ...]:
        owner = self[1]
        return next, (iter([owner]),)  # an identity function that pickle can name


class Direct:
    def __init__(self, owner: object, name: str, general: Function) -> None:
        self._slots = np.zeros(SLOTS, int64)
        self._general = general
        binding = _Binding((self._slots.ctypes.data, owner, self._slots, general))
        self._slots[_GENERAL] = id(general)
        self.function = builtin(name, entry_address(_dispatch, FASTCALL, "bare"), binding)

    def aim_at_vectors(self, pair: Function, a: Array, b: Array, context: Context) -> None:
        """Serve vectors of these types and this length. The owner keeps the other arrays alive."""
        constants, weights, *_ = context
        entry = _vector_entry(pair, a.dtype.type, b.dtype.type, weights.ndim)
        kinds = id(np.ndarray), id(np.dtype(a.dtype.type)), id(np.dtype(b.dtype.type))
        self.aim(entry, constants, *kinds, len(a), weights.ctypes.data, len(weights))

    def aim(self, entry: Function, constants: Array, *own: int) -> None:
        """The entry finds its `own` numbers in the slots from `OWN` on."""
        if sys._is_gil_enabled():
            address = entry_address(entry, FASTCALL, "bare")
            values = address, id(self._general), constants.ctypes.data, constants.size, *own
            self._slots[: len(values)] = np.array(values)  # one step, so no thread sees half of it


def slots_of(*arrays: Array) -> list[int]:
    """As `listed` reads them."""
    return [value for array in arrays for value in (array.ctypes.data, array.size)]


def _dispatch(binding: int, arguments: int, count: int) -> int:
    address = call("PyLong_AsLongLong", (call("PyTuple_GetItem", (binding, 0)),))
    slots = array_at(address, (SLOTS,), int64)
    if count == 2 and get(slots, _ENTRY):
        result = call(get(slots, _ENTRY), (address, word_at(arguments, 0), word_at(arguments, 1)))
        if result:
            return result
    given = call("PyTuple_New", (count,))
    if not given:
        return 0
    for n in range(count):
        call("Py_IncRef", (word_at(arguments, n),))
        call("PyTuple_SetItem", (given, n, word_at(arguments, n)))
    result = call("PyObject_CallObject", (get(slots, _GENERAL), given))
    call("Py_DecRef", (given,))
    return result


def listed(slots: Array, at: int, dtype: Any) -> Array:
    """The array whose address and size are in two slots."""
    return array_at(get(slots, at), (get(slots, at + 1),), dtype)


def boxed(score: float, whole: bool) -> int:
    if score != score:
        return 0  # the general way says why
    if whole:
        return call("PyLong_FromLongLong", (int(score),))
    return call("PyFloat_FromDouble", (score,))


def _vector_data(item: int, array_type: int, dtype: int, itemsize: int, length: int) -> int:
    """Where a vector's numbers are, or 0 unless it is just what was expected."""
    if type_of(item) != array_type:
        return 0
    start = item + 8 * HEADER_WORDS
    fields = array_at(start, (_DTYPE + 1,), int64)
    ndim = get(array_at(start + 8 * _NDIM, (1,), int32), 0)
    if ndim != 1 or get(fields, _DTYPE) != dtype:
        return 0
    shape, strides = get(fields, _SHAPE), get(fields, _STRIDES)
    fits = word_at(shape, 0) == length and word_at(strides, 0) == itemsize
    return get(fields, _DATA) if fits else 0


def _vector_shape(rows: int, length: int) -> tuple[int]:
    return (rows,)


def _matrix_shape(rows: int, length: int) -> tuple[int, int]:
    return rows, length


@cache
def _vector_entry(pair: Function, a_type: Any, b_type: Any, weight_axes: int) -> Function:
    a_size, b_size = a_type().itemsize, b_type().itemsize
    shape: Function = _matrix_shape if weight_axes == 2 else _vector_shape

    def vectors(address: int, first: int, second: int) -> int:
        slots = array_at(address, (SLOTS,), int64)
        array_type, length = get(slots, OWN), get(slots, OWN + 3)
        a = _vector_data(first, array_type, get(slots, OWN + 1), a_size, length)
        b = _vector_data(second, array_type, get(slots, OWN + 2), b_size, length)
        if not (a and b):
            return 0
        weights = array_at(get(slots, OWN + 4), shape(get(slots, OWN + 5), length), float64)
        x, y = array_at(a, (length,), a_type), array_at(b, (length,), b_type)
        context = Context(listed(slots, CONSTANTS, float64), weights, None, inf)
        return boxed(pair(x, y, context), False)

    return vectors
