"""Formulas on sequences: something is counted, and the score is a ratio of the counts."""

from dataclasses import dataclass
from functools import cache
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy import float64

from howfar.items.loops.words import as_given
from howfar.shapes.alignment.edit_loops import SHORT, Alignment, pair_distance, short_distance
from howfar.shapes.alignment.letter_loops import Bound
from howfar.shapes.alignment.tile_loops import LONGEST_RANKED, group_distances
from howfar.shapes.scorer import Context
from howfar.simd.primitives import Array, Function, Lanes, convert, where

_ROUNDING = 1e-9


class InLanes(NamedTuple):
    """How to count for many pairs at once: see `shapes.alignment.tile_loops`."""

    measure_for: Function
    unpack: Function
    longest: int
    """Longer patterns go to the scorer."""
    registers: int = 2
    """How many to keep in flight. A short step needs more of them to hide its latency."""


class Gaps(NamedTuple):
    """What a number of edits means for `shapes.alignment.deletion_loops`."""

    reach: int
    """How far apart a gap of each side may be to make one edit. If negative, they never do."""
    in_place: bool = False
    """Whether no letter ever moves."""


def _highest_share(context: Context) -> float:
    return context.cutoff + context.constants[-1]  # a similarity s has the key −s


@dataclass(frozen=True, eq=False)
class Counting:
    count: Function
    """Of `(a, b, limit, workspace)`. Beyond the limit, it may give any count that fails."""
    ratio: Function
    """The part that differs and the whole, from `(counts, a's length, b's length, constants)`."""
    whole_numbers: bool = False
    """Whether the distance is the part itself, not its share of the whole."""
    short_count: Function | None = None
    """For pairs with a `SHORT` item, which is quicker to compile."""
    lanes: InLanes | None = None
    alignment: Alignment | None = None
    """Set if the count is a bit-parallel step's."""
    arrange: Function = as_given
    """Rewrites each item once, before any is compared."""
    copies: int = 0
    """Of both items, which the count keeps in the workspace."""
    limited: bool = False
    """Whether the count and its limit are numbers of edits. Otherwise the limit is a share."""
    highest_share: Function = _highest_share
    """Of a `Context`: the most that the differing part may be of the whole, by its cutoff."""
    bound: Bound | None = None
    gaps: Gaps | None = None
    cost: float = 0.05
    """Roughly the nanoseconds for each cell of the table of distances."""
    constants: tuple[float, ...] = ()

    def score(self, similarity: bool) -> Function:
        return _score(self.ratio, similarity, self.whole_numbers)

    def limit(self) -> Function:
        if self.limited:
            return _most_edits(self.ratio, self.whole_numbers, self.highest_share)
        return _most_share(self.highest_share)

    def pair(self, longest: float = inf) -> Function:
        """The scorer, whose scratch is a `Workspace`. One compilation serves both units.

        `longest` is the most that the shorter item of a pair can have.
        """
        count = self.short_count if self.short_count and longest <= SHORT else self.count
        return _pair(count, self.limit(), self.score(False), self.score(True))

    def constants_for(self, similarity: bool) -> np.ndarray:
        """The formula's own, and then 1 for a similarity or 0 for a distance."""
        return np.array([*self.constants, bool(similarity)], float)


@cache
def _edit_count(distance: Function) -> Function:
    return lambda a, b, limit, work: float(distance(a, b, limit, work))


def aligned(alignment: Alignment, ratio: Function, registers: int = 2, **more: Any) -> Counting:
    """A number of edits that a bit-parallel step finds."""
    lanes = InLanes(group_distances(alignment), _as_floats, LONGEST_RANKED, registers)
    return Counting(
        _edit_count(pair_distance(alignment)),
        ratio,
        short_count=_edit_count(short_distance(alignment)),
        lanes=lanes,
        alignment=alignment,
        limited=True,
        **more,
    )


def _as_floats(counts: Lanes) -> Lanes:
    return convert(counts, float64)


@cache
def _score(ratio: Function, similarity: bool, whole_numbers: bool) -> Function:
    def score(counts: Any, a_length: Lanes, b_length: Lanes, constants: Array) -> Lanes:
        part, whole = ratio(counts, a_length, b_length, constants)
        if whole_numbers and not similarity:
            return part
        whole = where(whole == 0.0, 1.0, whole)  # two empty sequences are equal
        return (whole - part if similarity else part) / whole

    return score


@cache
def _most_edits(ratio: Function, whole_numbers: bool, highest_share: Function) -> Function:
    def limit(a_length: int, b_length: int, context: Context) -> int:
        """A number of edits beyond which a pair is past the cutoff."""
        constants, cutoff = context.constants, context.cutoff
        _, whole = ratio(0.0, float(a_length), float(b_length), constants)
        if whole_numbers and not constants[-1]:
            return int(min(cutoff, whole))
        share = min(highest_share(context), 2.0)
        return int(min(1.0 + share * whole, whole))

    return limit


@cache
def _most_share(highest_share: Function) -> Function:
    return lambda a_length, b_length, context: min(highest_share(context), 1.0) + _ROUNDING


@cache
def _pair(count: Function, limit: Function, distance: Function, similarity: Function) -> Function:
    def pair(a: Array, b: Array, context: Context) -> float:
        counts = count(a, b, limit(a.size, b.size, context), context.scratch)
        if context.constants[-1]:
            return similarity(counts, float(a.size), float(b.size), context.constants)
        return distance(counts, float(a.size), float(b.size), context.constants)

    return pair
