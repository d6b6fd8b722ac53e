"""The true pairs that `tune` measures against."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from howfar.cli.options import Reading, Source
from howfar.cli.reading.files import about
from howfar.cli.reading.formats import read_table
from howfar.cli.sides import Side
from howfar.cli.terminal import say
from howfar.items.cells import as_text
from howfar.search.loops.groups import connected


class Truth(NamedTuple):
    size: int
    """How many true pairs there are."""
    pairs: np.ndarray
    """Between two files: each as one number."""
    classes: np.ndarray | None = None
    """Within one file: a number for each row, which its duplicates share."""
    column: str | None = None

    @classmethod
    def read(cls, source: str, sides: list[Side], how: Reading) -> Truth:
        column = None
        names = map(str.casefold, sides[0].cells.columns)
        if not Path(source).exists() and source.casefold() in names:
            column = sides[0].table.find(source)
            left, right = _with_equal_cells(sides, column)
        else:
            with about(Path(source)):
                left, right = _listed(Path(source), sides, how)
        if len(sides) == 2:
            pairs = np.unique(left << 32 | right)
            truth = cls(len(pairs), pairs, None, column)
        else:
            classes = connected(len(sides[0]), left, right)
            truth = cls(_pairs_among(classes), np.empty(0), classes, column)
        if not truth.size:
            raise ValueError(f"{source} gives no true pair")
        return truth

    def holds(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        if self.classes is None:
            return np.isin(left << 32 | right, self.pairs)
        return self.classes[left] == self.classes[right]

    def pairs_in(self, groups: np.ndarray) -> tuple[int, int]:
        """How many pairs share a group, and how many of those are true."""
        return _pairs_among(groups), _pairs_among(groups << 32 | self.classes)


def _pairs_among(labels: np.ndarray) -> int:
    sizes = np.unique(labels, return_counts=True)[1]
    return int(sizes @ (sizes - 1)) // 2


def _with_equal_cells(sides: list[Side], column: str) -> tuple[np.ndarray, np.ndarray]:
    left, right = (
        as_text(side.cells[side.table.find(column)]).to_frame("key").with_row_index()
        for side in (sides[0], sides[-1])
    )
    if len(sides) == 1:
        right = right.unique("key")  # a pair with one member connects a class
    joined = left.join(right, on="key").cast({pl.UInt32: pl.Int64})
    return joined["index"].to_numpy(), joined["index_right"].to_numpy()


def _listed(path: Path, sides: list[Side], how: Reading) -> tuple[np.ndarray, np.ndarray]:
    """It is read without a header, since a row of names is simply a pair that names no row."""
    cells = read_table(path, Source(how.source(0, len(sides)).encoding, header=False)).cells
    if cells.width < 2:
        raise ValueError("it needs two columns, of the left and the right rows' --id")
    places = []
    for side, listed in zip((sides[0], sides[-1]), cells, strict=False):
        known = {label: n for n, label in enumerate(as_text(side.labels()))}
        if len(known) < len(side):
            raise ValueError(f"the labels of {side.path} must all differ")
        places.append(np.array([known.get(label, -1) for label in as_text(listed)], np.int64))
    found = (places[0] >= 0) & (places[1] >= 0)
    if 2 * found.sum() < len(found) - 1:
        raise ValueError(
            "most of its pairs name no row. Give --id, and put the left file's column first"
        )
    if unknown := np.count_nonzero(~found[1:]):
        say(f"{path}: skipped {unknown:,} pair(s) that name no row")
    return places[0][found], places[1][found]
