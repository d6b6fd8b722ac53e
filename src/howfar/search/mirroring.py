"""The best pairs within one collection, where each pair is met once and serves both of its items.

A strip starts at the diagonal, and so also finds pairs for the rows below it. It follows the strip
above across the columns. No two threads then work on one item, and each item still meets the
others in ascending order, which the rule for ties needs.
"""

import threading
from collections.abc import Iterable, Iterator
from math import inf
from typing import NamedTuple

from howfar.runtime.threads import check_for_stop
from howfar.runtime.tuning import TUNING


class Region(NamedTuple):
    """The rows from `top` up to `bottom` against the columns from `left` up to `right`."""

    top: int
    bottom: int
    left: int
    right: int
    mirrors: int = 0
    """1 if the columns' items want these pairs too."""


class Relay:
    """Keeps each strip behind the one above it."""

    def __init__(self) -> None:
        self._reached: dict[int, float] = {0: inf}
        """For each strip, by the row below it: the column that it has come to."""
        self._moved = threading.Condition()

    def wait(self, rows: range, column: float) -> None:
        """Until the strips above are past this column, and past these rows' own."""
        with self._moved:
            while self._reached.get(rows.start, 0) < max(column, rows.stop):
                self._moved.wait(TUNING.step / 1e9)
                check_for_stop()

    def report(self, rows: range, column: float) -> None:
        with self._moved:
            self._reached[rows.stop] = column
            self._moved.notify_all()

    def regions(self, rows: range, spans: Iterable[range]) -> Iterator[Region]:
        """The rows among themselves, and then against these columns, each when its turn comes."""
        for span in (rows, *spans):
            self.wait(rows, span.stop)
            yield Region(rows.start, rows.stop, span.start, span.stop, int(span is not rows))
            self.report(rows, span.stop)
