"""Checks on metrics' parameters."""

from fractions import Fraction
from math import lcm
from numbers import Integral, Real
from typing import Any

import numpy as np


def number(name: str, value: Any, rule: str, holds: Any) -> float:
    """`value` as a float for which `holds(value)` is true. `rule` says that in words."""
    if not isinstance(value, (float, int, Real)) or isinstance(value, bool):
        raise TypeError(f"{name} must be a number {rule}, not {value!r}")
    if not holds(float(value)):
        raise ValueError(f"{name} must be a number {rule}, not {value!r}")
    return float(value)


def whole_number(name: str, value: Any, least: int) -> int:
    if not isinstance(value, (int, Integral)) or isinstance(value, bool):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if value < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    return int(value)


def finite_array(name: str, value: Any, dimensions: int, allow_nan: bool = False) -> np.ndarray:
    """A read-only float64 copy, so that nothing can change a metric after it is made."""
    try:
        array = np.array(value, np.float64, order="C")
    except TypeError, ValueError:
        raise TypeError(f"{name} must be an array of numbers") from None
    if array.ndim != dimensions or not array.size:
        raise ValueError(f"{name} must be a {dimensions}-D array, not one of shape {array.shape}")
    if not (np.isfinite(array) | (np.isnan(array) & allow_nan)).all():
        raise ValueError(f"{name} must be finite, without NaN or infinity")
    array.flags.writeable = False
    return array


def per_column(name: str, value: Any) -> np.ndarray:
    array = finite_array(name, value, dimensions=1)
    if (array < 0).any():
        raise ValueError(f"{name} must not be negative")
    return array


def require_columns(name: str, have: int, dimensions: int) -> None:
    if have != dimensions:
        raise ValueError(
            f"the metric has {name} for {have} columns, but the vectors have {dimensions}"
        )


def over_one_denominator(*values: float) -> tuple[float, ...]:
    """Numerators and then their denominator, whole if they can be: 0.1 means one tenth."""
    fractions = [Fraction(float(value)).limit_denominator(10_000) for value in values]
    if [float(fraction) for fraction in fractions] != list(values):
        return *map(float, values), 1.0
    denominator = lcm(*(fraction.denominator for fraction in fractions))
    return *(float(fraction * denominator) for fraction in fractions), float(denominator)
