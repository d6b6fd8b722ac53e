"""A collection as blocks in a Dask graph."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import dask
import numpy as np

from howfar.items.batches import size_of, taken
from howfar.items.bits import Bits
from howfar.items.columns import as_list
from howfar.items.frames import as_frame, is_dask_collection
from howfar.items.keys import key_column
from howfar.items.packed import starts_of
from howfar.items.pivot import LabelledRows
from howfar.items.sparse import is_sparse


class Block(NamedTuple):
    items: Any
    """Delayed, and so are the keys."""
    keys: Any
    start: int
    size: int


def as_node(value: Any) -> Any:
    """In the graph and not scattered, so that the scheduler can replace what a lost worker held."""
    return dask.delayed(_opened, pure=False)(_Sealed(value))


class _Sealed:
    """Keeps Dask from reading a long list as a part of the graph."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _opened(sealed: _Sealed) -> Any:
    return sealed.value


def sliceable(data: Any) -> Any:
    if isinstance(data, LabelledRows):
        return data._replace(rows=data.rows.tocsr())
    if is_sparse(data) and hasattr(data, "tocsr"):
        return data.tocsr()
    if is_dask_collection(data) or isinstance(data, list | np.ndarray | Mapping | Bits):
        return data
    frame = as_frame(data)
    return as_list(data) if frame is None else frame.to_native()


def knows_its_sizes(collection: Any) -> bool:
    return hasattr(collection, "chunks") and not np.isnan(collection.shape[0])


def as_blocks(data: Any, by: Any, count: int, client: Any, like: Any = None) -> list[Block]:
    """A Dask collection keeps its own blocks. Any other is cut into `count`.

    `like` is the other side's keys.
    """
    if not is_dask_collection(data):
        size = size_of(data)
        cuts = np.linspace(0, size, count + 1).astype(int)
        starts = np.unique(cuts) if size else np.zeros(2, int)
        parts = [as_node(taken(data, slice(*span))) for span in pairwise(starts.tolist())]
    elif hasattr(data, "chunks"):
        data = data.rechunk(dict.fromkeys(range(1, data.ndim), -1)) if data.ndim > 1 else data
        parts = list(data.to_delayed().ravel())
        starts = starts_of(data.chunks[0] if knows_its_sizes(data) else _sizes(parts, client))
    else:
        parts = data.to_delayed()
        starts = starts_of(_sizes(parts, client))
    spans = list(pairwise(starts.tolist()))
    keys = [by] * len(parts)
    if not (by is None or isinstance(by, str)):
        given = by.compute(scheduler=client) if is_dask_collection(by) else by
        every = key_column(given, None, like)
        if len(every) != starts[-1]:
            raise ValueError(
                f"by has {len(every):,} keys for {starts[-1]:,} items. It needs one for each"
            )
        keys = [as_node(every[start:stop]) for start, stop in spans]
    return [
        Block(part, own, start, stop - start)
        for part, own, (start, stop) in zip(parts, keys, spans, strict=True)
    ]


def _sizes(parts: list[Any], client: Any) -> tuple[int, ...]:
    return dask.compute(*map(dask.delayed(size_of), parts), scheduler=client)
