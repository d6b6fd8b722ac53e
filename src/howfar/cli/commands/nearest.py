"""`nearest`."""

from dataclasses import asdict

import numpy as np

from howfar.cli import writing
from howfar.cli.job import Job
from howfar.cli.options import Threshold
from howfar.cli.terminal import say
from howfar.operations.neighbors import nearest


def run(job: Job, k: int, threshold: Threshold, similarity: bool) -> None:
    queries, items = len(job.sides[0]), len(job.sides[-1])
    indices, scores = nearest(
        job.pair[0],
        job.pair[1],
        job.metric,
        k=max(1, min(k, items)),
        similarity=similarity,
        by=job.by,
        **job.running,
        **asdict(threshold),
    )
    found = np.nonzero(indices >= 0)
    writing.write_table(
        writing.with_added(job.joined(found[0], indices[found]), score=scores[found]), job.output
    )
    unit = "similarities" if similarity or threshold.min_similarity is not None else "distances"
    summary = f"{job}, {threshold}: {unit} for {queries:,} queries among {items:,} items"
    if alone := np.count_nonzero(indices[:, 0] < 0):
        summary += f"; {alone:,} found none, for a missing value, the threshold or lack of items"
    say(summary)
