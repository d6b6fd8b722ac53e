"""The best window of a long text, looked for only around the places where the pattern occurs.

A window with k insertions and deletions ends where the pattern occurs with at most k edits. So
once some window is known, a better one can only be in an *excerpt* of such places.
"""

from math import inf

import numpy as np

from howfar.items.packed import Sequences, packed, starts_of
from howfar.runtime.threads import check_for_stop, cut
from howfar.runtime.tuning import TUNING
from howfar.shapes.alignment.comparison import SequenceComparison
from howfar.shapes.alignment.counting import Counting
from howfar.shapes.alignment.edit_loops import Alignment
from howfar.shapes.occurrences.pieces import in_pieces, merged, possible_ends
from howfar.shapes.occurrences.search import with_few_letters

_LONG_TEXT, _SHORTEST_PATTERN = 4096, 16
_FIRST_BUDGET = 9


def _suits(short: np.ndarray | float, long: np.ndarray | float) -> np.ndarray:
    return (short >= _SHORTEST_PATTERN) & (long >= np.maximum(16 * short, _LONG_TEXT))


class WindowComparison(SequenceComparison):
    """For a score that is the best window's share of edits."""

    edits: Alignment

    def __init__(
        self, left: Sequences, right: Sequences, formula: Counting, similarity: bool
    ) -> None:
        super().__init__(left, right, formula, similarity)
        self._has_long_texts = max(left.longest, right.longest) >= _LONG_TEXT
        short, long = sorted(len(side.codes) / (side.size or 1) for side in (left, right))
        if self._has_long_texts and _suits(short, long):
            self.cost = 0.2 * long

    def score(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if not self._has_long_texts:
            return super().score(rows, columns)
        scores = np.full(len(rows), np.nan)
        sides = (self.left, rows), (self.right, columns)
        for (patterns, i), (texts, j) in (sides, sides[::-1]):
            suits = _suits(patterns.lengths()[i], texts.lengths()[j])
            for n in np.unique(j[suits]).tolist():
                chosen = np.flatnonzero(suits & (j == n))
                text = texts.codes[texts.starts[n] : texts.starts[n + 1]]
                text = text.astype(np.uint8) if texts.alphabet <= 256 else text
                scores[chosen] = self._by_excerpts(patterns.take(i[chosen]), text)
        rest = np.flatnonzero(np.isnan(scores))
        if len(rest):
            scores[rest] = super().score(rows[rest], columns[rest])
        return scores

    def _by_excerpts(self, patterns: Sequences, text: np.ndarray) -> np.ndarray:
        """NaN where the best window has too many edits for that."""
        patterns, text = with_few_letters(patterns, text)
        lengths = patterns.lengths()
        scores = np.full(patterns.size, np.nan)
        widest, waiting = lengths // 3, np.arange(patterns.size)
        budgets = np.minimum(widest, _FIRST_BUDGET)
        while len(waiting):
            chosen, every = patterns.take(waiting), np.arange(len(waiting))
            excerpts = _excerpts(self.edits, chosen, budgets[waiting], text)
            comparison = SequenceComparison(chosen, excerpts, self.formula, self.similarity)
            found = comparison.score(every, every)
            share = np.minimum(1 - found if self.similarity else found, self._widest_share())
            needed = np.floor((share + 1e-9) * 2 * lengths[waiting])
            is_settled = needed <= budgets[waiting]
            scores[waiting[is_settled]] = found[is_settled]
            goes_on = (needed > budgets[waiting]) & (budgets[waiting] < widest[waiting])
            waiting = waiting[goes_on]
            budgets[waiting] = np.minimum(needed[goes_on], widest[waiting])
        return scores

    def _widest_share(self) -> float:
        cutoff = self._context.cutoff
        return cutoff + self.similarity if cutoff < inf else inf


def _excerpts(
    edits: Alignment, patterns: Sequences, budgets: np.ndarray, text: np.ndarray
) -> Sequences:
    """What is left out becomes a pattern's length of blanks, so that no window is cut short.

    An excerpt is missing if it would spare little of the text.
    """
    ends, lengths = [], patterns.lengths()
    for batch in in_pieces(patterns, budgets, len(text)):
        for part in cut(range(len(text)), TUNING.scanned):
            ends.append(possible_ends(edits, patterns, batch, text, part))
            check_for_stop()
    owners, lows, highs = np.concatenate(ends).T.copy()
    spans = merged(owners, np.maximum(lows - lengths[owners], 0), highs)
    sizes = np.bincount(spans[:, 0], spans[:, 2] - spans[:, 1] + lengths[spans[:, 0]], len(lengths))
    missing = sizes > len(text) / 4
    blanks = np.full(patterns.longest + 1, patterns.alphabet, np.int32)
    parts = [[blanks[: length + 1]] for length in lengths.tolist()]
    for owner, start, stop in spans[~missing[spans[:, 0]]].tolist():
        own = parts[owner]
        blank = own[-1] if start else own.pop()
        own.append(text[start:stop])
        if stop < len(text):
            own.append(blank)
    codes = np.concatenate([part for own in parts for part in own], dtype=np.int32)
    starts = starts_of([sum(map(len, own)) for own in parts])
    return packed(codes, starts, missing.view(np.uint8), patterns.alphabet + 1)
