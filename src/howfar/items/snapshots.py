"""Copies that later changes to the user's collection do not reach."""

import copy
import pickle
from array import array
from os import PathLike
from typing import Any

import numpy as np

from howfar.items.arrays import in_numpy
from howfar.items.frames import library_of


def snapshot(data: Any) -> Any:
    """Containers are copied at any depth. Other objects, which only a function reads, are not."""
    if data is None or isinstance(data, str | bytes | int | float | PathLike):
        return data
    if isinstance(data, list | tuple):
        members = [member if type(member) is str else snapshot(member) for member in data]
        if hasattr(data, "_fields"):
            return type(data)(*members)
        return members if isinstance(data, list) else tuple(members)
    if isinstance(data, dict):
        copied = copy.copy(data)
        for name, value in data.items():
            copied[name] = snapshot(value)
        return copied
    if isinstance(data, np.ndarray) and data.dtype == object:
        return np.fromiter(map(snapshot, data.flat), object, data.size).reshape(data.shape)
    if library := library_of(data):
        return _OF_A_LIBRARY[library](data)
    if isinstance(data, memoryview):
        return bytes(data)
    if isinstance(data, array):
        return copy.copy(data)
    if hasattr(data, "__dlpack__") and not isinstance(data, np.ndarray):
        return data.detach().clone() if hasattr(data, "detach") else in_numpy(data).copy()
    return data.copy() if hasattr(data, "copy") else data


def _of_pandas(data: Any) -> Any:
    """Its own deep copy shares the objects in the cells."""
    copied = data.copy(deep=True)
    if data.ndim == 2:
        for place, dtype in enumerate(data.dtypes):
            if dtype == object:  # noqa: E721
                copied.isetitem(place, _of_pandas(data.iloc[:, place]))
    elif data.dtype == object and hasattr(data, "iloc"):
        cells = snapshot(data.to_numpy())
        copied = type(data)(cells, index=data.index, name=data.name, dtype=object)
    return copied


def _of_polars(data: Any) -> Any:
    import polars as pl

    if not isinstance(data, pl.Series):
        return pl.DataFrame([_of_polars(column) for column in data.lazy().collect()])
    if data.dtype == pl.Object:
        return pl.Series(data.name, snapshot(data.to_list()), pl.Object)
    return _serialized(data)


def _serialized(data: Any) -> Any:
    """Polars' and Arrow's own copies share their memory, which may be a NumPy array's."""
    return pickle.loads(pickle.dumps(data))


_OF_A_LIBRARY = {"pandas": _of_pandas, "polars": _of_polars, "pyarrow": _serialized}
