"""Places clustered items on a plane, knowing only their distances."""

from typing import NamedTuple

import numpy as np

from howfar.clustering.distances import matrix_of
from howfar.runtime.threads import Run
from howfar.search.comparison import Comparison
from howfar.search.sampling import spaced_sample

_MOST_NAMED, _LANDMARKS = 30, 60
_MOST_STRESS = 0.1
"""The share by which a map's distances may be off, for it to count as true to scale."""
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)


class Map(NamedTuple):
    places: np.ndarray
    """Each item's, as a complex number. NaN if its distances are undefined."""
    is_to_scale: bool
    """If not, each cluster is a disc, and only the discs' arrangement follows the distances."""
    labels: np.ndarray
    centres: np.ndarray
    """The central items of the largest clusters, from the largest down."""
    is_misfit: np.ndarray
    """Whether an item is nearer to another cluster than to its own."""


def map_of(
    comparison: Comparison,
    labels: np.ndarray,
    centres: np.ndarray,
    silhouettes: np.ndarray,
    run: Run,
) -> Map:
    """By landmark MDS (de Silva and Tenenbaum), if the distances fit a plane."""
    run = run.quietly()
    everyone = np.arange(len(labels))
    named = centres[np.argsort(-np.bincount(labels + 1)[1:], kind="stable")[:_MOST_NAMED]]
    sample = spaced_sample(everyone, count=_LANDMARKS)
    landmarks = np.append(named, sample[~np.isnan(comparison.score(sample, sample))])
    distances = matrix_of(comparison, landmarks, landmarks, run).astype(float)
    is_finite = np.isfinite(distances)
    unit = abs(distances).max(initial=0, where=is_finite) or 1.0
    squares = np.where(is_finite, distances / unit, 1.0) ** 2
    to_plane = _projection(squares)
    means = squares.sum(axis=1) / (len(squares) or 1)
    own = (means - squares) @ to_plane

    errors = abs(own[:, None] - own) - squares**0.5
    is_to_scale = bool(np.square(errors).sum() < _MOST_STRESS**2 * squares.sum())
    if is_to_scale:
        distances = matrix_of(comparison, everyone, landmarks, run)
        distances[np.isinf(distances)] = np.nan
        places = (means - (distances / unit) ** 2) @ to_plane
    else:
        ranks = np.nan_to_num(-silhouettes)
        ranks[named] = -np.inf
        places = _in_discs(labels, labels[named], own[: len(named)], np.argsort(ranks))
    return Map(places, is_to_scale, labels, named, silhouettes < 0)


def _projection(squares: np.ndarray) -> np.ndarray:
    """Classical MDS: what an item's squared distance to each landmark adds to its place."""
    if len(squares) < 2:
        return np.zeros(len(squares), complex)
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    values, vectors = np.linalg.eigh(-centred / 2)
    axes = vectors[:, -2:] / np.sqrt(np.where(values[-2:] > 1e-6, values[-2:], np.inf))
    return axes @ [0.5j, 0.5]


def _sunflower(count: int) -> np.ndarray:
    """Evenly spread points, from the middle outwards. They reach to the root of the count."""
    return np.sqrt(np.arange(count)) * np.exp(1j * _GOLDEN_ANGLE * np.arange(count))


def _in_discs(
    labels: np.ndarray, named: np.ndarray, wanted: np.ndarray, order: np.ndarray
) -> np.ndarray:
    """Each disc takes the free spot nearest to where it is wanted, and fills in this order."""
    parts = [order[labels[order] == label] for label in named]
    parts += [np.flatnonzero((labels >= 0) & ~np.isin(labels, named)), np.flatnonzero(labels < 0)]
    extent = len(labels) ** 0.5
    wanted = np.append(wanted / (abs(wanted).max(initial=0) or 1), [1.5 - 1j, 1.5 + 1j]) * extent
    radii = np.sqrt([len(part) for part in parts]) + 0.16 * extent  # with room for a name
    steps = _sunflower(10_000) * radii.sum() / 100
    middles, places = np.empty(0, complex), np.empty(len(labels), complex)
    for n, part in enumerate(parts):
        spots = wanted[n] + steps
        spare = (abs(spots[:, None] - middles) - radii[:n] - radii[n]).min(axis=1, initial=0)
        middles = np.append(middles, spots[spare.argmax()])
        places[part] = middles[n] + _sunflower(len(part))
    return places
