"""What every formula on dense vectors provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from howfar.runtime.threads import Run
from howfar.shapes.dense.plan import Plan
from howfar.simd.primitives import Function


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


@dataclass(frozen=True, kw_only=True, eq=False)
class Formula(ABC):
    weights: np.ndarray = field(default_factory=lambda: np.empty(0))
    """A number for each column, or none."""
    constants: np.ndarray = field(default_factory=lambda: np.empty(0))
    """Parameters reach compiled code as data, so that a new value compiles nothing."""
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
        """The scorer: `pair(a, b, weights, constants)`. Equal requests give the same function."""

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

    def cost(self, dimensions: int) -> float:
        """Roughly the nanoseconds that the scorer takes."""
        return 3 + dimensions / 6

    def tile_cost(self, rows: int, columns: int, dimensions: int) -> float:
        """Roughly the nanoseconds that tiles take in all: to set up, to pack and to run."""
        return (
            50_000
            + (rows + columns) * (5 + 0.6 * dimensions)
            + rows * max(columns, 12) * dimensions / 25
        )
