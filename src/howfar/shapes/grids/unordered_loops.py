"""The scorers of series whose order means nothing: sets of points, and samples."""

from math import inf

from numpy import float64

from howfar.compiler.foreign import spend
from howfar.shapes.grids.grid import is_beyond, least
from howfar.shapes.grids.series_steps import in_unit, root_of_total
from howfar.shapes.scorer import Context
from howfar.simd.cpu import lanes_per_register
from howfar.simd.primitives import (
    Array,
    Lanes,
    any_lane,
    fma,
    get,
    highest_lane,
    load,
    load_up_to,
    put,
    splat,
    sum_lanes,
    zeros,
)

_WIDTH = 4 * lanes_per_register(8)
_GOLDEN = 0.618
_SUMMED_AT_ONCE = 16  # on every processor, so that they all round alike


def _gcd(a: int, b: int) -> int:
    while b:
        a, b = b, a % b
    return a


def _coprime_stride(count: int) -> int:
    """A stride that comes to each of so many places once, and to all parts early."""
    stride = int(count * _GOLDEN)
    while _gcd(stride, count) > 1:
        stride += 1
    return stride


def _lay_out(points: Array, span: int, columns: Array) -> None:
    """Channel by channel, in a scattered order. The padding repeats some."""
    count, channels = points.shape
    stride = _coprime_stride(len(points))
    j = 0
    for place in range(span):
        for channel in range(channels):
            put(columns, channel * span + place, get(points, j * channels + channel))
        j += stride - count * (j + stride >= count)


def _squares(a: Array, i: int, place: int, span: int, context: Context) -> Lanes:
    total, channels = zeros(float64, _WIDTH), a.shape[1]
    for channel in range(channels):
        others = load(context.scratch.columns, channel * span + place, total)
        gap = (others - get(a, i * channels + channel)) * context.constants[0]
        total = fma(gap, gap, total)
    return total


def _directed_hausdorff(a: Array, b: Array, farthest: float, context: Context) -> float:
    """A point's search ends at any partner within the farthest so far (Taha and Hanbury, 2015)."""
    room, constants, work = context.scratch, context.constants, 0
    span = len(b) + -len(b) % _WIDTH
    stride = _coprime_stride(len(a))
    i = 0
    _lay_out(b, span, room.columns)
    for _ in range(len(a)):
        nearest, place = splat(inf, zeros(float64, _WIDTH)), 0
        while place < span and not any_lane(nearest <= farthest):
            nearest = least(nearest, _squares(a, i, place, span, context))
            place += _WIDTH
        if not any_lane(nearest <= farthest):
            farthest = -highest_lane(-nearest)
            if is_beyond(root_of_total(farthest, 0, 0, constants), constants, context.cutoff):
                break
        i += stride - len(a) * (i + stride >= len(a))
        work = spend(place, work, room.check)
    return farthest


def hausdorff_distance(a: Array, b: Array, context: Context) -> float:
    farthest = 0.0
    for _ in range(2):
        farthest = _directed_hausdorff(a, b, farthest, context)
        a, b = b, a
    return root_of_total(farthest, 0, 0, context.constants)


def wasserstein_distance(a: Array, b: Array, context: Context) -> float:
    """Of sorted samples: the mean gap between their quantiles."""
    n, m, scale = a.size, b.size, context.constants[0]
    if n == m:
        sums = zeros(float64, _SUMMED_AT_ONCE)
        for at in range(0, n, _SUMMED_AT_ONCE):
            sums += abs(load_up_to(a, at, n - at, sums) - load_up_to(b, at, n - at, sums)) * scale
        return in_unit(sum_lanes(sums) / n / scale, context.constants)
    # In shares of 1 / (n·m), each number of a lasts for m, and each of b for n.
    total = 0.0
    done = i = j = 0
    a_end, b_end = m, n
    while i < n:
        end = min(a_end, b_end)
        total += abs(get(a, i) - get(b, j)) * scale * (end - done)
        done = end
        a_moves, b_moves = a_end == end, b_end == end
        i, a_end = i + a_moves, a_end + m * a_moves
        j, b_end = j + b_moves, b_end + n * b_moves
    return in_unit(total / (n * m) / scale, context.constants)
