"""Jaro's similarity and Winkler's bonus, each as one ratio of whole numbers."""

from typing import Any

from howfar.measures import parameters
from howfar.measures.sequence import SequenceMetric
from howfar.shapes.alignment import jaro_loops
from howfar.shapes.alignment.counting import Counting, InLanes
from howfar.shapes.alignment.letter_loops import Bound
from howfar.simd.primitives import Array, Lanes, where

_LANES = InLanes(jaro_loops.group_counts, jaro_loops.unpack, jaro_loops.LONGEST_IN_LANES)


def _at_best(common: float, a: float, b: float, same_initial: bool) -> Any:
    """Only common letters can match, and a prefix needs the same initial."""
    return common, 0.0, min(common, 4.0) if same_initial else 0.0


def _jaro(counts: Any, a: Lanes, b: Lanes, constants: Array) -> Any:
    m, swaps, _ = counts
    whole = 3.0 * a * b * m
    part = m * ((a - m) * b + (b - m) * a) + swaps * a * b
    # Without a match the two are wholly unlike, unless both are empty.
    return where(m == 0.0, a + b, part), where(m == 0.0, a + b, whole)


def _winkler(counts: Any, a: Lanes, b: Lanes, constants: Array) -> Any:
    part, whole = _jaro(counts, a, b, constants)
    weight, scale, threshold = constants[0], constants[1], constants[2]
    prefix = where((whole - part) / whole >= threshold, counts[2], 0.0)
    return part * (scale - prefix * weight), whole * scale


class Jaro(SequenceMetric, name="jaro"):
    """s = (m/|a| + m/|b| + (m−t)/m) / 3

    m characters match within a window of max(0, ⌊longer/2⌋ − 1). t is half of the matches that are
    out of order, rounded down.

    >>> import howfar as hf
    >>> hf.Jaro().similarity("martha", "marhta")
    0.944...
    """

    def counting(self) -> Counting:
        return Counting(
            jaro_loops.pair_counts, _jaro, lanes=_LANES, bound=Bound(_at_best), cost=0.01
        )


class JaroWinkler(SequenceMetric, name="jaro_winkler"):
    """s = j + prefix·`prefix_weight`·(1−j), for Jaro's j and a common prefix of at most 4

    The bonus applies where j ≥ `boost_threshold`; 0 applies it always. The weight is at most 0.25.

    >>> import howfar as hf
    >>> hf.JaroWinkler().similarity("martha", "marhta")
    0.961...
    """

    prefix_weight: float = 0.1
    boost_threshold: float = 0.7

    def __post_init__(self) -> None:
        super().__post_init__()
        parameters.number(
            "prefix_weight", self.prefix_weight, "from 0 to 0.25", lambda w: 0 <= w <= 0.25
        )
        parameters.number(
            "boost_threshold", self.boost_threshold, "from 0 to 1", lambda t: 0 <= t <= 1
        )

    def counting(self) -> Counting:
        constants = *parameters.over_one_denominator(self.prefix_weight), self.boost_threshold
        bound = Bound(_at_best, initials=True)
        return Counting(
            jaro_loops.pair_counts,
            _winkler,
            lanes=_LANES,
            bound=bound,
            cost=0.01,
            constants=constants,
        )
