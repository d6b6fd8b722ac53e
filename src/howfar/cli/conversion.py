"""A side's compared columns as the items that a metric takes: texts, vectors, series and so on."""

import json
from typing import Any

import numpy as np
import polars as pl

from howfar.cli.columns import table_of
from howfar.cli.inputs import line_up_columns
from howfar.cli.reading import margins, numbers
from howfar.cli.reading.files import about
from howfar.cli.sides import Side
from howfar.cli.terminal import say
from howfar.items.cells import as_text
from howfar.items.pivot import LabelledRows, pivot
from howfar.items.tokens import Chars
from howfar.items.vectors import as_vectors
from howfar.measures.base import Metric
from howfar.measures.series import SeriesMetric
from howfar.measures.vector import VectorMetric


def items_for(metric: Metric, sides: list[Side], in_order: bool, drop_totals: bool) -> list[Any]:
    """Unless `in_order`, two tables' columns are lined up by their names."""
    if metric.compares == "terms":
        raise ValueError(f"{metric.name} needs a source of counts. Use `howfar related`")
    _arrange_columns(metric, sides, in_order)
    if metric.compares == "files" and all(side.is_folder for side in sides):
        return [side.table.items for side in sides]
    if metric.compares == "mixed rows":
        return [_mixed_rows_of(side, sides[0].compared) for side in sides]
    if isinstance(metric, SeriesMetric):
        of_histograms = getattr(metric, "positions", None) is not None
        return [vectors_of(side) if of_histograms else _series_of(side) for side in sides]
    takes_text_or_numbers = metric.compares == "sets" or metric.name == "hamming"
    if metric.compares in ("vectors", "ratings", "indicators") or (
        takes_text_or_numbers and all(all(s.numeric) and len(s.compared) != 1 for s in sides)
    ):
        return [vectors_of(side, drop_totals) for side in sides]
    spelled_too = takes_text_or_numbers and all(len(side.compared) == 1 for side in sides)
    has_lists = any(side.has_lists(spelled_too) for side in sides)
    if isinstance(getattr(metric, "tokens", None), Chars) and has_lists:
        return [_lists_of(side) for side in sides]
    return [texts_of(side) for side in sides]


def _arrange_columns(metric: Metric, sides: list[Side], in_order: bool) -> None:
    if isinstance(metric, VectorMetric) and all(metric.arranged(side.compared) for side in sides):
        in_order = True
    if isinstance(metric, SeriesMetric) and len(sides[0].compared) != len(sides[-1].compared):
        in_order = True
    line_up_columns(sides, in_order)
    if isinstance(metric, VectorMetric):
        for side in sides:
            side.compared = metric.arranged(side.compared) or side.compared


def texts_of(side: Side, as_typed: bool = False) -> list[str | None]:
    """The compared columns joined, or each file's text."""
    if side.is_folder:
        return list(map(side.file_text, side.table.items))
    with about(side.path):
        if side.table.items is not None:
            raise ValueError("it holds numbers, and the metric compares text")
        parts = side.as_typed(side.compared) if as_typed else side.as_compared(side.compared)
    joined = pl.concat_str(pl.all(), separator=" ", ignore_nulls=True).replace("", None)
    return parts.select(joined).to_series().to_list()


def vectors_of(side: Side, drop_totals: bool = False) -> np.ndarray:
    """With `drop_totals`, a last row that is named and adds up as totals leaves the side."""
    with about(side.path):
        if side.is_folder:
            raise ValueError("it is a folder, and the metric compares vectors")
        if side.table.items is not None:
            return side.table.items
        if side.table.overflow and not side.reading.on:
            raise ValueError(f"{side.table.overflow}. Choose the columns with --on")
        vectors = _numbers_of(side, side.compared)
    if drop_totals and margins.ends_in_named_totals(side.cells) and margins.ends_in_sums(vectors):
        say(f"{side.path}: skipped the last row, which holds the totals of all columns")
        side.cells = side.cells[:-1]
        return vectors[:-1]
    return vectors


