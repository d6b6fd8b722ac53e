"""What the searches must return, worked out from a full matrix of scores."""

import pickle

import numpy as np
from numpy.testing import assert_array_equal

import howfar as hf


def every_score(metric, left, right, similarity=False):
    score = metric.similarity if similarity else metric.distance
    return np.array([[score(a, b) for b in right] for a in left], float).reshape(
        len(left), len(right)
    )


_remembered = {}


def remembered_scores(metric, left, right, similarity=False):
    """`every_score`, for a specimen's items, which several tests share."""
    key = metric, pickle.dumps((left, right)), similarity
    if key not in _remembered:
        _remembered[key] = every_score(metric, left, right, similarity)
    return _remembered[key].copy()


def _passing(scores, similarity, threshold):
    if threshold is None:
        return ~np.isnan(scores)
    return scores >= threshold if similarity else scores <= threshold


def _options(similarity, threshold):
    return {"min_similarity" if similarity else "max_distance": threshold}


def check_nearest(scores, left, right, metric, k, similarity=False, threshold=None, **options):
    passing = _passing(scores, similarity, threshold)
    if right is None:
        np.fill_diagonal(passing, False)
    indices, expected = np.full((len(scores), k), -1), np.full((len(scores), k), np.nan)
    for i, row in enumerate(scores):
        best = sorted(np.flatnonzero(passing[i]), key=lambda j: -row[j] if similarity else row[j])[
            :k
        ]
        indices[i, : len(best)], expected[i, : len(best)] = best, row[best]
    options |= _options(similarity, threshold)
    found = hf.nearest(left, right, metric, k=k, similarity=similarity, **options)
    assert_array_equal(found.indices, indices, strict=True)
    assert_array_equal(found.scores, expected, strict=True)


def check_within(scores, left, right, metric, threshold, similarity=False, **options):
    passing = _passing(scores, similarity, threshold)
    if right is None:
        np.fill_diagonal(passing, False)
        passing = np.triu(passing) if metric.symmetric else passing
    found = hf.within(left, right, metric, **_options(similarity, threshold), **options)
    for ours, expected in zip(found, (*np.nonzero(passing), scores[passing]), strict=True):
        assert_array_equal(ours, expected, strict=True)


def threshold_on_a_score(scores, similarity=False):
    """A score that occurs, so that some pairs land exactly on the threshold."""
    return np.nanquantile(scores, 0.9 if similarity else 0.1, method="nearest")


def assert_within_a_share_of_the_lengths(found, truth, share, left, right):
    """The accuracy of inner products, and of 1 minus them."""
    with np.errstate(all="ignore"):
        lengths = np.outer(*(np.hypot.reduce(side.astype(float), axis=1) for side in (left, right)))
        truth = truth.astype(found.dtype)
        close = np.abs(found - truth) <= share * (lengths + np.abs(truth))
    finite = np.isfinite(truth)
    assert close[finite].all()
    assert_array_equal(found[~finite], truth[~finite])
