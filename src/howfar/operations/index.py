"""Items that are prepared once, searched many times, and added to and removed from."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from howfar.engines.segments import Contents, Request, Segment, Segments, most_items
from howfar.items.batches import Names, in_order, names_of, size_of, taken
from howfar.items.columns import rereadable
from howfar.items.keys import key_column, require_one_each
from howfar.items.numbering import as_listed, as_mask
from howfar.items.snapshots import snapshot
from howfar.measures.base import Metric
from howfar.measures.catalogue import MetricLike, resolve
from howfar.operations.keyed import without_key
from howfar.operations.queries import all_passing, best_of
from howfar.operations.results import Neighbors, Pairs
from howfar.runtime.locks import Lock, cached_property
from howfar.runtime.progress import Progress
from howfar.runtime.threads import Run, cut

if TYPE_CHECKING:
    from howfar.storage.index_file import IndexFile


class _State(NamedTuple):
    """It is replaced whole, so a search sees the index before a change or after it."""

    metric: Metric
    segments: Segments
    numbered: int
    """How many numbers have been given out."""
    is_keyed: bool
    columns: Names = None
    key_columns: Names = None
    """The order in which the items' named columns first came, and the keys'."""

    @property
    def settings(self) -> tuple[Any, ...]:
        """The fields after the segments. Files and pickles hold them in this order."""
        return self[2:]


class Index:
    """A copy of `items`, packed for `metric`, which is fitted on them if it needs that.

    Its searches give what `nearest` and `within` would, and may run on several threads at once. The
    first of them builds a filter for the rest. `by` gives each item a key, so that a search may
    keep to equal keys.

    >>> import howfar as hf
    >>> hf.Index(["apple", "maple", "grape"], "levenshtein").nearest(["ample"], k=1).indices
    array([[0]])
    """

    _file: IndexFile

    def __init__(self, items: Any, metric: MetricLike = "euclidean", *, by: Any = None) -> None:
        self._state = _State(resolve(metric), Segments(), numbered=0, is_keyed=by is not None)
        self._lock = Lock()
        self.add(items, by=by)

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """The index that `save` wrote to `path`. The file is mapped, and checked at the first use.

        >>> import howfar as hf, pathlib, tempfile
        >>> path = pathlib.Path(tempfile.mkdtemp(), "fruit.index")
        >>> hf.Index(["apple", "maple"], "levenshtein").save(path)
        >>> hf.Index.open(path).nearest(["ample"], k=1).indices
        array([[0]])
        """
        from howfar.storage.index_file import IndexFile

        index = cls.__new__(cls)
        index._file = IndexFile(Path(path))
        index._lock = Lock()
        return index

    @cached_property
    def _state(self) -> _State:
        """Only an index that was opened starts without one."""
        metric, segments, settings = self._file.load()
        return _State(metric, segments, *settings)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the items, the metric and the filters to `path`.

        An earlier index there stays until the new one is whole. Any other file is not replaced.

        >>> import howfar as hf, pathlib, tempfile
        >>> path = pathlib.Path(tempfile.mkdtemp(), "points.index")
        >>> hf.Index([[0, 0], [3, 4]]).save(path)
        >>> len(hf.Index.open(path))
        2
        """
        from howfar.storage.index_file import save

        state = self._state
        save(Path(path), state.metric, state.segments, state.settings)

    @property
    def metric(self) -> Metric:
        """The metric with its fitted statistics, which later changes leave as they are.

        >>> import howfar as hf
        >>> hf.Index(["apple"], "levenshtein").metric.name
        'levenshtein'
        """
        return self._state.metric

    def __reduce__(self) -> tuple[Any, ...]:
        state = self._state
        contents = [tuple(segment.contents()) for segment in state.segments]
        return Index, ([], state.metric), (contents, *state.settings)

    def __setstate__(self, stored: tuple[Any, ...]) -> None:
        contents, *rest = stored
        segments = Segments(
            Segment.of(Contents(batch, keys, np.asarray(numbers)), self.metric)  # not a memmap
            for batch, keys, numbers in contents
        )
        self._state = _State(self.metric, segments, *rest)

    def __len__(self) -> int:
        if "_state" not in vars(self):
            return self._file.size
        return sum(segment.size for segment in self._state.segments)

    def __repr__(self) -> str:
        return f"<Index of {len(self):,} items under {self.metric!r}>"

    def add(self, items: Any, *, by: Any = None) -> np.ndarray:
        """Takes more items, with their keys as `by` if the index has keys, and gives their numbers.

        >>> import howfar as hf
        >>> hf.Index(["apple", "maple"], "levenshtein").add(["grape", "pear"])
        array([2, 3])
        """
        with self._lock:
            earlier = self._state
            self._state = _with_items(earlier, items, by)
            return np.arange(earlier.numbered, self._state.numbered)

    def remove(self, numbers: Any) -> None:
        """Drops the items with these `numbers`. The others keep theirs, and none is used again.

        >>> import howfar as hf
        >>> index = hf.Index(["apple", "maple", "grape"], "levenshtein")
        >>> index.remove([0])
        >>> index.nearest(["ample"], k=1).indices
        array([[1]])
        """
        with self._lock:
            state = self._state
            segments = state.segments.minus(as_listed(numbers, state.numbered))
            self._state = state._replace(segments=segments)

    def nearest(
        self,
        queries: Any,
        k: int = 5,
        *,
        similarity: bool = False,
        max_distance: float | None = None,
        min_similarity: float | None = None,
        by: Any = None,
        among: Any = None,
        workers: int | None = None,
        progress: Progress = None,
    ) -> Neighbors:
        """The `k` best items for each query.

        `similarity`, `max_distance` and `min_similarity` are as in `nearest`. `by` has the queries'
        keys. `among` is a mask or the numbers of the items to search.

        >>> import howfar as hf
        >>> hf.Index([[0], [1], [5]]).nearest([[0]], k=1, among=[1, 2])
        Neighbors(indices=array([[1]]), scores=array([[1.]]))
        """
        state, run = self._state, Run(workers, progress)
        query = best_of(state.metric, k, max_distance, min_similarity, similarity)
        found = state.segments.nearest(_request(state, queries, by, among), query, run)
        return Neighbors.of_search(found, (len(found.indices), state.numbered), False)

    def within(
        self,
        queries: Any,
        *,
        max_distance: float | None = None,
        min_similarity: float | None = None,
        by: Any = None,
        among: Any = None,
        workers: int | None = None,
        progress: Progress = None,
    ) -> Pairs:
        """Every pair of a query and an item that meets the threshold.

        The threshold is `max_distance` or `min_similarity`. `by` has the queries' keys. `among` is
        a mask or the numbers of the items to search.

        >>> import howfar as hf
        >>> hf.Index([[0], [1], [5]]).within([[0]], max_distance=1).right
        array([0, 1])
        """
        state, run = self._state, Run(workers, progress)
        query = all_passing(state.metric, max_distance, min_similarity, "within")
        found, rows = state.segments.within(_request(state, queries, by, among), query, run)
        return Pairs.of_search(found, (rows, state.numbered), False)


