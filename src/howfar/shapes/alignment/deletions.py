"""The filter of sequences that may be two edits apart at most."""

from collections.abc import Iterator
from itertools import product
from math import inf, isqrt
from typing import NamedTuple

import numpy as np

from howfar.compiler import kernel_of
from howfar.items.equals import first_equal_runs
from howfar.items.packed import Sequences, spread, starts_of
from howfar.runtime.tuning import TUNING
from howfar.search import choices
from howfar.search.comparison import Comparison
from howfar.search.filters import Filter, FilterRequest
from howfar.search.loops.collector import Collector
from howfar.search.sampling import spaced_sample
from howfar.search.scan import scored
from howfar.shapes.alignment import deletion_loops
from howfar.shapes.alignment.counting import Counting, Gaps
from howfar.shapes.alignment.deletion_loops import WIDEST, Window
from howfar.shapes.alignment.remainders import (
    COST_OF_A_REMAINDER,
    Chosen,
    Join,
    TooManyPairsError,
    distinct,
)

_MOST_EDITS = 2
_WIDTHS = 8, 11, 14, 18, 24, WIDEST
_FOLDED_WIDTHS = 3, 4, 6, 8, 12, 18, WIDEST - _MOST_EDITS
_COST_OF_A_PAIR = 80
_PAIRS_AN_ITEM = 32
_LOWER_HALF = 2**32 - 1


