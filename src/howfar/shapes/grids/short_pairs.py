"""One short pair without packing it. The GIL is kept, so that all calls can share one room.

NaN leaves the pair to the general way.
"""

import sys
from collections.abc import Callable
from functools import cache, partial
from math import nan
from typing import Any

import numpy as np

from howfar.compiler import Kernel
from howfar.compiler.foreign import copy_text, text_length
from howfar.items.series import inspected
from howfar.shapes.scorer import Context
from howfar.simd.primitives import Array, Function, get

SHORT = 1024


def in_one_room(kernel: Kernel, context: Context, *more: Any) -> Callable[[Any, Any], float]:
    if not sys._is_gil_enabled():
        return lambda a, b: nan
    unwatched = context._replace(scratch=context.scratch._replace(check=0))
    return partial(kernel, unwatched, *more)


@cache
def of_series(pair: Function) -> Kernel:
    def score_series(context: Context, a: Array, b: Array) -> float:
        a_is_missing, a_extremes = inspected(a)
        b_is_missing, b_extremes = inspected(b)
        if a_is_missing or b_is_missing or a_extremes or b_extremes:
            return nan
        return pair(a, b, context)

    return Kernel(score_series, keep_gil=True)


def text_buffers() -> np.ndarray:
    return np.empty((2, SHORT), np.int32)


def _all_have_prices(text: Array, has_price: Array) -> bool:
    found = 0
    for n in range(text.size):
        found += get(has_price, min(get(text, n), has_price.size - 1))
    return found == text.size


@cache
def of_texts(pair: Function) -> Kernel:
    def score_texts(
        context: Context, has_price: Array, buffers: Array, first: int, second: int
    ) -> float:
        a_length, b_length = text_length(first), text_length(second)
        if not (0 <= a_length <= SHORT and 0 <= b_length <= SHORT):
            return nan
        a, b = buffers[0][:a_length], buffers[1][:b_length]
        copy_text(first, a)
        copy_text(second, b)
        if not (_all_have_prices(a, has_price) and _all_have_prices(b, has_price)):
            return nan
        return pair(a, b, context)

    return Kernel(score_texts, keep_gil=True)
