"""From the cells of a text file or a sheet to a table with names."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from howfar.cli.columns import flags_of, numbered_repeats
from howfar.cli.options import Source
from howfar.cli.reading import layout
from howfar.cli.terminal import say


def start_of(rows: Sequence[layout.Row], source: Source) -> int:
    """Rows that the user has skipped are gone already, and no more are guessed then."""
    guessed = source.skip_rows is None and source.header is not False
    start = layout.table_start(rows, source.wanted, source.header) if guessed else 0
    return next((n for n in range(start, len(rows)) if layout.filled(rows[n])), start)


def note_titles(path: Path, rows: Sequence[layout.Row]) -> None:
    if titles := [" ".join(layout.filled(row)) for row in rows if layout.filled(row)]:
        say(f"{path}: skipped {len(titles)} line(s) above the table, from {titles[0]!r:.60}")


def is_headed(top: Sequence[layout.Row], source: Source, declared_table: bool = True) -> bool:
    if source.header is not None:
        return source.header
    return bool(source.wanted) or layout.has_header(top, declared_table)


def named(path: Path, body: pl.DataFrame, header: layout.Row | None) -> pl.DataFrame:
    """Without its empty rows, and without the empty columns that have no name."""
    names = [name.strip() for name in header or ()]
    names += [""] * (body.width - len(names))
    columns = body.get_columns()
    unnamed = [n for n, name in enumerate(names) if not name]
    empty = set(compress(unnamed, ~_filled(body[:, unnamed]).any(axis=0))) if unnamed else set()
    kept = [n for n in range(body.width) if n not in empty]
    if not kept:
        return pl.DataFrame()
    # pandas and R leave the column of row labels without a name.
    labels = kept[0] if header is not None else None
    defaults = {n: "" if n == labels else f"column {n + 1}" for n in kept}
    names = numbered_repeats([names[n] or defaults[n] for n in kept])
    table = pl.DataFrame({name: columns[n] for name, n in zip(names, kept, strict=True)})

    # The first column settles most rows, and spares a pass over all cells.
    rows = _filled(body[:, kept[:1]])[:, 0]
    if not rows.all():
        rows[~rows] = _filled(body.filter(pl.Series(~rows))).any(axis=1)
    if rows.all():
        return table
    say(f"{path}: skipped {np.count_nonzero(~rows):,} empty row(s)")
    return table.filter(pl.Series(rows))


def _filled(cells: pl.DataFrame) -> Any:
    return flags_of(cells, lambda text: text.str.strip_chars() != "")
