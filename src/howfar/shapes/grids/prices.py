"""What the moves of an alignment cost, from users' numbers and mappings to a `Table`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from howfar.items.packed import starts_of
from howfar.runtime.locks import cached_property
from howfar.shapes.grids.token_steps import Table

_INTEGERS = {kind: int(np.iinfo(kind).max) for kind in (np.int8, np.int16, np.int32)}


@dataclass(frozen=True, eq=False)
class Prices:
    """The mappings list the exceptions to the numbers."""

    equal: float
    unequal: float
    deletion: float
    insertion: float
    extension: float = 0.0
    pairs: Mapping[tuple[Any, Any], float] = field(default_factory=dict)
    deletions: Mapping[Any, float] = field(default_factory=dict)
    insertions: Mapping[Any, float] = field(default_factory=dict)

    @cached_property
    def distinct(self) -> set[float]:
        listed = *self.pairs.values(), *self.deletions.values(), *self.insertions.values()
        return {self.equal, self.unequal, self.deletion, self.insertion, self.extension, *listed}

    @cached_property
    def tokens(self) -> set[Any]:
        paired = (token for pair in self.pairs for token in pair)
        return {*paired, *self.deletions, *self.insertions}

    @cached_property
    def is_symmetric(self) -> bool:
        gaps = (self.deletion, self.deletions), (self.insertion, self.insertions)
        return gaps[0] == gaps[1] and self.pairs == self.transposed.pairs

    @cached_property
    def transposed(self) -> Prices:
        """For the two sequences the other way round."""
        pairs = {(y, x): cost for (x, y), cost in self.pairs.items()}
        numbers = self.equal, self.unequal, self.insertion, self.deletion, self.extension
        return Prices(*numbers, pairs, self.insertions, self.deletions)

    def mapped(self, convert: Callable[[float], float]) -> Prices:
        def converted(costs: Any) -> Any:
            if isinstance(costs, Mapping):
                return {key: convert(cost) for key, cost in costs.items()}
            return convert(costs)

        return Prices(*(converted(getattr(self, each.name)) for each in fields(self)))

    def lanes(self, length: int) -> tuple[Any, float]:
        """The narrowest type for paths of so many moves, and a total that none of them reaches."""
        if not self._is_whole:
            return np.float64, np.inf
        for kind, highest in _INTEGERS.items():
            if (length + 8) * self.max_cost <= highest:  # 8 leave room for what is added to `far`
                return kind, highest - 2 * self.max_cost
        return np.float64, np.inf

    @cached_property
    def max_cost(self) -> float:
        return float(max(map(abs, self.distinct)))

    @cached_property
    def _is_whole(self) -> bool:
        return all(float(cost).is_integer() for cost in self.distinct)

    @cached_property
    def of_characters(self) -> Table:
        """For codes that are code points."""
        letters = (token for token in self.tokens if isinstance(token, str) and len(token) == 1)
        return self.table({letter: ord(letter) for letter in letters})

    def table(self, codes: Mapping[Any, int]) -> Table:
        """Tokens without a code do not occur."""
        numbers = {token: codes[token] + 1 for token in self.tokens if token in codes}
        size = max(numbers.values(), default=0) + 2

        def by_number(usual: float, listed: Mapping[Any, float]) -> np.ndarray:
            costs = np.full(size, usual, float)
            for token in listed.keys() & numbers.keys():
                costs[numbers[token]] = listed[token]
            return costs

        pairs = sorted(
            (numbers[x], numbers[y], cost)
            for (x, y), cost in self.pairs.items()
            if x in numbers and y in numbers
        )
        owners, partners, costs = np.array(pairs, float).reshape(-1, 3).T
        return Table(
            by_number(self.deletion, self.deletions),
            by_number(self.insertion, self.insertions),
            starts_of(np.bincount(owners.astype(int), minlength=size)),
            partners.astype(np.int64),
            costs.copy(),
            *map(float, (self.equal, self.unequal, self.extension)),
        )
