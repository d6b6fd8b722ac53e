"""`outliers`."""

from itertools import compress
from pathlib import Path

import numpy as np

from howfar.cli import writing
from howfar.cli.conversion import vectors_of
from howfar.cli.options import Reading
from howfar.cli.reading.files import about
from howfar.cli.sides import Side
from howfar.cli.terminal import say
from howfar.items.cells import whole_text
from howfar.measures.standardized import Mahalanobis
from howfar.plots.scores import plot_outliers


def run(
    file: Path,
    reading: Reading,
    pseudo_inverse: bool,
    top: int | None,
    plot: Path | None,
    output: Path | None,
) -> None:
    writing.check_output(output, [file])
    writing.check_picture(plot, [file])
    side = Side(file, reading)
    if not reading.on and any(side.numeric):
        numeric = [
            name
            for name in compress(side.compared, side.numeric)
            if side.cells[name].null_count() < len(side)
        ]
        if others := sorted(set(side.compared) - set(numeric), key=side.cells.get_column_index):
            say(f"left out {', '.join(others):.200}, as text or blank. --on chooses the columns")
        side.compared = numeric
    vectors = vectors_of(side, drop_totals=True)
    side.note_margins()
    with about(file):
        distances = Mahalanobis(pseudo_inverse=pseudo_inverse).distance_to_mean(vectors)
    labels = whole_text(side.labels()).fill_null("").to_list()
    if plot:
        writing.write_picture(plot_outliers(distances, labels), plot)
    table = writing.with_added(side.cells, distance=distances)
    order = np.argsort(-distances, kind="stable")
    writing.write_table(table[order[:top]] if top else table, output)
    summary = (
        f"mahalanobis on {', '.join(side.compared) or 'all columns':.200}: read {len(side):,} rows"
    )
    if missing := np.count_nonzero(np.isnan(distances)):
        summary += f", of which {missing:,} lack a value"
    if labels:
        farthest = labels[order[0]] if side.is_labelled else f"row {order[0] + 1:,}"
        summary += f"; the farthest is {farthest}, at {distances[order[0]]:.3g}"
    say(summary)
