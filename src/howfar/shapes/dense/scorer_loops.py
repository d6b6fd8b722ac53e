"""Loops that call a metric's scorer on dense rows."""

from functools import cache

from howfar.compiler import Kernel
from howfar.shapes.scorer import Context
from howfar.simd.lengths import expect
from howfar.simd.primitives import Array, Function, get, put

_CACHED_NUMBERS = 2**14


@cache
def row_at(length: int) -> Function:
    def row(rows: Array, n: int) -> Array:
        expect(rows, length)
        return rows[n]

    return row


@cache
def all_pairs(pair: Function, length: int, approximate: bool = False) -> Kernel:
    """If it is `approximate`, it says whether any score is NaN."""

    def score_all(left: Array, right: Array, context: Context, out: Array, at: int) -> bool:
        expect(left, length)
        expect(right, length)
        needs_rescore = False
        step = _CACHED_NUMBERS // right.shape[1] + 1
        for first in range(0, len(right), step):
            for i in range(len(left)):
                for j in range(first, min(first + step, len(right))):
                    score = pair(left[i], right[j], context)
                    put(out, at + i * out.shape[1] + j, score)
                    needs_rescore |= approximate and score != score
        return needs_rescore

    return Kernel(score_all)


@cache
def from_counts(score: Function) -> Kernel:
    """Applies a formula of counts to rows of `ab`, `aa`, `bb` and then its constants."""

    def score_counts(rows: Array, out: Array) -> None:
        for n in range(out.size):
            row = rows[n]
            put(out, n, score(get(row, 0), get(row, 1), get(row, 2), row[3:]))

    return Kernel(score_counts)
