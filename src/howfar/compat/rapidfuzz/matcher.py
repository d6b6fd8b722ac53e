"""RapidFuzz's `Matcher`: choices that are processed once for many searches."""

from collections.abc import Iterable, Iterator
from operator import index
from typing import Any, NamedTuple

import numpy as np

from howfar.compat.rapidfuzz.matrices import matrix
from howfar.compat.rapidfuzz.scorers import scorer_for
from howfar.compat.rapidfuzz.scoring import best_first, of_present, passing
from howfar.compat.rapidfuzz.texts import Processor, keys_and_items, processed
from howfar.items.packed import starts_of
from howfar.runtime.threads import cut

type Queries = Iterable[Any] | None
type _Bands = Iterator[tuple[slice, np.ndarray]]
"""Some queries at a time: their places, and their scores with every choice."""

_SCORES_AT_ONCE = 2**23


class TopKResult(NamedTuple):
    """A row for each query, best first.

    >>> from howfar.compat.rapidfuzz import fuzz
    >>> Matcher(["dog", "cat"], fuzz.ratio).topk(["cat"])
    TopKResult(indices=array([[1]]), scores=array([[100.]]))
    """

    indices: np.ndarray
    scores: np.ndarray


class WithinResult(NamedTuple):
    """The matches of query n are those from `indptr[n]` to `indptr[n + 1]`.

    >>> from howfar.compat.rapidfuzz import fuzz
    >>> Matcher(["dog", "cat"], fuzz.ratio).within(["cat"], score_cutoff=90).matches(0)
    (array([1]), array([100.]))
    """

    indptr: np.ndarray
    indices: np.ndarray
    scores: np.ndarray

    def matches(self, query: int) -> tuple[np.ndarray, np.ndarray]:
        n = range(len(self.indptr) - 1)[query]
        part = slice(self.indptr[n], self.indptr[n + 1])
        return self.indices[part], self.scores[part]

    @property
    def query_indices(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.indptr) - 1), np.diff(self.indptr))


class Matcher:
    """Without queries, a search compares the choices with each other.

    >>> from howfar.compat.rapidfuzz import fuzz
    >>> Matcher(["cat", "dog", "cart"], fuzz.ratio).topk(exclude_self=True).indices.ravel()
    array([2, 0, 0])
    """

    def __init__(
        self,
        choices: Any,
        scorer: Any,
        *,
        processor: Processor = None,
        scorer_kwargs: dict[str, Any] | None = None,
    ) -> None:
        keys, items = keys_and_items(choices)
        self.keys, self.choices = None if keys is None else tuple(keys), tuple(items)
        self._how, self._processor = scorer_for(scorer, scorer_kwargs), processor
        self._items = processed(self.choices, processor)
        self._score_type: Any = np.uint64 if self._how.is_whole else np.float64

    def __len__(self) -> int:
        return len(self.choices)

    def all(
        self,
        queries: Queries = None,
        *,
        score_cutoff: float | None = None,
        score_hint: float | None = None,
        score_multiplier: float = 1,
        dtype: Any = None,
        workers: int = 1,
        out: Any = None,
    ) -> np.ndarray:
        """As `cdist`."""
        sides = self._asked(queries, False), self._items
        return matrix(sides, self._how, score_cutoff, score_multiplier, dtype, workers, out)

    def topk(
        self,
        queries: Queries = None,
        k: int = 1,
        *,
        score_cutoff: float | None = None,
        score_hint: float | None = None,
        exclude_self: bool = False,
        workers: int = 1,
    ) -> TopKResult:
        """Each query's best, padded with -1 and the worst score."""
        if index(k) < 0:
            raise ValueError(f"k must be at least 0, not {k}")
        asked, k = self._asked(queries, exclude_self), min(index(k), len(self))
        worst = self._how.worst if self._how.worst < 2**63 - 1 else 2**64 - 1
        shape = len(asked), k
        found = TopKResult(np.full(shape, -1), np.full(shape, worst, self._score_type))
        bands = self._bands(asked if k else [], score_cutoff, exclude_self, workers, k)
        for rows, scores in bands:
            indices, best = best_first(scores, self._how, score_cutoff, k)
            found.indices[rows] = indices
            found.scores[rows][indices >= 0] = best[indices >= 0]
        return found

    def best(
        self,
        queries: Queries = None,
        *,
        score_cutoff: float | None = None,
        score_hint: float | None = None,
        exclude_self: bool = False,
        workers: int = 1,
    ) -> WithinResult:
        """All choices that tie for each query's best score."""
        asked = self._asked(queries, exclude_self)
        bands = self._bands(asked, score_cutoff, exclude_self, workers, k=1)
        return self._listed(bands, score_cutoff, only_best=True)

    def within(
        self,
        queries: Queries = None,
        *,
        score_cutoff: float,
        score_hint: float | None = None,
        exclude_self: bool = False,
        workers: int = 1,
    ) -> WithinResult:
        """All choices that meet the cutoff."""
        bands = self._bands(self._asked(queries, exclude_self), score_cutoff, exclude_self, workers)
        return self._listed(bands, score_cutoff, only_best=False)

    def _asked(self, queries: Queries, exclude_self: bool) -> list[Any]:
        if queries is not None and exclude_self:
            raise ValueError("exclude_self is for the choices among themselves. Leave out queries")
        return self._items if queries is None else processed(queries, self._processor)

    def _bands(
        self, asked: list[Any], cutoff: Any, exclude_self: bool, workers: int, k: int = 0
    ) -> _Bands:
        most = k and k + exclude_self
        for part in cut(range(len(asked)), _SCORES_AT_ONCE // (len(self) + 1) + 1):
            rows = slice(part.start, part.stop)
            scores = of_present(asked[rows], self._items, self._how, cutoff, workers, most)
            if exclude_self:
                np.fill_diagonal(scores[:, part.start :], np.nan)
            yield rows, scores

    def _listed(self, bands: _Bands, cutoff: Any, only_best: bool) -> WithinResult:
        indices, found = [np.empty(0, np.int64)], [np.empty(0)]
        for scores in (row for _, band in bands for row in band):
            places = passing(scores, self._how, cutoff)
            if only_best:
                ranks = scores[places] * self._how.sign
                places = places[ranks == ranks.min(initial=np.inf)]
            indices.append(places)
            found.append(scores[places])
        starts = starts_of(list(map(len, indices[1:])))
        return WithinResult(
            starts, np.concatenate(indices), np.concatenate(found).astype(self._score_type)
        )
