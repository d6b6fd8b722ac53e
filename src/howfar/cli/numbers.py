"""Turns cells into numbers, whichever way they are written."""

import polars as pl

from howfar.cli.terminal import say

_MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none"]
_NUMBER = r"^[+-]?([\d.,]*\d[\d.,]*(e[+-]?\d+)?|inf(inity)?)$"
# Digits with a leading zero, or too many for a float to tell apart, are text.
_CODE = r"^\s*(0\d+|\d{16,})\s*$"


def _tidy(cells: pl.Expr) -> pl.Expr:
    tidy = (
        cells.str.normalize("NFKC")
        .str.strip_chars()
        .str.to_lowercase()
        .str.replace("−", "-", literal=True)
    )
    return tidy.replace(_MISSING, [None] * len(_MISSING))


def is_text(cells: pl.Expr) -> pl.Expr:
    """Whether a cell is neither a number nor missing."""
    return ~_tidy(cells).str.contains(_NUMBER).fill_null(True)


def mostly_numbers(table: pl.DataFrame) -> list[bool]:
    """For each column."""
    return list(map(_is_numeric, table))


def _is_numeric(column: pl.Series) -> bool:
    if column.dtype != pl.String:
        inner = getattr(column.dtype, "inner", column.dtype)
        return inner.is_numeric() or inner == pl.Boolean
    sample = column.gather_every(len(column) // 1000 + 1).to_frame()
    cells = sample.select(_tidy(pl.all())).to_series().drop_nulls()
    return (
        2 * cells.str.contains(_NUMBER).sum() >= len(cells) and not column.str.contains(_CODE).any()
    )


def parse(table: pl.DataFrame, decimal: str | None, separator: str) -> pl.DataFrame:
    """The cells as floats, with null for missing ones."""
    plain = table.cast(pl.Float64, strict=False)
    if separator == "," and decimal != "comma" and plain.null_count().equals(table.null_count()):
        return plain

    tidy = table.select(_tidy(pl.all()))
    comma = decimal == "comma" if decimal else _uses_decimal_comma(tidy, separator)
    if comma and not decimal:
        say("reading commas as decimal marks; --decimal point says otherwise")
    point, group = (",", ".") if comma else (".", ",")
    cells = pl.all()
    grouped = cells.str.contains(_grouped(group, rest=rf"([{point}]\d*)?"))
    ungrouped = pl.when(grouped).then(cells.str.replace_all(group, "", literal=True))
    respelled = ungrouped.when(~cells.str.contains(group, literal=True)).then(cells)
    numbers = tidy.select(respelled.str.replace(",", ".").cast(pl.Float64, strict=False))
    for name in table.columns:
        failed = (numbers[name].is_null() & tidy[name].is_not_null()).arg_true()
        if len(failed):
            cell, row = table[name][failed[0]], failed[0] + 1
            cure = "Label rows with --id, or choose columns with --on"
            if mostly_numbers(table[[name]])[0]:
                cure = "Correct it, or see --na and --decimal"
            raise ValueError(
                f"column {name!r} has {cell!r:.40} in row {row}, which is not a number. {cure}"
            )
    return numbers


def _grouped(mark: str, rest: str = "") -> str:
    return rf"^[+-]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+{rest}$"


def _uses_decimal_comma(tidy: pl.DataFrame, separator: str) -> bool:
    cells = pl.concat([column.rename("") for column in tidy]).drop_nulls()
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
