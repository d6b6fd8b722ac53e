"""Sets, given by their members or as indicator vectors. What could be either is refused."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from howfar.items.bags import Bags
from howfar.items.bits import BitRows, Bits, as_bits, from_indicators, is_bits
from howfar.items.columns import as_list, only_column
from howfar.items.frames import as_frame
from howfar.items.sparse import SparseRows, as_sparse, is_sparse
from howfar.items.tokens import Tokens
from howfar.items.vectors import as_vectors


class Members(NamedTuple):
    rows: SparseRows
    """All values are 1."""
    missing: np.ndarray


def as_sets(collections: Sequence[Any], tokens: Tokens) -> Bags | list[Members] | list[BitRows]:
    given = [_opened(data) for data in collections]
    filled = [data for data in given if not (type(data) is list and not data)]
    indicators = [_holds_indicators(data) for data in filled]
    lists = [data for data, flag in zip(filled, indicators, strict=True) if not flag]
    if lists and _could_be_indicators([item for data in lists for item in data]):
        raise ValueError(
            "lists of only 0 and 1 may hold members or indicators. For members, write sets such as "
            "{0, 1}; for indicators, write booleans such as [True, False] or use a NumPy array"
        )
    if not any(indicators):
        return Bags(given, tokens)
    if lists:
        raise TypeError("one side holds members and the other indicator vectors. Give both one way")
    if not any(map(is_sparse, given)):
        return as_bits(given)
    given = [
        np.unpackbits(np.atleast_2d(x.packed), axis=1) if isinstance(x, Bits) else x for x in given
    ]
    for data in given:
        if not is_sparse(data):
            from_indicators(as_vectors(data).rows)  # refuses other numbers
    return [
        members(rows.keeping(rows.values != 0), rows.any_in_row(np.isnan(rows.values)))
        for rows in as_sparse(given)
    ]


def members(rows: SparseRows, missing: np.ndarray) -> Members:
    return Members(rows._replace(values=np.ones(len(rows.indices))), missing)


def _opened(data: Any) -> Any:
    """Vectors as they are, and any other collection as a list of its items."""
    if is_bits(data) or is_sparse(data) or (_is_numeric(data) and data.ndim > 1):
        return data
    frame = as_frame(data)
    if frame is not None and (len(frame.columns) > 1 or _is_numeric(frame.to_numpy())):
        return data
    return as_list(only_column(data))


def _is_numeric(item: Any) -> bool:
    dtype = getattr(item, "dtype", None)
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _holds_indicators(data: Any) -> bool:
    if type(data) is not list or is_bits(data) or is_sparse(data):
        return True
    if all(_is_numeric(item) and np.ndim(item) for item in data):
        ragged = len(set(map(len, data))) > 1
        return not (ragged and any((item > 1).any() for item in data))
    return (
        all(isinstance(item, list | tuple) for item in data)
        and any(data)
        and all(isinstance(x, bool | np.bool_) for item in data for x in item)
    )


def _could_be_indicators(items: list[Any]) -> bool:
    rows = [item for item in items if item is not None]
    return (
        bool(rows)
        and all(
            isinstance(row, list | tuple | np.ndarray) and len(row) == len(rows[0]) > 1
            for row in rows
        )
        and all(isinstance(x, Real | np.bool_) and x in (0, 1) for row in rows for x in row)
    )
