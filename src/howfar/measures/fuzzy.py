"""Indel similarities that forgive the order of words, extra words or extra text."""

from typing import Any

from howfar.items.columns import as_list, only_column
from howfar.items.loops.words import sorting_words
from howfar.items.sequences import cut_all
from howfar.items.tokens import PLAIN, Chars, Tokens, Words
from howfar.measures.edit_distances import INDEL, INDEL_BOUND, LEVENSHTEIN, of_both
from howfar.measures.fuzzy_loops import partial, token_set, weighted
from howfar.measures.sequence import SequenceMetric
from howfar.shapes.alignment.counting import Counting, aligned
from howfar.shapes.occurrences.windows import WindowComparison
from howfar.simd.primitives import Array, Lanes


class _OfWords(SequenceMetric):
    """Whatever the words came from, they are sorted and compared by their spelling."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.tokens, Chars) and self.tokens.graphemes:
            raise ValueError(f"{self.name} sorts words by code points. Leave out graphemes=True")

    def spelling(self, collections: list[Any]) -> tuple[list[Any], Tokens]:
        sides = [as_list(only_column(data)) for data in collections]
        kinds = {kind for side in sides for kind in set(map(type, side))}
        # Packing says what is wrong with a mixture.
        if (self.tokens == PLAIN and kinds <= {str, type(None)}) or kinds >= {str, bytes}:
            return sides, PLAIN
        return [list(map(self._spelled, self._words(side))) for side in sides], PLAIN

    def _words(self, items: list[Any]) -> list[Any]:
        is_text = set(map(type, items)) <= {str, type(None)}
        if is_text and isinstance(self.tokens, Words) and self.tokens.n == 1:
            return self.tokens.prepared(items)  # whose words are spaced already
        return cut_all(items, self.tokens)

    def _spelled(self, words: Any) -> str | None:
        if words is None or isinstance(words, str):
            return words
        if isinstance(words, bytes):
            return words.decode("ascii", "surrogateescape")  # so that no high byte is a space
        if not all(isinstance(word, str) for word in words):
            raise TypeError(f"{self.name} compares words by spelling, so tokens must be strings")
        return " ".join(words)


class TokenSort(_OfWords, name="token_sort"):
    """s = the Indel similarity after each side's words are sorted

    >>> import howfar as hf
    >>> hf.TokenSort().similarity("Ada Lovelace", "Lovelace Ada")
    1.0
    """

    def counting(self) -> Counting:
        return aligned(
            INDEL, of_both, registers=4, bound=INDEL_BOUND, arrange=sorting_words(distinct=False)
        )


class TokenSet(_OfWords, name="token_set"):
    """s = the best Indel similarity among the shared words and each side's distinct words

    The shared words come first, and both parts are sorted. It is 1 if one side has all of the
    other's words.

    >>> import howfar as hf
    >>> hf.TokenSet().similarity("Ada Lovelace", "Lovelace Augusta Ada")
    1.0
    """

    def counting(self) -> Counting:
        return Counting(token_set, _as_counted, arrange=sorting_words(distinct=True))


class _ByOccurrences(WindowComparison):
    edits = LEVENSHTEIN


class PartialRatio(SequenceMetric, name="partial_ratio"):
    """s = the best Indel similarity of the shorter side with a window of the longer

    A window is as long as the shorter side, or is cut short by an end.

    >>> import howfar as hf
    >>> hf.PartialRatio().similarity("York", "New Yurk Mets")
    0.75
    """

    comparison = _ByOccurrences

    def counting(self) -> Counting:
        return Counting(partial, _as_counted, cost=0.2)


class WRatio(_OfWords, name="wratio"):
    """s = the best of `indel` and the other fuzzy scorers, which are weighted down

    This is RapidFuzz's default scorer, from 0 to 1. If one side is under 1.5 times as long as the
    other, `token_sort` and `token_set` count 0.95. Otherwise `partial_ratio` counts 0.9, or 0.6
    beyond 8 times, and 0.95 of that on the sorted words, where one shared word is a full match.

    >>> import howfar as hf
    >>> hf.similarity("New York", "New York Mets", metric="wratio")
    0.9
    """

    def counting(self) -> Counting:
        return Counting(weighted, _as_weighted, copies=2, cost=0.3)


def _as_weighted(counts: Any, a_length: Lanes, b_length: Lanes, constants: Array) -> Any:
    edits, whole, twentieths, tenths = counts
    return float(200 * whole - twentieths * tenths * (whole - edits)), float(200 * whole)


def _as_counted(counts: Any, a_length: Lanes, b_length: Lanes, constants: Array) -> Any:
    return float(counts[0]), float(counts[1])
