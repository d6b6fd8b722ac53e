"""The file of doubtful pairs, in which a person writes yes or no."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

from howfar.cli import writing
from howfar.cli.inputs import side_by_side
from howfar.cli.options import Reading, Source
from howfar.cli.reading.files import about
from howfar.cli.reading.formats import read_table
from howfar.cli.reading.table import Table
from howfar.cli.sides import Side
from howfar.cli.terminal import say
from howfar.items.cells import as_text
from howfar.search.found import ScoredPairs

_ANSWERS = {"yes": True, "y": True, "true": True, "1": True}
_ANSWERS |= {"no": False, "n": False, "false": False, "0": False}


def check_target(path: Path, output: Path | None, inputs: list[Path]) -> None:
    writing.check_output(path, inputs, [name for name in writing.TABLES if name != ".npy"])
    if output and output.resolve() == path.resolve():
        raise ValueError(f"{path} is the output too. Choose another name for --review")
    answered = False
    with suppress(OSError, ValueError):  # then it is no review
        answered = _answers(_read(path, None)).count() > 0
    if answered:
        raise ValueError(
            f"{path} has answers, which would be lost. Choose another name for --review"
        )


def write(pairs: ScoredPairs, sides: list[Side], path: Path) -> None:
    table = side_by_side(sides, pairs.left, pairs.right)
    for name, side, rows in ("right", sides[-1], pairs.right), ("left", sides[0], pairs.left):
        labels = side.distinct_labels()
        if f"{name}_{labels.name}" not in table.columns:
            table.insert_column(0, labels[rows].rename(f"{name}_{labels.name}"))
    blanks = pl.repeat(None, len(table), dtype=pl.String, eager=True)
    writing.write_table(writing.with_added(table, score=pairs.scores.round(4), same=blanks), path)
    say(f"{path}: {len(table):,} doubtful pair(s). Put yes or no in `same`, for --decisions")


def decisions_in(
    paths: list[Path] | None, sides: list[Side], reading: Reading
) -> list[tuple[int, int, bool]]:
    decisions: list[tuple[int, int, bool]] = []
    for path in paths or ():
        with about(path):
            table = _read(path, reading.source(0, len(sides)).encoding)
            answers = _answers(table)
            given = answers.is_not_null()
            for answer in answers.filter(~answers.is_in(list(_ANSWERS))):
                raise ValueError(f"`same` takes yes, no or a blank, not {answer!r:.40}")
            left = _rows(table, "left", sides[0], given)
            right = _rows(table, "right", sides[-1], given)
            same = [_ANSWERS[answer] for answer in answers.filter(given)]
            decisions += zip(left, right, same, strict=True)
    return decisions


def _read(path: Path, encoding: str | None) -> Table:
    try:
        return read_table(path, Source(header=True, wanted=frozenset({"same"})))
    except ValueError:  # it was written as UTF-8, but may have been saved as the input was
        return read_table(path, Source(encoding, header=True, wanted=frozenset({"same"})))


def _answers(table: Table) -> pl.Series:
    return as_text(table.cells[table.find("same")]).str.to_lowercase()


def _rows(table: Table, name: str, side: Side, given: pl.Series) -> list[int]:
    labels = side.distinct_labels()
    if not side.is_labelled and f"{name}_index" not in table.cells.columns:
        raise ValueError(
            f"it has no column {name}_index. Pass the --id that the review was made with"
        )
    listed = as_text(table.cells[table.find(f"{name}_{labels.name}")]).filter(given)
    rows = (
        as_text(labels)
        .to_frame("label")
        .with_row_index()
        .filter(pl.col("label").is_in(listed.implode()))
    )
    known = dict(zip(rows["label"], rows["index"], strict=True))
    for label in listed:
        if label not in known:
            raise ValueError(f"{side.path} has no row with the {labels.name} {label or ''!r:.60}")
    found = [known[label] for label in listed]
    if side.is_numbered:
        _require_unmoved(table.cells.filter(given), name, side, found)
    return found


def _require_unmoved(review: pl.DataFrame, name: str, side: Side, rows: list[int]) -> None:
    """A spreadsheet may respell some cells, but not most."""
    votes = np.zeros(len(rows), int)
    for column in side.compared:
        if f"{name}_{column}" in review.columns:
            shown = as_text(review[f"{name}_{column}"])
            own = as_text(side.cells[column].gather(rows))
            votes += np.where(shown.eq_missing(own).to_numpy(), 1, -1)
    for n in np.flatnonzero(votes < 0):
        raise ValueError(
            f"it shows another row than number {rows[n]} of {side.path}. "
            "If the rows may move, make the review with --id"
        )
