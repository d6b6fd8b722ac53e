"""The filter of sparse rows under the cosine, for searches that prefixes help little."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from howfar.items.sparse import SparseRows
from howfar.runtime.tuning import TUNING
from howfar.search.filters import Filter, FilterRequest
from howfar.search.loops.collector import Collector, first_column
from howfar.search.loops.deferred import NARROWEST, Deferred
from howfar.search.mirroring import Region
from howfar.shapes.sparse import weight_loops
from howfar.shapes.sparse.scorer_loops import Noted
from howfar.shapes.sparse.weight_loops import (
    DENSE_COST,
    PANEL,
    SCATTER_COST,
    Entries,
    Items,
    Queries,
    WeightSearch,
)
from howfar.simd.scratch import aligned_empty

_ITEM_LENGTH, _SHORTEST_QUERY = 254, 64
_ROUNDING = 1e-9


def cost_by_weights(shares: np.ndarray, entries: float) -> float:
    """Roughly, for rows of so many entries, in columns that these shares of the items have."""
    each = np.minimum(SCATTER_COST * shares + 0.002, DENSE_COST)
    return DENSE_COST * 6 + entries * float(each.sum()) / max(len(shares), 1)


def by_weights(
    left: Noted,
    right: Noted,
    counts: np.ndarray,
    formula: Any,
    scan_cost: float,
    request: FilterRequest,
) -> Iterator[Filter]:
    """`counts` says how many items have each column."""
    columns = request.shape[1]
    # Rounding up lengthens a row by the root of its entries at most.
    length = (2**16 - 1) / (_ITEM_LENGTH + 1 + right.longest**0.5) - 1 - left.longest**0.5
    building = 1e6 + 20 * (len(left.indices) + len(right.indices)) + 5 * len(counts)
    if length < _SHORTEST_QUERY or not request.wants("weights", building, scan_cost, sure=True):
        return
    places, items = request.keep("weights", lambda: _items(right, counts))
    kernel = weight_loops.search_kernel(formula.pair, formula.bound)
    unit = (1 + _ROUNDING) / (length * _ITEM_LENGTH)

    def searcher(rows: range) -> Callable[[Region, Collector], None]:
        common, rare = _rounded_up(left.part(rows), places, length)
        queries = Queries(Entries(*common[:3]), Entries(*rare[:3]), np.full(len(rare.indices), -1))
        deferred = Deferred.of(len(rows), min(TUNING.deferred, 64) + 4 * request.k, PANEL)
        undefined = np.flatnonzero(np.isnan(left.notes[rows.start : rows.stop]))
        deferred.ceilings[undefined] = NARROWEST

        def search(region: Region, collector: Collector) -> None:
            job = WeightSearch(queries, items, unit, left, right, formula.context(left, right))
            kernel(job, deferred, region, collector)

        return search

    def find(rows: range, collector: Collector) -> None:
        region = Region(rows.start, rows.stop, first_column(collector, rows.start), columns)
        searcher(rows)(region, collector)

    yield Filter("weights", find, scan_cost, lambda: searcher(range(columns)))


def _rounded_up(rows: Noted, places: np.ndarray, length: float) -> tuple[SparseRows, SparseRows]:
    """The entries in common columns, by their places in a panel, and the rest."""
    entries = slice(rows.starts[0], rows.starts[-1])
    lengths = np.diff(rows.starts)
    masses = rows.notes[: len(lengths)]
    scales = np.divide(length, np.sqrt(masses), out=np.zeros(len(masses)), where=masses > 0)
    weights = np.ceil(np.nan_to_num(np.abs(rows.values[entries]) * np.repeat(scales, lengths)))
    indices = rows.indices[entries]
    whole = SparseRows(rows.starts - rows.starts[0], indices, weights.astype(np.uint8), len(places))
    own = places[indices]
    return whole._replace(indices=own).keeping(own >= 0), whole.keeping(own < 0)


def _items(rows: Noted, counts: np.ndarray) -> tuple[np.ndarray, Items]:
    """With each column's place in a panel, or -1."""
    size = len(rows.starts) - 1
    chosen = np.flatnonzero(counts * SCATTER_COST > size * DENSE_COST)
    most = (TUNING.scratch + rows.values.nbytes) // size
    chosen = chosen[np.argsort(-counts[chosen])[:most]]
    places = np.full(len(counts), -1, np.int32)
    places[chosen] = np.arange(len(chosen))
    common, rare = _rounded_up(rows, places, _ITEM_LENGTH)
    shape = -(-size // PANEL), len(chosen), PANEL
    panels = aligned_empty(int(np.prod(shape)), np.dtype(np.uint8)).reshape(shape)
    panels[:] = 0
    owners = common.entry_rows()
    panels[owners // PANEL, common.indices, owners % PANEL] = common.values
    return places, Items(panels, Entries(*rare.transposed()[:3]))
