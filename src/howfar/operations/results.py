"""What searches return: tuples of arrays that can also become tables and sparse graphs."""

from typing import Any, Self

import numpy as np

from howfar.engines.cuda.arrays import is_on_device, on_host
from howfar.search.found import Ranked, ScoredPairs

_SHOWN = 20


def _on_host(array: Any) -> np.ndarray:
    return on_host(array) if is_on_device(array) else array


class _Found:
    # A result that a user has rebuilt from its arrays does not know what was searched.
    _shape: tuple[int, int] | None = None
    _one_collection = _mirrored = False

    @classmethod
    def of_search(
        cls, arrays: Any, shape: tuple[int, int], one_collection: bool, mirrored: bool = False
    ) -> Self:
        """For the library's own use: a result that knows the `shape` of what was searched.

        `mirrored` says that each pair stands for both of its orders.
        """
        found = tuple.__new__(cls, arrays)  # type: ignore[type-var]  # half the time of a call
        found._shape, found._one_collection, found._mirrored = shape, one_collection, mirrored
        return found

    def _entries(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        raise NotImplementedError

    def to_frame(self, left: Any = None, right: Any = None, *, backend: str | None = None) -> Any:
        """A table with a row for each pair found.

        `left` and `right` replace positions by labels, or by a frame's rows as `left_<column>` and
        `right_<column>`. For a search within one collection, `left` serves both. The table is of
        their library, or else Polars; `backend` may name "pandas", "polars" or "pyarrow".

        >>> import howfar as hf
        >>> words = ["cat", "dog", "cart"]
        >>> hf.within(words, metric="levenshtein", max_distance=1).to_frame(words).rows()
        [('cat', 'cart', 1.0)]
        """
        from howfar.operations.tables import joined_table

        rows, columns, scores = self._entries()
        right = left if right is None and self._one_collection else right
        sizes = self._shape or (None, None)
        sides = {"left": (left, rows, sizes[0]), "right": (right, columns, sizes[1])}
        return joined_table(sides, scores, backend)

    def __bool__(self) -> bool:
        """Whether any pair was found."""
        return bool(len(self._entries()[0]))

    def _repr_html_(self) -> str:
        """For notebooks."""
        rows, columns, scores = self._entries()
        cells = zip(*(each[:_SHOWN].tolist() for each in (rows, columns, scores)), strict=True)
        body = "".join(f"<tr><td>{i}<td>{j}<td>{score:.6g}" for i, j, score in cells)
        more = f", of which the first {_SHOWN}" if len(rows) > _SHOWN else ""
        caption = f"<caption>{type(self).__name__}: {len(rows):,} pair(s){more}</caption>"
        return f"<table>{caption}<tr><th>left<th>right<th>score{body}</table>"

    def to_sparse(self) -> Any:
        """A SciPy `csr_array` in which every pair found is stored, even at a score of 0.

        It is symmetric for `within` on one collection, as DBSCAN needs of distances.

        >>> import howfar as hf
        >>> hf.within([[0], [2]], max_distance=5).to_sparse().toarray()
        array([[0., 2.],
               [2., 0.]])
        """
        from scipy.sparse import csr_array

        rows, columns, scores = self._entries()
        shape = self._shape or (rows.max(initial=-1) + 1, columns.max(initial=-1) + 1)
        if self._mirrored:
            rows, columns = np.concatenate([columns, rows]), np.concatenate([rows, columns])
            order = np.argsort(rows, kind="stable")
            rows, columns, scores = rows[order], columns[order], np.tile(scores, 2)[order]
        starts = rows.searchsorted(np.arange(shape[0] + 1))
        # scikit-learn takes only 32-bit indices.
        index = np.int32 if max(len(rows), *shape) < 2**31 else np.int64
        return csr_array((scores.copy(), columns.astype(index), starts.astype(index)), shape)


class Neighbors(Ranked, _Found):
    """Each query's best items, best first. A short row is padded with -1 and NaN.

    `indices` has the items' positions and `scores` their scores, with a row for each query.

    >>> import howfar as hf
    >>> indices, scores = hf.nearest([[0]], [[5], [1]], k=3)
    >>> indices, scores
    (array([[ 1,  0, -1]]), array([[ 1.,  5., nan]]))
    """

    def _entries(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return Ranked(*map(_on_host, self)).without_padding()

    def as_pairs(self) -> Pairs:
        """The same as `Pairs`: without the padding, and best first within a row.

        >>> import howfar as hf
        >>> hf.nearest([[0]], [[5], [1]], k=3).as_pairs()
        Pairs(left=array([0, 0]), right=array([1, 0]), scores=array([1., 5.]))
        """
        if self._shape is None:
            return Pairs(*self._entries())
        return Pairs.of_search(self._entries(), self._shape, self._one_collection)


class Pairs(ScoredPairs, _Found):
    """Pairs of positions with their scores, sorted by (left, right).

    >>> import howfar as hf
    >>> left, right, scores = hf.within([[0], [9], [1]], max_distance=2)
    >>> left, right, scores
    (array([0]), array([2]), array([1.]))
    """

    def _entries(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return ScoredPairs(*map(_on_host, self))
