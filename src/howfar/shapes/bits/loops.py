"""Loops on rows of packed bits, as 64-bit words.

The tile loop transposes a panel of items, so that one register has the same bit of hundreds
of items. A row then adds up just the registers of its own set bits, in binary, a *plane* for each
digit. That takes a few plain instructions a set bit, and no population count.
"""

from functools import cache
from typing import Any

from numpy import int64, uint8

from howfar.compiler import Kernel
from howfar.compiler.foreign import address_of, array_at
from howfar.items.bits import BitRows
from howfar.items.loops.bits import shared_bits
from howfar.shapes.dense.tile_loops import finishing
from howfar.shapes.scorer import Context
from howfar.simd.cpu import lanes_per_register
from howfar.simd.lengths import expect
from howfar.simd.primitives import (
    Array,
    Function,
    Lanes,
    gather,
    get,
    load,
    put,
    several,
    splat,
    store,
    trailing_zeros,
    zeros,
)

FINISHED_AT_ONCE = 32
BITS_AT_ONCE = 8
_MOST_IN_A_BYTE = 248


def panel_width() -> int:
    return 64 * lanes_per_register(8)


def bits_at(rows: BitRows, n: int) -> Any:
    return rows.words[n], get(rows.counts, n)


@cache
def pair_for(score: Function) -> Function:
    """The scorer of a formula of counts."""
    return lambda a, b, context: score(
        float(shared_bits(a[0], b[0])), a[1], b[1], context.constants
    )


@cache
def all_pairs(pair: Function, length: int) -> Kernel:
    def score_all(left: BitRows, right: BitRows, context: Context, out: Array, at: int) -> None:
        expect(left.words, length)
        expect(right.words, length)
        for i in range(left.counts.size):
            for j in range(right.counts.size):
                score = pair(bits_at(left, i), bits_at(right, j), context)
                put(out, at + i * out.shape[1] + j, score)

    return Kernel(score_all)


@Kernel
def list_bits(rows: Array, lanes: int, starts: Array, places: Array) -> None:
    """Where each row's set bits are in a panel, padded to `BITS_AT_ONCE` with its last zeros."""
    size, words = 0, rows.shape[1]
    put(starts, 0, 0)
    for row in range(len(rows)):
        for word in range(words):
            bits = get(rows, row * words + word)
            while bits:
                put(places, size, (64 * word + trailing_zeros(bits)) * lanes)
                bits &= bits - 1
                size += 1
        while size % BITS_AT_ONCE:
            put(places, size, 64 * words * lanes)
            size += 1
        put(starts, row + 1, size)


def _swapped(low: Lanes, high: Lanes, shift: int, mask: int) -> Any:
    moved = ((low >> shift) ^ high) & mask
    return low ^ (moved << shift), high ^ moved


def _transposed(rows: Any, unit: int, masks: Any) -> Any:
    """Eight registers, with every 8 × 8 square of `unit`-bit pieces transposed."""
    a, b, c, d, e, f, g, h = rows
    (a, b), (c, d) = _swapped(a, b, unit, masks[0]), _swapped(c, d, unit, masks[0])
    (e, f), (g, h) = _swapped(e, f, unit, masks[0]), _swapped(g, h, unit, masks[0])
    (a, c), (b, d) = _swapped(a, c, 2 * unit, masks[1]), _swapped(b, d, 2 * unit, masks[1])
    (e, g), (f, h) = _swapped(e, g, 2 * unit, masks[1]), _swapped(f, h, 2 * unit, masks[1])
    (a, e), (b, f) = _swapped(a, e, 4 * unit, masks[2]), _swapped(b, f, 4 * unit, masks[2])
    (c, g), (d, h) = _swapped(c, g, 4 * unit, masks[2]), _swapped(d, h, 4 * unit, masks[2])
    return a, b, c, d, e, f, g, h


_BIT_MASKS = 0x5555555555555555, 0x3333333333333333, 0x0F0F0F0F0F0F0F0F
_BYTE_MASKS = 0x00FF00FF00FF00FF, 0x0000FFFF0000FFFF, 0x00000000FFFFFFFF


def _full_adder(a: Lanes, b: Lanes, c: Lanes) -> Any:
    either = a ^ b
    return either ^ c, (a & b) | (either & c)


