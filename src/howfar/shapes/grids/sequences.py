"""Two collections of sequences under a grid of token costs."""

from collections.abc import Mapping
from copy import copy
from math import inf
from typing import Any, NamedTuple

import numpy as np

from howfar.items.packed import Sequences
from howfar.runtime.locks import cached_property
from howfar.search.sampling import random_pairs
from howfar.shapes.grids.grid import ONE_CELL, Grid, Layout, for_one_pair, for_panels
from howfar.shapes.grids.paths import best_path
from howfar.shapes.grids.prices import Prices
from howfar.shapes.grids.score_loops import Target, pair_score
from howfar.shapes.grids.short_pairs import SHORT, ShortTexts
from howfar.shapes.grids.tiles import GridComparison
from howfar.shapes.grids.token_steps import Table, token_room
from howfar.shapes.ragged import listed_items
from howfar.shapes.scorer import Context

_SAMPLE = 10
_USUAL = 120
"""A length whose lanes serve all shorter pairs too, so that few scorers are compiled."""


class Priced(NamedTuple):
    """A metric's grid with its numbers."""

    grid: Grid
    prices: Prices
    denominator: float
    """What the prices have been multiplied by, to make them whole."""

    def constants(self, similarity: bool) -> np.ndarray:
        """The denominator, the top costs of deletion, insertion and substitution, and the unit."""
        prices = self.prices
        highest = (
            max([prices.deletion, *prices.deletions.values()]),
            max([prices.insertion, *prices.insertions.values()]),
            max([prices.unequal, *prices.pairs.values()]),
        )
        return np.array([self.denominator, *highest, bool(similarity)], float)


class TokenComparison(GridComparison):
    left: Sequences
    right: Sequences

    def __init__(
        self,
        left: Sequences,
        right: Sequences,
        priced: Priced,
        codes: Mapping[Any, int] | None,
        similarity: bool,
    ) -> None:
        """`codes` has each token's, unless they are code points."""
        self.left, self.right, self.grid = left, right, priced.grid
        self._priced, self._codes, self._similarity = priced, codes, similarity
        prices = priced.prices
        self._table: Table = prices.of_characters if codes is None else prices.table(codes)
        self._constants = priced.constants(similarity)
        self._cutoff = inf
        # A partner that is listed may be above all that occur, and must not wrap onto one of them.
        self._alphabet = max(left.alphabet, right.alphabet, len(self._table.deletions))
        self.shape = left.size, right.size
        a, b = (len(side.codes) / (side.size or 1) + 1 for side in (left, right))
        self.cost = 40 + min(1.5 * a * b, 0.25 * (a + 32) * (b + 64))
        self.tile_cost = 4 + 0.03 * priced.grid.members * a * b

    def _with(self, left: Sequences, right: Sequences, priced: Priced) -> TokenComparison:
        result = TokenComparison(left, right, priced, self._codes, self._similarity)
        result._cutoff = self._cutoff
        return result

    def _transpose(self) -> TokenComparison:
        priced = self._priced._replace(prices=self._priced.prices.transposed)
        return self._with(self.right, self.left, priced)

    def subset(self, rows: np.ndarray, columns: np.ndarray) -> TokenComparison:
        return self._with(self.left.take(rows), self.right.take(columns), self._priced)

    def restricted(self, cutoff: float) -> TokenComparison:
        result = copy(self)
        result._cutoff = cutoff
        vars(result).pop("transposed", None)
        return result

    def score(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        left, right = self.left, self.right
        if right.longest > max(2 * left.longest, 1000):  # the room grows with the columns
            return self.transposed.score(columns, rows)
        usual = self._lanes(_USUAL, _USUAL)
        needed = self._lanes(max(left.longest, _USUAL), max(right.longest, _USUAL))
        if usual == needed or not self.grid.is_local:
            return self._score_in(*needed, rows, columns)
        scores = self._score_in(*usual, rows, columns)
        again = np.flatnonzero(self._may_have_wrapped(scores, usual[0]))
        if len(again):
            scores[again] = self._score_in(*needed, rows[again], columns[again])
        return scores

    def _score_in(
        self, dtype: Any, far: float, rows: np.ndarray, columns: np.ndarray
    ) -> np.ndarray:
        layout = for_one_pair(dtype)
        context = self._context(layout, self.right.longest, dtype, far)
        scores = listed_items(pair_score(self.grid, layout), self.grid.steps.item_at)
        return scores(self.left, self.right, context, rows, columns)

    def of_short_pairs(self, has_price: np.ndarray) -> ShortTexts:
        """Of strings whose code points all have a price. Its last entry stands for higher ones."""
        dtype, far = self._lanes(SHORT, SHORT)
        layout = for_one_pair(dtype)
        alphabet = max(len(has_price), len(self._table.deletions))
        room = token_room(self.grid.steps, layout, SHORT + 1, dtype, far, self._table, alphabet)
        context = Context(self._constants, scratch=room)
        return ShortTexts(pair_score(self.grid, layout), context, has_price)

    def panel_context(self, rows: int, columns: int) -> tuple[Context, Layout]:
        dtype, far = self._lanes(0, 0) if self._tries_bytes else self._lanes(rows, columns)
        context = self._context(for_panels(dtype), columns, dtype, far)
        # A similarity depends on the lengths, which differ within a panel.
        return context._replace(cutoff=inf if self._similarity else self._cutoff), for_panels(dtype)

    def write(self, rows: range, columns: range, target: Target, tile: np.ndarray) -> None:
        super().write(rows, columns, target, tile)
        if self._tries_bytes:
            i, j = np.nonzero(self._may_have_wrapped(tile, np.int8))
            tile[i, j] = self.score(i + rows.start, j + columns.start)

    @cached_property
    def _tries_bytes(self) -> bool:
        """Most local alignments end long before their totals need wider lanes."""
        narrowest, _ = self._lanes(0, 0)
        needed, _ = self._lanes(self.left.longest, self.right.longest)
        if not (self.grid.is_local and narrowest is np.int8 and needed is not np.int8):
            return False
        if self.shape[0] * self.shape[1] < 50 * _SAMPLE:
            return False
        scores = self.score(*random_pairs(self.shape, _SAMPLE))
        return bool(self._may_have_wrapped(scores, np.int8).sum() <= 1)

    def _may_have_wrapped(self, scores: np.ndarray, dtype: Any) -> np.ndarray:
        """Before a total wraps it comes within a move of the limit, so the score does too."""
        similarities = scores if self._similarity else 1 - scores.astype(float)
        totals = similarities * self._priced.denominator
        return totals >= np.iinfo(dtype).max - 1 - self._priced.prices.max_cost

    def path(self) -> np.ndarray:
        context = self._context(ONE_CELL, self.right.longest, np.float64, inf)
        return best_path(self.grid, self.left.codes, self.right.codes, context)

    def _lanes(self, rows: int, columns: int) -> tuple[Any, float]:
        moves = min(rows, columns) if self.grid.is_local else max(rows, columns)
        return self._priced.prices.lanes(moves)

    def _context(self, layout: Layout, longest: int, dtype: Any, far: float) -> Context:
        steps = self.grid.steps
        room = token_room(steps, layout, longest + 1, dtype, far, self._table, self._alphabet)
        return Context(self._constants, scratch=room, cutoff=self._cutoff)
