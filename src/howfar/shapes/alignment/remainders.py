"""Joins sequences on their remainders, in passes that keep the memory bounded."""

from typing import NamedTuple

import numpy as np

from howfar.items.packed import Sequences
from howfar.runtime.threads import Run, check_for_stop
from howfar.runtime.tuning import TUNING
from howfar.shapes.alignment import deletion_loops
from howfar.shapes.alignment.deletion_loops import MOST_REMAINDERS, SHARES, Window

COST_OF_A_REMAINDER = 8
"""Roughly the nanoseconds to hash it and sort it."""

_NO_WORDS = np.empty(0, np.int64)
_ITEMS_AT_ONCE = 2**15


class Chosen(NamedTuple):
    """Some of a collection's items."""

    items: Sequences
    numbers: np.ndarray

    def remainder_count(self, window: Window) -> int:
        sizes = np.minimum(self.items.lengths()[self.numbers], window.width)
        by_edits = 0, sizes, sizes * (sizes + 1) // 2
        return len(sizes) + int(np.sum(by_edits[window.edits]))

    def remainders(self, window: Window, shares: range = range(SHARES)) -> np.ndarray:
        """Sorted."""
        expected = self.remainder_count(window) * len(shares) // SHARES
        out = np.empty(expected * 17 // 16 + MOST_REMAINDERS, np.int64)
        done = 0
        count = np.zeros(1, np.int64)
        span = shares.start, len(shares)
        while done < len(self.numbers):
            if count[0] + MOST_REMAINDERS > len(out):
                out = np.resize(out, len(out) * 5 // 4 + MOST_REMAINDERS)
            some = self.numbers[done : done + _ITEMS_AT_ONCE]
            done += deletion_loops.hash_remainders(self.items, some, window, span, out, count)
            check_for_stop()
        out[: count[0]].sort()
        return out[: count[0]]


class TooManyPairsError(Exception):
    """Another strategy must take the job, since this one would hold them all."""


class Join(NamedTuple):
    """Its pairs are int64s, with the left item in the upper half. They come sorted and distinct."""

    window: Window
    reach: int
    most_pairs: float

    def of_remainders(self, left: np.ndarray, right: np.ndarray | None) -> np.ndarray:
        if right is not None and not len(right):
            return _NO_WORDS
        right = _NO_WORDS if right is None else right
        out = np.empty(TUNING.collisions + (len(right) or len(left)), np.int64)
        start, found, held = 0, [], 0
        while start < len(left):
            count = np.array([TUNING.collisions])
            start = deletion_loops.collide(left, right, start, self.window, self.reach, out, count)
            found.append(distinct(out[: count[0]]))
            held += len(found[-1])
            if held > 2 * self.most_pairs:
                found = [self._merged(found)]
                held = len(found[0])
            check_for_stop()
        return self._merged(found)

    def of_items(self, left: Chosen, right: Chosen | None, run: Run) -> np.ndarray:
        sides = [left] if right is None else [left, right]
        count = sum(side.remainder_count(self.window) for side in sides)
        threads = run.threads_for(count * COST_OF_A_REMAINDER / 4)
        room = TUNING.scratch + sum(side.items.codes.nbytes for side in sides)
        passes = min((8 * count // room + 1) * threads, SHARES)
        # A pair may collide in several passes, but in most cases does so in few.
        each = self._replace(most_pairs=self.most_pairs * min(3 / passes, 1))

        def one_pass(n: int) -> np.ndarray:
            shares = range(n * SHARES // passes, (n + 1) * SHARES // passes)
            others = None if right is None else right.remainders(self.window, shares)
            return each.of_remainders(left.remainders(self.window, shares), others)

        # A run of its own, since its failure is not the search's.
        return self._merged(Run(run.workers, False).map(one_pass, range(passes), threads, 0))

    def _merged(self, parts: list[np.ndarray]) -> np.ndarray:
        pairs = parts[0] if len(parts) == 1 else distinct(np.concatenate([_NO_WORDS, *parts]))
        if len(pairs) > self.most_pairs:
            raise TooManyPairsError
        return pairs


def distinct(numbers: np.ndarray) -> np.ndarray:
    """Like `np.unique`, which hashes and takes several times as long. It sorts them in place."""
    numbers.sort()
    is_new = np.ones(len(numbers), bool)
    np.not_equal(numbers[1:], numbers[:-1], out=is_new[1:])
    return numbers[is_new]
