"""One row for each group."""

import numpy as np
import polars as pl

from howfar.items.cells import without_words_for_missing


def commonest_rows(texts: pl.Series, groups: np.ndarray) -> np.ndarray:
    """For each group in order, a row with its commonest value. Ties go to the longest.

    A blank is taken only if all are blank, and a dash or N/A only if there is no other.
    """
    real = without_words_for_missing(texts)
    real = real.set(real.str.contains(r"^[\p{P}\s]*$").fill_null(False), None)
    cells = pl.DataFrame({"group": groups, "text": real, "given": texts})
    values = (
        cells.with_row_index("row").group_by("group", "text", "given").agg(pl.len(), pl.min("row"))
    )
    text, given = pl.col("text"), pl.col("given")
    ranks = (
        "group",
        text.is_null(),
        given.is_null(),
        -pl.col("len").cast(int),
        -given.str.len_chars().cast(int),
        given,
    )
    best = values.sort(ranks).filter(pl.col("group").is_first_distinct())
    return best["row"].to_numpy().astype(np.int64)


def members_of(labels: pl.Series, groups: np.ndarray) -> pl.Series:
    """For each group in order, a list of its rows' labels."""
    rows = pl.DataFrame({"group": groups, "members": labels})
    return rows.group_by("group").agg("members").sort("group")["members"]


def originals_of(groups: np.ndarray) -> np.ndarray:
    """The first row of each row's group, or -1 for that row itself."""
    _, firsts, places = np.unique(groups, return_index=True, return_inverse=True)
    return np.where(firsts[places] == np.arange(len(groups)), -1, firsts[places])
