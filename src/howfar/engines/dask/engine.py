"""Builds each operation's graph, and waits for it."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import dask
import numpy as np
from dask.delayed import Delayed

from howfar.engines import cpu
from howfar.engines.base import Engine, SearchRequest, Shape
from howfar.engines.dask import tasks
from howfar.engines.dask.blocks import Block, as_blocks, as_node, knows_its_sizes, sliceable
from howfar.engines.matrices import matrix_for
from howfar.engines.placing import place
from howfar.engines.prepared import PreparedItems
from howfar.items.batches import size_of
from howfar.items.frames import is_dask_collection
from howfar.items.keys import both_keys
from howfar.measures.base import Metric
from howfar.runtime.memory import require_memory
from howfar.runtime.progress import Meter
from howfar.runtime.threads import Run, cut
from howfar.search.assignment import heaviest_matching
from howfar.search.found import Ranked, ScoredPairs, best_of_several
from howfar.search.loops.groups import follow

_TASKS_A_THREAD = 6
_MOST_IN_A_BLOCK = 2**20
_MERGED_AT_ONCE = 16


def _task(function: Callable[..., Any], *arguments: Any) -> Any:
    return dask.delayed(function, pure=False)(*arguments)


def _reduced(function: Callable[..., Any], parts: list[Any]) -> Any:
    while True:
        parts = [
            _task(function, *parts[n : n + _MERGED_AT_ONCE])
            for n in range(0, len(parts), _MERGED_AT_ONCE)
        ]
        if len(parts) == 1:
            return parts[0]


class DaskEngine(Engine):
    """Without a client, Dask's own default scheduler does the work."""

    def __init__(self, client: Any) -> None:
        self._client = client
        threads = max(sum(client.nthreads().values()), 1) if client else 2
        self._tasks = _TASKS_A_THREAD * threads

    def held(self, items: Any) -> Any:
        if isinstance(items, Delayed):
            return items.compute(scheduler=self._client)  # one piece, so the client cuts it up
        if not is_dask_collection(items) or knows_its_sizes(items):
            return items
        # Its blocks must be counted before they are used.
        return self._client.persist(items) if self._client else items.persist()

    def _computed(self, results: list[Any], run: Run) -> list[Any]:
        if self._client is None:
            return list(dask.compute(*results))
        from distributed import as_completed

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # see `as_node`
            futures = self._client.compute(results)
        meter = Meter(len(futures), run.progress)
        found = {}
        try:
            for future, result in as_completed(futures, with_results=True, loop=self._client.loop):
                found[future.key] = result
                meter.advance(1)
        finally:
            meter.close()
            self._client.cancel(futures)
        return [found[future.key] for future in futures]

    def _ready(self, metric: Metric, sides: list[Any]) -> Any:
        """The metric as a node, fitted once and needing nothing that only this machine has."""
        if not any(map(is_dask_collection, sides)):
            fitted = metric.fit(sides[-1]) if metric.needs_fit and size_of(sides[-1]) else metric
            return as_node(fitted.detached(sides))
        if not metric.needs_fit:
            return as_node(metric)
        whole = sides[-1] if is_dask_collection(sides[-1]) else as_node(sides[-1])
        return _task(type(metric).fit, as_node(metric), whole)

    def _grid(
        self, work: Callable[..., Any], request: SearchRequest
    ) -> tuple[list[list[Any]], Shape]:
        """For each block of rows, the work on each block of columns."""
        left, right, metric, query, by, run = request
        sides = [sliceable(side) for side in (left, right) if side is not None]
        keys = (by, by) if right is None or by is None else both_keys(by)
        ready = self._ready(metric, sides)
        needed = 1 if is_dask_collection(sides[-1]) else size_of(sides[-1]) // _MOST_IN_A_BLOCK + 1
        if right is None:
            cells = 2 * self._tasks if query.triangle else self._tasks
            count = max(needed, 2 * round(cells**0.5 / 2))  # the grid's side, made even
            rows = columns = as_blocks(sides[0], by, count, self._client)
        else:
            rows = as_blocks(sides[0], keys[0], self._tasks, self._client, keys[1])
            columns = as_blocks(sides[1], keys[1], needed, self._client)
        indexes = [_task(PreparedItems.of, block.items, ready, block.keys) for block in columns]

        def task_for(down: Block, across: Block, index: Any) -> Any:
            pair = tasks.BlockPair(query, down.start, across.start, run.workers or 1)
            return _task(partial(work, pair), down.items, down.keys, index)

        # Empty blocks are left out, but a side always keeps one.
        indexed = list(zip(columns, indexes, strict=True))
        filled_columns = [(block, index) for block, index in indexed if block.size] or indexed[:1]
        filled_rows = [block for block in rows if block.size] or rows[:1]
        grid = [
            [
                task_for(down, across, index)
                for across, index in filled_columns
                if not query.triangle or across.start >= down.start
            ]
            for down in filled_rows
        ]
        return grid, (sum(block.size for block in rows), sum(block.size for block in columns))

    def nearest(self, request: SearchRequest) -> tuple[Ranked, Shape]:
        grid, shape = self._grid(tasks.best, request)
        query = request.query
        require_memory(32.0 * shape[0] * query.k, f"the answer with k={query.k:,}", "Lower k")
        merged = [_reduced(partial(best_of_several, query.sign), row) for row in grid]
        found = self._computed(merged, request.run)
        return Ranked(*map(np.concatenate, zip(*found, strict=True))), shape

    def _passing(self, request: SearchRequest, weighed: bool) -> tuple[list[np.ndarray], Shape]:
        grid, shape = self._grid(partial(tasks.passing, weighed=weighed), request)
        found = self._computed([_task(tasks.in_order, *row) for row in grid], request.run)
        return list(map(np.concatenate, zip(*found, strict=True))), shape

    def within(self, request: SearchRequest) -> tuple[ScoredPairs, Shape]:
        columns, shape = self._passing(request, weighed=False)
        return ScoredPairs(*columns), shape

    def match(self, request: SearchRequest) -> tuple[ScoredPairs, Shape]:
        if request.query.k:
            best, shape = self.nearest(request)
            return best.without_padding(), shape
        columns, shape = self._passing(request, weighed=not request.query.similarity)
        return heaviest_matching(ScoredPairs(*columns[:3]), columns[-1], shape), shape

    def groups(self, request: SearchRequest, linkage: str) -> np.ndarray:
        if linkage == "average":
            raise ValueError('average linkage does not run on this engine. Use engine="cpu"')
        if linkage == "leader":
            pairs, shape = self.within(request)
            heads = np.arange(shape[0])
            follow(heads, pairs.left, pairs.right, request.query.triangle)
            return heads
        grid, shape = self._grid(tasks.links, request)
        rows = [_reduced(tasks.links_of_all, row) for row in grid]
        members, roots = self._computed([_reduced(tasks.links_of_all, rows)], request.run)[0]
        heads = np.arange(shape[0])
        heads[members] = roots
        return heads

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
        sides = [sliceable(self.held(side)) for side in (left, right) if side is not None]
        if any(map(is_dask_collection, sides)):
            if condensed or out is not None:
                raise ValueError(
                    "a matrix of Dask collections is a lazy array, without condensed or out"
                )
            return self._lazy(sides, metric, similarity, dtype, run)
        # Every worker gets both sides whole, and so chooses the very tiles that one machine would.
        rows, columns = size_of(sides[0]), size_of(sides[-1])
        ready = self._ready(metric, sides)
        whole = list(map(as_node, sides))
        shape = (rows * (rows - 1) // 2,) if condensed else (rows, columns)
        out = matrix_for(shape, _is_single(metric, sides), dtype, out, *sides)
        bands = cut(range(rows), rows // self._tasks + 1) if out.size else []
        band = partial(
            cpu.band,
            similarity=similarity,
            dtype=out.dtype,
            condensed=condensed,
            workers=run.workers or 1,
        )
        found = self._computed(
            [_task(partial(band, rows=part), ready, *whole) for part in bands], run
        )
        for part, (values, triangle) in zip(bands, found, strict=True):
            place(values, part, range(columns - values.shape[1], columns), columns, out, triangle)
        return out

    def _lazy(
        self, sides: list[Any], metric: Metric, similarity: bool, dtype: Any, run: Run
    ) -> Any:
        import dask.array

        ready = self._ready(metric, sides)
        blocks = [as_blocks(side, None, 1, self._client) for side in sides]
        dtype = matrix_for((0,), _is_single(metric, sides), dtype).dtype
        local = partial(tasks.matrix, similarity=similarity, dtype=dtype, workers=run.workers or 1)
        parts: dict[tuple[int, int], Any] = {}
        for i, down in enumerate(blocks[0]):
            for j, across in enumerate(blocks[-1]):
                if len(sides) == 1 and j < i and metric.symmetric:
                    parts[i, j] = parts[j, i].T
                    continue
                values = _task(local, down.items, None if down is across else across.items, ready)
                parts[i, j] = dask.array.from_delayed(values, (down.size, across.size), dtype)
        return dask.array.block(
            [[parts[i, j] for j in range(len(blocks[-1]))] for i in range(len(blocks[0]))]
        )


def _is_single(metric: Metric, sides: list[Any]) -> bool:
    """Whether the matrix is float32 by default."""
    if any(map(is_dask_collection, sides)):
        kinds = [
            kind
            for side in sides
            for kind in np.ravel(getattr(side, "dtypes", getattr(side, "dtype", object)))
        ]
        return metric.compares == "vectors" and all(
            kind in (np.float32, np.float16) for kind in kinds
        )
    return metric.compares in ("vectors", "sequences") and metric._compare(sides, False).single
