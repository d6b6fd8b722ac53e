"""Logistic regression, with an L2 penalty on the distance from given weights."""

import numpy as np
import scipy

_MOST_STEPS = 25


def logistic_weights(
    features: np.ndarray,
    labels: np.ndarray,
    counts: np.ndarray,
    start: np.ndarray,
    penalties: np.ndarray,
) -> np.ndarray:
    """By Newton's method. `features` has a row for each weight, and `labels` are from 0 to 1."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = (weights.astype(np.float32) @ features).astype(np.float64)
        misfit = counts @ (np.logaddexp(0, odds) - labels * odds)
        return float(misfit + penalties @ (weights - start) ** 2 / 2), scipy.special.expit(odds)

    weights = start.copy()
    least, chances = loss(weights)
    for _ in range(_MOST_STEPS):
        residuals = (counts * (chances - labels)).astype(np.float32)
        gradient = features @ residuals + penalties * (weights - start)
        scaled = features * np.sqrt(counts * chances * (1 - chances)).astype(np.float32)
        step = np.linalg.solve(scaled @ scaled.T + np.diag(penalties), gradient)
        if gradient @ step < 1e-3 * (1 + least):
            break
        while (tried := loss(weights - step))[0] > least and np.abs(step).max() > 1e-6:
            step /= 2
        weights = weights - step
        least, chances = tried
    return weights
