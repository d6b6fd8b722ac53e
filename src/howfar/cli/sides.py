"""One input as the options describe it: its rows' labels, keys, texts or vectors."""

import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from howfar.cli.columns import cellwise
from howfar.cli.equality import as_key
from howfar.cli.options import Reading
from howfar.cli.reading import margins, numbers
from howfar.cli.reading.files import about, decoded
from howfar.cli.reading.formats import read_table
from howfar.cli.terminal import say
from howfar.items.cells import as_text, plain, without_words_for_missing
from howfar.items.pivot import LabelledRows, pivot
from howfar.items.vectors import as_vectors

_POLARS_PATTERN = re.compile(r"\*|\^.*\$")
# pandas and R write their row labels under an empty name, and in Parquet under the others.
_ROW_LABELS = re.compile(r"|__index_level_\d+__|__null_dask_index__")
_ADDED = "group", "duplicate_of", "score"
EVIDENCE = "evidence_"
"""What the names of the columns of --explain start with."""


def _named(option: list[str] | str | None, second: bool) -> list[str]:
    """The names in `a,b=c`: a and b for the first file, and a and c for the second."""
    joined = ",".join(option) if isinstance(option, list) else option
    return (
        [entry.split("=", 1)[-1 if second else 0] for entry in joined.split(",")] if joined else []
    )


def added_by_dedupe(names: list[str]) -> list[str]:
    added = []
    for n, name in enumerate(names):
        if name.rstrip("_") == "duplicate_of":
            added += [each for each in names[max(n - 1, 0) : n + 2] if each.rstrip("_") in _ADDED]
            added += [each for each in names[n + 2 :] if each.startswith(EVIDENCE)]
    return added


