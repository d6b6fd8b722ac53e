"""Elementary functions for lanes and plain floats, good to a few units in the last place.

Each reduces its argument to a short interval and sums a Taylor series there, without branches.
"""

from math import factorial, inf, nan, pi

from howfar.simd.primitives import (
    Lanes,
    by_precision,
    fma,
    polynomial,
    power_of_two,
    split_exponent,
    sqrt,
    where,
)

# ln 2 in two parts. The first has so few bits that its product with any exponent is exact.
_LN2_HIGH = 355 / 512
_LN2_LOW = -0.00021219444005469058
_LN2 = _LN2_HIGH + _LN2_LOW

_ATANH_SERIES = tuple(2 / (2 * n + 1) for n in range(11))
_EXPM1_SERIES = tuple(1 / factorial(n + 1) for n in range(13))
_SINE_SERIES = tuple((-1) ** n / factorial(2 * n + 1) for n in range(11))
_ATAN_SERIES = tuple((-1) ** n / (2 * n + 1) for n in range(11))
_SHORT_ATANH_SERIES = _ATANH_SERIES[:5]
_SHORT_EXPM1_SERIES = _EXPM1_SERIES[:7]


def clip(x: Lanes, low: Lanes, high: Lanes) -> Lanes:
    """x, moved into a range. NaN stays NaN."""
    raised = where(x < low, low, x)
    return where(raised > high, high, raised)


def log(x: Lanes) -> Lanes:
    subnormal = x < by_precision(x, 2.0**-126, 2.0**-1022)
    mantissa, exponent = split_exponent(where(subnormal, x * 2.0**54, x))
    exponent = where(subnormal, exponent - 54.0, exponent)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    series = polynomial(ratio * ratio, by_precision(x, _SHORT_ATANH_SERIES, _ATANH_SERIES))
    result = where(x < inf, fma(exponent, _LN2, ratio * series), x)
    return where(x > 0.0, result, where(x == 0.0, -inf, nan))


def log1p(x: Lanes) -> Lanes:
    """`log(1 + x)`, accurate near 0 too: the quotient undoes the rounding of the sum."""
    total = 1.0 + x
    return where((total == 1.0) | (x == inf), x, log(total) * (x / (total - 1.0)))


def exp(x: Lanes) -> Lanes:
    limit = by_precision(x, 150.0, 1400.0)
    exponent, rest = _reduce(clip(x, -limit, limit))
    # Scaling in two steps lets the result overflow or fade through the subnormals.
    half = _rounded(exponent, 0.5)
    return (rest + 1.0) * power_of_two(half) * power_of_two(exponent - half)


def one_minus_decay(x: Lanes) -> Lanes:
    """`1 - exp(-x)` for x >= 0, accurate near 0 too."""
    exponent, rest = _reduce(-where(x > 64.0, 64.0, x))
    scale = power_of_two(exponent)
    return fma(-scale, rest, 1.0 - scale)


def power(x: Lanes, exponent: Lanes) -> Lanes:
    """`x**exponent` for x >= 0 and exponent > 0. The error grows with the result's logarithm."""
    return exp(log(x) * exponent)


def sine_of_degrees(x: Lanes) -> Lanes:
    """For x from -90 to 90."""
    radians = x * (pi / 180)
    return radians * polynomial(radians * radians, _SINE_SERIES)


def angle(sine: Lanes, cosine: Lanes) -> Lanes:
    """From 0 to π/2, in radians. It is halved three times, and the tangent is then small."""
    twice = sqrt(2.0 + 2.0 * cosine)  # the cosine of the half, doubled
    quarter = sqrt(2.0 + twice)
    tangent = 2.0 * sine / (twice * quarter * (2.0 + quarter))
    return 8.0 * tangent * polynomial(tangent * tangent, _ATAN_SERIES)


def _reduce(x: Lanes) -> tuple[Lanes, Lanes]:
    """`(n, r)` with `exp(x) = 2**n * (1 + r)`."""
    exponent = _rounded(x, 1 / _LN2)
    small = fma(exponent, -_LN2_LOW, fma(exponent, -_LN2_HIGH, x))
    series = polynomial(small, by_precision(x, _SHORT_EXPM1_SERIES, _EXPM1_SERIES))
    return exponent, small * series


def _rounded(x: Lanes, factor: float) -> Lanes:
    """The whole number nearest to `x * factor`: adding a large one pushes the fraction out."""
    large = by_precision(x, 1.5 * 2.0**23, 1.5 * 2.0**52)
    return fma(x, factor, large) - large
