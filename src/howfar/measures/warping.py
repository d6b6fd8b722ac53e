"""Distances between series that may run at different paces."""

from typing import Any

from howfar.items.series import Series
from howfar.measures import parameters
from howfar.measures.series import SeriesMetric
from howfar.shapes.grids.envelope_loops import lb_keogh, lb_kim
from howfar.shapes.grids.grid import NO_BAND, least
from howfar.shapes.grids.series import WarpComparison
from howfar.simd.primitives import Lanes, add, splat, where


def _dtw_cell(corner: Lanes, up: Any, left: Any, square: Any) -> Any:
    return (add(least(least(corner, up[0]), left[0]), square),)


class DTW(SeriesMetric, name="dtw"):
    """d = √(the least Σ|x−y|² along a path that pairs each step with one or more, in order)

    This is dynamic time warping. `window` is the greatest lag allowed; if two lengths differ by
    more, there is no path and d is infinite.

    >>> import howfar as hf
    >>> hf.distance([0, 1, 4, 0], [0, 0, 1, 2, 0], metric="dtw")
    2.0
    """

    window: int | None = None

    def __post_init__(self) -> None:
        if self.window is not None:
            self._set(window=parameters.whole_number("window", self.window, 0))

    def compare_series(self, left: Series, right: Series, similarity: bool) -> WarpComparison:
        band = NO_BAND if self.window is None else min(self.window, NO_BAND)
        return WarpComparison(left, right, _dtw_cell, band, lb_keogh, similarity)


def _frechet_cell(corner: Lanes, up: Any, left: Any, square: Any) -> Any:
    before = least(least(corner, up[0]), left[0])
    here = add(splat(0.0, corner), square)
    return (where(before > here, before, here),)


class Frechet(SeriesMetric, name="frechet"):
    """d = the least max|x−y| along a path that pairs each step with one or more, in order

    This is the discrete Fréchet distance.

    >>> import howfar as hf
    >>> hf.distance([[0, 0], [4, 0]], [[0, 1], [4, 3], [4, 1]], metric="frechet")
    3.0
    """

    def compare_series(self, left: Series, right: Series, similarity: bool) -> WarpComparison:
        return WarpComparison(left, right, _frechet_cell, NO_BAND, lb_kim, similarity)
