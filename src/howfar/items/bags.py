"""Items as counts of their tokens, in no order."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from howfar.items.sequences import as_tokens
from howfar.items.sparse import SparseRows, token_counts
from howfar.items.tokens import Tokens
from howfar.runtime.locks import cached_property


class Bags:
    """Collections as sparse rows. Column 0 is empty, and left for tokens that they lack.

    With `canonical`, the columns' order depends on the tokens alone, so that a sum over one pair's
    columns does not depend on the other items.
    """

    def __init__(self, collections: Sequence[Any], tokens: Tokens, canonical: bool = False) -> None:
        self._vocabulary = vocabulary = as_tokens(collections, tokens, unordered=True)
        width = max(side.alphabet for side in vocabulary.sides)
        self._order = vocabulary.canonical_order() if canonical else None
        columns = np.empty(width if canonical else 0, np.int32)
        if self._order is not None:
            columns[self._order] = np.arange(1, width)
        self.sides = [token_counts(side, columns, width) for side in vocabulary.sides]
        self.missing = [side.missing > 0 for side in vocabulary.sides]

    @cached_property
    def columns(self) -> dict[Any, int]:
        """Each token's column, in the columns' order."""
        tokens = self._vocabulary.tokens()
        if self._order is not None:
            tokens = [tokens[n] for n in self._order.tolist()]
        return {token: column for column, token in enumerate(tokens, 1)}

    def in_columns(self, known: dict[Any, int]) -> SparseRows:
        """The first collection in `known` columns. Other tokens get 0, and may be out of order."""
        columns = np.array([0, *(known.get(token, 0) for token in self.columns)], np.int32)
        rows = self.sides[0]
        rows = rows._replace(indices=columns[rows.indices], width=len(known) + 1)
        if (np.diff(columns[columns > 0]) > 0).all():
            return rows
        order = np.lexsort((rows.indices, rows.entry_rows()))
        return rows._replace(indices=rows.indices[order], values=rows.values[order])
