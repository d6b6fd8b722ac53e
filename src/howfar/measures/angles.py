"""Similarities made of dot products."""

import numpy as np

from howfar.kernels.simd import Array, Lanes, sqrt
from howfar.measures.shapes.overlap import Overlap
from howfar.measures.vector import VectorMetric


def cosine(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> tuple[Lanes, Lanes]:
    return ab, sqrt(aa * bb)


def tanimoto(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> tuple[Lanes, Lanes]:
    return ab, aa + bb - ab


def dice(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> tuple[Lanes, Lanes]:
    return ab + ab, aa + bb


class Cosine(VectorMetric, name="cosine"):
    """s = a·b / (‖a‖‖b‖)

    A zero vector gives NaN.
    """

    def formula(self, dimensions: int) -> Overlap:
        return Overlap(cosine, directions=True)


class Correlation(VectorMetric, name="correlation"):
    """s = Pearson's r

    A constant vector gives NaN.
    """

    def formula(self, dimensions: int) -> Overlap:
        return Overlap(cosine, directions=True, centred=True)


class Spearman(Correlation, name="spearman"):
    """s = Pearson's r of the ranks

    Ties get their average rank. A constant vector gives NaN.
    """

    def transform(self, rows: np.ndarray) -> np.ndarray:
        from scipy.stats import rankdata

        return np.ascontiguousarray(rankdata(rows, axis=1), np.float64)


class Tanimoto(VectorMetric, name="tanimoto"):
    """s = a·b / (a·a + b·b − a·b)

    Two zero vectors have similarity 1.
    """

    def formula(self, dimensions: int) -> Overlap:
        return Overlap(tanimoto)


class SoftDice(VectorMetric, name="soft_dice"):
    """s = 2 a·b / (a·a + b·b)

    Two zero vectors have similarity 1.
    """

    def formula(self, dimensions: int) -> Overlap:
        return Overlap(dice)
