"""Collections in a few standard forms, which can be cut and joined.

The forms are a list, an array, `Vectors` with named columns, a frame, a dict of lists, `Bits`,
a CSR array and `LabelledRows`.
"""

from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np

from howfar.items.arrays import in_halves, in_numpy
from howfar.items.bits import Bits
from howfar.items.columns import as_list
from howfar.items.frames import as_frame
from howfar.items.pivot import LabelledRows
from howfar.items.sparse import as_csr, is_sparse, reordered
from howfar.items.vectors import Vectors

type Names = tuple[Any, ...] | None

_USUAL_BYTES = 256


def as_batch(data: Any) -> Any:
    """The same items to any compiled metric. It may share their memory."""
    if isinstance(data, LabelledRows):
        return data._replace(rows=as_csr(data.rows))
    if is_sparse(data):
        return as_csr(data)
    if isinstance(data, Bits):
        return Bits(np.atleast_2d(data.packed))
    if (frame := as_frame(data)) is not None:
        return frame.to_native()
    if not isinstance(data, list | tuple) and (halves := in_halves(data)) is not None:
        return halves
    data = in_numpy(data)
    if hasattr(data, "__array__") and (array := np.asarray(data)).ndim:
        return array.tolist() if array.dtype.kind in "UT" else array
    return as_list(data)


def form_of(batch: Any) -> tuple[Any, ...]:
    """Batches of one form can be joined, and no item changes its type."""
    if isinstance(batch, np.ndarray):
        return batch.dtype, batch.shape[1:]
    if isinstance(batch, Vectors):
        return form_of(batch.rows), batch.columns
    if isinstance(batch, Bits):
        return Bits, batch.packed.shape[1]
    if (frame := as_frame(batch)) is not None:
        return type(batch), tuple(frame.columns), str(frame.schema.dtypes())
    return type(batch), getattr(batch, "shape", ())[1:]


def size_of(data: Any) -> int:
    if isinstance(data, Mapping):
        return len(next(iter(data.values())))
    data = data.rows if isinstance(data, LabelledRows | Vectors) else data
    return data.shape[0] if hasattr(data, "shape") else len(data)


def item_bytes(batch: Any) -> int:
    """What each of its items takes in memory. That is a guess unless they are dense vectors."""
    rows = batch.rows if isinstance(batch, Vectors) else batch
    is_dense = isinstance(rows, np.ndarray) and rows.ndim == 2
    return max(rows.shape[1] * rows.itemsize, 1) if is_dense else _USUAL_BYTES


def taken(batch: Any, rows: slice | np.ndarray) -> Any:
    if isinstance(batch, Mapping):
        return {name: taken(as_list(column), rows) for name, column in batch.items()}
    if isinstance(batch, LabelledRows):
        return LabelledRows(batch.rows[rows], batch.items[rows], batch.features)
    if isinstance(batch, Vectors):
        return batch._replace(rows=batch.rows[rows])
    if isinstance(batch, list) and not isinstance(rows, slice):
        return [batch[row] for row in rows.tolist()]
    return batch[rows] if (frame := as_frame(batch)) is None else frame[rows].to_native()


def joined(batches: list[Any]) -> Any:
    """Of one form. The features of `LabelledRows` must each continue the earlier ones."""
    first = batches[0]
    if len(batches) == 1:
        return first
    if isinstance(first, list):
        return list(chain.from_iterable(batches))
    if isinstance(first, np.ndarray):
        return np.concatenate(batches)
    if isinstance(first, Vectors):
        return first._replace(rows=joined([batch.rows for batch in batches]))
    if isinstance(first, Bits):
        return Bits(joined([batch.packed for batch in batches]))
    if isinstance(first, dict):
        return {name: joined([batch[name] for batch in batches]) for name in first}
    if isinstance(first, LabelledRows):
        rows = [in_order(batch, names_of(batches[-1])).rows for batch in batches]
        labels = [batch.items.astype(object) for batch in batches]
        return LabelledRows(joined(rows), joined(labels), batches[-1].features)
    if is_sparse(first):
        from scipy.sparse import vstack

        return vstack(batches, format="csr")
    import narwhals

    return narwhals.concat(map(as_frame, batches)).to_native()


def names_of(data: Any) -> Names:
    """Of its columns, if they have any."""
    if isinstance(data, LabelledRows):
        return tuple(data.features.tolist())
    if isinstance(data, Vectors):
        return data.columns
    return None if (frame := as_frame(data)) is None else tuple(frame.columns)


def in_order(data: Any, names: Names) -> Any:
    """With its columns in this order, on which the last bit of a sum depends.

    New features of `LabelledRows` come last. A frame with other columns is left to the metric.
    """
    if names is None or (own := names_of(data)) is None or own == names:
        return data
    if isinstance(data, LabelledRows):
        every = tuple(dict.fromkeys(names + own))
        features = np.fromiter(every, object, len(every))
        return LabelledRows(reordered(as_csr(data.rows), own, every), data.items, features)
    if set(own) != set(names):
        return data
    return as_frame(data)[:, [own.index(name) for name in names]].to_native()
