"""`tune`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from howfar.cli import learned, scoring, writing
from howfar.cli.choosing import chosen_metric
from howfar.cli.inputs import read_sides
from howfar.cli.job import Job
from howfar.cli.options import Learning, Measuring, Reading, Running, Threshold
from howfar.cli.sides import Side
from howfar.cli.terminal import say
from howfar.cli.truth import Truth
from howfar.linking.links import partners_for
from howfar.linking.merging import originals_of
from howfar.linking.valley import first_valley
from howfar.plots.scores import plot_scores
from howfar.search.found import ScoredPairs

_PROBABILITIES = [0.1, 0.3, 0.5, 0.7, 0.9]
_USUAL_PROBABILITY = Learning().cut
_THRESHOLDS = [0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95]
_LEARNED = "learned"
_ALTERNATIVES = {
    "tfidf_cosine": [
        Measuring("jaccard", tokens="ngrams:3", clean=True),
        Measuring("token_sort", clean=True),
        Measuring("levenshtein", clean=True),
        Measuring("jaro_winkler", clean=True),
    ],
    "euclidean": [Measuring("manhattan"), Measuring("seuclidean"), Measuring("cosine")],
}


class Trial(NamedTuple):
    """What `dedupe` or `match` gives with some options."""

    metric: str
    threshold: float
    pairs: ScoredPairs
    """The matches, or each duplicate with the first row of its group."""
    groups: np.ndarray | None = None

    @property
    def options(self) -> str:
        if self.metric != _LEARNED:
            return f"-m {self.metric} --min-similarity {self.threshold}".removeprefix("-m record ")
        if self.threshold == _USUAL_PROBABILITY:
            return "no metric and no threshold"
        return f"no metric and --min-probability {self.threshold}"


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
    sides = read_sides(paths, reading, output, by)
    job = Job.of(sides, reading, measuring, output, running, duplicates=len(sides) == 1)
    truth = Truth.read(answers, sides, reading) if answers else None
    if truth and truth.column in sides[0].compared:
        raise ValueError(f"{truth.column!r} holds the answers. Choose the other columns with --on")

    trials: list[Trial] = []
    tops = {}
    if learned.suits(sides, measuring, Threshold(), running):
        trials += _by_learning(sides, reading, running, one_to_one)
        tops[_LEARNED] = trials[0].pairs
    for options, own in _jobs(job, measuring):
        tops[options] = scoring.nearest(own, 1, Threshold(), similarity=True).as_pairs()
        trials += _by_metric(own, options, tops[options], one_to_one)
    rows = [_row(trial, job, truth) for trial in trials]
    summary = f"read {' and '.join(f'{len(side):,}' for side in sides)} rows; "
    if truth:
        place = int(np.argmax([row["f1"] for row in rows]))
        best, f1 = trials[place], rows[place]["f1"]
        summary += f"the best F1 is {f1:.3f}, with {best.options}"
    else:
        best = _likeliest(trials, tops[trials[0].metric].scores)
        summary += f"start with {best.options}. Each sample is the weakest pair that passes"
    if plot:
        left, right, scores = tops[best.metric]
        title = f"Each row's best score: {best.metric}"
        are_true = truth.holds(left, right) if truth else None
        writing.write_picture(plot_scores(scores, are_true, best.threshold, title), plot)
    writing.write_table(pl.DataFrame(rows, infer_schema_length=None), output)
    say(summary)


def _jobs(job: Job, given: Measuring) -> Iterator[tuple[str, Job]]:
    """One for each metric, with the options that choose it."""
    if given.is_by_column:
        yield job.metric.name, job
        return
    alternatives = _ALTERNATIVES.get(job.metric.name, []) if given == Measuring() else []
    for how in (replace(given, metric=job.metric.name), *alternatives):
        metric = chosen_metric(how)
        own = job if metric == job.metric else replace(job, metric=metric, chose=None)
        yield _spelled(how), own


def _spelled(how: Measuring) -> str:
    """What would follow -m on a command line."""
    options = [str(how.metric)]
    if how.tokens:
        options.append(f"--tokens {how.tokens}")
    if how.clean is not None:
        options.append("--clean" if how.clean else "--no-clean")
    if how.fold:
        options.append("--fold")
    options += [f"--param {setting}" for setting in how.param or []]
    return " ".join(options)


def _by_learning(
    sides: list[Side], reading: Reading, running: Running, one_to_one: bool
) -> Iterator[Trial]:
    if len(sides) == 2:
        links = learned.links(sides, reading, Learning(), running, partners_for(one_to_one, False))
        yield from (Trial(_LEARNED, least, links.pairs_at(least)) for least in _PROBABILITIES)
        return
    duplicates = learned.duplicates(sides[0], reading, Learning(), running)
    for least in _PROBABILITIES:
        groups = duplicates.groups_at(least)
        copies, firsts = _copies(groups)
        scores = duplicates.best_in(groups)[copies]
        yield Trial(_LEARNED, least, ScoredPairs(copies, firsts, scores), groups)


def _by_metric(job: Job, options: str, tops: ScoredPairs, one_to_one: bool) -> Iterator[Trial]:
    for least in _thresholds(job, tops):
        if one_to_one:
            try:
                yield Trial(options, least, scoring.one_to_one(job, Threshold(least)))
            except MemoryError:
                say(f"-m {options} --min-similarity {least} is left out: too many pairs pass")
        elif len(job.sides) == 2:
            yield Trial(options, least, ScoredPairs(*(each[tops.scores >= least] for each in tops)))
        else:
            groups = scoring.groups(job, Threshold(least), "leader")
            copies, firsts = _copies(groups)
            scores = scoring.paired(job, copies, firsts, True) if len(copies) else np.empty(0)
            yield Trial(options, least, ScoredPairs(copies, firsts, scores), groups)


def _copies(groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    originals = originals_of(groups)
    copies = np.flatnonzero(originals >= 0)
    return copies, originals[copies]


def _thresholds(job: Job, pairs: ScoredPairs) -> list[float]:
    """The similarities of numbers and of alignments have no usual range."""
    if not ((job.is_numbers or job.metric.best_similarity > 1) and len(pairs.scores)):
        return _THRESHOLDS
    quantiles = np.quantile(pairs.scores, [0, 0.25, 0.5, 0.75, 0.9, 0.95, 0.98, 0.99])
    return sorted({float(f"{value:.4g}") for value in quantiles})


def _likeliest(trials: list[Trial], best_scores: np.ndarray) -> Trial:
    """What is learned, or else the first metric from the valley under its highest scores."""
    own = [trial for trial in trials if trial.metric == trials[0].metric]
    if own[0].metric == _LEARNED:
        wanted = _USUAL_PROBABILITY
    else:
        wanted = first_valley(best_scores.clip(0, 1), len(best_scores))
    return min(own, key=lambda trial: abs(trial.threshold - wanted))


def _row(trial: Trial, job: Job, truth: Truth | None) -> dict[str, Any]:
    left, right, scores = trial.pairs
    is_learned = trial.metric == _LEARNED
    row: dict[str, Any] = {
        "metric": trial.metric,
        "min_similarity": None if is_learned else trial.threshold,
        "rows_matched": len(np.unique(left if trial.groups is None else np.append(left, right))),
    }
    if truth is None:
        row["left_sample"] = row["right_sample"] = None
        if len(scores):
            weakest = np.nanargmin(scores)
            row["left_sample"] = _shown(job, 0, int(left[weakest]))
            row["right_sample"] = _shown(job, -1, int(right[weakest]))
    else:
        if trial.groups is None:
            found, true = len(left), int(truth.holds(left, right).sum())
        else:
            found, true = truth.pairs_in(trial.groups)
        row["precision"] = true / found if found else None
        row["recall"] = true / truth.size
        row["f1"] = 2 * true / (found + truth.size)
    return row | {"min_probability": trial.threshold if is_learned else None}


def _shown(job: Job, side: int, row: int) -> str:
    item = job.items[side][row]
    return item if isinstance(item, str) else str(job.sides[side].labels()[row])
