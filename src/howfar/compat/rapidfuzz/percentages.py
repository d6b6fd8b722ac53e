"""The scorers of `fuzz` as metrics whose "distance" is RapidFuzz's score, to the last bit."""

from dataclasses import replace
from typing import Any

from howfar.items.loops.words import sorting_words
from howfar.measures import fuzzy_loops
from howfar.measures.edit_distances import INDEL
from howfar.measures.sequence import SequenceMetric
from howfar.shapes.alignment.counting import Counting, aligned
from howfar.shapes.scorer import Context
from howfar.simd.primitives import Array, Lanes, where


def _of_edits(edits: Lanes, a_length: Lanes, b_length: Lanes, constants: Array) -> Any:
    """The first constant is the score of two empty strings."""
    whole = a_length + b_length
    return where(whole == 0.0, constants[0], 100.0 * (whole - edits)), whole


def _of_counts(counts: Any, a_length: Lanes, b_length: Lanes, constants: Array) -> Any:
    if not a_length + b_length:
        return constants[0], 1.0
    return 100.0 * (counts[1] - counts[0]), float(counts[1])


def _of_weights(counts: Any, a_length: Lanes, b_length: Lanes, constants: Array) -> Any:
    return fuzzy_loops.in_percent(counts) if a_length + b_length else constants[0], 1.0


def _highest_share(context: Context) -> float:
    return 1.0 + context.cutoff / 100  # a score's key is its negative


class Given(SequenceMetric):
    """A formula that has been made for one of RapidFuzz's scorers."""

    made: Counting
    name = "scorer"

    def counting(self) -> Counting:
        return self.made


_INDEL = aligned(INDEL, _of_edits, registers=4)
_SORTED, _DISTINCT = sorting_words(distinct=False), sorting_words(distinct=True)


def _metric(counting: Counting, of_two_empty: float) -> Given:
    return Given(replace(counting, constants=(of_two_empty,), highest_share=_highest_share))


def _counted(count: Any, **more: Any) -> Counting:
    return Counting(count, _of_counts, copies=1, cost=0.2, **more)


PERCENTAGES = {
    "ratio": _metric(_INDEL, 100),
    "QRatio": _metric(_INDEL, 0),
    "WRatio": _metric(Counting(fuzzy_loops.weighted, _of_weights, copies=2, cost=0.3), 0),
    "partial_ratio": _metric(_counted(fuzzy_loops.partial), 100),
    "token_sort_ratio": _metric(replace(_INDEL, arrange=_SORTED), 100),
    "token_set_ratio": _metric(_counted(fuzzy_loops.token_set, arrange=_DISTINCT), 0),
    "token_ratio": _metric(_counted(fuzzy_loops.token_sort_or_set, arrange=_SORTED), 100),
    "partial_token_sort_ratio": _metric(_counted(fuzzy_loops.partial, arrange=_SORTED), 100),
    "partial_token_set_ratio": _metric(
        _counted(fuzzy_loops.partial_token_set, arrange=_DISTINCT), 0
    ),
    "partial_token_ratio": _metric(
        _counted(fuzzy_loops.partial_token_sort_or_set, arrange=_SORTED), 100
    ),
}
