"""Loops that call a metric's one scorer, `pair(a, b, weights, constants)`, on dense rows."""

from functools import cache

from howfar.kernels.jit import Kernel
from howfar.kernels.simd import Array, Function, assume, get, put


def _expect(rows: Array, length: int) -> None:
    assume((length == 0) | (rows.shape[1] == length))


@cache
def one_pair(pair: Function) -> Kernel:
    return Kernel(pair)


@cache
def listed_pairs(pair: Function, length: int) -> Kernel:
    def score_listed(
        left: Array,
        right: Array,
        weights: Array,
        constants: Array,
        rows: Array,
        columns: Array,
        out: Array,
    ) -> None:
        _expect(left, length)
        for n in range(out.size):
            put(out, n, pair(left[get(rows, n)], right[get(columns, n)], weights, constants))

    return Kernel(score_listed)


@cache
def all_pairs(pair: Function, length: int) -> Kernel:
    def score_all(
        left: Array, right: Array, weights: Array, constants: Array, out: Array, at: int
    ) -> None:
        _expect(left, length)
        for i in range(len(left)):
            for j in range(len(right)):
                put(out, at + i * out.shape[1] + j, pair(left[i], right[j], weights, constants))

    return Kernel(score_all)


@cache
def from_counts(score: Function) -> Kernel:
    """Applies a formula of counts to rows of `ab`, `aa`, `bb` and then its constants."""

    def score_counts(rows: Array, out: Array) -> None:
        for n in range(out.size):
            row = rows[n]
            put(out, n, score(get(row, 0), get(row, 1), get(row, 2), row[3:]))

    return Kernel(score_counts)
