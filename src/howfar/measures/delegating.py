"""The base of metrics that some values of their parameters turn into another metric."""

from abc import abstractmethod
from typing import Any

from howfar.measures.base import Metric
from howfar.runtime.locks import cached_property
from howfar.search.comparison import Comparison
from howfar.shapes.direct import Direct


class Delegating(Metric):
    """List it before the base that does the work when there is no delegate."""

    @abstractmethod
    def _make_delegate(self) -> Metric | None:
        """The metric that these parameters amount to, if there is one."""

    @cached_property
    def _delegate(self) -> Any:
        return self._make_delegate()

    def _compare(self, given: list[Any], similarity: bool) -> Comparison:
        metric: Any = self._delegate or super()
        return metric._compare(given, similarity)

    def _pack_once(self, items: Any) -> Any:
        metric: Any = self._delegate or super()
        return metric._pack_once(items)

    def _compare_packed(self, queries: Any, packed: Any, similarity: bool) -> Comparison | None:
        metric: Any = self._delegate or super()
        return metric._compare_packed(queries, packed, similarity)

    def _score(self, a: Any, b: Any, similarity: bool, direct: Direct) -> float:
        metric: Any = self._delegate or super()
        return metric._score(a, b, similarity, direct)
