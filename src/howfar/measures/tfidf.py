"""The cosine of texts' tokens, weighted by how rare they are."""

from dataclasses import KW_ONLY, field
from typing import Any, Self

import numpy as np

from howfar.items.sequences import as_tokens
from howfar.items.sparse import SparseRows, token_counts
from howfar.items.tokens import Tokens, WordGrams
from howfar.items.vocabulary import Vocabulary
from howfar.kernels.sparse import by_intersection
from howfar.measures.angles import cosine
from howfar.measures.comparison import Comparison
from howfar.measures.shapes.overlap import Overlap
from howfar.measures.shapes.sparse import SparseComparison, SparseFormula, exactly
from howfar.measures.tokenized import TokenMetric


class TfidfCosine(TokenMetric, name="tfidf_cosine"):
    """s = the cosine of the weights count·(ln((1+n)/(1+df)) + 1)

    `fit(texts)` counts n texts, of which df have a token; df is 0 for one that it never saw. By
    default the tokens are `WordGrams(clean=True)`.
    """

    compares = "texts"

    _: KW_ONLY
    tokens: Tokens = WordGrams(clean=True)
    _texts: int | None = field(default=None, init=False)
    _frequencies: dict[Any, int] = field(default_factory=dict, init=False)

    @property
    def needs_fit(self) -> bool:
        return self._texts is None

    def fit(self, data: Any) -> Self:
        vocabulary = as_tokens([data], self.tokens, unordered=True)
        order, (counts,) = _counted(vocabulary)
        tokens, frequencies = vocabulary.tokens(), np.bincount(counts.indices).tolist()
        fitted = type(self)(tokens=self.tokens)
        fitted._set(
            _texts=_present(vocabulary),
            _frequencies=dict(zip(map(tokens.__getitem__, order), frequencies, strict=True)),
        )
        return fitted

    def _compare(self, given: list[Any], similarity: bool) -> Comparison:
        vocabulary = as_tokens(given, self.tokens, unordered=True)
        order, sides = _counted(vocabulary)
        if self._texts is None:
            texts, frequencies = (
                _present(vocabulary),
                np.bincount(sides[-1].indices, minlength=len(order)),
            )
        else:
            texts = self._texts
            frequencies = np.array(
                [self._frequencies.get(token, 0) for token in vocabulary.tokens()]
            )[order]
        rarity = np.log((1 + texts) / (1 + frequencies)) + 1
        for side in sides:
            np.multiply(side.values, rarity[side.indices], out=side.values)
        shared = exactly(Overlap(cosine).on_counts(similarity))
        missing = vocabulary.sides[0].missing > 0, vocabulary.sides[-1].missing > 0
        return SparseComparison(
            sides[0], sides[-1], SparseFormula(by_intersection(shared), shared), missing
        )


def _counted(vocabulary: Vocabulary) -> tuple[np.ndarray, list[SparseRows]]:
    """Columns in the tokens' own order, so that a pair's sum does not depend on the other texts."""
    order = vocabulary.canonical_order()
    columns = np.empty(len(order), np.int32)
    columns[order] = np.arange(len(order))
    sides = (side._replace(codes=columns[side.codes]) for side in vocabulary.sides)
    return order, [token_counts(side, len(order)) for side in sides]


def _present(vocabulary: Vocabulary) -> int:
    return int(np.count_nonzero(vocabulary.sides[-1].missing == 0))
