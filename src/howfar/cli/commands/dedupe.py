"""`dedupe`."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from howfar.cli import learned, scoring, writing
from howfar.cli.added import added_by_dedupe
from howfar.cli.columns import table_of
from howfar.cli.inputs import note_on_keys
from howfar.cli.job import Job
from howfar.cli.options import Learning, Reading, Running, Threshold
from howfar.cli.previous import with_previous
from howfar.cli.sides import Side
from howfar.cli.terminal import say
from howfar.items.cells import as_text
from howfar.linking.merging import commonest_rows, members_of, originals_of


def by_metric(job: Job, threshold: Threshold, chain: bool, drop: bool, merge: bool) -> None:
    (side,) = job.sides
    labels = side.labels() if drop else side.distinct_labels()
    groups = scoring.groups(job, threshold, "single" if chain else "leader")
    originals = originals_of(groups)
    copies = np.flatnonzero(originals >= 0)
    if drop:
        table = side.cells[np.flatnonzero(originals < 0)]
    elif merge:
        table = _merged(side, side.cells, labels, groups)
    else:
        scores = np.full(len(side), np.nan)
        if len(copies):
            scores[copies] = scoring.paired(job, copies, originals[copies], threshold.by_similarity)
        duplicate_of = _labels_of(side, labels, originals)
        table = writing.with_added(
            side.cells, group=groups, duplicate_of=duplicate_of, score=scores
        )
    writing.write_table(table, job.output)
    say(f"{job}, {threshold}: {_summary(groups, drop)}{note_on_keys(job.sides)}")


def by_learning(
    side: Side,
    reading: Reading,
    learning: Learning,
    running: Running,
    previous: Path | None,
    merge: bool,
    output: Path | None,
) -> None:
    earlier: np.ndarray | None = None
    rows = np.arange(len(side))
    if previous:
        earlier, rows = with_previous(side, previous, reading)
    cells, labels = side.cells, side.distinct_labels()
    if previous:
        cells = cells[rows]
        if not side.is_numbered:  # numbers count the rows of the output
            labels = labels[rows]
    found = learned.duplicates(side, reading, learning, running, earlier)
    groups = found.groups[rows]
    if merge:
        table = _merged(side, cells, labels, groups)
    else:
        originals = originals_of(groups)
        added: dict[str, Any] = {
            "group": groups,
            "duplicate_of": _labels_of(side, labels, originals),
            "score": np.where(originals < 0, np.nan, found.probabilities[rows].round(4)),
        }
        if learning.explain:
            partners = np.where(originals < 0, -1, rows[originals])
            added |= learned.evidence_columns(found, rows, partners)
        table = writing.with_added(cells, **added)
    writing.write_table(table, output)
    say(f"probability from {learning.cut:g}: {_summary(groups)}{note_on_keys([side])}")
    if earlier is not None:
        new = earlier[rows] < 0
        joined = np.count_nonzero(np.isin(groups[new], earlier))
        say(f"{(~new).sum():,} rows keep their groups; {joined:,} of {new.sum():,} new ones join")
    learned.finish(found, [side], learning)


def _labels_of(side: Side, labels: pl.Series, originals: np.ndarray) -> pl.Series:
    chosen = labels.gather(pl.Series(originals).replace(-1, None))
    if chosen.count() < np.count_nonzero(originals >= 0):
        raise ValueError(
            f"{side.path}: a row that has duplicates has a blank {labels.name!r}. "
            "Fill it in, or leave --id out to number the rows"
        )
    return chosen


def _merged(side: Side, cells: pl.DataFrame, labels: pl.Series, groups: np.ndarray) -> pl.DataFrame:
    cells = cells.drop(added_by_dedupe(cells.columns))
    unlabelled = [name for name in cells.columns if name != side.label_column]
    if len(unlabelled) == len(side.compared) == 1:
        return _canonical_forms(cells[side.compared[0]], groups)
    numbers, firsts = np.unique(groups, return_index=True)

    def merged(column: pl.Series) -> pl.Series:
        is_label = column.name == side.label_column
        return column[firsts if is_label else commonest_rows(as_text(column), groups)]

    members = members_of(as_text(labels).fill_null(""), groups).list.join(";")
    return writing.with_added(table_of(map(merged, cells)), group=numbers, members=members)


def _canonical_forms(column: pl.Series, groups: np.ndarray) -> pl.DataFrame:
    """A row for each spelling in each group."""
    spellings = pl.DataFrame({"group": groups, "spelling": column}).with_row_index()
    counted = spellings.group_by("group", "spelling", maintain_order=True).agg(
        pl.first("index"), pl.len()
    )
    rows = counted["index"].to_numpy()
    places = np.unique(groups, return_inverse=True)[1]
    canonical = column[commonest_rows(as_text(column), groups)[places[rows]]]
    return writing.with_added(
        column[rows].to_frame(), canonical=canonical, group=groups[rows], rows=counted["len"]
    )


def _summary(groups: np.ndarray, dropped: bool = False) -> str:
    sizes = np.unique(groups, return_counts=True)[1]
    return (
        f"read {len(groups):,} rows; "
        f"{len(groups) - len(sizes):,} {'dropped as' if dropped else 'are'} duplicates, "
        f"in {np.count_nonzero(sizes > 1):,} groups; the largest group has {sizes.max(initial=0):,}"
    )
