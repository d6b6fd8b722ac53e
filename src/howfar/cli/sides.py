"""One input as the options describe it: which columns label, key and describe its rows."""

import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from howfar.cli.added import added_by_dedupe
from howfar.cli.columns import cellwise, table_of
from howfar.cli.equality import as_key
from howfar.cli.options import Reading
from howfar.cli.reading import margins, numbers
from howfar.cli.reading.files import about, decoded
from howfar.cli.reading.formats import read_table
from howfar.cli.terminal import say
from howfar.items.cells import as_text, plain, without_words_for_missing

_POLARS_PATTERN = re.compile(r"\*|\^.*\$")
# pandas and R write their row labels under an empty name, and in Parquet under the others.
_ROW_LABELS = re.compile(r"|__index_level_\d+__|__null_dask_index__")


def _named(option: list[str] | str | None, second: bool) -> list[str]:
    """The names in `a,b=c`: a and b for the first file, and a and c for the second."""
    joined = ",".join(option) if isinstance(option, list) else option
    if not joined:
        return []
    return [entry.split("=", 1)[-1 if second else 0] for entry in joined.split(",")]


class Side:
    def __init__(
        self,
        path: Path,
        reading: Reading,
        place: int = 0,
        count: int = 1,
        by: list[str] | None = None,
        long: str | None = None,
    ) -> None:
        """It is the input at this `place` among `count`."""
        options = [_named(each, place > 0) for each in (long or reading.on, reading.label, by)]
        wanted = frozenset(name.strip().casefold() for names in options for name in names)
        self.path, self.reading = path, reading
        self._source = reading.source(place, count, wanted)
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
        self.cells = self.table.cells
        names = self.cells.columns
        unnamed = list(filter(_ROW_LABELS.fullmatch, names))
        labelling = label + unnamed if self.table.items is None else names
        self.label_column = labelling[0] if labelling else None
        left_out = {self.label_column, *unnamed, *self._by, *added_by_dedupe(names)}
        self.compared = on or [name for name in names if name not in left_out]
        if not self.compared and self.table.items is None:
            raise ValueError(f"{path}: there is no column to compare")

    def __len__(self) -> int:
        return self.cells.height

    def replace_rows(self, labels: pl.Series) -> None:
        """By rows that have only these labels."""
        self.cells = table_of([labels])
        self.label_column = labels.name
        self.compared, self._by = [], []

    def note_margins(self) -> None:
        """They could be records, so they stay."""
        if margins.starts_with_units(self.cells):
            say(f"{self.path}: the first row may hold units. It is compared like any other")
        if margins.ends_in_named_totals(self.cells):
            say(f"{self.path}: the last row may hold totals. It is compared like any other")

    @property
    def is_folder(self) -> bool:
        return isinstance(self.table.items, list)

    @cached_property
    def numeric(self) -> list[bool]:
        """For each compared column."""
        if self.table.items is not None:
            return [not self.is_folder]
        return numbers.mostly_numbers(self.with_lists(self.compared))

    @property
    def may_be_codes(self) -> bool:
        """Whether it is one column of whole numbers, as phone numbers and postcodes are."""
        if self.table.items is not None or len(self.compared) != 1 or self.has_lists():
            return False
        cells = self.as_compared(self.compared).to_series().drop_nulls()
        return len(cells) > 0 and cells.str.contains(r"^\d+$").all()

    def has_lists(self, spelled_too: bool = False) -> bool:
        cells = self.with_lists(self.compared) if spelled_too else self.cells[self.compared]
        return any(isinstance(dtype, pl.List | pl.Array) for dtype in cells.dtypes)

    @property
    def is_labelled(self) -> bool:
        return self.label_column is not None

    @property
    def is_numbered(self) -> bool:
        """Whether `distinct_labels` are the rows' numbers, for want of labels that all differ."""
        return not self.is_labelled or len(self._repeated_labels()) > 0

    def labels(self) -> pl.Series:
        if self.label_column is None:
            return self._row_numbers()
        return self.cells[self.label_column].rename(self.label_column or "id")

    def distinct_labels(self) -> pl.Series:
        """For a result that refers to rows by them."""
        repeated = self._repeated_labels()
        if not len(repeated):
            return self.labels()
        if self.reading.label:
            raise ValueError(
                f"{self.path}: several rows have the --id {repeated[0]!r:.60}, so it cannot say "
                "which is meant. Choose another column, or leave --id out to number the rows"
            )
        say(f"{self.path}: the row label {repeated[0]!r:.60} repeats, so rows are numbered from 0")
        return self._row_numbers()

    def _row_numbers(self) -> pl.Series:
        return pl.Series("index", np.arange(len(self)))

    def _repeated_labels(self) -> pl.Series:
        labels = as_text(self.labels())
        return labels.filter(labels.is_duplicated()).drop_nulls()

    def described(self, vectors: bool) -> pl.DataFrame:
        """The columns that tell a row in a result. Vectors would only clutter it."""
        hidden = set(self.compared) if vectors else set()
        shown = table_of(column for column in self.cells if column.name not in hidden)
        label = self.label_column if self.is_labelled else "index"
        if vectors and label not in shown.columns:
            shown = table_of([self.labels(), *shown])
        unnamed = "" in shown.columns and "id" not in shown.columns
        return shown.rename({"": "id"}) if unnamed else shown

    def keys(self) -> pl.DataFrame:
        return cellwise(self.as_compared(self._by), as_key)

    def blank_keys(self) -> int:
        blank = pl.any_horizontal(pl.all().is_null())
        return self.keys().filter(blank).height if self._by else 0

    def with_nulls(self, names: list[str]) -> pl.DataFrame:
        """These columns, with null for the cells that --na names."""

        def without_missing(cells: pl.Series) -> pl.Series:
            missing = as_text(cells).is_in(self.reading.na or []).fill_null(False)
            return cells.gather(pl.int_range(len(cells), eager=True).set(missing, None))

        cells = pl.DataFrame({name: plain(self.cells[name]) for name in names})
        return cellwise(cells, without_missing) if self.reading.na else cells

    def with_lists(self, names: list[str]) -> pl.DataFrame:
        """The same, with lists of numbers for text that spells them."""
        cells = self.with_nulls(names)
        return cells.with_columns(numbers.spelled_lists(cells))

    def as_typed(
        self, names: list[str], spell: Callable[[pl.Series], pl.Series] = as_text
    ) -> pl.DataFrame:
        """As text. Numbered and not named, since two files may name a column differently."""
        texts = cellwise(self.with_nulls(names), spell)
        texts.columns = list(map(str, range(len(names))))
        return texts

    def as_compared(self, names: list[str]) -> pl.DataFrame:
        """As text, without the words for missing."""
        texts = self.as_typed(names)
        if self.table.is_sequences and names == ["sequence"]:
            return texts.select(pl.all().str.to_uppercase())
        if self.table.is_lines or not self.reading.na_words:
            return texts
        return cellwise(texts, without_words_for_missing)

    def file_text(self, path: Path) -> str:
        with about(path):
            return decoded(path.read_bytes(), self._source.encoding)
