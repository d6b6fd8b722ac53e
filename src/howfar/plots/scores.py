"""A score for each pair or row."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from howfar.plots.figures import BLUE, ORANGE, lettering, new_figure, shortened
from howfar.runtime.text import visible


def plot_scores(
    scores: ArrayLike,
    correct: ArrayLike | None = None,
    threshold: float | None = None,
    title: str = "",
) -> Any:
    """A Matplotlib figure: a histogram of `scores`, in which a good threshold is a valley.

    `correct` has a flag for each score, which marks the true pairs. `threshold` draws a line, and
    `title` goes above.

    >>> import howfar as hf
    >>> hf.plot_scores([0.2, 0.3, 0.9], [False, False, True], threshold=0.6)
    <Figure size ...>
    """
    figure = new_figure(7, 4)
    axes = figure.subplots()
    values = np.asarray(scores, np.float64).ravel()
    finite = np.isfinite(values)
    if correct is None:
        axes.hist(values[finite], bins=40, color=BLUE)
    else:
        true = np.asarray(correct, bool).ravel()
        groups = [values[finite & true], values[finite & ~true]]
        axes.hist(groups, bins=40, stacked=True, color=[BLUE, ORANGE], label=["true", "false"])
    if threshold is not None:
        axes.axvline(threshold, color="0.2", linestyle="--", label=f"threshold {threshold:g}")
    if correct is not None or threshold is not None:
        axes.legend(frameon=False)
    axes.set(xlabel="score", ylabel="pairs")
    axes.set_title(visible(title), **lettering())
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def plot_outliers(distances: ArrayLike, labels: Sequence[Any] | None = None, named: int = 5) -> Any:
    """A Matplotlib figure of each row's distance, with the `labels` of the `named` farthest.

    >>> import howfar as hf
    >>> hf.plot_outliers([0.5, 0.8, 4.0], ["plum", "pear", "melon"], named=1)
    <Figure size ...>
    """
    figure = new_figure(8, 4)
    axes = figure.subplots()
    values = np.asarray(distances, np.float64).ravel()
    names = list(range(len(values)) if labels is None else labels)
    farthest = np.argsort(-values, kind="stable")[: min(named, np.isfinite(values).sum())]
    axes.scatter(
        range(len(values)), values, s=14 if len(values) < 2000 else 2, color=BLUE, rasterized=True
    )
    axes.scatter(farthest, values[farthest], s=24, color=ORANGE)
    for row in farthest:
        place = {"xytext": (0, 5), "textcoords": "offset points", "ha": "center"}
        axes.annotate(shortened(names[row]), (row, values[row]), size=9, **place, **lettering())
    axes.margins(0.08, 0.1)
    axes.set(xlabel="row", ylabel="distance to the mean", ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    return figure
