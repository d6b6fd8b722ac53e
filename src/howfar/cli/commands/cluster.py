"""`cluster`."""

from pathlib import Path

import numpy as np
import polars as pl

from howfar.cli import writing
from howfar.cli.job import Job
from howfar.cli.options import Clustering
from howfar.cli.terminal import say
from howfar.clustering.distances import distances_among
from howfar.clustering.maps import map_of
from howfar.clustering.silhouettes import central_items, cohesion_of
from howfar.clustering.verbs import hdbscan, kmedoids
from howfar.items.cells import whole_text
from howfar.plots.maps import plot_map
from howfar.runtime.threads import Run

_MOST_LISTED = 5
_LONGEST_NAME = 100
"""Every row of a cluster repeats its name."""


def run(job: Job, how: Clustering, plot: Path | None) -> None:
    (side,), (items,) = job.sides, job.items
    run = Run(how.workers)
    comparison = distances_among(items, job.metric, "cluster")
    labels = _labels(job, how)
    cohesion = cohesion_of(comparison, labels, run)
    centres = central_items(labels, cohesion)
    names = _names(job)
    own_centres = pl.Series(np.append(centres, -1)[labels]).replace(-1, None)
    table = writing.with_added(
        side.cells,
        cluster=labels,
        cluster_name=names.gather(own_centres),
        silhouette=cohesion.silhouettes,
    )
    writing.write_table(table, job.output)
    texts = whole_text(names).fill_null("").to_list()
    if not side.is_labelled and names.dtype.is_integer():
        texts = [f"row {number}" for number in texts]
    say(f"{'k-medoids' if how.k else 'HDBSCAN'} by {job}: {_summary(labels, cohesion.silhouettes)}")
    sizes = np.bincount(labels + 1)[1:]
    for label in np.argsort(-sizes, kind="stable")[:_MOST_LISTED]:
        say(f"  {label}: {sizes[label]:,} around {texts[centres[label]]:.60}")
    if plot:
        chart = map_of(comparison, labels, centres, cohesion.silhouettes, run)
        writing.write_picture(plot_map(chart, texts), plot)


def _labels(job: Job, how: Clustering) -> np.ndarray:
    (items,) = job.items
    if how.k:
        return kmedoids(items, job.metric, k=how.k, seed=how.seed or 0, workers=how.workers).labels
    clusters = hdbscan(
        items,
        job.metric,
        min_cluster_size=how.min_cluster_size or 5,
        min_samples=how.min_samples,
        workers=how.workers,
    )
    return clusters.labels


def _names(job: Job) -> pl.Series:
    """Each row's --id, or else its text, or else its number."""
    (side,) = job.sides
    if not side.is_labelled and (texts := job.texts) is not None:
        whole = pl.Series(texts, dtype=pl.String)
        shortened = whole.str.head(_LONGEST_NAME - 1) + "…"
        return shortened.zip_with(whole.str.len_chars() > _LONGEST_NAME, whole)
    return side.labels()


def _summary(labels: np.ndarray, silhouettes: np.ndarray) -> str:
    summary = f"read {len(labels):,} rows; {labels.max() + 1:,} clusters"
    if left_out := np.count_nonzero(labels < 0):
        summary += f", and {left_out:,} rows in none"
    if left_out == len(labels):
        return f"{summary}. Try a lower --min-cluster-size, or -k"
    if np.isnan(silhouettes).all():
        return summary
    return f"{summary}; the mean silhouette is {np.nanmean(silhouettes):.2f}"
