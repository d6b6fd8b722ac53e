"""Adds up tiles of distances, whose items are in order of their clusters."""

from math import nan
from typing import NamedTuple

from numpy import float64

from howfar.compiler import Kernel
from howfar.simd.primitives import Array, get, load, put, sum_lanes, where, zeros

_AT_ONCE = 8


class Means(NamedTuple):
    """For each item. It meets the others in ascending order, and so one cluster after another."""

    stops: Array
    """Where the item's cluster ends."""
    sums: Array
    """Of its distances to the cluster that it has come to."""
    counts: Array
    own: Array
    """The mean distance to the rest of its cluster."""
    nearest: Array
    """The lowest mean distance to another cluster."""


def _sum_of_defined(values: Array, start: int, stop: int) -> tuple[float, float]:
    sums = counts = zeros(float64, _AT_ONCE)
    while start + _AT_ONCE <= stop:
        lanes = load(values, start, sums)
        sums = where(lanes == lanes, sums + lanes, sums)
        counts = where(lanes == lanes, counts + 1.0, counts)
        start += _AT_ONCE
    total, count = sum_lanes(sums), sum_lanes(counts)
    for at in range(start, stop):
        if get(values, at) == get(values, at):
            total, count = total + get(values, at), count + 1
    return total, count


def _end_cluster(item: int, is_own: bool, means: Means) -> None:
    if get(means.counts, item):
        mean = get(means.sums, item) / get(means.counts, item)
        if is_own:
            put(means.own, item, mean)
        elif not get(means.nearest, item) <= mean:  # it starts as NaN
            put(means.nearest, item, mean)
    put(means.sums, item, 0)
    put(means.counts, item, 0)


@Kernel
def add_tile(tile: Array, top: int, left: int, means: Means) -> None:
    """NaN is left out."""
    height, width = tile.shape
    for item in range(top, top + height):
        values, column = tile[item - top], left
        if left <= item < left + width:
            put(values, item - left, nan)
        while column < left + width:
            stop = get(means.stops, column)
            total, count = _sum_of_defined(values, column - left, min(stop - left, width))
            put(means.sums, item, get(means.sums, item) + total)
            put(means.counts, item, get(means.counts, item) + count)
            if stop <= left + width:
                _end_cluster(item, stop == get(means.stops, item), means)
            column = stop
