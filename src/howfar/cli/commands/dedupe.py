"""`dedupe`."""

from dataclasses import asdict

import numpy as np
import polars as pl

from howfar.cli import writing
from howfar.cli.job import Job
from howfar.cli.options import Threshold
from howfar.cli.sides import take
from howfar.cli.terminal import say
from howfar.operations.grouping import groups
from howfar.operations.pairs import paired


def run(job: Job, threshold: Threshold, chain: bool, drop: bool) -> None:
    (side,), (items,) = job.sides, job.items
    found = groups(
        items,
        job.metric,
        linkage="single" if chain else "leader",
        by=job.by,
        **job.running,
        **asdict(threshold),
    )
    _, firsts, sizes = np.unique(found, return_index=True, return_counts=True)
    heads = firsts[found]
    copies = np.flatnonzero(heads != np.arange(len(side)))
    if drop:
        table = side.cells[firsts]
    else:
        scores, originals = np.full(len(side), np.nan), np.full(len(side), -1)
        originals[copies] = heads[copies]
        if len(copies):
            sides = take(items, copies), take(items, heads[copies])
            by_similarity = threshold.max_distance is None
            scores[copies] = paired(
                *sides,
                job.metric.fit(items),
                similarity=by_similarity,
                workers=job.running["workers"],
            )
        duplicate_of = side.labels().gather(pl.Series(originals).replace(-1, None))
        table = writing.with_added(side.cells, group=found, duplicate_of=duplicate_of, score=scores)
    writing.write_table(table, job.output)
    say(
        f"{job}, {threshold}: read {len(side):,} rows; "
        f"{len(copies):,} {'dropped as' if drop else 'are'} duplicates, "
        f"in {np.count_nonzero(sizes > 1):,} groups; "
        f"the largest group has {sizes.max(initial=0):,}"
    )
