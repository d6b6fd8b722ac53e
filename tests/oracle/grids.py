"""Warping and alignments as plain dynamic programmes, and measures of samples, points and rows."""

from fractions import Fraction
from functools import cache
from itertools import pairwise
from math import inf, nan

import mpmath
import numpy as np
from Bio.Align import PairwiseAligner, substitution_matrices


def _exact(number):
    return Fraction(str(number))


def _price(costs, key):
    return _exact(costs.get(key, 1) if isinstance(costs, dict) else costs)


def edit_costs(metric):
    """Of a pair, of a deletion and of an insertion."""
    return (
        cache(lambda x, y: 0 if x == y else _price(metric.substitute, (x, y))),
        cache(lambda x: _price(metric.delete, x)),
        cache(lambda y: _price(metric.insert, y)),
    )


def weighted_edit(metric, a, b):
    substitute, delete, insert = edit_costs(metric)
    row = [0]
    for y in b:
        row.append(row[-1] + insert(y))
    for x in a:
        above, row = row, [row[0] + delete(x)]
        for j, y in enumerate(b):
            row.append(
                min(above[j] + substitute(x, y), above[j + 1] + delete(x), row[j] + insert(y))
            )
    dearest = [
        _exact(max([1, *costs.values()]) if isinstance(costs, dict) else costs)
        for costs in (metric.substitute, metric.delete, metric.insert)
    ]
    worst = min(
        kept * dearest[0] + (len(a) - kept) * dearest[1] + (len(b) - kept) * dearest[2]
        for kept in (0, min(len(a), len(b)))
    )
    return row[-1], 1 - Fraction(row[-1]) / (worst or 1)


def pair_score(metric):
    if metric.matrix:
        return cache(lambda x, y: _exact(metric.matrix[x, y]))
    return cache(lambda x, y: _exact(metric.match if x == y else metric.mismatch))


def alignment(metric, a, b):
    """With three states: the last column is a pair, a gap in b, or a gap in a."""
    score, opening, extension = (
        pair_score(metric),
        _exact(metric.gap_open),
        _exact(metric.gap_extend),
    )
    local, nothing, best, above = metric.name == "smith_waterman", (-inf,) * 3, 0, []
    for i in range(len(a) + 1):
        row = []
        for j in range(len(b) + 1):
            up, left = above[j] if i else nothing, row[-1] if j else nothing
            paired = max(above[j - 1]) + score(a[i - 1], b[j - 1]) if i and j else -inf
            paired = max(paired, 0) if local or not (i or j) else paired
            down = max(max(up[0], up[2]) - opening, up[1] - extension)
            across = max(max(left[0], left[1]) - opening, left[2] - extension)
            row.append((paired, down, across))
            best = max(best, paired)
        above = row
    total = best if local else max(above[-1])
    return 1 - total, total


def squares(a, b):
    a, b = ([[mpmath.mpf(float(x)) for x in np.atleast_1d(step)] for step in s] for s in (a, b))
    return [[sum((x - y) ** 2 for x, y in zip(p, q, strict=True)) for q in b] for p in a]


def _warped(costs, combine, window):
    totals = {(-1, -1): 0}
    for i, row in enumerate(costs):
        for j, cost in enumerate(row):
            if window is None or abs(i - j) <= window:
                before = (totals.get(at, inf) for at in ((i - 1, j - 1), (i - 1, j), (i, j - 1)))
                totals[i, j] = combine([min(before), cost])
    return totals.get((len(costs) - 1, len(costs[0]) - 1), inf)


def _area(a, b):
    """Between two cumulative distributions, each given as pairs of a position and a weight."""

    def share(masses, x):
        return sum(weight for at, weight in masses if at <= x) / sum(weight for _, weight in masses)

    a, b = ([(Fraction(at), Fraction(weight)) for at, weight in side] for side in (a, b))
    positions = sorted(at for at, _ in a + b)
    return sum(abs(share(a, x) - share(b, x)) * (y - x) for x, y in pairwise(positions))


def series_scores(metric, a, b):
    if a is None or b is None or not all(len(s) and np.isfinite(s).all() for s in (a, b)):
        return nan, nan
    if metric.name == "wasserstein" and metric.positions is None:
        distance = _area([(x, 1) for x in a], [(x, 1) for x in b])
    elif metric.name == "wasserstein":
        if min(*a, *b) < 0 or not (any(a) and any(b)):
            return nan, nan
        distance = _area(*(zip(metric.positions, side, strict=True) for side in (a, b)))
    elif metric.name == "hausdorff":
        costs = squares(a, b)
        distance = mpmath.sqrt(max(*map(min, costs), *map(min, zip(*costs, strict=True))))
    else:
        combine = sum if metric.name == "dtw" else max
        distance = mpmath.sqrt(_warped(squares(a, b), combine, getattr(metric, "window", None)))
    return distance, 1 / (1 + distance)


def gower_scores(metric, a, b, rows):
    shares, known = 0, 0
    for n, (x, y) in enumerate(zip(a or (), b or (), strict=False)):
        if x is None or y is None:
            continue
        column = [row[n] for row in rows if row and row[n] is not None]
        share = Fraction(x != y)
        if not isinstance(x, str) and max(column) > min(column):
            extent = Fraction(max(column)) - Fraction(min(column))
            share = min(abs(Fraction(x) - Fraction(y)) / extent, 1)
        weight = Fraction(1 if metric.weights is None else metric.weights[n])
        shares, known = shares + weight * share, known + weight
    return (shares / known, 1 - shares / known) if known else (nan, nan)


def local_blosum_scores(left, right):
    """Biopython's, for proteins, where a gap costs 11 to open and 1 to extend."""
    aligner = PairwiseAligner(mode="local", open_gap_score=-11, extend_gap_score=-1)
    aligner.substitution_matrix = substitution_matrices.load("BLOSUM62")
    return np.array([[aligner.score(a, b) for b in right] for a in left])


def edits_by_stop(pattern, text):
    """For each position, the fewest edits between the pattern and a part that stops there."""
    letters, stops = np.array(list(map(ord, text))), np.arange(len(text) + 1)
    row = np.zeros_like(stops)
    for letter in pattern:
        above, row = row, row + 1
        row[1:] = np.minimum(row[1:], above[:-1] + (letters != ord(letter)))
        row = np.minimum.accumulate(row - stops) + stops
    return row
