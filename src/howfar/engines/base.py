"""What the operations ask of an engine."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from howfar.measures.base import Metric
from howfar.runtime.threads import Run
from howfar.search.found import Ranked, ScoredPairs
from howfar.search.query import Query

type Shape = tuple[int, int]
"""How many items each side has."""


class SearchRequest(NamedTuple):
    left: Any
    right: Any | None
    """None for a search within `left`."""
    metric: Metric
    query: Query
    by: Any
    run: Run


class Engine(ABC):
    """It gets the items as the user gave them, since engines pack them in different places."""

    def held(self, items: Any) -> Any:
        """The items in a form that costs nothing to read again."""
        return items

    @abstractmethod
    def pairwise(
        self,
        left: Any,
        right: Any,
        metric: Metric,
        similarity: bool,
        condensed: bool,
        dtype: Any,
        out: Any,
        run: Run,
    ) -> Any: ...

    @abstractmethod
    def nearest(self, request: SearchRequest) -> tuple[Ranked, Shape]: ...

    @abstractmethod
    def within(self, request: SearchRequest) -> tuple[ScoredPairs, Shape]: ...

    def match(self, request: SearchRequest) -> tuple[ScoredPairs, Shape]:
        """Each row's best pair if `k` is 1, and else the heaviest matching."""
        raise _lacking("match")

    def groups(self, request: SearchRequest, linkage: str) -> np.ndarray:
        """Each item's group's first item."""
        raise _lacking("groups")

    def paired(self, left: Any, right: Any, metric: Metric, similarity: bool, run: Run) -> Any:
        raise _lacking("paired")


def _lacking(operation: str) -> ValueError:
    return ValueError(f'{operation} does not run on this engine. Use engine="cpu"')
