"""The base of metrics that put a price on each move of an alignment."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from howfar.items.packed import Sequences
from howfar.items.sequences import as_coded
from howfar.items.tokens import PLAIN
from howfar.items.vocabulary import Vocabulary
from howfar.measures import parameters
from howfar.measures.tokenized import TokenMetric
from howfar.runtime.locks import cached_property
from howfar.search.comparison import Comparison
from howfar.shapes.direct import Direct
from howfar.shapes.grids.grid import Grid, Steps
from howfar.shapes.grids.prices import Prices
from howfar.shapes.grids.sequences import Priced, TokenComparison
from howfar.shapes.grids.short_pairs import ShortTexts
from howfar.shapes.grids.token_steps import BY_EQUALITY, BY_TABLE

MAX_COST = 1e100
"""So that no total overflows."""
_LARGEST_DENOMINATOR = 10**6


class PricedMetric(TokenMetric):
    compares = "sequences"

    @abstractmethod
    def grid(self, steps: Steps) -> Grid: ...

    @abstractmethod
    def prices(self) -> Prices: ...

    def check_tokens(self, items: Sequences, codes: Mapping[Any, int] | None) -> None:
        """Raise if some token has no price. Without `codes`, they are code points."""

    @cached_property
    def has_price(self) -> np.ndarray:
        """The code points that need no further check. The last entry stands for all higher ones."""
        flags = np.ones(2**16 - 1, bool)  # of the tokens whose numbers fit in 16 bits
        flags[-1] = False
        return flags

    @cached_property
    def _priced(self) -> Priced:
        """Whole prices add up exactly, so that ten edits of 0.1 cost 1, and take narrow lanes."""
        prices = self.prices()
        grid = self.grid(BY_TABLE if prices.tokens or prices.unequal < 0 else BY_EQUALITY)
        *numerators, denominator = parameters.over_one_denominator(*prices.distinct)
        if denominator > _LARGEST_DENOMINATOR:
            return Priced(grid, prices, 1.0)
        whole = dict(zip(prices.distinct, numerators, strict=True))
        return Priced(grid, prices.mapped(whole.__getitem__), denominator)

    @property
    def symmetric(self) -> bool:
        return self._priced.prices.is_symmetric

    def _compare(self, given: list[Any], similarity: bool) -> Comparison:
        return self.on_grid(given, similarity)

    def on_grid(self, given: list[Any], similarity: bool) -> TokenComparison:
        coded = as_coded(given, self.tokens)
        if isinstance(coded, Vocabulary):
            sides = coded.sides
            named = coded.tokens() if self._priced.prices.tokens else []
            codes = {token: code for code, token in enumerate(named)}
        else:
            sides, codes = coded, None
        for side in sides:
            self.check_tokens(side, codes)
        return TokenComparison(sides[0], sides[-1], self._priced, codes, similarity)

    def _pack_once(self, items: Any) -> Sequences | None:
        """Only characters have the same codes whatever the queries are."""
        if isinstance(sides := as_coded([items], self.tokens), Vocabulary):
            return None
        self.check_tokens(sides[0], None)
        return sides[0]

    def _compare_packed(self, queries: Any, packed: Any, similarity: bool) -> Comparison | None:
        own = self._pack_once(queries)
        if own is None:
            return None
        return TokenComparison(own, packed, self._priced, None, similarity)

    def _score(self, a: Any, b: Any, similarity: bool, direct: Direct) -> float:
        if type(a) is type(b) is str and self.tokens == PLAIN:
            self._of_short[similarity].serve(direct)
        return super()._score(a, b, similarity, direct)

    @cached_property
    def _of_short(self) -> list[ShortTexts]:
        """For the distance, and for the similarity."""
        has_price = self.has_price.view(np.uint8)
        return [self.on_grid([[""]], unit).of_short_pairs(has_price) for unit in (False, True)]


def of_pairs(name: str, given: Any, check: Callable[[str, Any], float]) -> dict[Any, float]:
    """From `{(x, y): n}` or `{x: {y: n}}`. A pair serves both orders, unless both are listed."""
    listed: dict[Any, Any] = {}
    for key, value in given.items():
        if isinstance(value, Mapping):
            listed |= {(key, other): number for other, number in value.items()}
        elif isinstance(key, tuple) and len(key) == 2:
            listed[key] = value
        else:
            raise TypeError(
                f"{name} takes pairs of tokens as keys, such as ('a', 'b'), not {key!r}"
            )
    pairs = {pair: check(f"{name}[{pair!r}]", value) for pair, value in listed.items()}
    return {(y, x): value for (x, y), value in pairs.items()} | pairs
