"""What every formula on dense vectors provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from howfar.runtime.threads import Run
from howfar.runtime.tuning import TUNING
from howfar.search.comparison import ErrorBound
from howfar.shapes.dense.plan import Plan
from howfar.simd.cpu import cpu
from howfar.simd.primitives import Function

ANY_LENGTH = 1000
"""Stands for a length that is not known when the scorer is compiled."""


class DenseJob(NamedTuple):
    left: np.ndarray
    right: np.ndarray
    similarity: bool
    tolerance: float
    run: Run

    @property
    def dimensions(self) -> int:
        return self.left.shape[1]

    @property
    def size(self) -> int:
        return len(self.left) * self.right.size


class Embedding(NamedTuple):
    """Places items so that their score follows from their Euclidean distance."""

    summary: Function
    transform: Function
    """As for `row_kernel`. Its result must grow in step with the scale."""
    floor: Function
    """The score, from `(distance, constants)`."""
    scales: np.ndarray | float = 1.0
    is_lifted: bool = False
    """Whether that holds only after `lifting`, which also gives the floor its constants."""


class Shared(NamedTuple):
    """A score made from a sum over the columns that two rows share, and a note about each row.

    The scorer and the tiles add the same terms in the same order, so they agree to the bit.
    """

    term: Function
    """Of `(x, y, weight, constants)`. With four `totals`, each has a lane."""
    note_term: Function
    """Summed over a row's own entries, with x and y alike."""
    finish: Function
    """The score and whether it is sound, from `(totals, a's note, b's note, constants)`."""
    totals: int = 1


class SparseForm(NamedTuple):
    """How a formula carries over to sparse rows."""

    pair: Function
    """The scorer of the columns that either row stores."""
    constants: np.ndarray
    shared: Shared | None = None
    """What tiles sum, if there are any."""
    error_bound: ErrorBound | None = None
    """Of those sums. Where it is zero, the scorer takes them too."""
    bound: Function | None = None
    """The score of `(a·b, a·a, b·b, constants)`, if prefixes can bound it."""


class ByteForm(NamedTuple):
    """How a formula carries over to the integer tiles of int8 and uint8 vectors."""

    score: Function
    """Of `(total, a·a, b·b, constants)`, or NaN to leave the pair to the scorer."""
    error_bound: ErrorBound
    total: Literal["products", "squares", "absolutes"]
    """What is summed: the sides' products, or their differences' squares or sizes."""
    dtype: np.dtype
    """In which the score is worked out from the exact sums."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Formula(ABC):
    weights: np.ndarray = field(default_factory=lambda: np.empty(0))
    constants: np.ndarray = field(default_factory=lambda: np.empty(0))
    """These two make the scorer's `Context`."""
    grows: bool = False
    """Whether a pair is never more alike when one column's difference grows."""

    @property
    def rounding(self) -> float:
        """More than the relative error of the scorer, where it `grows`."""
        return 1e-10

    def embedding(self, dimensions: int, similarity: bool) -> Embedding | None:
        return None

    @abstractmethod
    def pair(self, dimensions: int, similarity: bool) -> Function:
        """The scorer. Equal requests give the same function."""

    def rough_pair(self, similarity: bool) -> Function | None:
        """Like the scorer, with the error of a plan in float32. It gives NaN where it is unsure."""
        return None

    def floor(self, dimensions: int, similarity: bool) -> Function:
        """If it `grows`: like the scorer and never worse, for any points between real ones."""
        return self.pair(dimensions, similarity)

    def plans(self, job: DenseJob) -> Iterator[Plan]:
        """Tiles that keep to the job's tolerance, fastest first."""
        return self.plans_as_given(job)

    def plans_as_given(self, job: DenseJob) -> Iterator[Plan]:
        """Those that take the items as they are, and depend only on their length and type."""
        return iter(())

    def plan_for_rows(self, job: DenseJob) -> Plan | None:
        """One on the items as they are, for queries of which only the type is known."""
        return next(self.plans_as_given(job), None)

    def cost(self, dimensions: int) -> float:
        """Roughly the nanoseconds that the scorer takes."""
        return 3 + dimensions / 6

    def tile_cost(self, rows: int, columns: int, dimensions: int) -> float:
        """Roughly the nanoseconds that tiles take in all: to set up, to pack and to run."""
        packing = (rows + columns) * (5 + 0.6 * dimensions)
        pair = dimensions * 1.28 / cpu().register_bytes
        return TUNING.set_up + packing + rows * max(columns, 12) * pair

    def on_bits(self, similarity: bool) -> Function | None:
        """The score of `(ab, aa, bb, constants)`, if the counts of ones settle it."""
        return None

    def on_bytes(self, similarity: bool, dtype: np.dtype) -> ByteForm | None:
        return None

    def on_sparse_rows(self, similarity: bool, width: int, longest: int) -> SparseForm:
        """For vectors of this `width`, of which a row stores `longest` columns at most."""
        return SparseForm(self.pair(ANY_LENGTH, similarity), self.constants)

    def uncentred(self) -> Formula:
        """The same formula for rows that have had their own means subtracted, if it needs that."""
        return self

    def exact_plan(self, job: DenseJob) -> Plan | None:
        """One on the items as they are that is as accurate as the scorer."""
        plans = list(self.plans_as_given(job._replace(tolerance=1.0)))
        return plans[-1] if plans else None

    def plans_of_products(self, job: DenseJob) -> Iterator[Plan]:
        """Those that expand to plain products, for items that have been moved near the origin."""
        return iter(())
