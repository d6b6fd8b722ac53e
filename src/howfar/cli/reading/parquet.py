"""Reads Parquet, with pandas' own types as plain ones."""

import io
import json
from typing import Any

import numpy as np
import polars as pl

from howfar.cli.reading import limits

# pandas stores a period as a count of these since 1970.
_NUMPY_UNITS = {"M": "M", "D": "D", "h": "h", "H": "h", "min": "m"}
_NUMPY_UNITS |= {"T": "m", "S": "s", "s": "s", "ms": "ms", "us": "us", "ns": "ns"}
_WEEKDAYS = "SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"  # day 0 was a Thursday

# Before its version 2, Polars would read a period as the bare count.
if pl.get_extension_type("pandas.period") is None:
    pl.register_extension_type("pandas.period", pl.Extension)


def read_parquet(content: bytes) -> pl.DataFrame:
    scan = pl.scan_parquet(io.BytesIO(content))
    limits.check_shape(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
    table = scan.collect()
    return table.with_columns(
        _plain(column) for column in table if isinstance(column.dtype, pl.BaseExtension)
    )


def _plain(column: pl.Series) -> pl.Series:
    extension: Any = column.dtype
    stored = column.ext.storage()
    if extension.ext_name() != "pandas.period":
        return stored
    frequency = json.loads(extension.ext_metadata())["freq"]
    counts = stored.drop_nulls().unique().to_list()
    spelled = [_period(count, frequency, column.name) for count in counts]
    return stored.replace_strict(counts, spelled, return_dtype=pl.String)


def _period(count: int, frequency: str, name: str) -> str:
    """As pandas shows it."""
    unit, _, anchor = frequency.lstrip("0123456789").partition("-")
    if unit == "Q":
        return f"{1970 + count // 4}Q{count % 4 + 1}"
    if unit in ("Y", "A"):
        return str(1970 + count)
    if unit == "B":
        return str(np.busday_offset(np.datetime64("1970-01-01"), count))
    if unit == "W":
        last = np.datetime64(7 * count + _WEEKDAYS.index(anchor) - 4, "D")
        return f"{last - np.timedelta64(6, 'D')}/{last}"
    if unit not in _NUMPY_UNITS:
        raise ValueError(f"column {name!r} has periods of {frequency}. Save them as text")
    moment = np.datetime64(count, _NUMPY_UNITS[unit])  # type: ignore[call-overload]
    return str(moment).replace("T", " ") + (":00" if unit in "hH" else "")
