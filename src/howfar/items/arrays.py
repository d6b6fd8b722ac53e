"""Other libraries' columns and tensors as NumPy arrays or lists, with no number changed."""

import sys
from typing import Any

import numpy as np

from howfar.items.frames import as_column
from howfar.items.missing import is_missing

LARGEST_EXACT_INTEGER = 2**53
USER_DEFINED = 2
"""The `isbuiltin` of bfloat16 and other types that packages register with NumPy."""
_PYTHONS_OWN = str, bytes, list, tuple, set, frozenset, int, float, type(None)


def in_numpy(data: Any) -> Any:
    """An array if it holds numbers, with NaN for the missing ones, and a list for other columns.

    Whatever is neither a column nor a tensor stays as it is.
    """
    if isinstance(data, _PYTHONS_OWN):
        return data
    if isinstance(data, np.ndarray):
        return _of_array(data)
    if (column := as_column(data)) is not None:
        return of_column(column)
    if (torch := sys.modules.get("torch")) and isinstance(data, torch.Tensor):
        narrow = data.is_floating_point() and data.element_size() < 4
        return (data.float() if narrow else data).numpy(force=True)
    if hasattr(data, "__dlpack__"):
        return _of_array(np.asarray(data) if hasattr(data, "__array__") else np.from_dlpack(data))
    return data


def is_half(dtype: np.dtype) -> bool:
    return dtype.itemsize == 2 and dtype.isnative and dtype.name in ("float16", "bfloat16")


def in_halves(data: Any) -> np.ndarray | None:
    """An array or a tensor of float16 or bfloat16, or a list of their rows, in that type."""
    if type(data) in (list, tuple):
        if not data or in_halves(first := data[0]) is None or type(first) in (list, tuple):
            return None
        rows: list[Any] = list(map(in_halves, data))
        kinds = {None if row is None else (row.dtype, row.shape) for row in rows}
        return np.stack(rows) if len(kinds) == 1 else None
    torch = sys.modules.get("torch")
    if torch and isinstance(data, torch.Tensor):
        if data.dtype != torch.bfloat16:
            return data.numpy(force=True) if data.dtype == torch.float16 else None
        from ml_dtypes import bfloat16

        return data.detach().view(torch.int16).numpy(force=True).view(bfloat16)
    dtype = getattr(data, "dtype", None)
    if isinstance(dtype, np.dtype) and is_half(dtype) and not np.ma.isMaskedArray(data):
        return np.asarray(data) if np.ndim(data) else None
    return None


def _of_array(array: np.ndarray) -> np.ndarray:
    if type(array) is not np.ndarray and np.ma.isMaskedArray(array):
        return _with_nan(np.ma.getdata(array), np.ma.getmaskarray(array))
    return array.astype(np.float32) if array.dtype.isbuiltin == USER_DEFINED else array


def _with_nan(values: np.ndarray, missing: np.ndarray) -> np.ndarray:
    if not missing.any():
        return values
    if values.dtype.kind in "iu" and is_beyond_floats(values[~missing]):
        values = values.astype(object)
    return np.where(missing, np.nan if values.dtype.kind in "biuf" else None, values)  # type: ignore[arg-type]


def is_beyond_floats(integers: np.ndarray) -> bool:
    """Whether float64 could make two of these equal."""
    largest = max(int(integers.max(initial=0)), -int(integers.min(initial=0)))
    return largest > LARGEST_EXACT_INTEGER


def of_column(column: Any) -> np.ndarray | list[Any]:
    """Of a Narwhals series. Lists of a fixed length give an array's rows."""
    import narwhals as nw

    dtype = column.dtype
    member = getattr(column.dtype, "inner", None)
    if dtype.is_float():
        return column.to_numpy()
    if dtype == nw.Boolean or (dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128)):
        if not column.null_count():
            return column.to_numpy()
        filled = column.fill_null(False if dtype == nw.Boolean else 0)
        return _with_nan(filled.to_numpy(), column.is_null().to_numpy())
    in_bytes = dtype == nw.Array and member in (nw.Int8, nw.UInt8)
    if member is not None and (member.is_float() or in_bytes) and not column.null_count():
        rows = column.to_numpy()  # much quicker than lists, and it keeps float32
        return rows if rows.ndim > 1 else list(rows)
    cells = [None if is_missing(cell) else cell for cell in column.to_list()]
    if dtype == nw.Array and (member == nw.Boolean or member.is_numeric()):  # type: ignore[union-attr]
        return [None if cell is None else _of_numbers(cell) for cell in cells]
    return _of_numbers(cells) if dtype.is_numeric() else cells


def _of_numbers(cells: list[Any]) -> np.ndarray:
    return np.array(cells, object if None in cells else None)
