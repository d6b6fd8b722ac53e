"""What a search asks of a filter, and what it gets."""

from collections.abc import Callable, Hashable
from math import inf
from typing import Any, NamedTuple

import numpy as np

from howfar.runtime.locks import Lock
from howfar.runtime.threads import Run
from howfar.runtime.tuning import TUNING
from howfar.search import choices
from howfar.search.loops.collector import Collector
from howfar.search.mirroring import Region

_MOST_KEPT = 12


class Reordered(NamedTuple):
    """One collection's search with its rows in an order in which neighbours follow each other."""

    rows: np.ndarray
    """It may leave out those that match nothing."""
    find: Callable[[range, Collector], None]
    """Takes places in that order."""


class Filter(NamedTuple):
    name: str
    find: Callable[[range, Collector], None]
    """Offers the collector every pair of these rows that it might want."""
    scan_cost: float
    """Roughly the nanoseconds that a pair takes without it."""
    mirrored: Callable[[], Callable[[Region, Collector], None]] | None = None
    """Readies a `find` that serves both items of a pair, and takes a collector of all rows."""
    cost: float | None = None
    """For a pair, if the filter has done most of its work already and needs no trial."""
    reordered: Reordered | None = None
    fewest_rows: int = 64
    """How many rows `find` should get at once, to share its work among them."""


class KeptFilters:
    """What an `Index` keeps of its filters: tuples of arrays and numbers, by name."""

    def __init__(self, built: dict[Hashable, Any] | None = None) -> None:
        self.built = built or {}
        self._lock = Lock()

    def so_far(self) -> dict[Hashable, Any]:
        with self._lock:
            return dict(self.built)

    def get[Built](self, key: Hashable, build: Callable[[], Built]) -> Built:
        with self._lock:
            # The latest goes last, so the first is the least recently used.
            self.built[key] = self.built.pop(key) if key in self.built else build()
            if len(self.built) > _MOST_KEPT:
                del self.built[next(iter(self.built))]
            return self.built[key]


class FilterRequest(NamedTuple):
    sign: float
    limit: float
    k: int
    """How many of a row's best pairs are wanted, or 0 for all that pass."""
    shape: tuple[int, int]
    pairs: float
    """How many a scan would look at."""
    any_order: bool
    """Whether each pair of one collection is wanted once, and may come with any of the rows."""
    triangle: bool
    """Whether a row wants only the columns after its own."""
    mirrors: bool
    """Whether a pair could serve both of its items."""
    run: Run
    kept_filters: KeptFilters | None
    column_groups: np.ndarray | None = None
    """As the collectors will have them."""

    def wants(self, name: str, building: float, scan_cost: float, sure: bool = False) -> bool:
        """Whether to build the filter of this name."""
        choice = choices.current()
        if name not in choice.allowed:
            return False
        if not (affordable := self.affords(building, scan_cost, sure)):
            choice.note(name, building, "not worth building")
        return affordable

    def affords(self, building: float, scan_cost: float, sure: bool = False) -> bool:
        """Whether to spend so many nanoseconds, against a scan that takes `scan_cost` for a pair.

        Without a threshold, a filter that is not `sure` to help often turns out not to.
        """
        if choices.current().forced:
            return True
        if self.kept_filters is not None:
            return self.shape[1] >= TUNING.fewest_indexed
        scan = self.pairs * scan_cost
        share = 0.5 if sure or self.limit < inf else 0.08
        return scan > TUNING.short_job and building < share * scan

    def keep[Built](self, key: Hashable, build: Callable[[], Built]) -> Built:
        return build() if self.kept_filters is None else self.kept_filters.get(key, build)
