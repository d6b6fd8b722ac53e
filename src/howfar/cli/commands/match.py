"""`match`."""

from pathlib import Path
from typing import Any

import numpy as np

from howfar.cli import learned, scoring, writing
from howfar.cli.inputs import note_on_keys, side_by_side
from howfar.cli.job import Job
from howfar.cli.options import Learning, Reading, Running, Threshold
from howfar.cli.sides import Side
from howfar.cli.terminal import say
from howfar.linking.pairing import Partners
from howfar.operations.results import Neighbors
from howfar.search.found import ScoredPairs


def by_metric(job: Job, threshold: Threshold, partners: Partners, keep_unmatched: bool) -> None:
    similarity = threshold.by_similarity
    best = None
    pairs: ScoredPairs
    if partners == "all_pairs":
        pairs = scoring.within(job, threshold)
    elif partners == "one_to_one":
        pairs = scoring.one_to_one(job, threshold)
    else:
        best = scoring.nearest(job, 2, threshold, similarity)
        pairs = Neighbors(best.indices[:, :1], best.scores[:, :1]).as_pairs()
    margins = _margins(job, pairs, best, similarity)
    left, right, score, margin = _rows(job.sides, pairs, margins, keep_unmatched)
    table = writing.with_added(job.joined(left, right), score=score, margin=margin)
    unit = "similarity" if similarity else "distance"
    writing.write_table(writing.with_unit(table, unit, job.output), job.output)
    say(f"{job}, {threshold}: {_summary(job.sides, pairs, keep_unmatched)}")


def by_learning(
    sides: list[Side],
    reading: Reading,
    learning: Learning,
    running: Running,
    partners: Partners,
    keep_unmatched: bool,
    output: Path | None,
) -> None:
    found = learned.links(sides, reading, learning, running, partners)
    left, right, score, margin = _rows(sides, found.pairs, found.margins(), keep_unmatched)
    added = {"score": score.round(4), "margin": margin.round(4) + 0.0}  # no -0.0
    if learning.explain:
        added |= learned.evidence_columns(found, left, right)
    as_numbers = bool(output and output.suffix.lower() == ".npy")
    table = writing.with_added(side_by_side(sides, left, right, as_numbers), **added)
    writing.write_table(writing.with_unit(table, "probability", output), output)
    say(f"probability from {learning.cut:g}: {_summary(sides, found.pairs, keep_unmatched)}")
    learned.finish(found, sides, learning)


def _rows(
    sides: list[Side], pairs: ScoredPairs, margins: np.ndarray, keep_unmatched: bool
) -> list[Any]:
    """The output's left rows, right rows, scores and margins."""
    if not keep_unmatched:
        return [*pairs, margins]
    unmatched = np.setdiff1d(np.arange(len(sides[0])), pairs.left)
    places = pairs.left.searchsorted(unmatched)
    blanks: Any = unmatched, -1, np.nan, np.nan
    return [
        np.insert(column, places, blank)
        for column, blank in zip([*pairs, margins], blanks, strict=True)
    ]


def _summary(sides: list[Side], pairs: ScoredPairs, keep_unmatched: bool) -> str:
    rows, others = map(len, sides)
    matched = len(np.unique(pairs.left))
    summary = (
        f"read {rows:,} and {others:,} rows; "
        f"{matched:,} left rows have a match, in {len(pairs.left):,} pairs"
    )
    if matched < rows:
        fate = "kept without one" if keep_unmatched else "left out, which --keep-unmatched prevents"
        summary += f"; {rows - matched:,} are {fate}"
    return summary + note_on_keys(sides)


def _margins(job: Job, pairs: ScoredPairs, best: Neighbors | None, similarity: bool) -> np.ndarray:
    """Each pair's lead over the left row's best other right row, whatever the threshold."""
    shape = len(job.sides[0]), 2
    if best is None:
        best = Neighbors(np.full(shape, -1), np.full(shape, np.nan))
    indices, scores = best
    rows = np.unique(pairs.left[indices[pairs.left, 1] < 0])
    if len(rows):
        indices[rows], scores[rows] = scoring.nearest(job, 2, Threshold(), similarity, rows)
    is_best = indices[pairs.left, 0] == pairs.right
    runners_up = np.where(is_best, scores[pairs.left, 1], scores[pairs.left, 0])
    with np.errstate(invalid="ignore"):
        return pairs.scores - runners_up if similarity else runners_up - pairs.scores
