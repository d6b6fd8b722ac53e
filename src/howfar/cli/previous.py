"""An earlier output of `dedupe`, whose rows keep their group numbers."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from howfar.cli.added import added_by_dedupe
from howfar.cli.columns import own_name
from howfar.cli.options import Reading
from howfar.cli.sides import Side
from howfar.items.cells import as_text, whole_text


class Earlier(NamedTuple):
    groups: np.ndarray
    """For each of the side's rows, or -1 for a new one."""
    written: np.ndarray
    """The rows of the output, in order."""


def with_previous(side: Side, path: Path, reading: Reading) -> Earlier:
    """Adds to the side the earlier rows that it lacks, since new rows may join their groups.

    They are written before the side's own.
    """
    plain = Reading(label=reading.label, na=reading.na, na_words=reading.na_words, header=True)
    old = Side(path, plain)
    groups = _groups_of(old)
    cells = side.cells
    names = cells.drop(added_by_dedupe(cells.columns)).columns
    if lacking := [own_name(name) for name in names if name not in old.cells.columns]:
        raise ValueError(
            f"{path} lacks the column {lacking[0]!r}, so it is no output for this table"
        )

    own_keys, old_keys = (_keys(each, names, bool(reading.label)) for each in (side, old))
    found = own_keys.join(
        old_keys.with_row_index(), own_keys.columns, "left", nulls_equal=True, maintain_order="left"
    )
    places = found["index"].cast(pl.Int64).fill_null(-1).to_numpy(writable=True)
    repeats_most = 2 * np.count_nonzero(places >= 0) >= len(old)
    if not (repeats_most or reading.label):
        places[:] = -1  # an addition that equals an earlier row is still another row
    absent = np.setdiff1d(np.arange(len(old)), places)
    for name in set(old.cells.columns).difference(names, added_by_dedupe(old.cells.columns)):
        if old.cells[name][absent].count():
            raise ValueError(f"{side.path} lacks the column {own_name(name)!r}, which {path} has")
    if reading.label:
        _require_same_rows(side, old, places)

    side.cells = pl.DataFrame(
        {name: _followed_by(cells[name], old.cells[name][absent]) for name in names}
    )
    own = np.arange(len(cells))
    added = len(cells) + np.arange(len(absent))
    earlier = np.append(np.append(groups, -1)[places], groups[absent])
    return Earlier(earlier, np.append(added, own))


def _require_same_rows(side: Side, old: Side, places: np.ndarray) -> None:
    """A row may have been edited, but one that keeps no cell is another under the same id."""
    rows = np.flatnonzero(places >= 0)
    keeps_a_cell = np.zeros(len(rows), bool)
    for name in side.compared:
        now, before = as_text(side.cells[name][rows]), as_text(old.cells[name][places[rows]])
        keeps_a_cell |= now.eq_missing(before).to_numpy()
    for row in rows[~keeps_a_cell]:
        raise ValueError(
            f"the --id {side.labels()[int(row)]!r:.60} is quite another row in {old.path}. "
            "Give new rows new ids, or leave --id out"
        )


def _groups_of(old: Side) -> np.ndarray:
    names = [name for name in added_by_dedupe(old.cells.columns) if name.rstrip("_") == "group"]
    if not names:
        raise ValueError(
            f"{old.path} lacks the column group or duplicate_of. "
            "--previous takes an output of dedupe without --merge or --drop"
        )
    groups = as_text(old.cells[names[-1]]).cast(pl.Int64, strict=False).fill_null(-1).to_numpy()
    for row in np.flatnonzero(groups < 0):
        raise ValueError(f"{old.path}: row {row + 1:,} has no whole number in {names[-1]!r}")
    return groups


def _keys(side: Side, names: list[str], by_label: bool) -> pl.DataFrame:
    """What tells a row again: its --id, or its cells and how many equal rows come before it."""
    if by_label:
        keys = as_text(side.distinct_labels()).to_frame("label")
    else:
        keys = pl.DataFrame({str(n): as_text(side.cells[name]) for n, name in enumerate(names)})
    return keys.with_columns(turn=pl.int_range(pl.len()).over(keys.columns))


def _followed_by(cells: pl.Series, more: pl.Series) -> pl.Series:
    """As text, if the two files' types differ."""
    if not len(more):
        return cells
    if cells.dtype == more.dtype:
        return pl.concat([cells, more])
    return pl.concat([whole_text(cells), whole_text(more)])