def ratings_of(side: Side) -> LabelledRows:
    """From then on, a row of this side is an item."""
    with about(side.path):
        if len(side.compared) not in (2, 3):
            raise ValueError("--long takes ITEM,FEATURE,VALUE, or for clicks ITEM,FEATURE")
        item, feature, *values = side.compared
        table = pl.DataFrame({name: as_text(side.cells[name]) for name in (item, feature)})
        ratings = [pl.Series(name, _numbers_of(side, [name]).ravel()) for name in values]
        rows = pivot(table_of([*table, *ratings]), *side.compared)
    # In order of first appearance, since sorted text puts 10 before 2.
    order = rows.items.searchsorted(table[item].unique(maintain_order=True).to_numpy())
    side.replace_rows(pl.Series(item, rows.items[order].tolist(), pl.String))
    return LabelledRows(rows.rows[order], rows.items[order], rows.features)


def column_of(side: Side, name: str, as_numbers: bool) -> pl.Series:
    with about(side.path):
        if as_numbers:
            return pl.Series(_numbers_of(side, [name]))
        return side.as_compared([name]).to_series()


def column_in_its_type(side: Side, name: str) -> pl.Series:
    """Numbers and dates as such, and else text."""
    dtype = side.cells[name].dtype
    if dtype.is_temporal() and dtype != pl.Time:
        return side.with_nulls([name]).to_series()
    if side.numeric[side.compared.index(name)]:
        return column_of(side, name, as_numbers=True).reshape((-1,))
    texts = column_of(side, name, as_numbers=False)
    dates = texts.str.to_date("%Y-%m-%d", strict=False)
    return dates if dates.null_count() == texts.null_count() else texts


def _mixed_rows_of(side: Side, names: list[str]) -> Any:
    """The compared columns, each in its type, under these names."""
    if side.table.items is not None:
        return vectors_of(side)
    if len(names) != len(side.compared):
        raise ValueError("the two files must have as many columns. Choose them with --on")
    columns = [column_in_its_type(side, name) for name in side.compared]
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def _lists_of(side: Side) -> list[tuple[Any, ...] | None]:
    if len(side.compared) != 1 or not side.has_lists(spelled_too=True):
        raise ValueError(
            f"{side.path}: lists are compared only with lists, in one column. "
            "To join them with text, pass --tokens words"
        )
    cells = side.with_lists(side.compared).to_series().to_list()
    return [None if cell is None else tuple(cell) for cell in cells]


def _series_of(side: Side) -> Any:
    """A column of lists as they are, or each row's numbers up to the last that is filled."""
    if side.table.items is not None:
        return vectors_of(side)
    if len(side.compared) == 1:
        if side.has_lists(spelled_too=True):
            return side.with_lists(side.compared).to_series().to_list()
        texts = side.as_compared(side.compared).to_series()
        if texts.str.contains(r"^\s*\[").any():  # such as lists of points
            with about(side.path):
                return [json.loads(cell) if cell else cell for cell in texts]
    rows = vectors_of(side)
    trailing_blanks = np.isnan(rows)[:, ::-1].argmin(axis=1)
    lengths = rows.shape[1] - trailing_blanks
    return [row[:length] for row, length in zip(rows, lengths.tolist(), strict=True)]


def _numbers_of(side: Side, names: list[str]) -> np.ndarray:
    """A column of lists gives a column for each place in them."""
    cells = side.with_lists(names)
    written = cells.select(pl.col(pl.String))
    parsed = np.empty((len(side), 0))
    if written.width:
        parsed = numbers.parse(written, side.reading.decimal, side.table.separator)
    if written.width == cells.width:
        return np.ascontiguousarray(parsed)
    if not (written.width or any(dtype.is_nested() for dtype in cells.dtypes)):
        return as_vectors(cells).rows
    of_text = dict(zip(written.columns, parsed.T[:, :, None], strict=True))
    return np.hstack(
        [of_text[c.name] if c.name in of_text else as_vectors(c.to_frame()).rows for c in cells]
    )
