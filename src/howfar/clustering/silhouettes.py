"""Each item's mean distances to its own cluster and to the nearest other, and its silhouette."""

from typing import NamedTuple

import numpy as np

from howfar.clustering.silhouette_loops import Means, add_tile
from howfar.runtime.threads import Run
from howfar.search.comparison import ACCURACY, DOUBLE, Comparison
from howfar.search.mirroring import Relay
from howfar.search.scan import Scan, Strip
from howfar.search.tile_search import shaped, turned_over


class Cohesion(NamedTuple):
    """For each item. A mean is NaN if it has no defined distance to go by."""

    own: np.ndarray
    silhouettes: np.ndarray


def cohesion_of(comparison: Comparison, labels: np.ndarray, run: Run) -> Cohesion:
    """Labels are from 0, or -1 for the items to leave out."""
    order = np.argsort(labels, kind="stable")[np.count_nonzero(labels < 0) :]
    found = Cohesion(*np.full((2, len(labels)), np.nan))
    if not len(order):
        return found
    sizes = np.bincount(labels[order])
    stops = np.repeat(np.cumsum(sizes), sizes)
    means = Means(stops, *np.zeros((2, len(order))), *np.full((2, len(order)), np.nan))
    _add_tiles(comparison.subset(order, order), means, run)
    is_alone = (np.repeat(sizes, sizes) == 1) & ~np.isnan(means.nearest)
    found.own[order] = means.own
    found.silhouettes[order] = np.where(is_alone, 0.0, _silhouettes(means.own, means.nearest))
    return found


def central_items(labels: np.ndarray, cohesion: Cohesion) -> np.ndarray:
    """For each cluster, the item with the lowest mean distance to the others."""
    order = np.lexsort((cohesion.own, labels))
    return order[labels[order].searchsorted(np.arange(labels.max() + 1))]


def _silhouettes(own: np.ndarray, nearest: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        gap, scale = nearest - own, np.maximum(abs(own), abs(nearest))
        ratio = np.where(np.isinf(gap), np.sign(gap), gap / scale)
        return np.where(own == nearest, 0.0, ratio)


def _add_tiles(comparison: Comparison, means: Means, run: Run) -> None:
    count, relay = comparison.shape[0], Relay()
    scan = Scan(comparison, ACCURACY[DOUBLE], run, tallest=count, may_mirror=True)

    def add_strip(strip: Strip) -> None:
        buffers = np.empty((2, scan.area(strip)))
        for tile in scan.tiles(strip):
            rows, columns, _ = tile
            values = shaped(buffers[0], rows, columns)
            scan.write(tile, values, 0, 0)
            if scan.mirrors:
                turned, _ = turned_over(values, rows, columns, buffers[1])
                relay.wait(strip.rows, columns.stop)
                add_tile(turned, columns.start, rows.start, means)
            add_tile(values, rows.start, columns.start, means)
            relay.report(strip.rows, columns.stop)

    scan.map(add_strip)
