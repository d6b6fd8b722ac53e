"""`match`."""

from dataclasses import asdict
from typing import Any

import numpy as np

from howfar.cli import writing
from howfar.cli.job import Job
from howfar.cli.options import Threshold
from howfar.cli.sides import take
from howfar.cli.terminal import say
from howfar.operations.joins import within
from howfar.operations.matching import match
from howfar.operations.neighbors import nearest
from howfar.operations.results import Neighbors, Pairs


def run(
    job: Job, threshold: Threshold, one_to_one: bool, all_pairs: bool, keep_unmatched: bool
) -> None:
    options = {"by": job.by, **job.running, **asdict(threshold)}
    best = None
    if all_pairs:
        pairs = within(*job.pair, job.metric, **options)
    elif one_to_one:
        pairs = match(*job.pair, job.metric, one_to_one=True, **options)
    else:
        best = nearest(*job.pair, job.metric, k=2, **options)
        pairs = Neighbors(best.indices[:, :1], best.scores[:, :1]).as_pairs()
    columns: list[Any] = [*pairs, _margins(job, pairs, best, threshold.max_distance is None)]
    rows, others = map(len, job.sides)
    unmatched = np.setdiff1d(np.arange(rows), pairs.left)
    if keep_unmatched:
        places = pairs.left.searchsorted(unmatched)
        blanks: Any = unmatched, -1, np.nan, np.nan
        columns = [
            np.insert(column, places, blank) for column, blank in zip(columns, blanks, strict=True)
        ]
    left, right, score, margin = columns
    writing.write_table(
        writing.with_added(job.joined(left, right), score=score, margin=margin), job.output
    )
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
    )


def _margins(job: Job, pairs: Pairs, best: Neighbors | None, similarity: bool) -> np.ndarray:
    """Each pair's lead over the left row's best other right row, whatever the threshold."""
    shape = len(job.sides[0]), 2
    indices, scores = best or (np.full(shape, -1), np.full(shape, np.nan))
    rows = np.unique(pairs.left[indices[pairs.left, 1] < 0])
    if len(rows):
        options: dict[str, Any] = {
            "by": job.by and (job.by[0][rows], job.by[1]),
            "similarity": similarity,
        }
        indices[rows], scores[rows] = nearest(
            take(job.items[0], rows), job.items[1], job.metric, k=2, **options, **job.running
        )
    rivals = scores[pairs.left, (indices[pairs.left, 0] == pairs.right).astype(int)]
    with np.errstate(invalid="ignore"):
        return pairs.scores - rivals if similarity else rivals - pairs.scores
