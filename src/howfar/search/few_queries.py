"""The strategy of an index for a few queries: one compiled call, with nothing to plan."""

from abc import ABC, abstractmethod

import numpy as np

from howfar.search.found import Ranked
from howfar.search.query import Query


class FewQueries(ABC):
    """For plain arrays of one type and length, against items that stay the same."""

    @abstractmethod
    def pays(self, queries: int, wanted: int) -> bool:
        """For so many queries, if so many of the items are not excluded."""

    @abstractmethod
    def nearest(
        self,
        queries: np.ndarray,
        query: Query,
        numbers: np.ndarray,
        excluded: np.ndarray | None,
        earlier: Ranked | None,
    ) -> Ranked:
        """The best of the items, by their `numbers`, and of the `earlier`, which it overwrites."""
