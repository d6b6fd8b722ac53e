"""`nearest`."""

import numpy as np

from howfar.cli import scoring, writing
from howfar.cli.inputs import note_on_keys
from howfar.cli.job import Job
from howfar.cli.options import Threshold
from howfar.cli.terminal import say


def run(job: Job, k: int, threshold: Threshold, similarity: bool) -> None:
    queries, items = len(job.sides[0]), len(job.sides[-1])
    similarity |= threshold.min_similarity is not None
    indices, scores = scoring.nearest(job, max(1, min(k, items)), threshold, similarity)
    found = np.nonzero(indices >= 0)
    table = writing.with_added(job.joined(found[0], indices[found]), score=scores[found])
    writing.write_table(
        writing.with_unit(table, "similarity" if similarity else "distance", job.output), job.output
    )
    unit = "similarities" if similarity else "distances"
    summary = f"{job}, {threshold}: {unit} for {queries:,} queries among {items:,} items"
    if alone := np.count_nonzero(indices[:, 0] < 0):
        summary += f"; {alone:,} found none, for a missing value, the threshold or lack of items"
    say(summary + note_on_keys(job.sides))
