"""Equality, for categories and codes."""

from collections.abc import Set
from typing import Any

import numpy as np

from howfar.items.columns import as_list, only_column
from howfar.items.missing import is_missing
from howfar.items.tokens import PLAIN
from howfar.measures.sets import Jaccard
from howfar.measures.tokenized import TokenMetric
from howfar.search.comparison import Comparison

# Of sets with one member each. That brings their filter, which finds equal items without a scan.
_OF_SETS = Jaccard()


class Exact(TokenMetric, name="exact"):
    """s = 1 for equal values, and else 0

    It takes strings, numbers, dates and any other hashable values. Strings are equal if their
    tokens are.

    >>> import howfar as hf
    >>> hf.Exact(tokens=hf.Chars(fold=True)).similarity("José", "JOSE")
    1.0
    """

    compares = "values"

    def _compare(self, given: list[Any], similarity: bool) -> Comparison:
        return _OF_SETS._compare(list(map(self._as_sets, given)), similarity)

    def _pack_once(self, items: Any) -> Any:
        return _OF_SETS._pack_once(self._as_sets(items))

    def _compare_packed(self, queries: Any, packed: Any, similarity: bool) -> Comparison | None:
        return _OF_SETS._compare_packed(self._as_sets(queries), packed, similarity)

    def _as_sets(self, items: Any) -> list[frozenset[Any] | None]:
        values = map(self._value, as_list(only_column(items)))
        return [None if value is None else frozenset([value]) for value in values]

    def _value(self, item: Any) -> Any:
        if isinstance(item, str) and self.tokens != PLAIN:
            item = self.tokens(item)
        if isinstance(item, list | np.ndarray):
            return tuple(as_list(item))
        if isinstance(item, Set):
            return frozenset(item)
        return None if is_missing(item) else item
