"""Similarities of sets, from the sizes of the two and of their intersection."""

from abc import abstractmethod
from collections.abc import Callable
from functools import lru_cache
from math import inf
from typing import Any

import numpy as np

from howfar.items.bags import Bags
from howfar.items.bits import BitRows, bit_rows
from howfar.items.frames import as_frame
from howfar.items.sets import Members, as_sets, members
from howfar.items.sparse import is_sparse
from howfar.measures import angles, parameters
from howfar.measures.base import Prepared, remembering
from howfar.measures.tokenized import TokenMetric
from howfar.measures.vector import Given
from howfar.runtime.locks import cached_property
from howfar.search.comparison import Comparison
from howfar.shapes.bits.comparison import BitsComparison
from howfar.shapes.dense.indicators import Counts
from howfar.shapes.dense.overlap import ProductRatio
from howfar.shapes.sparse.comparison import SparseComparison, SparseFormula, of_products
from howfar.simd.primitives import Array, Lanes, where

_MOST_BITS = 4096
_WORTH_PACKING = 4000


class SetMetric(TokenMetric):
    compares = "sets"

    @abstractmethod
    def formula(self, length: int) -> ProductRatio:
        """The metric's definition: a·b is the size of the intersection, and a·a that of a.

        `length` is that of indicator vectors."""

    def _compare(self, given: list[Any], similarity: bool) -> Comparison:
        sides: Any = as_sets(given, self.tokens)
        if isinstance(sides, Bags):
            if self.compares == "indicators" and any(side.size for side in sides.sides):
                raise TypeError(
                    f"{self.name} counts the columns that neither has, so it needs boolean vectors"
                )
            sides = list(map(members, sides.sides, sides.missing))
        length = max(
            side.length if isinstance(side, BitRows) else side.rows.width for side in sides
        )
        if isinstance(sides[0], Members) and _meet_often(sides[0], sides[-1]):
            sides = [_as_bits(side) for side in sides]
        if isinstance(sides[0], BitRows):
            ratio = self.formula(length)
            return BitsComparison(sides[0], sides[-1], ratio.on_counts(similarity), ratio.constants)
        formula = self._sparse(similarity, length)
        noted = [formula.side(*side) for side in sides]
        return SparseComparison(noted[0], noted[-1], formula)

    def at_once(self, left: Any, right: Any, similarity: bool, *job: Any) -> np.ndarray | None:
        if not (type(left) is type(right) is np.ndarray and left.dtype == right.dtype == bool):
            return None
        if left.ndim != 2 or left.size + right.size > _WORTH_PACKING:
            return None
        sides = left.astype(np.uint8), right.astype(np.uint8)
        return self._of_booleans(left.shape[1], similarity).at_once(*sides, False, *job)

    @cached_property
    def _of_booleans(self) -> Callable[[int, bool], Given]:
        @lru_cache
        def of_booleans(length: int, similarity: bool) -> Given:
            ratio = self.formula(length)
            return Given(Counts(ratio.on_counts(similarity), constants=ratio.constants))

        return of_booleans

    def _sparse(self, similarity: bool, length: int = 0) -> SparseFormula:
        ratio = self.formula(length)
        return of_products(ratio.on_counts(similarity), ratio.constants, self.compares == "sets")

    def prepare(self, items: Any) -> Prepared:
        known, general = as_sets([items], self.tokens), super().prepare(items)
        if isinstance(known, Bags):
            return (
                remembering(self._with_members(known), general)
                if self.compares == "sets"
                else general
            )
        if not isinstance(bits := known[0], BitRows) or as_frame(items) is not None:
            return general

        def of_bits(queries: Any, similarity: bool) -> Comparison | None:
            return None if is_sparse(queries) else self._compare([queries, bits], similarity)

        return remembering(of_bits, general)

    def _with_members(self, known: Bags) -> Prepared:
        kept = self._sparse(True).side(*members(known.sides[0], known.missing[0]))

        def compare(queries: Any, similarity: bool) -> Comparison:
            # An empty set beside the queries settles that they hold members too.
            own = as_sets([queries, [frozenset()]], self.tokens)
            assert isinstance(own, Bags)
            formula, rows = self._sparse(similarity), own.in_columns_of(known)
            return SparseComparison(formula.side(*members(rows, own.missing[0])), kept, formula)

        return compare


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

    def formula(self, length: int) -> ProductRatio:
        return ProductRatio(angles.tanimoto)


class Dice(SetMetric, name="dice"):
    """s = 2|A∩B| / (|A| + |B|)"""

    def formula(self, length: int) -> ProductRatio:
        return ProductRatio(angles.dice)


class Overlap(SetMetric, name="overlap"):
    """s = |A∩B| / min(|A|, |B|)

    An empty set has similarity 0 to any other.
    """

    def formula(self, length: int) -> ProductRatio:
        return ProductRatio(_of_the_smaller)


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

    def formula(self, length: int) -> ProductRatio:
        constants = np.array(parameters.over_one_denominator(self.alpha, self.beta))
        return ProductRatio(_tversky, constants=constants)


def _tversky(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
    shared = ab * constants[2]
    return shared, shared + ((aa - ab) * constants[0] + (bb - ab) * constants[1])
