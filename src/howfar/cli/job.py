"""Inputs made ready for a metric, which follows them unless the user has named one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from howfar.cli import writing
from howfar.cli.choosing import chosen_metric
from howfar.cli.formats import STANDARD_INPUT
from howfar.cli.options import Measuring, Reading, Running
from howfar.cli.sides import Side
from howfar.items.frames import column_order
from howfar.items.tokens import Chars
from howfar.measures.base import Metric

_SHRINKAGE = 25


class Job(NamedTuple):
    sides: list[Side]
    items: list[Any]
    """What the metric gets of each side."""
    metric: Metric
    output: Path | None
    running: dict[str, Any]
    """Options for the library's operations."""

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
        sides = [
            Side(path, reading, encoding, bool(n), by, long)
            for n, (path, encoding) in enumerate(
                zip(given, reading.encodings(len(given)), strict=True)
            )
        ]
        if long:
            metric = chosen_metric(measuring, "adjusted_cosine", shrinkage=_SHRINKAGE)
            return cls(sides, [side.ratings() for side in sides], metric, output, running.options())
        if mixed and not named and all(all(side.numeric) and side.may_be_codes for side in sides):
            raise ValueError(
                f"{sides[0].compared[0]!r} may hold codes or quantities. "
                "Pass -m levenshtein for codes, or -m euclidean"
            )
        metric = named or chosen_metric(measuring, _default(sides, mixed or bool(reading.on)))
        return cls(
            sides,
            items_for(metric, sides, bool(reading.on), not mixed),
            metric,
            output,
            running.options(),
        )

    @property
    def pair(self) -> tuple[Any, Any]:
        """The first two arguments of an operation."""
        return self.items[0], self.items[1] if self.items[1:] else None

    @property
    def by(self) -> Any:
        keys = tuple(side.keys() for side in self.sides)
        return keys if keys[1:] and keys[0] is not None else keys[0]

    def joined(self, left: np.ndarray, right: np.ndarray) -> pl.DataFrame:
        """These rows of both sides, next to each other. -1 is no row."""
        columns = []
        for name, side, places in (("left", self.sides[0], left), ("right", self.sides[-1], right)):
            shown = side.described(isinstance(self.items[0], np.ndarray))
            chosen = pl.Series(places).replace(-1, None)
            columns += [column.gather(chosen).rename(f"{name}_{column.name}") for column in shown]
        return pl.DataFrame(columns)

    def __str__(self) -> str:
        compared = self.sides[0].compared
        columns = ", ".join(compared) if len(compared) <= 6 else f"{len(compared):,} columns"
        return f"{self.metric.name} on {columns}" if compared else self.metric.name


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
    if metric.compares == "files" and all(side.is_folder for side in sides):
        return [side.table.items for side in sides]
    either = metric.compares == "sets" or metric.name == "hamming"
    if metric.compares in ("vectors", "ratings", "indicators") or (
        either and all(all(side.numeric) and len(side.compared) != 1 for side in sides)
    ):
        return [side.vectors(drop_totals) for side in sides]
    if isinstance(getattr(metric, "tokens", None), Chars) and any(side.has_lists for side in sides):
        return [side.lists() for side in sides]
    return [side.texts() for side in sides]
