"""The operations on a GPU."""

from typing import Any

import numpy as np

from howfar.engines.cuda.arrays import on_host
from howfar.engines.cuda.engine import OnDevice
from howfar.measures.base import Metric
from howfar.measures.comparison import ACCURACY
from howfar.operations.goal import Goal
from howfar.operations.matrix import matrix_for
from howfar.operations.results import Neighbors, Pairs
from howfar.runtime.memory import require_memory
from howfar.runtime.threads import Run


def pairwise(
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
        out = device.xp.empty(comparison.shape, matrix_for((0,), comparison.single, dtype).dtype)
    else:
        out = matrix_for(comparison.shape, comparison.single, dtype, out, left, right)
    device.fill(out, ACCURACY[out.dtype], right is None and metric.symmetric)
    return device.result(out) if kept else out


def _searching(
    left: Any, right: Any, metric: Metric, goal: Goal, by: Any, run: Run
) -> tuple[OnDevice, Any]:
    if by is not None:
        raise ValueError(
            'by= is not for engine="cuda", since its blocks are small. Use engine="cpu"'
        )
    device = OnDevice(metric, left, right, goal.similarity, run.progress)
    return device, device.pairs(goal.sign, goal.limit, goal.k, goal.skipped)


def nearest(left: Any, right: Any, metric: Metric, goal: Goal, by: Any, run: Run) -> Neighbors:
    device, tiles = _searching(left, right, metric, goal, by, run)
    xp, shape = device.xp, (device.comparison.shape[0], goal.k)
    indices, scores = xp.full(shape, -1, np.int64), xp.full(shape, np.nan)
    for i, j, keys in tiles:
        if not len(i):
            continue
        top, bottom = int(i[0]), int(i[-1]) + 1
        rows, places = xp.nonzero(indices[top:bottom] >= 0)
        rows += top
        i, j, keys = map(
            xp.concatenate,
            ([rows, i], [indices[rows, places], j], [scores[rows, places] * goal.sign, keys]),
        )
        # Earlier columns come first already, so a stable sort sends ties to the lowest.
        order = xp.lexsort(xp.stack([xp.arange(len(i), dtype=float), keys + 0.0, i.astype(float)]))
        i, j, keys = i[order], j[order], keys[order]
        ranks = xp.arange(len(i)) - xp.searchsorted(i, i)
        best = ranks < goal.k
        indices[i[best], ranks[best]], scores[i[best], ranks[best]] = (
            j[best],
            keys[best] * goal.sign,
        )
    found = Neighbors(device.result(indices), device.result(scores))
    return found.of_search(device.comparison.shape, right is None)


def within(left: Any, right: Any, metric: Metric, goal: Goal, by: Any, run: Run) -> Pairs:
    device, tiles = _searching(left, right, metric, goal, by, run)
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
    found = Pairs(*(device.result(column[order]) for column in (i, j, keys * goal.sign)))
    return found.of_search(device.comparison.shape, right is None, goal.triangle)
