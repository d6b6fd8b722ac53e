"""Vectors of few dimensions, by a k-d tree.

If a score only worsens as a column's difference grows, nothing in a box beats the box's point
that is closest to the query in every column. So the metric's own scorer gives the bound.

Node n has the children 2n + 1 and 2n + 2, which halve its stretch of the points.
"""

from functools import cache
from typing import NamedTuple

from howfar.kernels.jit import Kernel
from howfar.kernels.scorer import expect
from howfar.kernels.simd import Array, Function, get, put
from howfar.kernels.sink import Sink, offer, spend, wants

DEEPEST = 64
_MIXER = 0x2545F4914F6CDD1D


class Tree(NamedTuple):
    points: Array
    items: Array
    spans: Array
    """Each node's first point, the end of its points, and its lowest item."""
    boxes: Array
    """Each node's lowest and highest corner."""


def _swap(tree: Tree, i: int, j: int) -> None:
    points, items, dimensions = tree.points, tree.items, tree.points.shape[1]
    for k in range(dimensions):
        held = get(points, i * dimensions + k)
        put(points, i * dimensions + k, get(points, j * dimensions + k))
        put(points, j * dimensions + k, held)
    item = get(items, i)
    put(items, i, get(items, j))
    put(items, j, item)


def _split(tree: Tree, axis: int, start: int, middle: int, stop: int) -> None:
    """Quickselect. Equal values go by their items, so that ties are settled early in a search."""
    points, items, dimensions, chance = tree.points, tree.items, tree.points.shape[1], stop
    while stop - start > 1:
        chance = chance * _MIXER + 1
        _swap(tree, start + (chance >> 16 & 2**47 - 1) % (stop - start), stop - 1)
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
        points, items, spans, boxes = tree
        expect(points, length)
        dimensions = points.shape[1]
        for node in range(first, last):
            start, stop, box = get(spans, 3 * node), get(spans, 3 * node + 1), boxes[node]
            axis, widest = 0, 0.0
            for k in range(dimensions):
                low = high = get(points, start * dimensions + k)
                for at in range(start, stop):
                    value = get(points, at * dimensions + k)
                    low, high = value if value < low else low, value if value > high else high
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
                spans[2 * node + 1, 0], spans[2 * node + 1, 1] = start, middle
                spans[2 * node + 2, 0], spans[2 * node + 2, 1] = middle, stop

    return Kernel(build_tree)


@cache
def search_kernel(pair: Function, length: int) -> Kernel:
    def search_tree(
        queries: Array,
        tree: Tree,
        weights: Array,
        constants: Array,
        slack: float,
        closest: Array,
        nodes: Array,
        floors: Array,
        sink: Sink,
    ) -> None:
        """`slack` covers the scorer's rounding. `nodes` and `floors` are a stack."""
        points, items, spans, boxes = tree
        expect(queries, length)
        expect(points, length)
        dimensions, best = queries.shape[1], min(sink.sign, 0.0)
        for n in range(len(queries)):
            query, row, waiting, steps = queries[n], sink.top + n, 1, 0
            for k in range(dimensions):
                waiting &= get(query, k) == get(query, k)
            nodes[0], floors[0] = 0, best
            while waiting:
                waiting -= 1
                node = get(nodes, waiting)
                if not wants(sink, row, get(spans, 3 * node + 2), get(floors, waiting)):
                    continue
                if 2 * node + 2 >= len(spans):
                    for at in range(get(spans, 3 * node), get(spans, 3 * node + 1)):
                        key = sink.sign * pair(query, points[at], weights, constants)
                        offer(sink, row, get(items, at), key)
                        steps += 1
                    continue
                for side in range(2):
                    corner = (2 * node + 2 - side) * 2 * dimensions
                    for k in range(dimensions):
                        x, low, high = (
                            float(get(query, k)),
                            get(boxes, corner + k),
                            get(boxes, corner + dimensions + k),
                        )
                        x = low if x < low else x
                        put(closest, k, high if x > high else x)
                    key = sink.sign * pair(query, closest[:dimensions], weights, constants)
                    key -= slack * abs(key)
                    put(floors, waiting + side, key if key > best else best)
                # The closer child goes on top.
                right, left = get(floors, waiting), get(floors, waiting + 1)
                put(nodes, waiting, 2 * node + 2 - (right < left))
                put(nodes, waiting + 1, 2 * node + 1 + (right < left))
                put(floors, waiting, max(left, right))
                put(floors, waiting + 1, min(left, right))
                waiting, steps = waiting + 2, steps + 5
            spend(sink, steps * (5 + 0.6 * dimensions))

    return Kernel(search_tree)
