"""Vector metrics in 120-digit arithmetic."""

from functools import cache
from math import inf, nan

import mpmath
import numpy as np
from mpmath import fdot, fsum, mpf, sqrt

mpmath.mp.dps = 120


def _gaps(a, b):
    return [abs(x - y) for x, y in zip(a, b, strict=True)]


def _minkowski(m, a, b):
    weights = [1] * len(a) if m.weights is None else m.weights.tolist()
    terms = list(zip(weights, _gaps(a, b), strict=True))
    if m.p == inf:
        return max((gap for weight, gap in terms if weight), default=0)
    return fsum(weight * gap ** mpf(m.p) for weight, gap in terms) ** (1 / mpf(m.p))


def _seuclidean(m, a, b):
    terms = zip(_gaps(a, b), m.variances.tolist(), strict=True)
    return sqrt(fsum(gap**2 / variance if variance else inf for gap, variance in terms if gap))


@cache
def _inverse_covariance(m):
    return mpmath.matrix(m.covariance.tolist()) ** -1


def _mahalanobis(m, a, b):
    gap = mpmath.matrix(a) - mpmath.matrix(b)
    return sqrt((gap.T * (_inverse_covariance(m) * gap))[0])


def _cosine(a, b):
    norms = sqrt(fdot(a, a) * fdot(b, b))
    return fdot(a, b) / norms if norms else nan


def _centred(a):
    mean = fsum(a) / len(a)
    return [x - mean for x in a]


def _ratio(shared, whole):
    return shared / whole if whole else 1


def _kernel(m, a, b):
    gamma = mpf(m.gamma or 1 / len(a))
    k = {
        "rbf": lambda a, b: mpmath.exp(-gamma * fsum(gap**2 for gap in _gaps(a, b))),
        "laplacian": lambda a, b: mpmath.exp(-gamma * fsum(_gaps(a, b))),
        "polynomial": lambda a, b: (gamma * fdot(a, b) + m.coef0) ** m.degree,
        "linear": fdot,
    }[m.kernel]
    with mpmath.workdps(800):  # 1 + 1e-600 must not be 1
        aa, bb, ab = k(a, a), k(b, b), k(a, b)
        return sqrt(aa + bb - 2 * ab), ab / sqrt(aa * bb) if aa * bb else nan


def _quotient(part, whole):
    return part / whole if whole else inf if part else nan


def _divergence(p, q):
    return fsum(x * mpmath.log(x / y) if y else inf for x, y in zip(p, q, strict=True) if x)


def _of_distributions(formula):
    def distance(m, a, b):
        if min(*a, *b) < 0 or not (any(a) and any(b)):
            return nan
        return formula(*([x / fsum(side) for x in side] for side in (a, b)))

    return _from_distance(distance)


def _jensen(p, q):
    mean = [(x + y) / 2 for x, y in zip(p, q, strict=True)]
    return sqrt(abs(_divergence(p, mean) + _divergence(q, mean)) / 2)


def _ranks(a):
    return [sum(y < x for y in a) + mpf(a.count(x)) / 2 for x in a]


def _haversine(m, a, b):
    (north, east), (other_north, other_east) = (map(mpmath.radians, side) for side in (a, b))
    sine = mpmath.sin((north - other_north) / 2) ** 2
    sine += mpmath.cos(north) * mpmath.cos(other_north) * mpmath.sin((east - other_east) / 2) ** 2
    return mpmath.chop(
        2 * m.radius * mpmath.asin(sqrt(min(abs(sine), 1))), 1e-100 if abs(a[0]) == 90 else 1e-999
    )


def _nan_euclidean(m, a, b):
    gaps = [gap for gap in _gaps(a, b) if not mpmath.isnan(gap)]
    return sqrt(fsum(gap**2 for gap in gaps) * len(a) / len(gaps)) if gaps else nan


def _from_distance(formula):
    def both(m, a, b):
        distance = formula(m, a, b)
        return distance, 1 / (1 + distance)

    return both


def _from_similarity(formula):
    def both(m, a, b):
        similarity = formula(a, b)
        return 1 - similarity, similarity

    return both


VECTORS = {
    "euclidean": _from_distance(lambda m, a, b: sqrt(fsum(gap**2 for gap in _gaps(a, b)))),
    "sqeuclidean": _from_distance(lambda m, a, b: fsum(gap**2 for gap in _gaps(a, b))),
    "manhattan": _from_distance(lambda m, a, b: fsum(_gaps(a, b))),
    "chebyshev": _from_distance(lambda m, a, b: max(_gaps(a, b))),
    "minkowski": _from_distance(_minkowski),
    "canberra": _from_distance(
        lambda m, a, b: fsum(
            abs(x - y) / (abs(x) + abs(y)) for x, y in zip(a, b, strict=True) if x or y
        )
    ),
    "seuclidean": _from_distance(_seuclidean),
    "mahalanobis": _from_distance(_mahalanobis),
    "cosine": _from_similarity(_cosine),
    "correlation": _from_similarity(lambda a, b: _cosine(_centred(a), _centred(b))),
    "tanimoto": _from_similarity(
        lambda a, b: _ratio(fdot(a, b), fdot(a, a) + fdot(b, b) - fdot(a, b))
    ),
    "inner_product": _from_similarity(fdot),
    "soft_dice": _from_similarity(lambda a, b: _ratio(2 * fdot(a, b), fdot(a, a) + fdot(b, b))),
    "kernel": _kernel,
    "braycurtis": _from_distance(
        lambda m, a, b: _quotient(fsum(_gaps(a, b)), fsum(_gaps(a, [-y for y in b])))
    ),
    "nan_euclidean": _from_distance(_nan_euclidean),
    "kl_divergence": _of_distributions(_divergence),
    "jensenshannon": _of_distributions(_jensen),
    "spearman": _from_similarity(lambda a, b: _cosine(_centred(_ranks(a)), _centred(_ranks(b)))),
    "haversine": _from_distance(_haversine),
    "fold": _from_distance(
        lambda m, a, b: fsum(
            mpmath.log1p(abs(x - y)) * (1 + (x <= y)) for x, y in zip(a, b, strict=True)
        )
    ),
}


def scores(metric, a, b):
    if np.isnan([a, b]).any() and metric.name != "nan_euclidean":
        return nan, nan
    a, b = ([mpf(x) for x in np.asarray(v, np.float64).tolist()] for v in (a, b))
    return VECTORS[metric.name](metric, a, b)


def rating_scores(metric, a, b):
    rated = [
        row for row in np.array([a, b, metric.means], float).T.tolist() if not np.isnan(row).any()
    ]
    if len(rated) < 2:
        return nan, nan
    deviations = ([mpf(row[side]) - row[2] for row in rated] for side in (0, 1))
    similarity = _cosine(*deviations) * len(rated) / (len(rated) + mpf(metric.shrinkage))
    return 1 - similarity, similarity
