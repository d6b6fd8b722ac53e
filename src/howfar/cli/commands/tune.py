"""`tune`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from howfar import plots
from howfar.cli import scoring, writing
from howfar.cli.choosing import chosen_metric
from howfar.cli.job import Job
from howfar.cli.options import Measuring, Reading, Running, Threshold
from howfar.cli.terminal import say
from howfar.cli.truth import Truth
from howfar.measures.base import Metric
from howfar.search.assignment import heaviest_matching
from howfar.search.found import ScoredPairs
from howfar.search.loops.groups import follow

_THRESHOLDS = [0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95]
_NEIGHBOURS = 10
_RIVALS = {
    "tfidf_cosine": [
        Measuring("jaccard", tokens="ngrams:3", clean=True),
        Measuring("token_sort", clean=True),
        Measuring("levenshtein", clean=True),
        Measuring("jaro_winkler", clean=True),
    ],
    "euclidean": [Measuring("manhattan"), Measuring("seuclidean"), Measuring("cosine")],
}


def run(
    paths: list[Path | None],
    reading: Reading,
    measuring: Measuring,
    by: list[str] | None,
    answers: str | None,
    one_to_one: bool,
    plot: Path | None,
    running: Running,
    output: Path | None,
) -> None:
    inputs = [Path(path) for path in (*paths, answers) if path]
    writing.check_output(output, inputs)
    writing.check_picture(plot, inputs)
    if one_to_one and paths[1] is None:
        raise ValueError("--one-to-one needs two files")
    job = Job.read(paths, reading, measuring, output, running, by=by, mixed=True)
    truth = Truth.read(answers, job.sides, reading) if answers else None
    if truth and truth.column in job.sides[0].compared:
        raise ValueError(f"{truth.column!r} holds the answers. Choose the other columns with --on")
    trials = {
        options: _neighbours(job, metric, one_to_one)
        for options, metric in _metrics(job, measuring)
    }
    rows: list[dict[str, Any]] = [
        {"metric": options, "min_similarity": threshold}
        | _outcome(job, pairs, threshold, one_to_one, truth)
        for options, pairs in trials.items()
        for threshold in _thresholds(job, pairs)
    ]
    best = max(rows, key=lambda row: row.get("f1", 0))
    if plot:
        pairs = trials[best["metric"]]
        tops = np.unique(pairs.left, return_index=True)[1]
        right = truth.holds(pairs.left[tops], pairs.right[tops]) if truth else None
        marked = best["min_similarity"] if truth else None
        writing.write_picture(
            plots.plot_scores(
                pairs.scores[tops], right, marked, f"Each row's best similarity: {best['metric']}"
            ),
            plot,
        )
    writing.write_table(pl.DataFrame(rows, infer_schema_length=None), output)
    summary = f"read {' and '.join(f'{len(side):,}' for side in job.sides)} rows; "
    if truth:
        say(
            f"{summary}the best F1 is {best['f1']:.3f}, "
            f"with -m {best['metric']} --min-similarity {best['min_similarity']}"
        )
    else:
        say(f"{summary}each sample is the weakest pair that passes, so go up until they look right")


def _metrics(job: Job, given: Measuring) -> Iterator[tuple[str, Metric]]:
    """Each with the options that choose it."""
    rivals = _RIVALS.get(job.metric.name, []) if given == Measuring() else []
    for how in (replace(given, metric=job.metric.name), *rivals):
        options: list[Any] = [
            how.metric,
            how.tokens and f"--tokens {how.tokens}",
            how.clean and "--clean",
            how.clean is False and "--no-clean",
        ]
        yield (
            " ".join([*filter(None, options), *(f"--param {each}" for each in how.param or [])]),
            chosen_metric(how),
        )


def _neighbours(job: Job, metric: Metric, one_to_one: bool) -> ScoredPairs:
    """Each row's best few, best first, from which every threshold's outcome follows."""
    k = 1 if job.sides[1:] and not one_to_one else _NEIGHBOURS
    trial = job if metric == job.metric else replace(job, metric=metric, chose=None)
    return scoring.nearest(trial, k, Threshold(), similarity=True).as_pairs()


def _thresholds(job: Job, pairs: ScoredPairs) -> list[float]:
    """The similarities of vectors have no usual range."""
    if not (isinstance(job.items[0], np.ndarray) and len(pairs.scores)):
        return _THRESHOLDS
    return sorted(
        {
            float(f"{value:.4g}")
            for value in np.quantile(pairs.scores, [0, 0.25, 0.5, 0.75, 0.9, 0.95, 0.98, 0.99])
        }
    )


def _outcome(
    job: Job, pairs: ScoredPairs, threshold: float, one_to_one: bool, truth: Truth | None
) -> dict[str, Any]:
    pairs = ScoredPairs(*(column[pairs.scores >= threshold] for column in pairs))
    if one_to_one:
        order = np.lexsort((pairs.right, pairs.left))
        pairs = ScoredPairs(*(column[order] for column in pairs))
        pairs = heaviest_matching(pairs, pairs.scores, (len(job.sides[0]), len(job.sides[1])))
    outcome: dict[str, Any] = {"rows_matched": len(np.unique(pairs.left))}
    if truth is None:
        weakest = pairs.scores.argmin() if len(pairs.scores) else None
        return outcome | {
            f"{name}_sample": None if weakest is None else _shown(job, side, int(places[weakest]))
            for name, side, places in (("left", 0, pairs.left), ("right", -1, pairs.right))
        }
    if job.sides[1:]:
        found, right = len(pairs.left), int(truth.holds(pairs.left, pairs.right).sum())
    else:
        groups = np.arange(len(job.sides[0]))
        earlier, later = np.unique(np.sort(pairs[:2], axis=0), axis=1).copy()
        follow(groups, earlier, later, True)
        found, right = truth.pairs_in(groups)
    return outcome | {
        "precision": right / found if found else None,
        "recall": right / truth.size,
        "f1": 2 * right / (found + truth.size),
    }


def _shown(job: Job, side: int, row: int) -> str:
    item = job.items[side][row]
    return item if isinstance(item, str) else str(job.sides[side].labels()[row])
