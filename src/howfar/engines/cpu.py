"""The engine of this machine's cores."""

from typing import Any

import numpy as np

from howfar.engines.base import Engine, SearchRequest, Shape
from howfar.engines.matrices import float_type, matrix_for
from howfar.engines.placing import condense, mirror, place
from howfar.items.keys import Blocks, as_blocks
from howfar.measures.base import Metric
from howfar.runtime.threads import Run, cut
from howfar.search import choices
from howfar.search.assignment import heaviest_matching
from howfar.search.comparison import ACCURACY, DOUBLE, Comparison
from howfar.search.found import Ranked, ScoredPairs
from howfar.search.groups import grouped
from howfar.search.nearest import best_items
from howfar.search.planner import in_one_call
from howfar.search.ranking import best_of_all, passing_of_all
from howfar.search.scan import Scan, Strip, scored
from howfar.search.within import passing_pairs


class CpuEngine(Engine):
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
        if out is None:
            other = left if right is None else right
            chosen = None if dtype is None else float_type(dtype)
            found = in_one_call(metric.picks, left, other, "matrix", similarity, chosen, run)
            if found is not None:
                return found if right is not None else _of_one_collection(found, metric, condensed)
        comparison = metric.compare(left, right, similarity)
        rows, columns = comparison.shape
        shape = (rows * (rows - 1) // 2,) if condensed else (rows, columns)
        out = matrix_for(shape, comparison.single, dtype, out, left, right)
        if out.size:
            mirrored = right is None and metric.symmetric and comparison.compiled
            write_matrix(comparison, np.asarray(out), mirrored, run)
        return out

    def nearest(self, request: SearchRequest) -> tuple[Ranked, Shape]:
        if (scores := _plain_scores(request)) is not None:
            return best_of_all(scores, scores.shape, request.query), scores.shape
        comparison, blocks = _compared(request)
        return best_items(comparison, request.query, request.run, blocks), comparison.shape

    def within(self, request: SearchRequest) -> tuple[ScoredPairs, Shape]:
        if (scores := _plain_scores(request)) is not None:
            return passing_of_all(scores, request.query), scores.shape
        comparison, blocks = _compared(request)
        return passing_pairs(comparison, request.query, request.run, blocks), comparison.shape

    def match(self, request: SearchRequest) -> tuple[ScoredPairs, Shape]:
        if request.query.k:
            best, shape = self.nearest(request)
            return best.without_padding(), shape
        pairs, shape = self.within(request)
        weights = pairs.scores
        if not request.query.similarity:
            similarities = request.metric.compare(request.left, request.right, True)
            weights = scored(similarities, pairs.left, pairs.right)
        return heaviest_matching(pairs, weights, shape), shape

    def groups(self, request: SearchRequest, linkage: str) -> np.ndarray:
        comparison, blocks = _compared(request)
        return grouped(comparison, request.query, request.run, blocks, linkage)

    def paired(self, left: Any, right: Any, metric: Metric, similarity: bool, run: Run) -> Any:
        if type(left) is list:  # arrays need no packing
            scores = in_one_call(metric.picks, left, right, "paired", similarity, None, run)
            if scores is not None:
                return scores
        comparison = metric.compare(left, right, similarity)
        rows, columns = comparison.shape
        if rows != columns and 1 not in (rows, columns):
            raise ValueError(
                f"paired needs collections of one length, not {rows} and {columns}. "
                "For every pair, use pairwise"
            )
        count = columns if rows == 1 else rows
        choices.current().settle("scan", count * comparison.cost)
        scores = np.empty(count)

        def score(part: range) -> None:
            indices = np.arange(part.start, part.stop)
            i, j = (indices if size > 1 else np.zeros_like(indices) for size in (rows, columns))
            scores[part.start : part.stop] = comparison.score(i, j)
            run.advance(len(part))

        threads = run.threads_for(count * comparison.cost) if comparison.compiled else 1
        step = min(comparison.pairs_per_step() // 8, count // threads) + 1
        run.map(score, cut(range(count), step), threads, count)
        return scores


def _plain_scores(request: SearchRequest) -> Any:
    """Every score of a small search on plain arrays or lists, or else None."""
    left, right, metric, query, by, run = request
    if by is not None:
        return None
    other = left if right is None else right
    return in_one_call(metric.picks, left, other, "search", query.similarity, DOUBLE, run, query)


def _compared(request: SearchRequest) -> tuple[Comparison, Blocks | None]:
    left, right, metric, query, by, _ = request
    comparison = metric.compare(left, right, query.similarity)
    return comparison, as_blocks(by, left, right, comparison.shape)


def write_matrix(comparison: Comparison, target: np.ndarray, mirrored: bool, run: Run) -> None:
    rows, condensed = comparison.shape[0], target.ndim == 1
    scan = Scan(comparison, ACCURACY[target.dtype], run, triangle=condensed or mirrored)
    choices.current().settle("scan", scan.cost)

    def write_in_place(strip: Strip) -> None:
        for tile in scan.tiles(strip):
            top, left = tile.rows.start, tile.columns.start
            scan.write(tile, target, top, left)
            if mirrored:
                mirror(target, top, tile.rows.stop, left, tile.columns.stop)

    def write_through_buffer(strip: Strip) -> None:
        buffer = np.empty(scan.area(strip), target.dtype)
        for tile in scan.tiles(strip):
            values = buffer[: len(tile.rows) * len(tile.columns)].reshape(len(tile.rows), -1)
            scan.write(tile, values, 0, 0)
            place(values, tile.rows, tile.columns, rows, target, mirrored)

    in_place = target.flags.c_contiguous and not condensed
    scan.map(write_in_place if in_place else write_through_buffer)


def _of_one_collection(square: np.ndarray, metric: Metric, condensed: bool) -> np.ndarray:
    size = len(square)
    if condensed:
        out = np.empty(size * (size - 1) // 2, square.dtype)
        condense(square, 0, 0, size, out)
        return out
    if metric.symmetric:
        mirror(square, 0, size, 0, size)
    return square


def band(
    metric: Metric,
    *given: Any,
    rows: range,
    similarity: bool,
    dtype: np.dtype,
    condensed: bool,
    workers: int,
) -> tuple[np.ndarray, bool]:
    """These rows of what `pairwise` gives, and whether they are only from the diagonal on."""
    comparison = metric._compare(list(given), similarity)
    width = comparison.shape[1]
    triangle = condensed or (len(given) == 1 and metric.symmetric and comparison.compiled)
    first = rows.start if triangle else 0
    values = np.empty((len(rows), width - first), dtype)
    scan = Scan(comparison, ACCURACY[dtype], Run(workers, progress=False), triangle)
    for part in cut(rows, scan.tiling.height):
        columns = range(part.start if triangle else 0, width)
        for tile in scan.tiles(Strip(part, columns, 0)):
            scan.write(tile, values, part.start - rows.start, tile.columns.start - first)
    return values, triangle
