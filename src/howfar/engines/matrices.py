"""The array that `pairwise` fills: a new one, or the user's own."""

from math import prod
from typing import Any

import numpy as np

from howfar.runtime.memory import require_memory
from howfar.search.comparison import ACCURACY, DOUBLE, SINGLE


def matrix_for(
    shape: tuple[int, ...], single: bool, dtype: Any, out: Any = None, *inputs: Any
) -> np.ndarray:
    if out is None:
        if dtype is None:
            dtype = SINGLE if single else DOUBLE
        return _allocate(shape, float_type(dtype))
    _check_out(out, shape, dtype, *inputs)
    return out


def float_type(dtype: Any) -> np.dtype:
    found = np.dtype(dtype)
    if found not in ACCURACY:
        raise TypeError(f"scores are float32 or float64, not {found}")
    return found


def _allocate(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    require_memory(
        prod(shape) * dtype.itemsize,
        "the matrix of all pairs",
        "Use nearest or within, or pass a memory-mapped file as out=",
    )
    return np.empty(shape, dtype)


def _check_out(out: Any, shape: tuple[int, ...], dtype: Any, *inputs: Any) -> None:
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
    if float_type(out.dtype) != (out.dtype if dtype is None else np.dtype(dtype)):
        raise TypeError(f"out holds {out.dtype} but dtype is {np.dtype(dtype)}. Give only one")
    if out.shape != shape:
        raise ValueError(f"out must have shape {shape}, not {out.shape}")
    if not out.flags.writeable:
        raise ValueError("out is read-only")
    if out.ndim == 1 and not out.flags.c_contiguous:
        raise ValueError("out must be contiguous for condensed=True")
    if any(isinstance(data, np.ndarray) and np.may_share_memory(out, data) for data in inputs):
        raise ValueError("out overlaps an input, which would be overwritten while it is read")
