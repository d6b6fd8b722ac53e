"""What every reader gives."""

from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from howfar.cli.columns import own_name
from howfar.measures.base import suggestion


class Table(NamedTuple):
    path: Path
    cells: pl.DataFrame
    separator: str = ","
    items: Any = None
    """An array's rows or a folder's files, which the cells only label."""
    is_lines: bool = False
    overflow: str | None = None
    """Which row has more cells than the header, if any has."""
    is_sequences: bool = False
    """Whether it is FASTA or FASTQ, in which letter case says nothing about the letter."""

    def find(self, wanted: str) -> str:
        """A column's name in `cells`, from one in any letter case."""
        key = wanted.strip().casefold()
        own = {name: own_name(name).strip() for name in self.cells.columns}
        found = [name for name in own if own[name] == wanted.strip()]
        found = found or [name for name in own if own[name].casefold() == key]
        if len(found) > 1:
            raise ValueError(
                f"{len(found)} columns are named {wanted!r}. Rename all but the one that you mean"
            )
        if found:
            return found[0]
        if "，" in key or "、" in key:
            raise ValueError(f"there is no column {wanted!r}. Separate names by an ASCII comma")
        hint = suggestion(key, map(str.casefold, own.values()))
        listed = f" There are: {', '.join(own.values()):.200}. --skip-rows skips a title"
        raise ValueError(f"there is no column {wanted!r}.{hint or listed}")
