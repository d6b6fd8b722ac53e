"""Similarities of sets, from the sizes of the two and of their intersection."""

from abc import abstractmethod
from collections.abc import Callable
from functools import lru_cache
from math import inf, prod
from typing import Any

import numpy as np

from howfar.items.bags import Bags
from howfar.items.bits import BitRows, bit_rows
from howfar.items.frames import as_frame
from howfar.items.kinds import Kind, classify
from howfar.items.sets import Members, as_members, as_sets, members
from howfar.items.sparse import is_sparse
from howfar.measures import angles, parameters
from howfar.measures.tokenized import TokenMetric
from howfar.measures.vector import Given
from howfar.runtime.locks import cached_property
from howfar.search.comparison import Comparison
from howfar.search.planner import OneCall, PlainJob
from howfar.shapes.bits.comparison import BitsComparison
from howfar.shapes.dense.indicators import Counts
from howfar.shapes.dense.overlap import ProductRatio
from howfar.shapes.sparse.comparison import KeptBags, SparseComparison, SparseFormula, of_products
from howfar.simd.primitives import Array, Lanes, where

_MOST_BITS = 4096
_WORTH_PACKING = 4000
_LISTED = {Kind.MEMBERS, Kind.LISTS_OF_NUMBERS}
_BYTE = np.dtype(np.uint8)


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
            sides = list(map(members, sides.sides, sides.missing, strict=True))
        length = max(
            side.length if isinstance(side, BitRows) else side.rows.width for side in sides
        )
        if isinstance(sides[0], Members) and _better_as_bits(sides[0], sides[-1]):
            sides = [_as_bits(side) for side in sides]
        if isinstance(sides[0], BitRows):
            ratio = self.formula(length)
            return BitsComparison(sides[0], sides[-1], ratio.on_counts(similarity), ratio.constants)
        formula = self._sparse(similarity, length)
        noted = [formula.side(*side) for side in sides]
        return SparseComparison(noted[0], noted[-1], formula)

    def one_call(self, job: PlainJob) -> OneCall | None:
        if job.arrays is None:
            return None
        left, right, x, y = job.arrays
        are_booleans = x.kind == y.kind == "b" and len(left) == 2
        if not are_booleans or prod(left) + prod(right) > _WORTH_PACKING:
            return None
        as_numbers = job._replace(similarity=False, arrays=(left, right, _BYTE, _BYTE))
        if (offer := self._of_booleans(left[1], job.similarity).one_call(as_numbers)) is None:
            return None
        call = offer.call
        return offer._replace(
            call=lambda a, b, *rest: call(a.astype(_BYTE), b.astype(_BYTE), *rest)
        )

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

    def as_batch(self, items: Any, earlier: Any) -> Any:
        """Lists of members become sets, since a few of them alone could pass for indicators."""
        batch = super().as_batch(items, earlier)
        (own, _), kinds = classify([batch, earlier])
        if Kind.INDICATORS in kinds or Kind.VECTORS in kinds or _LISTED.isdisjoint(kinds):
            return batch
        return [as_members(item) for item in own]

    def _pack_once(self, items: Any) -> KeptBags | BitRows | None:
        known = as_sets([items], self.tokens)
        if not isinstance(known, Bags):
            return known[0] if isinstance(known[0], BitRows) and as_frame(items) is None else None
        if self.compares != "sets":
            return None
        side = self._sparse(True).side(*members(known.sides[0], known.missing[0]))
        return KeptBags(side, known.columns)

    def _compare_packed(self, queries: Any, packed: Any, similarity: bool) -> Comparison | None:
        if isinstance(packed, BitRows):
            return None if is_sparse(queries) else self._compare([queries, packed], similarity)
        # An empty set beside the queries settles that they hold members too.
        own = as_sets([queries, [frozenset()]], self.tokens)
        assert isinstance(own, Bags)
        formula = self._sparse(similarity)
        rows = own.in_columns(packed.columns)
        return SparseComparison(formula.side(*members(rows, own.missing[0])), packed.side, formula)


def _better_as_bits(left: Members, right: Members) -> bool:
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
    """s = |A∩B| / |A∪B|

    >>> import howfar as hf
    >>> hf.Jaccard().similarity({1, 2, 3}, {2, 3, 4})
    0.5
    """

    def formula(self, length: int) -> ProductRatio:
        return ProductRatio(angles.tanimoto)


class Dice(SetMetric, name="dice"):
    """s = 2|A∩B| / (|A| + |B|)

    >>> import howfar as hf
    >>> hf.Dice(tokens=hf.NGrams(2)).similarity("night", "nacht")
    0.25
    """

    def formula(self, length: int) -> ProductRatio:
        return ProductRatio(angles.dice)


class Overlap(SetMetric, name="overlap"):
    """s = |A∩B| / min(|A|, |B|)

    An empty set has similarity 0 to any other.

    >>> import howfar as hf
    >>> hf.Overlap().similarity({1, 2}, {2, 3, 4})
    0.5
    """

    def formula(self, length: int) -> ProductRatio:
        return ProductRatio(_of_the_smaller)


def _of_the_smaller(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
    return ab, where(aa < bb, aa, bb)


class Tversky(SetMetric, name="tversky"):
    """s = |A∩B| / (|A∩B| + `alpha`·|A−B| + `beta`·|B−A|)

    Both weights are 1 by default, which is Jaccard. It is symmetric only if they are equal.

    >>> import howfar as hf
    >>> hf.Tversky(alpha=1, beta=0).similarity({1, 2}, {2, 3, 4})
    0.5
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
