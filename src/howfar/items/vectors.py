"""Dense vectors: anything table-like becomes one C-contiguous array that kernels can read."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence, Set, ValuesView
from decimal import Decimal
from math import inf
from numbers import Number, Rational
from typing import Any, NamedTuple, cast

import numpy as np

from howfar.items.arrays import (
    LARGEST_EXACT_INTEGER,
    USER_DEFINED,
    in_halves,
    in_numpy,
    is_beyond_floats,
    is_half,
    of_column,
)
from howfar.items.frames import as_frame, column_order
from howfar.items.missing import is_missing

# Each is widened as it is loaded, so none needs a copy.
READABLE = frozenset(map(np.dtype, (np.float64, np.float32, np.uint8, np.int8)))
_PLAIN = {list, tuple, np.ndarray, float, int}
_WOULD_ROUND = (
    "integers and decimals beyond 2**53 do not fit in float64, so close ones would seem equal. "
    "Subtract an offset, or convert them to floats to accept the rounding"
)


class Vectors(NamedTuple):
    rows: np.ndarray
    single: bool
    """Whether the user's numbers were float32 or float16."""
    columns: tuple[Any, ...] | None = None
    """Their names, if they came from a frame."""

    def ordered_like(self, columns: Sequence[Any] | None) -> Vectors:
        if columns is None or self.columns is None or self.columns == tuple(columns):
            return self
        rows = self.rows.take(column_order(self.columns, columns), axis=1)
        return Vectors(rows, self.single, tuple(columns))


def as_vectors(data: Any, keep_halves: bool = False) -> Vectors:
    """A collection, with one vector a row. Only an index's items stay float16 or bfloat16."""
    if isinstance(data, Vectors):
        rows = np.asarray(data.rows)
        return data._replace(rows=rows if keep_halves else _readable(rows))
    if type(data) is np.ndarray:
        array, columns = data, None
    elif keep_halves and (halves := in_halves(data)) is not None:
        array, columns = halves, None
    elif _is_plain_pandas(data):
        array, columns = data.to_numpy(), tuple(data.columns.tolist())
    elif (frame := as_frame(data)) is not None:
        array, columns = _frame_numbers(frame)
    else:
        array, columns = _array(data), None
    if array.ndim == 1 and array.dtype == object and _is_row(_first_present(array)):
        array = _array(list(array))
    is_kept = keep_halves and is_half(array.dtype)
    rows = np.ascontiguousarray(array) if is_kept else _readable(array)
    if rows.ndim != 2:
        if rows.shape != (0,):
            raise ValueError(_not_a_collection(rows))
        rows = rows.reshape(0, 0)
    elif rows.size == 0 and len(rows):
        raise ValueError("the vectors are empty: each needs at least one number")
    return Vectors(rows, array.dtype.char in "ef" or array.dtype.isbuiltin == USER_DEFINED, columns)


def _is_plain_pandas(data: Any) -> bool:
    """Narwhals would take longer to look at such a frame than a small job takes."""
    if type(data) is not getattr(sys.modules.get("pandas"), "DataFrame", None):
        return False
    kinds = set(data.dtypes.array)
    return len(kinds) == 1 and kinds <= READABLE and data.columns.is_unique


def _first_present(cells: Any) -> Any:
    return next((cell for cell in cells if not is_missing(cell)), None)


def _is_row(item: Any) -> bool:
    sized = hasattr(item, "__len__") or hasattr(item, "__dlpack__")
    return sized and not isinstance(item, str | bytes | Set | Mapping)


def holds_vectors(data: Any) -> bool:
    """Whether these are numbers in rows of one length, none of which float64 would round."""
    if isinstance(data, np.ndarray) and data.dtype.kind == "f":
        return True
    try:
        as_vectors(data)
    except TypeError, ValueError:
        return False
    return True


def as_numbers(data: Any) -> np.ndarray:
    """An array of any shape."""
    return _readable(data if type(data) is np.ndarray else _array(data))


def as_vector(data: Any) -> np.ndarray:
    vector = as_numbers(data)
    if vector.ndim != 1 or not vector.size:
        raise ValueError(
            f"expected one vector of numbers, not an array of shape {vector.shape}. "
            "For collections, use pairwise or paired"
        )
    return vector


def by_label(
    a: Any, b: Any, columns: Sequence[Any] | None, arranged: Callable[[list[Any]], Any]
) -> tuple[Any, Any]:
    """Two rows of pandas frames, with their values in one order.

    That is the order that `arranged` makes of a row's labels, or that of `columns`, or else a's.
    """
    pandas = sys.modules.get("pandas")

    def ordered(row: Any, otherwise: Any) -> Any:
        if not (pandas and isinstance(row, pandas.Series) and row.index.is_unique):
            return row
        wanted = arranged(row.index.tolist()) or list(otherwise)
        return row.loc[wanted] if len(wanted) == len(row) and set(wanted) == set(row.index) else row

    shared = columns or (a.index if pandas and isinstance(a, pandas.Series) else ())
    return ordered(a, shared), ordered(b, shared)


def require_same_length(first: int, second: int) -> None:
    if first != second:
        raise ValueError(f"vectors must have the same length, but these have {first} and {second}")


