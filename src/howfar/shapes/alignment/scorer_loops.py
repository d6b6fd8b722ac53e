"""Loops that call a metric's one scorer, `pair(a, b, workspace, constants)`, on sequences."""

from functools import cache
from math import nan
from typing import Any

from howfar.compiler import Kernel
from howfar.compiler.foreign import spend
from howfar.items.loops.texts import item
from howfar.shapes.alignment.workspace import Workspace
from howfar.simd.primitives import Array, Function, get, put


@cache
def listed_pairs(pair: Function) -> Kernel:
    def score_listed(
        left: Array,
        left_starts: Array,
        left_missing: Array,
        right: Array,
        right_starts: Array,
        right_missing: Array,
        lookup: Array,
        table: Array,
        words: Array,
        numbers: Array,
        check: Any,
        constants: Array,
        rows: Array,
        columns: Array,
        out: Array,
    ) -> None:
        work, steps = Workspace(lookup, table, words, numbers, check), 0
        for n in range(out.size):
            i, j = get(rows, n), get(columns, n)
            a, b = item(left, left_starts, i), item(right, right_starts, j)
            missing = get(left_missing, i) | get(right_missing, j)
            put(out, n, nan if missing else pair(a, b, work, constants))
            steps = spend(a.size * b.size // 8, steps, check)

    return Kernel(score_listed)
