"""A command's one or two inputs together."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from howfar.cli import writing
from howfar.cli.options import Reading
from howfar.cli.reading.files import STANDARD_INPUT
from howfar.cli.sides import Side
from howfar.items.frames import column_order


def read_sides(
    paths: Sequence[Path | None],
    reading: Reading,
    output: Path | None,
    by: list[str] | None = None,
    long: str | None = None,
    formats: Sequence[str] = writing.TABLES,
) -> list[Side]:
    given = [path for path in paths if path is not None]
    if given.count(STANDARD_INPUT) > 1:
        raise ValueError("standard input can be only one of the files")
    writing.check_output(output, given, formats)
    return [Side(path, reading, n, len(given), by, long) for n, path in enumerate(given)]


def line_up_columns(sides: list[Side], in_order: bool) -> None:
    """Unless they are `in_order`, two tables' columns go by their names."""
    if in_order or len(sides) == 1 or any(len(side.compared) <= 1 for side in sides):
        return
    first, second = ([name.casefold() for name in side.compared] for side in sides)
    if first[0].startswith("column ") or second[0].startswith("column "):
        return  # a file has no header
    try:
        sides[1].compared = [sides[1].compared[n] for n in column_order(second, first)]
    except ValueError:
        unshared = ", ".join(sorted(set(first) ^ set(second)))
        raise ValueError(
            f"only one of the files has {unshared:.200}. Choose columns with --on"
        ) from None


def side_by_side(
    sides: list[Side], left: np.ndarray, right: np.ndarray, vectors: bool = False
) -> pl.DataFrame:
    """These rows of both sides, next to each other. -1 is no row."""
    columns = []
    for name, side, places in (("left", sides[0], left), ("right", sides[-1], right)):
        chosen = pl.Series(places).replace(-1, None)
        picked = side.described(vectors).select(pl.all().gather(chosen))
        columns += [column.rename(f"{name}_{column.name}") for column in picked]
    return pl.DataFrame(columns)


def note_on_keys(sides: list[Side]) -> str:
    """For the summary."""
    if not (count := sum(side.blank_keys() for side in sides)):
        return ""
    return f"; {count:,} row(s) have a blank --by key or a word for missing, which matches none"
