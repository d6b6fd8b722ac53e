"""Shares a comparison's tiles among this machine's cores."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from howfar.runtime.threads import Run, check_for_stop, cut
from howfar.runtime.tuning import TUNING
from howfar.search.comparison import Comparison, Fill
from howfar.search.query import Query

# Threads share the columns instead when there are fewer rows than this for each.
_FEWEST_ROWS = 48


class Strip(NamedTuple):
    """One thread's task: a block of rows against a span of columns."""

    rows: range
    columns: range
    part: int
    """Which of the rows' spans this is, from the left."""


class Tile(NamedTuple):
    rows: range
    columns: range
    fill: Fill


class Scan:
    """Every pair of a comparison, or with `triangle` those from the diagonal up."""

    def __init__(
        self,
        comparison: Comparison,
        tolerance: float,
        run: Run,
        triangle: bool = False,
        tallest: int | None = None,
        may_mirror: bool = False,
    ) -> None:
        """With `tallest`, strips have so many rows at most, and all of their columns."""
        tiling = comparison.tiling(tolerance, run)
        rows, columns = comparison.shape
        self.mirrors = may_mirror and comparison.compiled and tiling.cost > TUNING.mirrored_from
        triangle = triangle or self.mirrors
        if triangle and tiling.cost > 2 and tiling.narrows:
            # A tile on the diagonal also does the pairs below it, so narrow ones waste less.
            tiling = tiling._replace(width=min(tiling.width, (columns // 1024 + 1) * 64))
        self.comparison, self.tiling = comparison, tiling
        self._run, self._triangle = run, triangle
        self.cost = rows * columns * tiling.cost / (2 if triangle else 1)
        shared = comparison.compiled and self.cost >= tiling.shared_from
        self._threads = threads = run.threads_for(self.cost) if shared else 1

        blocks = -(-rows // min(tiling.height, tallest or rows))
        parts = 1
        if rows < _FEWEST_ROWS * threads and blocks < threads and not (tallest or self.mirrors):
            parts = min(threads, columns)
        elif threads > 1:
            if triangle:  # its strips are unequal, so it takes more of them to even out
                blocks = max(blocks, 3 * threads)
            blocks += -blocks % threads  # as many for each thread
        spans = cut(range(columns), -(-columns // parts))
        self.strips = [
            Strip(block, span[max(0, block.start - span.start) :] if triangle else span, part)
            for block in cut(range(rows), -(-rows // blocks))
            for part, span in enumerate(spans)
        ]

    def map[Result](self, work: Callable[[Strip], Result]) -> list[Result]:
        total = sum(len(strip.rows) * len(strip.columns) for strip in self.strips)
        return self._run.map(work, self.strips, self._threads, total)

    def tiles(self, strip: Strip) -> Iterator[Tile]:
        """The strip's tiles from left to right, each of which starts at its first row."""
        fill = self.tiling.prepare(strip.rows)
        # A mirrored tile lies within the strip's square on the diagonal, or wholly outside it.
        own = len(strip.rows) if self.mirrors else 0
        parts = strip.columns[:own], strip.columns[own:]
        for columns in (span for part in parts for span in cut(part, self.tiling.width)):
            rows = strip.rows[: columns.stop - strip.rows.start] if self._triangle else strip.rows
            yield Tile(rows, columns, fill)
            self._run.advance(len(strip.rows) * len(columns))

    def area(self, strip: Strip) -> int:
        """The size of the strip's largest tile."""
        return len(strip.rows) * min(len(strip.columns), self.tiling.width)

    def write(self, tile: Tile, out: np.ndarray, top: int, left: int) -> None:
        """Fill a tile, and have the scorer settle the pairs that need a rescore."""
        needs_rescore = tile.fill(tile.rows, tile.columns, out, top, left)
        if len(needs_rescore):
            rows, columns = np.divmod(needs_rescore, out.shape[1])
            scores = scored(
                self.comparison,
                rows + (tile.rows.start - top),
                columns + (tile.columns.start - left),
            )
            with np.errstate(over="ignore", under="ignore"):
                out.reshape(-1)[needs_rescore] = scores


def scored(comparison: Comparison, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """`Comparison.score`, in steps short enough to be stopped."""
    step, scores = comparison.pairs_per_step(), np.empty(len(rows))
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        scores[part] = comparison.score(rows[part], columns[part])
        check_for_stop()
    return scores


def passes(
    comparison: Comparison, query: Query, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    return scored(comparison, rows, columns) * query.sign <= query.limit
