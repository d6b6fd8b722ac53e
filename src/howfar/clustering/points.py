"""The spanning tree of points in a few dimensions: each of Borůvka's rounds searches a k-d tree."""

from collections.abc import Iterator
from math import inf

import numpy as np

from howfar.clustering import boruvka_loops as loops
from howfar.clustering.boruvka_loops import Edges
from howfar.clustering.point_loops import Round, round_kernel
from howfar.runtime.threads import Run, cut
from howfar.runtime.tuning import TUNING
from howfar.search import choices
from howfar.search.comparison import Comparison
from howfar.search.loops.groups import flatten
from howfar.search.query import Query
from howfar.search.repeats import has_many_repeats
from howfar.shapes.dense.comparison import DenseComparison
from howfar.shapes.dense.tree import SURELY_FEW, PointTree, group_by_node, over_nodes, tree_of

_COST_OF_A_POINT = 300  # nanoseconds
_POINTS_A_TASK = 4096


def point_tree(comparison: Comparison, run: Run) -> PointTree | None:
    """If one suits these items. Copies all tie, and no box could rule them out."""
    if not (isinstance(comparison, DenseComparison) and "tree" in choices.current().allowed):
        return None
    rows, scorer = comparison.left, comparison.scorer
    if not scorer.formula.grows or rows.shape[1] > SURELY_FEW or has_many_repeats(comparison):
        return None
    tree = tree_of(rows, run.quietly())
    return PointTree(tree, scorer) if len(tree.items) else None


def edges_by_tree(
    points: PointTree, count: int, query: Query, min_samples: int, runs: Iterator[Run]
) -> Edges:
    """`count` includes the items with NaN, which the tree lacks."""
    tree = points.tree
    cores = np.full(len(tree.items), -inf)
    if min_samples > 1:
        _find_cores(points, query._replace(k=min_samples - 1), cores, next(runs))
    roots, no_doubts = np.arange(count), np.zeros(count, np.int64)
    lowest_cores = over_nodes(np.minimum, tree, cores)
    horizons = cores.copy()
    found, lightest, spanning = Edges.empty(len(cores)), Edges.empty(count), Edges.empty(count)
    size, earlier_size = 0, -1
    while earlier_size < size < len(cores) - 1:
        lightest.weights[:] = inf
        state = Round(roots[tree.items], cores, lowest_cores, horizons, found, lightest.weights)
        _search_round(points, query, state, next(runs))
        loops.find_lightest(found, roots, lightest)
        np.maximum(horizons, lightest.weights[state.roots], out=horizons)
        earlier_size = size
        size = loops.join_certain(lightest, no_doubts, roots, spanning, size)
        flatten(roots)
    return spanning.first(size)


def _find_cores(points: PointTree, query: Query, cores: np.ndarray, run: Run) -> None:
    def find(places: range) -> None:
        collector = query.collector(places)
        points.find_own(places, collector)
        cores[places.start : places.stop] = collector.best_keys[:, 0]  # each heap's worst
        run.advance(len(places))

    parts = cut(range(len(cores)), min(_POINTS_A_TASK, TUNING.tile_area // query.k + 1))
    run.map(find, parts, run.threads_for(len(cores) * query.k * _COST_OF_A_POINT), len(cores))


def _search_round(points: PointTree, query: Query, state: Round, run: Run) -> None:
    tree = points.tree
    kernel = round_kernel(*points.functions)
    groups = group_by_node(tree, state.roots)
    leaves = range(len(tree.splits), len(tree.spans))

    def search(part: range) -> None:
        job = points.job(groups)
        collector = query._replace(k=1).collector(range(0))
        kernel(part.start, part.stop, tree, job, state, collector)
        run.advance(len(part))

    parts = cut(leaves, len(leaves) * _POINTS_A_TASK // len(tree.items) + 1)
    run.map(search, parts, run.threads_for(len(tree.items) * _COST_OF_A_POINT), len(leaves))
