"""Which shapes of metric the device has, and those whose tiles are exact: bits and edits."""

from functools import cache
from typing import Any

import numpy as np

from howfar.engines.cuda import edit_loops, fold_loops
from howfar.engines.cuda.arrays import library
from howfar.engines.cuda.dense import Dense
from howfar.engines.cuda.launching import THREADS
from howfar.engines.cuda.tiles import Shape, Totals
from howfar.runtime.threads import Run
from howfar.search.comparison import Comparison
from howfar.shapes.alignment.comparison import SequenceComparison
from howfar.shapes.bits.comparison import BitsComparison
from howfar.shapes.dense.comparison import DenseComparison
from howfar.shapes.dense.fold_loops import SUM
from howfar.shapes.dense.formula import DenseJob
from howfar.shapes.dense.plan import round_up
from howfar.simd.primitives import Array, Function, Lanes, popcount

_LONGEST_TEXT = 2**14
_SCRATCH_BYTES = 2**28


def shape_of(comparison: Comparison, tolerance: float) -> Shape | None:
    if isinstance(comparison, DenseComparison):
        job = DenseJob(comparison.left, comparison.right, comparison.similarity, tolerance, Run())
        exact = comparison.formula.uncentred().exact_plan(job)
        return Dense(comparison, job, exact) if exact else None
    if isinstance(comparison, BitsComparison):
        return _Bits(comparison)
    if isinstance(comparison, SequenceComparison) and comparison.formula.alignment:
        return _Alignments(comparison) if comparison.formula.alignment.carries <= 2 else None
    return None


@cache
def _always_sound(score: Function) -> Function:
    return lambda total, a, b, constants: (score(total, a, b, constants), True)


def _shared_bits(x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Lanes:
    return popcount(x & y)


class _Bits(Shape):
    def __init__(self, comparison: BitsComparison) -> None:
        self._comparison = comparison
        self.item_bytes = (8 * comparison.left.words.shape[1] + 8,) * 2

    def load(self, side: int, part: range) -> Any:
        items = (self._comparison.left, self._comparison.right)[side]
        return [library().asarray(array[part.start : part.stop]) for array in items[:2]]

    def totals(self, left: Any, right: Any) -> Totals:
        xp, comparison = library(), self._comparison
        (a, a_counts), (b, b_counts) = left, right
        shared = xp.empty((len(a), len(b)), np.int32 if a.shape[1] < 2**25 else np.int64)
        constants = xp.asarray(np.append(comparison.constants, 0.0))
        kernel = fold_loops.tile_totals(_shared_bits, SUM.combine, shared.dtype.type, np.int64)
        kernel(fold_loops.tile_threads(*shared.shape), a, b, xp.ones(a.shape[1]), constants, shared)
        return Totals([shared], a_counts, b_counts, _always_sound(comparison.of_counts), constants)


class _Alignments(Shape):
    def __init__(self, comparison: SequenceComparison) -> None:
        self._comparison, left, right = comparison, comparison.left, comparison.right
        longest = [int(side.lengths().max()) for side in (left, right)]
        if max(longest) > _LONGEST_TEXT:
            raise ValueError(
                f'engine="cuda" takes sequences of up to {_LONGEST_TEXT:,}, not {max(longest):,}'
            )
        # Codes that no pattern has share the first place of a table.
        letters = np.flatnonzero(np.bincount(left.codes))
        self._places = np.zeros(max(left.alphabet, right.alphabet), np.int32)
        self._places[letters] = np.arange(1, len(letters) + 1)
        self._table_shape = longest[0] // 64 + 1, len(letters) + 1
        self._carried = max(longest[1], 1) if longest[0] > 64 else 1
        self.item_bytes = 8 * self._table_shape[0] * self._table_shape[1], 4 * longest[1] + 16

    def load(self, side: int, part: range) -> Any:
        items = (self._comparison.left, self._comparison.right)[side].take(
            np.arange(part.start, part.stop)
        )
        codes, lengths = self._places[items.codes], items.lengths()
        arrays = [np.append(codes, np.int32(0)), items.starts]
        if not side:
            owners = np.repeat(np.arange(items.size), lengths)
            places = np.arange(len(codes)) - items.starts[owners]
            matches = np.zeros((items.size, *self._table_shape), np.int64)
            np.bitwise_or.at(matches, (owners, places >> 6, codes), 1 << (places & 63))
            arrays = [matches, lengths]
        return list(map(library().asarray, [*arrays, np.where(items.missing, np.nan, lengths)]))

    def totals(self, left: Any, right: Any) -> Totals:
        xp, comparison = library(), self._comparison
        edits = xp.empty((len(left[2]), len(right[2])), np.int32)
        threads = round_up(min(edits.size, _SCRATCH_BYTES // self._carried, 2**20), THREADS)
        scratch = xp.empty((self._carried, threads), np.uint8)
        kernel = edit_loops.edit_counts(comparison.formula.alignment)
        kernel(threads, *left[:2], *right[:2], scratch, edits)
        score = _unless_missing(comparison.formula.score(comparison.similarity))
        return Totals([edits], left[2], right[2], score, xp.zeros(1))


@cache
def _unless_missing(score: Function) -> Function:
    return lambda edits, a, b, constants: (score(edits, a, b, constants), (a == a) & (b == b))
