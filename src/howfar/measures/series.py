"""The base of metrics on series: runs of numbers or of points, of any lengths."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar

import numpy as np

from howfar.items.batches import in_order, names_of
from howfar.items.series import Series, as_series, as_steps
from howfar.measures.base import Metric
from howfar.runtime.locks import cached_property
from howfar.search.comparison import Comparison
from howfar.shapes.direct import Direct
from howfar.shapes.grids.series import SeriesComparison
from howfar.shapes.grids.short_pairs import SHORT


class SeriesMetric(Metric):
    compares = "series"
    unordered: ClassVar[bool] = False
    sorts: ClassVar[bool] = False

    @abstractmethod
    def compare_series(self, left: Series, right: Series, similarity: bool) -> SeriesComparison: ...

    def _compare(self, given: list[Any], similarity: bool) -> Comparison:
        names = names_of(given[-1])
        sides = [self._pack_once(in_order(data, names)) for data in given]
        return self.compare_series(sides[0].ordered_like(sides[-1].names), sides[-1], similarity)

    def _pack_once(self, items: Any) -> Any:
        series = as_series(items, self.unordered)
        return series.sorted() if self.sorts else series

    def _compare_packed(self, queries: Any, packed: Any, similarity: bool) -> Comparison | None:
        return self.compare_series(
            self._pack_once(queries).ordered_like(packed.names), packed, similarity
        )

    def _score(self, a: Any, b: Any, similarity: bool, direct: Direct) -> float:
        if type(a) in (np.ndarray, list) and type(b) in (np.ndarray, list):
            x, y = as_steps(a), as_steps(b)
            are_short = 0 < x.size <= SHORT and 0 < y.size <= SHORT
            if are_short and x.shape[1] == y.shape[1]:
                if self.sorts:
                    x, y = np.sort(x, 0), np.sort(y, 0)
                score = self._of_short(x.shape[1], similarity)(x, y)
                if score == score:
                    return score
        return super()._score(a, b, similarity, direct)

    @cached_property
    def _of_short(self) -> Callable[[int, bool], Callable[[Any, Any], float]]:
        @cache
        def scorer(channels: int, similarity: bool) -> Callable[[Any, Any], float]:
            sample = as_series(np.zeros((1, 1, channels)))
            return self.compare_series(sample, sample, similarity).of_short_pairs()

        return scorer
