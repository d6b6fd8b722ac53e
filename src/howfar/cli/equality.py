"""When cells count as the same: as keys for --by, and as rows that may score 1."""

import re
import unicodedata
from collections.abc import Callable

import numpy as np
import polars as pl

from howfar.cli.columns import cellwise
from howfar.items.equals import first_equal_rows
from howfar.items.folding import folded

_DIGITS_OF_A_FLOAT = 15
_OTHER_WIDTHS = re.compile("[\uff00-\uffef]+")


def as_key(cells: pl.Series) -> pl.Series:
    """Without letter case, width, spacing and invisible characters. 10115.0 is 10115."""
    keys = _respelled(cells, folded).str.replace(r"^([+-]?[0-9]+)\.0*$", "$1")
    return keys.replace("", None)


def _strictly_folded(text: str) -> str:
    """Unlike NFKC, it keeps 10⁵ from being 105."""
    text = _OTHER_WIDTHS.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), text)
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


def _respelled(cells: pl.Series, fold: Callable[[str], str]) -> pl.Series:
    foreign = cells.filter(cells.str.len_bytes() > cells.str.len_chars()).unique()
    if len(foreign):
        cells = cells.replace(foreign, list(map(fold, foreign)))
    return cells.str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()


def identities_of_texts(sides: list[pl.DataFrame]) -> list[np.ndarray]:
    """A number for each row, shared by those equal up to letter case, width and spacing."""
    spelled = [cellwise(side, lambda text: _respelled(text, _strictly_folded)) for side in sides]
    # Two files may cut the same text into different numbers of columns.
    separator = "\0" if len({side.width for side in sides}) == 1 else " "
    joined = pl.concat_str(pl.all().fill_null(""), separator=separator)
    rows = pl.concat([side.select(joined).to_series() for side in spelled])
    return _split(rows.rank("dense").to_numpy(), sides)


def identities_of_numbers(vectors: list[np.ndarray], sides: list[pl.DataFrame]) -> list[np.ndarray]:
    """`sides` has their cells as text, in which digits can differ that no float shows."""
    rows = np.concatenate(vectors) + 0  # which makes -0.0 equal to 0.0
    labels = np.zeros(len(rows), np.int64)
    if all(side.width for side in sides) and len({side.width for side in sides}) == 1:
        labels += np.concatenate(identities_of_texts([cellwise(s, _long_digits) for s in sides]))
    return _split(first_equal_rows(rows, labels) if len(rows) else labels, vectors)


def _long_digits(cells: pl.Series) -> pl.Series:
    """The significant digits, or null where a float holds them all."""
    digits = cells.str.replace_all(r"[eE].*|[^0-9]", "").str.strip_chars("0")
    return digits.set((digits.str.len_bytes() <= _DIGITS_OF_A_FLOAT).fill_null(False), None)


def _split(numbers: np.ndarray, sides: list[pl.DataFrame] | list[np.ndarray]) -> list[np.ndarray]:
    return np.split(
        numbers.astype(np.int64), np.cumsum([len(side) for side in sides[:-1]], dtype=int)
    )
