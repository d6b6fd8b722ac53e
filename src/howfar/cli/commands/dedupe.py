"""`dedupe`."""

import numpy as np
import polars as pl

from howfar.cli import scoring, writing
from howfar.cli.job import Job
from howfar.cli.options import Threshold
from howfar.cli.terminal import say


def run(job: Job, threshold: Threshold, chain: bool, drop: bool) -> None:
    (side,) = job.sides
    labels = side.labels() if drop else side.distinct_labels()
    found = scoring.groups(job, threshold, "single" if chain else "leader")
    _, firsts, sizes = np.unique(found, return_index=True, return_counts=True)
    heads = firsts[found]
    copies = np.flatnonzero(heads != np.arange(len(side)))
    if drop:
        table = side.cells[firsts]
    else:
        scores, originals = np.full(len(side), np.nan), np.full(len(side), -1)
        originals[copies] = heads[copies]
        if len(copies):
            scores[copies] = scoring.paired(job, copies, heads[copies], threshold.by_similarity)
        duplicate_of = labels.gather(pl.Series(originals).replace(-1, None))
        if duplicate_of.count() < len(copies):
            raise ValueError(
                f"{side.path}: a row that has duplicates has a blank {labels.name!r}. "
                "Fill it in, or leave --id out to number the rows"
            )
        table = writing.with_added(side.cells, group=found, duplicate_of=duplicate_of, score=scores)
    writing.write_table(table, job.output)
    say(
        f"{job}, {threshold}: read {len(side):,} rows; "
        f"{len(copies):,} {'dropped as' if drop else 'are'} duplicates, "
        f"in {np.count_nonzero(sizes > 1):,} groups; "
        f"the largest group has {sizes.max(initial=0):,}{job.note_on_keys()}"
    )
