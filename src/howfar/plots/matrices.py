"""A heat map beside its tree."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from howfar.operations.trees import merges, named_square
from howfar.plots.figures import lettering, new_figure, shortened

_MOST_LABELS, _MOST_CELLS = 150, 1500


def plot_matrix(
    distances: ArrayLike, labels: Sequence[Any] | None = None, unit: str = "distance"
) -> Any:
    """A Matplotlib figure: a square matrix of `distances` as a heat map, in the order of its tree.

    `labels` names the items, and `unit` the colour bar. Undefined and infinite distances are grey.

    >>> import howfar as hf
    >>> words = ["cat", "cart", "dog"]
    >>> hf.plot_matrix(hf.pairwise(words, metric="levenshtein"), words, "edits")
    <Figure size ...>
    """
    square, names = named_square(distances, labels)
    count = len(square)
    finite = np.isfinite(square)
    tree = merges(np.where(finite, square, square.max(initial=0, where=finite)))
    tree[:, 2] -= tree[:, 2].min(initial=0)  # SciPy refuses negative heights
    labelled = count <= _MOST_LABELS
    side = np.clip(0.16 * count, 4, 20) if labelled else 8
    figure = new_figure(side * 1.25 + 2, side + 1)
    branches, cells = figure.subplots(1, 2, width_ratios=[1, 4], sharey=True)
    order = _draw_tree(branches, tree)
    shown = order[:: count // _MOST_CELLS + 1]
    others = square[finite & ~np.eye(count, dtype=bool)]
    image = cells.imshow(
        np.ma.masked_invalid(square[np.ix_(shown, shown)]),
        cmap="viridis_r",
        vmin=others.min() if len(others) else None,  # the diagonal would flatten the rest
        aspect="auto",
        extent=(-0.5, count - 0.5, count - 0.5, -0.5),
    )
    cells.set_facecolor("0.8")
    places, texts = (range(count), [shortened(names[n]) for n in order]) if labelled else ([], [])
    cells.tick_params(left=False, labelleft=False, right=labelled, labelright=True, length=2)
    cells.set_xticks(places, texts, rotation=90, size=8, **lettering())
    cells.set_yticks(places, texts, size=8, **lettering())
    figure.colorbar(image, shrink=0.4, pad=0.02).set_label(unit, **lettering())
    return figure


def _draw_tree(axes: Any, tree: np.ndarray) -> np.ndarray:
    """Gives the leaves from top to bottom. SciPy's own drawing recurses too deep on a chain."""
    from matplotlib.collections import LineCollection
    from scipy.cluster.hierarchy import leaves_list

    order = leaves_list(tree)
    nodes = [(0.0, float(place)) for place in np.argsort(order)]
    lines = []
    for first, second, height, _ in tree:
        a, b = nodes[int(first)], nodes[int(second)]
        lines.append([a, (height, a[1]), (height, b[1]), b])
        nodes.append((height, (a[1] + b[1]) / 2))
    axes.add_collection(LineCollection(lines, color="0.2", linewidth=0.8))
    low, high = tree[:, 2].min(), tree[:, 2].max()
    margin = (high - low or high or 1) * 0.05
    axes.set_xlim(high + margin, max(low - margin, 0))
    axes.set_axis_off()
    return order
