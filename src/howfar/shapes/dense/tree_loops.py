"""Vectors of few dimensions, by a k-d tree.

If a score only worsens as a column's difference grows, nothing in a box beats the box's point
that is closest to the query in every column. So the metric's own scorer gives the bound.

Node n has the children 2n + 1 and 2n + 2, which halve its stretch of the points.
"""

from functools import cache
from typing import NamedTuple

from numpy import float64

from howfar.compiler import Kernel
from howfar.compiler.foreign import address_of, array_at
from howfar.search.loops.collector import Collector, group_of, limit_of, offer, spend, wants
from howfar.shapes.dense.fold_loops import SHORT
from howfar.shapes.scorer import Context
from howfar.simd.elementary import clip
from howfar.simd.lengths import expect
from howfar.simd.primitives import (
    Array,
    Function,
    get,
    load_up_to,
    on_stack,
    prefetch,
    put,
    store,
    zeros,
)
from howfar.simd.scratch import MIXER

DEEPEST, MOST_DIMENSIONS = 64, 10
_ROOM = MOST_DIMENSIONS + 2  # a whole number of lanes


class Tree(NamedTuple):
    points: Array
    items: Array
    spans: Array
    """Each node's first point, the end of its points, and its lowest item."""
    boxes: Array
    """Each node's lowest and highest corner."""
    splits: Array
    """Each inner node's axis, and the value on it where its second child starts."""


def _span(tree: Tree, node: int) -> tuple[int, int]:
    return get(tree.spans, 3 * node), get(tree.spans, 3 * node + 1)


def _swap(tree: Tree, i: int, j: int) -> None:
    points, items = tree.points, tree.items
    dimensions = points.shape[1]
    for k in range(dimensions):
        held = get(points, i * dimensions + k)
        put(points, i * dimensions + k, get(points, j * dimensions + k))
        put(points, j * dimensions + k, held)
    item = get(items, i)
    put(items, i, get(items, j))
    put(items, j, item)


def _split(tree: Tree, axis: int, start: int, middle: int, stop: int) -> None:
    """Quickselect. Equal values go by their items, so that ties are settled early in a search."""
    points, items = tree.points, tree.items
    dimensions = points.shape[1]
    state = stop  # of a linear congruential generator
    while stop - start > 1:
        state = state * MIXER + 1
        random = (state >> 16) & (2**47 - 1)
        _swap(tree, start + random % (stop - start), stop - 1)
        pivot, pivot_item = get(points, (stop - 1) * dimensions + axis), get(items, stop - 1)
        below = start
        for at in range(start, stop - 1):
            value = get(points, at * dimensions + axis)
            earlier = (value < pivot) | ((value == pivot) & (get(items, at) < pivot_item))
            _swap(tree, at, below)  # always, which is quicker than guessing
            below += earlier
        _swap(tree, below, stop - 1)
        if below == middle:
            break
        start, stop = (below + 1, stop) if below < middle else (start, below)


@cache
def build_kernel(length: int) -> Kernel:
    def build_tree(tree: Tree, first: int, last: int) -> None:
        """Finishes these nodes, whose spans are known, and gives their children spans."""
        points, items, spans, boxes, splits = tree
        expect(points, length)
        dimensions = points.shape[1]
        for node in range(first, last):
            start, stop = _span(tree, node)
            box = boxes[node]
            axis, widest = 0, 0.0
            for k in range(dimensions):
                low = high = get(points, start * dimensions + k)
                for at in range(start, stop):
                    value = get(points, at * dimensions + k)
                    low = value if value < low else low
                    high = value if value > high else high
                put(box, k, low)
                put(box, dimensions + k, high)
                if float(high) - float(low) > widest:
                    axis, widest = k, float(high) - float(low)
            lowest = get(items, start)
            for at in range(start, stop):
                lowest = min(lowest, get(items, at))
            put(spans, 3 * node + 2, lowest)
            if 2 * node + 2 < len(spans):
                middle = (start + stop) >> 1
                _split(tree, axis, start, middle, stop)
                splits[node, 0], splits[node, 1] = axis, get(points, middle * dimensions + axis)
                spans[2 * node + 1, 0], spans[2 * node + 1, 1] = start, middle
                spans[2 * node + 2, 0], spans[2 * node + 2, 1] = middle, stop

    return Kernel(build_tree)


class TreeSearch(NamedTuple):
    context: Context
    error_bound: float
    """The scorer's rounding."""
    stack: Array
    groups: Array
    """In a search across groups: each node's, or -1 if it has several."""
    among_themselves: bool = False
    """Whether the rows are the tree's own points, by their places in it."""


def corners_of(box: Array, dimensions: int) -> tuple[Array, Array]:
    low = array_at(address_of(box), (dimensions,), float64)
    return low, array_at(address_of(low) + 8 * dimensions, (dimensions,), float64)


