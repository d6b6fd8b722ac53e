"""The likeness that parts duplicates from the rest, read off the heights at which groups merge.

Duplicates make a hill near the top. Lower hills are those of households, a maker's other models and
chance. Without a clear hill near the top, there may be no duplicates at all.
"""

import numpy as np

CAUTIOUS = 0.93
_HEIGHTS = np.arange(95, 20, -1) / 100
_NEAR_TOP = np.count_nonzero(_HEIGHTS >= 0.72)
_BANDWIDTH = 0.03
_USUAL, _USUAL_SPREAD = 0.47, 0.22


def first_valley(heights: np.ndarray, items: int) -> float:
    """`heights` are from 0 to 1."""
    counts = np.bincount((heights * 100).round().astype(int), minlength=101)
    gaps = np.arange(len(counts)) / 100 - _HEIGHTS[:, None]
    density = np.exp(-0.5 * (gaps / _BANDWIDTH) ** 2) @ counts

    # From the top down: up the first hill and down its far side, heedless of noise in the counts.
    highest = np.maximum.accumulate(density)
    falls = _first(density < highest - np.sqrt(highest) / 2)
    peak = density[: min(falls, _NEAR_TOP + 1)].argmax()
    lowest = np.minimum.accumulate(density[peak:])
    rises = peak + _first(density[peak:] > lowest + np.sqrt(lowest) + 2)
    cost = np.log(density + 1) + ((_HEIGHTS - _USUAL) / _USUAL_SPREAD) ** 2
    valley = peak + cost[peak:rises].argmin()

    is_deep = density[valley] < 0.65 * density[peak]
    is_harmless = _HEIGHTS[peak] >= 0.84 and density[valley] < 0.01 * items
    is_clear = peak < _NEAR_TOP and (is_deep or is_harmless)
    too_few_to_tell = density[peak] < 3
    return float(_HEIGHTS[valley]) if is_clear or too_few_to_tell else CAUTIOUS


def crowding(heights: np.ndarray, valley: float) -> float:
    """From 0 to 1: whether another hill is just under the valley, or has pushed it up."""
    below, above = np.histogram(heights, [valley - 0.15, valley, valley + 0.15])[0]
    by_count = np.interp(below / (above + 20), [0.8, 1.1], [0, 1])
    return float(max(by_count, np.interp(valley, [0.62, 0.66], [0, 1])))


def _first(flags: np.ndarray) -> int:
    return int(flags.argmax()) if flags.any() else len(flags)
