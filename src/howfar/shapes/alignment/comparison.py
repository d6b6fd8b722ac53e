"""Two collections of sequences under a formula."""

from collections.abc import Iterator
from copy import copy
from functools import partial
from math import inf
from typing import NamedTuple

import numpy as np

from howfar.compiler import Kernel, kernel_of
from howfar.items.loops.words import arranging_all, as_given
from howfar.items.packed import Sequences, sequence_at
from howfar.runtime.threads import Run, check_for_stop
from howfar.runtime.tuning import TUNING
from howfar.search.comparison import NONE_TO_RESCORE, Comparison, Fill, Tiling
from howfar.search.filters import Filter, FilterRequest
from howfar.search.sampling import spaced_sample
from howfar.shapes.alignment.counting import Counting, InLanes
from howfar.shapes.alignment.deletions import by_deletions
from howfar.shapes.alignment.letters import by_letters, cost_by_letters
from howfar.shapes.alignment.tile_loops import (
    FINISHED_AT_ONCE,
    LONGEST_RANKED,
    Lineup,
    finisher,
    group_counter,
    line_up,
)
from howfar.shapes.alignment.workspace import (
    MOST_CARRIES,
    RESERVED,
    borrow_zeros,
    give_back,
    workspace,
)
from howfar.shapes.ragged import RaggedComparison, listed_items
from howfar.shapes.scorer import Context
from howfar.simd.cpu import lanes_per_register

# Each kind of group: its lanes' type, and the length that a pattern must pass to need it. The
# first is striped, and narrow stripes waste less at a pattern's end and around a band.
_KINDS = (np.int32, 64), (np.int64, 32), (np.int32, 16), (np.int16, 8), (np.int8, -1)
_FEW = 64
_MOST_KEPT_LINEUPS = 1000
FILLS_LANES = 6
"""With fewer patterns than this, stripes would leave most lanes empty."""
_LONGEST_TEXT = 2**19
_CELLS_WORTH_A_TILE = 2 * 10**7
_ASCII = 128
"""Arranging may bring in such codes, as it does spaces."""
_line_up = Kernel(line_up, keep_gil=True)  # it is over sooner than the GIL would come back


