"""Pictures, as Matplotlib figures that no global setting has touched."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from howfar.operations.trees import merges, named_square
from howfar.runtime.text import visible

_MOST_LABELS, _LONGEST_LABEL, _MOST_CELLS = 150, 40, 1500
_FONT_PACKAGE = "noto_cjk_sans_otc"
_BLUE, _ORANGE = "#3b6ea5", "#d9822b"


def require_matplotlib() -> None:
    if not (find_spec("matplotlib") and find_spec(_FONT_PACKAGE)):
        raise ImportError('pictures need howfar\'s `plot` extra: pip install ".[plot]" in a clone')


@cache
def _lettering() -> dict[str, Any]:
    """Text that is never read as mathematics, with Chinese and Japanese from the extra's font."""
    from matplotlib.font_manager import FontProperties, fontManager

    path = str(files(_FONT_PACKAGE) / "NotoSansCJK-Regular.ttc")
    fontManager.addfont(path)
    return {
        "family": ["DejaVu Sans", FontProperties(fname=path).get_name()],
        "parse_math": False,
        "usetex": False,
    }


def _figure(width: float, height: float) -> Any:
    require_matplotlib()
    from matplotlib.figure import Figure

    return Figure((width, height), layout="constrained")


def _short(label: Any) -> str:
    text = visible(str(label))
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def plot_matrix(
    distances: ArrayLike, labels: Sequence[Any] | None = None, unit: str = "distance"
) -> Any:
    """A heat map in the order of its tree. Undefined and infinite distances are grey."""
    square, names = named_square(distances, labels)
    count, finite = len(square), np.isfinite(square)
    tree = merges(np.where(finite, square, square.max(initial=0, where=finite)))
    tree[:, 2] -= tree[:, 2].min(initial=0)  # SciPy refuses negative heights
    labelled = count <= _MOST_LABELS
    side = np.clip(0.16 * count, 4, 20) if labelled else 8
    figure = _figure(side * 1.25 + 2, side + 1)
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
    places, texts = (range(count), [_short(names[n]) for n in order]) if labelled else ([], [])
    cells.tick_params(left=False, labelleft=False, right=labelled, labelright=True, length=2)
    cells.set_xticks(places, texts, rotation=90, size=8, **_lettering())
    cells.set_yticks(places, texts, size=8, **_lettering())
    figure.colorbar(image, shrink=0.4, pad=0.02).set_label(unit, **_lettering())
    return figure


def _draw_tree(axes: Any, tree: np.ndarray) -> np.ndarray:
    """Gives the leaves from top to bottom. SciPy's own drawing recurses too deep on a chain."""
    from matplotlib.collections import LineCollection
    from scipy.cluster.hierarchy import leaves_list

    order = leaves_list(tree)
    nodes, lines = [(0.0, float(place)) for place in np.argsort(order)], []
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


def plot_scores(
    scores: ArrayLike,
    correct: ArrayLike | None = None,
    threshold: float | None = None,
    title: str = "",
) -> Any:
    """A histogram, in which a good threshold is a valley. `correct` marks the true pairs."""
    figure, values = _figure(7, 4), np.asarray(scores, np.float64).ravel()
    axes, finite = figure.subplots(), np.isfinite(values)
    if correct is None:
        axes.hist(values[finite], bins=40, color=_BLUE)
    else:
        true = np.asarray(correct, bool).ravel()
        groups = [values[finite & true], values[finite & ~true]]
        axes.hist(groups, bins=40, stacked=True, color=[_BLUE, _ORANGE], label=["true", "false"])
    if threshold is not None:
        axes.axvline(threshold, color="0.2", linestyle="--", label=f"threshold {threshold:g}")
    if correct is not None or threshold is not None:
        axes.legend(frameon=False)
    axes.set(xlabel="score", ylabel="pairs")
    axes.set_title(visible(title), **_lettering())
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def plot_outliers(distances: ArrayLike, labels: Sequence[Any] | None = None, named: int = 5) -> Any:
    """Each row's distance, with the names of the farthest."""
    figure, values = _figure(8, 4), np.asarray(distances, np.float64).ravel()
    axes, names = figure.subplots(), list(range(len(values)) if labels is None else labels)
    farthest = np.argsort(-values, kind="stable")[: min(named, np.isfinite(values).sum())]
    axes.scatter(
        range(len(values)), values, s=14 if len(values) < 2000 else 2, color=_BLUE, rasterized=True
    )
    axes.scatter(farthest, values[farthest], s=24, color=_ORANGE)
    for row in farthest:
        place = {"xytext": (0, 5), "textcoords": "offset points", "ha": "center"}
        axes.annotate(_short(names[row]), (row, values[row]), size=9, **place, **_lettering())
    axes.margins(0.08, 0.1)
    axes.set(xlabel="row", ylabel="distance to the mean", ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    return figure
