"""What a column holds, and its cells without the differences that never matter."""

import html
from enum import StrEnum

import numpy as np
import polars as pl

from howfar.items.folding import fully_folded

_LONG = 150  # characters
_RESPELLINGS = (
    (r"['’`]", ""),
    (r"\b(\pL)\.\b", "${1}"),  # I.B.M.
    (r"(\d)\.0+\b", "${1}"),
    (r"\b(\pL{1,4})-(\pL*\d)", "${1}${2}"),  # model numbers, such as PS-LX350
    (r"(\d)[-/](\pL)", "${1}${2}"),
    (r"(^|[^\pL+])[+#]+", "${1} "),  # but C++ and C# are not C
    (r"[^\pL\pN\pM\p{So}+#]+", " "),
    # Telephone numbers.
    (r"^ ?(\d{2,5}) (\d{3,4}) (\d{3,4})$|^ ?(\d{3,5}) (\d{5,8})$", "${1}${2}${3}${4}${5}"),
)


class Kind(StrEnum):
    TEXT = "text"
    LONG_TEXT = "long text"
    CODE = "codes"
    NUMBER = "numbers"
    IDENTIFIER = "identifiers"
    BLANK = "blank"


def respelled(values: pl.Series) -> pl.Series:
    """Words and numbers with one space between them. Only signs stay as they are."""
    odd = values.str.contains(r"[^\x00-\x7f]|&#?\w+;").arg_true()
    if len(odd):
        plain = [fully_folded(html.unescape(text)) for text in values[odd]]
        values = values.clone().scatter(odd, pl.Series(plain, dtype=pl.String))
    values = values.str.to_lowercase()
    for pattern, replacement in _RESPELLINGS:
        if values.str.contains(pattern).any():  # which is far quicker than replacing nothing
            values = values.str.replace_all(pattern, replacement)
    return values.str.strip_chars().replace("", None)


def quantities(values: pl.Series) -> pl.Series:
    """Null for what is no number. A currency may come with one."""
    bare = values.str.replace_all(r"^[\p{Sc} ]+|[\p{Sc}% ]+$| [A-Za-z]{3}$", "")
    bare = bare.str.replace(r"^([^.,]*),(\d\d?)$", "${1}.${2}").str.replace_all(",", "")
    numbers = bare.cast(pl.Float64, strict=False)
    return numbers.set(~numbers.is_finite().fill_null(False), None)


def kind_of(values: pl.Series) -> Kind:
    """From the distinct values, whatever their order."""
    sample = values.filter(values.hash() % (len(values) // 2000 + 1) == 0)
    if not len(sample):
        return Kind.BLANK
    is_number = quantities(sample).is_not_null().to_numpy()
    has_fraction = sample.str.contains(r"^-|[.,]\d").to_numpy()
    if is_number.mean() > 0.8 and has_fraction.mean() > 0.3:
        return Kind.NUMBER
    lengths = sample.str.len_chars().to_numpy()
    if lengths.mean() > _LONG:
        return Kind.LONG_TEXT
    digits = sample.str.count_matches(r"\d").to_numpy()
    return Kind.CODE if np.mean(digits / lengths.clip(1)) > 0.3 else Kind.TEXT


def are_serial(cells: pl.Series) -> bool:
    """Whether they number the rows: all differ, and they lie close together or look made up."""
    if (
        len(cells) < 2
        or cells.null_count()
        or not cells.head(1000).str.contains(r"^\S*\d\S*$").all()
    ):
        return False
    if cells.n_unique() < len(cells):
        return False
    if cells.str.contains(r"(?i)^[0-9a-f-]{24,}$").all():
        return True
    parts = cells.str.extract_groups(r"^(\D*)(\d{1,18})$").struct.unnest()
    prefixes, numbers = parts[:, 0], parts[:, 1].cast(pl.Int64, strict=False)
    if numbers.null_count() or prefixes.n_unique() > 1:
        return False
    span = int(np.ptp(numbers.to_numpy())) + 1
    if numbers.is_between(1800, 2100).all():  # years
        return span == len(cells) > 3
    return span <= 20 * len(cells) or prefixes[0] not in ("", "+", "-") or len(cells) >= 50
