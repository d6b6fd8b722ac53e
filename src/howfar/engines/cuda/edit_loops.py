"""The GPU's loop that counts edits, with the processor's own bit-parallel step."""

from functools import cache

import numpy as np
from numba import cuda

from howfar.engines.cuda.device import on_device
from howfar.engines.cuda.launching import Launcher
from howfar.shapes.alignment.edit_loops import Alignment, rise
from howfar.simd.primitives import Array

_CARRIES = {
    1: (lambda bits: bits << 63, lambda carry: carry >> 63 & 1),
    2: (
        lambda bits: (bits << 63, bits >> 1 << 63),
        lambda carry: carry[0] >> 63 & 1 | carry[1] >> 62 & 2,
    ),
}
"""By their number: from a byte to the carries' top bits, and back."""


@cache
def edit_counts(alignment: Alignment) -> Launcher:
    """A thread for each pair. `matches` has each row's bits, by stripe and by code.

    `scratch` has a row for each letter of a text, and a column for each thread.
    """
    start, step, slopes, unpacked, packed, risen = (
        on_device(function, np.float64)
        for function in (*alignment[:3], *_CARRIES[alignment.carries], rise)
    )
    whole = np.int64

    def count_edits(
        matches: Array, lengths: Array, texts: Array, text_starts: Array, scratch: Array, out: Array
    ) -> None:
        carries = scratch[:, cuda.grid(1)]
        for n in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            row, column = n // out.shape[1], n % out.shape[1]
            first, length = text_starts[column], lengths[row]
            distance = size = text_starts[column + 1] - first
            for top in range(0, length, 64):
                state = start(whole(0))
                for j in range(size):
                    carry = unpacked(whole(carries[j]) if top else whole(0))
                    state, carry = step(state, matches[row, top >> 6, texts[first + j]], carry)
                    if top + 64 < length:
                        carries[j] = packed(carry)
                rows = whole(-1) if length - top >= 64 else ~(whole(-1) << length - top)
                distance += risen(slopes(state), rows)
            out[row, column] = distance

    return Launcher(count_edits)
