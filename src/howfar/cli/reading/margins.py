"""Rows at a table's margins that may be no records: units under the header, and totals."""

import re

import numpy as np
import polars as pl

from howfar.cli.reading.numbers import are_numbers

_TOTALS = re.compile(r"((grand )?totals?|sum|[合总總総][計计]) ?[:：]?")
_SAMPLED_ROWS = 20


def ends_in_named_totals(cells: pl.DataFrame) -> bool:
    written = cells.select(pl.col(pl.String))
    last = written.row(-1) if written.height > 2 else ()
    return any(_TOTALS.fullmatch(cell.strip().casefold()) for cell in last if cell)


def ends_in_sums(vectors: np.ndarray) -> bool:
    """Whether every number of the last row is its column's sum, up to the rounding of a report."""
    given = ~np.isnan(vectors[-1])
    sums = np.nansum(vectors[:-1], axis=0)[given]
    return bool(sums.any()) and np.allclose(sums, vectors[-1][given], rtol=1e-3, atol=0)


def starts_with_units(cells: pl.DataFrame) -> bool:
    """Whether the first row has no digit, and is filled only above columns of numbers."""
    top = cells.head(_SAMPLED_ROWS)
    first = top.row(0) if top.height > 2 else ()
    filled = {n: cell for n, cell in enumerate(first) if cell is not None}
    if not filled or any(not isinstance(c, str) or re.search(r"\d", c) for c in filled.values()):
        return False
    below = [row[n] for row in top.rows()[1:] for n in filled if row[n] is not None]
    return bool(below) and are_numbers(below) and not are_numbers(list(filled.values()))
