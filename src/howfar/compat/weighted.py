"""The metrics that only SciPy's `w` and `VI` call for."""

from dataclasses import replace

import numpy as np

from howfar.measures.sets import SetMetric
from howfar.measures.vector import Given, VectorMetric
from howfar.shapes.dense.indicators import Counts
from howfar.shapes.dense.whitened import Whitened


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
    return Given(Counts(ratio.on_counts(False), constants=ratio.constants)), whole
