"""Plain dynamic programmes, and exact fractions."""

from fractions import Fraction
from itertools import takewhile
from math import nan

from tests.oracle import grids


def _table(a, b, substitution=1, swaps=None):
    d = [[i + j for j in range(len(b) + 1)] for i in range(len(a) + 1)]
    last_row = {}
    for i, x in enumerate(a, 1):
        last_column = 0
        for j, y in enumerate(b, 1):
            best = min(d[i - 1][j] + 1, d[i][j - 1] + 1, d[i - 1][j - 1] + substitution * (x != y))
            row = last_row.get(y, 0)
            adjacent = row == i - 1 and last_column == j - 1
            if row and last_column and (swaps == "any" or (swaps == "adjacent" and adjacent)):
                best = min(best, d[row - 1][last_column - 1] + (i - row) + (j - last_column) - 1)
            d[i][j] = best
            last_column = j if x == y else last_column
        last_row[x] = i
    return d[-1][-1]


def _ratio(a, b):
    return 1 - Fraction(_table(a, b, substitution=2), len(a) + len(b) or 1)


def _jaro(a, b):
    window, taken, picked = max(0, max(len(a), len(b)) // 2 - 1), set(), []
    for i, x in enumerate(a):
        for j in range(max(0, i - window), min(len(b), i + window + 1)):
            if j not in taken and b[j] == x:
                taken.add(j)
                picked.append(x)
                break
    if not (m := len(picked)):
        return Fraction(not a and not b)
    swaps = sum(x != b[j] for x, j in zip(picked, sorted(taken), strict=True)) // 2
    return (Fraction(m, len(a)) + Fraction(m, len(b)) + Fraction(m - swaps, m)) / 3


def _winkler(metric, a, b):
    jaro = _jaro(a, b)
    prefix = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(a[:4], b, strict=False))))
    boosted = jaro >= Fraction(str(metric.boost_threshold))
    return jaro + boosted * prefix * Fraction(str(metric.prefix_weight)) * (1 - jaro)


def _token_set(a, b):
    a, b = set(a.split()), set(b.split())
    shared, with_a, with_b = (" ".join(sorted(a & b) + sorted(rest)) for rest in ((), a - b, b - a))
    with_shared = [_ratio(shared, with_a), _ratio(shared, with_b)] if shared else []
    return max([_ratio(with_a, with_b), *with_shared])


def _partial(a, b):
    def best(short, long):
        starts = range(1 - len(short), len(long))
        return max(_ratio(short, long[max(0, at) : at + len(short)]) for at in starts)

    if not a or not b:
        return _ratio(a, b)
    return max(best(x, y) for x, y in ((a, b), (b, a)) if len(x) <= len(y))


def _sorted_words(words):
    return " ".join(sorted(words))


def _weighted(a, b):
    short, long = sorted([len(a), len(b)])
    if not short:
        return _ratio(a, b)
    x, y = a.split(), b.split()
    if Fraction(long, short) < 1.5:
        of_words = max(_ratio(_sorted_words(x), _sorted_words(y)), _token_set(a, b))
        return max(_ratio(a, b), Fraction(95, 100) * of_words)
    forms = [(x, y), (set(x), set(y))]
    of_words = 1 if set(x) & set(y) else max(_partial(*map(_sorted_words, form)) for form in forms)
    weight = Fraction(9 if long <= 8 * short else 6, 10)
    return max(_ratio(a, b), weight * _partial(a, b), weight * Fraction(95, 100) * of_words)


EDITS = {
    "hamming": lambda a, b: sum(x != y for x, y in zip(a, b, strict=True)),
    "levenshtein": _table,
    "indel": lambda a, b: _table(a, b, substitution=2),
    "osa": lambda a, b: _table(a, b, swaps="adjacent"),
    "damerau_levenshtein": lambda a, b: _table(a, b, swaps="any"),
}
SIMILARITIES = {
    "jaro": lambda metric, a, b: _jaro(a, b),
    "jaro_winkler": _winkler,
    "token_sort": lambda metric, a, b: _ratio(*(" ".join(sorted(x.split())) for x in (a, b))),
    "token_set": lambda metric, a, b: _token_set(a, b),
    "wratio": lambda metric, a, b: _weighted(a, b),
    "partial_ratio": lambda metric, a, b: _partial(a, b),
}


def scores(metric, a, b):
    if a is None or b is None:
        return nan, nan
    if metric.name == "weighted_edit":
        return grids.weighted_edit(metric, a, b)
    if metric.name in ("smith_waterman", "needleman_wunsch"):
        return grids.alignment(metric, a, b)
    if metric.name in EDITS:
        edits = EDITS[metric.name](a, b)
        whole = len(a) + len(b) if metric.name == "indel" else max(len(a), len(b))
        return edits, 1 - Fraction(edits, whole or 1)
    similarity = SIMILARITIES[metric.name](metric, a, b)
    return 1 - similarity, similarity
