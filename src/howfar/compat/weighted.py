"""The metrics that only SciPy's `w` and `VI` call for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from howfar.kernels.folds import SUM, lanes_for, row_fold
from howfar.kernels.simd import Array, Function, Lanes, lesser_size
from howfar.measures.sets import SetMetric
from howfar.measures.shapes.formula import Formula, Job
from howfar.measures.shapes.plan import FLOATS, Plan
from howfar.measures.shapes.whitened import Whitened
from howfar.measures.vector import VectorMetric


class Given(VectorMetric):
    """A formula that has been made for the vectors at hand."""

    made: Formula
    name = "formula"

    def formula(self, dimensions: int) -> Formula:
        return self.made


def with_weights(metric: VectorMetric, weights: np.ndarray) -> Given:
    return Given(replace(metric.formula(len(weights)), weights=weights))


def with_inverse_covariance(inverse: np.ndarray) -> Given:
    scales = np.sqrt(np.abs(inverse.diagonal()))
    scales[scales == 0] = 1
    values, vectors = np.linalg.eigh((inverse + inverse.T) / 2 / scales / scales[:, None])
    noise = len(values) * np.finfo(float).eps * np.abs(values).max()
    if values[0] < -1e3 * noise:
        raise ValueError("VI must be positive semi-definite")
    kept = values > noise
    matrix = np.ascontiguousarray((vectors[:, kept] * np.sqrt(values[kept])).T * scales)
    return Given(Whitened(1 / scales / np.sqrt(values[kept].min(initial=1.0)), weights=matrix))


def weighted_sets(metric: SetMetric, weights: np.ndarray) -> tuple[Given, np.ndarray]:
    """A metric, and what to multiply the indicators by.

    The weights are rounded to whole multiples of their sum's last bit, so that no sum rounds.
    """
    whole = np.round(np.ldexp(weights, 50 - np.frexp(weights.sum())[1]))
    ratio = metric.formula(int(whole.sum()))
    return Given(_WeightedCounts(ratio.on_counts(False), constants=ratio.constants)), whole


@dataclass(frozen=True, eq=False)
class _WeightedCounts(Formula):
    score: Function

    def pair(self, dimensions: int, similarity: bool) -> Function:
        return _parts(self.score, lanes_for(dimensions))[0]

    def plans_as_given(self, job: Job) -> Iterator[Plan]:
        finish = _parts(self.score, lanes_for(job.dimensions))[1]
        yield Plan(
            left=job.left,
            right=job.right,
            dtype=FLOATS[1],
            term=_shared,
            note_term=_own,
            finish=finish,
            constants=self.constants,
            slack=None,
        )


def _shared(x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Lanes:
    return lesser_size(x, y)


def _own(x: Lanes, y: Lanes, weight: Lanes, constants: Array) -> Lanes:
    return y


@cache
def _parts(score: Function, lanes: int) -> tuple[Function, Function]:
    counts = row_fold(lambda x, y, weight, constants: (lesser_size(x, y), x, y), lanes, SUM, 3)

    def pair(a: Array, b: Array, weights: Array, constants: Array) -> float:
        ab, aa, bb = counts(a, b, weights, constants)
        return score(ab, aa, bb, constants)

    def finish(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
        return score(ab, aa, bb, constants), ab == ab

    return pair, finish
