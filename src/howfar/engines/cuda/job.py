"""Matrices and searches on the device, where only what is wanted leaves a tile."""

from collections.abc import Iterator
from math import inf
from typing import Any

import numpy as np

from howfar.engines.cuda import arrays, finish_loops, search_loops
from howfar.engines.cuda.arrays import library, on_host
from howfar.engines.cuda.shapes import shape_of
from howfar.engines.cuda.tiles import Tile
from howfar.measures.base import Metric
from howfar.measures.vector import VectorMetric
from howfar.runtime.memory import require_memory
from howfar.runtime.progress import Meter, Progress
from howfar.runtime.threads import cut
from howfar.search.comparison import ACCURACY, TOLERANCE, Comparison
from howfar.search.found import Ranked, ScoredPairs
from howfar.search.query import Query
from howfar.search.selection import NOBODY


class OnDevice:
    def __init__(
        self, metric: Metric, left: Any, right: Any | None, similarity: bool, progress: Progress
    ) -> None:
        self.xp, self._metric, self._progress = library(), metric, progress
        self._like = next(filter(arrays.is_on_device, (left, right)), None)
        if self._like is None:
            self.comparison = metric.compare(left, right, similarity)
        else:
            self.comparison = self._of_device_arrays(left, right, similarity)

    def _of_device_arrays(self, left: Any, right: Any | None, similarity: bool) -> Comparison:
        metric = self._metric
        if not isinstance(metric, VectorMetric) or metric.needs_dense:
            raise TypeError(
                f"{metric.name} takes its items from the host, even on a GPU. Copy them there"
            )
        sides = [
            arrays.borrowed(data) if arrays.is_on_device(data) else self.xp.asarray(data)
            for data in ([left] if right is None else [left, right])
        ]
        if any(
            side.ndim != 2 or side.dtype.kind not in "fiub" or side.shape[1] != sides[0].shape[1]
            for side in sides
        ):
            raise ValueError(
                f"expected real vectors of one length, not shapes {[side.shape for side in sides]}"
            )
        single = all(side.dtype.char in "ef" for side in sides)
        sides = [
            side.astype(np.float32 if np.can_cast(side.dtype, np.float32) else float, copy=False)
            for side in sides
        ]
        fitted = metric.fit(on_host(sides[-1])) if metric.needs_fit else metric
        comparison = fitted.compare_rows(sides[0], sides[-1], similarity)
        comparison.single = single
        return comparison

    @property
    def keeps_results(self) -> bool:
        """Whether results stay on the device, as they do for its own arrays."""
        return self._like is not None

    def result(self, array: Any) -> Any:
        return arrays.returned(array, self._like) if self.keeps_results else on_host(array)

    def tiles(self, tolerance: float, triangle: bool) -> Iterator[Tile]:
        """For a `triangle` they are square, and none lies below the diagonal."""
        rows, columns = self.comparison.shape
        if not rows * columns:
            return
        if (shape := shape_of(self.comparison, tolerance)) is None:
            raise TypeError(
                f'{self._metric.name} has no GPU loop for these items. Use engine="cpu"'
            )
        height, width = arrays.block_shape((rows, columns), *shape.item_bytes)
        if triangle:
            height = width = min(height, width)
        meter = Meter(rows * columns, self._progress)
        try:
            for down in cut(range(rows), height):
                left = shape.load(0, down)
                for across in cut(range(columns), width):
                    if not triangle or across.start >= down.start:
                        yield Tile(shape, down, across, left, shape.load(1, across))
                    meter.advance(len(down) * len(across))
        finally:
            meter.close()

    def fill(self, out: Any, mirrored: bool) -> None:
        xp, to_host = self.xp, isinstance(out, np.ndarray)
        for tile in self.tiles(ACCURACY[out.dtype], mirrored):
            rows, columns = (slice(part.start, part.stop) for part in (tile.rows, tile.columns))
            place = out[rows, columns]
            values = xp.empty(place.shape, out.dtype) if to_host else place
            tile.write(values)
            if mirrored and rows == columns:
                # cuBLAS may round a pair's two orders differently.
                finish_loops.mirror(values.size, values)
            elif mirrored:
                out[columns, rows] = on_host(values.T.copy()) if to_host else values.T
            if to_host:
                place[:] = on_host(values)

    def nearest(self, query: Query) -> Ranked:
        xp, shape = self.xp, (self.comparison.shape[0], query.k)
        best_keys, best_columns = xp.full(shape, inf), xp.full(shape, NOBODY)
        for tile in self.tiles(TOLERANCE, triangle=False):
            rows = slice(tile.rows.start, tile.rows.stop)
            i, j, keys = tile.candidates(query, best_keys[rows])
            if not len(i):
                continue
            starts = xp.searchsorted(i, xp.arange(len(tile.rows) + 1))
            found = starts, j + tile.columns.start, keys, float(query.limit)
            search_loops.keep_best(len(tile.rows), *found, best_keys[rows], best_columns[rows])
        search_loops.sort_heaps(len(best_keys), best_keys, best_columns)
        empty = best_columns == NOBODY
        indices = xp.where(empty, -1, best_columns)
        scores = xp.where(empty, np.nan, best_keys * query.sign)
        return Ranked(self.result(indices), self.result(scores))

    def within(self, query: Query) -> ScoredPairs:
        # Pairs that are bound for the host go there at once, since it has more room.
        xp, moved = (self.xp, lambda array: array) if self.keeps_results else (np, on_host)
        pieces = [(xp.empty(0, np.int64), xp.empty(0, np.int64), xp.empty(0))]
        count, no_best = 0, self.xp.empty((1, 1))
        for tile in self.tiles(TOLERANCE, query.triangle):
            i, j, keys = tile.candidates(query, no_best)
            passed = self.xp.flatnonzero(keys <= query.limit)
            count += len(passed)
            require_memory(
                32 * count, f"the answer, of {count:,} pairs or more,", "Tighten the threshold"
            )
            i, j = i[passed] + tile.rows.start, j[passed] + tile.columns.start
            pieces.append((moved(i), moved(j), moved(keys[passed] * query.sign)))
        i, j, scores = map(xp.concatenate, zip(*pieces, strict=True))
        order = xp.argsort(i, kind="stable")
        return ScoredPairs(*(self.result(column[order]) for column in (i, j, scores)))
