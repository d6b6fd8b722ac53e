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
        query = request.query
        xp, shape = device.xp, (device.comparison.shape[0], query.k)
        indices, scores = xp.full(shape, -1, np.int64), xp.full(shape, np.nan)
        for i, j, keys in tiles:
            if not len(i):
                continue
            top, bottom = int(i[0]), int(i[-1]) + 1
            rows, places = xp.nonzero(indices[top:bottom] >= 0)
            rows += top
            i, j, keys = map(
                xp.concatenate,
                ([rows, i], [indices[rows, places], j], [scores[rows, places] * query.sign, keys]),
            )
            # Earlier columns come first already, so a stable sort sends ties to the lowest.
            order = xp.lexsort(
                xp.stack([xp.arange(len(i), dtype=float), keys + 0.0, i.astype(float)])
            )
            i, j, keys = i[order], j[order], keys[order]
            ranks = xp.arange(len(i)) - xp.searchsorted(i, i)
            best = ranks < query.k
            indices[i[best], ranks[best]], scores[i[best], ranks[best]] = (
                j[best],
                keys[best] * query.sign,
            )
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
