"""All pairs."""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from howfar.engines.cpu import Scan, Strip
from howfar.kernels import reducers
from howfar.measures.base import Metric
from howfar.measures.catalogue import MetricLike, resolve
from howfar.measures.comparison import ACCURACY, DOUBLE, SINGLE
from howfar.operations.engine import Engine, elsewhere
from howfar.runtime.memory import require_memory
from howfar.runtime.progress import Progress
from howfar.runtime.threads import Run, cut


def pairwise(
    left: Any,
    right: Any | None = None,
    metric: MetricLike = "euclidean",
    *,
    similarity: bool = False,
    condensed: bool = False,
    dtype: DTypeLike | None = None,
    out: np.ndarray | None = None,
    workers: int | None = None,
    progress: Progress = None,
    engine: Engine = "cpu",
) -> np.ndarray:
    """The matrix of `left` against `right`, or against itself.

    `condensed=True` gives the upper triangle as one row, like SciPy's `pdist`. The result is
    float32 for float32 or float16 vectors and float64 otherwise, unless `dtype` or `out` says
    which. `out` may be a memory-mapped file.
    """
    run, chosen = Run(workers, progress), resolve(metric)
    if condensed and right is not None:
        raise ValueError("condensed=True is for one collection against itself")
    if condensed and not chosen.symmetric:
        raise ValueError(f"condensed=True needs a symmetric metric, which {chosen!r} is not")
    if other := elsewhere(engine, "pairwise", left, right):
        return other(left, right, chosen, similarity, condensed, dtype, out, run)
    if out is None and not progress:
        wanted = None if dtype is None else _float_type(dtype)
        found = chosen.at_once(left, left if right is None else right, similarity, run, wanted)
        if found is not None:
            return found if right is not None else _of_one_collection(found, chosen, condensed)
    comparison = chosen.compare(left, right, similarity)
    rows, columns = comparison.shape
    shape = (rows * (rows - 1) // 2,) if condensed else (rows, columns)
    out = matrix_for(shape, comparison.single, dtype, out, left, right)
    if not out.size:
        return out

    mirrored = right is None and chosen.symmetric and comparison.compiled
    target = np.asarray(out)
    direct = target.flags.c_contiguous
    scan = Scan(comparison, ACCURACY[out.dtype], run, triangle=condensed or mirrored)

    def write_in_place(strip: Strip) -> None:
        for tile in scan.tiles(strip):
            top, left = tile.rows.start, tile.columns.start
            scan.write(tile, target, top, left)
            if mirrored:
                reducers.mirror(target, top, tile.rows.stop, left, tile.columns.stop)

    def write_through_buffer(strip: Strip) -> None:
        buffer = np.empty(scan.area(strip), target.dtype)
        for tile in scan.tiles(strip):
            values = buffer[: len(tile.rows) * len(tile.columns)].reshape(len(tile.rows), -1)
            scan.write(tile, values, 0, 0)
            place(values, tile.rows, tile.columns, rows, target, mirrored)

    scan.map(write_in_place if direct and not condensed else write_through_buffer)
    return out


def _of_one_collection(square: np.ndarray, metric: Metric, condensed: bool) -> np.ndarray:
    size = len(square)
    if condensed:
        out = np.empty(size * (size - 1) // 2, square.dtype)
        reducers.condense(square, 0, 0, size, out)
        return out
    if metric.symmetric:
        reducers.mirror(square, 0, size, 0, size)
    return square


def place(
    values: np.ndarray, rows: range, columns: range, size: int, out: np.ndarray, mirrored: bool
) -> None:
    """Copy a tile into a matrix of `size` items, or into its condensed form."""
    if out.ndim == 1:
        reducers.condense(values, rows.start, columns.start, size, np.asarray(out))
        return
    at = slice(rows.start, rows.stop), slice(columns.start, columns.stop)
    if not mirrored:
        out[at] = values
        return
    above = np.less_equal.outer(rows, columns)
    for target in (out, out.T):
        np.copyto(target[at], values, where=above)


def band(
    metric: Metric,
    *given: Any,
    rows: range,
    similarity: bool,
    dtype: np.dtype,
    condensed: bool,
    workers: int,
) -> tuple[np.ndarray, bool]:
    """These rows of what `pairwise` gives, and whether they are only from the diagonal on."""
    comparison = metric._compare(list(given), similarity)
    width = comparison.shape[1]
    triangle = condensed or (len(given) == 1 and metric.symmetric and comparison.compiled)
    first = rows.start * triangle
    values = np.empty((len(rows), width - first), dtype)
    scan = Scan(comparison, ACCURACY[dtype], Run(workers, progress=False), triangle)
    for part in cut(rows, scan.tiling.height):
        for tile in scan.tiles(Strip(part, range(part.start * triangle, width), 0)):
            scan.write(tile, values, part.start - rows.start, tile.columns.start - first)
    return values, triangle


def matrix_for(
    shape: tuple[int, ...], single: bool, dtype: Any, out: Any = None, *inputs: Any
) -> np.ndarray:
    if out is None:
        return _allocate(
            shape, _float_type((SINGLE if single else DOUBLE) if dtype is None else dtype)
        )
    _check_out(out, shape, dtype, *inputs)
    return out


def _float_type(dtype: Any) -> np.dtype:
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
    if _float_type(out.dtype) != (out.dtype if dtype is None else np.dtype(dtype)):
        raise TypeError(f"out holds {out.dtype} but dtype is {np.dtype(dtype)}. Give only one")
    if out.shape != shape:
        raise ValueError(f"out must have shape {shape}, not {out.shape}")
    if not out.flags.writeable:
        raise ValueError("out is read-only")
    if out.ndim == 1 and not out.flags.c_contiguous:
        raise ValueError("out must be contiguous for condensed=True")
    if any(isinstance(data, np.ndarray) and np.may_share_memory(out, data) for data in inputs):
        raise ValueError("out overlaps an input, which would be overwritten while it is read")