class Side:
    def __init__(
        self,
        path: Path,
        how: Reading,
        place: int = 0,
        count: int = 1,
        by: list[str] | None = None,
        long: str | None = None,
    ) -> None:
        """It is the input at this `place` among `count`."""
        options = [_named(option, bool(place)) for option in (long or how.on, how.label, by)]
        wanted = frozenset(name.strip().casefold() for names in options for name in names)
        self.path, self._how, self._source = path, how, how.source(place, count, wanted)
        with about(path):
            self.table = read_table(path, self._source)
            if not self.table.cells.width:
                raise ValueError("it is empty")
            for name in filter(_POLARS_PATTERN.fullmatch, self.table.cells.columns):
                raise ValueError(
                    f"a column cannot be named {name!r}, which reads as a pattern. Rename it"
                )
            on, label, self._by = (
                list(dict.fromkeys(map(self.table.find, names))) for names in options
            )
        if self.table.is_sequences:
            on, label = on or ["sequence"], label or ["id"]
        self.cells, names = self.table.cells, self.table.cells.columns
        unnamed = list(filter(_ROW_LABELS.fullmatch, names))
        self._label = (
            names[0] if self.table.items is not None else next(iter(label + unnamed), None)
        )
        left_out = {self._label, *unnamed, *self._by, *added_by_dedupe(names)}
        self.compared = on or [name for name in names if name not in left_out]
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
        return numbers.mostly_numbers(self._with_lists(self.compared))

    def note_margins(self) -> None:
        """They could be records, so they stay."""
        if margins.starts_with_units(self.cells):
            say(f"{self.path}: the first row may hold units. It is compared like any other")
        if margins.ends_in_named_totals(self.cells):
            say(f"{self.path}: the last row may hold totals. It is compared like any other")

    def labels(self) -> pl.Series:
        if self._label is None:
            return pl.Series("index", np.arange(len(self)))
        return self.cells[self._label].rename(self._label or "id")

    def distinct_labels(self) -> pl.Series:
        """For a result that refers to rows by them."""
        labels = as_text(self.labels())
        repeated = labels.filter(labels.is_duplicated()).drop_nulls()
        if not len(repeated):
            return self.labels()
        if self._how.label:
            raise ValueError(
                f"{self.path}: several rows have the --id {repeated[0]!r:.60}, so it cannot say "
                "which is meant. Choose another column, or leave --id out to number the rows"
            )
        say(f"{self.path}: the row label {repeated[0]!r:.60} repeats, so rows are numbered from 0")
        return pl.Series("index", np.arange(len(self)))

    def described(self, vectors: bool) -> pl.DataFrame:
        """The columns that tell a row in a result. Vectors would only clutter it."""
        hidden = set(self.compared) if vectors else set()
        shown = pl.DataFrame({c.name: c for c in self.cells if c.name not in hidden})
        if vectors and ("index" if self._label is None else self._label) not in shown.columns:
            return pl.DataFrame([self.labels(), *shown])
        unnamed = "" in shown.columns and "id" not in shown.columns
        return shown.rename({"": "id"}) if unnamed else shown

    def _present(self, names: list[str]) -> pl.DataFrame:
        """These columns, with null for the cells that --na names."""

        def without_missing(cells: pl.Series) -> pl.Series:
            missing = as_text(cells).is_in(self._how.na or []).fill_null(False)
            return cells.gather(pl.int_range(len(cells), eager=True).set(missing, None))

        cells = pl.DataFrame({name: plain(self.cells[name]) for name in names})
        return cellwise(cells, without_missing) if self._how.na else cells

    def _with_lists(self, names: list[str]) -> pl.DataFrame:
        """The same, with lists of numbers for text that spells them."""
        cells = self._present(names)
        return cells.with_columns(numbers.spelled_lists(cells))

    def as_typed(self, names: list[str], spell: Any = as_text) -> pl.DataFrame:
        """As text. Numbered and not named, since two files may name a column differently."""
        texts = cellwise(self._present(names), spell)
        texts.columns = list(map(str, range(len(names))))
        return texts

    def keys(self) -> pl.DataFrame:
        return cellwise(self._evidence(self._by), as_key)

    def blank_keys(self) -> int:
        blank = pl.any_horizontal(pl.all().is_null())
        return self.keys().filter(blank).height if self._by else 0

    def has_lists(self, spelled_too: bool = False) -> bool:
        cells = self._with_lists(self.compared) if spelled_too else self.cells[self.compared]
        return any(isinstance(dtype, pl.List | pl.Array) for dtype in cells.dtypes)

    def lists(self) -> list[tuple[Any, ...] | None]:
        if len(self.compared) != 1 or not self.has_lists(spelled_too=True):
            raise ValueError(
                f"{self.path}: lists are compared only with lists, in one column. "
                "To join them with text, pass --tokens words"
            )
        cells = self._with_lists(self.compared).to_series().to_list()
        return [None if cell is None else tuple(cell) for cell in cells]

    @property
    def may_be_codes(self) -> bool:
        """Whether it is one column of whole numbers, as phone numbers and postcodes are."""
        if self.table.items is not None or len(self.compared) != 1 or self.has_lists():
            return False
        cells = self._evidence(self.compared).to_series().drop_nulls()
        return len(cells) > 0 and cells.str.contains(r"^\d+$").all()

    def _evidence(self, names: list[str]) -> pl.DataFrame:
        """As text, without the words for missing."""
        texts = self.as_typed(names)
        if self.table.is_sequences and names == ["sequence"]:
            return texts.select(pl.all().str.to_uppercase())
        if self.table.is_lines or not self._how.na_words:
            return texts
        return cellwise(texts, without_words_for_missing)

    def compared_texts(self) -> list[pl.Series]:
        return self._evidence(self.compared).get_columns()

    def column(self, name: str, as_numbers: bool) -> pl.Series:
        with about(self.path):
            return pl.Series(self._numbers([name])) if as_numbers else self._evidence([name])[:, 0]

    def texts(self, as_typed: bool = False) -> list[str | None]:
        """The compared columns joined, or each file's text."""
        if self.is_folder:
            return list(map(self.file_text, self.table.items))
        with about(self.path):
            if self.table.items is not None:
                raise ValueError("it holds numbers, and the metric compares text")
            parts = self.as_typed(self.compared) if as_typed else self._evidence(self.compared)
        joined = pl.concat_str(pl.all(), separator=" ", ignore_nulls=True).replace("", None)
        return parts.select(joined).to_series().to_list()

    def file_text(self, path: Path) -> str:
        with about(path):
            return decoded(path.read_bytes(), self._source.encoding)

    def vectors(self, drop_totals: bool = False) -> np.ndarray:
        with about(self.path):
            if self.is_folder:
                raise ValueError("it is a folder, and the metric compares vectors")
            if self.table.items is not None:
                return self.table.items
            if self.table.overflow and not self._how.on:
                raise ValueError(f"{self.table.overflow}. Choose the columns with --on")
            vectors = self._numbers(self.compared)
        if (
            drop_totals
            and margins.ends_in_named_totals(self.cells)
            and margins.ends_in_sums(vectors)
        ):
            say(f"{self.path}: skipped the last row, which holds the totals of all columns")
            self.cells, vectors = self.cells[:-1], vectors[:-1]
        return vectors

    def series(self) -> Any:
        """A column of lists as they are, or each row's numbers up to the last that is filled."""
        if self.table.items is not None:
            return self.vectors()
        if len(self.compared) == 1 and self.has_lists(spelled_too=True):
            return self._with_lists(self.compared).to_series().to_list()
        first = self._evidence(self.compared[:1]).to_series()
        if len(self.compared) == 1 and first.str.contains(r"^\s*\[").any():
            with about(self.path):
                return [cell and json.loads(cell) for cell in first]
        rows = self.vectors()
        lengths = rows.shape[1] - (rows == rows)[:, ::-1].argmax(axis=1)
        return [row[:length] for row, length in zip(rows, lengths.tolist(), strict=True)]

    def mixed(self, names: list[str]) -> Any:
        """The compared columns under these names: numbers and dates as such, and else as text."""
        if self.table.items is not None:
            return self.vectors()
        if len(names) != len(self.compared):
            raise ValueError("the two files must have as many columns. Choose them with --on")
        return pl.DataFrame(dict(zip(names, map(self.in_its_type, self.compared), strict=True)))

    def in_its_type(self, name: str) -> pl.Series:
        if self.cells[name].dtype.is_temporal() and self.cells[name].dtype != pl.Time:
            return self._present([name]).to_series()
        if self.numeric[self.compared.index(name)]:
            return self.column(name, as_numbers=True).reshape((-1,))
        texts = self.column(name, as_numbers=False)
        dates = texts.str.to_date("%Y-%m-%d", strict=False)
        return dates if dates.null_count() == texts.null_count() else texts

    def _numbers(self, names: list[str]) -> np.ndarray:
        """A column of lists gives a column for each place in them."""
        cells = self._with_lists(names)
        written = cells.select(pl.col(pl.String))
        parsed = np.empty((len(self), 0))
        if written.width:
            parsed = numbers.parse(written, self._how.decimal, self.table.separator)
        if written.width == cells.width:
            return np.ascontiguousarray(parsed)
        if not (written.width or any(dtype.is_nested() for dtype in cells.dtypes)):
            return as_vectors(cells).rows
        of_text = dict(zip(written.columns, parsed.T[:, :, None], strict=True))
        return np.hstack(
            [of_text[c.name] if c.name in of_text else as_vectors(c.to_frame()).rows for c in cells]
        )

    def ratings(self) -> LabelledRows:
        """From then on, a row of this side is an item."""
        with about(self.path):
            if len(self.compared) not in (2, 3):
                raise ValueError("--long takes ITEM,FEATURE,VALUE, or for clicks ITEM,FEATURE")
            item, feature, *values = self.compared
            table = pl.DataFrame([as_text(self.cells[name]) for name in (item, feature)])
            numbers = [pl.Series(name, self._numbers([name]).ravel()) for name in values]
            rows = pivot(table.with_columns(numbers), *self.compared)
        # In order of first appearance, since sorted text puts 10 before 2.
        order = rows.items.searchsorted(table[item].unique(maintain_order=True).to_numpy())
        self.cells = pl.DataFrame({item: rows.items[order].tolist()}, {item: pl.String})
        self._label, self.compared, self._by = item, [], []
        return LabelledRows(rows.rows[order], rows.items[order], rows.features)


def take(items: Any, places: np.ndarray) -> Any:
    """Some of a side's texts, files, vectors or keys."""
    return [items[n] for n in places] if isinstance(items, list) else items[places]
