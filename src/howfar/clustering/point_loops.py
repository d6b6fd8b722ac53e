"""One round of Borůvka's method on a k-d tree. A leaf's points go down the tree together."""

from functools import cache
from math import inf
from typing import NamedTuple

from numpy import float64

from howfar.clustering.boruvka_loops import Edges, ends_of, is_heavier, set_edge
from howfar.compiler import Kernel
from howfar.search.loops.collector import Collector, spend
from howfar.shapes.dense.tree_loops import DEEPEST, Tree, TreeSearch, box_floor, corners_of
from howfar.simd.lengths import expect
from howfar.simd.primitives import Array, Function, get, on_stack, put, trailing_zeros


class Round(NamedTuple):
    """Points go by their places in the tree."""

    roots: Array
    cores: Array
    lowest_cores: Array
    """In each node."""
    horizons: Array
    """No edge from the point to another component is lighter."""
    found: Edges
    """The point's lightest such edge, unless it is above the component's limit."""
    limits: Array
    """By root: the weight of some edge out of the component. Threads may overwrite each other's."""


def _limit_of(point: int, state: Round) -> float:
    """Or -inf if the point cannot keep to it."""
    limit, horizon = get(state.limits, get(state.roots, point)), get(state.horizons, point)
    return limit if (horizon <= limit) & (horizon < inf) else -inf


def _highest_limit(start: int, stop: int, state: Round) -> float:
    highest = -inf
    for point in range(start, stop):
        highest = max(highest, _limit_of(point, state))
    return highest


@cache
def round_kernel(pair: Function, at_least: Function, length: int) -> Kernel:
    floor = box_floor(at_least)

    def scan_leaf(point: int, leaf: int, tree: Tree, job: TreeSearch, state: Round) -> None:
        points, items, spans, _, _ = tree
        expect(points, length)
        root, core = get(state.roots, point), get(state.cores, point)
        limit = get(state.limits, root)
        start, others = get(spans, 3 * leaf), 0
        for other in range(start, get(spans, 3 * leaf + 1)):
            is_open = (get(state.roots, other) != root) & (get(state.cores, other) <= limit)
            others |= is_open << (other - start)
        while others:
            other = start + trailing_zeros(others)
            others &= others - 1
            distance = pair(points[point], points[other], job.context)
            if distance <= limit:
                weight = max(distance, core, get(state.cores, other))
                ends = ends_of(get(items, point), get(items, other))
                if is_heavier(state.found, point, weight, ends):
                    set_edge(state.found, point, weight, ends)
                    limit = min(limit, weight)
        put(state.limits, root, min(limit, get(state.limits, root)))

    def search_leaf(
        leaf: int, tree: Tree, job: TreeSearch, state: Round, collector: Collector
    ) -> None:
        points, _, spans, boxes, splits = tree
        expect(points, length)
        start, stop = get(spans, 3 * leaf), get(spans, 3 * leaf + 1)
        own = get(job.groups, leaf)
        low, high = corners_of(boxes[leaf], points.shape[1])
        stack = job.stack
        floors = on_stack(float64, DEEPEST)
        waiting = 1
        put(stack, 0, 0)
        put(floors, 0, 0)
        highest = _highest_limit(start, stop, state)
        while waiting:
            waiting -= 1
            node = get(stack, waiting)
            lightest = max(get(floors, waiting), get(state.lowest_cores, node))
            theirs = get(job.groups, node)
            if lightest > highest or theirs == own >= 0:
                continue
            if node < len(splits):
                first = floor(low, high, boxes[2 * node + 1], job, collector)
                second = floor(low, high, boxes[2 * node + 2], job, collector)
                # The nearer child goes on top of the stack.
                nearer = second < first
                stack[waiting], stack[waiting + 1] = 2 * node + 2 - nearer, 2 * node + 1 + nearer
                floors[waiting], floors[waiting + 1] = max(first, second), min(first, second)
                waiting += 2
                continue
            open_points = 0
            for point in range(start, stop):
                is_foreign = get(state.roots, point) != theirs
                is_open = is_foreign & (lightest <= _limit_of(point, state))
                open_points |= is_open << (point - start)
            while open_points:
                point = start + trailing_zeros(open_points)
                open_points &= open_points - 1
                nearest = floor(points[point], points[point], boxes[node], job, collector)
                if nearest <= _limit_of(point, state):
                    scan_leaf(point, node, tree, job, state)
            highest = _highest_limit(start, stop, state)
            spend(collector, 500)

    def search_leaves(
        first: int, last: int, tree: Tree, job: TreeSearch, state: Round, collector: Collector
    ) -> None:
        for leaf in range(first, last):
            for point in range(get(tree.spans, 3 * leaf), get(tree.spans, 3 * leaf + 1)):
                set_edge(state.found, point, inf, 0)
            search_leaf(leaf, tree, job, state, collector)

    return Kernel(search_leaves)
