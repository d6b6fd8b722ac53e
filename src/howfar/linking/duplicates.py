"""The rows of one table that are the same thing."""

from contextlib import closing
from typing import Any

import numpy as np
import polars as pl

from howfar.items.columns import as_list
from howfar.items.missing import is_missing
from howfar.linking import grouping, merging, tables
from howfar.linking.evidence import ContradictionError, Decisions, Evidence, Tables
from howfar.linking.found import Found, checked_probability
from howfar.runtime.progress import Meter
from howfar.runtime.threads import Run


def group_numbers(previous: Any, count: int) -> np.ndarray:
    numbers = [-1 if is_missing(number) else number for number in as_list(previous)]
    if len(numbers) != count:
        raise ValueError(f"previous has {len(numbers):,} group numbers for {count:,} rows")
    for number in numbers:
        is_number = isinstance(number, int | float | np.integer)
        if not (is_number and -1 <= number < 2**53 and number % 1 == 0):
            raise ValueError(
                f"previous must hold whole numbers from 0 up, or None, not {number!r:.40}"
            )
    return np.array(numbers, np.int64)


def duplicates_in(
    given: Tables, least: float, decided: Any, earlier: np.ndarray | None, run: Run
) -> Duplicates:
    count = len(given.blocks)
    least = checked_probability(least)
    decisions = Decisions.of(decided, (count, count))
    _require_consistent(decisions, count, earlier)
    with closing(Meter(100, run.progress)) as meter:  # in per cent
        apart = np.zeros(count, np.int64)
        if earlier is not None:
            apart = np.unique(earlier, return_inverse=True)[1]
        evidence = Evidence(given, decisions, apart, run, meter)
        found = Duplicates(grouping.Grouping(evidence, meter), least, earlier)
        meter.advance(5)
    return found


def _require_consistent(decisions: Decisions, count: int, earlier: np.ndarray | None) -> None:
    left, right, same = decisions
    roots = grouping.required_groups(count, left[same], right[same], earlier)
    for n in np.flatnonzero(~same & (roots[left] == roots[right])):
        raise ContradictionError(
            left[n],
            right[n],
            "are said to differ, but other decisions or an earlier group join them",
        )
    if earlier is not None:
        old = np.flatnonzero(earlier >= 0)
        some_old = np.zeros(count, np.int64)
        some_old[roots[old]] = old
        for row in old[earlier[old] != earlier[some_old[roots[old]]]]:
            why = "would be in one group, but must keep their two earlier numbers"
            raise ContradictionError(row, some_old[roots[row]], why)


class Duplicates(Found):
    """What `dedupe` has found.

    `groups` has a number for each row, in order of first appearance. `probabilities` has that of
    each row's best pair in its group, and NaN for a row that is alone.
    """

    groups: np.ndarray
    probabilities: np.ndarray

    def __init__(
        self,
        learned: grouping.Grouping,
        least: float,
        earlier: np.ndarray | None,
    ) -> None:
        self._learned = learned
        evidence = learned.evidence
        super().__init__(evidence, learned.probabilities, least, None)
        self._earlier = np.full(len(evidence.records.of_row), -1) if earlier is None else earlier
        self.groups = self.groups_at(least)
        self.probabilities = self.best_in(self.groups)

    def best_in(self, groups: np.ndarray) -> np.ndarray:
        """The `probabilities` under other groups."""
        evidence, records = self._evidence, self._evidence.records
        own = np.zeros(records.size, np.int64)
        own[records.of_row] = groups
        inside = own[evidence.left] == own[evidence.right]
        best = np.where((np.bincount(records.of_row) > 1) & (records.blocks >= 0), 1.0, np.nan)
        for ends in (evidence.left, evidence.right):
            np.fmax.at(best, ends[inside], self._probabilities[inside])
        return best[records.of_row]

    def groups_at(self, min_probability: float) -> np.ndarray:
        """The groups under another `min_probability`, without learning again.

        >>> import howfar as hf
        >>> found = hf.dedupe(["Acme Tools", "Bolt", "ACME Tools"])
        >>> found.groups_at(0.99)
        array([0, 1, 0])
        """
        records, earlier = self._evidence.records, self._earlier
        count = len(earlier)
        kept = np.full(records.size, -1)
        kept[records.of_row] = earlier
        least = checked_probability(min_probability)
        roots = self._learned.roots_at(least, kept)[records.of_row]
        # Equal rows that hold too little, or have no key, are one record and yet no duplicates.
        alone = ((records.blocks < 0) & (np.bincount(records.of_row) > 1))[records.of_row]
        roots = np.where(alone & (earlier < 0), records.size + np.arange(count), roots)

        # Earlier groups keep their numbers, and new ones follow in order of first appearance.
        numbers = np.full(records.size + count, -1)
        first_rows = np.zeros(records.size + count, np.int64)
        np.maximum.at(numbers, roots, earlier)
        first_rows[roots[::-1]] = np.arange(count)[::-1]
        new = roots[(first_rows[roots] == np.arange(count)) & (numbers[roots] < 0)]
        numbers[new] = earlier.max(initial=-1) + 1 + np.arange(len(new))
        return numbers[roots]

    def to_frame(self) -> Any:
        """The table, with each row's `group` and `probability`.

        >>> import howfar as hf
        >>> found = hf.dedupe(["Acme Tools", "Bolt", "ACME Tools"])
        >>> found.to_frame()["probability"].to_list()
        [1.0, nan, 1.0]
        """
        return tables.with_added(self.frames[0], group=self.groups, probability=self.probabilities)

    def merged(self) -> Any:
        """A row for each group, with each column's commonest value and its `members`.

        >>> import howfar as hf
        >>> found = hf.dedupe(["Acme Tools", "Bolt", "ACME Tools"])
        >>> found.merged()["members"].to_list()
        [[0, 2], [1]]
        """
        (frame,) = self.frames
        rows = pl.Series(np.arange(len(self.groups)))
        chosen = {
            cells.name: cells[merging.commonest_rows(tables.text_of(cells), self.groups)]
            for cells in frame.iter_columns()
        }
        merged = tables.assembled(frame, chosen)
        members = merging.members_of(rows, self.groups).to_list()
        return tables.with_added(merged, group=np.unique(self.groups), members=members)

    def __repr__(self) -> str:
        title = f"<Duplicates: {len(self.groups):,} rows in {len(np.unique(self.groups)):,} groups>"
        return "\n".join([title, *self.learned()])
