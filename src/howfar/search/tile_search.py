"""A search that scans: tiles rule pairs out, and the scorer decides on the rest."""

import threading
from math import inf
from typing import NamedTuple

import numpy as np

from howfar.compiler import kernel_of
from howfar.runtime.tuning import TUNING
from howfar.search.comparison import ErrorBound
from howfar.search.loops import heaps
from howfar.search.loops.collector import Collector, offer_all
from howfar.search.mirroring import Relay
from howfar.search.scan import Scan, Strip, scored
from howfar.search.selection import NOBODY
from howfar.simd.transposing import transposed


class Ceilings(NamedTuple):
    """For each of a collector's rows: what the tiles have shown of its best keys."""

    limits: np.ndarray
    keys: np.ndarray
    columns: np.ndarray
    lock: threading.Lock
    """Of the collector, which several strips may share."""

    @classmethod
    def of(cls, rows: int, k: int, limit: float) -> Ceilings:
        best = np.full((rows, k), inf), np.full((rows, k), NOBODY)
        return cls(np.full(rows, limit), *best, threading.Lock())


def scan_strip(scan: Scan, strip: Strip, collector: Collector) -> None:
    """Offers the collector the strip's pairs that it might want."""
    ceilings = Ceilings.of(len(strip.rows), collector.best_keys.shape[1], collector.limit)
    candidates = _Candidates(scan, strip, collector, ceilings)
    buffer = np.empty(scan.area(strip), scan.tiling.dtype)
    for rows, columns, fill in scan.tiles(strip):
        tile = shaped(buffer, rows, columns)
        fill(rows, columns, tile, 0, 0)
        candidates.sift(tile, rows, columns)
    candidates.offer()


def scan_both_ways(
    scan: Scan, strip: Strip, collector: Collector, ceilings: Ceilings, relay: Relay
) -> None:
    """The same, for both items of each pair above the diagonal. The collector has all rows."""
    candidates = _Candidates(scan, strip, collector, ceilings)
    buffers = np.empty((2, scan.area(strip)), scan.tiling.dtype)
    for rows, columns, fill in scan.tiles(strip):
        tile = shaped(buffers[0], rows, columns)
        fill(rows, columns, tile, 0, 0)
        turned, above = turned_over(tile, rows, columns, buffers[1])
        relay.wait(strip.rows, columns.stop)
        candidates.sift(turned, columns, above)
        candidates.sift(tile, rows, columns)
        relay.report(strip.rows, columns.stop)
    candidates.offer()


def turned_over(
    tile: np.ndarray, rows: range, columns: range, buffer: np.ndarray
) -> tuple[np.ndarray, range]:
    """A mirrored tile as its columns' items see it, and the rows that this has as its columns."""
    above = rows[: columns.start - rows.start]  # a square on the diagonal has both orders
    turned = shaped(buffer, columns, above)
    kernel_of(transposed)(tile, turned)
    return turned, above


def shaped(buffer: np.ndarray, rows: range, columns: range) -> np.ndarray:
    return buffer[: len(rows) * len(columns)].reshape(len(rows), len(columns))


class _Candidates:
    """A strip's pairs that the tiles have not ruled out."""

    def __init__(self, scan: Scan, strip: Strip, collector: Collector, ceilings: Ceilings) -> None:
        self._scan, self._collector, self._ceilings = scan, collector, ceilings
        self._own = slice(strip.rows.start - collector.top, strip.rows.stop - collector.top)
        height, k = len(strip.rows), collector.best_keys.shape[1]
        self._count = 0
        self._batch = max(TUNING.batch, 4 * height * k)
        capacity = min(self._batch + scan.area(strip), 2 * height * len(strip.columns))
        self._found, self._floors = np.empty((capacity, 2), np.int64), np.empty(capacity)

    def sift(self, tile: np.ndarray, rows: range, columns: range) -> None:
        error_bound, sign = self._scan.tiling.error_bound, self._collector.sign
        first = rows.start - self._collector.top
        limits, keys, their_columns, _ = self._ceilings
        self._count = heaps.sift(
            tile,
            columns.start,
            rows.start,
            self._collector.skipped,
            sign,
            *(error_bound or ErrorBound()),
            self._collector.lowest if error_bound else -inf,
            limits[first:],
            keys[first:],
            their_columns[first:],
            self._found,
            self._floors,
            self._count,
        )
        # Scoring waits as long as it can, since later tiles often rule earlier pairs out.
        if self._count >= self._batch:
            self.offer()

    def offer(self) -> None:
        if not self._count:
            return
        collector = self._collector
        limits, ceilings, _, lock = self._ceilings
        rows, columns = self._found[: self._count].T
        keys = self._floors[: self._count]
        self._count = 0
        kept = np.flatnonzero(~(keys > limits[rows - collector.top]))  # NaN stays
        rows, columns, keys = rows[kept], columns[kept], keys[kept]
        if self._scan.tiling.error_bound is not None:
            keys = scored(self._scan.comparison, rows, columns) * collector.sign
        with lock:
            offer_all(collector, rows, columns, keys)
            if collector.best_keys.size:
                # Exact keys settle what the tiles left open.
                best, ceilings = collector.best_keys[self._own], ceilings[self._own]
                lower = best[:, 0] < ceilings[:, 0]
                ceilings[lower] = best[lower]
                np.minimum(limits[self._own], best[:, 0], out=limits[self._own])
