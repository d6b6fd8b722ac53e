"""The filter of vectors with few dimensions."""

from collections.abc import Iterator
from math import log2

import numpy as np

from howfar.kernels.filters.tree import DEEPEST, Tree, build_kernel, search_kernel
from howfar.kernels.folds import known_length
from howfar.kernels.simd import Function
from howfar.kernels.sink import Sink
from howfar.measures.filters.demand import Demand, Filter
from howfar.measures.shapes.formula import Formula
from howfar.runtime.threads import Run, cut

_LEAF = 12
_SURELY_FEW = 4
_MOST_DIMENSIONS = 10


def by_tree(
    left: np.ndarray,
    right: np.ndarray,
    formula: Formula,
    pair: Function,
    rival: float,
    demand: Demand,
) -> Iterator[Filter]:
    count, dimensions = right.shape
    building = 3e5 + count * log2(count) * (3 + 1.5 * dimensions)
    # A tree prunes only once it has split every column a few times.
    useful = dimensions <= min(_MOST_DIMENSIONS, log2(count) / 2)
    if not (useful and demand.affords(building, rival, sure=dimensions <= _SURELY_FEW)):
        return
    tree = demand.keep("tree", lambda: _tree(right, demand.run))
    kernel = search_kernel(pair, known_length(dimensions))
    numbers = formula.weights, formula.constants, formula.rounding

    def find(rows: range, sink: Sink) -> None:
        stack = np.empty(DEEPEST, np.int64), np.empty(DEEPEST)
        kernel(left[rows.start : rows.stop], tree, *numbers, np.empty(dimensions), *stack, sink)

    if len(tree.items):
        yield Filter(find, rival)


def _tree(rows: np.ndarray, run: Run) -> Tree:
    items = np.flatnonzero((rows == rows).all(axis=1))
    depth = (len(items) // _LEAF).bit_length() + 1
    nodes, dimensions = 2**depth - 1, rows.shape[1]
    tree = Tree(
        rows[items], items, np.zeros((nodes, 3), np.int64), np.empty((nodes, 2 * dimensions))
    )
    tree.spans[0, 1] = len(items)
    build, threads = build_kernel(known_length(dimensions)), run.threads_for(3 * len(items))
    for level in range(depth if len(items) else 0):
        parts = cut(range(2**level - 1, 2 ** (level + 1) - 1), -(-(2**level) // threads))
        run.map(lambda part: build(tree, part.start, part.stop), parts, threads, 0)
    return tree
