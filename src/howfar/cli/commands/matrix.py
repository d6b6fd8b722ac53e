"""`matrix`."""

from pathlib import Path

import numpy as np
import polars as pl

from howfar.cli import scoring, writing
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
    (side,), (items,), suffix = job.sides, job.items, output and output.suffix.lower()
    labels = side.labels()
    if (
        not side.is_labelled
        and isinstance(items, list)
        and not any(isinstance(item, tuple) for item in items)
        and len({*items, None, "text"}) == len(items) + 2
    ):
        labels = pl.Series("text", items)
    names = whole_text(labels).fill_null("").to_list()
    if suffix not in (".npy", ".nwk") and len({labels.name, *names}) <= len(names):
        raise ValueError(
            f"{file}: the labels in {labels.name!r} will name columns, so they must all differ"
        )

    similarity &= suffix != ".nwk"
    scores = scoring.pairwise(job, similarity)
    if plot:
        distances = scoring.pairwise(job, False) if similarity else scores
        writing.write_picture(plot_matrix(distances, names, f"{job.metric.name} distance"), plot)
    if output and suffix in (".npy", ".nwk"):
        with replacing(output) as draft:
            if suffix == ".nwk":
                draft.write_text(newick(scores, names) + "\n", "utf-8")
            else:
                with draft.open("wb") as array:
                    np.save(array, scores)
    else:
        columns = [
            pl.Series(name, column, nan_to_null=True)
            for name, column in zip(names, scores.T, strict=True)
        ]
        writing.write_table(
            pl.DataFrame({column.name: column for column in [labels, *columns]}), output
        )
    say(f"{job}: {'similarities' if similarity else 'distances'} among {len(labels):,} items")
