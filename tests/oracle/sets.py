"""Sets in exact fractions, and TF-IDF in 120-digit arithmetic."""

import re
import unicodedata
from collections import Counter
from fractions import Fraction
from math import nan

import mpmath
import numpy as np
from scipy.spatial import distance

CJK = "\u3040-\u30ff\u4e00-\u9fff\U00020000-\U0003ffff"
WHOLES = {
    "jaccard": lambda metric, a, b: len(a | b),
    "dice": lambda metric, a, b: Fraction(len(a) + len(b), 2),
    "overlap": lambda metric, a, b: min(len(a), len(b)),
    "sokalsneath": lambda metric, a, b: len(a & b) + 2 * len(a ^ b),
    "tversky": lambda metric, a, b: (
        len(a & b)
        + Fraction(str(metric.alpha)) * len(a - b)
        + Fraction(str(metric.beta)) * len(b - a)
    ),
}


def grams(text):
    folded = unicodedata.normalize("NFKC", text or "").casefold()
    spaced = "".join(" " if unicodedata.category(c)[0] == "P" else c for c in folded)
    found = Counter()
    for unspaced, word in re.findall(rf"([{CJK}]+)|([^\s{CJK}]+)", spaced):
        run, n = (unspaced, 2) if unspaced else (f" {word} ", 3)
        found.update(run[at : at + n] for at in range(max(1, len(run) - n + 1)))
    return found


def tfidf_scores(texts, a, b):
    documents = [found for found in map(grams, texts) if found]

    def weights(text):
        return {
            gram: count
            * (
                mpmath.log(mpmath.mpf(1 + len(documents)) / (1 + sum(gram in d for d in documents)))
                + 1
            )
            for gram, count in grams(text).items()
        }

    a, b = weights(a), weights(b)
    if not (a and b):
        return nan, nan
    norms = mpmath.norm(list(a.values())) * mpmath.norm(list(b.values()))
    similarity = mpmath.fsum(a[gram] * b[gram] for gram in a.keys() & b.keys()) / norms
    return 1 - similarity, similarity


def scores(metric, a, b):
    if a is None or b is None:
        return nan, nan
    a, b = set(a), set(b)
    whole = WHOLES[metric.name](metric, a, b)
    similarity = Fraction(len(a & b)) / whole if whole else Fraction(not a and not b)
    return 1 - similarity, similarity


def indicator_scores(metric, a, b):
    found = nan if np.isnan([a, b]).any() else getattr(distance, metric.name)(a > 0, b > 0)
    return found, 1 - found
