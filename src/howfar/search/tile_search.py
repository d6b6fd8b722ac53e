"""A search that scans: tiles rule pairs out, and the scorer decides on the rest."""

from math import inf

import numpy as np

from howfar.runtime.tuning import TUNING
from howfar.search.comparison import ErrorBound
from howfar.search.loops import heaps
from howfar.search.loops.collector import Collector, offer_all
from howfar.search.scan import Scan, Strip, scored
from howfar.search.selection import NOBODY


class TileSearch:
    """Offers a collector the pairs of one strip that it might want."""

    def __init__(self, scan: Scan, strip: Strip, collector: Collector) -> None:
        self._scan, self._strip, self._collector = scan, strip, collector
        height, k = collector.best_keys.shape
        self._limits = np.full(height, collector.limit)
        self._ceilings = np.full((height, k), inf)
        self._ceiling_columns = np.full((height, k), NOBODY)
        self._patience = max(TUNING.batch, 4 * height * k)
        capacity = min(self._patience + scan.area(strip), height * len(strip.columns))
        self._found, self._floors = np.empty((capacity, 2), np.int64), np.empty(capacity)

    def run(self) -> None:
        scan, strip, collector = self._scan, self._strip, self._collector
        buffer = np.empty(scan.area(strip), scan.tiling.dtype)
        relative, absolute = scan.tiling.error_bound or ErrorBound()
        best_possible = min(collector.sign, 0.0) if scan.tiling.error_bound else -inf
        count = 0
        for rows, columns, fill in scan.tiles(strip):
            tile = buffer[: len(rows) * len(columns)].reshape(len(rows), -1)
            fill(rows, columns, tile, 0, 0)
            count = heaps.sift(
                tile,
                columns.start,
                rows.start,
                collector.skipped,
                collector.sign,
                relative,
                absolute,
                best_possible,
                self._limits,
                self._ceilings,
                self._ceiling_columns,
                self._found,
                self._floors,
                count,
            )
            # Scoring waits as long as it can, since later tiles often rule earlier pairs out.
            if count >= self._patience:
                self._offer(count)
                count = 0
        if count:
            self._offer(count)

    def _offer(self, count: int) -> None:
        (rows, columns), keys, collector = (
            self._found[:count].T,
            self._floors[:count],
            self._collector,
        )
        open_ = np.flatnonzero(~(keys > self._limits[rows]))
        rows, columns, keys = rows[open_] + collector.top, columns[open_], keys[open_]
        if self._scan.tiling.error_bound is not None:
            keys = scored(self._scan.comparison, rows, columns) * collector.sign
        offer_all(collector, rows, columns, keys)
        if collector.best_keys.size:
            # Exact keys settle what the tiles left open.
            lower = collector.best_keys[:, 0] < self._ceilings[:, 0]
            self._ceilings[lower] = collector.best_keys[lower]
            np.minimum(self._limits, collector.best_keys[:, 0], out=self._limits)
