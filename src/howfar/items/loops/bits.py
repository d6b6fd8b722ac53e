"""Packs rows of 0 and 1 into words, and counts their ones."""

from functools import cache

from numpy import int64

from howfar.compiler import Kernel
from howfar.simd.lengths import expect
from howfar.simd.primitives import (
    Array,
    get,
    lane_bits,
    load,
    load_up_to,
    popcount,
    put,
    sum_lanes,
    zeros,
)


def shared_bits(a: Array, b: Array) -> int:
    count, whole = 0, 0
    if a.size >= 8:
        total = zero = zeros(int64, 4)
        whole = a.size & -4
        for at in range(0, whole, 4):
            total += popcount(load(a, at, zero) & load(b, at, zero))
        count = sum_lanes(total)
    for at in range(whole, a.size):
        count += popcount(get(a, at) & get(b, at))
    return count


@cache
def count_kernel(length: int) -> Kernel:
    def count_bits(rows: Array, counts: Array) -> None:
        expect(rows, length)
        for n in range(len(rows)):
            put(counts, n, shared_bits(rows[n], rows[n]))

    return Kernel(count_bits)


@Kernel
def pack_indicators(rows: Array, out: Array, undefined: Array) -> int:
    """As `numpy.packbits` does, into int32. Gives 0 if all values are 0, 1 or NaN."""
    like = zeros(rows.dtype, 32)
    length = rows.shape[1]
    invalid = 0
    for n in range(len(rows)):
        missing = 0
        for k in range(0, length, 32):
            x = load_up_to(rows, n * length + k, rows.size - n * length - k, like)
            own = (1 << min(length - k, 32)) - 1
            bits = lane_bits(x == 1) & own
            missing |= lane_bits(x != x) & own
            invalid |= lane_bits((x != 0) & (x != 1) & (x == x)) & own
            # A byte's first bit is its highest.
            for shift, mask in ((1, 0x55555555), (2, 0x33333333), (4, 0x0F0F0F0F)):
                bits = ((bits & mask) << shift) | ((bits >> shift) & mask)
            put(out, n * out.shape[1] + (k >> 5), bits)
        put(undefined, n, missing != 0)
    return invalid
