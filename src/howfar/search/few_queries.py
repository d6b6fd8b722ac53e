"""The strategies of an index for a few queries, which are too short a job to plan."""

from abc import ABC, abstractmethod

import numpy as np

from howfar.search.found import Ranked
from howfar.search.query import Query


class FewQueries(ABC):
    """For plain arrays of one type and length, against items that stay the same."""

    name: str

    @abstractmethod
    def pays(self, queries: int, wanted: int, k: int) -> bool:
        """For so many queries, if so many of the items are not excluded."""

    @abstractmethod
    def nearest(
        self,
        queries: np.ndarray,
        query: Query,
        numbers: np.ndarray,
        excluded: np.ndarray,
        out: Ranked,
        earlier: int,
    ) -> None:
        """Writes the best items' `numbers` to `out`.

        `earlier` is k if `out` holds another search's neighbours to merge with, and else 0.
        """
