"""The base of metrics on sequences, which supply only a formula."""

from abc import abstractmethod
from typing import Any

import numpy as np

from howfar.items.sequences import as_sequences, keep_sequences
from howfar.items.tokens import PLAIN, Tokens
from howfar.measures.base import Prepared, remembering
from howfar.measures.tokenized import TokenMetric
from howfar.runtime.locks import cached_property
from howfar.runtime.threads import Run
from howfar.search.comparison import Comparison
from howfar.shapes.alignment.comparison import SequenceComparison, arranged
from howfar.shapes.alignment.counting import Counting
from howfar.shapes.alignment.lists import OfLists
from howfar.shapes.direct import Direct

# At once. Larger matrices need the check on memory, and larger searches should hold none.
_MOST_PAIRS, _MOST_SEARCHED = 2**23, 2**20


class SequenceMetric(TokenMetric):
    compares = "sequences"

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
        return SequenceComparison(sides[0], sides[-1], self._counting, similarity)

    def at_once(
        self,
        left: Any,
        right: Any,
        similarity: bool,
        run: Run,
        dtype: np.dtype | None,
        exact: bool = False,
    ) -> np.ndarray | None:
        if not (type(left) is type(right) is list and self._of_lists):
            return None
        if len(left) * len(right) > (_MOST_SEARCHED if exact else _MOST_PAIRS):
            return None
        scores = self._of_lists[bool(similarity)].matrix(left, right, run)
        return scores if scores is None or dtype is None else scores.astype(dtype, copy=False)

    def paired_at_once(
        self, left: Any, right: Any, similarity: bool, run: Run
    ) -> np.ndarray | None:
        if not (type(left) is type(right) is list and self._of_lists):
            return None
        return self._of_lists[bool(similarity)].paired(left, right, run)

    @cached_property
    def _of_lists(self) -> dict[bool, OfLists]:
        """As distances and as similarities, if strings are compared as they are."""
        return {
            unit: OfLists(self._counting, unit) for unit in (False, True) if self.tokens == PLAIN
        }

    def prepare(self, items: Any) -> Prepared:
        (spelled,), tokens = self.spelling([items])
        kept, pack = keep_sequences(spelled, tokens)
        kept = arranged(kept, self._counting)

        def compare(queries: Any, similarity: bool) -> Comparison | None:
            if (own := pack(self.spelling([queries])[0][0])) is None:
                return None
            return SequenceComparison(
                arranged(own, self._counting), kept, self._counting, similarity
            )

        return remembering(compare, super().prepare(items))

    def _score(self, a: Any, b: Any, similarity: bool, direct: Direct) -> float:
        score, counting = super()._score(a, b, similarity, direct), self._counting
        whole = counting.whole_numbers and not similarity
        if isinstance(a, str) and isinstance(b, str) and self.tokens == PLAIN:
            direct.aim_at_texts(
                counting.pair(), counting.arrange, self._unlimited[similarity], whole
            )
        return int(score) if whole and score == score else score

    @cached_property
    def _unlimited(self) -> dict[bool, np.ndarray]:
        """Kept here, since `Direct` points into them."""
        return {unit: self._counting.constants_for(unit) for unit in (False, True)}
