"""Reads JSON Lines, or an array of objects, as columns that give their values back unchanged."""

import io
import json
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import polars as pl

from howfar.cli.reading import limits
from howfar.items.arrays import LARGEST_EXACT_INTEGER
from howfar.items.cells import AS_JSON, MIXED, json_text

# Only a number with so many digits, or such an exponent, can change on its way to a float.
_MAY_ROUND = r"[1-9](\.?[0-9]){17}|[0-9]{16}\.|[0-9][eE][+-]?[0-9]{3}"
_TOO_DEEP = f"a value is nested over {limits.DEEPEST_NESTING} deep, which is the limit"


def read_json(text: str) -> pl.DataFrame:
    may_round = pl.Series([text]).str.contains(_MAY_ROUND).item()
    decode = json.JSONDecoder(parse_float=_exact if may_round else None).decode
    try:
        rows = _of_array(text, decode) if text.lstrip()[:1] == "[" else _of_lines(text, decode)
    except ArithmeticError:
        raise ValueError("a number's exponent has too many digits") from None
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    names = dict.fromkeys(name for row in rows for name in row)
    limits.check_shape(len(rows), len(names), len(text))
    return pl.DataFrame({name: _column([row.get(name) for row in rows]) for name in names})


def _exact(text: str) -> float | Decimal:
    number = float(text)
    is_exact = repr(number) == text or Decimal(repr(number)) == Decimal(text)
    return number if is_exact else Decimal(text)


def _of_array(text: str, decode: Callable[[str], Any]) -> list[dict[str, Any]]:
    try:
        rows = decode(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"this is neither a JSON array nor lines of objects: {error}") from None
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise ValueError(f"item {number} of the array is not a JSON object, as a row must be")
    return rows


def _of_lines(text: str, decode: Callable[[str], Any]) -> list[dict[str, Any]]:
    rows = []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if not line.strip():
            continue
        try:
            rows.append({**decode(line)})  # which raises unless it is an object
        except ValueError, TypeError:
            raise ValueError(
                f"line {number} is not one whole JSON object, as JSON Lines needs"
            ) from None
    return rows


def _column(cells: list[Any]) -> pl.Series:
    present = [cell for cell in cells if cell is not None]
    if (dtype := _dtype(present)) is not None:
        return pl.Series(cells, dtype=dtype)
    if all(type(cell) is list for cell in present):
        members = [member for cell in present for member in cell if member is not None]
        if (dtype := _dtype(members, in_list=True)) is not None:
            return pl.Series(cells, dtype=pl.List(dtype))
    _check_nesting(present)
    return pl.Series([None if c is None else {AS_JSON: json_text(c)} for c in cells], dtype=MIXED)


def _dtype(values: list[Any], in_list: bool = False) -> Any:
    """One that holds them all exactly, or None."""
    kinds = frozenset(map(type, values))
    largest = max((abs(v) for v in values if type(v) is int), default=0) if int in kinds else 0
    if kinds == {int}:
        return pl.Int64 if largest < 2**63 else None
    if kinds == {float} or (in_list and kinds == {int, float} and largest <= LARGEST_EXACT_INTEGER):
        return pl.Float64
    if kinds <= {str}:
        return pl.String
    return pl.Boolean if kinds == {bool} else None


def _check_nesting(values: list[Any]) -> None:
    for _ in range(limits.DEEPEST_NESTING + 1):
        nested = [value for value in values if isinstance(value, list | dict)]
        if not nested:
            return
        values = [v for each in nested for v in (each.values() if type(each) is dict else each)]
    raise ValueError(_TOO_DEEP)
