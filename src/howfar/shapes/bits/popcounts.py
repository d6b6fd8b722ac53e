"""The filter of packed bits."""

from collections.abc import Iterator

import numpy as np

from howfar.items.bits import BitRows
from howfar.search.filters import Filter, FilterRequest
from howfar.search.loops.collector import Collector
from howfar.shapes.bits.popcount_loops import search_kernel
from howfar.shapes.buckets import Buckets, by_size
from howfar.simd.lengths import known_length
from howfar.simd.primitives import Function


def by_popcounts(
    left: BitRows,
    right: BitRows,
    score: Function,
    constants: np.ndarray,
    scan_cost: float,
    request: FilterRequest,
) -> Iterator[Filter]:
    length = right.words.shape[1]
    building = len(right.words) * (25 + 3 * length)
    if not request.wants("popcounts", building, scan_cost, sure=length == 1):
        return

    def build() -> tuple[Buckets, np.ndarray]:
        buckets = by_size(right.counts, right.counts >= 0)
        return buckets, right.words[buckets.items]

    kernel = search_kernel(score, known_length(length))
    buckets, words = request.keep("popcounts", build)

    def find(rows: range, collector: Collector) -> None:
        part = slice(rows.start, rows.stop)
        kernel(left.words[part], left.counts[part], buckets, words, constants, collector)

    yield Filter("popcounts", find, scan_cost)
