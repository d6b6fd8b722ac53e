"""Rows of bits, by how many ones they have.

Two rows share at most the ones of the sparser, and a score only improves with what is shared.
"""

from functools import cache
from typing import Any

from numpy import int64

from howfar.compiler import Kernel
from howfar.items.loops.bits import shared_bits
from howfar.search.loops.collector import Collector, first_column, limit_of, offer, spend
from howfar.shapes.buckets import Buckets, least_common, outwards
from howfar.shapes.sparse.scorer_loops import first_from
from howfar.simd.primitives import (
    Array,
    Function,
    assume,
    get,
    lane_bits,
    load,
    popcount,
    trailing_zeros,
    zeros,
)

_AT_ONCE = 16
_ANY_REACH = 2**62


@cache
def search_kernel(score: Function, length: int) -> Kernel:
    """`words` are the items' in the buckets' order. A known `length` unrolls the count."""

    def floor(shared: int, a: int, b: int, context: Any) -> float:
        sign, constants = context
        return sign * score(float(shared), float(a), float(b), constants)

    needed = least_common(floor)

    def visit(bucket: int, state: Any) -> None:
        query, size, row, buckets, words, collector, context = state
        assume((length == 0) | (query.size == length))
        other = get(buckets.sizes, bucket)
        start, stop = get(buckets.starts, bucket), get(buckets.starts, bucket + 1)
        start = first_from(buckets.items, start, stop, first_column(collector, row))
        need = needed(size, other, limit_of(collector, row), context)
        spend(collector, 60 + (stop - start) * (0.2 if length == 1 else 0.5 + 0.25 * query.size))
        while True:
            while length == 1 and start + _AT_ONCE <= stop:
                shared = popcount(load(words, start, zeros(int64, _AT_ONCE)) & get(query, 0))
                hits = lane_bits(shared >= need)
                if hits:
                    start += trailing_zeros(hits)
                    break
                start += _AT_ONCE
            while start < stop and shared_bits(query, words[start]) < need:
                start += 1
            if start == stop:
                break
            key = floor(shared_bits(query, words[start]), size, other, context)
            if offer(collector, row, get(buckets.items, start), key):
                need = needed(size, other, limit_of(collector, row), context)
            start += 1

    strategy = outwards(floor, visit)

    def search_popcounts(
        queries: Array,
        counts: Array,
        buckets: Buckets,
        words: Array,
        constants: Array,
        collector: Collector,
    ) -> None:
        context = collector.sign, constants
        for n in range(len(queries)):
            if get(counts, n) >= 0:
                size, row = int(get(counts, n)), collector.top + n
                state = queries[n], size, row, buckets, words, collector, context
                strategy(buckets, size, _ANY_REACH, row, collector, context, state)

    return Kernel(search_popcounts)
