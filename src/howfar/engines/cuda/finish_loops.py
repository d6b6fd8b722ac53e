"""Turns totals into scores. That is a pass of its own, so that cuBLAS may make the totals."""

from functools import cache
from math import inf, nan
from typing import Any

from numba import cuda

from howfar.engines.cuda.device import on_device, unsigned
from howfar.engines.cuda.launching import Launcher
from howfar.simd.primitives import Array, Function, sqrt, where


def _score_or_nan(finish: Function, two_totals: bool, real: Any) -> Function:
    chosen = (lambda a, b: (a, b)) if two_totals else lambda a, b: a

    def score(total: float, second: float, a: float, b: float, constants: Array) -> float:
        value, sound = finish(chosen(total, second), a, b, constants)
        return where(sound, value, nan)

    return on_device(score, real)


@cache
def tile_scores(finish: Function, two_totals: bool, real: Any) -> Launcher:
    """Writes the keys, which are the scores times `sign`, or NaN where they are not sound.

    A total may be off by `slack` times the roots of its two notes, and the key is then the lowest
    that it could be. A thread takes a *group*: every so-manyth column of a row. It leaves the
    group's lowest key in `floors`, or -inf for a NaN, and in `ceilings` a key that the best of the
    group is sure to reach.
    """
    score, root = _score_or_nan(finish, two_totals, real), on_device(sqrt, real)

    def finish_tile(
        totals: Array,
        seconds: Array,
        row_notes: Array,
        column_notes: Array,
        constants: Array,
        slack: float,
        sign: float,
        out: Array,
        floors: Array,
        ceilings: Array,
    ) -> None:
        groups, sign = floors.shape[1], real(sign)
        for n in range(cuda.grid(1), floors.size, cuda.gridsize(1)):
            row, group = n // groups, n % groups
            a, floor, ceiling = row_notes[row], real(inf), real(inf)
            row_slack = real(slack) * root(a) if slack else real(0)
            row_totals, row_seconds, row_out = totals[row], seconds[row], out[row]
            column = unsigned(group)
            while column < unsigned(len(row_out)):
                total, b = real(row_totals[column]), column_notes[column]
                second = real(row_seconds[column]) if two_totals else total
                if slack:
                    error = row_slack * root(b)
                    low = score(total + error, second, a, b, constants) * sign
                    high = score(total - error, second, a, b, constants) * sign
                else:
                    low = high = score(total, second, a, b, constants) * sign
                row_out[column] = low
                floor = min(floor, low) if low == low else real(-inf)
                ceiling = high if high < ceiling else ceiling
                column += unsigned(groups)
            floors[row, group], ceilings[row, group] = floor, ceiling

    return Launcher(finish_tile, blocks_at_once=5)


@cache
def listed_scores(finish: Function, two_totals: bool, real: Any) -> Launcher:
    """Turns listed pairs' totals into scores, or into NaN where they are not sound."""
    score = _score_or_nan(finish, two_totals, real)

    def finish_listed(
        totals: Array,
        seconds: Array,
        row_notes: Array,
        column_notes: Array,
        constants: Array,
        rows: Array,
        columns: Array,
        out: Array,
    ) -> None:
        for n in range(cuda.grid(1), totals.size, cuda.gridsize(1)):
            a, b = row_notes[rows[n]], column_notes[columns[n]]
            out[n] = score(totals[n], seconds[n], a, b, constants)

    return Launcher(finish_listed)


@Launcher
def mirror(square: Array) -> None:
    """Copies the upper triangle to the lower."""
    side = len(square)
    for n in range(cuda.grid(1), square.size, cuda.gridsize(1)):
        row, column = n // side, n % side
        if column < row:
            square[row, column] = square[column, row]
