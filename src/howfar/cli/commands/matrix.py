"""`matrix`."""

from pathlib import Path

import numpy as np
import polars as pl

from howfar.cli import scoring, writing
from howfar.cli.columns import table_of
from howfar.cli.job import Job
from howfar.cli.options import Measuring, Reading, Running
from howfar.cli.terminal import say
from howfar.items.cells import whole_text
from howfar.operations.trees import newick
from howfar.plots.matrices import plot_matrix
from howfar.runtime.files import replacing


def run(
    file: Path,
    reading: Reading,
    measuring: Measuring,
    long: str | None,
    similarity: bool,
    plot: Path | None,
    running: Running,
    output: Path | None,
) -> None:
    writing.check_picture(plot, [file])
    job = Job.read(
        [file], reading, measuring, output, running, long=long, formats=[*writing.TABLES, ".nwk"]
    )
    suffix = output.suffix.lower() if output else None
    labels = _labels(job)
    names = whole_text(labels).fill_null("").to_list()
    if suffix not in (".npy", ".nwk") and not _all_differ([labels.name, *names]):
        raise ValueError(
            f"{file}: the labels in {labels.name!r} will name columns, so they must all differ"
        )

    similarity &= suffix != ".nwk"
    scores = scoring.pairwise(job, similarity)
    if plot:
        distances = scoring.pairwise(job, False) if similarity else scores
        writing.write_picture(plot_matrix(distances, names, f"{job.metric.name} distance"), plot)
    if output and suffix == ".nwk":
        with replacing(output) as draft:
            draft.write_text(newick(scores, names) + "\n", "utf-8")
    elif output and suffix == ".npy":
        with replacing(output) as draft, draft.open("wb") as array:
            np.save(array, scores)
    else:
        columns = [
            pl.Series(name, column, nan_to_null=True)
            for name, column in zip(names, scores.T, strict=True)
        ]
        writing.write_table(table_of([labels, *columns]), output)
    say(f"{job}: {'similarities' if similarity else 'distances'} among {len(labels):,} items")


def _labels(job: Job) -> pl.Series:
    """Each row's --id, or else its text if that can name a column, or else its number."""
    (side,) = job.sides
    texts = None if side.is_labelled else job.texts
    if texts is not None and None not in texts and _all_differ(["text", *texts]):
        return pl.Series("text", texts)
    return side.labels()


def _all_differ(names: list[str | None]) -> bool:
    return len(set(names)) == len(names)
