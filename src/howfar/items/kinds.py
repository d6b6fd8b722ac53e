"""What kind of items a collection holds. It never depends on the library that holds them."""

from collections.abc import Sequence
from enum import Enum, auto
from numbers import Number
from typing import Any

import numpy as np

from howfar.items.arrays import in_numpy
from howfar.items.bits import is_bits
from howfar.items.columns import as_list, rereadable
from howfar.items.frames import as_frame
from howfar.items.missing import is_missing
from howfar.items.sparse import is_sparse
from howfar.items.vectors import Vectors


class Kind(Enum):
    NOTHING = auto()
    """No items, or only missing and empty ones, which suit any other kind."""
    TEXT = auto()
    MEMBERS = auto()
    """Sets, and lists of tokens."""
    LISTS_OF_NUMBERS = auto()
    """Of one length. They are vectors to a metric that takes those, and otherwise members."""
    ZEROS_AND_ONES = auto()
    """Such lists, which may as well be indicators."""
    INDICATORS = auto()
    """Lists of booleans, and `Bits`."""
    VECTORS = auto()
    """Arrays, tensors and sparse rows of numbers or booleans, and frames of several columns."""


def classify(collections: Sequence[Any]) -> tuple[list[Any], list[Kind]]:
    """Collections that will be compared, as tables or as lists of plain items, and their kinds."""
    opened = [_opened(data) for data in collections]
    if list not in map(type, opened):
        return opened, [_kind(data, one_length=True, varied_arrays=False) for data in opened]
    # Together, since one pair's two items may differ in length.
    listed = [item for data in opened if type(data) is list for item in data]
    types = set(map(type, listed))
    sized = tuple(kind for kind in types if issubclass(kind, list | tuple | np.ndarray))
    lengths = {len(item) for item in listed if isinstance(item, sized)} if sized else set()
    varied = False
    if len(lengths) > 1 and np.ndarray in types:
        arrays = filter(_is_numbers, listed)
        varied = any(not np.isin(_present(array), (0, 1)).all() for array in arrays)
    return opened, [_kind(data, len(lengths) == 1, varied) for data in opened]


def _opened(data: Any) -> Any:
    if type(data) is np.ndarray and data.ndim > 1 and data.dtype.kind in "biuf":
        return data
    if is_bits(data) or is_sparse(data) or isinstance(data, Vectors):
        return data
    if (frame := as_frame(data)) is not None:
        dtypes = frame.schema.dtypes()
        if len(dtypes) != 1 or dtypes[0].is_numeric() or dtypes[0].is_boolean():
            return frame.to_native()
        data = frame[:, 0].to_native()
    if _is_numbers(array := in_numpy(rereadable(data))) and array.ndim > 1:
        return array
    items = as_list(array)
    if set(map(type, items)) <= {str, list, tuple, set, frozenset, type(None)}:
        return items
    return [None if is_missing(item) else _plain(in_numpy(item)) for item in items]


def _plain(item: Any) -> Any:
    """An array of objects says no more about its cells than a list does."""
    is_objects = isinstance(item, np.ndarray) and item.dtype == object and item.ndim == 1
    return item.tolist() if is_objects and not _is_numbers(item) else item


def _is_numbers(item: Any) -> bool:
    if not (isinstance(item, np.ndarray) and item.ndim):
        return False
    if item.dtype == object:
        return all(isinstance(cell, Number | np.bool_) for cell in _present(item))
    return item.dtype.kind in "biuf"


def _present(array: np.ndarray) -> Any:
    if array.dtype == object:
        return [cell for cell in array.flat if not is_missing(cell)]
    return array[array == array]


def _kind(data: Any, one_length: bool, varied_arrays: bool) -> Kind:
    if is_bits(data):
        return Kind.INDICATORS
    if type(data) is not list or is_sparse(data):
        return Kind.VECTORS
    first = next((item for item in data if item is not None), None)
    if first is None:
        return Kind.NOTHING
    if not isinstance(first, list | tuple | np.ndarray):
        return Kind.TEXT if isinstance(first, str | bytes) else Kind.MEMBERS
    items = [item for item in data if item is not None]
    if all(map(_is_numbers, items)):
        return Kind.MEMBERS if varied_arrays else Kind.VECTORS
    if not all(issubclass(kind, list | tuple | np.ndarray) for kind in set(map(type, items))):
        return Kind.MEMBERS
    if _all_cells(items, lambda cell: isinstance(cell, bool | np.bool_)):
        return Kind.NOTHING if _all_cells(items, is_missing) else Kind.INDICATORS
    if not (one_length and _all_cells(items, lambda cell: isinstance(cell, Number | np.bool_))):
        return Kind.MEMBERS
    binary = len(items[0]) > 1 and _all_cells(items, lambda cell: cell in (0, 1))
    return Kind.ZEROS_AND_ONES if binary else Kind.LISTS_OF_NUMBERS


def _all_cells(items: list[Any], holds: Any) -> bool:
    return all(is_missing(cell) or holds(cell) for item in items for cell in item)
