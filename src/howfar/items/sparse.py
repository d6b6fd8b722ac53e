"""Sparse rows in one canonical form, whatever SciPy format and disorder they came in."""

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from howfar.items.loops.sparse import count_columns, count_distinct, row_keys, transpose
from howfar.items.packed import Sequences, starts_of, stretches
from howfar.items.pivot import LabelledRows
from howfar.items.vectors import as_numbers, as_vectors, require_same_length
from howfar.runtime.memory import require_memory
from howfar.runtime.threads import cut

_MOST_COLUMNS = 2**31 - 1
_SORTED_AT_ONCE = 4096


class SparseRows(NamedTuple):
    starts: np.ndarray
    indices: np.ndarray
    """Ascending and distinct within a row, as int32."""
    values: np.ndarray
    width: int
    """The vectors' length."""
    used: np.ndarray | None = None
    """If set, `indices` count only these columns, because the rest are empty."""
    single: bool = False
    names: tuple[Any, ...] | None = None

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def span(self) -> int:
        """Every index is below this."""
        return self.width if self.used is None else len(self.used)

    def lengths(self) -> np.ndarray:
        return self.starts[1:] - self.starts[:-1]

    def entry_rows(self) -> np.ndarray:
        return np.repeat(np.arange(self.size), self.lengths())

    def column_counts(self) -> np.ndarray:
        counts = np.zeros(self.span, np.int32)
        count_columns(self.indices, counts)
        return counts

    def original_indices(self) -> np.ndarray:
        return self.indices if self.used is None else self.used[self.indices]

    def any_in_row(self, flags: np.ndarray) -> np.ndarray:
        found = np.zeros(self.size, bool)
        found[self.starts.searchsorted(np.flatnonzero(flags), "right") - 1] = True
        return found

    def keeping(self, flags: np.ndarray) -> SparseRows:
        if flags.all():
            return self
        starts = starts_of(flags)[self.starts]
        return self._replace(starts=starts, indices=self.indices[flags], values=self.values[flags])

    def take(self, chosen: np.ndarray) -> SparseRows:
        starts, indices, values = stretches(self.starts, chosen, self.indices, self.values)
        return self._replace(starts=starts, indices=indices, values=values)

    def transposed(self) -> SparseRows:
        starts = np.zeros(self.span + 2, np.int64)
        indices, values = np.empty_like(self.indices), np.empty_like(self.values)
        transpose(self.starts, self.indices, self.values, starts, indices, values)
        return SparseRows(starts[:-1], indices, values, self.size)


