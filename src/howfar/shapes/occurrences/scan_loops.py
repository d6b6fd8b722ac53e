"""Scans a text for pieces that each fit a lane, with the bit-parallel step of an edit distance.

A piece takes a lane's highest bits. The rows above it match anything, so a match may start
anywhere.
"""

from functools import cache
from typing import Any, NamedTuple

from howfar.compiler import Kernel
from howfar.shapes.alignment.edit_loops import Alignment
from howfar.simd.primitives import (
    Array,
    Function,
    Lanes,
    gather_through,
    get,
    lane_bits,
    load,
    on_stack,
    put,
    rarely,
    store,
    top_bit,
    trailing_zeros,
    zeros,
)

BLOCK = 32
"""A scan says only in which of these a match ends."""


LEAD_IN = 128
"""No match of a piece is longer."""


class Pieces(NamedTuple):
    owners: Array
    firsts: Array
    """Among the patterns' codes."""
    lengths: Array
    budgets: Array
    earliest: Array
    latest: Array
    """How far after a piece's end its pattern's may be."""


@cache
def _lane_filler(width: int, columns: int) -> Function:
    def fill_lanes(codes: Array, pieces: Pieces, first: int, matches: Array) -> Any:
        """Marks each letter's places in `matches`. Gives the pieces' rows and their margins.

        A margin is the distance less one more than the budget, so that a match is negative.
        """
        zero, bits = zeros(matches.dtype, width), 8 * matches.itemsize
        rows, margins = on_stack(matches.dtype, width), on_stack(matches.dtype, width)
        for lane in range(width):
            n = min(first + lane % columns, pieces.lengths.size - 1)
            put(rows, lane, -1 << (bits - get(pieces.lengths, n)))
            put(margins, lane, get(pieces.lengths, n) - get(pieces.budgets, n) - 1)
        for letter in range(matches.size // width):
            store(matches, letter * columns, ~load(rows, 0, zero))
        for lane in range(min(columns, pieces.lengths.size - first)):
            start, length = get(pieces.firsts, first + lane), get(pieces.lengths, first + lane)
            for n in range(length):
                at = get(codes, start + n) * columns + lane
                put(matches, at, get(matches, at) | (1 << (bits - length + n)))
        return load(rows, 0, zero), load(margins, 0, zero)

    return fill_lanes


@cache
def _lookup(width: int, one_piece: bool) -> Function:
    def of_many(matches: Array, text: Array, j: int, stride: int, like: Lanes) -> Lanes:
        return load(matches, get(text, j) * width, like)

    def of_one(matches: Array, text: Array, j: int, stride: int, like: Lanes) -> Lanes:
        return gather_through(matches, text, j, stride, like)

    return of_one if one_piece else of_many


def _stride_for(size: int, width: int) -> int:
    """Streams that are whole pages apart would push each other out of the cache."""
    stride = (size - LEAD_IN) // width
    return stride - 64 if stride > 512 and (stride + 32) % 512 < 64 else stride


@cache
def scanner(alignment: Alignment, width: int, one_piece: bool) -> Kernel:
    """Lanes hold many pieces at one place, or `one_piece` at many places."""
    step, at_once = alignment.step, 1 if one_piece else width
    fill_lanes = _lane_filler(width, at_once)
    matches_at = _lookup(width, one_piece)

    def scan(codes: Array, pieces: Pieces, text: Array, matches: Array, found: Array) -> int:
        """Lists each piece with the starts of the blocks in which it ends, and counts those."""
        zero, count = zeros(matches.dtype, width), 0
        stride = _stride_for(text.size, width) if one_piece else 0
        length = text.size - stride * (width - 1)
        for first in range(0, pieces.lengths.size, at_once):
            rows, margins = fill_lanes(codes, pieces, first, matches)
            slopes = rows, zero
            for block in range(0, length, BLOCK):
                signs = zero
                for j in range(block, min(block + BLOCK, length)):
                    letters = matches_at(matches, text, j, stride, zero)
                    slopes, (fell, not_risen) = step(slopes, letters, (zero, ~zero))
                    margins += top_bit(~not_risen) - top_bit(fell)
                    signs |= margins
                lanes = lane_bits(signs < 0)
                while rarely(lanes != 0):
                    lane = trailing_zeros(lanes)
                    lanes &= lanes - 1
                    piece = first + lane % at_once
                    found[count, 0] = piece
                    found[count, 1] = block + lane * stride
                    count += piece < pieces.lengths.size
        return count

    return Kernel(scan)
