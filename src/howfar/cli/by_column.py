"""A metric, a weight or a threshold for each column: the options that make a `Record`."""

from dataclasses import replace
from typing import Any

import polars as pl

from howfar.cli.choosing import chosen_metric
from howfar.cli.conversion import column_in_its_type, column_of
from howfar.cli.options import Measuring
from howfar.cli.sides import Side
from howfar.measures.base import Metric
from howfar.measures.record import Record
from howfar.measures.series import SeriesMetric
from howfar.measures.tokenized import TokenMetric


def record_for(sides: list[Side], how: Measuring) -> tuple[Metric, list[pl.DataFrame]]:
    """With each side's items. A column without a metric of its own has -m, or tfidf_cosine."""
    names = sides[0].compared
    if any(side.table.items is not None or len(side.compared) != len(names) for side in sides):
        raise ValueError(
            "the --column options need tables, with as many columns each. Choose them with --on"
        )
    own = _settings(sides[0], "--column-metric", how.column_metric, str)
    metrics = {
        name: _of_its_own(own[name], how) if name in own else chosen_metric(how, "tfidf_cosine")
        for name in names
    }
    weights = _settings(sides[0], "--column-weight", how.column_weight, float)
    thresholds = _settings(sides[0], "--column-min", how.column_min, float)
    for name, least in thresholds.items():
        if not least <= 1:
            raise ValueError(
                f"--column-min takes a similarity of at most 1 for {name!r}, not {least:g}"
            )
    items = [
        pl.DataFrame(
            {
                name: _column(side, its_name, metrics[name])
                for name, its_name in zip(names, side.compared, strict=True)
            }
        )
        for side in sides
    ]
    return Record(metrics, weights, thresholds), items


def _column(side: Side, name: str, metric: Metric) -> pl.Series:
    if metric.compares == "mixed rows":
        return column_in_its_type(side, name)
    as_numbers = metric.compares == "vectors" or isinstance(metric, SeriesMetric)
    return column_of(side, name, as_numbers)


def _of_its_own(name: str, how: Measuring) -> Metric:
    """--clean and --fold hold for every column of text."""
    plain = Measuring(name)
    if not isinstance(metric := chosen_metric(plain), TokenMetric):
        return metric
    return chosen_metric(replace(plain, clean=how.clean, fold=how.fold))


def _settings(side: Side, option: str, given: list[str] | None, kind: type) -> dict[str, Any]:
    settings = {}
    for setting in ",".join(given).split(",") if given else ():
        name, equals, value = setting.rpartition("=")
        if not equals:
            raise ValueError(f"{option} takes COLUMN=VALUE, not {setting!r}")
        if (column := side.table.find(name)) not in side.compared:
            raise ValueError(f"{option} names {name!r}, which is not compared. Add it to --on")
        try:
            settings[column] = kind(value.strip())
        except ValueError:
            raise ValueError(f"{option} takes a number for {name!r}, not {value!r}") from None
    return settings
