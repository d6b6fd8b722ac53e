"""The cosine of texts' tokens, weighted by how rare they are."""

from dataclasses import KW_ONLY, field
from typing import Any, Self

import numpy as np

from howfar.items.bags import Bags
from howfar.items.tokens import Tokens, WordGrams
from howfar.measures.angles import cosine
from howfar.measures.tokenized import TokenMetric
from howfar.search.comparison import Comparison
from howfar.shapes.dense.overlap import ProductRatio
from howfar.shapes.sparse.comparison import KeptBags, SparseComparison, SparseFormula, of_products


class TfidfCosine(TokenMetric, name="tfidf_cosine"):
    """s = the cosine of the weights count·(ln((1+n)/(1+df)) + 1)

    `fit(texts)` counts n texts, of which df have a token; df is 0 for one that it never saw. By
    default the tokens are `WordGrams(clean=True)`.

    >>> import howfar as hf
    >>> metric = hf.TfidfCosine(tokens=hf.Words()).fit(["acme ltd", "apex ltd", "zenith ltd"])
    >>> metric.similarity("acme ltd", "apex ltd")
    0.258...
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
        bags = Bags([data], self.tokens, canonical=True)
        texts, frequencies = _statistics(bags)
        fitted = type(self)(tokens=self.tokens)
        fitted._set(
            _texts=texts,
            _frequencies=dict(zip(bags.columns, frequencies[1:].tolist(), strict=True)),
        )
        return fitted

    def _compare(self, given: list[Any], similarity: bool) -> Comparison:
        bags, formula = self._weighted(given), _formula(similarity)
        sides = list(map(formula.side, bags.sides, bags.missing, strict=True))
        return SparseComparison(sides[0], sides[-1], formula)

    def _pack_once(self, items: Any) -> KeptBags:
        known = self._weighted([items])
        return KeptBags(_formula(True).side(known.sides[0], known.missing[0]), known.columns)

    def _compare_packed(self, queries: Any, packed: Any, similarity: bool) -> Comparison:
        own, formula = self._weighted([queries]), _formula(similarity)
        side = formula.side(own.in_columns(packed.columns), own.missing[0])
        return SparseComparison(side, packed.side, formula)

    def _weighted(self, given: list[Any]) -> Bags:
        bags = Bags(given, self.tokens, canonical=True)
        if self._texts is None:
            texts, frequencies = _statistics(bags)
        else:
            texts = self._texts
            frequencies = np.array(
                [0, *(self._frequencies.get(token, 0) for token in bags.columns)]
            )
        rarity = np.log((1 + texts) / (1 + frequencies)) + 1
        for side in bags.sides:
            np.multiply(side.values, rarity[side.indices], out=side.values)
        return bags


def _statistics(bags: Bags) -> tuple[int, np.ndarray]:
    """How many texts the last collection has, and how many of them have each column."""
    rows = bags.sides[-1]
    return int((~bags.missing[-1]).sum()), rows.column_counts()


def _formula(similarity: bool) -> SparseFormula:
    return of_products(ProductRatio(cosine).on_counts(similarity))._replace(is_cosine=True)