def _is_within(node: int, group: int, job: TreeSearch) -> bool:
    return group >= 0 and get(job.groups, node) == group


@cache
def box_floor(pair: Function) -> Function:
    def floor(low: Array, high: Array, box: Array, job: TreeSearch, collector: Collector) -> float:
        """The lowest key between a box given by its corners and a node's."""
        dimensions = low.size
        ours, theirs = on_stack(float64, _ROOM), on_stack(float64, _ROOM)
        like = zeros(float64, SHORT)
        for k in range(0, dimensions, SHORT):
            count = dimensions - k
            start = load_up_to(box, k, count, like)
            end = load_up_to(box, dimensions + k, count, like)
            x = clip(start, load_up_to(low, k, count, like), load_up_to(high, k, count, like))
            store(ours, k, x)
            store(theirs, k, clip(x, start, end))
        key = collector.sign * pair(ours[:dimensions], theirs[:dimensions], job.context)
        key -= job.error_bound * abs(key)
        return key if key > collector.lowest else collector.lowest

    return floor


@cache
def search_kernel(pair: Function, at_least: Function, length: int) -> Kernel:
    floor = box_floor(at_least)

    def search_tree(queries: Array, tree: Tree, job: TreeSearch, collector: Collector) -> None:
        points, items, spans, boxes, splits = tree
        expect(queries, length)
        expect(points, length)
        dimensions, stack = queries.shape[1], job.stack
        for n in range(len(queries)):
            query, row = queries[n], collector.top + n
            steps = 0
            waiting = 1  # the root, unless the query has a NaN
            for k in range(dimensions):
                waiting &= get(query, k) == get(query, k)
            put(stack, 0, 0)
            own = group_of(collector, row)
            while waiting:
                steps += 3
                waiting -= 1
                node = get(stack, waiting)
                if _is_within(node, own, job):
                    continue
                key = floor(query, query, boxes[node], job, collector)
                if key > limit_of(collector, row):
                    continue
                lowest_item = get(spans, 3 * node + 2)
                if not wants(collector, row, lowest_item, key):
                    continue
                # The closer child is rarely ruled out, so its bound is not worked out.
                while node < len(splits) and not _is_within(node, own, job):
                    side = get(query, int(get(splits, 2 * node))) > get(splits, 2 * node + 1)
                    farther = 2 * node + 2 - side
                    put(stack, waiting, farther)
                    waiting += 1
                    prefetch(address_of(boxes[farther]))
                    node = 2 * node + 1 + side
                if _is_within(node, own, job):
                    continue
                start, stop = _span(tree, node)
                for at in range(start, stop):
                    key = collector.sign * pair(query, points[at], job.context)
                    if key <= limit_of(collector, row) and not (job.among_themselves and at == row):
                        offer(collector, row, get(items, at), key)
                    steps += 1
            spend(collector, steps * (5 + 0.6 * dimensions))

    return Kernel(search_tree)


@cache
def join_kernel(pair: Function, at_least: Function, length: int) -> Kernel:
    """Each pair of the tree's own points once, leaf against leaf. The collector's rows stand for
    places in the tree, and a pair belongs to its earlier place."""
    floor = box_floor(at_least)

    def join_leaf(
        leaf: int, start: int, stop: int, tree: Tree, job: TreeSearch, collector: Collector
    ) -> None:
        points, items, _, boxes, splits = tree
        expect(points, length)
        dimensions, stack = points.shape[1], job.stack
        low, high = corners_of(boxes[leaf], dimensions)
        put(stack, 0, 0)
        waiting = 1
        while waiting:
            waiting -= 1
            node = get(stack, waiting)
            first, last = _span(tree, node)
            if last <= start or floor(low, high, boxes[node], job, collector) > collector.limit:
                continue
            if node < len(splits):
                put(stack, waiting, 2 * node + 2)
                put(stack, waiting + 1, 2 * node + 1)
                waiting += 2
                continue
            spend(collector, (stop - start) * (last - first) * (3 + 0.6 * dimensions))
            for i in range(start, stop):
                if floor(points[i], points[i], boxes[node], job, collector) > collector.limit:
                    continue
                for j in range(max(first, i + 1), last):
                    key = collector.sign * pair(points[i], points[j], job.context)
                    if key <= collector.limit:
                        a, b = get(items, i), get(items, j)
                        offer(collector, min(a, b), max(a, b), key)

    def join_tree(tree: Tree, job: TreeSearch, collector: Collector) -> None:
        start = collector.top
        stop = min(start + len(collector.best_keys), len(tree.items))
        leaf = 0
        while leaf < len(tree.splits):
            leaf = 2 * leaf + 1 + (start >= tree.spans[2 * leaf + 2, 0])
        while start < stop:
            end = min(tree.spans[leaf, 1], stop)
            join_leaf(leaf, start, end, tree, job, collector)
            leaf, start = leaf + 1, end

    return Kernel(join_tree)
