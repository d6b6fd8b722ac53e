"""What comparisons share whose items have any length and may be missing: sequences and series."""

from functools import cache
from math import nan
from typing import Any

import numpy as np

from howfar.compiler.foreign import spend
from howfar.search.comparison import Comparison
from howfar.shapes.scorer import Context, listed_pairs
from howfar.simd.primitives import Function, get


class RaggedComparison(Comparison):
    left: Any
    right: Any
    """`Sequences` or `Series`."""

    def first_equals(self, labels: np.ndarray, side: int = 0) -> np.ndarray:
        return (self.left, self.right)[side].first_equals(labels)

    def is_total(self) -> bool:
        return not (self.left.missing.any() or self.right.missing.any())


@cache
def listed_items(pair: Function, item_at: Function) -> Function:
    """`listed_pairs`, with NaN for a pair that has a missing item."""

    def with_missing_flag(items: Any, n: int) -> Any:
        return item_at(items, n), get(items.missing, n)

    def unless_missing(a: Any, b: Any, context: Context) -> float:
        return nan if a[1] | b[1] else pair(a[0], b[0], context)

    return listed_pairs(unless_missing, with_missing_flag, _watch)


def _watch(a: Any, b: Any, steps: int, context: Context) -> int:
    return spend(a[0].size * len(b[0]) // 8, steps, context.scratch.check)