def _plus_four(ones: Lanes, twos: Lanes, panel: Array, places: Array, at: int) -> Any:
    """The new ones and twos, and the carry into the fours."""
    a, b = load(panel, get(places, at), ones), load(panel, get(places, at + 1), ones)
    c, d = load(panel, get(places, at + 2), ones), load(panel, get(places, at + 3), ones)
    ones, first = _full_adder(a, b, ones)
    ones, second = _full_adder(c, d, ones)
    twos, carry = _full_adder(first, second, twos)
    return ones, twos, carry


def _planes(panel: Array, places: Array, start: int, stop: int, zero: Lanes) -> Any:
    p0 = p1 = p2 = p3 = p4 = p5 = p6 = p7 = zero
    for at in range(start, stop, BITS_AT_ONCE):
        p0, p1, first = _plus_four(p0, p1, panel, places, at)
        p0, p1, second = _plus_four(p0, p1, panel, places, at + 4)
        p2, carry = _full_adder(first, second, p2)
        p3, carry = p3 ^ carry, p3 & carry
        p4, carry = p4 ^ carry, p4 & carry
        p5, carry = p5 ^ carry, p5 & carry
        p6, p7 = p6 ^ carry, p7 | (p6 & carry)
    return p0, p1, p2, p3, p4, p5, p6, p7


@cache
def panel_kernel() -> Kernel:
    """Transposes full panels. Bit b of a register's byte y belongs to item `b * bytes + y`."""
    lanes, width = lanes_per_register(8), panel_width()

    def transpose_panels(items: Array, square: Array, panels: Array) -> None:
        words, zero = items.shape[1], zeros(int64, lanes)
        eight = several(zero, 8)
        for panel in range(len(items) // width):
            for word in range(words):
                for y in range(8):
                    for b in range(8):
                        item = panel * width + b * 8 * lanes + y
                        gathered = gather(items, item * words + word, 8 * words, zero)
                        store(square, (8 * b + y) * lanes, gathered)
                # To transpose a 64 × 64 square, transpose its bytes and then the bits within them.
                for b in range(8):
                    registers = _transposed(load(square, 8 * b * lanes, eight), 8, _BYTE_MASKS)
                    for y in range(8):
                        store(panels[panel], (64 * word + 8 * y + b) * lanes, registers[y])
                for y in range(8):
                    at = (64 * word + 8 * y) * lanes
                    registers = _transposed(load(panels[panel], at, eight), 1, _BIT_MASKS)
                    store(panels[panel], at, registers)

    return Kernel(transpose_panels)


@cache
def tile_kernel(score: Function) -> Kernel:
    """Writes `score(shared bits, row's bits, item's bits, constants)`, computed in `sums`' type."""
    lanes, width = lanes_per_register(8), panel_width()
    write = finishing(
        lambda ab, aa, bb, constants: (score(ab, aa, bb, constants), splat(0.0, ab) == 0.0),
        FINISHED_AT_ONCE,
    )

    def bits_tile(
        rows: Any, items: Any, constants: Array, room: Any, out: Array, corner: int
    ) -> None:
        starts, places, row_counts = rows
        panels, item_counts, item_count = items
        digits, sums, spill, needs_rescore = room
        target = out, spill, needs_rescore
        zero, like = zeros(int64, lanes), zeros(sums.dtype, FINISHED_AT_ONCE)
        counted = array_at(address_of(digits), (width,), uint8)
        for first in range(0, item_count, width):
            panel = panels[first // width]
            for row in range(starts.size - 1):
                start, stop = get(starts, row), get(starts, row + 1)
                earlier = False  # whether `sums` has counts that outgrew a byte
                while True:
                    end = min(stop, start + _MOST_IN_A_BYTE)
                    planes = _planes(panel, places, start, end, zero)
                    store(digits, 0, _transposed(planes, 1, _BIT_MASKS))
                    if end == stop:
                        break
                    for j in range(0, width, FINISHED_AT_ONCE):
                        carried = load(sums, j, like) if earlier else like
                        store(sums, j, load(counted, j, like) + carried)
                    start, earlier = end, True
                put(needs_rescore, 0, 0)  # the counts are exact, so any NaN stands
                for j in range(0, min(width, item_count - first), FINISHED_AT_ONCE):
                    shared = load(counted, j, like) + (load(sums, j, like) if earlier else like)
                    counts = load(item_counts, first + j, like)
                    at = corner + row * out.shape[1] + first + j
                    count = item_count - first - j
                    write(shared, get(row_counts, row), counts, constants, count, target, at)

    return Kernel(bits_tile)
