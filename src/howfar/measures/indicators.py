"""SciPy's dissimilarities of boolean vectors. Most count the columns that neither has too."""

from typing import Any

import numpy as np

from howfar.measures.sets import SetMetric
from howfar.shapes.dense.overlap import ProductRatio
from howfar.simd.primitives import Array, Lanes, splat, where


class _OfIndicators(SetMetric):
    compares = "indicators"


class RogersTanimoto(_OfIndicators, name="rogerstanimoto"):
    """s = (n − u) / (n + u), where u of the n columns differ

    >>> import howfar as hf
    >>> hf.RogersTanimoto().similarity([True, True, False], [True, False, False])
    0.5
    """

    def formula(self, length: int) -> ProductRatio:
        return ProductRatio(_rogers, constants=np.array([float(length)]))


def _rogers(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
    unlike = aa + bb - 2.0 * ab
    return constants[0] - unlike, constants[0] + unlike


class RussellRao(_OfIndicators, name="russellrao"):
    """s = |A∩B| / n, for n columns

    Equal items are not at distance 0 unless they are all true.

    >>> import howfar as hf
    >>> hf.RussellRao().similarity([True, False], [True, False])
    0.5
    """

    def formula(self, length: int) -> ProductRatio:
        return ProductRatio(_russell, constants=np.array([float(length)]))


def _russell(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
    return ab, splat(constants[0], ab)


class SokalSneath(SetMetric, name="sokalsneath"):
    """s = |A∩B| / (|A∩B| + 2u), where u members or columns differ

    >>> import howfar as hf
    >>> hf.SokalSneath().similarity({1, 2, 3}, {2, 3})
    0.5
    """

    def formula(self, length: int) -> ProductRatio:
        return ProductRatio(_sokal)


def _sokal(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
    return ab, 2.0 * (aa + bb) - 3.0 * ab


class Yule(_OfIndicators, name="yule"):
    """s = (both·neither − |A−B|·|B−A|) / (both·neither + |A−B|·|B−A|), from −1 to 1

    It is 1 if one holds the other.

    >>> import howfar as hf
    >>> hf.Yule().similarity([True, True, False], [False, True, True])
    -1.0
    """

    def formula(self, length: int) -> ProductRatio:
        return ProductRatio(_yule, constants=np.array([float(length)]))


def _yule(ab: Lanes, aa: Lanes, bb: Lanes, constants: Array) -> Any:
    neither, against = constants[0] - aa - bb + ab, (aa - ab) * (bb - ab)
    # A filter also asks about counts that no two vectors have.
    agreeing = where(against == 0.0, 1.0, where(neither > 0.0, ab * neither, 0.0))
    return agreeing - against, agreeing + against
