"""Numbers for tokens, shared by the collections of one comparison."""

from abc import ABC, abstractmethod
from itertools import chain
from typing import Any

import numpy as np

from howfar.items.equals import numbered
from howfar.items.loops import equals
from howfar.items.loops.vocabulary import numbering, table_size
from howfar.items.packed import Sequences, as_strings, packed, spread, starts_of
from howfar.simd.primitives import Function

_NO_WORD = -1


class Vocabulary(ABC):
    sides: list[Sequences]
    """The collections, as token numbers."""

    @abstractmethod
    def tokens(self) -> list[Any]:
        """What each number stands for."""

    @abstractmethod
    def canonical_order(self) -> np.ndarray:
        """The numbers, in an order that depends on the tokens and not on where they were met."""


class OfTexts(Vocabulary):
    def __init__(self, sides: list[Sequences], cutter: Function, n: int) -> None:
        most = sum(len(side.codes) for side in sides)
        n = min(n, most)
        # Room for the worst case costs nothing until it is touched.
        self._codes = np.empty(most * max(n, 3), np.int32)
        self._starts = np.empty(most + 1, np.int64)
        self._hashes, table = np.empty(most, np.int64), np.empty(table_size(most), np.int32)
        self._count, self.sides = 0, []
        for side in sides:
            numbers, starts = np.empty_like(side.codes), np.empty_like(side.starts)
            known = self._codes, self._starts, self._hashes, table, self._count
            buffer = np.empty(3, np.int32)
            self._count = numbering(cutter)(
                side.codes, side.starts, n, buffer, *known, numbers, starts
            )
            self.sides.append(packed(numbers[: starts[-1]], starts, side.missing, self._count + 1))

    def spellings(self) -> Sequences:
        """The tokens' code points."""
        starts = self._starts[: self._count + 1]
        return packed(self._codes[: starts[-1]], starts, np.zeros(self._count, np.uint8), 0x110000)

    def tokens(self) -> list[Any]:
        return as_strings(self.spellings())

    def canonical_order(self) -> np.ndarray:
        return np.argsort(self._hashes[: self._count])


class OfRuns(Vocabulary):
    """Runs of `n` words. An item with fewer is its own single run."""

    def __init__(self, words: OfTexts, n: int) -> None:
        self._words = words
        codes = np.concatenate([side.codes for side in words.sides])
        lengths = np.concatenate([side.lengths() for side in words.sides])
        n = min(n, int(lengths.max(initial=1)))
        padding = np.where(lengths > 0, n - lengths, 0).clip(0)
        if padding.any():
            codes = np.insert(codes, np.repeat(lengths.cumsum(), padding), _NO_WORD)
        counts = np.where(lengths > 0, lengths + padding - n + 1, 0)
        self._runs = equals.Runs(codes, spread(starts_of(lengths + padding)[:-1], counts), n)
        numbers, self._firsts = numbered(self._runs, len(self._runs.starts))
        missing = [side.missing for side in words.sides]
        self.sides = _in_sides(numbers, counts, missing, len(self._firsts))

    def _distinct(self) -> np.ndarray:
        """The words of each."""
        codes, starts, n = self._runs
        return codes[starts[self._firsts, None] + np.arange(n)]

    def tokens(self) -> list[Any]:
        words = np.array([*self._words.tokens(), ""], object)
        return [" ".join(run).rstrip(" ") for run in words[self._distinct()].tolist()]

    def canonical_order(self) -> np.ndarray:
        ranks = np.append(np.argsort(self._words.canonical_order()), _NO_WORD)
        return np.lexsort(ranks[self._distinct()].T[::-1])


def _in_sides(
    numbers: np.ndarray, lengths: Any, missing: list[np.ndarray], count: int
) -> list[Sequences]:
    starts, sides = starts_of(lengths), []
    for flags in missing:
        own, starts = starts[: len(flags) + 1], starts[len(flags) :]
        sides.append(packed(numbers[own[0] : own[-1]], own - own[0], flags, count + 1))
    return sides


class OfObjects(Vocabulary):
    def __init__(self, sides: list[list[Any]]) -> None:
        self._all: list[Any] = []
        ends = [0]
        for item in chain.from_iterable(sides):
            self._all += item or ()
            ends.append(len(self._all))
        usual = type(self._all[0]) if self._all else str
        keys = equals.Objects(
            self._all, np.empty(len(self._all), np.int64), usual, np.zeros(1, np.int64)
        )
        try:
            numbers, self._firsts = numbered(keys, len(self._all))
        except TypeError as error:
            raise TypeError(
                f"tokens must be hashable, such as strings or numbers: {error}"
            ) from None
        kinds = set(map(type, self._all)) if keys.unusual[0] else {usual}
        if any(hasattr(kind, "__dlpack__") for kind in kinds):
            raise TypeError("tensors are hashed by identity, so they are no tokens. Use tolist()")
        missing = [np.array([item is None for item in side], np.uint8) for side in sides]
        self.sides = _in_sides(numbers, np.diff(ends), missing, len(self._firsts))

    def tokens(self) -> list[Any]:
        return list(map(self._all.__getitem__, self._firsts.tolist()))

    def canonical_order(self) -> np.ndarray:
        spellings = [str(token) for token in self.tokens()]
        return np.array(sorted(range(len(spellings)), key=spellings.__getitem__), np.intp)
