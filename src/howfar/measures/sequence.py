"""The base of metrics on sequences, which supply only a formula."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from howfar.items.sequences import KeptSequences, as_sequences, keep_sequences
from howfar.items.tokens import PLAIN, Tokens
from howfar.measures.tokenized import TokenMetric
from howfar.runtime.locks import cached_property
from howfar.search.comparison import Comparison
from howfar.search.planner import OneCall, PlainJob
from howfar.shapes.alignment.comparison import SequenceComparison, arranged
from howfar.shapes.alignment.counting import Counting
from howfar.shapes.alignment.direct_texts import aim_at_texts
from howfar.shapes.alignment.lists import OfLists
from howfar.shapes.direct import Direct


class SequenceMetric(TokenMetric):
    compares = "sequences"
    comparison: ClassVar[type[SequenceComparison]] = SequenceComparison

    @abstractmethod
    def counting(self) -> Counting:
        """The metric's definition."""

    @cached_property
    def _counting(self) -> Counting:
        return self.counting()

    def spelling(self, collections: list[Any]) -> tuple[list[Any], Tokens]:
        """What is packed, and how it is cut."""
        return collections, self.tokens

    def _compare(self, given: list[Any], similarity: bool) -> Comparison:
        sides = [arranged(side, self._counting) for side in as_sequences(*self.spelling(given))]
        return self.comparison(sides[0], sides[-1], self._counting, similarity)

    def one_call(self, job: PlainJob) -> OneCall | None:
        if job.arrays or self.tokens != PLAIN:
            return None
        lists = OfLists(self._counting, job)
        return OneCall(lists.paired if job.wanted == "paired" else lists.matrix)

    def _pack_once(self, items: Any) -> KeptSequences:
        (spelled,), tokens = self.spelling([items])
        kept = keep_sequences(spelled, tokens)
        return kept._replace(items=arranged(kept.items, self._counting))

    def _compare_packed(self, queries: Any, packed: Any, similarity: bool) -> Comparison | None:
        (spelled,), tokens = self.spelling([queries])
        if (own := packed.with_same_codes(spelled, tokens)) is None:
            return None
        own = arranged(own, self._counting)
        return self.comparison(own, packed.items, self._counting, similarity)

    def _score(self, a: Any, b: Any, similarity: bool, direct: Direct) -> float:
        score = super()._score(a, b, similarity, direct)
        counting = self._counting
        whole = counting.whole_numbers and not similarity
        if isinstance(a, str) and isinstance(b, str) and self.tokens == PLAIN:
            aim_at_texts(
                direct, counting.pair(), counting.arrange, self._unlimited[similarity], whole
            )
        return int(score) if whole and score == score else score

    @cached_property
    def _unlimited(self) -> dict[bool, np.ndarray]:
        """Kept here, since `Direct` points into them."""
        return {unit: self._counting.constants_for(unit) for unit in (False, True)}
