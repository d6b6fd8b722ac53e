"""Users' frames as columns of text, and results as frames of the same library."""

from collections.abc import Iterable, Mapping
from typing import Any

import narwhals
import numpy as np
import polars as pl

from howfar.items.cells import as_text, without_words_for_missing
from howfar.items.frames import as_column, as_frame
from howfar.items.keys import as_blocks

_UNNAMED = "text"


def frame_of(table: Any) -> Any:
    """A Narwhals frame. A column or a list of strings is a table of one column."""
    if (column := as_column(table)) is not None:
        return column.alias(column.name or _UNNAMED).to_frame()
    if isinstance(table, list) and all(isinstance(cell, str | None) for cell in table):
        table = pl.DataFrame({_UNNAMED: table}, {_UNNAMED: pl.String})
    if (frame := as_frame(table)) is None:
        raise TypeError(
            "expected a pandas, Polars or Arrow table or column, or a list of strings, "
            f"not {table!r:.40}"
        )
    return frame


def text_of(column: Any) -> pl.Series:
    """Null where a cell is blank."""
    native = column.to_native()
    if not column.implementation.is_pandas():
        return as_text(column.to_polars())
    if native.dtype.kind in "iuf" and isinstance(native.dtype, np.dtype):
        return as_text(pl.Series(native.to_numpy()))
    texts = pl.Series(list(map(str, native.tolist())), dtype=pl.String)
    if native.dtype.kind in "fM":
        texts = texts.str.replace(r"\.0$| 00:00:00$", "")
    return as_text(texts.set(pl.Series(native.isna().to_numpy()), None))


def _names(option: Any) -> list[Any]:
    is_several = isinstance(option, Iterable) and not isinstance(option, str)
    return list(option) if is_several else [option]


def _names_columns(by: Any, frames: list[Any]) -> bool:
    return isinstance(by, str) or (
        isinstance(by, list)
        and bool(by)
        and all(isinstance(name, str) and name in frames[0].columns for name in by)
    )


def _require(frame: Any, names: list[Any]) -> None:
    for name in names:
        if name not in frame.columns:
            raise ValueError(f"there is no column {name!r}. There are: {frame.columns!r:.200}")


def compared_texts(frames: list[Any], on: Any, by: Any) -> list[dict[Any, pl.Series]]:
    """Each table's columns, under the first one's names."""
    if on is None:
        keys = _names(by) if _names_columns(by, frames) else []
        on = [name for name in frames[0].columns if name in frames[-1].columns and name not in keys]
    pairs = dict(on) if isinstance(on, Mapping) else {name: name for name in _names(on)}
    if not pairs:
        raise ValueError(
            "there is no column to compare. Where two tables' names differ, "
            'write on={"title": "name"}'
        )
    tables = []
    for frame, names in zip(frames, (list(pairs), list(pairs.values())), strict=False):
        _require(frame, names)
        texts = (without_words_for_missing(text_of(frame.get_column(name))) for name in names)
        tables.append(dict(zip(pairs, texts, strict=True)))
    return tables


def as_by(keys: list[Any]) -> Any:
    """Each table's keys, in the form that `by=` takes."""
    return tuple(keys) if len(keys) == 2 else keys[0]


def blocks_of(frames: list[Any], by: Any) -> np.ndarray:
    """A number for each row of all tables, which is negative for a key that equals nothing."""
    shape = len(frames[0]), len(frames[-1])
    if by is None:
        return np.zeros(sum(map(len, frames)), np.int64)
    if _names_columns(by, frames):
        for frame in frames:
            _require(frame, _names(by))
        keys = [frame.select(_names(by)).to_native() for frame in frames]
        by = as_by(keys)
    blocks = as_blocks(by, None, frames[1] if len(frames) == 2 else None, shape)
    assert blocks is not None
    labels = np.concatenate(blocks.both_labels()[: len(frames)])
    return np.where(labels == len(blocks.starts) - 2, -1, labels)


def assembled(like: Any, columns: Mapping[Any, Any]) -> Any:
    """A Narwhals frame of `like`'s library, in which that library's columns keep their types."""

    def alone(name: Any, cells: Any) -> Any:
        if isinstance(cells, narwhals.Series):
            if cells.implementation is like.implementation:
                return narwhals.maybe_reset_index(cells).alias(name).to_frame()
            cells = cells.to_list()
        return narwhals.new_series(name, cells, backend=like.implementation).to_frame()

    return narwhals.concat([alone(*each) for each in columns.items()], how="horizontal")


def with_added(frame: Any, **columns: Any) -> Any:
    """A native frame. The user's own columns keep their names, and ours give way."""
    for name, values in columns.items():
        while name in frame.columns:
            name += "_"
        frame = frame.with_columns(narwhals.new_series(name, values, backend=frame.implementation))
    return frame.to_native()
