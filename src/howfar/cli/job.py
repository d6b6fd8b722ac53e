"""Inputs made ready for a metric, which follows them unless the user has named one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl

from howfar.cli import writing
from howfar.cli.cells import as_text, flat
from howfar.cli.choosing import chosen_metric
from howfar.cli.columns import own_name
from howfar.cli.equality import identities_of_numbers, identities_of_texts
from howfar.cli.options import Measuring, Reading, Running
from howfar.cli.reading.files import STANDARD_INPUT
from howfar.cli.sides import Side
from howfar.items.frames import column_order
from howfar.items.tokens import Chars
from howfar.measures.base import Metric
from howfar.measures.vector import VectorMetric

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
        mixed: bool = False,
        formats: Sequence[str] = writing.TABLES,
    ) -> "Job":
        """With `mixed`, columns of text and of numbers are joined without being asked for."""
        given = [path for path in paths if path is not None]
        if given.count(STANDARD_INPUT) > 1:
            raise ValueError("standard input can be only one of the files")
        if long and (by or reading.on):
            raise ValueError("--long names the columns, so it goes with neither --on nor --by")
        writing.check_output(output, given, formats)
        named = chosen_metric(measuring) if measuring.metric else None  # a slip shows at once
        sides = [Side(path, reading, n, len(given), by, long) for n, path in enumerate(given)]
        if long:
            metric = chosen_metric(measuring, "adjusted_cosine", shrinkage=_SHRINKAGE)
            return cls(sides, [side.ratings() for side in sides], metric, output, running.options())
        if mixed and not named and all(all(side.numeric) and side.may_be_codes for side in sides):
            raise ValueError(
                f"{sides[0].compared[0]!r} may hold codes or quantities. "
                "Pass -m levenshtein for codes, or -m euclidean"
            )
        metric = named or chosen_metric(measuring, _default(sides, mixed or bool(reading.on)))
        items = items_for(metric, sides, bool(reading.on), not mixed)
        for side in sides:
            side.note_margins()
        chose: Any = None if named else _COMPARED_AS.get(metric.name)
        return cls(sides, items, metric, output, running.options(), chose)

    @property
    def pair(self) -> tuple[Any, Any]:
        """The first two arguments of an operation."""
        return self.items[0], self.items[1] if self.items[1:] else None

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
        return [side.as_typed(side.compared, _with_members_apart) for side in self.sides]

    def note_on_keys(self) -> str:
        """For the summary."""
        count = sum(side.blank_keys() for side in self.sides)
        return (
            f"; {count:,} row(s) have a blank --by key or a word for missing, which matches none"
            if count
            else ""
        )

    def joined(self, left: np.ndarray, right: np.ndarray) -> pl.DataFrame:
        """These rows of both sides, next to each other. -1 is no row."""
        columns = []
        for name, side, places in (("left", self.sides[0], left), ("right", self.sides[-1], right)):
            shown = side.described(isinstance(self.items[0], np.ndarray))
            chosen = pl.Series(places).replace(-1, None)
            picked = shown.select(pl.all().gather(chosen))
            columns += [column.rename(f"{name}_{column.name}") for column in picked]
        return pl.DataFrame(columns)

    def __str__(self) -> str:
        compared = list(map(own_name, self.sides[0].compared))
        columns = ", ".join(compared) if len(compared) <= 6 else f"{len(compared):,} columns"
        return f"{self.metric.name} on {columns}" if compared else self.metric.name


def _with_members_apart(column: pl.Series) -> pl.Series:
    return as_text(flat(column))


def _default(sides: list[Side], mixed: bool) -> str:
    if any(side.is_folder for side in sides):
        return "ncd"
    numeric = [flag for side in sides for flag in side.numeric]
    # A text column among numbers is more likely a label, and reading vectors then says so.
    return "euclidean" if all(numeric) or (any(numeric) and not mixed) else "tfidf_cosine"


def items_for(
    metric: Metric, sides: list[Side], in_order: bool, drop_totals: bool = False
) -> list[Any]:
    """Unless `in_order`, two tables' columns are lined up by their names."""
    if metric.compares == "terms":
        raise ValueError(f"{metric.name} needs a source of counts. Use `howfar related`")
    if isinstance(metric, VectorMetric) and all(metric.arranged(side.compared) for side in sides):
        in_order = True
    if not in_order and sides[1:] and all(len(side.compared) > 1 for side in sides):
        first, second = ([name.casefold() for name in side.compared] for side in sides)
        if not any(name.startswith("column ") for name in (first[0], second[0])):
            try:
                sides[1].compared = [sides[1].compared[n] for n in column_order(second, first)]
            except ValueError:
                unshared = ", ".join(sorted(set(first) ^ set(second)))
                raise ValueError(
                    f"only one of the files has {unshared:.200}. Choose columns with --on"
                ) from None
    if isinstance(metric, VectorMetric):
        for side in sides:
            side.compared = metric.arranged(side.compared) or side.compared
    if metric.compares == "files" and all(side.is_folder for side in sides):
        return [side.table.items for side in sides]
    either = metric.compares == "sets" or metric.name == "hamming"
    if metric.compares in ("vectors", "ratings", "indicators") or (
        either and all(all(side.numeric) and len(side.compared) != 1 for side in sides)
    ):
        return [side.vectors(drop_totals) for side in sides]
    spelled_too = either and all(len(side.compared) == 1 for side in sides)
    has_lists = any(side.has_lists(spelled_too) for side in sides)
    if isinstance(getattr(metric, "tokens", None), Chars) and has_lists:
        return [side.lists() for side in sides]
    return [side.texts() for side in sides]
