"""The items of an `Index`, in segments that never change.

New items make a segment of their own, and removed ones are only marked. A segment is joined with
later ones once they are a fair share of it, so there are few, and an item is seldom packed again.
None grows beyond a fixed size, which bounds the memory and the time of any one change.
"""

from collections.abc import Iterator
from math import inf
from typing import Any, NamedTuple

import numpy as np

from howfar.engines.prepared import PreparedItems
from howfar.items.batches import form_of, item_bytes, joined, taken
from howfar.items.keys import Blocks
from howfar.measures.base import Metric
from howfar.runtime.threads import Run
from howfar.runtime.tuning import TUNING
from howfar.search import choices, within
from howfar.search.comparison import Comparison
from howfar.search.excluding import without_columns
from howfar.search.found import Ranked, ScoredPairs, best_of_several
from howfar.search.loops.collector import NONE_EXCLUDED
from howfar.search.nearest import best_items
from howfar.search.query import Query

_MOST_AT_ONCE = 2**14  # neighbours of all queries
_GROWTH = 4
_ALWAYS_JOINED = 32
"""Up to so many items, packing them again takes less than searching one more segment."""


class Contents(NamedTuple):
    batch: Any
    keys: list[Any] | None
    numbers: np.ndarray
    """Ascending."""


class Segment(NamedTuple):
    items: PreparedItems
    sample: Any
    """A batch of its first item."""
    numbers: np.ndarray
    removed: np.ndarray | None
    """A flag for each item, if any is removed."""
    size: int
    """Without those."""

    @classmethod
    def of(cls, contents: Contents, metric: Metric) -> Segment:
        batch, keys, numbers = contents
        items = PreparedItems.of(batch, metric, keys)
        return cls(items, taken(batch, slice(1)), numbers, None, len(numbers))

    def contents(self) -> Contents:
        """Of the items that remain."""
        batch, keys = self.items.given()
        if self.removed is None:
            return Contents(batch, keys, self.numbers)
        kept = np.flatnonzero(~self.removed)
        kept_keys = None if keys is None else taken(keys, kept)
        return Contents(taken(batch, kept), kept_keys, self.numbers[kept])

    def compacted(self) -> Segment:
        return self if self.removed is None else Segment.of(self.contents(), self.items.metric)

    def build_filter(self) -> None:
        """The one that a search for the nearest items would build."""
        if self.items.prepared.is_packed:
            with choices.explaining():
                comparison, _ = self.items.compare(self.sample, False, None)
                best_items(comparison, Query(False, inf, 1), Run(progress=False), None)

    def excluded(self, among: np.ndarray | None) -> np.ndarray | None:
        """A flag for each item that is removed or is not among the flagged numbers."""
        if among is None:
            return self.removed
        first, last = self.numbers[0], self.numbers[-1]
        is_run = last - first < len(self.numbers)
        unwanted = ~among[slice(first, last + 1) if is_run else self.numbers]
        return unwanted if self.removed is None else unwanted | self.removed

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
        if not marked.size or (2 * marked.size > len(removed) and self.items.prepared.is_packed):
            return marked
        return marked.compacted()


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
        """The new segment takes in the last few of its form, while those are small beside it."""
        kept, parts = list(self), [new]
        size = new.size
        form = form_of(new.items.given()[0])
        most = most_items(new.sample)
        for n in reversed(range(len(self))):
            if self[n].size > min(max(_GROWTH * size, _ALWAYS_JOINED), most - size):
                break
            if form_of(self[n].items.given()[0]) == form:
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

    def nearest(self, request: Request, query: Query, run: Run) -> Ranked:
        """A few queries need no plan. Each segment then adds to what the last one found."""
        queries, k = request.queries, query.k
        choice = choices.current()
        is_plain = type(queries) is np.ndarray and queries.ndim == 2 and request.keys is None
        is_short = is_plain and len(queries) * k <= _MOST_AT_ONCE and not run.is_watched
        found: list[Ranked] = []
        others = []
        for segment in self:
            excluded = segment.excluded(request.among)
            wanted = segment.size if excluded is segment.removed else _count_unflagged(excluded)
            if not wanted:
                continue
            shortcuts = segment.items.few_queries(queries, query.similarity) if is_short else ()
            for way in shortcuts:
                if way.name in choice.allowed and way.pays(len(queries), wanted, k):
                    break
            else:
                others.append((segment, excluded))
                continue
            choice.settle(way.name)
            earlier = k if found else 0  # neighbours that each query has already
            if not found:
                shape = len(queries), k
                found = [Ranked(np.empty(shape, np.int64), np.empty(shape))]
            flags = NONE_EXCLUDED if excluded is None else excluded.view(np.uint8)
            way.nearest(
                np.ascontiguousarray(queries), query, segment.numbers, flags, found[0], earlier
            )
        if found and not others:
            return found[0]
        for comparison, blocks, numbers, own_run in _searches(others, request, query, run):
            places, scores = best_items(comparison, query, own_run, blocks)
            filled = places >= 0
            places[filled] = numbers[places[filled]]
            found.append(Ranked(places, scores))
        return best_of_several(query.sign, *found)

    def within(self, request: Request, query: Query, run: Run) -> tuple[ScoredPairs, int]:
        """With the number of queries."""
        every = ((segment, segment.excluded(request.among)) for segment in self)
        wanted = [(segment, flags) for segment, flags in every if flags is None or not flags.all()]
        found = []
        for comparison, blocks, numbers, own_run in _searches(wanted, request, query, run):
            pairs = within.passing_pairs(comparison, query, own_run, blocks)
            found.append(pairs._replace(right=numbers[pairs.right]))
        if len(found) > 1:
            count = 1 + max(int(segment.numbers[-1]) for segment in self)
            found = [within.in_order(within.joined(found), count)]
        return found[0], comparison.shape[0]


def _searches(
    wanted: list[tuple[Segment, np.ndarray | None]], request: Request, query: Query, run: Run
) -> Iterator[tuple[Comparison, Blocks | None, np.ndarray, Run]]:
    """One for each segment and its excluded items, and always one at least."""
    if not wanted:
        nothing = request.metric.compare(request.queries, [], query.similarity)
        yield nothing, None, np.empty(0, np.int64), run
    runs = run.in_parts([segment.size for segment, _ in wanted])
    for (segment, excluded), own_run in zip(wanted, runs, strict=True):
        comparison, blocks = segment.items.compare(request.queries, query.similarity, request.keys)
        numbers = segment.numbers
        if excluded is not None:
            comparison, blocks, columns = without_columns(comparison, blocks, excluded)
            numbers = numbers[columns]
        yield comparison, blocks, numbers, own_run


def _count_unflagged(flags: Any) -> int:
    return len(flags) - int(np.count_nonzero(flags))


def most_items(batch: Any) -> int:
    """Of its form, in one segment."""
    return max(TUNING.segment // item_bytes(batch), 1)


def _as_one(parts: list[Segment]) -> Segment:
    if len(parts) == 1:
        return parts[0]
    batches, keys, numbers = map(list, zip(*(part.contents() for part in parts), strict=True))
    contents = Contents(joined(batches), None if keys[0] is None else joined(keys), joined(numbers))
    return Segment.of(contents, parts[0].items.metric)
