"""Turns cells into numbers, whichever way they are written."""

from itertools import compress

import numpy as np
import polars as pl

from howfar.cli.columns import flags_of, own_name, stacked
from howfar.cli.terminal import say
from howfar.items.arrays import LARGEST_EXACT_INTEGER
from howfar.items.cells import MISSING_WORDS

_MISSING = sorted({"", *map(str.lower, MISSING_WORDS)})
_NUMBER = r"^[+-]?([\d.,]*\d[\d.,]*(e[+-]?\d+)?|inf(inity)?)$"
# Digits with a leading zero, or too many for a float to tell apart, are text.
_CODE = r"^\s*(0\d+|[+−-]?\d{16,}([.,]\d*)?|[+−-]?\d{1,3}([,. ]\d{3}){5,})\s*$"
_SAMPLED_ROWS = 1000


def _tidy(cells: pl.Series) -> pl.Series:
    # 10² and ½ must not become 102 and 1⁄2.
    tidy = (
        cells.str.replace(r"\p{No}", "?").str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    )
    tidy = tidy.str.replace("−", "-", literal=True)
    spaced = tidy.str.contains(r"^[+-]?\d{1,3}([ '’]\d{3})+([.,]\d*)?$").fill_null(False)
    tidy = tidy.str.replace_all("[ '’]", "").zip_with(spaced, tidy) if spaced.any() else tidy
    return tidy.replace(_MISSING, [None] * len(_MISSING))


def are_numbers(cells: list[str]) -> bool:
    """Or missing."""
    return _tidy(pl.Series(cells, dtype=pl.String)).str.contains(_NUMBER).all()


def mostly_numbers(table: pl.DataFrame) -> list[bool]:
    """For each column."""
    written = table.select(pl.col(pl.String))
    sample = written.gather_every(written.height // _SAMPLED_ROWS + 1)
    present = flags_of(sample, lambda text: _tidy(text).is_not_null()).sum(axis=0)
    numbers = flags_of(sample, lambda text: _tidy(text).str.contains(_NUMBER)).sum(axis=0)
    likely = pl.DataFrame({c.name: c for c in compress(written, 2 * numbers >= present)})
    codes = flags_of(likely, lambda text: text.str.contains(_CODE)).any(axis=0)
    numeric = set(compress(likely.columns, ~codes))
    return [c.name in numeric if c.dtype == pl.String else _is_numeric(c) for c in table]


def _is_numeric(column: pl.Series) -> bool:
    dtype = column.dtype
    if dtype.is_integer() or dtype.is_decimal():
        extremes = column.min() or 0, column.max() or 0
        return all(abs(each) <= LARGEST_EXACT_INTEGER for each in extremes)  # type: ignore[arg-type, operator]
    if dtype == pl.List and column.list.len().drop_nulls().n_unique() > 1:
        return False
    inner = getattr(dtype, "inner", dtype)
    return inner.is_numeric() or inner in (pl.Boolean, pl.Null)


def spelled_lists(table: pl.DataFrame) -> list[pl.Series]:
    """The columns whose cells are all text such as `[0.1, 0.2]`, as lists of numbers."""
    written = table.select(pl.col(pl.String))
    other = flags_of(written.head(20), lambda text: _tidy(text).str.contains(r"^[^\[({]"))
    filled = (c for c in compress(written, ~other.any(axis=0)) if c.null_count() < len(c))
    lists = map(_as_lists, filled)
    return [column for column in lists if column is not None]


def _as_lists(column: pl.Series) -> pl.Series | None:
    number = r"(?i:[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|nan|null|-?inf)"
    listed = rf"^[\[({{]\s*(?:{number}(?:(?:\s*,\s*|\s+){number})*\s*)?[\])}}]$"
    cells = column.str.strip_chars().replace(["", *MISSING_WORDS], None)
    if not (cells.str.contains(listed).all() and cells.str.contains(r"\w\.?[,\s]+[-+.\w]").any()):
        return None
    members = cells.str.extract_all(number)
    whole = not cells.str.contains(r"(?i)[.a-z]|\d{19}").any()
    return members.cast(pl.List(pl.Int64 if whole else pl.Float64), strict=False)


def parse(table: pl.DataFrame, decimal: str | None, separator: str) -> np.ndarray:
    """Columns of text as floats, with NaN for missing cells."""
    cells = stacked(table.get_columns())
    numbers = cells.cast(pl.Float64, strict=False)
    if separator == ";" or decimal == "comma" or numbers.null_count() > cells.null_count():
        cells = _tidy(cells)
        numbers = _with_marks(cells, decimal, separator)
    failed = numbers.is_null() & cells.is_not_null()
    huge = numbers.abs() >= LARGEST_EXACT_INTEGER
    rounded = huge & cells.str.contains(_CODE) if huge.any() else huge
    for place in (failed | rounded).arg_true().head(1):
        column, row = divmod(place, table.height)
        name = table.columns[column]
        problem = "is not a number" if failed[place] else "has too many digits to compare as one"
        cure = "Label rows with --id, or choose columns with --on"
        if mostly_numbers(table[[name]])[0]:
            cure = "Correct it, or see --na and --decimal"
        raise ValueError(
            f"column {own_name(name)!r} has {table[name][row]!r:.40} in row {row + 1}, "
            f"which {problem}. {cure}"
        )
    return numbers.to_numpy().reshape(table.width, table.height).T


def _with_marks(cells: pl.Series, decimal: str | None, separator: str) -> pl.Series:
    comma = decimal == "comma" if decimal else _uses_decimal_comma(cells.drop_nulls(), separator)
    if comma and not decimal:
        say("reading commas as decimal marks; --decimal point says otherwise")
    point, group = (",", ".") if comma else (".", ",")
    cell = pl.first().str
    grouped = cell.contains(_grouped(group, rest=rf"([{point}]\d*)?"))
    ungrouped = pl.when(grouped).then(cell.replace_all(group, "", literal=True))
    respelled = ungrouped.when(~cell.contains(group, literal=True)).then(pl.first())
    as_float = respelled.str.replace(",", ".").cast(pl.Float64, strict=False)
    return cells.to_frame().select(as_float).to_series()


def _grouped(mark: str, rest: str = "") -> str:
    return rf"^[+-]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+{rest}$"


def _uses_decimal_comma(cells: pl.Series, separator: str) -> bool:
    marked = cells.filter(cells.str.contains(_NUMBER) & cells.str.contains("[.,]"))
    unclear = marked.str.contains(r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$")
    clear = marked.filter(~unclear)
    if len(clear):
        first = clear.head(1)
        if first.str.contains(f"{_grouped('.')}|{_grouped(',')}").item():
            return "." in first.item()
        return bool(first.str.contains(r",[^.,]*$").item())
    if len(marked) and (separator == ";" or marked.str.contains(",").any()):
        raise ValueError(
            f"the mark in {marked[0]!r} may be a decimal one or separate thousands. "
            "Pass --decimal point or --decimal comma"
        )
    return False