def _with_keys(state: _State, items: Any, by: Any) -> tuple[Any, list[Any] | None]:
    """The items and their keys, with any named columns in the index's order."""
    if by is not None and not state.is_keyed:
        raise ValueError("this Index has no keys. Give by= when you make it")
    items, by = without_key(state.metric, rereadable(items), rereadable(by))
    keys = None if by is None else key_column(in_order(by, state.key_columns), items)
    return in_order(items, state.columns), keys


def _request(state: _State, queries: Any, by: Any, among: Any) -> Request:
    mask = None if among is None else as_mask(among, state.numbered)
    if by is None and type(queries) is np.ndarray:
        return Request(state.metric, queries, None, mask)
    return Request(state.metric, *_with_keys(state, queries, by), mask)


def _with_items(state: _State, items: Any, by: Any) -> _State:
    if by is None and state.is_keyed:
        raise ValueError("this Index has keys, so new items need theirs as by=")
    items, keys = _with_keys(state, items, by)
    metric, segments = state.metric, state.segments
    earlier = segments[-1].sample if segments else []
    batch = metric.as_batch(items, earlier)
    if not (size := size_of(batch)):
        return state  # a metric is fitted on the first items that come
    if segments:
        _require_comparable(metric, batch, earlier)
    if keys is not None:
        require_one_each(keys, size)
    metric = metric.fit(batch) if metric.needs_fit else metric
    for part in cut(range(size), most_items(batch)):
        rows = slice(part.start, part.stop)
        contents = Contents(
            snapshot(taken(batch, rows)),
            None if keys is None else snapshot(keys[rows]),
            state.numbered + np.arange(part.start, part.stop),
        )
        segments = segments.plus(Segment.of(contents, metric))
    return _State(
        metric,
        segments,
        state.numbered + size,
        state.is_keyed,
        names_of(batch) or state.columns,
        state.key_columns or names_of(by),
    )


def _require_comparable(metric: Metric, batch: Any, earlier: Any) -> None:
    """Items of another kind or length would make every later search fail."""
    if metric.compares not in ("anything", "files", "terms"):
        comparison = metric.compare(batch, earlier, False)
        rows = np.arange(comparison.shape[0])
        comparison.score(rows, np.zeros_like(rows))
