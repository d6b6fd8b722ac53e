"""Numbers for tokens, shared by the collections of one comparison."""

from abc import ABC, abstractmethod
from collections import defaultdict
from itertools import chain, count, pairwise
from typing import Any

import numpy as np

from howfar.items.loops.vocabulary import numbering, table_size
from howfar.items.packed import Sequences, packed, starts_of
from howfar.simd.primitives import Function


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
        starts = self._starts[: self._count + 1].tolist()
        text = (
            self._codes[: starts[-1]].astype("<i4").tobytes().decode("utf-32-le", "surrogatepass")
        )
        return [text[start:stop] for start, stop in pairwise(starts)]

    def canonical_order(self) -> np.ndarray:
        return np.argsort(self._hashes[: self._count])


class OfObjects(Vocabulary):
    def __init__(self, sides: list[list[Any]]) -> None:
        self._numbers: dict[Any, int] = defaultdict(count().__next__)
        self.sides = [self._numbered(items) for items in sides]
        if any(hasattr(kind, "__dlpack__") for kind in set(map(type, self._numbers))):
            raise TypeError("tensors are hashed by identity, so they are no tokens. Use tolist()")

    def _numbered(self, items: list[Any]) -> Sequences:
        tokens = chain.from_iterable(filter(None, items))
        try:
            codes = np.fromiter(map(self._numbers.__getitem__, tokens), np.int32)
        except TypeError as error:
            raise TypeError(
                f"tokens must be hashable, such as strings or numbers: {error}"
            ) from None
        missing = np.array([item is None for item in items], np.uint8)
        return packed(
            codes, starts_of([len(item or ()) for item in items]), missing, len(self._numbers) + 1
        )

    def tokens(self) -> list[Any]:
        return list(self._numbers)

    def canonical_order(self) -> np.ndarray:
        spellings = [str(token) for token in self._numbers]
        return np.array(sorted(range(len(spellings)), key=spellings.__getitem__), np.intp)
