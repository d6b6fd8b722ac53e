"""A matrix of distances as a tree, by average linkage."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from howfar.runtime.text import visible


def named_square(
    distances: ArrayLike, labels: Sequence[Any] | None
) -> tuple[np.ndarray, list[str]]:
    square = np.asarray(distances, np.float64)
    if square.ndim != 2 or len(square) != square.shape[1] or len(square) < 2:
        raise ValueError(
            f"a tree needs a square matrix of two items or more, not shape {square.shape}"
        )
    names = [visible(str(label)) for label in (range(len(square)) if labels is None else labels)]
    if len(names) != len(square):
        raise ValueError(f"there are {len(names):,} labels for {len(square):,} items")
    return square, names


def merges(square: np.ndarray) -> np.ndarray:
    """SciPy's linkage matrix. The two orders of a pair count as their mean."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    return linkage(squareform(square / 2 + square.T / 2, checks=False), "average")


def newick(distances: ArrayLike, labels: Sequence[Any] | None = None) -> str:
    """The tree of a square matrix of `distances`, by average linkage, in the Newick format.

    `labels` names the leaves, which are otherwise numbered. A path between two leaves is as long as
    their groups' mean distance.

    >>> import howfar as hf
    >>> hf.newick([[0, 2, 6], [2, 0, 6], [6, 6, 0]], ["a", "b", "c"])
    '(c:3,(a:1,b:1):2);'
    """
    square, names = named_square(distances, labels)
    if (undefined := ~np.isfinite(square)).any():
        raise ValueError(
            f"a tree needs finite distances, which {names[undefined.sum(axis=1).argmax()]!r} lacks"
        )
    texts = dict(enumerate(map(_quoted_if_needed, names)))
    heights = [0.0] * len(names)
    for first, second, distance, _ in merges(square):
        branches = (
            f"{texts.pop(n)}:{distance / 2 - heights[n]:.6g}" for n in (int(first), int(second))
        )
        texts[len(heights)] = f"({','.join(branches)})"
        heights.append(distance / 2)
    return texts.popitem()[1] + ";"


def _quoted_if_needed(name: str) -> str:
    if re.fullmatch(r"([^\W_]|[./+-])+", name):
        return name
    return "'" + name.replace("'", "''") + "'"
