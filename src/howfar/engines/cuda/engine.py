"""The engine of a GPU."""

from typing import Any

import numpy as np

from howfar.engines.base import Engine, SearchRequest, Shape
from howfar.engines.cuda.arrays import on_host
from howfar.engines.cuda.job import OnDevice
from howfar.engines.matrices import matrix_for
from howfar.measures.base import Metric
from howfar.runtime.memory import require_memory
from howfar.runtime.threads import Run
from howfar.search.comparison import ACCURACY
from howfar.search.found import Ranked, ScoredPairs
from howfar.search.selection import NOBODY, best_of_lists


class CudaEngine(Engine):
    def pairwise(
        self,
        left: Any,
        right: Any,
        metric: Metric,
        similarity: bool,
        condensed: bool,
        dtype: Any,
        out: Any,
        run: Run,
    ) -> Any:
        if condensed:
            raise ValueError('engine="cuda" writes the square matrix. Leave out condensed=True')
        device = OnDevice(metric, left, right, similarity, run.progress)
        comparison, kept = device.comparison, device.keeps_results and out is None
        if kept:
            out = device.xp.empty(
                comparison.shape, matrix_for((0,), comparison.single, dtype).dtype
            )
        else:
            out = matrix_for(comparison.shape, comparison.single, dtype, out, left, right)
        device.fill(out, ACCURACY[out.dtype], right is None and metric.symmetric)
        return device.result(out) if kept else out

    def nearest(self, request: SearchRequest) -> tuple[Ranked, Shape]:
        device, tiles = _searching(request)
        xp, k, rows = device.xp, request.query.k, device.comparison.shape[0]
        best = xp.full((rows, k), NOBODY), xp.full((rows, k), np.nan)
        for i, j, keys in tiles:
            if not len(i):
                continue
            # Each row's list is its best so far, and then what the tile has found for it.
            top, bottom = int(i[0]), int(i[-1]) + 1
            places = k + xp.arange(len(i)) - xp.searchsorted(i, i)
            shape = bottom - top, int(places.max()) + 1
            lists = xp.full(shape, NOBODY), xp.full(shape, np.nan)
            for side, earlier, new in zip(lists, best, (j, keys), strict=True):
                side[:, :k], side[i - top, places] = earlier[top:bottom], new
            best[0][top:bottom], best[1][top:bottom] = best_of_lists(*lists, k)
        indices, scores = xp.where(best[0] == NOBODY, -1, best[0]), best[1] * request.query.sign
        found = Ranked(device.result(indices), device.result(scores))
        return found, device.comparison.shape

    def within(self, request: SearchRequest) -> tuple[ScoredPairs, Shape]:
        device, tiles = _searching(request)
        query = request.query
        xp, moved = (device.xp, lambda array: array) if device.keeps_results else (np, on_host)
        pieces: list[Any] = [(xp.empty(0, np.int64), xp.empty(0, np.int64), xp.empty(0))]
        count = 0
        for piece in tiles:
            count += len(piece[0])
            require_memory(
                32 * count, f"the answer, of {count:,} pairs or more,", "Tighten the threshold"
            )
            pieces.append(tuple(map(moved, piece)))
        i, j, keys = map(xp.concatenate, zip(*pieces, strict=True))
        order = xp.argsort(i * device.comparison.shape[1] + j)
        found = ScoredPairs(*(device.result(column[order]) for column in (i, j, keys * query.sign)))
        return found, device.comparison.shape


def _searching(request: SearchRequest) -> tuple[OnDevice, Any]:
    left, right, metric, query, by, run = request
    if by is not None:
        raise ValueError(
            'by= is not for engine="cuda", since its blocks are small. Use engine="cpu"'
        )
    device = OnDevice(metric, left, right, query.similarity, run.progress)
    return device, device.pairs(query.sign, query.limit, query.k, query.skipped)
