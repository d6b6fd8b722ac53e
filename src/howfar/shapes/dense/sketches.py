"""The filter of dense vectors whose score follows from a Euclidean distance."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from howfar.runtime.tuning import TUNING
from howfar.search.few_queries import FewQueries
from howfar.search.filters import Filter, FilterRequest, KeptFilters
from howfar.search.found import Ranked
from howfar.search.loops.collector import Collector, first_column
from howfar.search.loops.deferred import Deferred
from howfar.search.loops.ranking import rank_heaps, space_to_rank
from howfar.search.mirroring import Region
from howfar.search.query import Query
from howfar.shapes.dense.formula import Embedding
from howfar.shapes.dense.integer_loops import BAND
from howfar.shapes.dense.scorer import Scorer
from howfar.shapes.dense.sketch_loops import (
    FINE_LANES,
    Level,
    Sketches,
    SketchSearch,
    search_kernel,
)
from howfar.shapes.dense.sketching import ItemSketches, aligned_zeros, out_of_panels, sketches_of
from howfar.shapes.dense.tile_loops import ROWS, panel_width

_MOST_DIMENSIONS = 2**15
_FEW_QUERIES = 8
_NOTHING = Sketches(np.empty((0, 0), np.int32), *np.empty((2, 0), np.int32))
_NO_LEVEL = Level(_NOTHING, _NOTHING, 0.0, 0.0)


def _name_of(embedding: Embedding) -> tuple[str, str]:
    """A metric may place its items one way for distances and another for similarities."""
    return "sketches", embedding.transform.__name__


def by_sketches(
    left: np.ndarray,
    right: np.ndarray,
    scorer: Scorer,
    scan_cost: float,
    request: FilterRequest,
) -> Iterator[Filter]:
    rows, columns = request.shape
    dimensions = right.shape[1]
    building = 5e5 + (rows + columns) * (30 + 1.5 * dimensions)
    if (
        dimensions > _MOST_DIMENSIONS
        or columns >= 2**31
        or not request.wants("sketches", 2 * building, scan_cost, sure=True)
    ):
        return
    embedding = scorer.formula.embedding(dimensions, request.sign < 0)
    if embedding is None:
        return
    build = partial(sketches_of, left, right, embedding, scorer.formula, scan_cost, request)
    if (sketches := request.keep(_name_of(embedding), build)) is None:
        return
    finder = _Finder(right, scorer, embedding, sketches)
    mirrored = None if sketches.lift else partial(finder.among_themselves, request.k)
    yield Filter("sketches", partial(finder.find, left), scan_cost, mirrored)


class _Finder:
    def __init__(
        self, items: np.ndarray, scorer: Scorer, embedding: Embedding, sketches: ItemSketches
    ) -> None:
        self._items, self._scorer, self._embedding = items, scorer, embedding
        self._sketches = sketches
        self._constants = scorer.formula.constants[None]
        self._kernel = search_kernel(scorer.pair, embedding.floor, sketches.coarse.sketcher.packing)

    def find(self, left: np.ndarray, part: range, collector: Collector) -> None:
        coarse, fine, lift = self._sketches
        rows = left[part.start : part.stop]
        rows, constants = lift.queries(rows) if lift else (rows, self._constants)
        finer = fine.level(self._embedding, rows, FINE_LANES) if fine else _NO_LEVEL
        levels = coarse.level(self._embedding, rows), finer
        k = collector.best_keys.shape[1]
        region = Region(
            part.start, part.stop, first_column(collector, part.start), len(self._items)
        )
        self._searcher(left, len(part), k, levels, constants)(region, collector)

    def among_themselves(self, k: int) -> Callable[[Region, Collector], None]:
        coarse, fine, _ = self._sketches
        finer = fine.among_themselves(fine.items) if fine else _NO_LEVEL
        levels = coarse.among_themselves(out_of_panels(coarse)), finer
        return self._searcher(self._items, len(self._items), k, levels, self._constants)

    def _searcher(
        self,
        left: np.ndarray,
        count: int,
        k: int,
        levels: tuple[Level, Level],
        constants: np.ndarray,
    ) -> Callable[[Region, Collector], None]:
        context, rounding = self._scorer.context, self._scorer.formula.rounding
        job = SketchSearch(*levels, left, self._items, context, constants, rounding)
        # A fine sketch is for coarse ones that let many pairs through.
        room = TUNING.deferred if self._sketches.fine or not k else 64 + 4 * k
        room = min(room, TUNING.deferred, (TUNING.scratch + self._items.nbytes) // 8 // count)
        deferred = Deferred.of(count, max(room, 2 * k), panel_width(4))

        def search(region: Region, collector: Collector) -> None:
            scratch = aligned_zeros(ROWS + 1 + BAND, panel_width(4))
            self._kernel(job, deferred, region, scratch, collector)

        return search


class ByKeptSketches(FewQueries):
    """Searches an index's sketches, once a planned search has made them."""

    name = "sketches"

    def __init__(
        self, items: np.ndarray, scorer: Scorer, embedding: Embedding, filters: KeptFilters
    ) -> None:
        self._given, self._filters = (items, scorer, embedding), filters
        self._kept_as = _name_of(embedding)
        self._sketches: Any = None

    def pays(self, queries: int, wanted: int, k: int) -> bool:
        if self._sketches is None:
            self._sketches = self._filters.so_far().get(self._kept_as)
        is_few = 0 < queries <= _FEW_QUERIES and wanted > TUNING.filtered_from * k
        return is_few and self._sketches is not None

    @cached_property
    def _finder(self) -> _Finder:
        return _Finder(*self._given, self._sketches)

    def nearest(
        self,
        queries: np.ndarray,
        query: Query,
        numbers: np.ndarray,
        excluded: np.ndarray,
        out: Ranked,
        earlier: int,
    ) -> None:
        rows = range(len(queries))
        collector = query.collector(rows, excluded=excluded)
        self._finder.find(queries, rows, collector)
        heaps = collector.best_keys, collector.best_columns
        space = np.empty(space_to_rank(query.k, query.k))
        rank_heaps(*heaps, numbers, query.sign, space, out, earlier)