class SequenceComparison(RaggedComparison):
    left: Sequences
    right: Sequences

    def __init__(
        self, left: Sequences, right: Sequences, formula: Counting, similarity: bool
    ) -> None:
        """Both sides are `arranged`."""
        self.left, self.right = left, right
        self.formula, self.similarity = formula, similarity
        self._context = Context(formula.constants_for(similarity))
        self._alphabet = max(left.alphabet, right.alphabet)
        self.shape = left.size, right.size
        a, b = len(left.codes) / (left.size or 1), len(right.codes) / (right.size or 1)
        self._cells = (a + 2) * (b + 2)
        self.cost = 15 + 1.5 * (a + b) + formula.cost * self._cells

    def restricted(self, cutoff: float) -> Comparison:
        result = copy(self)
        result._context = Context(self._context.constants, cutoff=cutoff)
        return result

    def subset(self, rows: np.ndarray, columns: np.ndarray) -> SequenceComparison:
        left = self.left.take(rows)
        right = left if rows is columns and self.left is self.right else self.right.take(columns)
        result = type(self)(left, right, self.formula, self.similarity)
        result._context = self._context
        return result

    def filters(self, request: FilterRequest) -> Iterator[Filter]:
        scan_cost = self.least_cost()
        if self.formula.limited and request.limit < inf and request.kept_filters is None:
            # A few long items then cost a scan little, since their lengths rule most pairs out.
            a, b = (np.median(spaced_sample(side.lengths())) for side in (self.left, self.right))
            scan_cost = min(scan_cost, 4 * scan_cost * (a + 2) * (b + 2) / self._cells)
        sides = self.left, self.right
        other_cost = scan_cost
        if self.formula.bound:
            other_cost = min(scan_cost, cost_by_letters(self.right, request))
        yield from by_deletions(self, sides, self.formula, other_cost, request)
        yield from by_letters(*sides, self.formula, self._context, scan_cost, request)

    def least_cost(self) -> float:
        if self.formula.lanes is None:
            return self.cost
        return 1 + self._cells / 100 + self.cost / min(*self.shape, _FEW) / 2

    def score(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        work = workspace(
            self._alphabet, self.left.longest + self.right.longest, self.formula.copies
        )
        context = Context(*self._context[:2], work, self._context.cutoff)
        pair = self.formula.pair(min(self.left.longest, self.right.longest))
        return listed_items(pair, sequence_at)(self.left, self.right, context, rows, columns)

    def tiling(self, tolerance: float, run: Run) -> Tiling:
        rows, columns = self.shape
        lanes = self.formula.lanes
        if lanes is None or rows * columns * self.cost < 0.6 * TUNING.set_up:
            return super().tiling(tolerance, run)
        # Building a group costs as much as a text or two, so a small side gets the lanes, unless
        # it would leave most of them empty through several stripes.
        few = self.left if rows < columns else self.right
        fills_lanes = few.size >= FILLS_LANES or int(few.lengths().max()) <= 64
        rows_in_lanes = few.size < _FEW and fills_lanes == (few is self.left)
        cost = self.least_cost()
        if few.size < _FEW:
            many = int(np.clip(TUNING.strip / cost / few.size, _FEW, 8192))
            height, width = (rows, many) if rows < columns else (many, columns)
        else:
            height = int(np.clip(TUNING.strip / cost / 128, _FEW, 512))
            width = 512 if cost < 50 else 128
        # A threshold spares most of the work on long items that the cost counts.
        spared = 10 if self._context.cutoff < inf and self.formula.limited else 1
        shared_from = 3 * TUNING.thread * spared if few.size >= _FEW else 0
        lineups: dict[range, _Side] = {}

        def prepare(strip: range) -> Fill:
            return partial(self._fill_by_groups, lanes, rows_in_lanes, lineups, {})

        return Tiling(prepare, height, width, cost, shared_from=shared_from)

    def _fill_by_groups(
        self,
        lanes: InLanes,
        rows_in_lanes: bool,
        column_lineups: dict[range, _Side],
        row_lineups: dict[range, _Side],
        rows: range,
        columns: range,
        out: np.ndarray,
        top: int,
        left: int,
    ) -> np.ndarray:
        down = row_lineups.get(rows) or row_lineups.setdefault(rows, _side(self.left, rows))
        across = column_lineups.get(columns) or _side(self.right, columns)
        if len(column_lineups) < _MOST_KEPT_LINEUPS:
            column_lineups[columns] = across
        patterns, texts = (down, across) if rows_in_lanes else (across, down)
        too_long = patterns.longer_than(self._longest_in_lanes(lanes, patterns, texts))
        counts = self._count(lanes, patterns, texts, too_long)

        finish = kernel_of(finisher(lanes.unpack, self.formula.score(self.similarity)))
        finish(
            counts,
            patterns.lineup,
            texts.lineup,
            rows_in_lanes,
            self._context.constants,
            out,
            top * out.shape[1] + left,
        )
        if too_long:
            sides = patterns.lineup.order[:too_long], texts.lineup.order
            i, j = sides if rows_in_lanes else sides[::-1]
            swaps = len(sides[1]) - texts.longer_than(lanes.longest) >= FILLS_LANES
            values = np.empty((len(i), len(j)))
            chosen = i + rows.start, j + columns.start
            whole = range(len(i)), range(len(j)), values, 0, 0
            if swaps and max(patterns.longest, texts.longest) <= _LONGEST_TEXT:
                self.subset(*chosen)._fill_by_groups(lanes, not rows_in_lanes, {}, {}, *whole)
            else:
                super().subset(*chosen).fill(*whole)  # which copies no text
            out[np.ix_(top + i, left + j)] = values
        return NONE_TO_RESCORE

    def _longest_in_lanes(self, lanes: InLanes, patterns: _Side, texts: _Side) -> int:
        """A group takes as long as its longest pattern, so a few that stand out are left out."""
        if texts.longest > _LONGEST_TEXT:
            return self._unstriped
        if patterns.longest <= 128:
            return lanes.longest
        width = lanes.registers * lanes_per_register(4)
        usual = max(2 * patterns.length_at(min(width, len(patterns.lineup.order) - 1)), 64)
        letters = int(texts.lineup.starts[-1] - texts.lineup.starts[0])
        idle_cells = (min(patterns.longest, lanes.longest) - usual) * width * letters
        return usual if idle_cells > _CELLS_WORTH_A_TILE else lanes.longest

    @property
    def _unstriped(self) -> int:
        """Lanes keep numbers for each character of a text, except for edits in a single stripe."""
        return 64 if self.formula.alignment else -1

    def _count(self, lanes: InLanes, patterns: _Side, texts: _Side, done: int) -> np.ndarray:
        """The counts by text and pattern's rank, without the first so many patterns."""
        order = patterns.lineup.order
        size = len(order)
        widest = lanes.registers * lanes_per_register(1)
        counts = np.empty((len(texts.lineup.order), size + widest), np.int32)
        lookup = np.zeros(self._alphabet, np.int64)
        for dtype, shorter in _KINDS:
            needed = patterns.longer_than(shorter) - done
            if needed <= 0:
                continue
            itemsize, striped = dtype().itemsize, shorter == 64
            width = lanes_per_register(itemsize)
            if size > width:
                width *= lanes.registers
            # Shorter patterns fill up the last group.
            members = order[done : done + needed + -needed % width]
            longest = patterns.length_at(done)
            stripes = -(-longest // 32) if striped else 1
            words = (min(self._alphabet, width * longest) + RESERVED) * stripes * width
            zeros = borrow_zeros(words * itemsize)
            carried = texts.longest if longest > self._unstriped else 0
            scratch = np.empty((MOST_CARRIES * carried + stripes + 1) * width, dtype)
            count = group_counter(
                lanes.measure_for, self.formula.limit(), 8 * itemsize, width, striped
            )
            work = lookup, zeros.view(dtype), scratch, check_for_stop
            kernel_of(count)(
                patterns.lineup, members, texts.lineup, *work, self._context, counts, done
            )
            give_back(zeros)
            done += len(members)
        return counts


class _Side(NamedTuple):
    lineup: Lineup
    longest: int

    def length_at(self, rank: int) -> int:
        starts, item = self.lineup.starts, self.lineup.order[rank]
        return int(starts[item + 1] - starts[item])

    def longer_than(self, length: int) -> int:
        if length < 0:
            return len(self.lineup.order)
        return int(self.lineup.longer[length]) if length < self.longest else 0


def _side(items: Sequences, part: range) -> _Side:
    padded = len(part) + FINISHED_AT_ONCE
    lineup = Lineup(
        items.codes,
        items.starts[part.start : part.stop + 1],
        np.empty(len(part), np.int64),
        np.empty(padded, np.int32),
        np.empty(padded),
        np.empty(min(items.longest, LONGEST_RANKED) + 2, np.int32),
    )
    return _Side(lineup, _line_up(lineup, items.missing[part.start :]))


def arranged(items: Sequences, formula: Counting) -> Sequences:
    if formula.arrange is as_given:
        return items
    codes, starts = np.empty_like(items.codes), np.empty_like(items.starts)
    spans = np.empty(2 * items.longest + 2, np.int32)
    arranging_all(formula.arrange)(items.codes, items.starts, spans, codes, starts)
    return items._replace(
        codes=codes[: starts[-1]], starts=starts, alphabet=max(items.alphabet, _ASCII)
    )
