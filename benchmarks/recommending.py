"""Prints the recall at 10 of the recipe for recommending, on MovieLens.

A film is liked if it got 4 stars or more. Each user with at least ten has the last five held out.
"""

import os
from pathlib import Path

import numpy as np
import polars as pl

import howfar as hf

HELD_OUT, SHOWN, NEIGHBOURS = 5, 10, 100


def split(ratings: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The ratings that are known, and the likes that are to be found."""
    liked = ratings.filter(pl.col("rating") >= 4).filter(pl.len().over("userId") >= 2 * HELD_OUT)
    hidden = liked.sort("timestamp", "movieId").group_by("userId").tail(HELD_OUT)
    return ratings.join(hidden, on=["userId", "movieId"], how="anti"), hidden


def recall(scores: np.ndarray, watched: hf.LabelledRows, hidden: pl.DataFrame) -> float:
    """`scores` has a row for each user and a column for each film."""
    best = np.argsort(-np.where(watched.rows.T.toarray(), -np.inf, scores), kind="stable")
    shown = dict(zip(watched.features, watched.items[best[:, :SHOWN]], strict=True))
    return np.mean([film in shown[user] for user, film in hidden["userId", "movieId"].rows()])


if __name__ == "__main__":
    known, hidden = split(
        pl.read_csv(Path(os.environ["HOWFAR_DATA"], "movielens-small/ratings.csv.gz"))
    )
    watched = hf.pivot(known, "movieId", "userId")
    stars = hf.pivot(known, "movieId", "userId", "rating")
    print(f"the most watched films: {recall(watched.rows.sum(axis=1), watched, hidden):.3f}")
    for films, metric in (watched, hf.Cosine()), (stars, hf.AdjustedCosine(shrinkage=25)):
        similar = hf.nearest(films, metric=metric, k=NEIGHBOURS, similarity=True).to_sparse()
        print(f"{metric!r}: {recall((watched.rows.T @ similar).toarray(), watched, hidden):.3f}")
