"""Indel similarities that forgive the order of words, extra words or extra text."""

from typing import Any

from howfar.items.columns import as_list, only_column
from howfar.items.loops.words import append_word, order, sorting_words, word_end
from howfar.items.sequences import cut_all
from howfar.items.tokens import PLAIN, Chars, Tokens, Words
from howfar.measures.edit_distances import INDEL, INDEL_BOUND, LEVENSHTEIN, of_both
from howfar.measures.sequence import SequenceMetric
from howfar.shapes.alignment.counting import Counting, aligned
from howfar.shapes.alignment.edit_loops import pair_distance
from howfar.shapes.alignment.window_loops import best_window
from howfar.shapes.alignment.workspace import Workspace
from howfar.shapes.occurrences.windows import WindowComparison
from howfar.simd.primitives import Array, Lanes

_indel = pair_distance(INDEL)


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
    """s = the Indel similarity after each side's words are sorted"""

    def counting(self) -> Counting:
        return aligned(
            INDEL, of_both, registers=4, bound=INDEL_BOUND, arrange=sorting_words(distinct=False)
        )


class TokenSet(_OfWords, name="token_set"):
    """s = the best Indel similarity among the shared words and each side's distinct words

    The shared words come first, and both parts are sorted. It is 1 if one side has all of the
    other's words.
    """

    def counting(self) -> Counting:
        return Counting(_token_set, _as_counted, arrange=sorting_words(distinct=True))


class _ByOccurrences(WindowComparison):
    edits = LEVENSHTEIN


class PartialRatio(SequenceMetric, name="partial_ratio"):
    """s = the best Indel similarity of the shorter side with a window of the longer

    A window is as long as the shorter side, or is cut short by an end.
    """

    comparison = _ByOccurrences

    def counting(self) -> Counting:
        return Counting(_partial, _as_counted, cost=0.2)


def _as_counted(counts: Any, a_length: Lanes, b_length: Lanes, constants: Array) -> Any:
    return float(counts[0]), float(counts[1])


def _closer(first: Any, second: Any) -> Any:
    """The lower of two ratios of (edits, whole)."""
    return first if first[0] * second[1] <= second[0] * first[1] else second


def _token_set(a: Array, b: Array, limit: int, work: Workspace) -> Any:
    if not (a.size and b.size):
        return a.size + b.size, a.size + b.size
    only_a, only_b = work.numbers[: a.size], work.numbers[a.size : a.size + b.size]
    i = j = a_size = b_size = shared = 0
    a_end, b_end = word_end(a, 0), word_end(b, 0)
    while i < a.size or j < b.size:
        sign = 1 if i >= a.size else -1 if j >= b.size else order(a, i, a_end, b, j, b_end)
        if sign == 0:
            shared += a_end - i + 1  # with the space after it
        elif sign < 0:
            a_size = append_word(only_a, a_size, a, i, a_end)
        else:
            b_size = append_word(only_b, b_size, b, j, b_end)
        if sign <= 0:
            i, a_end = a_end + 1, word_end(a, a_end + 1)
        if sign >= 0:
            j, b_end = b_end + 1, word_end(b, b_end + 1)
    if not (a_size and b_size):
        return 0, 1
    rest = Workspace(
        work.lookup, work.table, work.words, work.numbers[a.size + b.size :], work.check
    )
    both = _indel(only_a[:a_size], only_b[:b_size], limit, rest), 2 * shared + a_size + b_size
    fewer = min(a_size, b_size) + 1
    return _closer(both, (fewer, 2 * (shared - 1) + fewer)) if shared else both


def _partial(a: Array, b: Array, limit: int, work: Workspace) -> Any:
    if not (a.size and b.size):
        return a.size + b.size, a.size + b.size
    long, short = (a, b) if a.size >= b.size else (b, a)
    best = 1, 1
    for _ in range(2 if a.size == b.size else 1):
        best = _closer(best, best_window(short, long, work))
        long, short = short, long
    return best
