"""`compare` and `metrics`."""

import re
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from os.path import isfile
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from howfar.cli import writing
from howfar.cli.choosing import chosen_metric
from howfar.cli.options import Measuring, Source
from howfar.cli.reading.files import about, decoded
from howfar.cli.reading.formats import format_of, read_table
from howfar.cli.reading.numbers import parse
from howfar.cli.terminal import say
from howfar.items.vectors import as_numbers
from howfar.measures import catalogue
from howfar.measures.series import SeriesMetric
from howfar.runtime.progress import Meter

Row = tuple[str, float, float]
"""A metric's name, distance and similarity."""

_FIRST = np.zeros(1, np.int64)
_OF_NUMBERS = "vectors", "series", "samples", "sets of points"
_PLAINEST = {"text": "levenshtein", "vectors": "euclidean", "files": "ncd"}
_COMPARED = {
    "text": {"sequences", "sets", "texts", "files"},
    "vectors": {"vectors"},
    "files": {"files"},
}


def list_metrics(output: Path | None) -> None:
    writing.check_output(output, [])
    entries = map(catalogue.entry, catalogue.metrics())
    rows = [(e.name, e.compares, e.definition, ", ".join(e.parameters) or None) for e in entries]
    writing.write_table(
        pl.DataFrame(rows, ["name", "compares", "definition", "parameters"], orient="row"), output
    )


def run(
    given: list[str],
    measuring: Measuring,
    kind: str | None,
    encoding: str | None,
    output: Path | None,
) -> None:
    named = chosen_metric(measuring) if measuring.metric else None
    compares = named.compares if named else None
    kind = kind or _kind(given, compares)
    writing.check_output(output, list(map(Path, given)) if kind == "files" else [])
    items: list[Any] = given
    if kind == "vectors":
        items = [_vector(each, keeps_shape=isinstance(named, SeriesMetric)) for each in given]
    elif kind == "files":
        items = [_file(Path(path), compares or "files", encoding) for path in given]
    if named is None and measuring.param:
        raise ValueError("--param needs --metric")

    def scores(name: str) -> Row:
        metric = chosen_metric(replace(measuring, metric=name))
        metric = metric.fit(items) if metric.compares == "texts" else metric
        metric.require_fitted()
        # Unlike `paired`, this compiles nothing for reading long lists.
        distance = metric.compare(items[:1], items[1:], False).score(_FIRST, _FIRST)[0]
        similarity = metric.compare(items[:1], items[1:], True).score(_FIRST, _FIRST)[0]
        return metric.name, distance, similarity

    rows = [scores(named.name)] if named else _by_every_metric(kind, scores)
    if not rows:
        scores(_PLAINEST[kind])  # raises, and so says why no metric fits
    schema = {"metric": pl.String, "distance": pl.Float64, "similarity": pl.Float64}
    writing.write_table(pl.DataFrame(rows, schema, orient="row").fill_nan(None), output)
    say(f"compared as {kind}")


def _by_every_metric(kind: str, scores: Callable[[str], Row]) -> list[Row]:
    """With progress, since each is compiled on its first use."""
    names = [
        entry.name
        for entry in map(catalogue.entry, catalogue.metrics())
        if entry.compares in _COMPARED[kind] or (entry.name, kind) == ("hamming", "vectors")
    ]
    rows = []
    with closing(Meter(len(names), None)) as meter:
        for name in names:
            with suppress(ValueError):  # it does not fit these two
                rows.append(scores(name))
            meter.advance(1)
    return rows


def _kind(given: list[str], compares: str | None) -> str:
    files = list(map(isfile, given))
    if all(files):
        return "vectors" if all(path.lower().endswith(".npy") for path in given) else "files"
    if any(files):
        raise ValueError(
            f"{given[files.index(True)]} is a file and {given[files.index(False)]} is not. "
            "For strings, pass --as text"
        )
    with suppress(ValueError):
        if compares in (None, "sets") and min(len(_vector(each)) for each in given) > 1:
            return "vectors"
    return "vectors" if compares in (*_OF_NUMBERS, "indicators") else "text"


def _vector(text: str, keeps_shape: bool = False) -> np.ndarray:
    if text.lower().endswith(".npy"):
        with about(Path(text)):
            return np.load(text) if keeps_shape else np.ravel(np.load(text))
    try:
        cells = re.split(r"\s*,\s*|\s+", text.strip("[]() "))
        values = [int(cell) if cell.lstrip("+-").isdecimal() else float(cell) for cell in cells]
        return as_numbers(values).astype(float)
    except ValueError as error:
        raise ValueError(f"{text!r:.40} is not a vector such as 1,2.5,-3: {error}") from None


def _file(path: Path, compares: str, encoding: str | None) -> Any:
    with about(path):
        if compares in _OF_NUMBERS:
            table = read_table(path, Source(encoding, header=False))
            numbers = table.items
            if numbers is None:
                numbers = parse(table.cells.cast(pl.String), None, table.separator)
            # A file of several rows has a step in each.
            return numbers if compares != "vectors" and len(numbers) > 1 else np.ravel(numbers)
        if compares != "files" and format_of(path) in ("fasta", "fastq"):
            sequences = read_table(path, Source(encoding)).cells["sequence"]
            if len(sequences) != 1:
                raise ValueError(
                    f"it has {len(sequences):,} records. For those, use `howfar nearest`"
                )
            return sequences[0].upper()
        return path if compares == "files" else decoded(path.read_bytes(), encoding)
