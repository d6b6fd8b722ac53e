"""The likeness that parts duplicates from the rest, read off the heights at which groups merge.

Duplicates make a hill near the top. Lower hills are those of households, a maker's other models and
chance. Without a clear hill near the top, there may be no duplicates at all.
"""

import numpy as np

CAUTIOUS = 0.93
"""Stands for the valley where none shows."""
_HEIGHTS = np.arange(95, 20, -1) / 100
_NEAR_TOP = np.count_nonzero(_HEIGHTS >= 0.72)
_TOP = 0.84
_BANDWIDTH = 0.03
_USUAL, _USUAL_SPREAD = 0.5, 0.22


def first_valley(heights: np.ndarray, items: int) -> float:
    """`heights` are from 0 to 1."""
    # Rows that differ only in spacing would make a hill of their own, above all typos.
    counts = np.bincount((heights[heights < 0.97] * 100).round().astype(int), minlength=101)
    gaps = np.arange(len(counts)) / 100 - _HEIGHTS[:, None]
    density = np.exp(-0.5 * (gaps / _BANDWIDTH) ** 2) @ counts

    cost = np.log(density + 1) + ((_HEIGHTS - _USUAL) / _USUAL_SPREAD) ** 2
    is_rich = np.count_nonzero(heights >= _TOP) > 0.15 * items
    found, start = CAUTIOUS, 0
    # A shallow dip may be noise within the hill, so the way down goes on from there.
    while start < _NEAR_TOP:
        peak, end = _next_hill(density, start)
        if density[peak] < 3:  # too few to tell
            return float(_HEIGHTS[peak + cost[peak:end].argmin()]) if not start else found
        if peak >= _NEAR_TOP:
            break
        valley = peak + cost[peak:end].argmin()
        # A small hill that is short of the top is more likely of sequels and new editions.
        is_high = _HEIGHTS[peak] >= _TOP
        share = np.sum(heights >= _HEIGHTS[valley]) / items
        is_slight = share < 0.08 and density[valley] > 0.003 * items
        if density[valley] < 0.65 * density[peak] and (is_high or not is_slight):
            return float(_HEIGHTS[valley])
        if is_rich or (is_high and density[valley] < 0.01 * items):
            found = float(_HEIGHTS[valley])
        if not is_rich:
            break
        start = end
    return found


def _next_hill(density: np.ndarray, start: int) -> tuple[int, int]:
    """Its peak, and where the next one begins, heedless of the noise in counts."""
    rest = density[start:]
    highest = np.maximum.accumulate(rest)
    falls = _first(rest < highest - np.sqrt(highest) / 2)
    peak = start + int(rest[: min(falls, _NEAR_TOP + 1 - start)].argmax())
    lowest = np.minimum.accumulate(density[peak:])
    return peak, peak + _first(density[peak:] > lowest + np.sqrt(lowest) + 2)


def crowding(heights: np.ndarray, valley: float) -> float:
    """From 0 to 1: whether another hill is just under the valley, or has pushed it up."""
    below, above = np.histogram(heights, [valley - 0.15, valley, valley + 0.15])[0]
    by_count = np.interp(below / (above + 20), [0.8, 1.1], [0, 1])
    return float(max(by_count, np.interp(valley, [0.62, 0.66], [0, 1])))


def _first(flags: np.ndarray) -> int:
    return int(flags.argmax()) if flags.any() else len(flags)
