"""What each command does."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from howfar.cli import terminal, writing
from howfar.cli.reading import Reading, read_rows
from howfar.measures import catalogue
from howfar.measures.base import Metric
from howfar.operations import neighbors
from howfar.operations.matrix import pairwise


def metric(name: str, settings: list[str] | None) -> Metric:
    parameters = {}
    for setting in settings or []:
        key, equals, value = setting.partition("=")
        if not equals:
            raise ValueError(f"--param takes NAME=VALUE, such as p=3, not {setting!r}")
        parameters[key.strip()] = _value(value.strip())
    return catalogue.metric(name, **parameters)


def _value(text: str) -> Any:
    """A number, true or false, a list such as 1,2,3 or [[1,0],[0,1]], or else a word."""
    for read in (
        float,
        lambda text: json.loads(text.lower()),
        lambda text: json.loads(f"[{text}]"),
    ):
        try:
            return read(text)
        except ValueError:
            continue
    return text


def metrics() -> None:
    entries = [catalogue.entry(name) for name in catalogue.metrics()]
    rows = [(e.name, e.compares, e.definition, ", ".join(e.parameters)) for e in entries]
    table = pl.DataFrame(rows, ["name", "compares", "definition", "parameters"], orient="row")
    writing.write_table(table, None)


def matrix(file: Path, how: Reading, metric: Metric, output: Path | None, **options: Any) -> None:
    writing.check_output(output, [file], [*writing.SEPARATORS, ".npy"])
    vectors, labels = read_rows(file, how)
    as_array = output is not None and output.suffix.lower() == ".npy"
    names = labels.cast(pl.String).fill_null("").to_list()
    if not as_array and len({labels.name, *names}) <= len(names):
        raise ValueError(
            f"{file}: the labels in {labels.name!r} will name columns, so they must all differ"
        )
    scores = pairwise(vectors, None, metric, **options)
    if output is not None and as_array:
        writing.write_array(scores, output)
    else:
        columns = [pl.Series(name, column) for name, column in zip(names, scores.T, strict=True)]
        writing.write_table(pl.DataFrame([labels, *columns]), output)
    terminal.say(f"{_unit(metric, options)} among {len(labels):,} rows")


def nearest(
    files: list[Path], how: Reading, metric: Metric, output: Path | None, **options: Any
) -> None:
    writing.check_output(output, files, list(writing.SEPARATORS))
    tables = [read_rows(file, how) for file in files]
    queries, items = tables[0], tables[-1]
    options["k"] = max(1, min(options["k"], len(items.labels)))
    found = neighbors.nearest(
        queries.vectors, items.vectors if files[1:] else None, metric, **options
    )
    table = found.to_frame(queries.labels.to_frame(), items.labels.to_frame())
    writing.write_table(table, output)
    sizes = f"{len(queries.labels):,} queries among {len(items.labels):,} items"
    summary = f"{_unit(metric, options)} for {sizes}"
    if alone := np.count_nonzero(found.indices[:, 0] < 0):
        summary += f"; {alone:,} found none, for a missing value, the threshold or lack of items"
    terminal.say(summary)


def _unit(metric: Metric, options: dict[str, Any]) -> str:
    by_similarity = options["similarity"] or options.get("min_similarity") is not None
    return f"{metric.name} {'similarities' if by_similarity else 'distances'}"
