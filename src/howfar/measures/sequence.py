"""The base of metrics on sequences, which supply only a formula."""

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from howfar.items.packed import Sequences
from howfar.items.sequences import as_sequences
from howfar.items.tokens import PLAIN
from howfar.kernels.direct import Direct
from howfar.measures.comparison import Comparison
from howfar.measures.shapes.counting import Counting
from howfar.measures.shapes.sequences import SequenceComparison
from howfar.measures.tokenized import TokenMetric


class SequenceMetric(TokenMetric):
    compares = "sequences"

    @abstractmethod
    def counting(self) -> Counting:
        """The metric's definition."""

    @property
    def bounded(self) -> bool:
        return not self._counting.whole_numbers

    @cached_property
    def _counting(self) -> Counting:
        return self.counting()

    def pack(self, collections: list[Any]) -> list[Sequences]:
        return as_sequences(collections, self.tokens)

    def _compare(self, given: list[Any], similarity: bool) -> Comparison:
        sides = self.pack(given)
        return SequenceComparison(sides[0], sides[-1], self._counting, similarity)

    def _score(self, a: Any, b: Any, similarity: bool, direct: Direct) -> float:
        score, counting = super()._score(a, b, similarity, direct), self._counting
        whole = counting.whole_numbers and not similarity
        if isinstance(a, str) and isinstance(b, str) and self.tokens == PLAIN:
            direct.aim_at_texts(counting.pair(similarity), counting.arrange, self._unlimited, whole)
        return int(score) if whole and score == score else score

    @cached_property
    def _unlimited(self) -> np.ndarray:
        return self._counting.constants_for(similarity=False)