def _not_a_collection(array: np.ndarray) -> str:
    cure = {
        0: "Pass a list of vectors",
        1: "Write [x] for one vector, or reshape(-1, 1) for many vectors of one number",
    }.get(array.ndim, "Flatten each item with reshape(len(x), -1)")
    return f"expected one vector a row, not an array of shape {array.shape}. {cure}"


def _array(data: Any) -> np.ndarray:
    if isinstance(data, Iterator | ValuesView):
        data = list(data)
    elif hasattr(data, "toarray"):
        raise TypeError("this needs dense vectors. Convert the sparse array with toarray()")
    data = in_numpy(data)
    listed = isinstance(data, list | tuple)
    if listed and not set(map(type, data)) <= _PLAIN and _is_row(_first_present(data)):
        data = _whole_rows(data)
    try:
        array = np.asarray(data)
    except ValueError:
        lengths = [len(row) if hasattr(row, "__len__") else 1 for row in data]
        odd = next((at for at, length in enumerate(lengths) if length != lengths[0]), None)
        if odd is None:
            raise ValueError("a vector holds a list where a number should be") from None
        raise ValueError(
            f"vectors must have the same length, but row 0 has {lengths[0]} "
            f"and row {odd} has {lengths[odd]}"
        ) from None
    # Next to a float, NumPy would round a huge integer without a word.
    if listed and array.dtype == np.float64 and (np.abs(array) >= LARGEST_EXACT_INTEGER).any():
        return np.array(data, object)
    return array


def _whole_rows(rows: Any) -> Any:
    """As lists and NumPy arrays, with a row of NaN for each missing one."""
    rows = list(map(in_numpy, rows))
    blank = np.full(np.shape(_first_present(rows)), np.nan, np.float32)
    return [blank if is_missing(row) else row for row in rows]


def _frame_numbers(frame: Any) -> tuple[np.ndarray, tuple[Any, ...] | None]:
    dtypes = frame.schema.dtypes()
    if len(dtypes) == 1 and not dtypes[0].is_numeric() and len(frame):
        cells = of_column(frame[:, 0])
        if _is_row(_first_present(cells)):
            return _array(cells), None  # a column of vectors
    alike = all(dtype == dtypes[0] for dtype in dtypes)
    if not dtypes or (alike and (dtypes[0].is_float() or _has_whole_numbers(frame, dtypes[0]))):
        return frame.to_numpy(), tuple(frame.columns)
    columns = []
    for column in frame.iter_columns():
        try:
            columns.append(_readable(np.asarray(of_column(column))))
        except TypeError:
            raise TypeError(
                f"column {column.name!r} does not hold real numbers. Select the numeric columns"
            ) from None
    in_bytes = all(column.dtype == columns[0].dtype and column.itemsize == 1 for column in columns)
    return np.stack(columns, axis=1, dtype=None if in_bytes else np.float64), tuple(frame.columns)


def _has_whole_numbers(frame: Any, dtype: Any) -> bool:
    """Whether they are integers without nulls, for which the library would make floats."""
    narrow = dtype.is_integer() and "128" not in str(dtype)
    return narrow and not any(column.null_count() for column in frame.iter_columns())


def _readable(array: np.ndarray) -> np.ndarray:
    """The same numbers, exactly, in a type and layout that kernels read."""
    dtype = array.dtype
    if dtype in READABLE:
        flags = array.flags
        return array if flags.c_contiguous and flags.aligned else array.copy()
    if dtype.kind == "b":
        return array.astype(np.uint8, order="C")
    if dtype.kind == "O":
        return _from_objects(array)
    if dtype.isbuiltin == USER_DEFINED:
        return _readable(in_numpy(array))
    if dtype.kind not in "fiu":
        raise TypeError(_not_numbers(dtype.kind))
    if dtype.kind != "f" and dtype.itemsize == 8 and is_beyond_floats(array):
        raise ValueError(_WOULD_ROUND)
    return array.astype(np.float32 if np.can_cast(dtype, np.float32) else np.float64, order="C")


def _from_objects(array: np.ndarray) -> np.ndarray:
    def number(value: Any) -> float:
        if is_missing(value):
            return np.nan
        if isinstance(value, np.integer):
            value = int(value)
        if isinstance(value, Decimal | Rational):
            if LARGEST_EXACT_INTEGER < abs(cast(int, value)) < inf:
                raise ValueError(_WOULD_ROUND)
        elif isinstance(value, str | bytes | complex):
            raise TypeError(f"found {value!r:.40}: {_not_numbers(np.asarray(value).dtype.kind)}")
        elif not isinstance(value, Number | np.bool_):
            raise TypeError(f"vectors hold numbers, not values of type {type(value).__name__}")
        return float(value)

    return np.fromiter(map(number, array.flat), np.float64, array.size).reshape(array.shape)


def _not_numbers(kind: str) -> str:
    if kind in "UST":
        return (
            "this metric compares numbers, not text. Convert the text, or choose a metric for it, "
            "such as tfidf_cosine or levenshtein"
        )
    if kind == "c":
        return "complex numbers are not supported. Pass the real and imaginary parts as columns"
    return "this metric compares real numbers. Convert dates, durations and records to numbers"
