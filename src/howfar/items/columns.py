"""Collections of items that are not vectors: lists, arrays, and columns of any frame library."""

import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from howfar.items.arrays import in_numpy
from howfar.items.frames import as_frame
from howfar.runtime.tuning import TUNING


def rereadable(data: Any) -> Any:
    return list(data) if hasattr(type(data), "__next__") else data


def only_column(data: Any) -> Any:
    """A frame's single column, or anything else in a form that can be read twice."""
    if (frame := as_frame(data)) is None:
        return rereadable(data)
    if len(frame.columns) != 1:
        raise ValueError(f"this metric compares one column. Choose among {frame.columns!r:.200}")
    return frame[:, 0].to_native()


def as_list(data: Any) -> list[Any]:
    """The items as Python objects. It may be the user's own list."""
    if type(data) is list:
        return data
    if hasattr(data, "__dlpack__") and not hasattr(data, "__iter__"):
        data = in_numpy(data)
    if isinstance(data, str | bytes | bytearray | Mapping) or not hasattr(data, "__iter__"):
        raise TypeError(f"expected a list of items, not {data!r:.40}. Write [x] for one item")
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(data, method):
            return list(getattr(data, method)())
    return list(data)


class JoinedText(NamedTuple):
    text: str
    lengths: np.ndarray
    missing: np.ndarray


def joined_text(column: Any) -> JoinedText | None:
    """A column of Arrow or Polars strings as one string, with no Python object for each row."""
    if type(column) is list or not hasattr(column, "__len__") or len(column) < TUNING.fewest_joined:
        return None
    polars, arrow = sys.modules.get("polars"), sys.modules.get("pyarrow")
    if polars and isinstance(column, polars.Series) and column.dtype == polars.String:
        lengths = column.str.len_chars().fill_null(0).to_numpy()
        return JoinedText(column.str.join("").item(), lengths, column.is_null().to_numpy())
    if getattr(getattr(column, "dtype", None), "storage", None) == "pyarrow":
        column = getattr(column, "array", column).__arrow_array__()  # pandas
    if not (arrow and isinstance(column, arrow.Array | arrow.ChunkedArray)):
        return None
    if column.type not in (arrow.string(), arrow.large_string()):
        return None
    from pyarrow import compute

    strings = arrow.chunked_array(column.cast(arrow.large_string()).fill_null("")).combine_chunks()
    _, offsets, data = strings.buffers()
    first, last = np.frombuffer(offsets, np.int64)[[strings.offset, strings.offset + len(strings)]]
    text = str(data[first:last], "utf-8") if last > first else ""
    return JoinedText(text, np.asarray(compute.utf8_length(strings)), np.asarray(column.is_null()))