def token_counts(tokens: Sequences, columns: np.ndarray, width: int) -> SparseRows:
    """How often each item has each code. Without `columns`, that of a code is the code plus one."""
    starts = np.zeros(len(tokens.starts), np.int64)
    room = len(tokens.codes)
    indices, counts = np.empty(room, np.int32), np.empty(room)
    for rows in cut(range(tokens.size), _SORTED_AT_ONCE * tokens.size // (room + 1) + 1):
        own = tokens.starts[rows.start : rows.stop + 1]
        keys = np.empty(own[-1] - own[0], np.int64)
        row_keys(own, tokens.codes, columns, keys)
        keys.sort()
        count_distinct(own, keys, starts[rows.start :], indices, counts)
    return SparseRows(starts, indices[: starts[-1]], counts[: starts[-1]], width)


def is_sparse(data: Any) -> bool:
    """Whether this is sparse, or a list that starts with something sparse."""
    scipy = sys.modules.get("scipy.sparse")
    first = data[0] if type(data) in (list, tuple) and data else data
    return scipy is not None and (isinstance(data, LabelledRows) or scipy.issparse(first))


def densified(collections: list[Any]) -> list[Any]:
    """With the sparse ones filled in, and their named columns in one order."""
    sparse = iter(as_sparse([data for data in collections if is_sparse(data)]))
    return [_filled(next(sparse)) if is_sparse(data) else data for data in collections]


def _filled(rows: SparseRows) -> np.ndarray:
    require_memory(8.0 * rows.size * rows.width, "this metric, on dense rows,", "Choose another")
    dense = np.zeros((rows.size, rows.width), np.float32 if rows.single else np.float64)
    dense[rows.entry_rows(), rows.original_indices()] = rows.values
    return dense


def as_sparse(
    collections: Sequence[Any], names: tuple[Any, ...] | None = None, zeros_count: bool = False
) -> list[SparseRows]:
    """Collections that will be compared, with any named columns in one order, `names` first.

    With `zeros_count`, a dense collection stores all but NaN, where otherwise it stores all but 0.
    """
    matrices = [_as_matrix(data, zeros_count) for data in collections]
    labelled = [own for _, _, own in matrices if own is not None]
    if labelled:
        # The items' columns come before the queries', so that no query changes their order.
        names = tuple(dict.fromkeys(name for own in (names or (), *labelled[::-1]) for name in own))
    matrices = [(reordered(matrix, own, names), single, own) for matrix, single, own in matrices]
    widths = [matrix.shape[1] for matrix, _, _ in matrices if matrix.shape[0]] or [1]
    require_same_length(widths[0], widths[-1])
    width = max(widths[0], 1)
    used, indices = _used_columns([matrix.indices for matrix, _, _ in matrices], width)
    return [
        SparseRows(
            matrix.indptr.astype(np.int64),
            np.ascontiguousarray(own_indices, np.int32),
            np.ascontiguousarray(matrix.data),
            width,
            used,
            single,
            names if labelled else None,
        )
        for (matrix, single, _), own_indices in zip(matrices, indices, strict=True)
    ]


def _used_columns(indices: list[np.ndarray], width: int) -> tuple[Any, list[np.ndarray]]:
    """If most columns are empty, the others, and the indices counted among those alone."""
    entries = sum(map(len, indices))
    if width <= min(2 * entries + 2**16, _MOST_COLUMNS):
        return None, indices
    every = np.concatenate(indices)
    if width <= 32 * entries:  # a table of all columns is small enough, and beats sorting
        seen, numbers = np.zeros(width, bool), np.empty(width, np.int32)
        seen[every] = True
        used = np.flatnonzero(seen)
        numbers[used] = np.arange(len(used))
        renumbered = numbers[every]
    else:
        used, renumbered = np.unique(every, return_inverse=True)
    return used, np.split(renumbered, np.cumsum([len(part) for part in indices[:-1]], dtype=int))


def as_csr(data: Any) -> Any:
    """A checked float64 CSR array without repeats."""
    return _as_matrix(data, False)[0]


def _as_matrix(data: Any, zeros_count: bool) -> tuple[Any, bool, tuple[Any, ...] | None]:
    """A float64 CSR array without repeats, whether it was float32, and its columns' names."""
    from scipy import sparse

    names = None
    if isinstance(data, LabelledRows):
        data, names = data.rows, tuple(data.features.tolist())
    if not is_sparse(data):
        dense, single, names = as_vectors(data)
        stored = np.nonzero(dense == dense if zeros_count else dense)
        values = dense[stored].astype(np.float64)
        return sparse.csr_array((values, stored), dense.shape), single, names
    if not sparse.issparse(data):
        data = sparse.vstack([row.reshape(1, -1) if row.ndim == 1 else row for row in data])
    if data.ndim != 2:
        raise ValueError(f"expected one vector a row, not a sparse array of shape {data.shape}")
    if data.format in ("csr", "csc", "bsr"):
        # A shallow copy, since checking may replace arrays. Kernels trust the indices.
        data = type(data)((data.data, data.indices, data.indptr), shape=data.shape)
        data.check_format(full_check=True)
    else:
        data = sparse.coo_array(data)
    single = data.dtype == np.float32
    data.data = as_numbers(data.data).astype(np.float64, copy=False)  # so that repeats cannot wrap
    matrix = sparse.csr_array(data)
    if not matrix.has_canonical_format:
        # Transposing twice sorts in linear time, unless there are far more columns than entries.
        matrix = matrix.tocsc().tocsr() if matrix.shape[1] < matrix.nnz else matrix.copy()
        matrix.sum_duplicates()
    return matrix, single, names


def reordered(matrix: Any, own: tuple[Any, ...] | None, names: tuple[Any, ...] | None) -> Any:
    if own is None or names is None or own == names:
        return matrix
    position = {name: at for at, name in enumerate(names)}
    indices = np.array([position[name] for name in own], np.int64)[matrix.indices]
    shape = matrix.shape[0], len(names)
    return type(matrix)((matrix.data, indices, matrix.indptr), shape=shape).sorted_indices()
