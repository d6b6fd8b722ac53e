"""Columns of any type as text that holds their values whole."""

import json
from collections.abc import Callable
from datetime import timedelta
from decimal import Decimal
from itertools import islice
from math import isfinite
from typing import Any

import polars as pl

AS_JSON = "as JSON"
MIXED = pl.Struct({AS_JSON: pl.String})
"""A column whose values have no one type, each kept as its JSON."""

# In these spellings only: Na, Nan and Null are people's names.
MISSING_WORDS = """
    NA N/A n/a N/a n.a. N.A. <NA> NULL null (null) NaN nan NaT None none NONE \\N
    #N/A #DIV/0! #NAME? #NULL! #NUM! #REF! #VALUE! #SPILL! #CALC!
""".split()  # noqa: SIM905

_NANOSECONDS = {"ms": 1_000_000, "us": 1000, "ns": 1}
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode


def json_text(value: Any) -> str:
    """A `Decimal` is a number with all its digits. NaN and infinity are text, as JSON has none."""
    try:
        return _encode(value)
    except TypeError, ValueError:
        pass
    if isinstance(value, list):
        return f"[{','.join(map(json_text, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{_encode(str(k))}:{json_text(v)}" for k, v in value.items()) + "}"
    if isinstance(value, float) and not isfinite(value):
        return _encode(json.dumps(value))
    return str(value) if isinstance(value, Decimal) else _encode(str(value))


def json_values(column: pl.Series) -> list[Any]:
    """As lists, dicts, numbers and text. Python's own dates and times would lose nanoseconds."""
    if isinstance(column.dtype, pl.Struct):
        fields = [json_values(field) for field in column.struct.unnest()]
        names = [field.name for field in column.dtype.fields]
        return [
            dict(zip(names, cells, strict=True)) if present else None
            for present, *cells in zip(column.is_not_null(), *fields, strict=True)
        ]
    if isinstance(column.dtype, pl.List | pl.Array):
        lists = column.arr.to_list() if column.dtype == pl.Array else column
        lengths = lists.list.len()
        members = iter(json_values(lists.filter(lengths > 0).explode()) if lengths.sum() else ())
        return [None if length is None else list(islice(members, length)) for length in lengths]
    if column.dtype.is_decimal() or column.dtype.is_temporal():
        return _spelled(column).to_list()
    return plain(column).to_list()


def _spelled(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if isinstance(dtype, pl.Duration):
        scale = _NANOSECONDS[dtype.time_unit]
        return _each(column.to_physical(), lambda count: _duration(count * scale))
    if isinstance(dtype, pl.Datetime):
        return column.dt.to_string("%Y-%m-%d %H:%M:%S%.f" + ("%:z" if dtype.time_zone else ""))
    return column.dt.to_string("%H:%M:%S%.f") if dtype == pl.Time else column.cast(pl.String)


def _duration(nanoseconds: int) -> str:
    seconds, rest = divmod(nanoseconds, 10**9)
    return f"{timedelta(seconds=seconds)}.{rest:09}".rstrip("0").removesuffix(".")


def _each(column: pl.Series, spell: Callable[[Any], str], values: Any = None) -> pl.Series:
    cells = column.to_list() if values is None else values
    return pl.Series(column.name, [None if c is None else spell(c) for c in cells], pl.String)


def plain(column: pl.Series) -> pl.Series:
    """The same, unless it is of a type that only some formats have. Then as text."""
    if column.dtype == MIXED:
        return _each(
            column.struct[0].rename(column.name),
            lambda text: json.loads(text) if text[0] == '"' else text,
        )
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    return _spelled(column) if column.dtype == pl.Duration else column


def flat(column: pl.Series) -> pl.Series:
    """`plain`, with lists and records as JSON."""
    column = plain(column)
    return _each(column, json_text, json_values(column)) if column.dtype.is_nested() else column


def whole_text(column: pl.Series) -> pl.Series:
    return _spelled(flat(column))


def as_text(column: pl.Series) -> pl.Series:
    """As a person would type the cells, without spaces around them, and null for blank ones."""
    if isinstance(column.dtype, pl.List | pl.Array):
        return _each(column, lambda cell: " ".join(map(str, cell)), json_values(column))
    text = whole_text(column)
    if column.dtype.is_float():
        text = text.str.strip_suffix(".0").replace("NaN", None)
    if column.dtype == pl.Datetime:
        text = text.str.strip_suffix(" 00:00:00")
    return text.str.strip_chars().replace("", None)


def without_words_for_missing(texts: pl.Series) -> pl.Series:
    return texts.set(texts.is_in(MISSING_WORDS).fill_null(False), None)
