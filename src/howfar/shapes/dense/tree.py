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
_SURELY_FEW = 5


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
    if not (useful and request.wants("tree", building, scan_cost, sure=dimensions <= _SURELY_FEW)):
        return
    tree = request.keep("tree", lambda: _tree(right, request.run))
    if not len(tree.items):
        return
    groups = NO_GROUPS if request.column_groups is None else _by_node(tree, request.column_groups)
    formula, pair = scorer.formula, scorer.pair
    length, floor = known_length(dimensions), formula.floor(dimensions, request.sign < 0)

    def new_job() -> TreeSearch:
        return TreeSearch(scorer.context, formula.rounding, np.empty(DEEPEST, np.int64), groups)

    def find(rows: range, collector: Collector) -> None:
        if request.any_order:
            join_kernel(pair, floor, length)(tree, new_job(), collector)
        else:
            queries = left[rows.start : rows.stop]
            search_kernel(pair, floor, length)(queries, tree, new_job(), collector)

    def find_own(places: range, collector: Collector) -> None:
        job, points = new_job()._replace(among_themselves=True), tree.points
        search = search_kernel(pair, floor, length)
        search(
            points[places.start : places.stop], tree, job, collector._replace(skipped=Skip.NOTHING)
        )

    yield Filter("tree", find, scan_cost, reordered=Reordered(tree.items, find_own))


def _by_node(tree: Tree, groups: np.ndarray) -> np.ndarray:
    starts, of_points = tree.spans[len(tree.splits) :, 0], groups[tree.items]
    lowest, highest = (each.reduceat(of_points, starts) for each in (np.minimum, np.maximum))
    levels = [np.where(lowest == highest, lowest, -1)]
    while len(levels[0]) > 1:
        first, second = levels[0][::2], levels[0][1::2]
        levels.insert(0, np.where(first == second, first, -1))
    return np.concatenate(levels)


def _tree(rows: np.ndarray, run: Run) -> Tree:
    rows = rows.astype(np.float32) if is_half(rows.dtype) else rows  # kernels only read halves
    items = np.flatnonzero((rows == rows).all(axis=1))
    depth = (len(items) // _LEAF).bit_length() + 1
    nodes, dimensions = 2**depth - 1, rows.shape[1]
    boxes, splits = np.empty((nodes, 2 * dimensions)), np.empty((nodes // 2, 2))
    tree = Tree(rows[items], items, np.zeros((nodes, 3), np.int64), boxes, splits)
    tree.spans[0, 1] = len(items)
    build, threads = build_kernel(known_length(dimensions)), run.threads_for(3 * len(items))
    for level in range(depth if len(items) else 0):
        parts = cut(range(2**level - 1, 2 ** (level + 1) - 1), -(-(2**level) // threads))
        run.map(lambda part: build(tree, part.start, part.stop), parts, threads, 0)
    return tree