class _Distinct(NamedTuple):
    """A collection, in which the first of equal items stands for all."""

    items: Sequences
    firsts: np.ndarray
    numbers: np.ndarray
    """Of the first ones that are not missing."""

    @classmethod
    def of(cls, items: Sequences) -> _Distinct:
        firsts = first_equal_runs(items.codes, items.starts, items.missing.astype(np.int64))
        numbers = np.flatnonzero((firsts == np.arange(items.size)) & (items.missing == 0))
        return cls(items, firsts, numbers)

    def sample(self) -> Chosen:
        """It has about five pairs for each item of the whole."""
        some = spaced_sample(self.numbers, count=3 * isqrt(len(self.numbers)) + 1)
        return Chosen(self.items.take(some), np.arange(len(some)))

    def copies(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each first item's copies start, and the copies."""
        everyone = np.arange(self.items.size)
        order = np.sort((self.firsts << 32) | everyone) & _LOWER_HALF
        return starts_of(np.bincount(self.firsts, minlength=len(everyone))), order


class _Design(NamedTuple):
    window: Window
    remainders: float
    pairs: float
    """These two are for each item, among its own collection."""

    @property
    def cost(self) -> float:
        return COST_OF_A_REMAINDER * self.remainders + _COST_OF_A_PAIR * self.pairs


def by_deletions(
    comparison: Comparison,
    sides: tuple[Sequences, Sequences],
    formula: Counting,
    other_cost: float,
    request: FilterRequest,
) -> Iterator[Filter]:
    """`other_cost` is that of a pair by the best other way."""
    (left, right), gaps = sides, formula.gaps
    size = right.size if left is right else left.size + right.size
    if gaps is None or request.limit == inf or size >= 2**31:
        return
    edits = _most_edits(formula, max(left.longest, right.longest), request)
    if edits > _MOST_EDITS or not request.wants("deletions", 1e6 + 50 * size, other_cost):
        return
    items = request.keep("distinct", lambda: _Distinct.of(right))
    # An index does not know its queries, and takes them in parts if they are more.
    bits = (right.size if request.kept_filters else max(request.shape)).bit_length()
    design = request.keep(("window", edits), lambda: _best_design(items, edits, gaps, bits))
    if left.size >> bits or not _suits(design, size, right, other_cost, request):
        choices.current().note("deletions", design.cost * size, "not worth building")
        return
    queries = items if left is right else _Distinct.of(left)
    try:
        pairs = _candidates(queries, items, design.window, gaps, request)
    except TooManyPairsError:
        choices.current().note("deletions", verdict="too many pairs to hold")
        return
    copy_starts, copies = request.keep("copies", items.copies)
    if left is right:
        pairs = _both_ways(pairs, items, copy_starts, copies, request.triangle)

    pair_starts = starts_of(np.bincount(pairs >> 32, minlength=left.size))

    def find(rows: range, collector: Collector) -> None:
        firsts = queries.firsts[rows.start : rows.stop]
        starts = pair_starts[firsts]
        counts = pair_starts[firsts + 1] - pair_starts[firsts]
        i = np.repeat(np.arange(rows.start, rows.stop), counts)
        j = pairs[spread(starts, counts)] & _LOWER_HALF
        keys = scored(comparison, i, j) * request.sign
        deletion_loops.offer_copies(collector, i, j, keys, copy_starts, copies)

    cost = (_COST_OF_A_PAIR * len(pairs) + 50 * left.size) / request.pairs
    yield Filter("deletions", find, other_cost, cost=cost)


def _most_edits(formula: Counting, longest: int, request: FilterRequest) -> int:
    """The most that a passing pair of the longest items can have, up to `_MOST_EDITS + 1`."""
    similarity, edits = request.sign < 0, 0
    score = kernel_of(formula.score(similarity))
    constants = formula.constants_for(similarity)
    while edits <= _MOST_EDITS:
        with_one_more = score(edits + 1.0, float(longest), float(longest), constants)
        if request.sign * with_one_more > request.limit:
            break
        edits += 1
    return edits


def _abridged(chosen: Chosen, window: Window, gaps: Gaps) -> Chosen:
    """Where no letter moves, several can count as one."""
    if not gaps.in_place:
        return chosen
    items, width = chosen.items, window.width - window.edits
    folded = np.empty((items.size, width), np.int32)
    deletion_loops.fold_places(items, chosen.numbers, folded)
    starts = np.arange(items.size + 1) * width
    return chosen._replace(items=items._replace(codes=folded.ravel(), starts=starts))


def _best_design(items: _Distinct, edits: int, gaps: Gaps, bits: int) -> _Design:
    """A narrow window leaves fewer remainders, but more pairs that are alike only there."""
    sample = items.sample()
    designs = list[_Design]()
    is_settled = False
    count, longest = max(len(sample.numbers), 1), max(sample.items.longest, 1)
    if gaps.in_place:
        widths = {max(min(width, longest), 1) + edits for width in _FOLDED_WIDTHS}
    else:
        widths = {min(width, longest + edits) for width in _WIDTHS}
    for width, backwards in product(sorted(widths), range(1 if gaps.in_place else 2)):
        window = Window(edits, width, backwards, bits)
        if is_settled and (gaps.in_place or backwards != designs[-1].window.backwards):
            continue
        abridged = _abridged(sample, window, gaps)
        pairs = designs[-1].pairs if is_settled else _pairs_in(abridged, window, gaps, items)
        designs.append(_Design(window, abridged.remainder_count(window) / count, pairs))
        is_settled |= _COST_OF_A_PAIR * pairs < designs[-1].cost / 5
    # A sample can miss a few crowds, so a wider window is worth a little.
    fair = min(design.cost for design in designs) * 1.3
    affordable = [design for design in designs if design.cost <= fair]
    return max(affordable, key=lambda design: design.window.width)


def _pairs_in(sample: Chosen, window: Window, gaps: Gaps, items: _Distinct) -> float:
    """For each item of the whole."""
    count = max(len(sample.numbers), 1)
    most = _PAIRS_AN_ITEM * count
    try:
        pairs = len(Join(window, gaps.reach, most).of_remainders(sample.remainders(window), None))
    except TooManyPairsError:
        pairs = most
    return pairs * len(items.numbers) / count**2


def _suits(
    design: _Design, size: int, right: Sequences, other_cost: float, request: FilterRequest
) -> bool:
    if choices.current().forced:
        return True
    if request.kept_filters:
        fits = 8 * design.remainders * right.size < 2 * (TUNING.scratch + right.codes.nbytes)
        return fits and design.pairs < _PAIRS_AN_ITEM
    pairs = 2 * design.pairs / right.size * request.pairs
    hashing = COST_OF_A_REMAINDER * design.remainders * size
    return pairs < _most_pairs(size) and hashing < other_cost * request.pairs


def _most_pairs(size: int) -> int:
    return TUNING.scratch // 8 + _PAIRS_AN_ITEM * size


def _candidates(
    queries: _Distinct, items: _Distinct, window: Window, gaps: Gaps, request: FilterRequest
) -> np.ndarray:
    def chosen(side: _Distinct) -> Chosen:
        return _abridged(Chosen(side.items, side.numbers), window, gaps)

    join = Join(window, gaps.reach, _most_pairs(max(request.shape)))
    if request.kept_filters:
        kept = request.keep(("remainders", window), lambda: chosen(items).remainders(window))
        return join.of_remainders(chosen(queries).remainders(window), kept)
    return join.of_items(chosen(queries), None if queries is items else chosen(items), request.run)


def _both_ways(
    pairs: np.ndarray, items: _Distinct, starts: np.ndarray, copies: np.ndarray, triangle: bool
) -> np.ndarray:
    """Adds the pairs that copies need, or all rows if they want earlier columns too."""
    copy_counts = starts[items.numbers + 1] - starts[items.numbers]
    own = items.numbers[copy_counts > (1 if triangle else 0)]
    if triangle and not len(own):
        return pairs
    first, second = pairs >> 32, pairs & _LOWER_HALF
    if triangle:
        needed = np.flatnonzero(copies[starts[first + 1] - 1] > second)
        first, second = first[needed], second[needed]
    return distinct(np.concatenate([pairs, second << 32 | first, own << 32 | own]))
