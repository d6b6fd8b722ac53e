"""`find`."""

from os.path import isfile
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from howfar.cli import writing
from howfar.cli.conversion import texts_of
from howfar.cli.options import Reading
from howfar.cli.reading.files import about, content_of, decoded
from howfar.cli.reading.formats import format_of
from howfar.cli.sides import Side
from howfar.cli.terminal import say
from howfar.operations.finding import find_in_texts
from howfar.runtime.threads import Run


def run(
    given: str,
    path: Path,
    max_distance: int,
    literal: bool,
    reading: Reading,
    workers: int | None,
    output: Path | None,
) -> None:
    from_file = not literal and (isfile(given) or format_of(Path(given)))
    writing.check_output(output, [Path(given), path] if from_file else [path])
    names, texts, are_sequences = _texts(path, reading)
    labels = pl.Series([given])
    patterns: list[Any] = [given]
    if from_file:
        side = Side(Path(given), reading, place=0, count=2)
        patterns = texts_of(side)
        labels = side.labels() if side.is_labelled else pl.Series(patterns, dtype=pl.String)
    if are_sequences:
        patterns = [pattern.upper() if pattern else pattern for pattern in patterns]
    places, hits = find_in_texts(patterns, texts, max_distance, Run(workers))
    spans = zip(places.tolist(), hits.start.tolist(), hits.stop.tolist(), strict=True)
    found = pl.Series([texts[n][start:stop] for n, start, stop in spans], dtype=pl.String)
    columns = {
        "pattern": labels.gather(hits.pattern),
        "text": names.gather(places),
        "start": hits.start,
        "stop": hits.stop,
        "distance": hits.distance,
        "found": found,
    }
    writing.write_table(pl.DataFrame(columns), output)
    say(
        f"{len(found):,} occurrence(s) within {max_distance} edit(s), "
        f"of {len(np.unique(hits.pattern)):,} of {len(patterns):,} pattern(s)"
    )


def _texts(path: Path, reading: Reading) -> tuple[pl.Series, list[Any], bool]:
    """Their labels, the texts, and whether those are biological sequences."""
    if path.is_dir() or reading.format or reading.on or format_of(path):
        side = Side(path, reading, place=1, count=2)
        return side.labels(), [text or "" for text in texts_of(side)], side.table.is_sequences
    with about(path):
        text = decoded(content_of(path), reading.source(place=1, count=2).encoding)
    return pl.Series([path.name]), [text], False
