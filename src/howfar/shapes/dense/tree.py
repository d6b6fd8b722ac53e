"""The filter of vectors with few dimensions."""

from collections.abc import Iterator
from math import log2

import numpy as np

from howfar.items.arrays import is_half
from howfar.runtime.threads import Run, cut
from howfar.search.filters import Filter, FilterRequest, Reordered
from howfar.search.loops.collector import NO_GROUPS, Collector
from howfar.search.selection import Skip
from howfar.shapes.dense.scorer import Scorer
from howfar.shapes.dense.tree_loops import (
    DEEPEST,
    MOST_DIMENSIONS,
    Tree,
    TreeSearch,
    build_kernel,
    join_kernel,
    search_kernel,
)
from howfar.simd.lengths import known_length

_LEAF = 20
SURELY_FEW = 5


def by_tree(
    left: np.ndarray,
    right: np.ndarray,
    scorer: Scorer,
    scan_cost: float,
    request: FilterRequest,
) -> Iterator[Filter]:
    count, dimensions = right.shape
    building = 3e5 + count * log2(count) * (3 + 1.5 * dimensions)
    # A tree prunes only once it has split every column a few times.
    useful = dimensions <= min(MOST_DIMENSIONS, log2(count) / 2)
    if not (useful and request.wants("tree", building, scan_cost, sure=dimensions <= SURELY_FEW)):
        return
    tree = request.keep("tree", lambda: tree_of(right, request.run))
    if not len(tree.items):
        return
    points = PointTree(tree, scorer)
    groups = NO_GROUPS
    if request.column_groups is not None:
        groups = group_by_node(tree, request.column_groups[tree.items])

    def find(rows: range, collector: Collector) -> None:
        if request.any_order:
            join_kernel(*points.functions)(tree, points.job(groups), collector)
        else:
            queries = left[rows.start : rows.stop]
            search_kernel(*points.functions)(queries, tree, points.job(groups), collector)

    yield Filter("tree", find, scan_cost, reordered=Reordered(tree.items, points.find_own))


class PointTree:
    """A tree under a metric."""

    def __init__(self, tree: Tree, scorer: Scorer) -> None:
        self.tree, self._scorer = tree, scorer
        dimensions = tree.points.shape[1]
        floor = scorer.formula.floor(dimensions, scorer.similarity)
        self.functions = scorer.pair, floor, known_length(dimensions)
        """What its kernels are made for."""

    def job(self, groups: np.ndarray = NO_GROUPS) -> TreeSearch:
        stack = np.empty(DEEPEST, np.int64)
        return TreeSearch(self._scorer.context, self._scorer.formula.rounding, stack, groups)

    def find_own(self, places: range, collector: Collector) -> None:
        points = self.tree.points[places.start : places.stop]
        job = self.job()._replace(among_themselves=True)
        search = search_kernel(*self.functions)
        search(points, self.tree, job, collector._replace(skipped=Skip.NOTHING))


def over_nodes(combine: np.ufunc, tree: Tree, values: np.ndarray) -> np.ndarray:
    """The points' values, combined within each node."""
    levels = [combine.reduceat(values, tree.spans[len(tree.splits) :, 0])]
    while len(levels[0]) > 1:
        levels.insert(0, combine(levels[0][::2], levels[0][1::2]))
    return np.concatenate(levels)


def group_by_node(tree: Tree, groups: np.ndarray) -> np.ndarray:
    """The group of all its points, or else -1."""
    lowest = over_nodes(np.minimum, tree, groups)
    return np.where(lowest == over_nodes(np.maximum, tree, groups), lowest, -1)


def tree_of(rows: np.ndarray, run: Run) -> Tree:
    rows = rows.astype(np.float32) if is_half(rows.dtype) else rows  # kernels only read halves
    items = np.flatnonzero((rows == rows).all(axis=1))
    depth = (len(items) // _LEAF).bit_length() + 1
    nodes, dimensions = 2**depth - 1, rows.shape[1]
    boxes, splits = np.empty((nodes, 2 * dimensions)), np.empty((nodes // 2, 2))
    tree = Tree(rows[items], items, np.zeros((nodes, 3), np.int64), boxes, splits)
    tree.spans[0, 1] = len(items)
    if not len(items):
        return tree
    build = build_kernel(known_length(dimensions))
    threads = run.threads_for(3 * len(items))
    for level in range(depth):
        level_nodes = range(2**level - 1, 2 ** (level + 1) - 1)
        parts = cut(level_nodes, -(-len(level_nodes) // threads))
        run.map(lambda part: build(tree, part.start, part.stop), parts, threads, 0)
    return tree
