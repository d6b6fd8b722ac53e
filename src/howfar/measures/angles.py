"""Similarities made of dot products."""

from math import inf

import numpy as np

from howfar.measures.vector import VectorMetric
from howfar.runtime.threads import cut
from howfar.shapes.dense.inner_product import Dot
from howfar.shapes.dense.overlap import ProductRatio
from howfar.simd.primitives import Array, Lanes, sqrt

_RANKED_AT_ONCE = 2**17  # numbers: few enough to stay in cache and to let Ctrl-C in


def cosine(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> tuple[Lanes, Lanes]:
    return ab, sqrt(aa * bb)


def tanimoto(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> tuple[Lanes, Lanes]:
    return ab, aa + bb - ab


def dice(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> tuple[Lanes, Lanes]:
    return ab + ab, aa + bb


class Cosine(VectorMetric, name="cosine"):
    """s = a·b / (‖a‖‖b‖)

    A zero vector gives NaN.

    >>> import howfar as hf
    >>> hf.Cosine().similarity([1, 0], [3, 4])
    0.6
    """

    def formula(self, dimensions: int) -> ProductRatio:
        return ProductRatio(cosine, directions=True)


class Correlation(VectorMetric, name="correlation"):
    """s = Pearson's r

    A constant vector gives NaN.

    >>> import howfar as hf
    >>> hf.Correlation().similarity([1, 2, 3], [1, 2, 9])
    0.917...
    """

    def formula(self, dimensions: int) -> ProductRatio:
        return ProductRatio(cosine, directions=True, centred=True)


class Spearman(Correlation, name="spearman"):
    """s = Pearson's r of the ranks

    Ties get their average rank. A constant vector gives NaN.

    >>> import howfar as hf
    >>> hf.Spearman().similarity([1, 2, 3], [1, 2, 9])
    1.0
    """

    def transform(self, rows: np.ndarray) -> np.ndarray:
        from scipy.stats import rankdata

        ranks = np.empty(rows.shape)
        for part in cut(range(len(rows)), _RANKED_AT_ONCE // rows.shape[1] + 1):
            ranks[part.start : part.stop] = rankdata(rows[part.start : part.stop], axis=1)
        return ranks


class Tanimoto(VectorMetric, name="tanimoto"):
    """s = a·b / (a·a + b·b − a·b)

    Two zero vectors have similarity 1.

    >>> import howfar as hf
    >>> hf.Tanimoto().similarity([1, 1], [2, 0])
    0.5
    """

    def formula(self, dimensions: int) -> ProductRatio:
        return ProductRatio(tanimoto)


class SoftDice(VectorMetric, name="soft_dice"):
    """s = 2 a·b / (a·a + b·b)

    Two zero vectors have similarity 1.

    >>> import howfar as hf
    >>> hf.SoftDice().similarity([1, 0], [2, 0])
    0.8
    """

    def formula(self, dimensions: int) -> ProductRatio:
        return ProductRatio(dice)


class InnerProduct(VectorMetric, name="inner_product"):
    """s = a·b; d = 1 − s

    Both may have any sign and size, and an item need not be its own nearest.

    >>> import howfar as hf
    >>> hf.similarity([1, 2], [3, -4], metric="inner_product")
    -5.0
    """

    @property
    def best_similarity(self) -> float:
        return inf

    def formula(self, dimensions: int) -> Dot:
        return Dot()
