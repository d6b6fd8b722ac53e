"""A map of clusters."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from howfar.clustering.maps import Map
from howfar.plots.figures import lettering, new_figure, shortened

_MOST_NAMED_ROWS = 80
_SMALLER, _NOISE = (0.55, 0.5, 0.45, 1), (0.8, 0.8, 0.8, 1)
_SPOTS = [(0, 5, "center", "bottom"), (0, -5, "center", "top"), (6, 0, "left", "center")]
_SPOTS += [(-6, 0, "right", "center"), (0, 18, "center", "bottom"), (0, -18, "center", "top")]


def plot_map(chart: Map, names: Sequence[str]) -> Any:
    """The largest clusters are named by their central rows, and the rows of a small table too."""
    figure = new_figure(12, 9)
    axes = figure.subplots()
    count = len(chart.places)
    order = np.argsort(chart.labels >= 0, kind="stable")  # noise goes underneath
    places, centres = chart.places[order], chart.places[chart.centres]
    size = np.clip(60_000 / count, 1.5, 45)
    colours = _colours(chart)
    if not chart.is_to_scale:
        _draw_discs(axes, chart, colours)
    axes.scatter(places.real, places.imag, size, colours[order], lw=0, rasterized=count > 2000)
    axes.scatter(centres.real, centres.imag, max(size, 16), "none", edgecolors="0.1")
    axes.set_aspect("equal", "datalim")
    axes.margins(0.08)
    axes.set_axis_off()
    axes.set_title(_caption(chart), size=9, color="0.3", loc="left")

    figure.draw_without_rendering()
    taken: list[Any] = []
    for place, text, style in _names(chart, names):
        if np.isfinite(place):
            _write_if_free(axes, place, text, style, taken)
    return figure


def _colours(chart: Map) -> np.ndarray:
    from matplotlib import colormaps

    palette = np.delete(colormaps["tab10"](range(10)), 7, axis=0)  # grey stands for noise
    colours = np.where(chart.labels[:, None] < 0, _NOISE, _SMALLER)
    for rank, centre in enumerate(chart.centres):
        colours[chart.labels == chart.labels[centre]] = palette[rank % len(palette)]
    colours[chart.is_misfit, :3] = 0.55 + 0.45 * colours[chart.is_misfit, :3]
    return colours


def _draw_discs(axes: Any, chart: Map, colours: np.ndarray) -> None:
    from matplotlib.patches import Circle

    for centre in chart.centres:
        middle = chart.places[centre]
        members = chart.places[chart.labels == chart.labels[centre]]
        radius = abs(members - middle).max() + 0.05 * len(chart.places) ** 0.5
        axes.add_patch(
            Circle((middle.real, middle.imag), radius, color=colours[centre], alpha=0.12)
        )


def _caption(chart: Map) -> str:
    if chart.is_to_scale:
        layout = "Distances are roughly to scale."
    else:
        layout = "Each cluster is a disc, and alike clusters lie near each other."
    return (
        f"{layout} A ring marks a cluster's most central row.\n"
        "Pale rows are nearer to another cluster, and grey ones are in none."
    )


def _names(chart: Map, names: Sequence[str]) -> Iterator[tuple[complex, str, dict[str, Any]]]:
    """The most important first."""
    sizes = np.bincount(chart.labels + 1)
    large, plain = {"size": 10}, {"size": 8, "color": "0.3"}
    for centre in chart.centres:
        text = f"{shortened(names[centre])} ({sizes[chart.labels[centre] + 1]:,})"
        yield chart.places[centre], text, large
    if len(names) <= _MOST_NAMED_ROWS:
        for row in np.setdiff1d(np.arange(len(names)), chart.centres):
            yield chart.places[row], shortened(names[row]), plain
    elif not chart.is_to_scale:
        is_smaller = (chart.labels >= 0) & ~np.isin(chart.labels, chart.labels[chart.centres])
        smaller = f"{len(sizes) - 1 - len(chart.centres):,} smaller clusters"
        for rows, text in (is_smaller, smaller), (chart.labels < 0, "in no cluster"):
            if rows.any():
                yield chart.places[rows].mean(), f"{text} ({rows.sum():,})", plain | large


def _write_if_free(
    axes: Any, place: complex, text: str, style: dict[str, Any], taken: list[Any]
) -> None:
    """At the first spot beside the place where it covers no other name."""
    from matplotlib.patheffects import withStroke

    style = style | lettering() | {"path_effects": [withStroke(linewidth=2.5, foreground="white")]}
    for right, up, across, down in _SPOTS:
        spot = {"xytext": (right, up), "textcoords": "offset points", "ha": across, "va": down}
        name = axes.annotate(text, (place.real, place.imag), in_layout=False, **spot, **style)
        box = name.get_window_extent()
        is_inside = box.x0 >= 0 and box.x1 <= axes.figure.bbox.x1
        if is_inside and not box.count_overlaps(taken):
            taken.append(box)
            return
        name.remove()
