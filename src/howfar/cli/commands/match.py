"""`match`."""

from typing import Any

import numpy as np

from howfar.cli import scoring, writing
from howfar.cli.job import Job
from howfar.cli.options import Threshold
from howfar.cli.terminal import say
from howfar.operations.results import Neighbors
from howfar.search.found import ScoredPairs


def run(
    job: Job, threshold: Threshold, one_to_one: bool, all_pairs: bool, keep_unmatched: bool
) -> None:
    best = None
    pairs: ScoredPairs
    if all_pairs:
        pairs = scoring.within(job, threshold)
    elif one_to_one:
        pairs = scoring.one_to_one(job, threshold)
    else:
        best = scoring.nearest(job, 2, threshold, threshold.by_similarity)
        pairs = Neighbors(best.indices[:, :1], best.scores[:, :1]).as_pairs()
    columns: list[Any] = [*pairs, _margins(job, pairs, best, threshold.by_similarity)]
    rows, others = map(len, job.sides)
    unmatched = np.setdiff1d(np.arange(rows), pairs.left)
    if keep_unmatched:
        places = pairs.left.searchsorted(unmatched)
        blanks: Any = unmatched, -1, np.nan, np.nan
        columns = [
            np.insert(column, places, blank) for column, blank in zip(columns, blanks, strict=True)
        ]
    left, right, score, margin = columns
    table = writing.with_added(job.joined(left, right), score=score, margin=margin)
    writing.write_table(writing.with_unit(table, threshold.by_similarity, job.output), job.output)
    fate = (
        "are kept without one"
        if keep_unmatched
        else "are left out, which --keep-unmatched prevents"
    )
    say(
        f"{job}, {threshold}: read {rows:,} and {others:,} rows; "
        f"{rows - len(unmatched):,} left rows "
        f"have a match, in {len(pairs.left):,} pairs"
        + (f"; {len(unmatched):,} {fate}" if len(unmatched) else "")
        + job.note_on_keys()
    )


def _margins(job: Job, pairs: ScoredPairs, best: Neighbors | None, similarity: bool) -> np.ndarray:
    """Each pair's lead over the left row's best other right row, whatever the threshold."""
    shape = len(job.sides[0]), 2
    indices, scores = best or (np.full(shape, -1), np.full(shape, np.nan))
    rows = np.unique(pairs.left[indices[pairs.left, 1] < 0])
    if len(rows):
        indices[rows], scores[rows] = scoring.nearest(job, 2, Threshold(), similarity, rows)
    rivals = scores[pairs.left, (indices[pairs.left, 0] == pairs.right).astype(int)]
    with np.errstate(invalid="ignore"):
        return pairs.scores - rivals if similarity else rivals - pairs.scores
