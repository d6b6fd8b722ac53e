"""The weighted mean of similarities, correctly rounded where they are ratios of counts."""

from math import inf, nan
from typing import Any

from numpy import float64

from howfar.compiler import Kernel
from howfar.simd.primitives import (
    Array,
    Lanes,
    any_lane,
    fma,
    get,
    load_up_to,
    on_stack,
    put,
    splat,
    store,
    where,
    zeros,
)

_AT_ONCE = 16
_LARGEST_DENOMINATOR = 2.0**22
_ROUNDING = 2.0**-53
_ROUNDER = 1.5 * 2.0**52  # adding it and taking it away rounds to a whole number


def _fraction_near(value: Lanes, error: Lanes) -> Any:
    """The simplest numerator and denominator within the error, or else the value and 1.

    They are among the convergents of its continued fraction. A mean of 0.7 and 0.6 is then 13/20,
    where floats would give just under 0.65 and miss that threshold.
    """
    zero, one = splat(0.0, value), splat(1.0, value)
    numerator, denominator = value, one
    p, q = one, zero
    earlier_p, earlier_q = zero, one
    rest = value
    searching = value == value
    while any_lane(searching):
        whole = (rest + _ROUNDER) - _ROUNDER
        p, earlier_p = fma(whole, p, earlier_p), p
        q, earlier_q = fma(whole, q, earlier_q), q
        searching = searching & (abs(q) <= _LARGEST_DENOMINATOR)
        found = searching & (abs(fma(value, q, -p)) <= error * abs(q))
        numerator = where(found, where(q < 0.0, -p, p), numerator)
        denominator = where(found, abs(q), denominator)
        searching = searching & ~found
        rest = 1.0 / (rest - whole)
    return numerator, denominator


@Kernel
def weighted_mean(parts: Array, weights: Array, similarity: bool, out: Array) -> None:
    """Of each column's numbers that are not NaN, if those have half of the weight or more.

    Unless `similarity`, it writes 1 minus the mean.
    """
    zero, spill = zeros(float64, _AT_ONCE), on_stack(float64, _AT_ONCE)
    for first in range(0, out.size, _AT_ONCE):
        count = min(_AT_ONCE, out.size - first)
        total = shared = lacking = zero
        low, high = splat(inf, zero), splat(-inf, zero)
        for part in range(weights.size):
            value = load_up_to(parts, part * out.size + first, count, zero)
            weight = splat(get(weights, part), zero)
            total += where(value == value, weight * value, 0.0)
            shared += where(value == value, weight, 0.0)
            lacking += where(value == value, 0.0, weight)
            low, high = where(value < low, value, low), where(value > high, value, high)
        mean = where(shared >= lacking, total / shared, nan)
        numerator, denominator = _fraction_near(mean, abs(mean) * (_ROUNDING * (weights.size + 3)))
        # Rounding must not take a mean of equal numbers past a threshold that they meet.
        nearest = numerator / denominator
        mean = where(nearest < low, low, where(nearest > high, high, nearest))
        distance = where(mean == nearest, (denominator - numerator) / denominator, 1.0 - mean)
        store(spill, 0, mean if similarity else distance)
        for lane in range(count):
            put(out, first + lane, get(spill, lane))
