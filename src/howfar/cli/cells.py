"""Columns of any type as text, and JSON Lines as columns that give their values back unchanged."""

import io
import json
from collections.abc import Iterator
from typing import Any

import polars as pl

MIXED = pl.Struct({"as JSON": pl.String})
"""A column whose values have no one type, each kept as its JSON."""


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)


def _each(column: pl.Series, spell: Any) -> pl.Series:
    return pl.Series(
        column.name, [None if cell is None else spell(cell) for cell in column.to_list()], pl.String
    )


def plain(column: pl.Series) -> pl.Series:
    """The same, unless it is of a type that only some formats have. Then as text."""
    if column.dtype == MIXED:
        return _each(
            column.struct[0].rename(column.name),
            lambda text: json.loads(text) if text[0] == '"' else text,
        )
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    return _each(column, str) if column.dtype == pl.Duration else column


def flat(column: pl.Series) -> pl.Series:
    """`plain`, with lists and records as JSON."""
    column = plain(column)
    return _each(column, _json) if column.dtype.is_nested() else column


def as_text(column: pl.Series) -> pl.Series:
    """As a person would type the cells, without spaces around them, and null for blank ones."""
    if isinstance(column.dtype, pl.List | pl.Array):
        return _each(column, lambda cell: " ".join(map(str, cell)))
    text = flat(column).cast(pl.String)
    if column.dtype.is_float():
        text = text.str.strip_suffix(".0").replace("NaN", None)
    if column.dtype == pl.Datetime:
        text = text.str.replace(r"( 00:00:00)?\.0+$", "")
    return text.str.strip_chars().replace("", None)


def read_json_lines(text: str) -> pl.DataFrame:
    rows = []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        try:
            rows += [{**json.loads(line)}] if line.strip() else []
        except (ValueError, TypeError):
            raise ValueError(
                f"line {number} is not one whole JSON object, as JSON Lines needs"
            ) from None
    names = dict.fromkeys(name for row in rows for name in row)
    return pl.DataFrame({name: _column(name, [row.get(name) for row in rows]) for name in names})


def _column(name: str, cells: list[Any]) -> pl.Series:
    kinds = set(map(type, cells)) - {type(None)}
    members = {type(member) for cell in cells for member in cell or ()} if kinds == {list} else None
    if members in ({str}, {int}, {float}, {int, float}):
        return pl.Series(name, cells, pl.List(pl.Float64) if float in members else None)
    if kinds in ({str}, {bool}, {float}, set()) or (
        kinds == {int} and all(abs(cell or 0) < 2**63 for cell in cells)
    ):
        return pl.Series(name, cells, None if kinds else pl.String)
    return pl.Series(
        name, [None if cell is None else {"as JSON": _json(cell)} for cell in cells], MIXED
    )


def json_lines(table: pl.DataFrame) -> Iterator[bytes]:
    def written(column: pl.Series) -> list[str]:
        if column.dtype == MIXED:
            return column.struct[0].fill_null("null").to_list()
        if column.dtype.is_float():
            column = column.set(~column.is_finite().fill_null(True), None)  # JSON has no infinity
        return list(map(_json, plain(column).to_list()))

    keys = list(map(_json, table.columns))
    for part in table.iter_slices():
        for cells in zip(*map(written, part), strict=True):
            yield ("{" + ",".join(map("{}:{}".format, keys, cells)) + "}\n").encode()
