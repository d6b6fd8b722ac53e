"""The filter of packed bits."""

from collections.abc import Iterator

import numpy as np

from howfar.items.bits import BitRows
from howfar.kernels.filters.buckets import Buckets, by_size
from howfar.kernels.filters.popcounts import search_kernel
from howfar.kernels.folds import known_length
from howfar.kernels.simd import Function
from howfar.kernels.sink import Sink
from howfar.measures.filters.demand import Demand, Filter


def by_popcounts(
    left: BitRows,
    right: BitRows,
    score: Function,
    constants: np.ndarray,
    rival: float,
    demand: Demand,
) -> Iterator[Filter]:
    length = right.words.shape[1]
    if not demand.affords(len(right.words) * (25 + 3 * length), rival, sure=length == 1):
        return

    def build() -> tuple[Buckets, np.ndarray]:
        buckets = by_size(right.counts, right.counts >= 0)
        return buckets, right.words[buckets.items]

    kernel, items = search_kernel(score, known_length(length)), demand.keep("popcounts", build)

    def find(rows: range, sink: Sink) -> None:
        part = slice(rows.start, rows.stop)
        kernel(left.words[part], left.counts[part], *items, constants, sink)

    yield Filter(find, rival)
