"""Inputs made ready for a metric, which follows them unless the user has named one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl

from howfar.cli import writing
from howfar.cli.by_column import record_for
from howfar.cli.choosing import chosen_metric
from howfar.cli.columns import own_name
from howfar.cli.conversion import items_for, ratings_of
from howfar.cli.documents import BY_PHRASES, documents_in
from howfar.cli.equality import identities_of_numbers, identities_of_texts
from howfar.cli.inputs import line_up_columns, read_sides, side_by_side
from howfar.cli.options import Measuring, Reading, Running
from howfar.cli.sides import Side
from howfar.items.cells import as_text, flat
from howfar.measures.base import Metric
from howfar.measures.series import SeriesMetric

_SHRINKAGE = 25
_COMPARED_AS = {"tfidf_cosine": "texts", "euclidean": "numbers"}


@dataclass(frozen=True)
class Job:
    sides: list[Side]
    items: list[Any]
    """What the metric gets of each side."""
    metric: Metric
    output: Path | None
    running: dict[str, Any]
    """Options for the library's operations."""
    chose: Literal["texts", "numbers"] | None = None
    """What the rows are compared as, if that was the command's choice."""

    @classmethod
    def read(
        cls,
        paths: Sequence[Path | None],
        reading: Reading,
        measuring: Measuring,
        output: Path | None,
        running: Running,
        *,
        by: list[str] | None = None,
        long: str | None = None,
        formats: Sequence[str] = writing.TABLES,
    ) -> Job:
        if long and (by or reading.on):
            raise ValueError("--long names the columns, so it goes with neither --on nor --by")
        if measuring.metric:
            chosen_metric(measuring)  # so that a mistake shows before the files are read
        sides = read_sides(paths, reading, output, by, long, formats)
        return cls.of(sides, reading, measuring, output, running, long=bool(long), mixed=False)

    @classmethod
    def of(
        cls,
        sides: list[Side],
        reading: Reading,
        measuring: Measuring,
        output: Path | None,
        running: Running,
        *,
        long: bool = False,
        mixed: bool = True,
        duplicates: bool = False,
    ) -> Job:
        """With `mixed`, columns of text and of numbers are joined without being asked for.

        `duplicates` says that the job is to find them.
        """
        if measuring.is_by_column:
            line_up_columns(sides, bool(reading.on))
            record, tables = record_for(sides, measuring)
            return cls(sides, tables, record, output, running.options())
        named = chosen_metric(measuring) if measuring.metric else None
        if long:
            if len(sides[0].compared) == 2:
                metric = chosen_metric(measuring, "cosine")
            else:
                metric = chosen_metric(measuring, "adjusted_cosine", shrinkage=_SHRINKAGE)
            return cls(
                sides, [ratings_of(side) for side in sides], metric, output, running.options()
            )
        of_folder = duplicates and measuring == Measuring() and sides[0].is_folder
        if of_folder and (texts := documents_in(sides[0])):
            return cls(sides, [texts], BY_PHRASES, output, running.options(), "texts")
        if mixed and not named and all(all(side.numeric) and side.may_be_codes for side in sides):
            raise ValueError(
                f"{sides[0].compared[0]!r} may hold codes or quantities. "
                "Pass -m levenshtein for codes, or -m euclidean"
            )
        metric = named or chosen_metric(measuring, _default(sides, mixed or bool(reading.on)))
        items = items_for(metric, sides, in_order=bool(reading.on), drop_totals=not mixed)
        for side in sides:
            side.note_margins()
        chose: Any = None if named else _COMPARED_AS.get(metric.name)
        return cls(sides, items, metric, output, running.options(), chose)

    @property
    def pair(self) -> tuple[Any, Any]:
        """The first two arguments of an operation."""
        return self.items[0], self.items[1] if len(self.items) > 1 else None

    @property
    def texts(self) -> list[str | None] | None:
        """The first side's items, if they are texts."""
        items = self.items[0]
        is_text = isinstance(items, list) and all(isinstance(item, str | None) for item in items)
        return items if is_text else None

    @cached_property
    def identities(self) -> list[np.ndarray]:
        """For each side's rows: numbers that only rows with equal cells share."""
        if self.chose == "texts":
            return identities_of_texts(self._cells)
        return identities_of_numbers(self.items, self._cells)

    def are_equal(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Whether these texts of the first side equal those of the last."""
        if len(rows) > len(self.sides[-1]) // 2:
            return self.identities[0][rows] == self.identities[-1][others]
        return np.equal(*identities_of_texts([self._cells[0][rows], self._cells[-1][others]]))

    @cached_property
    def _cells(self) -> list[pl.DataFrame]:
        if self.sides[0].is_folder:
            return [pl.DataFrame({"text": texts}) for texts in self.items]
        return [side.as_typed(side.compared, _with_members_apart) for side in self.sides]

    def joined(self, left: np.ndarray, right: np.ndarray) -> pl.DataFrame:
        return side_by_side(self.sides, left, right, self.is_numbers)

    @property
    def is_numbers(self) -> bool:
        return isinstance(self.items[0], np.ndarray) or isinstance(self.metric, SeriesMetric)

    def __str__(self) -> str:
        if self.metric is BY_PHRASES:
            return "jaccard on runs of three words"
        compared = list(map(own_name, self.sides[0].compared))
        columns = ", ".join(compared) if len(compared) <= 6 else f"{len(compared):,} columns"
        return f"{self.metric.name} on {columns}" if compared else self.metric.name


def _with_members_apart(column: pl.Series) -> pl.Series:
    return as_text(flat(column))


def _default(sides: list[Side], mixed: bool) -> str:
    if any(side.is_folder for side in sides):
        return "ncd"
    if any(side.table.is_sequences and side.compared == ["sequence"] for side in sides):
        return "levenshtein"
    numeric = [flag for side in sides for flag in side.numeric]
    # A text column among numbers is more likely a label, and reading vectors then says so.
    return "euclidean" if all(numeric) or (any(numeric) and not mixed) else "tfidf_cosine"
