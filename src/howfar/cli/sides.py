"""One input as the options describe it: its rows' labels, keys, texts or vectors."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from howfar.cli import numbers
from howfar.cli.cells import as_text, plain
from howfar.cli.formats import about, decoded, read_table
from howfar.cli.options import Reading
from howfar.cli.terminal import say
from howfar.items.pivot import LabelledRows, pivot
from howfar.items.vectors import as_vectors

_POLARS_PATTERN = re.compile(r"\*|\^.*\$")
_TOTALS = ("total", "grand total", "sum", "合计", "合計")


def _named(option: list[str] | str | None, second: bool) -> list[str]:
    """The names in `a,b=c`: a and b for the first file, and a and c for the second."""
    joined = ",".join(option) if isinstance(option, list) else option
    return (
        [entry.split("=", 1)[-1 if second else 0] for entry in joined.split(",")] if joined else []
    )


class Side:
    def __init__(
        self,
        path: Path,
        how: Reading,
        encoding: str,
        second: bool = False,
        by: list[str] | None = None,
        long: str | None = None,
    ) -> None:
        self.path, self._how, self._encoding = path, how, encoding
        options = [_named(option, second) for option in (long or how.on, how.label, by)]
        with about(path):
            wanted = {name.strip().casefold() for names in options for name in names}
            self.table = read_table(path, how, encoding, wanted)
            if not self.table.cells.width:
                raise ValueError("it is empty")
            for name in filter(_POLARS_PATTERN.fullmatch, self.table.cells.columns):
                raise ValueError(
                    f"a column cannot be named {name!r}, which reads as a pattern. Rename it"
                )
            on, label, self._by = (
                list(dict.fromkeys(map(self.table.find, names))) for names in options
            )
        self.cells = self.table.cells
        # pandas and R write their row labels under an empty name, or in Parquet under this one.
        unnamed = [
            name for name in self.cells.columns if name == "" or name.startswith("__index_level_")
        ]
        self._label = next(iter(label + unnamed), None)
        if self.table.items is not None:
            self._label = self.cells.columns[0]
        self.compared = on or [
            name for name in self.cells.columns if name not in (self._label, *unnamed, *self._by)
        ]
        if not self.compared and self.table.items is None:
            raise ValueError(f"{path}: there is no column to compare")

    def __len__(self) -> int:
        return self.cells.height

    @property
    def is_folder(self) -> bool:
        return isinstance(self.table.items, list)

    @property
    def is_labelled(self) -> bool:
        return self._label is not None

    @cached_property
    def numeric(self) -> list[bool]:
        """For each compared column."""
        if self.table.items is not None:
            return [not self.is_folder]
        return numbers.mostly_numbers(self._present(self.compared))

    def labels(self) -> pl.Series:
        if self._label is None:
            return pl.Series("index", np.arange(len(self)))
        return self.cells[self._label].rename(self._label or "id")

    def described(self, vectors: bool) -> pl.DataFrame:
        """The columns that tell a row in a result. Vectors would only clutter it."""
        shown = self.cells.drop(self.compared) if vectors else self.cells
        if vectors and ("index" if self._label is None else self._label) not in shown.columns:
            return pl.DataFrame([self.labels(), *shown])
        unnamed = "" in shown.columns and "id" not in shown.columns
        return shown.rename({"": "id"}) if unnamed else shown

    def _present(self, names: list[str]) -> pl.DataFrame:
        """These columns, with null for the cells that count as missing."""
        cells = pl.DataFrame({name: plain(self.cells[name]) for name in names})
        if not self._how.na:
            return cells
        kept = [~as_text(column).is_in(self._how.na) for column in cells]
        return pl.DataFrame(
            [
                column.set(~flags.fill_null(False), None)
                for column, flags in zip(cells, kept, strict=True)
            ]
        )

    def keys(self) -> pl.DataFrame | None:
        return self._numbered_texts(self._by) if self._by else None

    def _numbered_texts(self, names: list[str]) -> pl.DataFrame:
        """Numbered and not named, since two files may name a column differently."""
        return pl.DataFrame(
            {str(n): as_text(column) for n, column in enumerate(self._present(names))}
        )

    @property
    def has_lists(self) -> bool:
        return any(isinstance(self.cells[name].dtype, pl.List | pl.Array) for name in self.compared)

    def lists(self) -> list[tuple[Any, ...] | None]:
        if len(self.compared) != 1 or not self.has_lists:
            raise ValueError(
                f"{self.path}: lists are compared only with lists, in one column. "
                "To join them with text, pass --tokens words"
            )
        cells = self.cells[self.compared[0]].to_list()
        return [None if cell is None else tuple(cell) for cell in cells]

    @property
    def may_be_codes(self) -> bool:
        """Whether it is one column of whole numbers, as phone numbers and postcodes are."""
        if self.table.items is not None or len(self.compared) != 1:
            return False
        cells = as_text(self._present(self.compared).to_series()).drop_nulls()
        return len(cells) > 0 and cells.str.contains(r"^\d+$").all()

    def texts(self) -> list[str | None]:
        """The compared columns joined, or each file's text."""
        if self.is_folder:
            return list(map(self.file_text, self.table.items))
        with about(self.path):
            if self.table.items is not None:
                raise ValueError("it holds numbers, and the metric compares text")
            parts = self._numbered_texts(self.compared)
        joined = pl.concat_str(pl.all(), separator=" ", ignore_nulls=True).replace("", None)
        return parts.select(joined).to_series().to_list()

    def file_text(self, path: Path) -> str:
        with about(path):
            return decoded(path.read_bytes(), self._encoding)

    def vectors(self, drop_totals: bool = False) -> np.ndarray:
        with about(self.path):
            if self.is_folder:
                raise ValueError("it is a folder, and the metric compares vectors")
            if self.table.items is not None:
                return self.table.items
            vectors = as_vectors(self._numbers(self.compared)).rows
        if drop_totals and self._ends_in_totals(vectors):
            say(f"{self.path}: skipped the last row, which holds totals")
            self.cells, vectors = self.cells[:-1], vectors[:-1]
        return vectors

    def _numbers(self, names: list[str]) -> pl.DataFrame:
        cells = self._present(names)
        written = cells.select(pl.col(pl.String))
        return (
            cells.with_columns(numbers.parse(written, self._how.decimal, self.table.separator))
            if written.width
            else cells
        )

    def _ends_in_totals(self, vectors: np.ndarray) -> bool:
        if len(self) < 3 or not any(
            str(cell).strip().casefold().startswith(_TOTALS) for cell in self.cells.row(-1)
        ):
            return False
        return bool(np.isclose(np.nansum(vectors[:-1], axis=0), vectors[-1], rtol=1e-3).any())

    def ratings(self) -> LabelledRows:
        """From then on, a row of this side is an item."""
        with about(self.path):
            if len(self.compared) != 3:
                raise ValueError("--long takes three columns: ITEM,FEATURE,VALUE")
            item, feature, value = self.compared
            names = pl.DataFrame([as_text(self.cells[name]) for name in (item, feature)])
            rows = pivot(names.with_columns(self._numbers([value])), item, feature, value)
        # In order of first appearance, since sorted text puts 10 before 2.
        order = rows.items.searchsorted(names[item].unique(maintain_order=True).to_numpy())
        self.cells = pl.DataFrame({item: rows.items[order].tolist()}, {item: pl.String})
        self._label, self.compared, self._by = item, [], []
        return LabelledRows(rows.rows[order], rows.items[order], rows.features)


def take(items: Any, places: np.ndarray) -> Any:
    """Some of a side's texts, files, vectors or keys."""
    return [items[n] for n in places] if isinstance(items, list) else items[places]
