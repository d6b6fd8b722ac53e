"""`dedupe` and `match` on tables, when the user has chosen no metric and no threshold."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from howfar.cli import reviews, writing
from howfar.cli.added import EVIDENCE
from howfar.cli.choosing import chosen_metric
from howfar.cli.columns import own_name
from howfar.cli.conversion import texts_of
from howfar.cli.inputs import line_up_columns
from howfar.cli.options import Learning, Measuring, Reading, Running, Threshold
from howfar.cli.sides import Side
from howfar.cli.terminal import say
from howfar.items.frames import distinct_names
from howfar.linking import tables
from howfar.linking.duplicates import Duplicates, duplicates_in
from howfar.linking.evidence import ContradictionError, Tables
from howfar.linking.found import Found, checked_probability
from howfar.linking.links import Links, links_in
from howfar.linking.pairing import Partners
from howfar.runtime.threads import Run


def suits(sides: list[Side], measuring: Measuring, threshold: Threshold, running: Running) -> bool:
    """Whether the inputs are plain tables, and no option asks for a metric."""
    chosen = (
        threshold
        or replace(measuring, fold=False) != Measuring()
        or running.scheduler
        or running.engine != "cpu"
    )
    return not chosen and all(
        side.table.items is None
        and not (side.table.is_sequences or side.has_lists(spelled_too=True))
        for side in sides
    )


def refuse_options(learning: Learning, previous: Path | None = None) -> None:
    given = {"previous": previous, **vars(learning)}
    for name, value in given.items():
        if value is not None and value is not False:
            raise ValueError(
                f"--{name.replace('_', '-')} goes with no metric, threshold, engine or options "
                "for tokens or columns, and with no folder or vectors"
            )


def check_options(
    measuring: Measuring, learning: Learning, output: Path | None, *inputs: Path | None
) -> None:
    """So that a mistake shows before the files are read."""
    if measuring.metric:
        chosen_metric(measuring)
    checked_probability(learning.cut)
    given = [*filter(None, inputs), *(learning.decisions or ())]
    writing.check_output(output, given)
    if learning.review:
        reviews.check_target(learning.review, output, given)


def duplicates(
    side: Side,
    reading: Reading,
    learning: Learning,
    running: Running,
    earlier: np.ndarray | None = None,
) -> Duplicates:
    decided = reviews.decisions_in(learning.decisions, [side], reading)
    with _naming_rows([side]):
        given = _tables([side], reading)
        return duplicates_in(given, learning.cut, decided, earlier, Run(running.workers))


def links(
    sides: list[Side], reading: Reading, learning: Learning, running: Running, partners: Partners
) -> Links:
    decided = reviews.decisions_in(learning.decisions, sides, reading)
    with _naming_rows(sides):
        given = _tables(sides, reading)
        return links_in(given, partners, learning.cut, decided, Run(running.workers))


def _tables(sides: list[Side], reading: Reading) -> Tables:
    line_up_columns(sides, bool(reading.on))
    for side in sides:
        side.note_margins()
    columns = [side.as_compared(side.compared).get_columns() for side in sides]
    names = distinct_names(list(map(own_name, sides[0].compared)))
    if len(columns[0]) != len(columns[-1]):  # the same text, cut in two ways
        columns = [[pl.Series(texts_of(side), dtype=pl.String)] for side in sides]
        names = ["text"]
    keys = [side.keys() for side in sides]
    by = tables.as_by(keys) if keys[0].width else None
    texts = [dict(zip(names, own, strict=True)) for own in columns]
    return Tables(texts, bool(reading.on), tables.blocks_of(sides, by))


@contextmanager
def _naming_rows(sides: list[Side]) -> Iterator[None]:
    try:
        yield
    except ContradictionError as error:
        ends = zip((sides[0], sides[-1]), error.rows, strict=True)
        left, right = (side.labels()[int(row)] for side, row in ends)
        raise ValueError(str(ContradictionError(left, right, error.why))) from None


def evidence_columns(found: Found, left: np.ndarray, right: np.ndarray) -> dict[str, np.ndarray]:
    """For --explain. They are blank where `right` is -1."""
    paired = right >= 0
    columns = {}
    for name, shares in found.shares(left[paired], right[paired]).items():
        columns[EVIDENCE + name] = np.full(len(left), np.nan)
        columns[EVIDENCE + name][paired] = shares.round(3) + 0.0  # no -0.0
    return columns


def finish(found: Found, sides: list[Side], learning: Learning) -> None:
    for line in found.learned():
        say(line)
    if learning.review:
        reviews.write(found.doubtful_pairs(), sides, learning.review)
