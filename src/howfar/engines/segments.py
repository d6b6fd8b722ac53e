"""The items of an `Index`, in segments that never change.

New items make a segment of their own, and removed ones are only marked. A segment is joined with
later ones once they are a fair share of it, so there are few, and an item is seldom packed again.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from howfar.engines.prepared import PreparedItems
from howfar.items.batches import form_of, joined, taken
from howfar.items.keys import Blocks
from howfar.measures.base import Metric
from howfar.runtime.threads import Run
from howfar.search import within
from howfar.search.comparison import Comparison
from howfar.search.excluding import without_columns
from howfar.search.found import Ranked, ScoredPairs, best_of_several
from howfar.search.nearest import best_items
from howfar.search.query import Query

_GROWTH = 4
_ALWAYS_JOINED = 32
"""Up to so many items, packing them again takes less than searching one more segment."""


class Contents(NamedTuple):
    batch: Any
    keys: list[Any] | None
    numbers: np.ndarray
    """Ascending."""


class Segment(NamedTuple):
    prepared: PreparedItems
    form: tuple[Any, ...]
    numbers: np.ndarray
    removed: np.ndarray | None
    """A flag for each item, if any is removed."""
    size: int
    """Without those."""

    @classmethod
    def of(cls, contents: Contents, metric: Metric) -> Segment:
        batch, keys, numbers = contents
        return cls(PreparedItems(batch, metric, keys), form_of(batch), numbers, None, len(numbers))

    def contents(self) -> Contents:
        """Of the items that remain."""
        batch, keys = self.prepared.items, self.prepared.by
        if self.removed is None:
            return Contents(batch, keys, self.numbers)
        kept = np.flatnonzero(~self.removed)
        return Contents(taken(batch, kept), keys and taken(keys, kept), self.numbers[kept])

    def places_of(self, numbers: np.ndarray) -> np.ndarray:
        """Of those that it holds."""
        places = self.numbers.searchsorted(numbers).clip(max=len(self.numbers) - 1)
        places = places[self.numbers[places] == numbers]
        return places if self.removed is None else places[~self.removed[places]]

    def without(self, places: np.ndarray) -> Segment:
        removed = np.zeros(len(self.numbers), bool) if self.removed is None else self.removed.copy()
        removed[places] = True
        marked = self._replace(removed=removed, size=self.size - len(places))
        # Items that each search reads anew must go at once: a removed file may not exist any more.
        if not marked.size or (2 * marked.size > len(removed) and self.prepared.is_packed):
            return marked
        return Segment.of(marked.contents(), self.prepared.metric)


class Request(NamedTuple):
    """What a search of all segments is given."""

    metric: Metric
    queries: Any
    keys: list[Any] | None
    among: np.ndarray | None
    """A flag for each number."""


class Segments(tuple[Segment, ...]):
    """None is empty. Those of one form are in the order of their numbers."""

    def plus(self, new: Segment) -> Segments:
        kept, parts, size = list(self), [new], new.size
        for n in reversed(range(len(self))):
            if self[n].form != new.form:
                continue
            if self[n].size > max(_GROWTH * size, _ALWAYS_JOINED):
                break
            parts.insert(0, kept.pop(n))
            size += parts[0].size
        return Segments([*kept, _as_one(parts)])

    def minus(self, numbers: np.ndarray) -> Segments:
        """The numbers are distinct."""
        places = [segment.places_of(numbers) for segment in self]
        if sum(map(len, places)) < len(numbers):
            held = [segment.numbers[own] for segment, own in zip(self, places, strict=True)]
            gone = np.setdiff1d(numbers, np.concatenate([numbers[:0], *held]))
            raise ValueError(f"item {gone[0]} has been removed already")
        changed = (
            segment.without(own) if len(own) else segment
            for segment, own in zip(self, places, strict=True)
        )
        return Segments(segment for segment in changed if segment.size)

    def nearest(self, request: Request, query: Query, run: Run) -> tuple[Ranked, int]:
        """With the number of queries."""
        found = []
        for comparison, blocks, numbers, own_run in self._searches(request, query, run):
            places, scores = best_items(comparison, query, own_run, blocks)
            filled = places >= 0
            places[filled] = numbers[places[filled]]
            found.append(Ranked(places, scores))
        return best_of_several(query.sign, *found), comparison.shape[0]

    def within(self, request: Request, query: Query, run: Run) -> tuple[ScoredPairs, int]:
        found = []
        for comparison, blocks, numbers, own_run in self._searches(request, query, run):
            pairs = within.passing_pairs(comparison, query, own_run, blocks)
            found.append(pairs._replace(right=numbers[pairs.right]))
        if len(found) > 1:
            count = 1 + max(int(segment.numbers[-1]) for segment in self)
            found = [within.in_order(within.joined(found), count)]
        return found[0], comparison.shape[0]

    def _searches(
        self, request: Request, query: Query, run: Run
    ) -> Iterator[tuple[Comparison, Blocks | None, np.ndarray, Run]]:
        """The largest segment comes first, and alone shows its progress."""
        is_empty = True
        for segment in sorted(self, key=lambda segment: -segment.size):
            numbers, excluded = segment.numbers, segment.removed
            if request.among is not None:
                unwanted = ~request.among[numbers]
                excluded = unwanted if excluded is None else unwanted | excluded
                if excluded.all():
                    continue
            comparison, blocks = segment.prepared.compare(
                request.queries, query.similarity, request.keys
            )
            if excluded is not None:
                comparison, blocks, columns = without_columns(comparison, blocks, excluded)
                numbers = numbers[columns]
            yield comparison, blocks, numbers, run
            run, is_empty = run.quietly(), False
        if is_empty:
            nothing = request.metric.compare(request.queries, [], query.similarity)
            yield nothing, None, np.empty(0, np.int64), run


def _as_one(parts: list[Segment]) -> Segment:
    if len(parts) == 1:
        return parts[0]
    batches, keys, numbers = map(list, zip(*(part.contents() for part in parts), strict=True))
    contents = Contents(joined(batches), keys[0] and joined(keys), joined(numbers))
    return Segment.of(contents, parts[0].prepared.metric)
