"""Similarities of sets, from the sizes of the two and of their intersection."""

from abc import abstractmethod
from math import inf
from typing import Any

import numpy as np

from howfar.items.bits import BitRows, bit_rows
from howfar.items.sets import Members, as_sets
from howfar.kernels.simd import Array, Lanes, where
from howfar.kernels.sparse import by_intersection
from howfar.measures import angles, parameters
from howfar.measures.comparison import Comparison
from howfar.measures.shapes import overlap
from howfar.measures.shapes.bits import BitsComparison
from howfar.measures.shapes.sparse import SparseComparison, SparseFormula, exactly
from howfar.measures.tokenized import TokenMetric

_MOST_BITS = 4096


class SetMetric(TokenMetric):
    compares = "sets"

    @abstractmethod
    def formula(self) -> overlap.Overlap:
        """The metric's definition: a·b is the size of the intersection, and a·a that of a."""

    def _compare(self, given: list[Any], similarity: bool) -> Comparison:
        formula = self.formula()
        score = formula.on_counts(similarity)
        sides: Any = as_sets(given, self.tokens)
        if isinstance(sides[0], Members) and _meet_often(sides[0], sides[-1]):
            sides = [_as_bits(side) for side in sides]
        first, second = sides[0], sides[-1]
        if isinstance(first, BitRows):
            return BitsComparison(first, second, score, formula.constants)
        shared = exactly(score)
        sparse = SparseFormula(by_intersection(shared), shared, formula.constants)
        comparison = SparseComparison(
            first.rows, second.rows, sparse, (first.missing, second.missing)
        )
        comparison.single = False
        return comparison


def _meet_often(left: Members, right: Members) -> bool:
    """Whether there are so few different members that rows of bits are small, and faster."""
    rows = left.rows
    dense_enough = rows.span * rows.size <= 256 * len(rows.indices)
    return min(rows.size, right.rows.size) >= 256 and rows.span <= _MOST_BITS and dense_enough


def _as_bits(members: Members) -> BitRows:
    rows = members.rows
    packed = np.zeros((rows.size, -(-rows.span // 64) * 8), np.uint8)
    places = rows.entry_rows() * packed.shape[1] + (rows.indices >> 3)
    np.add.at(packed.reshape(-1), places, (1 << (rows.indices & 7)).astype(np.uint8))
    return bit_rows(packed, rows.span, members.missing)


class Jaccard(SetMetric, name="jaccard"):
    """s = |A∩B| / |A∪B|"""

    def formula(self) -> overlap.Overlap:
        return overlap.Overlap(angles.tanimoto)


class Dice(SetMetric, name="dice"):
    """s = 2|A∩B| / (|A| + |B|)"""

    def formula(self) -> overlap.Overlap:
        return overlap.Overlap(angles.dice)


class Overlap(SetMetric, name="overlap"):
    """s = |A∩B| / min(|A|, |B|)

    An empty set has similarity 0 to any other.
    """

    def formula(self) -> overlap.Overlap:
        return overlap.Overlap(_of_the_smaller)


def _of_the_smaller(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
    return ab, where(aa < bb, aa, bb)


class Tversky(SetMetric, name="tversky"):
    """s = |A∩B| / (|A∩B| + `alpha`·|A−B| + `beta`·|B−A|)

    Both weights are 1 by default, which is Jaccard. It is symmetric only if they are equal.
    """

    alpha: float = 1.0
    beta: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("alpha", "beta"):
            parameters.number(name, getattr(self, name), "from 0 up", lambda w: 0 <= w < inf)

    @property
    def symmetric(self) -> bool:
        return self.alpha == self.beta

    def formula(self) -> overlap.Overlap:
        constants = np.array(parameters.over_one_denominator(self.alpha, self.beta))
        return overlap.Overlap(_tversky, constants=constants)


def _tversky(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
    shared = ab * constants[2]
    return shared, shared + ((aa - ab) * constants[0] + (bb - ab) * constants[1])
